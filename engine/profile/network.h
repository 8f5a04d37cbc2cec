// A network in which what enters a node leaves it, and the solving of its unknown arcs. All in the caller's arena.
#pragma once

#include "base/arena.h"

#define COUNT_UNKNOWN INT64_MIN

typedef struct {
  uint32_t from, to;
  int64_t count; // counters race, so one that is solved for can be negative
} Arc;

typedef enum {
  NODE_OPEN,     // flow appears or vanishes here
  NODE_BALANCED, // as a rule; it is used only where no exact node tells
  NODE_EXACT,
} NodeKind;

typedef struct {
  Arc *arcs;
  uint32_t arc_count;
  uint8_t *kinds; // by node
  uint32_t node_count;
} Network;

// Fills in a node's last unknown arc, or all of them when no flow is left for them, until no node has any such.
void network_solve(Network *network, Arena *arena);
