// Whether instructions that were written by hand make a valid body (ECMA-335 III.1.7): operands, stack depths, branches
// and regions. Types on the stack are not followed. Working memory comes from the caller's arena.
#pragma once

#include "il/encode.h"

// A body before it is encoded. The bounds of its regions are indexes in `ops`.
typedef struct {
  const IlOp *ops;
  uint32_t count;
  const IlRegion *regions;
  uint32_t region_count;
  Bytes locals;
  bool init_locals;
} IlSource;

typedef struct {
  const char *cause; // null when the body is valid
  uint32_t index;    // of the instruction at fault, or of the region
  bool in_region;
  uint32_t depth; // of the stack before that instruction
  uint16_t max_stack;
} IlVerdict;

// Branch targets must be at most `count`, and opcodes general forms.
IlVerdict il_check(const ModulePlan *plan, Token method, const IlSource *source, Arena *arena);
// Checks the body and, if it is valid, makes it the method's.
IlVerdict il_assemble(ModulePlan *plan, Token method, const IlSource *source, Arena *arena);
// Whether a token names a row of the plan, or a string, of a kind that the opcode takes.
bool il_planned_token_fits(const ModulePlan *plan, Opcode opcode, Token token);
