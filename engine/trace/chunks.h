// Joins the pieces in which the runtime writes data too large for one event. A thread writes one method's pieces in
// order, but threads interleave. It starts zeroed and owns its buffers until trace_chunks_free.
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"
#include "trace/events.h"

typedef struct {
  uint64_t method;
  uint32_t next_index;
  Buffer data;
} PartialChunks;

typedef struct {
  Map by_thread;
  VECTOR(PartialChunks) partial;
} TraceChunks;

// The whole data when this piece completes it, valid until the next call; else null. Data with a lost piece is dropped.
Bytes trace_chunks_add(TraceChunks *chunks, uint64_t thread, const ChunkEvent *chunk);
void trace_chunks_free(TraceChunks *chunks);
