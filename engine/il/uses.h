// Where a module, as its plan has it, uses some rows: directly, or through references and signatures. And the changing
// of one such use. The caller owns the list.
#pragma once

#include "il/decode.h"

typedef struct {
  Token user;   // a row, or the method whose body it is
  Token target; // which of the rows sought
  // For an instruction; otherwise `operand` is 0.
  Token operand;
  uint32_t offset;
  uint16_t opcode, previous;
} IlUse;

typedef VECTOR(IlUse) IlUses;

// A row does not use the one that it describes, as an attribute does its parent.
bool il_uses_find(const ModulePlan *plan, const Token *targets, uint32_t count, IlUses *uses, Error *error);
// Puts another instruction with a token in the place of one of the same size. The method keeps its lines.
bool il_use_replace(ModulePlan *plan, IlUse use, Arena *arena, Error *error);
