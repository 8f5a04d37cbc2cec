// A walk over types that meets each once, however they lead to each other. It starts zeroed, and owns its memory
// until lineage_free.
#pragma once

#include "metadata/program.h"
#include "metadata/resolve.h"

typedef struct {
  VECTOR(Item) types;
  Map seen;
  uint32_t taken;
} Lineage;

// What does not resolve is left out.
void lineage_add(Lineage *lineage, Item type);
void lineage_add_interfaces(Lineage *lineage, Item type);
// False when every added type has been given.
bool lineage_next(Lineage *lineage, Item *type);
void lineage_free(Lineage *lineage);

// A type with all its bases and interfaces.
Lineage lineage_of(Item type);
// Whether a type is, derives from or implements the named one.
bool lineage_includes(Item type, const char *space, const char *name);
