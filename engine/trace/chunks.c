#include "trace/chunks.h"

Bytes trace_chunks_add(TraceChunks *chunks, uint64_t thread, const ChunkEvent *chunk) {
  if (chunk->index == 0 && chunk->is_last) return chunk->data;
  uint64_t *number = map_at(&chunks->by_thread, thread ? thread : UINT64_MAX);
  if (!*number) {
    VECTOR_PUSH(chunks->partial, (PartialChunks){0});
    *number = chunks->partial.count;
  }
  PartialChunks *partial = &chunks->partial.items[*number - 1];
  if (chunk->index == 0) {
    partial->method = chunk->method;
    partial->data.size = partial->next_index = 0;
  }
  bool follows = chunk->method == partial->method && chunk->index == partial->next_index;
  partial->next_index = follows && !chunk->is_last ? chunk->index + 1 : 0;
  if (!follows) return (Bytes){0};
  buffer_append(&partial->data, chunk->data);
  return chunk->is_last ? buffer_view(&partial->data) : (Bytes){0};
}

void trace_chunks_free(TraceChunks *chunks) {
  FOR_EACH (partial, chunks->partial) buffer_free(&partial->data);
  VECTOR_FREE(chunks->partial);
  map_free(&chunks->by_thread);
}
