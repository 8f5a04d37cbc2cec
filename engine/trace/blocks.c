// The outer layer of version 6 (microsoft/perfview, NetTraceFormat.md): blocks that each start with a size and a kind.
// Events name their threads by an index, and a thread says which process it is of.
#include "trace/reading.h"

enum {
  BLOCK_END,
  BLOCK_TRACE,
  BLOCK_EVENTS,
  BLOCK_TYPES,
  BLOCK_SEQUENCE_POINT,
  BLOCK_STACKS,
  BLOCK_THREADS,
  BLOCK_THREAD_ENDS
};
enum { THREAD_NAME = 1, THREAD_PROCESS, THREAD_ID, THREAD_PROPERTY };
enum { FORGETS_THREADS = 0x1, FORGETS_TYPES = 0x2, SIZE_BITS = 24 };

typedef struct {
  size_t offset;
  uint32_t kind;
  Cursor bytes; // at a cut, those that there are
} Block;

static Block read_block(TraceReader *reader, Error *error) {
  Block block = {.offset = reader->window.offset};
  Cursor head = trace_take(reader, sizeof(uint32_t), error);
  uint32_t word = cursor_u32(&head);
  block.kind = word >> SIZE_BITS;
  block.bytes = trace_take(reader, word & ((1U << SIZE_BITS) - 1), error);
  return block;
}

static uint32_t decimal(Bytes text) {
  uint32_t number = 0;
  for (size_t i = 0; i < text.size; i++) number = 10 * number + (uint32_t)(text.data[i] - '0');
  return number;
}

bool trace_read_first_block(TraceReader *reader, Error *error) {
  Block block = read_block(reader, error);
  if (reader->cut || block.kind != BLOCK_TRACE)
    return trace_damaged(reader, block.offset, "the first block is not that of the trace", error);
  if (!trace_read_clock(reader, &block.bytes, block.offset, error)) return false;
  for (uint32_t count = cursor_u32(&block.bytes); count && !block.bytes.failed; count--) {
    Bytes key = trace_string(&block.bytes), value = trace_string(&block.bytes);
    if (bytes_are(key, "ProcessId")) reader->header.process = decimal(value);
  }
  return !block.bytes.failed || trace_damaged(reader, block.offset, "bad properties", error);
}

static TraceOutcome read_types(TraceReader *reader, Cursor rows) {
  cursor_skip(&rows, cursor_u16(&rows));
  TraceOutcome outcome = rows.failed ? TRACE_DAMAGED : TRACE_TAKEN;
  while (outcome == TRACE_TAKEN && cursor_left(&rows)) outcome = trace_define_listed_type(reader, trace_part(&rows));
  return outcome;
}

// An entry of a later kind has no known size, and ends the row.
static bool read_thread(TraceReader *reader, Cursor row) {
  uint64_t index = trace_number(&row);
  TraceThread thread = {.id = (uint32_t)index, .process = TRACE_ANY_PROCESS};
  while (cursor_left(&row) && cursor_peek(&row) >= THREAD_NAME && cursor_peek(&row) <= THREAD_PROPERTY) {
    uint8_t kind = cursor_u8(&row);
    if (kind == THREAD_PROCESS) thread.process = (uint32_t)trace_number(&row);
    if (kind == THREAD_ID) thread.id = (uint32_t)trace_number(&row);
    if (kind == THREAD_NAME || kind == THREAD_PROPERTY) trace_string(&row);
    if (kind == THREAD_PROPERTY) trace_string(&row);
  }
  // The complement of the process, so that a thread which was never defined is of any.
  *map_at(&reader->thread_by_index, trace_key(index)) = (uint64_t)~thread.process << 32 | thread.id;
  return !row.failed;
}

TraceThread trace_thread(const TraceReader *reader, uint64_t index) {
  uint64_t packed = map_get(&reader->thread_by_index, trace_key(index));
  return (TraceThread){.id = (uint32_t)(packed ? packed : index), .process = ~(uint32_t)(packed >> 32)};
}

static bool read_threads(TraceReader *reader, Cursor rows) {
  while (cursor_left(&rows))
    if (!read_thread(reader, cursor_over(trace_part(&rows)))) return false;
  return true;
}

// A thread's index and the number of its latest event.
static void read_sequence(TraceReader *reader, Cursor *cursor) {
  uint64_t thread = trace_number(cursor), sequence = trace_number(cursor);
  if (!cursor->failed) trace_note_sequence(reader, thread, (uint32_t)sequence, false);
}

static bool read_thread_ends(TraceReader *reader, Cursor rows) {
  while (cursor_left(&rows)) {
    read_sequence(reader, &rows);
    if (!rows.failed) *reader->sequence = 0;
  }
  return !rows.failed;
}

static bool read_sequence_point(TraceReader *reader, Cursor cursor) {
  cursor_u64(&cursor); // the time
  uint32_t flags = cursor_u32(&cursor);
  for (uint32_t count = cursor_u32(&cursor); count && !cursor.failed; count--) read_sequence(reader, &cursor);
  if (flags & FORGETS_THREADS) {
    map_free(&reader->thread_by_index);
    map_free(&reader->sequence_by_thread);
    reader->sequence = NULL;
  }
  if (flags & FORGETS_TYPES) reader->forgotten_types = reader->types.count;
  reader->forget_stacks = true;
  return !cursor.failed;
}

// Labels say nothing that we use, and a kind that is not known is one that a reader may pass over.
static bool use_block(TraceReader *reader, Block block, Error *error) {
  Bytes bytes = cursor_rest(&block.bytes);
  switch (block.kind) {
  case BLOCK_EVENTS:
    return trace_block_start(&reader->block, bytes, reader->window.offset, true) ||
           trace_damaged(reader, block.offset, "bad events", error);
  case BLOCK_TYPES: return trace_check_types(reader, read_types(reader, block.bytes), block.offset, error);
  case BLOCK_STACKS: return trace_define_stacks(reader, bytes, block.offset, error);
  case BLOCK_SEQUENCE_POINT:
    return read_sequence_point(reader, block.bytes) ||
           trace_damaged(reader, block.offset, "a bad sequence point", error);
  case BLOCK_THREADS:
    return read_threads(reader, block.bytes) || trace_damaged(reader, block.offset, "bad threads", error);
  case BLOCK_THREAD_ENDS:
    return read_thread_ends(reader, block.bytes) || trace_damaged(reader, block.offset, "bad threads", error);
  default: return block.kind != BLOCK_END;
  }
}

bool trace_read_blocks(TraceReader *reader, Error *error) {
  while (!cursor_left(&reader->block.rows) && !reader->forget_stacks)
    if (reader->cut || !use_block(reader, read_block(reader, error), error)) return false;
  return true;
}
