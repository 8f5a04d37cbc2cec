// Finding definitions by a pattern of their names. Results are appended to the caller's vector, in table order.
#pragma once

#include "base/vector.h"
#include "metadata/lookup.h"

// Literal pieces, with any run of characters between each two. One piece is an exact name, and is found by hash.
typedef struct {
  const Bytes *pieces;
  uint32_t count; // at least one
} Glob;

bool glob_matches(Glob glob, Bytes text);

// TypeDefs, by the names that names_full gives.
void search_types(Module *module, Glob glob, U32Vector *found);
// A type's fields, methods, properties or events. A NUL must follow an exact name.
void search_members(Module *module, Token type, Table table, Glob glob, U32Vector *found);
// The TypeDefs that have one of some types among their bases and interfaces, however far up.
void search_descendants(Module *module, const Item *ancestors, uint32_t count, U32Vector *found);
