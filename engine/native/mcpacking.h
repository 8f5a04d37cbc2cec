// The bit layouts that native/mcmap.h draws, both ways. Private to the map and its builder.
#pragma once

#include "native/mcmap.h"

#define MC_FIRST_WORD 0x80000000U

enum { MC_IL_BIAS = -MC_IL_UNKNOWN, MC_TABLE_HEADER_WORDS = 4, MC_MAX_ENTRY_WORDS = 4 };
enum { MC_TAG_PLAIN = 0x2, MC_TAG_INLINED = 0x6, MC_TAG_MEDIUM = 0xE, MC_TAG_LARGE = 0xF };
enum { MC_HEADER_FACTS = 27, MC_HEADER_TABLES = 26, MC_HEADER_SIZE_BITS = 16, MC_HEADER_COUNT_BITS = 10 };
enum { MC_NODE_PARENT_BITS = 12, MC_NODE_IL_BITS = 20, MC_GC_MAP_BITS = 26 };

static inline uint32_t mc_bits(uint32_t word, int low, int width) { return word >> low & ((1U << width) - 1); }
static inline bool mc_fits(uint32_t value, int width) { return value >> width == 0; }
static inline int32_t mc_il(uint32_t stored) { return (int32_t)stored - MC_IL_BIAS; }
static inline uint32_t mc_gc_map_words(uint32_t slot_count) { return (slot_count + 31) / 32; }

// Gives the count of words written. The entry must fit the large form.
static inline uint32_t mc_pack(McEntry entry, uint32_t *words) {
  uint32_t offset = entry.offset, il = (uint32_t)(entry.il_offset + MC_IL_BIAS), gc = entry.gc_map;
  uint32_t node = entry.node, call = entry.call;
  if (!node && !call && mc_fits(offset, 13) && mc_fits(il, 12) && mc_fits(gc, 5)) {
    words[0] = (uint32_t)MC_TAG_PLAIN << 30 | offset << 17 | il << 5 | gc;
    return 1;
  }
  if (mc_fits(offset, 10) && mc_fits(il, 7) && mc_fits(gc, 4) && mc_fits(node, 6)) {
    words[0] = (uint32_t)MC_TAG_INLINED << 29 | offset << 19 | il << 12 | gc << 8 | node << 2 | call;
    return 1;
  }
  if (mc_fits(offset, 18) && mc_fits(il, 16) && mc_fits(gc, 10) && mc_fits(node, 13)) {
    words[0] = (uint32_t)MC_TAG_MEDIUM << 28 | offset << 10 | gc;
    words[1] = il << 15 | node << 2 | call;
    return 2;
  }
  words[0] = (uint32_t)MC_TAG_LARGE << 28 | gc << 2 | call;
  words[1] = offset;
  words[2] = il;
  words[3] = node;
  return 4;
}

// Gives the count of words read.
static inline uint32_t mc_unpack(const uint32_t *words, McEntry *entry) {
  uint32_t word = words[0];
  if (word >> 30 == MC_TAG_PLAIN) {
    *entry = (McEntry){mc_bits(word, 17, 13), mc_il(mc_bits(word, 5, 12)), MC_ROOT, mc_bits(word, 0, 5), MC_NOT_A_CALL};
    return 1;
  }
  if (word >> 29 == MC_TAG_INLINED) {
    *entry = (McEntry){mc_bits(word, 19, 10), mc_il(mc_bits(word, 12, 7)), mc_bits(word, 2, 6), mc_bits(word, 8, 4),
                       mc_bits(word, 0, 2)};
    return 1;
  }
  if (word >> 28 == MC_TAG_MEDIUM) {
    *entry = (McEntry){mc_bits(word, 10, 18), mc_il(mc_bits(words[1], 15, 16)), mc_bits(words[1], 2, 13),
                       mc_bits(word, 0, 10), mc_bits(words[1], 0, 2)};
    return 2;
  }
  *entry = (McEntry){words[1], mc_il(words[2]), words[3], mc_bits(word, 2, MC_GC_MAP_BITS), mc_bits(word, 0, 2)};
  return 4;
}

static inline uint32_t mc_offset_of(const uint32_t *words) {
  McEntry entry;
  mc_unpack(words, &entry);
  return entry.offset;
}

static inline uint32_t mc_pack_slot(McSlot slot) { return (uint32_t)slot.offset << 4 | slot.flags << 2 | slot.base; }

static inline McSlot mc_unpack_slot(uint32_t word) {
  return (McSlot){mc_bits(word, 0, 2), (int32_t)word >> 4, mc_bits(word, 2, 2)};
}
