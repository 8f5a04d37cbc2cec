#include "bindings/class.h"

#include "base/printable.h"

static int index_handle(lua_State *L) {
  lua_settop(L, 2);
  lua_pushvalue(L, 2);
  lua_rawget(L, lua_upvalueindex(1));
  lua_CFunction getter = lua_tocfunction(L, -1);
  lua_settop(L, getter ? 1 : 2);
  if (getter) return getter(L);
  lua_rawget(L, lua_upvalueindex(2));
  return 1;
}

static int describe_by_class(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  return 1;
}

static void push_metatable(lua_State *L, const char *name) {
  if (!luaL_newmetatable(L, name)) return;
  // Hidden, so that no script can call __gc or swap the class of a handle.
  lua_pushstring(L, name);
  lua_setfield(L, -2, "__metatable");
  lua_pushstring(L, strchr(name, '.') + 1);
  lua_pushcclosure(L, describe_by_class, 1);
  lua_setfield(L, -2, "__tostring");
  luaL_getsubtable(L, -1, "getters");
  luaL_getsubtable(L, -2, "methods");
  luaL_getsubtable(L, LUA_REGISTRYINDEX, CLASSES);
  lua_pushvalue(L, -2);
  lua_setfield(L, -2, strchr(name, '.') + 1);
  lua_pop(L, 1);
  lua_pushcclosure(L, index_handle, 2);
  lua_setfield(L, -2, "__index");
}

void class_extend(lua_State *L, const char *name, const luaL_Reg *getters, const luaL_Reg *methods) {
  push_metatable(L, name);
  lua_getfield(L, -1, "getters");
  if (getters) luaL_setfuncs(L, getters, 0);
  lua_getfield(L, -2, "methods");
  for (; methods && methods->name; methods++) {
    lua_pushcfunction(L, methods->func);
    lua_setfield(L, strncmp(methods->name, "__", 2) == 0 ? -4 : -2, methods->name);
  }
  lua_pop(L, 3);
}

void *class_new(lua_State *L, const char *name, size_t size, int user_values) {
  void *handle = memset(lua_newuserdatauv(L, size, user_values), 0, size);
  luaL_setmetatable(L, name);
  return handle;
}

int push_boolean(lua_State *L, bool value) {
  lua_pushboolean(L, value);
  return 1;
}

int push_integer(lua_State *L, lua_Integer value) {
  lua_pushinteger(L, value);
  return 1;
}

int push_text(lua_State *L, const char *text) {
  lua_pushstring(L, text);
  return 1;
}

int push_bytes(lua_State *L, Bytes bytes) {
  if (!bytes.data) return push_text(L, NULL);
  lua_pushlstring(L, (const char *)bytes.data, bytes.size);
  return 1;
}

void set_field(lua_State *L, const char *key) { lua_setfield(L, -2, key); }

void set_integer(lua_State *L, const char *key, lua_Integer value) {
  lua_pushinteger(L, value);
  set_field(L, key);
}

void set_boolean(lua_State *L, const char *key, bool value) {
  push_boolean(L, value);
  set_field(L, key);
}

void set_text(lua_State *L, const char *key, const char *text) {
  push_text(L, text);
  set_field(L, key);
}

void set_bytes(lua_State *L, const char *key, Bytes bytes) {
  push_bytes(L, bytes);
  set_field(L, key);
}

void set_weak(lua_State *L, const char *mode) {
  lua_createtable(L, 0, 1);
  set_text(L, "__mode", mode);
  lua_setmetatable(L, -2);
}

void list_append(lua_State *L) { lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1); }

int get_field(lua_State *L, int table, const char *key) {
  table = lua_absindex(L, table);
  if (!lua_istable(L, table)) luaL_error(L, "a table with '%s' was expected, not %s", key, luaL_typename(L, table));
  lua_pushstring(L, key);
  return lua_rawget(L, table);
}

bool get_boolean(lua_State *L, int table, const char *key) {
  get_field(L, table, key);
  bool value = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return value;
}

const char *get_text(lua_State *L, int table, const char *key) {
  int type = get_field(L, table, key);
  if (type != LUA_TSTRING && type != LUA_TNIL)
    luaL_error(L, "'%s' must be a string, not %s", key, luaL_typename(L, -1));
  const char *text = lua_tostring(L, -1);
  lua_pop(L, 1);
  return text;
}

const char *check_text(lua_State *L, int index) {
  size_t size;
  const char *text = luaL_checklstring(L, index, &size);
  luaL_argcheck(L, strlen(text) == size, index, "the string holds a NUL");
  return text;
}

void push_printable(lua_State *L, Bytes text, bool keeps_layout) {
  luaL_Buffer shown;
  luaL_buffinit(L, &shown);
  for (;;) {
    size_t plain = printable_prefix(text, keeps_layout);
    luaL_addlstring(&shown, (const char *)text.data, plain);
    if (plain == text.size) break;
    char spelled[sizeof "\\xFF"];
    snprintf(spelled, sizeof spelled, "\\x%02X", text.data[plain]);
    luaL_addstring(&shown, spelled);
    text = (Bytes){text.data + plain + 1, text.size - plain - 1};
  }
  luaL_pushresult(&shown);
}
