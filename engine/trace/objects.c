// The file's outer layer: a header, then objects that each name their type and hold one block.
#include "trace/reading.h"

enum { TAG_END_OF_TRACE = 1, TAG_BEGIN = 5, TAG_END = 6 };
enum { OLDEST_VERSION = 4, NEWEST_VERSION = 5, BLOCK_VERSION = 2, NAME_LIMIT = 63, HEADER_BODY_SIZE = 48 };

typedef struct {
  size_t offset;
  uint32_t version, oldest_reader;
  char name[NAME_LIMIT + 1];
} ObjectType;

static Cursor take(TraceReader *reader, size_t size, Error *error) {
  Bytes bytes = window_take(&reader->window, size, error);
  reader->cut |= bytes.size < size;
  return cursor_over(bytes);
}

// Always false. What is wrong with bytes that a cut left incomplete is no damage.
static bool damaged(const TraceReader *reader, size_t offset, const char *cause, Error *error) {
  return !reader->cut && error_at(error, reader->window.path, offset, "the trace is damaged: %s", cause);
}

static bool expect_tag(TraceReader *reader, uint8_t tag, Error *error) {
  size_t offset = reader->window.offset;
  Cursor cursor = take(reader, 1, error);
  return cursor_u8(&cursor) == tag || damaged(reader, offset, "an object does not start or end here", error);
}

// What follows an object's first byte.
static bool read_object_type(TraceReader *reader, ObjectType *type, Error *error) {
  *type = (ObjectType){.offset = reader->window.offset - 1};
  if (!expect_tag(reader, TAG_BEGIN, error) || !expect_tag(reader, TAG_END_OF_TRACE, error)) return false;
  Cursor cursor = take(reader, 3 * sizeof(uint32_t), error);
  type->version = cursor_u32(&cursor);
  type->oldest_reader = cursor_u32(&cursor);
  uint32_t length = cursor_u32(&cursor);
  if (length > NAME_LIMIT) return damaged(reader, type->offset, "an object's name is too long", error);
  cursor = take(reader, length, error);
  for (uint32_t i = 0; i < length; i++) type->name[i] = (char)cursor_u8(&cursor);
  return expect_tag(reader, TAG_END, error);
}

static bool refuse_version(const TraceReader *reader, uint32_t version, Error *error) {
  return error_at(error, reader->window.path, NO_OFFSET,
                  "nettrace version %u is not supported; pgolua reads versions %d and %d", version, OLDEST_VERSION,
                  NEWEST_VERSION);
}

static bool read_magic(TraceReader *reader, Error *error) {
  static const char magic[] = "Nettrace", serializer[] = "!FastSerialization.1";
  if (!bytes_are(window_take(&reader->window, sizeof magic - 1, error), magic))
    return error_at(error, reader->window.path, 0, "not a trace: it does not start with \"%s\"", magic);
  Cursor cursor = take(reader, sizeof(uint32_t) + sizeof serializer - 1, error);
  uint32_t length = cursor_u32(&cursor);
  // From version 6 on, a zero and the major version stand here.
  if (length == 0 && cursor_left(&cursor) >= sizeof(uint32_t))
    return refuse_version(reader, cursor_u32(&cursor), error);
  return (length == sizeof serializer - 1 && bytes_are(cursor_rest(&cursor), serializer)) ||
         damaged(reader, sizeof magic - 1, "its serializer is unknown", error);
}

static bool read_trace_object(TraceReader *reader, Error *error) {
  enum { CALENDAR_TIME_SIZE = 16 };
  ObjectType type;
  if (!expect_tag(reader, TAG_BEGIN, error) || !read_object_type(reader, &type, error)) return false;
  if (strcmp(type.name, "Trace") != 0) return damaged(reader, type.offset, "the first object is no Trace", error);
  if (type.version < OLDEST_VERSION || type.oldest_reader > NEWEST_VERSION)
    return refuse_version(reader, type.version < OLDEST_VERSION ? type.version : type.oldest_reader, error);
  Cursor cursor = take(reader, HEADER_BODY_SIZE, error);
  TraceHeader *header = &reader->header;
  cursor_skip(&cursor, CALENDAR_TIME_SIZE);
  header->start_time = cursor_u64(&cursor);
  header->ticks_per_second = cursor_u64(&cursor);
  header->pointer_size = cursor_u32(&cursor);
  header->process = cursor_u32(&cursor);
  if (header->pointer_size != sizeof(uint32_t) && header->pointer_size != sizeof(uint64_t))
    return damaged(reader, type.offset, "a pointer is neither 4 nor 8 bytes", error);
  return expect_tag(reader, TAG_END, error);
}

bool trace_read_header(TraceReader *reader, Error *error) {
  return (read_magic(reader, error) && read_trace_object(reader, error)) ||
         error_at(error, reader->window.path, reader->window.size, "the trace ends inside its header");
}

// A block's bytes, without the tag that ends its object. At a cut, those that there are.
static bool read_block(TraceReader *reader, const ObjectType *type, Bytes *block, size_t *end, Error *error) {
  Cursor cursor = take(reader, sizeof(uint32_t), error);
  uint32_t size = cursor_u32(&cursor);
  if (size > TRACE_BLOCK_LIMIT)
    return error_at(error, reader->window.path, type->offset, "a block is larger than the limit of 64 MiB");
  take(reader, -reader->window.offset & 3, error);
  size_t start = reader->window.offset;
  cursor = take(reader, (size_t)size + 1, error);
  *block = reader->cut ? cursor_rest(&cursor) : cursor_bytes(&cursor, size);
  *end = start + block->size;
  return reader->cut || cursor_u8(&cursor) == TAG_END ||
         damaged(reader, *end, "a block does not end where its size says", error);
}

static TraceOutcome read_types(TraceReader *reader, Bytes bytes, size_t end) {
  TraceBlock block;
  TraceOutcome outcome = trace_block_start(&block, bytes, end) ? TRACE_TAKEN : TRACE_DAMAGED;
  while (outcome == TRACE_TAKEN && cursor_left(&block.rows))
    outcome = trace_block_row(&block) ? trace_define_type(reader, block.row.payload) : TRACE_DAMAGED;
  return outcome;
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
    buffer_append(&reader->stack_bytes, cursor_bytes(&cursor, size));
    VECTOR_PUSH(reader->stack_ends, (uint32_t)reader->stack_bytes.size);
    if (id) *map_at(&reader->stack_by_id, id) = reader->stack_ends.count;
  }
  return cursor.failed ? TRACE_DAMAGED : TRACE_TAKEN;
}

static bool read_sequence_point(TraceReader *reader, Bytes bytes) {
  Cursor cursor = cursor_over(bytes);
  cursor_u64(&cursor); // the time
  for (uint32_t count = cursor_u32(&cursor); count && !cursor.failed; count--) {
    uint64_t thread = cursor_u64(&cursor);
    uint32_t sequence = cursor_u32(&cursor);
    if (!cursor.failed) trace_note_sequence(reader, thread, sequence, false);
  }
  reader->forget_stacks = true;
  return !cursor.failed;
}

static bool check_outcome(const TraceReader *reader, TraceOutcome outcome, size_t offset, const char *what,
                          const char *limit, Error *error) {
  if (outcome == TRACE_PAST_LIMIT)
    return error_at(error, reader->window.path, offset, "the %s pass the limit of %s", what, limit);
  return outcome == TRACE_TAKEN ||
         (!reader->cut && error_at(error, reader->window.path, offset, "the trace is damaged: bad %s", what));
}

static bool use_block(TraceReader *reader, const ObjectType *type, Bytes bytes, size_t end, Error *error) {
  if (type->oldest_reader > BLOCK_VERSION)
    return error_at(error, reader->window.path, type->offset, "block version %u is not supported", type->version);
  if (strcmp(type->name, "EventBlock") == 0)
    return trace_block_start(&reader->block, bytes, end) || damaged(reader, type->offset, "bad events", error);
  if (strcmp(type->name, "StackBlock") == 0)
    return check_outcome(reader, read_stacks(reader, bytes), type->offset, "stacks",
                         "1 GiB between two sequence points", error);
  if (strcmp(type->name, "MetadataBlock") == 0)
    return check_outcome(reader, read_types(reader, bytes, end), type->offset, "types of event", "1,048,576", error);
  if (strcmp(type->name, "SPBlock") == 0)
    return read_sequence_point(reader, bytes) || damaged(reader, type->offset, "a bad sequence point", error);
  return damaged(reader, type->offset, "a block is of no known type", error);
}

bool trace_read_objects(TraceReader *reader, Error *error) {
  while (!cursor_left(&reader->block.rows) && !reader->forget_stacks) {
    if (reader->cut) return false;
    Cursor cursor = take(reader, 1, error);
    uint8_t tag = cursor_u8(&cursor);
    if (tag == TAG_END_OF_TRACE) return false;
    if (tag != TAG_BEGIN) return damaged(reader, reader->window.offset - 1, "no object starts here", error);
    ObjectType type;
    Bytes bytes;
    size_t end;
    if (!read_object_type(reader, &type, error) || !read_block(reader, &type, &bytes, &end, error) ||
        !use_block(reader, &type, bytes, end, error))
      return false;
  }
  return true;
}
