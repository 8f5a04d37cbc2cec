// The inline tree of a rich map. The JIT numbers nodes as it inlines them, and links each to its last child and its
// previous sibling. .NET 8 writes no link where that child or sibling was considered and not inlined, which cuts off
// part of four trees in ten; their parents are found again from the IL.
#pragma once

#include "native/mcbuilder.h"
#include "trace/catalog.h"

// A method's number in a map is its index in the catalog plus one.
enum { JIT_UNKNOWN_METHOD = 0 };

typedef struct {
  uint64_t method;
  int32_t il_offset; // of the call in the parent
  uint32_t child, sibling;
} RichNode;

// Adds the nodes, which keep their numbers; the root comes first. MC_NO when the links are malformed, and MC_UNKNOWN
// when a parent cannot be told. In both cases nothing is added.
McAnswer jit_tree_add(McBuilder *builder, const RichNode *nodes, uint32_t count, const TraceCatalog *catalog);
