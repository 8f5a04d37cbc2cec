#include "base/inflate.h"

#include <libdeflate.h>

bool inflate_into(Bytes packed, uint8_t *out, size_t size) {
  struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
  bool whole = inflater &&
               libdeflate_deflate_decompress(inflater, packed.data, packed.size, out, size, NULL) == LIBDEFLATE_SUCCESS;
  libdeflate_free_decompressor(inflater);
  return whole;
}
