// What every version of the file has: its first bytes, its clock, and blocks of stacks.
#include "trace/reading.h"

Cursor trace_take(TraceReader *reader, size_t size, Error *error) {
  Bytes bytes = window_take(&reader->window, size, error);
  reader->cut |= bytes.size < size;
  return cursor_over(bytes);
}

bool trace_damaged(const TraceReader *reader, size_t offset, const char *cause, Error *error) {
  return !reader->cut && error_at(error, reader->window.path, offset, "the trace is damaged: %s", cause);
}

bool trace_refuse_version(const TraceReader *reader, uint32_t version, Error *error) {
  return error_at(error, reader->window.path, NO_OFFSET,
                  "nettrace version %u is not supported; pgolua reads versions %d to %d", version, TRACE_OLDEST_VERSION,
                  TRACE_BLOCKS_VERSION);
}

bool trace_read_clock(TraceReader *reader, Cursor *cursor, size_t offset, Error *error) {
  enum { CALENDAR_TIME_SIZE = 16 };
  TraceHeader *header = &reader->header;
  cursor_skip(cursor, CALENDAR_TIME_SIZE);
  header->start_time = cursor_u64(cursor);
  header->ticks_per_second = cursor_u64(cursor);
  header->pointer_size = cursor_u32(cursor);
  return header->pointer_size == sizeof(uint32_t) || header->pointer_size == sizeof(uint64_t) ||
         trace_damaged(reader, offset, "a pointer is neither 4 nor 8 bytes", error);
}

// After the magic comes the name of a serializer, with its length; or from version 6 on, a zero and the version.
static bool read_start(TraceReader *reader, Error *error) {
  static const char magic[] = "Nettrace", serializer[] = "!FastSerialization.1";
  if (!bytes_are(window_take(&reader->window, sizeof magic - 1, error), magic))
    return error_at(error, reader->window.path, 0, "not a trace: it does not start with \"%s\"", magic);
  Cursor cursor = trace_take(reader, sizeof(uint32_t), error);
  uint32_t length = cursor_u32(&cursor);
  cursor = trace_take(reader, length ? sizeof serializer - 1 : 2 * sizeof(uint32_t), error);
  if (reader->cut) return false;
  if (length)
    return length == sizeof serializer - 1 && bytes_are(cursor_rest(&cursor), serializer)
               ? trace_read_first_object(reader, error)
               : trace_damaged(reader, sizeof magic - 1, "its serializer is unknown", error);
  uint32_t major = cursor_u32(&cursor);
  reader->header.has_blocks = true;
  return major == TRACE_BLOCKS_VERSION ? trace_read_first_block(reader, error)
                                       : trace_refuse_version(reader, major, error);
}

bool trace_read_header(TraceReader *reader, Error *error) {
  return read_start(reader, error) ||
         error_at(error, reader->window.path, reader->window.size, "the trace ends inside its header");
}

static bool check_outcome(const TraceReader *reader, TraceOutcome outcome, size_t offset, const char *what,
                          const char *limit, Error *error) {
  if (outcome == TRACE_PAST_LIMIT)
    return error_at(error, reader->window.path, offset, "the %s pass the limit of %s", what, limit);
  return outcome == TRACE_TAKEN ||
         (!reader->cut && error_at(error, reader->window.path, offset, "the trace is damaged: bad %s", what));
}

bool trace_check_types(const TraceReader *reader, TraceOutcome outcome, size_t offset, Error *error) {
  return check_outcome(reader, outcome, offset, "types of event", "1,048,576", error);
}

static TraceOutcome read_stacks(TraceReader *reader, Bytes bytes) {
  enum { INDEX_BYTES_PER_STACK = 4 * sizeof(MapSlot) }; // at its peak, while the map grows
  Cursor cursor = cursor_over(bytes);
  uint64_t id = cursor_u32(&cursor), count = cursor_u32(&cursor);
  if (count > cursor_left(&cursor) / sizeof(uint32_t)) return TRACE_DAMAGED;
  if (reader->stack_bytes.size + bytes.size + (reader->stack_ends.count + count) * INDEX_BYTES_PER_STACK >
      TRACE_STACKS_LIMIT)
    return TRACE_PAST_LIMIT;
  for (; count && !cursor.failed; count--, id++) {
    uint32_t size = cursor_u32(&cursor);
    if (size % reader->header.pointer_size) return TRACE_DAMAGED;
    Bytes addresses = cursor_bytes(&cursor, size);
    if (!reader->keeps_stacks) continue;
    buffer_append(&reader->stack_bytes, addresses);
    VECTOR_PUSH(reader->stack_ends, (uint32_t)reader->stack_bytes.size);
    if (id) *map_at(&reader->stack_by_id, id) = reader->stack_ends.count;
  }
  return cursor.failed ? TRACE_DAMAGED : TRACE_TAKEN;
}

bool trace_define_stacks(TraceReader *reader, Bytes bytes, size_t offset, Error *error) {
  return check_outcome(reader, read_stacks(reader, bytes), offset, "stacks", "1 GiB between two sequence points",
                       error);
}
