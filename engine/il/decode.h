// Instructions, decoded one at a time from a body's code.
#pragma once

#include "il/body.h"
#include "il/opcode.h"

typedef struct {
  uint32_t offset;
  uint16_t opcode;  // the general form: `ldloc` for `ldloc.2`, `br` for `br.s`
  uint16_t written; // the form in the code
  // A number, a slot, a token, a target's offset, a switch's count of targets, or the bits of a float32 or float64.
  int64_t operand;
} IlInstruction;

// Gives the offset after the instruction, or 0 when the bytes there are no whole instruction.
static inline uint32_t il_decode(Bytes code, uint32_t offset, IlInstruction *instruction) {
  uint32_t at = offset, written = code.data[at++];
  if (written == OPCODE_ESCAPE && at < code.size) written = OPCODE_TWO_BYTES | code.data[at++];
  if (written >= OPCODE_COUNT) return 0;
  OpcodeInfo info = opcode_infos[written];
  size_t next = (size_t)at + info.operand_size;
  if (info.flow == FLOW_INVALID || next > code.size) return 0;
  int64_t operand = (int64_t)info.implied;
  const uint8_t *bytes = code.data + at;
  if (info.operand >= OPERAND_STRING) {
    operand = load_u32(bytes);
  } else if (info.operand != OPERAND_NONE) {
    switch (info.operand) {
    case OPERAND_I1: operand = (int64_t)(int8_t)*bytes; break;
    case OPERAND_TARGET8: operand = (int64_t)next + (int8_t)*bytes; break;
    case OPERAND_SLOT16: operand = load_u16(bytes); break;
    case OPERAND_I8:
    case OPERAND_R8: operand = (int64_t)load_u64(bytes); break;
    case OPERAND_I4: operand = (int32_t)load_u32(bytes); break;
    case OPERAND_R4: operand = load_u32(bytes); break;
    case OPERAND_TARGET32: operand = (int64_t)next + (int32_t)load_u32(bytes); break;
    case OPERAND_SWITCH:
      operand = load_u32(bytes);
      next += (size_t)operand * 4;
      if (next > code.size) return 0;
      break;
    default: operand = *bytes;
    }
  }
  *instruction = (IlInstruction){offset, info.general, (uint16_t)written, operand};
  return (uint32_t)next;
}

// The offset that one entry of a decoded `switch` leads to.
static inline int64_t il_switch_target(Bytes code, const IlInstruction *instruction, uint32_t index) {
  size_t table = (size_t)instruction->offset + 5;
  return (int64_t)table + 4 * instruction->operand + (int32_t)load_u32(code.data + table + (size_t)4 * index);
}

// The operand of `ldc.r4` or `ldc.r8`.
static inline double il_real_operand(const IlInstruction *instruction) {
  float single;
  double real;
  memcpy(&single, &instruction->operand, sizeof single);
  memcpy(&real, &instruction->operand, sizeof real);
  return instruction->opcode == OP_LDC_R4 ? single : real;
}

typedef struct {
  uint32_t pops, pushes;
} StackEffect;

// For `call`, `callvirt`, `calli` and `newobj`. False when the operand has no method signature.
bool il_call_effect(const Module *module, const IlInstruction *instruction, StackEffect *effect);
// Whether a token names a row, or a string, of a kind that the opcode takes.
bool il_token_fits(const Module *module, Opcode opcode, Token token);
