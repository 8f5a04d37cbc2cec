// Bits in words that the caller allocates, BITSET_WORDS(count) of them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BITSET_WORDS(count) ((size_t)(count) / 64 + 1)

static inline bool bitset_has(const uint64_t *bits, size_t index) { return bits[index / 64] >> index % 64 & 1; }
static inline void bitset_add(uint64_t *bits, size_t index) { bits[index / 64] |= UINT64_C(1) << index % 64; }
static inline void bitset_remove(uint64_t *bits, size_t index) { bits[index / 64] &= ~(UINT64_C(1) << index % 64); }

// The first member at or after `index`, or `count`.
static inline size_t bitset_next(const uint64_t *bits, size_t index, size_t count) {
  while (index < count) {
    uint64_t word = bits[index / 64] >> index % 64;
    if (word) return index + (size_t)__builtin_ctzll(word);
    index = (index | 63) + 1;
  }
  return count;
}
