// The one kind of iterator that the API gives, which the prompt can therefore tell from any other function.
#include "bindings/core.h"

#include "bindings/class.h"

enum { ITEMS = 1, DETAILS = 2, POSITION = 3 }; // upvalues

static int next_item(lua_State *L) {
  lua_Integer index = lua_tointeger(L, lua_upvalueindex(POSITION)) + 1;
  lua_pushinteger(L, index);
  lua_replace(L, lua_upvalueindex(POSITION));
  if (lua_rawgeti(L, lua_upvalueindex(ITEMS), index) == LUA_TNIL || lua_isnil(L, lua_upvalueindex(DETAILS))) return 1;
  lua_pushvalue(L, -1);
  lua_rawget(L, lua_upvalueindex(DETAILS));
  return 2;
}

int push_iterator_with_details(lua_State *L) {
  lua_pushinteger(L, 0);
  lua_pushcclosure(L, next_item, POSITION);
  return 1;
}

int push_iterator(lua_State *L) {
  lua_pushnil(L);
  return push_iterator_with_details(L);
}

static int iterate(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 1);
  return push_iterator(L);
}

static int items_left(lua_State *L) {
  if (lua_tocfunction(L, 1) != next_item) return push_text(L, NULL);
  lua_getupvalue(L, 1, POSITION);
  lua_Integer index = lua_tointeger(L, -1);
  lua_getupvalue(L, 1, ITEMS);
  lua_newtable(L);
  while (lua_rawgeti(L, -2, ++index) != LUA_TNIL) list_append(L);
  lua_pop(L, 1);
  return 1;
}

void bind_iterators(lua_State *L) {
  static const luaL_Reg functions[] = {{"iterate", iterate}, {"items_left", items_left}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
