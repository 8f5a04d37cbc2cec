// The outer layer of versions 4 and 5: objects that each name their type and hold one block.
#include "trace/reading.h"

enum { TAG_END_OF_TRACE = 1, TAG_BEGIN = 5, TAG_END = 6 };
enum { BLOCK_VERSION = 2, NAME_LIMIT = 63, HEADER_BODY_SIZE = 48 };

typedef struct {
  size_t offset;
  uint32_t version, oldest_reader;
  char name[NAME_LIMIT + 1];
} ObjectType;

static bool expect_tag(TraceReader *reader, uint8_t tag, Error *error) {
  size_t offset = reader->window.offset;
  Cursor cursor = trace_take(reader, 1, error);
  return cursor_u8(&cursor) == tag || trace_damaged(reader, offset, "an object does not start or end here", error);
}

// What follows an object's first byte.
static bool read_object_type(TraceReader *reader, ObjectType *type, Error *error) {
  *type = (ObjectType){.offset = reader->window.offset - 1};
  if (!expect_tag(reader, TAG_BEGIN, error) || !expect_tag(reader, TAG_END_OF_TRACE, error)) return false;
  Cursor cursor = trace_take(reader, 3 * sizeof(uint32_t), error);
  type->version = cursor_u32(&cursor);
  type->oldest_reader = cursor_u32(&cursor);
  uint32_t length = cursor_u32(&cursor);
  if (length > NAME_LIMIT) return trace_damaged(reader, type->offset, "an object's name is too long", error);
  cursor = trace_take(reader, length, error);
  for (uint32_t i = 0; i < length; i++) type->name[i] = (char)cursor_u8(&cursor);
  return expect_tag(reader, TAG_END, error);
}

bool trace_read_first_object(TraceReader *reader, Error *error) {
  ObjectType type;
  if (!expect_tag(reader, TAG_BEGIN, error) || !read_object_type(reader, &type, error)) return false;
  if (strcmp(type.name, "Trace") != 0) return trace_damaged(reader, type.offset, "the first object is no Trace", error);
  if (type.version < TRACE_OLDEST_VERSION || type.oldest_reader >= TRACE_BLOCKS_VERSION)
    return trace_refuse_version(reader, type.version < TRACE_OLDEST_VERSION ? type.version : type.oldest_reader, error);
  Cursor cursor = trace_take(reader, HEADER_BODY_SIZE, error);
  if (!trace_read_clock(reader, &cursor, type.offset, error)) return false;
  reader->header.process = cursor_u32(&cursor);
  return expect_tag(reader, TAG_END, error);
}

// A block's bytes, without the tag that ends its object. At a cut, those that there are.
static bool read_block(TraceReader *reader, const ObjectType *type, Bytes *block, size_t *end, Error *error) {
  Cursor cursor = trace_take(reader, sizeof(uint32_t), error);
  uint32_t size = cursor_u32(&cursor);
  if (size > TRACE_BLOCK_LIMIT)
    return error_at(error, reader->window.path, type->offset, "a block is larger than the limit of 64 MiB");
  trace_take(reader, -reader->window.offset & 3, error);
  size_t start = reader->window.offset;
  cursor = trace_take(reader, (size_t)size + 1, error);
  *block = reader->cut ? cursor_rest(&cursor) : cursor_bytes(&cursor, size);
  *end = start + block->size;
  return reader->cut || cursor_u8(&cursor) == TAG_END ||
         trace_damaged(reader, *end, "a block does not end where its size says", error);
}

static TraceOutcome read_types(TraceReader *reader, Bytes bytes, size_t end) {
  TraceBlock block;
  TraceOutcome outcome = trace_block_start(&block, bytes, end, false) ? TRACE_TAKEN : TRACE_DAMAGED;
  while (outcome == TRACE_TAKEN && cursor_left(&block.rows))
    outcome = trace_block_row(&block) ? trace_define_type(reader, block.row.payload) : TRACE_DAMAGED;
  return outcome;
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

static bool use_block(TraceReader *reader, const ObjectType *type, Bytes bytes, size_t end, Error *error) {
  if (type->oldest_reader > BLOCK_VERSION)
    return error_at(error, reader->window.path, type->offset, "block version %u is not supported", type->version);
  if (strcmp(type->name, "EventBlock") == 0)
    return trace_block_start(&reader->block, bytes, end, false) ||
           trace_damaged(reader, type->offset, "bad events", error);
  if (strcmp(type->name, "StackBlock") == 0) return trace_define_stacks(reader, bytes, type->offset, error);
  if (strcmp(type->name, "MetadataBlock") == 0)
    return trace_check_types(reader, read_types(reader, bytes, end), type->offset, error);
  if (strcmp(type->name, "SPBlock") == 0)
    return read_sequence_point(reader, bytes) || trace_damaged(reader, type->offset, "a bad sequence point", error);
  return trace_damaged(reader, type->offset, "a block is of no known type", error);
}

bool trace_read_objects(TraceReader *reader, Error *error) {
  while (!cursor_left(&reader->block.rows) && !reader->forget_stacks) {
    if (reader->cut) return false;
    Cursor cursor = trace_take(reader, 1, error);
    uint8_t tag = cursor_u8(&cursor);
    if (tag == TAG_END_OF_TRACE) return false;
    if (tag != TAG_BEGIN) return trace_damaged(reader, reader->window.offset - 1, "no object starts here", error);
    ObjectType type;
    Bytes bytes;
    size_t end;
    if (!read_object_type(reader, &type, error) || !read_block(reader, &type, &bytes, &end, error) ||
        !use_block(reader, &type, bytes, end, error))
      return false;
  }
  return true;
}
