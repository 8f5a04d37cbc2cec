// ICU's macros, which need only its headers.
#include "os/text.h"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

bool text_to_utf16(Bytes utf8, Buffer *utf16) {
  for (size_t at = 0; at < utf8.size;) {
    UChar32 code;
    uint16_t units[U16_MAX_LENGTH];
    size_t count = 0;
    U8_NEXT(utf8.data, at, utf8.size, code);
    if (code < 0) return false;
    U16_APPEND_UNSAFE(units, count, code);
    buffer_append(utf16, (Bytes){(const uint8_t *)units, count * sizeof *units});
  }
  return true;
}

bool text_to_utf8(Bytes utf16, Buffer *utf8) {
  size_t size = utf8->size, at = 0;
  buffer_reserve(utf8, utf16.size / 2 * 3);
  for (size_t taken; at + 2 <= utf16.size; at += 2 * taken) {
    // A literal may start at an odd address.
    const uint16_t units[] = {load_u16(utf16.data + at), at + 4 <= utf16.size ? load_u16(utf16.data + at + 2) : 0};
    UChar32 code;
    taken = 0;
    U16_NEXT(units, taken, U16_MAX_LENGTH, code);
    if (U_IS_SURROGATE(code)) break;
    U8_APPEND_UNSAFE(utf8->data, size, code);
  }
  utf8->size = size;
  return at == utf16.size;
}
