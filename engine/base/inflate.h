// Raw DEFLATE data (RFC 1951) whose unpacked size is known, as in a zip member or an embedded PDB. It owns nothing.
#pragma once

#include "base/bytes.h"

// Whether the data could unpack to so many bytes. Ask before allocating them.
static inline bool inflate_can_fill(Bytes packed, uint64_t size) {
  enum { BEST_RATIO = 1032 }; // a match of 258 bytes in two bits
  return size <= (uint64_t)packed.size * BEST_RATIO;
}

// False unless the data unpacks to exactly `size` bytes.
bool inflate_into(Bytes packed, uint8_t *out, size_t size);
