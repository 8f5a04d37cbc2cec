#include "trace/stacks.h"

bool trace_count_sample(SamplesByStack *counts, const TraceEvent *event) {
  SampleEvent sample;
  if (!trace_decode_sample(event, &sample)) return false;
  while (counts->count <= event->stack) VECTOR_PUSH(*counts, (StackSamples){0});
  StackSamples *stack = &counts->items[event->stack];
  *(sample.is_busy ? &stack->managed : &stack->external) += sample.count;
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
const TraceMethod *trace_method_at(const TraceCatalog *catalog, uint64_t address, bool is_leaf, uint64_t time) {
  const TraceBody *body = trace_find_body(catalog, address - !is_leaf, time);
  return body ? &catalog->methods.items[body->method] : NULL;
}

BusyStack trace_busy_stack(const TraceCatalog *catalog, const TraceReader *reader, uint32_t stack, StackSamples taken) {
  uint32_t pointer_size = trace_header(reader)->pointer_size;
  BusyStack busy = {.callers = cursor_over(trace_stack(reader, stack)), .weight = taken.managed};
  busy.leaf = trace_pointer(&busy.callers, pointer_size);
  while (cursor_left(&busy.callers)) {
    const TraceMethod *leaf = trace_method_at(catalog, busy.leaf, true, taken.time);
    if (!leaf || !is_stopping_place(leaf)) break;
    busy.leaf = trace_pointer(&busy.callers, pointer_size) - 1;
    busy.weight = taken.managed + taken.external;
  }
  return busy;
}

static Bytes addresses_of(const SampledStacks *found, SampledStack stack) {
  return (Bytes){(const uint8_t *)(found->addresses.items + stack.first), stack.count * sizeof(uint64_t)};
}

// A stack whose hash is taken by another is listed again each time, which changes no sum.
static void add_stack(SampledStacks *found, Map *numbers, BusyStack busy, uint32_t pointer_size) {
  SampledStack stack = {.samples = busy.weight, .first = found->addresses.count};
  VECTOR_PUSH(found->addresses, busy.leaf);
  while (cursor_left(&busy.callers)) VECTOR_PUSH(found->addresses, trace_pointer(&busy.callers, pointer_size) - 1);
  stack.count = found->addresses.count - stack.first;
  uint64_t *number = map_at(numbers, hash_bytes(addresses_of(found, stack), 0) | 1);
  VECTOR_PUSH(found->stacks, stack);
  if (!*number) *number = found->stacks.count;
  SampledStack *known = &found->stacks.items[*number - 1];
  if (known->first == stack.first || !bytes_equal(addresses_of(found, *known), addresses_of(found, stack))) return;
  known->samples += stack.samples;
  found->addresses.count = stack.first;
  found->stacks.count--;
}

bool trace_read_stacks(TraceReader *reader, const TraceCatalog *catalog, SampledStacks *found, Error *error) {
  SamplesByStack counts = {0};
  Map numbers = {0};
  trace_rewind(reader);
  for (bool has_more = true; has_more && !error_failed(error);) {
    TraceEvent event;
    has_more = trace_next(reader, TRACE_KIND(TRACE_SAMPLE) | TRACE_KIND(TRACE_SEQUENCE_POINT), &event, error);
    if (has_more && event.type->kind == TRACE_SAMPLE) {
      if (!trace_count_sample(&counts, &event)) trace_malformed(reader, &event, error);
      continue;
    }
    FOR_EACH (taken, counts) {
      if (!taken->managed && !taken->external) continue;
      BusyStack busy = trace_busy_stack(catalog, reader, (uint32_t)(taken - counts.items), *taken);
      if (busy.weight) add_stack(found, &numbers, busy, trace_header(reader)->pointer_size);
    }
    counts.count = 0;
  }
  VECTOR_FREE(counts);
  map_free(&numbers);
  return !error_failed(error);
}
