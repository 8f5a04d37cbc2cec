// The state of a reader, shared by the files that read objects, rows and event types.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"
#include "trace/reader.h"
#include "trace/window.h"

// A compressed row repeats the fields that it leaves out.
typedef struct {
  uint32_t type, sequence, stack, payload_size;
  uint64_t time, thread, capture_thread;
  Bytes payload;
} TraceRow;

typedef struct {
  Cursor rows;
  size_t end; // the file offset of the end of `rows`
  bool compressed;
  TraceRow row;
} TraceBlock;

struct TraceReader {
  Window window;
  TraceHeader header;
  size_t first_block;
  bool ended, cut, forget_stacks;
  TraceBlock block;

  Arena arena;
  VECTOR(TraceEventType) types;
  U32Vector type_by_id; // an index in `types`, plus one

  Buffer stack_bytes;
  U32Vector stack_ends;
  Map stack_by_id;

  Map sequence_by_thread;
  uint64_t sequence_thread, *sequence; // the slot of the thread last seen
  uint64_t lost_events;
};

static inline size_t trace_block_offset(const TraceBlock *block) { return block->end - cursor_left(&block->rows); }

// Each is false when the bytes run out or make no sense.
bool trace_block_start(TraceBlock *block, Bytes bytes, size_t end);
bool trace_block_row(TraceBlock *block);

typedef enum { TRACE_TAKEN, TRACE_DAMAGED, TRACE_PAST_LIMIT } TraceOutcome;

TraceOutcome trace_define_type(TraceReader *reader, Bytes payload);
// Reads objects up to the next block of events or sequence point. False at the end, at a cut or with an error.
bool trace_read_objects(TraceReader *reader, Error *error);
bool trace_read_header(TraceReader *reader, Error *error);
// Notes the number of a thread's latest event; `written` says whether that event is in the file.
void trace_note_sequence(TraceReader *reader, uint64_t thread, uint32_t sequence, bool written);
