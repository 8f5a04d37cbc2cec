// The counts and histograms that a trace holds for its instrumented methods.
#include "profile/from_trace_parts.h"

#include "profile/packed.h"

enum { UNKNOWN_HANDLE_LIMIT = 1 << 24 };

// Handles that do not resolve still differ from each other, which is what a histogram tells.
static int64_t handle_value(TraceCounts *counts, uint64_t handle, Id id) {
  if (id || !handle) return id;
  uint64_t *number = map_at(&counts->unknown_handles, handle);
  if (!*number) *number = counts->unknown_handles.count % (UNKNOWN_HANDLE_LIMIT - 1) + 1;
  return -(int64_t)*number;
}

static int64_t next_value(TraceCounts *counts, PackedElements *at) {
  TraceNames *names = counts->names;
  Identities *ids = &names->profile->ids;
  uint64_t value = packed_next_value(at);
  switch (at->kind & PROBE_VALUE_TYPE) {
  case PROBE_TYPES: return handle_value(counts, value, id_as_argument(ids, trace_name_type(names, value)));
  case PROBE_METHODS: {
    Id method = trace_name_method(names, trace_find_method(names->catalog, value));
    return handle_value(counts, value, id_is(ids, method, ID_METHOD) ? method : 0);
  }
  default: return (int64_t)value;
  }
}

// A method of an assembly that was loaded twice is counted twice, by the same probes.
static void add_to_probe(TraceCounts *counts, PackedElements *at, Probe *probe) {
  bool adds = probe && probe->kind == at->kind && probe->il_offset == (int32_t)at->il_offset &&
              probe->other == (int32_t)at->other &&
              (probe_family(probe) == PROBE_BLOCK || probe_family(probe) == PROBE_EDGE) && !probe_has_handles(probe);
  for (uint32_t i = 0; i < at->count && at->kind & PROBE_VALUE_TYPE; i++) {
    int64_t value = next_value(counts, at);
    if (adds && i < probe->count) probe->values[i] = count_add(probe->values[i], value);
  }
}

static bool read_probes(TraceCounts *counts, ProfileEntry *entry, Bytes data) {
  PackedElements at = {.cursor = cursor_over(data)};
  uint32_t earlier = entry->probes.count;
  for (uint32_t index = 0; packed_next_element(&at); index++) {
    if (earlier) {
      add_to_probe(counts, &at, index < earlier ? &entry->probes.items[index] : NULL);
      continue;
    }
    uint32_t count = at.kind & PROBE_VALUE_TYPE ? at.count : 0;
    int64_t *values =
        profile_add_probe(counts->names->profile, entry, at.kind, (int32_t)at.il_offset, (int32_t)at.other, count);
    for (uint32_t i = 0; i < count; i++) values[i] = next_value(counts, &at);
  }
  counts->tally->counted += !earlier && entry->probes.count;
  return !at.cursor.failed;
}

bool trace_counts_add(TraceCounts *counts, const TraceEvent *event) {
  ChunkEvent chunk;
  if (!trace_decode_chunk(event, &chunk)) return false;
  Bytes data = trace_chunks_add(&counts->chunks, event->thread, &chunk);
  const TraceMethod *method = data.data ? trace_find_method(counts->names->catalog, chunk.method) : NULL;
  Id id = trace_name_method(counts->names, method);
  if (!id) return true;
  // Offsets into one build's IL say nothing about another's.
  const TraceModule *home = trace_module_of(counts->names->catalog, method);
  if (home && home->differs) return true;
  ProfileEntry *entry = profile_add(counts->names->profile, id);
  entry->il_size = method->il_size;
  return read_probes(counts, entry, data);
}

void trace_counts_free(TraceCounts *counts) {
  trace_chunks_free(&counts->chunks);
  map_free(&counts->unknown_handles);
}
