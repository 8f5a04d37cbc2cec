// The two halves of the pass that turns a trace's counts and samples into a profile. Each starts as {names, tally}.
#pragma once

#include "profile/from_trace.h"
#include "profile/from_trace_names.h"
#include "trace/chunks.h"
#include "trace/stacks.h"

typedef struct {
  TraceNames *names;
  TraceTally *tally;
  TraceChunks chunks;
  Map unknown_handles;
} TraceCounts;

// False for a malformed event.
bool trace_counts_add(TraceCounts *counts, const TraceEvent *event);
void trace_counts_free(TraceCounts *counts);

typedef struct {
  Id caller, callee;
  int64_t weight;
  uint64_t last_stack;
} SampledEdge;

typedef struct {
  TraceNames *names;
  TraceTally *tally;
  SamplesByStack by_stack;
  VECTOR(SampledEdge) edges;
  Map edge_numbers;
  uint64_t stacks_walked;
} TraceSamples;

void trace_samples_flush(TraceSamples *samples, const TraceReader *reader);
// Gives the entries their callees, and frees all.
void trace_samples_finish(TraceSamples *samples);
