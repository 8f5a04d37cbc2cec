// A view of bytes that someone else owns, and little-endian access to memory whose bounds were already checked.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "pgolua needs a little-endian host");

// On Windows, plain `printf` would mean Microsoft's formats.
#ifdef __MINGW32__
#define LIKE_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define LIKE_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif

typedef struct {
  const uint8_t *data; // null: no such bytes, which differs from none of them
  size_t size;
} Bytes;

static inline Bytes bytes_of_text(const char *text) { return (Bytes){(const uint8_t *)text, strlen(text)}; }

// Null when the range does not lie inside `bytes`.
static inline Bytes bytes_slice(Bytes bytes, size_t offset, size_t size) {
  if (!bytes.data || offset > bytes.size || size > bytes.size - offset) return (Bytes){0};
  return (Bytes){bytes.data + offset, size};
}

static inline Bytes bytes_from(Bytes bytes, size_t offset) { return bytes_slice(bytes, offset, bytes.size - offset); }

static inline bool bytes_equal(Bytes left, Bytes right) {
  return left.size == right.size &&
         (left.size == 0 || (left.data && right.data && memcmp(left.data, right.data, left.size) == 0));
}

static inline bool bytes_are(Bytes bytes, const char *text) { return bytes_equal(bytes, bytes_of_text(text)); }

#define DEFINE_ACCESS(bits)                                                                                            \
  static inline uint##bits##_t load_u##bits(const uint8_t *at) {                                                       \
    uint##bits##_t value;                                                                                              \
    memcpy(&value, at, sizeof value);                                                                                  \
    return value;                                                                                                      \
  }                                                                                                                    \
  static inline void store_u##bits(uint8_t *at, uint##bits##_t value) { memcpy(at, &value, sizeof value); }
DEFINE_ACCESS(16)
DEFINE_ACCESS(32)
DEFINE_ACCESS(64)
#undef DEFINE_ACCESS

static inline size_t align_up(size_t value, size_t alignment) { return (value + alignment - 1) & ~(alignment - 1); }
