// What every userdata type shares: fields that are computed when read, methods, and small conversions.
#pragma once

#include "base/bytes.h"

#include <lauxlib.h>
#include <lua.h>

// The registry's table of each class's methods, to which the Lua library adds its own.
#define CLASSES "pgolua.classes"

// Adds to the class "pgolua.NAME", making it if need be. A getter is called with the handle alone. A method whose
// name starts with "__" is a metamethod. Either list may be null.
void class_extend(lua_State *L, const char *name, const luaL_Reg *getters, const luaL_Reg *methods);
// Pushes a zeroed handle of a class.
void *class_new(lua_State *L, const char *name, size_t size, int user_values);

// Each of these pushes one value and gives 1, so that a function can end with `return push_...`.
int push_boolean(lua_State *L, bool value);
int push_integer(lua_State *L, lua_Integer value);
// Nil for null.
int push_text(lua_State *L, const char *text);
int push_bytes(lua_State *L, Bytes bytes);
// Pushes the text with \xNN for each byte that is not printable.
void push_printable(lua_State *L, Bytes text, bool keeps_layout);
// Replaces the list on top of the stack with a function that gives its items in turn.
int push_iterator(lua_State *L);
// The same for a list with a table above it, in which each item has a second value for the function to give.
int push_iterator_with_details(lua_State *L);

// These write to the table on top of the stack; the last two first pop their value from above it.
void set_integer(lua_State *L, const char *key, lua_Integer value);
void set_boolean(lua_State *L, const char *key, bool value);
void set_text(lua_State *L, const char *key, const char *text);
void set_bytes(lua_State *L, const char *key, Bytes bytes);
void set_field(lua_State *L, const char *key);
void list_append(lua_State *L);
// Makes the table on top of the stack weak. The mode is "k", "v" or "kv".
void set_weak(lua_State *L, const char *mode);

// Pushes a field without running a metamethod, which could close what the caller is using. Gives its type.
int get_field(lua_State *L, int table, const char *key);
bool get_boolean(lua_State *L, int table, const char *key);
// Null for nil. The table keeps the text alive.
const char *get_text(lua_State *L, int table, const char *key);
// A string argument that holds no NUL.
const char *check_text(lua_State *L, int index);
