// Constant propagation through one method: which blocks run, which branches are decided, and what it returns.
// The facts live in the caller's arena.
#pragma once

#include "analysis/constant.h"
#include "analysis/dataflow.h"

// The offsets of the source statement that holds a call.
typedef struct {
  uint32_t start, end;
  bool has_hidden_part; // so it may be several
  bool loses_effects;
} Statement;

// What is known of one instruction.
typedef struct {
  Constant value;             // what it pushes; for `stsfld`, what it must store
  bool is_pure;               // leaving it out would lose no effect
  bool must_change;           // it would not give `value` if it ran, so it has to be replaced
  bool is_ruled;              // a rule speaks of it; `value.cause` is that rule, even where the value is unknown
  bool is_opaque;             // `value` may replace it, but is not to flow on
  bool discards;              // all that only built its operands goes with it
  bool is_removal;            // of a call, whose result nothing may use
  bool gives_task;            // `value` is the result of the task that it gives
  bool is_awaited;            // it follows from such a call
  bool is_spared;             // its operands, as that call swallows the instructions that made them
  uint8_t swallows;           // how many of the next instructions go with it
  uint8_t element;            // of `value`, where the instruction's own signature does not say
  const Statement *statement; // of a removal, where the symbols show it
  const char *obstacle;       // why a rule left this call
} Fact;

// Which constants each of some values may be: two bits for each, the first lowest. None means that it is no constant.
// Telling zero from the rest is what rules out most flags and bit tests.
typedef uint64_t MaybeConstantMask;

enum { MAY_BE_ZERO = 1, MAY_BE_NONZERO = 2, MAY_BE_ANY = 3, MAYBE_CONSTANT_LIMIT = 32 };

// Answers for what lies outside the method: calls, static fields, `sizeof` and `isinst`.
typedef struct Oracle {
  Fact (*ask)(struct Oracle *oracle, Item method, const IlInstruction *instruction, const Constant *operands,
              uint32_t count);
  // What `ask` may give. None only if it would know nothing.
  MaybeConstantMask (*may_know)(struct Oracle *oracle, Item method, const IlInstruction *instruction,
                                MaybeConstantMask operands);
} Oracle;

#define UNDECIDED UINT32_MAX

typedef struct {
  uint32_t target; // the one block that the branch leads to, or UNDECIDED
  Cause cause;
} Decision;

typedef struct {
  const IlFlowgraph *graph;
  const Dataflow *flow;      // for what was reached, and for why the analysis failed
  const Decision *decisions; // by block
  const Fact *const *facts;  // by instruction; null where nothing is known
  bool decides;              // some branch has a way that is never taken
  Constant result;           // what every `ret` gives
  bool is_pure;              // and running it has no effect, and ends
} ConstantFacts;

// `arguments` has one for each, `this` first, or is null. False when the IL cannot be followed.
bool constants_solve(const IlFlowgraph *graph, const Constant *arguments, Oracle *oracle, Arena *arena,
                     ConstantFacts *facts);
// Whether an instruction has no effect, and can't trap, whatever its operands.
bool constants_is_harmless(Opcode opcode);
