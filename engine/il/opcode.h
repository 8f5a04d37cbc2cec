// The instruction set, as opcodes.def gives it. Everything here is constant.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
#define OPCODE(id, text, code, operand, pops, pushes, flow, general, implied) OP_##id = (code),
#include "il/opcodes.def"
  OPCODE_COUNT,
} Opcode;

enum { OPCODE_ESCAPE = 0xFE, OPCODE_TWO_BYTES = 0x100, VARIES = 0xFF };

// Those from OPERAND_STRING on are tokens.
typedef enum {
  OPERAND_NONE,
  OPERAND_I1,
  OPERAND_U1,
  OPERAND_SLOT8,
  OPERAND_TARGET8,
  OPERAND_SLOT16,
  OPERAND_I8,
  OPERAND_R8,
  OPERAND_I4,
  OPERAND_R4,
  OPERAND_TARGET32,
  OPERAND_SWITCH,
  OPERAND_STRING,
  OPERAND_METHOD,
  OPERAND_FIELD,
  OPERAND_TYPE,
  OPERAND_TOKEN,
  OPERAND_SIGNATURE,
} OperandKind;

// Those from FLOW_BRANCH on end a basic block. Zero is a code that is no instruction.
typedef enum {
  FLOW_INVALID,
  FLOW_NEXT,
  FLOW_PREFIX,
  FLOW_BRANCH, // to a target or to the next instruction; `switch` too
  FLOW_JUMP,   // `br` and `leave`
  FLOW_EXIT,   // out of the method or the handler
} Flow;

typedef struct {
  uint8_t operand, operand_size, pops, pushes, flow;
  int8_t implied;
  uint16_t general;
  uint64_t mask, sign; // of the operand among eight bytes; `sign` is its top bit if it has one
} OpcodeInfo;

extern const OpcodeInfo opcode_infos[OPCODE_COUNT];
// A whole instruction's size by its first byte; 0 where that byte does not tell.
extern const uint8_t opcode_lengths[OPCODE_COUNT];
// Null for a code that is no instruction.
const char *opcode_text(Opcode opcode);

static inline bool opcode_has_token(Opcode opcode) { return opcode_infos[opcode].operand >= OPERAND_STRING; }

static inline bool opcode_has_target(Opcode opcode) {
  return (1U << OPERAND_TARGET8 | 1U << OPERAND_TARGET32) >> opcode_infos[opcode].operand & 1;
}

static inline bool opcode_falls_through(Opcode opcode) { return opcode_infos[opcode].flow < FLOW_JUMP; }
