// program:share: runs a Lua function for many numbers, on all of a program's cores.
#include "bindings/core.h"

#include "bindings/program.h"
#include "host/platform.h"

enum { TASK_LIMIT = 1 << 20 };

typedef struct {
  lua_State *L;
  Pool *pool; // null once this copy has taken it over
} Sharing;

static void run_task(void *context, uint32_t index, CopyResult *result) {
  Sharing *sharing = context;
  lua_State *L = sharing->L;
  if (sharing->pool) pool_shrink(sharing->pool);
  sharing->pool = NULL;
  int top = lua_gettop(L);
  lua_pushvalue(L, 3);
  lua_pushinteger(L, (lua_Integer)index + 1);
  result->is_done = lua_pcall(L, 1, 2, 0) == LUA_OK && lua_isinteger(L, -2) && lua_isinteger(L, -1);
  for (int i = 0; result->is_done && i < 2; i++) result->numbers[i] = lua_tointeger(L, i - 2);
  lua_settop(L, top);
}

static int share(lua_State *L) {
  lua_Integer count = luaL_checkinteger(L, 2);
  luaL_argcheck(L, count >= 0 && count <= TASK_LIMIT, 2, "out of range");
  luaL_checktype(L, 3, LUA_TFUNCTION);
  size_t size = (size_t)count * sizeof(CopyResult);
  CopyResult *results = memset(lua_newuserdatauv(L, size, 0), 0, size);
  Pool *pool = program_check(L, 1)->program->pool;
  uint32_t copies = pool_size(pool) < count ? pool_size(pool) : (uint32_t)count;
  if (copies > 1) {
    pool_stop_threads(pool); // one of them might hold a lock, which no thread of a copy would release
    copies_run(copies, (uint32_t)count, run_task, &(Sharing){L, pool}, results);
  }
  lua_newtable(L);
  for (lua_Integer index = 0; index < count; index++) {
    if (!results[index].is_done) continue;
    lua_createtable(L, 2, 0);
    for (int i = 0; i < 2; i++) {
      push_integer(L, results[index].numbers[i]);
      list_append(L);
    }
    lua_rawseti(L, -2, index + 1);
  }
  return 1;
}

void bind_share(lua_State *L) {
  static const luaL_Reg methods[] = {{"share", share}, {NULL, NULL}};
  class_extend(L, PROGRAM_CLASS, NULL, methods);
}
