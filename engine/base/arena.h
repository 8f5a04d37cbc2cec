// Memory that is freed all at once, or back to a mark. An arena starts zeroed and belongs to one thread at a time.
#pragma once

#include "base/bytes.h"

// Under AddressSanitizer a gap follows each block, so that an overflow inside a chunk is caught too.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { ARENA_GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { ARENA_GAP = 0 };
#endif

typedef struct ArenaChunk ArenaChunk;

typedef struct {
  ArenaChunk *chunk, *spare;
  uint8_t *at, *end;
} Arena;

typedef struct {
  ArenaChunk *chunk;
  uint8_t *at;
} ArenaMark;

#define ARENA_NEW(arena, Type, count) ((Type *)arena_zeroed((arena), sizeof(Type) * (size_t)(count)))
#define ARENA_UNSET(arena, Type, count) ((Type *)arena_take((arena), sizeof(Type) * (size_t)(count)))

void arena_start_chunk(Arena *arena, size_t size);

static inline void *arena_take(Arena *arena, size_t size) {
  size_t padded = align_up(size, sizeof(uint64_t)) + ARENA_GAP;
  if (padded >= (size_t)(arena->end - arena->at)) arena_start_chunk(arena, padded);
  uint8_t *block = arena->at;
  if (!block) __builtin_unreachable();
  arena->at += padded;
  ASAN_UNPOISON_MEMORY_REGION(block, size);
  return block;
}

static inline void *arena_zeroed(Arena *arena, size_t size) { return memset(arena_take(arena, size), 0, size); }

// A NUL follows the copy, so that text stays a C string.
Bytes arena_copy(Arena *arena, Bytes bytes);
ArenaMark arena_mark(const Arena *arena);
void arena_release(Arena *arena, ArenaMark mark);
void arena_free(Arena *arena);
