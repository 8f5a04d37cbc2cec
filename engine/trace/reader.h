// The events of a .nettrace file, one at a time (microsoft/perfview, NetTraceFormat.md). Events come in the order
// of the file, which is the order of time only within one thread. The reader holds one block, the kinds of event,
// and the stacks since the last sequence point, until trace_close.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum { TRACE_BLOCK_LIMIT = 64 << 20, TRACE_STACKS_LIMIT = 1 << 30, TRACE_EVENT_TYPE_LIMIT = 1 << 20 };

// What an event's provider and number mean to us. events.h decodes the payloads.
typedef enum {
  TRACE_OTHER,
  TRACE_SEQUENCE_POINT, // no event: the stacks so far are forgotten at the next step
  TRACE_RUNTIME,
  TRACE_MODULE,
  TRACE_JIT_START,
  TRACE_BODY,
  TRACE_NAMELESS_BODY,
  TRACE_ENTRY_POINT,
  TRACE_METHOD_DETAILS,
  TRACE_TYPES,
  TRACE_COUNTS,
  TRACE_NAMELESS_COUNTS,
  TRACE_IL_MAP,
  TRACE_RICH_MAP,
  TRACE_SAMPLE,
  TRACE_MAPPING,
  TRACE_SYMBOL,
  TRACE_KIND_COUNT
} TraceKind;

typedef uint32_t TraceKinds;
#define TRACE_KIND(kind) ((TraceKinds)1 << (kind))

typedef struct {
  const char *provider;
  uint32_t id, version;
  TraceKind kind;
  bool is_rundown;    // it tells of what exists when the trace starts or ends, not of something that happens
  bool is_cpu_sample; // taken by the system, of a running thread and with its native frames
  uint64_t count;     // how many were met so far
} TraceEventType;

// Valid until the reader's next step.
typedef struct {
  const TraceEventType *type;
  uint64_t time, thread;
  uint32_t stack; // 0 for none, and unless samples are among the kinds asked for
  Bytes payload;
  size_t offset;
} TraceEvent;

#define TRACE_ANY_PROCESS UINT32_MAX

typedef struct {
  uint32_t pointer_size, process;
  uint32_t other_processes; // of .NET, whose events are passed over
  bool has_blocks;          // it is of version 6
  uint64_t start_time, ticks_per_second;
} TraceHeader;

typedef struct TraceReader TraceReader;

// The path must outlive the reader.
TraceReader *trace_open(const char *path, Error *error);
// A second reader of the same file, for another thread. Close it first.
TraceReader *trace_open_again(const TraceReader *reader);
void trace_close(TraceReader *reader);
// Goes back to the first event.
void trace_rewind(TraceReader *reader);

// Steps to the next event of some kinds. False at the end, at a cut, or with an error for damage.
bool trace_next(TraceReader *reader, TraceKinds kinds, TraceEvent *event, Error *error);
// Always false: sets the error for a payload that does not decode.
bool trace_malformed(const TraceReader *reader, const TraceEvent *event, Error *error);

const char *trace_path(const TraceReader *reader);
size_t trace_size(const TraceReader *reader);
const TraceHeader *trace_header(const TraceReader *reader);
// Whether the file ended before its last byte was written, as it does when the process is killed.
bool trace_was_cut(const TraceReader *reader);
// The events that the runtime numbered and could not write, because its buffers were full.
uint64_t trace_lost_events(const TraceReader *reader);
// The types met so far; null past the last.
const TraceEventType *trace_event_type(const TraceReader *reader, uint32_t index);

// Stacks are numbered from 1 after each sequence point. Each is a run of addresses of the header's pointer size,
// innermost first.
Bytes trace_stack(const TraceReader *reader, uint32_t stack);
