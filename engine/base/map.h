// A hash table from non-zero 64-bit keys to 64-bit values. It starts zeroed and owns its slots until map_free.
#pragma once

#include "base/bytes.h"

typedef struct {
  uint64_t key, value;
} MapSlot;

typedef struct {
  MapSlot *slots;
  uint32_t count, capacity;
} Map;

// Zero for a key that was never set.
uint64_t map_get(const Map *map, uint64_t key);
// The key's value, added as zero if absent. The pointer is valid until the next call.
uint64_t *map_at(Map *map, uint64_t key);
void map_prefetch(const Map *map, uint64_t key);
// Makes room for that many keys at once, in place of growing step by step.
void map_reserve(Map *map, size_t count);
void map_free(Map *map);

static inline uint64_t hash_mix(uint64_t value) {
  value *= 0x9E3779B97F4A7C15U; // 2^64 divided by the golden ratio
  return value ^ value >> 32;
}

// For tables only: it is no digest, and never reaches a file.
static inline uint64_t hash_bytes(Bytes bytes, uint64_t seed) {
  uint64_t hash = hash_mix(seed + bytes.size), tail = 0;
  size_t at = 0;
  for (; at + 8 <= bytes.size; at += 8) hash = hash_mix(hash ^ load_u64(bytes.data + at));
  if (bytes.size >= 8)
    tail = load_u64(bytes.data + bytes.size - 8);
  else if (bytes.size >= 4)
    tail = (uint64_t)load_u32(bytes.data) << 32 | load_u32(bytes.data + bytes.size - 4);
  else if (bytes.size)
    tail = (uint64_t)bytes.data[0] << 16 | (uint64_t)bytes.data[bytes.size / 2] << 8 | bytes.data[bytes.size - 1];
  return hash_mix(hash_mix(hash ^ tail));
}
