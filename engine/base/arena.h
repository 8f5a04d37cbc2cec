// Memory that is freed all at once, or back to a mark. An arena starts zeroed and belongs to one thread at a time.
#pragma once

#include "base/bytes.h"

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

void *arena_take(Arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_zeroed(Arena *arena, size_t size) __attribute__((returns_nonnull));
// A NUL follows the copy, so that text stays a C string.
Bytes arena_copy(Arena *arena, Bytes bytes);
ArenaMark arena_mark(const Arena *arena);
void arena_release(Arena *arena, ArenaMark mark);
void arena_free(Arena *arena);
