#include "il/opcode.h"

#include <stddef.h>

#define OPERAND_SIZE(kind)                                                                                             \
  ((kind) == OPERAND_NONE     ? 0                                                                                      \
   : (kind) < OPERAND_SLOT16  ? 1                                                                                      \
   : (kind) == OPERAND_SLOT16 ? 2                                                                                      \
   : (kind) < OPERAND_I4      ? 8                                                                                      \
                              : 4)

const OpcodeInfo opcode_infos[OPCODE_COUNT] = {
#define OPCODE(id, text, code, operand, pops, pushes, flow, general, implied)                                          \
  [code] = {OPERAND_##operand, OPERAND_SIZE(OPERAND_##operand), pops, pushes, FLOW_##flow, implied, OP_##general},
#include "il/opcodes.def"
};

static const char *const texts[OPCODE_COUNT] = {
#define OPCODE(id, text, code, operand, pops, pushes, flow, general, implied) [code] = (text),
#include "il/opcodes.def"
};

const char *opcode_text(Opcode opcode) { return opcode < OPCODE_COUNT ? texts[opcode] : NULL; }
