#include "il/opcode.h"

#include <stddef.h>

#define OPERAND_SIZE(kind)                                                                                             \
  ((kind) == OPERAND_NONE     ? 0                                                                                      \
   : (kind) < OPERAND_SLOT16  ? 1                                                                                      \
   : (kind) == OPERAND_SLOT16 ? 2                                                                                      \
   : (kind) < OPERAND_I4      ? 8                                                                                      \
                              : 4)

#define OPERAND_MASK(kind) (OPERAND_SIZE(kind) == 8 ? UINT64_MAX : (UINT64_C(1) << 8 * (OPERAND_SIZE(kind) % 8)) - 1)
#define IS_SIGNED(kind)                                                                                                \
  ((kind) == OPERAND_I1 || (kind) == OPERAND_TARGET8 || (kind) == OPERAND_I4 || (kind) == OPERAND_TARGET32)

const OpcodeInfo opcode_infos[OPCODE_COUNT] = {
#define OPCODE(id, text, code, operand, pops, pushes, flow, general, implied)                                          \
  [code] = {OPERAND_##operand,                                                                                         \
            OPERAND_SIZE(OPERAND_##operand),                                                                           \
            pops,                                                                                                      \
            pushes,                                                                                                    \
            FLOW_##flow,                                                                                               \
            implied,                                                                                                   \
            OP_##general,                                                                                              \
            OPERAND_MASK(OPERAND_##operand),                                                                           \
            IS_SIGNED(OPERAND_##operand) ? OPERAND_MASK(OPERAND_##operand) / 2 + 1 : 0},
#include "il/opcodes.def"
};

const uint8_t opcode_lengths[OPCODE_COUNT] = {
#define OPCODE(id, text, code, operand, pops, pushes, flow, general, implied)                                          \
  [code] = OPERAND_##operand == OPERAND_SWITCH ? 0 : 1 + OPERAND_SIZE(OPERAND_##operand),
#include "il/opcodes.def"
};

static const char *const texts[OPCODE_COUNT] = {
#define OPCODE(id, text, code, operand, pops, pushes, flow, general, implied) [code] = (text),
#include "il/opcodes.def"
};

const char *opcode_text(Opcode opcode) { return opcode < OPCODE_COUNT ? texts[opcode] : NULL; }
