// Sampled stacks. Samples are only counted by stack until the reader is about to forget its stacks, so each stack is
// walked once. Both structures start zeroed, and the caller frees them.
#pragma once

#include "trace/catalog.h"

typedef struct {
  uint64_t managed, external, time;
} StackSamples;

typedef VECTOR(StackSamples) SamplesByStack;

// False for a malformed event.
bool trace_count_sample(SamplesByStack *counts, const TraceEvent *event);
// The method that holds a frame's address at some time, or null.
const TraceMethod *trace_method_at(const TraceCatalog *catalog, uint64_t address, bool is_leaf, uint64_t time);

// What a thread was doing, without the frames in which it only stopped to be sampled.
typedef struct {
  uint64_t leaf; // an address inside the innermost method
  Cursor callers;
  uint64_t weight; // the samples in which it ran managed code
} BusyStack;

BusyStack trace_busy_stack(const TraceCatalog *catalog, const TraceReader *reader, uint32_t stack, StackSamples taken);

typedef struct {
  uint64_t samples;
  uint32_t first, count; // in `addresses`
} SampledStack;

// Every distinct busy stack. An address lies inside its method, and the innermost comes first.
typedef struct {
  VECTOR(SampledStack) stacks;
  VECTOR(uint64_t) addresses;
} SampledStacks;

// The catalog must be the reader's own.
bool trace_read_stacks(TraceReader *reader, const TraceCatalog *catalog, SampledStacks *found, Error *error);
