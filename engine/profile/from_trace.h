// A trace as a profile: the methods that ran and their order, instrumentation counts, and samples as weights. It takes
// a second pass over the file, since what an address or an id means is often told only at the end.
#pragma once

#include "os/pool.h"
#include "profile/profile.h"
#include "trace/catalog.h"

typedef struct {
  uint32_t methods;         // that ran, and have an entry
  uint32_t labelled;        // of those, the ones that did not resolve and are kept by name
  uint32_t generalized;     // instantiations listed under their definitions, for want of their arguments
  uint32_t nameless;        // left out: they neither resolve nor have a name
  uint32_t dynamic;         // left out: no assembly holds them
  uint32_t counted;         // with instrumentation data
  uint64_t samples;         // that gave weight
  uint64_t idle_samples;    // of a thread that was waiting or in native code
  uint64_t unknown_samples; // in code that has no entry
} TraceTally;

// The catalog must be the reader's own, with its modules opened. The tally starts zeroed.
bool profile_from_trace(Profile *profile, TraceReader *reader, const TraceCatalog *catalog, Pool *pool,
                        TraceTally *tally, Error *error);
