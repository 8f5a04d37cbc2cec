// A plan in, the bytes of an assembly and its PDB out. The same plan always gives the same bytes.
// The caller owns the result until emitted_free.
#pragma once

#include "carry/carry.h"
#include "emit/layout.h"
#include "pdb/pdb.h"

typedef struct {
  Buffer image;
  Buffer pdb;          // empty when there is none, or when it is embedded
  size_t native_size;  // ReadyToRun code and data that the source had
  size_t carried_size; // and that the new file has
  CarryReport carried;
  Error warning; // why the symbols were dropped, or a resource is out of date
} Emitted;

// Makes a Win32 resource that holds tokens anew, once every row has its new one. It runs on any thread, and only for a
// module that has the resource and whose plan does not set it.
typedef struct ResourceReviser {
  Win32Resource resource; // only its keys count
  uint32_t mvid_at;       // where the new data is to hold the new MVID
  // False leaves the resource as it is.
  bool (*revise)(const Plan *plan, const Layout *layout, Bytes old, Buffer *data, Error *warning);
  const Plan *plan; // of the whole program; it may be null
} ResourceReviser;

// Any may be null.
typedef struct {
  const Pdb *pdb; // without it there is no debug directory either
  const ResourceReviser *reviser;
  const Carry *carry; // without it the file has IL only
} EmitOptions;

bool emit_module(const ModulePlan *plan, EmitOptions options, Arena *scratch, Emitted *emitted, Error *error);
void emitted_free(Emitted *emitted);
