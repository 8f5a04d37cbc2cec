// The handle of a code map: compiled bodies, searched by address. It is a child of the program that holds its methods.
#pragma once

#include "bindings/program.h"
#include "native/r2r.h"

#define CODE_CLASS "pgolua.code"

typedef struct {
  Owner owner;
  ProgramHandle *program;
  CodeMap *code;
  const char *kind; // "readytorun" or "jit"
} CodeHandle;

// Pushes a handle under the program at a stack index. The caller then sets `code`, from codemap_new, before any Lua
// code can see the handle; if that fails it raises an error.
CodeHandle *code_new(lua_State *L, int program, const char *kind);
CodeHandle *code_check(lua_State *L, int index);
// A body number, from 1, as an index.
uint32_t code_check_body(lua_State *L, const CodeHandle *handle, int index);
// Pushes the one table that describes a method of the code at a stack index.
void code_push_method(lua_State *L, int index, uint32_t method);

// Null for other code; the second raises an error then.
R2rImage *code_image(const CodeHandle *handle);
R2rImage *code_check_image(lua_State *L, int index);

void bind_native_image(lua_State *L);
void bind_native_lines(lua_State *L);
