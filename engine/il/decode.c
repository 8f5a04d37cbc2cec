#include "il/decode.h"

#include "metadata/signature.h"

bool il_call_effect(const Module *module, const IlInstruction *instruction, StackEffect *effect) {
  Cursor cursor = cursor_over(signature_of(module, (Token)instruction->operand));
  MethodHeader header = signature_method_header(&cursor);
  bool has_this = (header.convention & (SIGNATURE_HAS_THIS | SIGNATURE_EXPLICIT_THIS)) == SIGNATURE_HAS_THIS;
  bool creates = instruction->opcode == OP_NEWOBJ;
  effect->pops = header.parameter_count + (has_this && !creates) + (instruction->opcode == OP_CALLI);
  effect->pushes = creates || signature_peek(&cursor) != ELEMENT_VOID;
  return !cursor.failed && (header.convention & SIGNATURE_KIND) != SIGNATURE_FIELD;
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
