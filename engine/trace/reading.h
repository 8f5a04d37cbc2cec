// The state of a reader, shared by the files that read objects, rows and event types.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"
#include "trace/events.h"
#include "trace/window.h"

enum { TRACE_OLDEST_VERSION = 4, TRACE_BLOCKS_VERSION = 6 };

// A compressed row repeats the fields that it leaves out.
typedef struct {
  uint32_t type, sequence, stack, payload_size;
  uint64_t time, thread, capture_thread;
  Bytes payload;
} TraceRow;

typedef struct {
  Cursor rows;
  size_t end;                  // the file offset of the end of `rows`
  bool compressed, has_labels; // labels, from version 6 on, stand where the ids of activities did
  TraceRow row;
} TraceBlock;

struct TraceReader {
  Window window;
  TraceHeader header;
  size_t first_block;
  bool ended, cut, forget_stacks;
  bool keeps_stacks; // else they are only checked
  TraceBlock block;

  Arena arena;
  VECTOR(TraceEventType) types;
  U32Vector type_by_id;     // an index in `types`, plus one
  uint32_t forgotten_types; // the first so many are no longer defined

  Buffer stack_bytes;
  U32Vector stack_ends;
  Map stack_by_id;

  Map thread_by_index, sequence_by_thread;
  uint64_t sequence_thread, *sequence; // the slot of the thread last seen
  uint64_t lost_events;
};

static inline size_t trace_block_offset(const TraceBlock *block) { return block->end - cursor_left(&block->rows); }

// Each is false when the bytes run out or make no sense.
bool trace_block_start(TraceBlock *block, Bytes bytes, size_t end, bool has_labels);
bool trace_block_row(TraceBlock *block);

typedef enum { TRACE_TAKEN, TRACE_DAMAGED, TRACE_PAST_LIMIT } TraceOutcome;

// A row of the old form, and one of version 6.
TraceOutcome trace_define_type(TraceReader *reader, Bytes payload);
TraceOutcome trace_define_listed_type(TraceReader *reader, Bytes row);

// ---- container.c. `offset` is that of the block, for an error.

Cursor trace_take(TraceReader *reader, size_t size, Error *error);
// Always false. What is wrong with bytes that a cut left incomplete is no damage.
bool trace_damaged(const TraceReader *reader, size_t offset, const char *cause, Error *error);
bool trace_refuse_version(const TraceReader *reader, uint32_t version, Error *error);
bool trace_read_header(TraceReader *reader, Error *error);
bool trace_read_clock(TraceReader *reader, Cursor *cursor, size_t offset, Error *error);
bool trace_check_types(const TraceReader *reader, TraceOutcome outcome, size_t offset, Error *error);
bool trace_define_stacks(TraceReader *reader, Bytes bytes, size_t offset, Error *error);

// ---- objects.c, and for version 6 blocks.c

bool trace_read_first_object(TraceReader *reader, Error *error);
bool trace_read_first_block(TraceReader *reader, Error *error);
// These read up to the next block of events or sequence point. False at the end, at a cut or with an error.
bool trace_read_objects(TraceReader *reader, Error *error);
bool trace_read_blocks(TraceReader *reader, Error *error);

typedef struct {
  uint32_t id, process;
} TraceThread;

TraceThread trace_thread(const TraceReader *reader, uint64_t index);

// ---- processes.c

// Sets the header's process to the .NET one with the most events. False with an error.
bool trace_choose_process(TraceReader *reader, Error *error);

// ---- reader.c

// A map has no key 0.
static inline uint64_t trace_key(uint64_t id) { return id ? id : UINT64_MAX; }
// Notes the number of a thread's latest event; `written` says whether that event is in the file.
void trace_note_sequence(TraceReader *reader, uint64_t thread, uint32_t sequence, bool written);
