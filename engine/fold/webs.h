// Which steps of a draft make each value on the stack, and which take it. Values that meet where paths join are one
// web. It describes the draft as it was when it was traced, in the caller's arena. Private to this folder.
#pragma once

#include "fold/draft.h"

#define NO_STEP UINT32_MAX

typedef struct {
  uint32_t parent;
  uint32_t first_maker, last_taker; // steps
  uint32_t maker_count, taker_count;
  bool is_used;      // by something other than a pop
  bool is_discarded; // by a pop that a rule caused
} Web;

typedef struct {
  const Draft *draft;
  Web *webs;                      // two for each step, for `dup`; and then one for all exceptions
  uint32_t *inputs, *first_input; // by step
  bool *is_reached;               // by block
} Webs;

Webs webs_trace(const Draft *draft, Arena *arena);
// Calls `visit` for each block that may run next, apart from handlers.
void draft_successors(const Draft *draft, uint32_t block, void (*visit)(void *context, uint32_t block), void *context);

static inline Web *web_root(const Webs *webs, uint32_t index) {
  while (webs->webs[index].parent != index)
    index = webs->webs[index].parent = webs->webs[webs->webs[index].parent].parent;
  return &webs->webs[index];
}

// Operands and results count from the lowest on the stack.
static inline Web *web_taken(const Webs *webs, uint32_t step, uint32_t operand) {
  return web_root(webs, webs->inputs[webs->first_input[step] + operand]);
}

static inline Web *web_made(const Webs *webs, uint32_t step, uint32_t result) {
  return web_root(webs, 2 * step + result);
}

static inline uint32_t web_only_maker(const Web *web) { return web->maker_count == 1 ? web->first_maker : NO_STEP; }

static inline uint32_t web_only_taker(const Web *web) {
  return web->maker_count == 1 && web->taker_count == 1 ? web->last_taker : NO_STEP;
}

#define FOR_EACH_LIVE_STEP(index, draft)                                                                               \
  for (uint32_t index = 0; index < (draft)->step_count; index++)                                                       \
    if (!(draft)->steps[index].is_deleted && !(draft)->steps[index].is_stub)
