// What an instruction does apart from giving its result, with calls followed into their bodies. Time does not count.
// Any thread may ask.
#pragma once

#include "il/flowgraph.h"

// From the least to the most.
typedef enum {
  EFFECT_NONE,
  EFFECT_ON_FIRST, // it writes only to what its first operand refers to
  EFFECT_UNKNOWN,
  EFFECT_CERTAIN, // it was seen to write somewhere else
} Effect;

// Whether the runtime or the framework may throw, from the least to the most likely to be what the program wants.
typedef enum {
  RISK_NONE,
  RISK_MISHAP, // for null, an index or a divisor
  RISK_CHECK,  // for a cast or an overflow
} Risk;

typedef struct {
  Effect effect;
  Risk risk;
} Conduct;

// What a script declares of a method, in place of its body and its overrides.
enum {
  DECLARED = 0x1,
  DECLARED_ON_FIRST = 0x2,
  DECLARED_FORMATTING = 0x4,  // it calls ToString on its operands
  DECLARED_GIVES_FIRST = 0x8, // its result is its first operand, or an address inside that
  DECLARED_MISHAP = 0x10,
  DECLARED_CHECK = 0x20,
};

// It owns its memory until effects_free.
typedef struct {
  Map declared;                      // by item
  _Atomic(U32Vector *) *noisy_types; // by file: the types whose ToString has an effect
  uint32_t file_count;
} Effects;

void effects_init(Effects *effects, uint32_t file_count);
void effects_free(Effects *effects);
// For an instruction of a method's own body.
Conduct effects_of(const Effects *effects, const IlFlowgraph *graph, const IlInstruction *instruction, Arena *arena);
// Whether its result is its first operand, or an address inside that.
bool effects_gives_first(const Effects *effects, Module *module, const IlInstruction *instruction);
