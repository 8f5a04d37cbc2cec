#include "bindings/owner.h"

static void mark_closed(Owner *owner) {
  owner->closed = true;
  for (Owner *child = owner->children; child; child = child->sibling) mark_closed(child);
}

static void release_tree(Owner *owner) {
  if (!owner->release) return;
  while (owner->children) release_tree(owner->children);
  owner->closed = true;
  owner->release(owner);
  owner->release = NULL;
  if (!owner->parent) return;
  Owner **link = &owner->parent->children;
  while (*link != owner) link = &(*link)->sibling;
  *link = owner->sibling;
}

void owner_close(lua_State *L, Owner *owner) {
  mark_closed(owner);
  // A finalizer may have interrupted a binding that still reads this memory, which then waits to be collected.
  bool in_finalizer = lua_gc(L, LUA_GCISRUNNING) < 0;
  if (!in_finalizer) release_tree(owner);
}

void owner_abandon(Owner *owner) {
  owner->release = NULL;
  for (Owner *child = owner->children; child; child = child->sibling) owner_abandon(child);
}

static Owner *check_self(lua_State *L) { return luaL_checkudata(L, 1, lua_tostring(L, lua_upvalueindex(1))); }

static int close_owner(lua_State *L) {
  owner_close(L, check_self(L));
  return 0;
}

static int collect_owner(lua_State *L) {
  release_tree(check_self(L));
  return 0;
}

void owner_define(lua_State *L, const char *name) {
  static const luaL_Reg metamethods[] = {{"__close", close_owner}, {"__gc", collect_owner}, {NULL, NULL}};
  class_extend(L, name, NULL, NULL);
  luaL_getmetatable(L, name);
  lua_pushstring(L, name);
  luaL_setfuncs(L, metamethods, 1);
  lua_getfield(L, -1, "methods");
  lua_getfield(L, -2, "__close");
  lua_setfield(L, -2, "close");
  lua_pop(L, 2);
}

void *owner_new(lua_State *L, const char *name, size_t size, int parent, void (*release)(Owner *owner)) {
  Owner *owner = class_new(L, name, size, 1);
  owner->release = release;
  if (!parent) return owner;
  owner->parent = lua_touserdata(L, parent);
  owner->closed = owner->parent->closed;
  owner->sibling = owner->parent->children;
  owner->parent->children = owner;
  lua_pushvalue(L, parent);
  lua_setiuservalue(L, -2, 1);
  return owner;
}

void *owner_check(lua_State *L, int index, const char *name) {
  Owner *owner = luaL_checkudata(L, index, name);
  if (owner->closed) luaL_error(L, "attempt to use a closed %s", strchr(name, '.') + 1);
  return owner;
}
