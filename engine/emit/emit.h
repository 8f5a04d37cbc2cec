// A plan in, the bytes of an IL-only assembly and its PDB out. The same plan always gives the same bytes.
// The caller owns the result until emitted_free.
#pragma once

#include "pdb/pdb.h"
#include "plan/plan.h"

typedef struct {
  Buffer image;
  Buffer pdb;         // empty when there is none, or when it is embedded
  size_t native_size; // ReadyToRun code and data that the source had
  Error warning;      // why the symbols were dropped
} Emitted;

// With a null `pdb` there is no debug directory either.
bool emit_module(const ModulePlan *plan, const Pdb *pdb, Arena *scratch, Emitted *emitted, Error *error);
void emitted_free(Emitted *emitted);
