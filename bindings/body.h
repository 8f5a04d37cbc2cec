// A method's body, and handles for its blocks and instructions. The flow graph lies inside the body's userdata, so
// the collector knows its size and nothing needs freeing. A part keeps its body alive, and a body its method.
#pragma once

#include "bindings/item.h"
#include "il/flowgraph.h"

#define BLOCK_CLASS "pgolua.block"
#define INSTRUCTION_CLASS "pgolua.instruction"

typedef struct {
  ItemHandle method;
  IlFlowgraph graph;
} BodyHandle;

// A block or an instruction.
typedef struct {
  const BodyHandle *body;
  uint32_t index;
} PartHandle;

// For the method at a stack index. Pushes nil and gives null when it has no body.
BodyHandle *body_push(lua_State *L, int method);
BodyHandle *body_check(lua_State *L, int index);
// Lua methods of a body, which a method offers too.
int body_blocks(lua_State *L);
int body_instructions(lua_State *L);
int body_block_at(lua_State *L);

// `body` is a positive stack index. Each part has one handle.
int block_push(lua_State *L, int body, uint32_t index);
int instruction_push(lua_State *L, int body, uint32_t index);
// An iterator over the instructions from `first` to before `end`.
int instruction_push_range(lua_State *L, int body, uint32_t first, uint32_t end);

// Checks the part at index 1, and leaves its body at index 2.
PartHandle *part_check(lua_State *L, const char *name);
// Makes the class of a part, with what both kinds share.
void part_define(lua_State *L, const char *name, const luaL_Reg *getters, const luaL_Reg *methods);
