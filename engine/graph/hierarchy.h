// What derives from what: a type from its base and its interfaces, and a method from those that it overrides or
// implements (ECMA-335 II.10.3, II.12.2). A Hierarchy starts zeroed, and owns its memory until hierarchy_free.
#pragma once

#include "graph/links.h"

typedef struct {
  LinkIndex parents, children;
} Hierarchy;

typedef VECTOR(uint64_t) ItemKeys;

// Opens every file that references can reach, since a chain may pass through one that does not ship.
void hierarchy_build(Hierarchy *hierarchy, Program *program);
// Appends all that lies above a type or a method, or all that lies below it: each once, and the nearest first.
void hierarchy_walk(const Hierarchy *hierarchy, Item start, bool goes_up, ItemKeys *found);
void hierarchy_free(Hierarchy *hierarchy);
