// Instrumentation data in the runtime's packed form (dotnet/runtime, pgo_formatprocessing.h): elements of a field
// mask, the fields that it names, and values. Every field and value is a difference from the one before.
#include "profile/from_trace_parts.h"

enum { HAS_IL_OFFSET = 1, HAS_KIND = 2, HAS_COUNT = 4, HAS_OTHER = 8, HAS_ALL = 15 };
enum { NUMBER_32 = 0xC0, NUMBER_64 = 0xC1, UNKNOWN_HANDLE_LIMIT = 1 << 24 };

static uint64_t read_number(Cursor *cursor) {
  uint8_t first = cursor_peek(cursor);
  if (first < NUMBER_32) return (uint64_t)cursor_compressed_signed(cursor);
  cursor_u8(cursor);
  if (first == NUMBER_32) return (uint64_t)(int32_t)__builtin_bswap32(cursor_u32(cursor));
  return first == NUMBER_64 ? __builtin_bswap64(cursor_u64(cursor)) : cursor_fail(cursor);
}

typedef struct {
  Cursor cursor;
  uint32_t il_offset, kind, count, other;
  uint64_t number, type, method;
} Elements;

// False after the last, and when the cursor fails.
static bool next_element(Elements *at) {
  uint64_t mask = read_number(&at->cursor);
  if (mask & HAS_IL_OFFSET) at->il_offset += (uint32_t)read_number(&at->cursor);
  if (mask & HAS_KIND) at->kind += (uint32_t)read_number(&at->cursor);
  if (mask & HAS_COUNT) at->count += (uint32_t)read_number(&at->cursor);
  if (mask & HAS_OTHER) at->other += (uint32_t)read_number(&at->cursor);
  uint32_t type = at->kind & PROBE_VALUE_TYPE;
  if (mask > HAS_ALL || type > PROBE_METHODS || (type != PROBE_NO_VALUES && at->count > cursor_left(&at->cursor)))
    cursor_fail(&at->cursor);
  return at->kind && !at->cursor.failed;
}

// Handles that do not resolve still differ from each other, which is what a histogram tells.
static int64_t handle_value(TraceCounts *counts, uint64_t handle, Id id) {
  if (id || !handle) return id;
  uint64_t *number = map_at(&counts->unknown_handles, handle);
  if (!*number) *number = counts->unknown_handles.count % (UNKNOWN_HANDLE_LIMIT - 1) + 1;
  return -(int64_t)*number;
}

static int64_t next_value(TraceCounts *counts, Elements *at) {
  TraceNames *names = counts->names;
  Identities *ids = &names->profile->ids;
  uint64_t difference = read_number(&at->cursor);
  switch (at->kind & PROBE_VALUE_TYPE) {
  case PROBE_TYPES:
    at->type += difference;
    return handle_value(counts, at->type, id_as_argument(ids, trace_name_type(names, at->type)));
  case PROBE_METHODS: {
    at->method += difference;
    Id method = trace_name_method(names, trace_find_method(names->catalog, at->method));
    return handle_value(counts, at->method, id_is(ids, method, ID_METHOD) ? method : 0);
  }
  default: return (int64_t)(at->number += difference);
  }
}

// A method of an assembly that was loaded twice is counted twice, by the same probes.
static void add_to_probe(TraceCounts *counts, Elements *at, Probe *probe) {
  bool adds = probe && probe->kind == at->kind && probe->il_offset == (int32_t)at->il_offset &&
              probe->other == (int32_t)at->other &&
              (probe_family(probe) == PROBE_BLOCK || probe_family(probe) == PROBE_EDGE) && !probe_has_handles(probe);
  for (uint32_t i = 0; i < at->count && at->kind & PROBE_VALUE_TYPE; i++) {
    int64_t value = next_value(counts, at);
    if (adds && i < probe->count) probe->values[i] = count_add(probe->values[i], value);
  }
}

static bool read_probes(TraceCounts *counts, ProfileEntry *entry, Bytes data) {
  Elements at = {.cursor = cursor_over(data)};
  uint32_t earlier = entry->probes.count;
  for (uint32_t index = 0; next_element(&at); index++) {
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
