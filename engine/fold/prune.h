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
// The statement that the script says a call ends. False if it gave none, or if that is more than one plain expression.
bool statements_find(const Draft *draft, const RemovedCall *call, StepRange *statement);
