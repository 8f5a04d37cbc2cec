// .NET values as Lua values: a bool is a boolean, a char a string of one character, and null is `pgolua.null`.
// A ulong keeps its bits, so the largest are negative. A value that Lua cannot hold is pushed as nil.
#pragma once

#include "analysis/constant.h"
#include "bindings/program.h"

int value_push_null(lua_State *L);
bool value_is_null(lua_State *L, int index);
int value_push_integer(lua_State *L, ProgramHandle *program, int64_t integer, Element element);
int value_push(lua_State *L, ProgramHandle *program, const Constant *constant, Element element);
// From the blob of a Constant row.
int value_push_stored(lua_State *L, ProgramHandle *program, Bytes stored, Element element);
// Unknown for nil. A string's text is in the program's buffer.
Constant value_check(lua_State *L, int index, ProgramHandle *program, Element element);
