#include "base/arena.h"

#include "base/memory.h"

enum { CHUNK_SIZE = 64 * 1024 };

struct ArenaChunk {
  ArenaChunk *previous;
  size_t size;
  uint8_t bytes[];
};

void arena_start_chunk(Arena *arena, size_t size) {
  ArenaChunk *chunk = arena->spare;
  if (chunk && chunk->size >= size) {
    arena->spare = chunk->previous;
  } else {
    size = size > CHUNK_SIZE ? size : CHUNK_SIZE;
    chunk = memory_resize(NULL, sizeof *chunk + size, 1);
    chunk->size = size;
  }
  ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
  chunk->previous = arena->chunk;
  arena->chunk = chunk;
  arena->at = chunk->bytes;
  arena->end = chunk->bytes + chunk->size;
}

Bytes arena_copy(Arena *arena, Bytes bytes) {
  uint8_t *copy = arena_take(arena, bytes.size + 1);
  if (bytes.size) memcpy(copy, bytes.data, bytes.size);
  copy[bytes.size] = 0;
  return (Bytes){copy, bytes.size};
}

ArenaMark arena_mark(const Arena *arena) { return (ArenaMark){arena->chunk, arena->at}; }

void arena_release(Arena *arena, ArenaMark mark) {
  while (arena->chunk != mark.chunk) {
    ArenaChunk *chunk = arena->chunk;
    arena->chunk = chunk->previous;
    if (chunk->size > CHUNK_SIZE) {
      free(chunk);
    } else {
      chunk->previous = arena->spare;
      arena->spare = chunk;
    }
  }
  arena->at = mark.at;
  arena->end = mark.chunk ? mark.chunk->bytes + mark.chunk->size : NULL;
  if (mark.chunk) ASAN_POISON_MEMORY_REGION(arena->at, (size_t)(arena->end - arena->at));
}

void arena_free(Arena *arena) {
  arena_release(arena, (ArenaMark){0});
  while (arena->spare) {
    ArenaChunk *chunk = arena->spare;
    arena->spare = chunk->previous;
    free(chunk);
  }
}
