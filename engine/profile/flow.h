// An entry's counts on a method's flow graph, with what was not counted solved for. All in the caller's arena.
#pragma once

#include "il/flowgraph.h"
#include "profile/network.h"
#include "profile/profile.h"

// Each count is 0 or above, or COUNT_UNKNOWN.
typedef struct {
  uint32_t size;
  int64_t *counts; // of each block, then of each block's edges in the order of its successors
} FlowCounts;

// Where a block's edges start in `counts`, for each block and for the end.
uint32_t *flow_edge_starts(const IlFlowgraph *graph, Arena *arena);

// The family is PROBE_BLOCK or PROBE_EDGE.
bool entry_counts_by(const ProfileEntry *entry, uint32_t family);
bool entry_has_counts(const ProfileEntry *entry);
// False when the counts were taken in another body: one of another size, or with other instructions or edges.
bool flow_fits(const ProfileEntry *entry, const IlFlowgraph *graph);
// For an entry that fits. A recording counts either blocks or edges, so an entry with both gives the sum of two.
FlowCounts flow_solve(const ProfileEntry *entry, const IlFlowgraph *graph, Arena *arena);
// What is unknown in either is unknown in the sum.
void flow_add(FlowCounts *sum, FlowCounts other);
