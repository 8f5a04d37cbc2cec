// Changes a profile as a plan changes its program. The profile's tokens stay those of the old modules.
#pragma once

#include "il/flowgraph.h"
#include "profile/profile.h"

typedef struct {
  Program *program;
  const Plan *plan;         // may be null
  const ModulePlan *module; // may be null; for its module it stands in for the plan
} CarriedThrough;

typedef struct {
  uint32_t removed;     // entries whose method, or a type argument of it, is gone
  uint32_t moved;       // entries whose counts are now those of a changed body
  uint32_t counts_lost; // entries whose body was replaced, or was not the one that they counted
} CarryTally;

// What does not resolve is left as it is.
CarryTally profile_carry(Profile *profile, CarriedThrough through);

// carry_counts.c. For an entry that fits `old`, and a graph of a body that has offsets from it.
void entry_move_counts(Profile *profile, ProfileEntry *entry, const IlFlowgraph *old, const IlFlowgraph *new_graph,
                       Arena *arena);
