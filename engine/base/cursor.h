// The bounded reader behind every format. A read past the end gives zero and sets `failed`, which stays set, so a
// parser checks once after a run of reads. It owns nothing.
#pragma once

#include "base/bytes.h"

typedef struct {
  const uint8_t *at, *end;
  bool failed;
} Cursor;

static inline Cursor cursor_over(Bytes bytes) {
  return (Cursor){bytes.data, bytes.data ? bytes.data + bytes.size : NULL, false};
}

static inline size_t cursor_left(const Cursor *cursor) { return (size_t)(cursor->end - cursor->at); }
static inline Bytes cursor_rest(const Cursor *cursor) { return (Bytes){cursor->at, cursor_left(cursor)}; }
static inline uint8_t cursor_peek(const Cursor *cursor) { return cursor->at < cursor->end ? *cursor->at : 0; }

static inline bool cursor_fail(Cursor *cursor) {
  cursor->at = cursor->end;
  cursor->failed = true;
  return false;
}

static inline Bytes cursor_bytes(Cursor *cursor, size_t size) {
  if (!cursor->at || size > cursor_left(cursor)) {
    cursor_fail(cursor);
    return (Bytes){0};
  }
  Bytes bytes = {cursor->at, size};
  cursor->at += size;
  return bytes;
}

static inline void cursor_skip(Cursor *cursor, size_t size) { cursor_bytes(cursor, size); }

static inline uint8_t cursor_u8(Cursor *cursor) {
  return cursor->at < cursor->end ? *cursor->at++ : cursor_fail(cursor);
}

static inline uint16_t cursor_u16(Cursor *cursor) {
  Bytes bytes = cursor_bytes(cursor, 2);
  return bytes.data ? load_u16(bytes.data) : 0;
}

static inline uint32_t cursor_u32(Cursor *cursor) {
  Bytes bytes = cursor_bytes(cursor, 4);
  return bytes.data ? load_u32(bytes.data) : 0;
}

static inline uint64_t cursor_u64(Cursor *cursor) {
  Bytes bytes = cursor_bytes(cursor, 8);
  return bytes.data ? load_u64(bytes.data) : 0;
}

// ECMA-335 II.23.2: one, two or four bytes, most significant first.
static inline uint32_t cursor_compressed_rest(Cursor *cursor, uint32_t first) {
  if (first < 0xC0) return (first & 0x3F) << 8 | cursor_u8(cursor);
  Bytes rest = cursor_bytes(cursor, 3);
  if (first >= 0xE0 || !rest.data) return cursor_fail(cursor);
  return (first & 0x1F) << 24 | (uint32_t)rest.data[0] << 16 | (uint32_t)rest.data[1] << 8 | rest.data[2];
}

__attribute__((always_inline)) static inline uint32_t cursor_compressed(Cursor *cursor) {
  uint32_t first = cursor_u8(cursor);
  return first < 0x80 ? first : cursor_compressed_rest(cursor, first);
}

// The same, with the sign rotated into the lowest bit.
static inline int32_t cursor_compressed_signed(Cursor *cursor) {
  uint8_t first = cursor_peek(cursor);
  uint32_t rotated = cursor_compressed(cursor);
  int32_t bias = first < 0x80 ? 0x40 : first < 0xC0 ? 0x2000 : 0x10000000;
  return (int32_t)(rotated >> 1) - (rotated & 1 ? bias : 0);
}

// A compressed length, then that many bytes.
static inline Bytes cursor_blob(Cursor *cursor) {
  uint32_t size = cursor_compressed(cursor);
  return cursor->failed ? (Bytes){0} : cursor_bytes(cursor, size);
}

// Text up to a NUL, which is consumed and not included.
static inline Bytes cursor_text(Cursor *cursor) {
  const uint8_t *nul = cursor->at < cursor->end ? memchr(cursor->at, 0, cursor_left(cursor)) : NULL;
  Bytes text = cursor_bytes(cursor, nul ? (size_t)(nul - cursor->at) : SIZE_MAX);
  cursor_skip(cursor, 1);
  return text;
}
