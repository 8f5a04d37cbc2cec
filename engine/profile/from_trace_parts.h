// The passes that turn a trace's counts and samples into a profile.
#pragma once

#include "profile/from_trace.h"
#include "profile/from_trace_names.h"

void trace_counts_add(TraceNames *names, TraceReader *reader, TraceTally *tally, Error *error);

typedef struct {
  uint64_t weight;
  uint32_t depth;
} WeightedStack;

// Some of a trace's samples. Reading them needs no profile, so another thread may do it. Start it as {reader, catalog},
// with the reader rewound.
typedef struct {
  TraceReader *reader;
  const TraceCatalog *catalog;
  VECTOR(WeightedStack) stacks;
  U32Vector frames; // an index in the catalog's methods plus one, or 0; the innermost first
  uint64_t events_read, idle_samples;
  bool has_more;
  Error error;
} SampleBatch;

// Replaces the batch with the next. A long trace takes several, so that memory does not grow with it.
void trace_samples_read(SampleBatch *batch);
// Adds a batch that has been read and all that follow, and frees it.
void trace_samples_add(TraceNames *names, SampleBatch *batch, TraceTally *tally, Error *error);
