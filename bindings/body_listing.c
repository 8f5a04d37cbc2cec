// A body's instructions and blocks as plain tables, for listings, in which a handle for each would cost too much.
#include "bindings/core.h"

#include "bindings/body.h"
#include "il/printer.h"
#include "metadata/spelling.h"

// The scope has no method where the engine is not to spell. It may push a value that must stay while it is used.
static SpellingScope check_scope(lua_State *L, int index) {
  Item method = body_check(L, 1)->method.item;
  if (!lua_toboolean(L, index) || !spelling_is_usual_scope(method)) return (SpellingScope){0};
  luaL_checktype(L, index, LUA_TTABLE);
  uint32_t count = (uint32_t)lua_rawlen(L, index);
  Token *shadowed = count ? lua_newuserdatauv(L, count * sizeof *shadowed, 0) : NULL;
  for (uint32_t i = 0; i < count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, index, i + 1);
    shadowed[i] = (Token)lua_tointeger(L, -1);
  }
  return (SpellingScope){method, shadowed, count};
}

// The body is checked anew for each use, since the function at index 3, or a finalizer, may close its program.
static int push_operand(lua_State *L, const SpellingScope *scope, const IlInstruction *instruction) {
  ProgramHandle *program = body_check(L, 1)->method.program;
  if (opcode_has_token(instruction->opcode) && instruction->opcode != OP_LDSTR) {
    if (scope->method.module && spelling_token(program_text(program), scope, (Token)instruction->operand))
      return program_push_text(L, program);
    lua_pushvalue(L, 3);
    push_integer(L, instruction->operand);
    lua_call(L, 1, 1);
    if (lua_type(L, -1) == LUA_TSTRING) return 1;
    lua_pop(L, 1);
  }
  const BodyHandle *body = body_check(L, 1);
  il_print_operand(program_text(program), &body->graph, instruction);
  return program_push_text(L, program);
}

static void push_entry(lua_State *L, int field_count) {
  lua_createtable(L, 0, field_count);
  lua_pushvalue(L, 2);
  lua_setmetatable(L, -2);
}

static int list_instructions(lua_State *L) {
  const IlFlowgraph *graph = &body_check(L, 1)->graph;
  luaL_checktype(L, 2, LUA_TTABLE);
  luaL_checktype(L, 3, LUA_TFUNCTION);
  SpellingScope scope = check_scope(L, 4);
  lua_createtable(L, (int)graph->instruction_count, 0);
  for (uint32_t i = 0; i < graph->instruction_count; i++) {
    const IlInstruction *instruction = &graph->instructions[i];
    bool has_operand = opcode_infos[instruction->written].operand != OPERAND_NONE;
    push_entry(L, 2 + has_operand);
    set_integer(L, "offset", instruction->offset);
    set_text(L, "opcode", opcode_text(instruction->written));
    if (has_operand) {
      push_operand(L, &scope, instruction);
      set_field(L, "operand");
    }
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static int list_locals(lua_State *L) {
  SpellingScope scope = check_scope(L, 2);
  Cursor cursor = cursor_over(body_check(L, 1)->graph.body.locals);
  cursor_u8(&cursor);
  uint32_t count = cursor_compressed(&cursor);
  lua_newtable(L);
  for (; count; count--) {
    ProgramHandle *program = body_check(L, 1)->method.program;
    if (!scope.method.module || !spelling_type(program_text(program), &scope, signature_type(&cursor)))
      return push_text(L, NULL);
    program_push_text(L, program);
    list_append(L);
  }
  return 1;
}

static void set_offsets(lua_State *L, const char *key, const IlFlowgraph *graph, const uint32_t *blocks,
                        uint32_t count) {
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    push_integer(L, graph->blocks[blocks[i]].offset);
    lua_rawseti(L, -2, i + 1);
  }
  set_field(L, key);
}

static int list_blocks(lua_State *L) {
  const IlFlowgraph *graph = &body_check(L, 1)->graph;
  luaL_checktype(L, 2, LUA_TTABLE);
  lua_createtable(L, (int)graph->block_count, 0);
  for (uint32_t i = 0; i < graph->block_count; i++) {
    const IlBlock *block = &graph->blocks[i];
    push_entry(L, 4);
    set_integer(L, "offset", block->offset);
    set_integer(L, "size", block->size);
    set_offsets(L, "successors", graph, block->successors, block->successor_count);
    set_offsets(L, "predecessors", graph, block->predecessors, block->predecessor_count);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

void bind_body_listing(lua_State *L) {
  static const luaL_Reg functions[] = {{"list_instructions", list_instructions},
                                       {"list_locals", list_locals},
                                       {"list_blocks", list_blocks},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
