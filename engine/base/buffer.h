// A growing run of bytes, the counterpart of the cursor. It starts zeroed and owns its memory until buffer_free.
#pragma once

#include "base/bytes.h"

#include <stdarg.h>

typedef struct {
  uint8_t *data;
  size_t size, capacity;
} Buffer;

enum { COMPRESSED_MAX = 0x1FFFFFFF }; // ECMA-335 II.23.2

void buffer_reserve(Buffer *buffer, size_t more);
void buffer_free(Buffer *buffer);
void buffer_compressed_signed(Buffer *buffer, int32_t value);
void buffer_format(Buffer *buffer, const char *format, ...) LIKE_PRINTF(2, 3);
void buffer_format_list(Buffer *buffer, const char *format, va_list arguments);
// The contents as a C string, valid until the next write.
const char *buffer_text(Buffer *buffer);

static inline Bytes buffer_view(const Buffer *buffer) { return (Bytes){buffer->data, buffer->size}; }

// Appends `size` bytes for the caller to fill.
static inline uint8_t *buffer_extend(Buffer *buffer, size_t size) {
  if (!buffer->data || size > buffer->capacity - buffer->size) buffer_reserve(buffer, size);
  buffer->size += size;
  return buffer->data + buffer->size - size;
}

static inline void buffer_u8(Buffer *buffer, uint32_t value) { *buffer_extend(buffer, 1) = (uint8_t)value; }
static inline void buffer_u16(Buffer *buffer, uint32_t value) { store_u16(buffer_extend(buffer, 2), (uint16_t)value); }
static inline void buffer_u32(Buffer *buffer, uint32_t value) { store_u32(buffer_extend(buffer, 4), value); }
static inline void buffer_u64(Buffer *buffer, uint64_t value) { store_u64(buffer_extend(buffer, 8), value); }
static inline void buffer_zeros(Buffer *buffer, size_t size) { memset(buffer_extend(buffer, size), 0, size); }

static inline void buffer_append(Buffer *buffer, Bytes bytes) {
  if (bytes.data && bytes.size) memcpy(buffer_extend(buffer, bytes.size), bytes.data, bytes.size);
}

static inline void buffer_append_text(Buffer *buffer, const char *text) { buffer_append(buffer, bytes_of_text(text)); }

static inline void buffer_align(Buffer *buffer, size_t alignment) {
  buffer_zeros(buffer, align_up(buffer->size, alignment) - buffer->size);
}

static inline void buffer_compressed(Buffer *buffer, uint32_t value) {
  if (value < 0x80)
    buffer_u8(buffer, value);
  else if (value < 0x4000)
    buffer_u16(buffer, __builtin_bswap16((uint16_t)(value | 0x8000)));
  else
    buffer_u32(buffer, __builtin_bswap32(value | 0xC0000000));
}

static inline void buffer_blob(Buffer *buffer, Bytes bytes) {
  buffer_compressed(buffer, (uint32_t)bytes.size);
  buffer_append(buffer, bytes);
}
