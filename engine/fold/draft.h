// A method body while it is being rewritten: steps, still in their old blocks. Private to this folder, and all in
// one arena. draft.c makes it from the facts, prune.c and tidy.c remove what folding left useless, and place.c encodes
// it.
#pragma once

#include "analysis/propagation.h"
#include "il/encode.h"

// A branch's target is a block. A `pop` stands for `operand` of them.
typedef struct {
  IlOp op;
  uint32_t origin; // the index of the old instruction
  uint32_t pops;
  uint8_t pushes;
  bool is_pure, is_deleted, is_stub;
  bool discards;     // a pop that a rule caused
  bool drops_result; // a pop follows it, and `pushes` is zero
} Step;

typedef struct {
  uint32_t step, origin;
  const IlInstruction *effect; // the first that helped to make its operands, and stays
} RemovedCall;

typedef struct {
  uint32_t first, end;
  bool is_kept;
  bool is_stub;      // never runs, but its region needs it
  bool opens_region; // a try, filter or handler that is kept
  bool opens_try;
  bool is_target; // of a branch that is kept
} DraftBlock;

typedef struct {
  const ConstantFacts *facts;
  const IlFlowgraph *graph;
  ModulePlan *plan;
  Arena *arena;
  Step *steps;
  uint32_t step_count;
  DraftBlock *blocks;
  uint32_t local_count;
  Bytes *local_types;
  RemovedCall *removed; // the calls whose operands are discarded
  uint32_t removed_count;
} Draft;

// The instruction that pushes a constant of a type. False when a string finds no room. Any thread may call it.
bool draft_constant(ModulePlan *plan, const Constant *value, Element element, IlOp *op);
// Whether the rewritten body replaces an instruction because of its fact.
bool draft_replaces(const IlFlowgraph *graph, uint32_t instruction, const Fact *fact);

// Gives why the body can't be drafted, or null.
const char *draft_build(Draft *draft, const ConstantFacts *facts, ModulePlan *plan, Arena *arena);
void draft_tidy(Draft *draft);
// `prologue` runs first.
IlBody draft_encode(const Draft *draft, const IlOp *prologue, uint32_t prologue_count);

static inline bool draft_keeps_region(const Draft *draft, const IlRegion *region) {
  return draft->blocks[draft->graph->block_starting[region->try_start]].is_kept;
}

static inline uint32_t draft_next_kept(const Draft *draft, uint32_t block) {
  while (++block < draft->graph->block_count && !draft->blocks[block].is_kept) {
  }
  return block;
}

// The block's last step that is not deleted, or null.
static inline Step *draft_last_step(const Draft *draft, uint32_t block) {
  for (uint32_t i = draft->blocks[block].end; i > draft->blocks[block].first; i--)
    if (!draft->steps[i - 1].is_deleted) return &draft->steps[i - 1];
  return NULL;
}
