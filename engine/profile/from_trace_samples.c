// Sampled stacks: the innermost method gets one of weight, and so does each call between two frames.
#include "profile/from_trace_parts.h"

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

static void walk_stack(TraceSamples *samples, const TraceReader *reader, uint32_t stack, StackSamples taken) {
  TraceNames *names = samples->names;
  BusyStack busy = trace_busy_stack(names->catalog, reader, stack, taken);
  uint64_t weight = busy.weight;
  samples->tally->idle_samples += taken.managed + taken.external - weight;
  if (!weight) return;
  Id callee = trace_name_method(names, trace_method_at(names->catalog, busy.leaf, true, taken.time));
  if (callee) profile_add(names->profile, callee)->weight += (double)weight;
  *(callee ? &samples->tally->samples : &samples->tally->unknown_samples) += weight;
  samples->stacks_walked++;
  while (cursor_left(&busy.callers)) {
    uint64_t address = trace_pointer(&busy.callers, trace_header(reader)->pointer_size);
    Id caller = trace_name_method(names, trace_method_at(names->catalog, address, false, taken.time));
    if (caller && callee) add_edge(samples, caller, callee, weight);
    callee = caller;
  }
}

void trace_samples_flush(TraceSamples *samples, const TraceReader *reader) {
  for (uint32_t stack = 0; stack < samples->by_stack.count; stack++) {
    StackSamples taken = samples->by_stack.items[stack];
    if (taken.managed || taken.external) walk_stack(samples, reader, stack, taken);
  }
  samples->by_stack.count = 0;
}

void trace_samples_finish(TraceSamples *samples) {
  // The edges are distinct already, which spares profile_add_callee's search.
  FOR_EACH (edge, samples->edges) {
    ProfileEntry *caller = profile_add(samples->names->profile, edge->caller);
    VECTOR_PUSH(caller->callees, (Callee){edge->callee, edge->weight});
  }
  VECTOR_FREE(samples->by_stack);
  VECTOR_FREE(samples->edges);
  map_free(&samples->edge_numbers);
}
