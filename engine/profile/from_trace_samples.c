// Sampled stacks: the innermost method gets one of weight, and so does each call between two frames.
#include "profile/from_trace_parts.h"

#include "trace/stacks.h"

enum { FRAMES_PER_BATCH = 1 << 18 };

typedef struct {
  Id caller, callee;
  int64_t weight;
  uint64_t last_stack;
} SampledEdge;

typedef struct {
  TraceNames *names;
  TraceTally *tally;
  VECTOR(SampledEdge) edges;
  Map edge_numbers;
  uint64_t stacks_walked;
} TraceSamples;

static void push_frame(SampleBatch *batch, uint64_t address, bool is_leaf, uint64_t time) {
  const TraceMethod *method = trace_method_at(batch->catalog, address, is_leaf, time);
  VECTOR_PUSH(batch->frames, method ? (uint32_t)(method - batch->catalog->methods.items) + 1 : 0);
}

static void keep_stack(SampleBatch *batch, uint32_t stack, StackSamples taken) {
  BusyStack busy = trace_busy_stack(batch->catalog, batch->reader, stack, taken);
  batch->idle_samples += taken.managed + taken.external - busy.weight;
  if (!busy.weight) return;
  uint32_t first = batch->frames.count, pointer_size = trace_header(batch->reader)->pointer_size;
  push_frame(batch, busy.leaf, true, taken.time);
  while (cursor_left(&busy.callers)) push_frame(batch, trace_pointer(&busy.callers, pointer_size), false, taken.time);
  VECTOR_PUSH(batch->stacks, (WeightedStack){busy.weight, batch->frames.count - first});
}

void trace_samples_read(SampleBatch *batch) {
  const TraceKinds kinds = TRACE_KIND(TRACE_SAMPLE) | TRACE_KIND(TRACE_SEQUENCE_POINT);
  SamplesByStack counts = {0};
  batch->stacks.count = batch->frames.count = 0;
  batch->has_more = true;
  uint64_t total = 0; // the rundown, which follows the last sample, is not read again
  FOR_EACH (type, batch->catalog->event_types) total += type->kind == TRACE_SAMPLE ? type->count : 0;
  while (batch->has_more && batch->frames.count < FRAMES_PER_BATCH) {
    TraceEvent event;
    batch->has_more = batch->events_read < total && trace_next(batch->reader, kinds, &event, &batch->error);
    if (batch->has_more && event.type->kind == TRACE_SAMPLE) {
      batch->events_read++;
      batch->has_more = trace_count_sample(&counts, &event) || trace_malformed(batch->reader, &event, &batch->error);
      continue;
    }
    FOR_EACH (taken, counts)
      if (taken->managed || taken->external) keep_stack(batch, (uint32_t)(taken - counts.items), *taken);
    counts.count = 0;
  }
  VECTOR_FREE(counts);
}

// Recursion counts once for each sample.
static void add_edge(TraceSamples *samples, Id caller, Id callee, uint64_t weight) {
  uint64_t *number = map_at(&samples->edge_numbers, (uint64_t)caller << 32 | callee);
  if (!*number) {
    VECTOR_PUSH(samples->edges, (SampledEdge){.caller = caller, .callee = callee});
    *number = samples->edges.count;
  }
  SampledEdge *edge = &samples->edges.items[*number - 1];
  if (edge->last_stack != samples->stacks_walked) edge->weight += (int64_t)weight;
  edge->last_stack = samples->stacks_walked;
}

static Id name_frame(TraceNames *names, uint32_t frame) {
  return frame ? trace_name_method(names, &names->catalog->methods.items[frame - 1]) : 0;
}

static void walk_stack(TraceSamples *samples, WeightedStack stack, const uint32_t *frames) {
  TraceNames *names = samples->names;
  Id callee = name_frame(names, frames[0]);
  if (callee) profile_add(names->profile, callee)->weight += (double)stack.weight;
  *(callee ? &samples->tally->samples : &samples->tally->unknown_samples) += stack.weight;
  samples->stacks_walked++;
  for (uint32_t depth = 1; depth < stack.depth; depth++) {
    Id caller = name_frame(names, frames[depth]);
    if (caller && callee) add_edge(samples, caller, callee, stack.weight);
    callee = caller;
  }
}

static void add_callees(TraceSamples *samples) {
  // The edges are distinct already, which spares profile_add_callee's search.
  FOR_EACH (edge, samples->edges) {
    ProfileEntry *caller = profile_add(samples->names->profile, edge->caller);
    VECTOR_PUSH(caller->callees, (Callee){edge->callee, edge->weight});
  }
}

void trace_samples_add(TraceNames *names, SampleBatch *batch, TraceTally *tally, Error *error) {
  TraceSamples samples = {.names = names, .tally = tally};
  for (;; trace_samples_read(batch)) {
    const uint32_t *frames = batch->frames.items;
    FOR_EACH (stack, batch->stacks) {
      walk_stack(&samples, *stack, frames);
      frames += stack->depth;
    }
    if (!batch->has_more) break;
  }
  add_callees(&samples);
  tally->idle_samples += batch->idle_samples;
  error_move(error, &batch->error);
  VECTOR_FREE(samples.edges);
  map_free(&samples.edge_numbers);
  VECTOR_FREE(batch->stacks);
  VECTOR_FREE(batch->frames);
}
