#include "os/text.h"

#include <iconv.h>

static bool convert(const char *from, const char *to, Bytes text, Buffer *converted) {
  size_t in_left = text.size, out_left = 2 * text.size;
  char *in = (char *)text.data, *out = (char *)buffer_extend(converted, out_left);
  iconv_t converter = iconv_open(to, from);
  bool opened = (intptr_t)converter != -1;
  bool whole = opened && iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
  if (opened) iconv_close(converter);
  converted->size -= out_left;
  return whole;
}

bool text_to_utf16(Bytes utf8, Buffer *utf16) { return convert("UTF-8", "UTF-16LE", utf8, utf16); }
bool text_to_utf8(Bytes utf16, Buffer *utf8) { return convert("UTF-16LE", "UTF-8", utf16, utf8); }
