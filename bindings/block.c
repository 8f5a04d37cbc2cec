// The class of a basic block.
#include "bindings/core.h"

#include "bindings/body.h"

static const IlBlock *self(lua_State *L) {
  PartHandle *part = part_check(L, BLOCK_CLASS);
  return &part->body->graph.blocks[part->index];
}

static int get_index(lua_State *L) { return push_integer(L, part_check(L, BLOCK_CLASS)->index + 1); }
static int get_offset(lua_State *L) { return push_integer(L, self(L)->offset); }
static int get_size(lua_State *L) { return push_integer(L, self(L)->size); }
static int get_first(lua_State *L) { return instruction_push(L, 2, self(L)->first); }
static int get_last(lua_State *L) { return instruction_push(L, 2, self(L)->end - 1); }

static int push_blocks(lua_State *L, const uint32_t *indexes, uint32_t count) {
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    block_push(L, 2, indexes[i]);
    list_append(L);
  }
  return 1;
}

static int get_successors(lua_State *L) {
  const IlBlock *block = self(L);
  return push_blocks(L, block->successors, block->successor_count);
}

static int get_predecessors(lua_State *L) {
  const IlBlock *block = self(L);
  return push_blocks(L, block->predecessors, block->predecessor_count);
}

static int instructions(lua_State *L) {
  const IlBlock *block = self(L);
  return instruction_push_range(L, 2, block->first, block->end);
}

static int describe(lua_State *L) {
  PartHandle *part = luaL_checkudata(L, 1, BLOCK_CLASS);
  ProgramHandle *program = part->body->method.program;
  if (program->owner.closed) return push_text(L, "block (closed)");
  buffer_format(program_text(program), "IL_%04x", self(L)->offset);
  return program_push_text(L, program);
}

void bind_block(lua_State *L) {
  static const luaL_Reg getters[] = {
      {"index", get_index},
      {"offset", get_offset},
      {"size", get_size},
      {"first", get_first},
      {"last", get_last},
      {"successors", get_successors},
      {"predecessors", get_predecessors},
      {NULL, NULL},
  };
  static const luaL_Reg methods[] = {{"instructions", instructions}, {"__tostring", describe}, {NULL, NULL}};
  part_define(L, BLOCK_CLASS, getters, methods);
}
