// Sampled stacks: the innermost method gets one of weight, and so does each call between two frames.
#include "profile/from_trace_parts.h"

bool trace_samples_add(TraceSamples *samples, const TraceEvent *event) {
  SampleEvent sample;
  if (!trace_decode_sample(event, &sample)) return false;
  while (samples->by_stack.count <= event->stack) VECTOR_PUSH(samples->by_stack, (StackSamples){0});
  StackSamples *stack = &samples->by_stack.items[event->stack];
  stack->managed += sample == TRACE_SAMPLE_MANAGED;
  stack->external += sample != TRACE_SAMPLE_MANAGED;
  stack->time = event->time;
  return true;
}

static bool is_text(Bytes utf16, const char *ascii) {
  for (Cursor cursor = cursor_over(utf16); cursor_left(&cursor); ascii++)
    if (!*ascii || cursor_u16(&cursor) != *ascii) return false;
  return !*ascii;
}

// To be sampled a thread must stop, and from .NET 10 on it may do so in managed methods, which it then seems to be in.
static bool is_stopping_place(const TraceMethod *method) {
  static const char worker[] = "<PollGC>";
  return is_text(method->type_name, "System.Threading.Thread") &&
         (is_text(method->name, "PollGC") || is_text(method->name, "PollGCWorker") ||
          is_text(bytes_slice(method->name, 0, 2 * (sizeof worker - 1)), worker));
}

// A frame's address is where it will resume, which after a last call lies past the end of its code.
static const TraceMethod *method_at(const TraceCatalog *catalog, uint64_t address, bool is_leaf, uint64_t time) {
  const TraceBody *body = trace_find_body(catalog, address - !is_leaf, time);
  return body ? &catalog->methods.items[body->method] : NULL;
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

static void walk_stack(TraceSamples *samples, Bytes stack, uint32_t pointer_size, StackSamples taken) {
  TraceNames *names = samples->names;
  Cursor frames = cursor_over(stack);
  const TraceMethod *leaf = method_at(names->catalog, trace_pointer(&frames, pointer_size), true, taken.time);
  uint64_t weight = taken.managed;
  while (leaf && is_stopping_place(leaf) && cursor_left(&frames)) {
    leaf = method_at(names->catalog, trace_pointer(&frames, pointer_size), false, taken.time);
    weight = taken.managed + taken.external;
  }
  samples->tally->idle_samples += taken.managed + taken.external - weight;
  if (!weight) return;
  Id callee = trace_name_method(names, leaf);
  if (callee) profile_add(names->profile, callee)->weight += (double)weight;
  *(callee ? &samples->tally->samples : &samples->tally->unknown_samples) += weight;
  samples->stacks_walked++;
  while (cursor_left(&frames)) {
    uint64_t address = trace_pointer(&frames, pointer_size);
    Id caller = trace_name_method(names, method_at(names->catalog, address, false, taken.time));
    if (caller && callee) add_edge(samples, caller, callee, weight);
    callee = caller;
  }
}

void trace_samples_flush(TraceSamples *samples, const TraceReader *reader) {
  for (uint32_t stack = 0; stack < samples->by_stack.count; stack++) {
    StackSamples taken = samples->by_stack.items[stack];
    if (taken.managed || taken.external)
      walk_stack(samples, trace_stack(reader, stack), trace_header(reader)->pointer_size, taken);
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
