// Handles that own engine memory: a program, its plans, and their passes. Each keeps its parent alive through its
// first user value. Closing one closes its children first, and any later use of them is a Lua error.
#pragma once

#include "bindings/class.h"

// The first member of an owning handle.
typedef struct Owner {
  struct Owner *parent, *children, *sibling;
  void (*release)(struct Owner *owner); // null once it has run
  bool closed;
} Owner;

// Gives a class `close`, `<close>` and collection.
void owner_define(lua_State *L, const char *name);
// Pushes a zeroed handle, before its resource exists. `parent` is the stack index of an open owner, or 0.
void *owner_new(lua_State *L, const char *name, size_t size, int parent, void (*release)(Owner *owner));
void *owner_check(lua_State *L, int index, const char *name);
void owner_close(lua_State *L, Owner *owner);
// Its memory and its children's will never be released.
void owner_abandon(Owner *owner);
