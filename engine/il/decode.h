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
// Which operand comes next is hard to predict, so all kinds are read one way, without a branch.
static inline uint32_t il_decode(Bytes code, uint32_t offset, IlInstruction *instruction) {
  uint32_t at = offset, written = code.data[at++];
  if (written == OPCODE_ESCAPE && at < code.size) written = OPCODE_TWO_BYTES | code.data[at++];
  if (written >= OPCODE_COUNT) return 0;
  const OpcodeInfo *info = &opcode_infos[written];
  size_t next = (size_t)at + info->operand_size;
  if (info->flow == FLOW_INVALID || next > code.size) return 0;
  uint64_t bytes = 0;
  if (code.size >= sizeof bytes) {
    size_t from = at < code.size - sizeof bytes ? at : code.size - sizeof bytes;
    bytes = load_u64(code.data + from) >> (8 * (at - from) & 63);
  } else {
    for (size_t i = next; i > at; i--) bytes = bytes << 8 | code.data[i - 1];
  }
  uint64_t origin = opcode_has_target(written) ? next : 0;
  int64_t operand = (int64_t)(((bytes & info->mask) ^ info->sign) - info->sign + origin) + info->implied;
  if (written == OP_SWITCH && (next += (size_t)operand * 4) > code.size) return 0;
  *instruction = (IlInstruction){offset, info->general, (uint16_t)written, operand};
  return (uint32_t)next;
}

// The same without the operand, for a pass that wants only tokens: those are the four bytes before the result.
static inline uint32_t il_skip(Bytes code, uint32_t offset, Opcode *written) {
  *written = code.data[offset];
  uint32_t length = opcode_lengths[*written];
  if (__builtin_expect(!length || length > code.size - offset, false)) {
    IlInstruction instruction = {0};
    offset = il_decode(code, offset, &instruction);
    *written = instruction.written;
    return offset;
  }
  return offset + length;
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
