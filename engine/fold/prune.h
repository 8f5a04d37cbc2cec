// The removal of a call's operands. Private to this folder.
#pragma once

#include "analysis/effects.h"
#include "fold/webs.h"

// Runs before draft_tidy, and fills in each removed call's `effect`.
void draft_prune(Draft *draft, const Effects *effects);

// ---- statements.c

typedef struct {
  uint32_t first, call;
} StepRange;

// The steps from the first that helped to make a removed call's operands. Another statement may lie among them, as the
// compiler leaves a variable that is used once on the stack.
StepRange statements_find_operands(const Webs *webs, uint32_t call);
// Of those that lead up to a call from an offset.
uint32_t statements_first_step(const Draft *draft, uint32_t call, uint32_t offset);
// The statement that a call ends. False if the symbols gave none, or if it is not one plain expression.
bool statements_find(const Webs *webs, const RemovedCall *call, StepRange operands, StepRange *statement);
// Whether it is where a local gets its first value, as from `out var`.
bool statements_declares_local(const Webs *webs, StepRange statement);
