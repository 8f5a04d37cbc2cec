// The counts and histograms that a trace holds for its instrumented methods.
#include "profile/from_trace_parts.h"

#include "profile/merge.h"
#include "profile/packed.h"
#include "trace/chunks.h"

typedef struct {
  TraceNames *names;
  TraceTally *tally;
  TraceChunks chunks;
  Map unknown_handles;
} TraceCounts;

// Handles that do not resolve still differ from each other, which is what a histogram tells.
static int64_t handle_value(TraceCounts *counts, uint64_t handle, Id id) {
  if (id || !handle) return id;
  uint64_t *number = map_at(&counts->unknown_handles, handle);
  if (!*number) *number = counts->unknown_handles.count;
  return probe_unknown_handle(*number);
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

static bool read_probes(TraceCounts *counts, ProfileEntry *entry, Bytes data) {
  PackedElements at = {.cursor = cursor_over(data)};
  while (packed_next_element(&at)) {
    uint32_t count = at.kind & PROBE_VALUE_TYPE ? at.count : 0;
    int64_t *values =
        profile_add_probe(counts->names->profile, entry, at.kind, (int32_t)at.il_offset, (int32_t)at.other, count);
    for (uint32_t i = 0; i < count; i++) values[i] = next_value(counts, &at);
  }
  return !at.cursor.failed;
}

// An assembly that was loaded twice has its methods counted twice.
static bool add_probes(TraceCounts *counts, Id method, uint32_t il_size, Bytes data) {
  ProfileEntry *entry = profile_add(counts->names->profile, method), counted = {.il_size = il_size};
  bool valid = read_probes(counts, &counted, data);
  counts->tally->counted += counted.probes.count && !entry->probes.count;
  profile_merge_entry(counts->names->profile, entry, &counted);
  VECTOR_FREE(counted.probes);
  return valid;
}

// False for a malformed event.
static bool add_event(TraceCounts *counts, const TraceEvent *event) {
  ChunkEvent chunk;
  if (!trace_decode_chunk(event, &chunk)) return false;
  Bytes data = trace_chunks_add(&counts->chunks, event->thread, &chunk);
  const TraceMethod *method = data.data ? trace_find_method(counts->names->catalog, chunk.method) : NULL;
  Id id = trace_name_method(counts->names, method);
  if (!method || !id) return true;
  // Offsets into one build's IL say nothing about another's.
  const TraceModule *home = trace_module_of(counts->names->catalog, method);
  return (home && home->differs) || add_probes(counts, id, method->il_size, data);
}

void trace_counts_add(TraceNames *names, TraceReader *reader, TraceTally *tally, Error *error) {
  const TraceKinds kinds = TRACE_KIND(TRACE_COUNTS) | TRACE_KIND(TRACE_NAMELESS_COUNTS);
  if (!(names->catalog->kinds & kinds)) return;
  TraceCounts counts = {.names = names, .tally = tally};
  trace_rewind(reader);
  for (TraceEvent event; !error_failed(error) && trace_next(reader, kinds, &event, error);)
    if (!add_event(&counts, &event)) trace_malformed(reader, &event, error);
  trace_chunks_free(&counts.chunks);
  map_free(&counts.unknown_handles);
}
