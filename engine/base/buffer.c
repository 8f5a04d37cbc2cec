#include "base/buffer.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_reserve(Buffer *buffer, size_t more) {
  size_t needed = buffer->size + more, doubled = buffer->capacity ? buffer->capacity * 2 : 256;
  if (buffer->data && needed <= buffer->capacity) return;
  buffer->capacity = needed > doubled ? needed : doubled;
  buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
}

void buffer_free(Buffer *buffer) {
  free(buffer->data);
  *buffer = (Buffer){0};
}

void buffer_compressed_signed(Buffer *buffer, int32_t value) {
  uint32_t rotated = (uint32_t)value << 1 | (value < 0);
  if (value >= -0x40 && value < 0x40)
    buffer_u8(buffer, rotated & 0x7F);
  else if (value >= -0x2000 && value < 0x2000)
    buffer_u16(buffer, __builtin_bswap16((uint16_t)((rotated & 0x3FFF) | 0x8000)));
  else
    buffer_u32(buffer, __builtin_bswap32((rotated & COMPRESSED_MAX) | 0xC0000000));
}

void buffer_format_list(Buffer *buffer, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int size = vsnprintf(NULL, 0, format, again);
  va_end(again);
  if (size <= 0) return;
  (void)vsnprintf((char *)buffer_extend(buffer, (size_t)size + 1), (size_t)size + 1, format, arguments);
  buffer->size--;
}

void buffer_format(Buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  buffer_format_list(buffer, format, arguments);
  va_end(arguments);
}

const char *buffer_text(Buffer *buffer) {
  buffer_u8(buffer, 0);
  buffer->size--;
  return (const char *)buffer->data;
}
