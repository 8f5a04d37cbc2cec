#include "il/decode.h"

#include "metadata/signature.h"

bool il_call_effect(const Module *module, const IlInstruction *instruction, StackEffect *effect) {
  CallShape shape = signature_shape(module, (Token)instruction->operand);
  bool has_this = signature_implies_this(shape.convention);
  bool creates = instruction->opcode == OP_NEWOBJ;
  effect->pops = shape.parameter_count + (uint32_t)(has_this && !creates) + (instruction->opcode == OP_CALLI);
  effect->pushes = creates || shape.result != ELEMENT_VOID;
  return shape.result != ELEMENT_END;
}

#define BIT(table) (UINT64_C(1) << TABLE_##table)
#define METHODS (BIT(METHOD) | BIT(MEMBERREF) | BIT(METHODSPEC))
#define TYPES (BIT(TYPEDEF) | BIT(TYPEREF) | BIT(TYPESPEC))

bool il_token_fits(const Module *module, Opcode opcode, Token token) {
  static const uint64_t tables[] = {
      [OPERAND_METHOD] = METHODS,
      [OPERAND_FIELD] = BIT(FIELD) | BIT(MEMBERREF),
      [OPERAND_TYPE] = TYPES,
      [OPERAND_TOKEN] = METHODS | TYPES | BIT(FIELD),
      [OPERAND_SIGNATURE] = BIT(STANDALONESIG),
  };
  OperandKind kind = opcode_infos[opcode].operand;
  if (kind == OPERAND_STRING)
    return token_table(token) == TOKEN_USER_STRING && token_row(token) < module->user_strings.size;
  return module_has(module, token) && tables[kind] >> token_table(token) & 1;
}
