#include "base/printable.h"

// RFC 3629. Gives the length of the first character, or 0 if it is not well formed.
static size_t decode(Bytes text, uint32_t *code) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  uint8_t lead = text.data[0];
  size_t size = lead < 0x80 ? 1 : lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF8 ? 4 : 0;
  if (!size || size > text.size) return 0;
  *code = size == 1 ? lead : lead & (0x7FU >> size);
  for (size_t i = 1; i < size; i++) {
    if ((text.data[i] & 0xC0) != 0x80) return 0;
    *code = *code << 6 | (text.data[i] & 0x3F);
  }
  bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
  return *code < least[size] || *code > 0x10FFFF || is_surrogate ? 0 : size;
}

static bool is_unprintable(uint32_t code) {
  bool is_control = code < 0x20 || (code >= 0x7F && code <= 0x9F);
  // Line and paragraph separators, and what reverses the writing direction.
  bool moves_text = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return is_control || moves_text || code == 0xFFFE || code == 0xFFFF;
}

size_t printable_prefix(Bytes text, bool keeps_layout) {
  size_t at = 0;
  while (at < text.size) {
    uint32_t code = 0;
    size_t size = decode((Bytes){text.data + at, text.size - at}, &code);
    if (!size || (is_unprintable(code) && !(keeps_layout && (code == '\t' || code == '\n')))) break;
    at += size;
  }
  return at;
}
