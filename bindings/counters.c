// The counters of metadata calls, which all the programs of one Lua state share.
#include "bindings/counters.h"

#include "bindings/class.h"
#include "bindings/core.h"

// The registry keeps them until the state closes, and so for longer than any program.
#define COUNTERS "pgolua.counters"

Counters *counters_of(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, COUNTERS);
  Counters *counters = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return counters;
}

static int start_counting(lua_State *L) {
  if (HAS_COUNTERS && !counters_of(L)) {
    memset(lua_newuserdatauv(L, sizeof(Counters), 0), 0, sizeof(Counters));
    lua_setfield(L, LUA_REGISTRYINDEX, COUNTERS);
  }
  return push_boolean(L, HAS_COUNTERS);
}

static void append_count(lua_State *L, const char *name, const char *group, Count count) {
  lua_createtable(L, 0, 4);
  set_text(L, "name", name);
  set_text(L, "group", group);
  set_integer(L, "calls", (lua_Integer)count.calls);
  lua_pushnumber(L, (double)count.nanoseconds / 1e9);
  set_field(L, "seconds");
  list_append(L);
}

static int counts(lua_State *L) {
  const Counters *counters = counters_of(L);
  if (!counters) return push_text(L, NULL);
  lua_newtable(L);
#define API(name, group) append_count(L, #name, #group, counters_read(counters, COUNTER_##name));
#include "base/counters.def"
#undef API
  return 1;
}

void bind_counters(lua_State *L) {
  static const luaL_Reg functions[] = {{"start_counting", start_counting}, {"counts", counts}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
