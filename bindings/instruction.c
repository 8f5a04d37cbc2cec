// The class of an IL instruction.
#include "bindings/core.h"

#include "bindings/body.h"
#include "bindings/signature.h"
#include "il/printer.h"
#include "metadata/resolve.h"

typedef struct {
  const IlInstruction *instruction;
  const IlFlowgraph *graph;
  ItemHandle method;
} Place;

static Place self(lua_State *L) {
  PartHandle *part = part_check(L, INSTRUCTION_CLASS);
  return (Place){&part->body->graph.instructions[part->index], &part->body->graph, part->body->method};
}

static int get_offset(lua_State *L) { return push_integer(L, self(L).instruction->offset); }
static int get_opcode(lua_State *L) { return push_text(L, opcode_text(self(L).instruction->written)); }
static int get_operation(lua_State *L) { return push_text(L, opcode_text(self(L).instruction->opcode)); }

static int get_size(lua_State *L) {
  Place at = self(L);
  bool is_last = at.instruction + 1 == at.graph->instructions + at.graph->instruction_count;
  uint32_t end = is_last ? (uint32_t)at.graph->body.code.size : at.instruction[1].offset;
  return push_integer(L, end - at.instruction->offset);
}

static int get_block(lua_State *L) {
  Place at = self(L);
  return block_push(L, 2, il_flowgraph_block_at(at.graph, at.instruction->offset));
}

static int get_token(lua_State *L) {
  const IlInstruction *instruction = self(L).instruction;
  return opcode_has_token(instruction->opcode) ? push_integer(L, instruction->operand) : push_text(L, NULL);
}

static int push_targets(lua_State *L, Place at) {
  lua_createtable(L, (int)at.instruction->operand, 0);
  for (uint32_t i = 0; i < at.instruction->operand; i++) {
    push_integer(L, il_switch_target(at.graph->body.code, at.instruction, i));
    list_append(L);
  }
  return 1;
}

static int push_token_operand(lua_State *L, ItemHandle method, Token token) {
  switch (token_table(token)) {
  case TOKEN_USER_STRING: return program_push_utf16(L, method.program, module_user_string(method.item.module, token));
  case TABLE_TYPEDEF:
  case TABLE_TYPEREF:
  case TABLE_TYPESPEC: return signature_push_token(L, method, token);
  default: return item_push(L, method.program, resolve_member(method.item.module, token));
  }
}

static int get_operand(lua_State *L) {
  Place at = self(L);
  if (opcode_has_token(at.instruction->opcode)) return push_token_operand(L, at.method, (Token)at.instruction->operand);
  switch (opcode_infos[at.instruction->opcode].operand) {
  case OPERAND_NONE: return push_text(L, NULL);
  case OPERAND_SWITCH: return push_targets(L, at);
  case OPERAND_R4:
  case OPERAND_R8: lua_pushnumber(L, il_real_operand(at.instruction)); return 1;
  default: return push_integer(L, at.instruction->operand);
  }
}

static int get_operand_text(lua_State *L) {
  Place at = self(L);
  Buffer *text = program_text(at.method.program);
  il_print_operand(text, at.graph, at.instruction);
  return text->size ? program_push_text(L, at.method.program) : push_text(L, NULL);
}

static int describe(lua_State *L) {
  PartHandle *part = luaL_checkudata(L, 1, INSTRUCTION_CLASS);
  if (part->body->method.program->owner.closed) return push_text(L, "instruction (closed)");
  Place at = self(L);
  il_print(program_text(at.method.program), at.graph, at.instruction);
  return program_push_text(L, at.method.program);
}

void bind_instruction(lua_State *L) {
  static const luaL_Reg getters[] = {
      {"offset", get_offset},       {"size", get_size},       {"opcode", get_opcode},
      {"operation", get_operation}, {"operand", get_operand}, {"operand_text", get_operand_text},
      {"token", get_token},         {"block", get_block},     {NULL, NULL},
  };
  static const luaL_Reg methods[] = {{"__tostring", describe}, {NULL, NULL}};
  part_define(L, INSTRUCTION_CLASS, getters, methods);
}
