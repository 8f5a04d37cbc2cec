#include "base/error.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(Error *error, const char *file, size_t offset, const char *format, ...) {
  if (error_failed(error)) return;
  Buffer message = {0};
  if (file) buffer_format(&message, "%s: ", file);
  if (offset != NO_OFFSET) buffer_format(&message, "offset 0x%zX: ", offset);
  size_t cause_at = message.size;
  va_list arguments;
  va_start(arguments, format);
  buffer_format_list(&message, format, arguments);
  va_end(arguments);
  buffer_u8(&message, 0);
  *error = (Error){(char *)message.data, (char *)message.data + cause_at, offset};
}

void error_move(Error *to, Error *from) {
  if (error_failed(to)) {
    error_clear(from);
    return;
  }
  *to = *from;
  *from = (Error){0};
}

void error_clear(Error *error) {
  free(error->message);
  *error = (Error){0};
}
