// The numbers and tables of ReadyToRun sections (dotnet/runtime, readytorun-format.md, "Native Format"). All of these
// view a section's bytes, and give cursors that run to its end.
#pragma once

#include "base/cursor.h"

enum { SPARSE_BLOCK = 16 };

// The low 1 bits of the first byte count the bytes that follow it.
static inline uint32_t cursor_varint(Cursor *cursor) {
  // Nearly all are read without a branch on their length, which is hard to predict.
  if (cursor_left(cursor) >= sizeof(uint32_t) && (*cursor->at & 0xF) != 0xF) {
    uint32_t word = load_u32(cursor->at), size = (uint32_t)__builtin_ctz(~word) + 1;
    cursor->at += size;
    return word << (32 - 8 * size) >> (32 - 7 * size);
  }
  uint32_t value = cursor_u8(cursor);
  if (!(value & 1)) return value >> 1;
  int more = __builtin_ctz(~value);
  if (more >= 4) return more == 4 ? cursor_u32(cursor) : cursor_fail(cursor);
  for (int i = 1; i <= more; i++) value |= (uint32_t)cursor_u8(cursor) << 8 * i;
  return value >> (more + 1);
}

// A cursor that is `distance` before `from`, within a section; it has failed if there is no such place.
Cursor cursor_behind(Bytes section, const uint8_t *from, uint32_t distance);

// Numbers in nibbles, each with three bits and a flag that more follow. `spare` holds a byte's unread half, plus 16.
typedef struct {
  Cursor cursor;
  uint32_t spare;
} Nibbles;

static inline uint32_t nibbles_next(Nibbles *nibbles) {
  enum { MOST_NIBBLES = 11 };
  for (uint32_t value = 0, count = 0; value >> 29 == 0 && count < MOST_NIBBLES; count++) {
    uint32_t nibble = nibbles->spare ? nibbles->spare : cursor_u8(&nibbles->cursor);
    nibbles->spare = nibbles->spare ? 0 : nibble >> 4 | 16;
    value = value << 3 | (nibble & 7);
    if (!(nibble & 8)) return value;
  }
  return cursor_fail(&nibbles->cursor);
}

// A stream of bits, lowest first. As with the cursor, a read past the end gives zero and sets `failed`.
typedef struct {
  Bytes bytes;
  uint64_t at;
  bool failed;
} Bits;

static inline uint64_t bits_left(const Bits *bits) {
  return bits->at < bits->bytes.size * 8 ? bits->bytes.size * 8 - bits->at : 0;
}

static inline uint32_t bits_read(Bits *bits, uint32_t count) {
  uint64_t first = bits->at / 8, window = 0;
  if (count <= 32 && first + sizeof window <= bits->bytes.size) {
    window = load_u64(bits->bytes.data + first);
  } else if (count > 32 || count > bits_left(bits)) {
    bits->failed = true;
    return 0;
  } else if (count) {
    memcpy(&window, bits->bytes.data + first, bits->bytes.size - first);
  }
  window >>= bits->at % 8;
  bits->at += count;
  return (uint32_t)(window & ((UINT64_C(1) << count) - 1));
}

typedef struct {
  Bytes body;
  uint32_t count, width; // of its elements, and of an offset to a block of them
  bool failed;
} SparseArray;

// Null bytes make an empty array.
SparseArray sparse_open(Bytes section);
// False when the element is absent, or with `failed` set when the array is malformed.
bool sparse_find(SparseArray *array, uint32_t index, Cursor *element);
// Where each element of the block that starts at an index lies; null for those that are absent.
void sparse_block(SparseArray *array, uint32_t index, const uint8_t *elements[SPARSE_BLOCK]);

// A walk over every entry of a hash table. It is malformed if `items` has failed at the end.
typedef struct {
  Bytes section;
  Cursor items;
  uint32_t bucket_bits;
  uint32_t bucket;     // the last that hash_key found
  const uint8_t *item; // of the entry that was given last
} HashWalk;

HashWalk hash_walk(Bytes section);
bool hash_next(HashWalk *walk, Cursor *entry);
// What the table keeps of that entry's hash: its bucket, above a byte.
uint32_t hash_key(HashWalk *walk);
