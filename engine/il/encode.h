// Instructions in, code out, each in its shortest form. The code lives in the caller's arena.
#pragma once

#include "il/decode.h"

typedef struct {
  uint16_t opcode;         // a general form
  int64_t operand;         // as il_decode gives it, but that a branch's target is an index in the list
  const uint32_t *targets; // a switch's, also indexes
} IlOp;

// Fills `offsets` with where each instruction starts, and then with the size: count + 1 numbers.
Bytes il_encode(const IlOp *ops, uint32_t count, uint32_t *offsets, Arena *arena);
