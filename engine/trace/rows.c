// The rows of an EventBlock or a MetadataBlock.
#include "trace/reading.h"

enum { BLOCK_COMPRESSED = 1, ACTIVITY_SIZE = 16, ROW_SORTED = 31 };

enum {
  HAS_TYPE = 0x01,
  HAS_SEQUENCE = 0x02,
  HAS_THREAD = 0x04,
  HAS_STACK = 0x08,
  HAS_ACTIVITY = 0x10,
  HAS_RELATED_ACTIVITY = 0x20,
  HAS_PAYLOAD_SIZE = 0x80,
};

bool trace_block_start(TraceBlock *block, Bytes bytes, size_t end, bool has_labels) {
  *block = (TraceBlock){.rows = cursor_over(bytes), .end = end, .has_labels = has_labels};
  size_t header_size = cursor_u16(&block->rows);
  block->compressed = cursor_u16(&block->rows) & BLOCK_COMPRESSED;
  cursor_skip(&block->rows, header_size - 2 * sizeof(uint16_t));
  return !block->rows.failed;
}

static void read_compressed(Cursor *cursor, TraceRow *row, bool has_labels) {
  uint8_t flags = cursor_u8(cursor);
  if (flags & HAS_TYPE) row->type = (uint32_t)trace_number(cursor);
  if (flags & HAS_SEQUENCE) {
    row->sequence += (uint32_t)trace_number(cursor);
    row->capture_thread = trace_number(cursor);
    trace_number(cursor); // the processor
  }
  row->sequence++;
  if (flags & HAS_THREAD) row->thread = trace_number(cursor);
  if (flags & HAS_STACK) row->stack = (uint32_t)trace_number(cursor);
  row->time += trace_number(cursor);
  if (flags & HAS_ACTIVITY && has_labels) trace_number(cursor);
  if (flags & HAS_ACTIVITY && !has_labels) cursor_skip(cursor, ACTIVITY_SIZE);
  if (flags & HAS_RELATED_ACTIVITY && !has_labels) cursor_skip(cursor, ACTIVITY_SIZE);
  if (flags & HAS_PAYLOAD_SIZE) row->payload_size = (uint32_t)trace_number(cursor);
  row->payload = cursor_bytes(cursor, row->payload_size);
}

static void read_plain(Cursor *cursor, TraceRow *row, bool has_labels) {
  cursor_u32(cursor); // the row's size, which its fields imply
  row->type = cursor_u32(cursor) & ~(1U << ROW_SORTED);
  row->sequence = cursor_u32(cursor);
  row->thread = cursor_u64(cursor);
  row->capture_thread = cursor_u64(cursor);
  cursor_u32(cursor); // the processor
  row->stack = cursor_u32(cursor);
  row->time = cursor_u64(cursor);
  cursor_skip(cursor, has_labels ? sizeof(uint32_t) : 2 * ACTIVITY_SIZE);
  row->payload_size = cursor_u32(cursor);
  row->payload = cursor_bytes(cursor, row->payload_size);
  if (!has_labels) cursor_skip(cursor, -row->payload_size & 3);
}

bool trace_block_row(TraceBlock *block) {
  Cursor cursor = block->rows;
  if (block->compressed)
    read_compressed(&cursor, &block->row, block->has_labels);
  else
    read_plain(&cursor, &block->row, block->has_labels);
  block->rows = cursor;
  return !cursor.failed;
}
