// Counts that take decoding every body and building every flow graph, on all cores.
#pragma once

#include "metadata/program.h"

typedef struct {
  uint64_t types, methods, bodies, il_bytes, instructions, regions, blocks;
  uint64_t invalid_bodies; // their control flow is invalid, and they count only in `bodies`
} IlCensus;

// Fills one census for each module. The error is that of the first damaged body, in the order given.
bool il_census(Pool *pool, Module *const *modules, uint32_t count, IlCensus *censuses, Error *error);
