// Makes machine-code maps, one after another. It starts zeroed and owns its memory until mcbuilder_free.
// A value that a map cannot hold sets `problem`, which stays set, so a caller checks once, at mcbuilder_finish.
#pragma once

#include "base/vector.h"
#include "native/mcmap.h"

enum { MC_MAX_WORDS = 1 << 26 };

typedef VECTOR(McEntry) McEntryVector;

typedef struct {
  uint32_t facts; // the MC_RECORDS_ bits, for the caller to set
  const char *problem;
  McEntryVector entries, spans;
  VECTOR(McNode) nodes; // all but the root
  U32Vector slots;
  U32Vector gc_words, gc_ends, gc_table; // each map's bits, where they end, and a hash table of the maps' numbers
} McBuilder;

// Forgets the last map, and keeps the memory.
void mcbuilder_reset(McBuilder *builder);
void mcbuilder_free(McBuilder *builder);

// Each of these three gives the new thing's number. A node's parent must exist already; MC_ROOT always does.
uint32_t mcbuilder_add_node(McBuilder *builder, McNode node);
uint32_t mcbuilder_add_slot(McBuilder *builder, McSlot slot);
// `live` has a bit for each slot's number. Equal maps get one number.
uint32_t mcbuilder_add_gc_map(McBuilder *builder, const uint32_t *live, uint32_t word_count);

// Entries may come in any order. Of those with equal offsets, lookups find the one added last.
void mcbuilder_add_entry(McBuilder *builder, McEntry entry);
// In fully interruptible code, a GC map holds from an offset up to the next span. MC_NO_GC_MAP ends such code.
void mcbuilder_add_span(McBuilder *builder, uint32_t offset, uint32_t gc_map);

// Appends the map to `words`; or gives false, with `problem` set. An entry may lie at `code_size`, and not beyond.
bool mcbuilder_finish(McBuilder *builder, uint32_t code_size, U32Vector *words);
