#include "native/mcmap.h"

#include "native/mcpacking.h"

static McEntries entries_of(const uint32_t *words) {
  if (words[0] & MC_FIRST_WORD) return (McEntries){words + 3, words[1]};
  return (McEntries){words + 1, mc_bits(words[0], MC_HEADER_SIZE_BITS, MC_HEADER_COUNT_BITS)};
}

uint32_t mcmap_code_size(const uint32_t *words) {
  return words[0] & MC_FIRST_WORD ? words[2] : mc_bits(words[0], 0, MC_HEADER_SIZE_BITS);
}

static uint32_t node_words(const McMap *map) { return (map->node_count - 1) * (map->wide_nodes ? 3 : 2); }

McMap mcmap_view(const uint32_t *words, uint32_t root_method) {
  McMap map = {
      .facts = mc_bits(words[0], MC_HEADER_FACTS, 4),
      .code_size = mcmap_code_size(words),
      .root_method = root_method,
      .entries = entries_of(words),
      .node_count = 1,
  };
  const uint32_t *end = map.entries.words + map.entries.count;
  if (mc_bits(words[0], MC_HEADER_TABLES, 1)) {
    map.wide_nodes = end[0] >> 31;
    map.node_count = mc_bits(end[0], 0, 31);
    map.slot_count = end[1];
    map.gc_map_count = end[2];
    map.nodes = end + MC_TABLE_HEADER_WORDS;
    map.slots = map.nodes + node_words(&map);
    map.gc_maps = map.slots + map.slot_count;
    map.spans = (McEntries){map.gc_maps + map.gc_map_count * mc_gc_map_words(map.slot_count), end[3]};
    end = map.spans.words + map.spans.count;
  }
  map.word_count = (uint32_t)(end - words);
  return map;
}

static inline const uint32_t *first_word(const uint32_t *word) {
  while (!(*word & MC_FIRST_WORD)) word--;
  return word;
}

// Every word sorts as its entry does, so this finds the last word of the last entry at or before the offset.
static inline bool search(McEntries entries, uint32_t offset, McEntry *entry) {
  if (!entries.count) return false;
  const uint32_t *low = entries.words;
  for (uint32_t count = entries.count; count > 1; count -= count / 2)
    low += mc_offset_of(first_word(low + count / 2)) <= offset ? count / 2 : 0;
  mc_unpack(first_word(low), entry);
  return entry->offset <= offset;
}

bool mcmap_find_in(const uint32_t *words, uint32_t offset, McEntry *entry) {
  return offset < mcmap_code_size(words) && search(entries_of(words), offset, entry);
}

bool mcmap_find(const McMap *map, uint32_t offset, McEntry *entry) {
  return offset < map->code_size && search(map->entries, offset, entry);
}

bool mcmap_find_exact(const McMap *map, uint32_t offset, McEntry *entry) {
  return search(map->entries, offset, entry) && entry->offset == offset;
}

bool mcmap_next(McEntries entries, uint32_t *position, McEntry *entry) {
  if (*position >= entries.count) return false;
  *position += mc_unpack(entries.words + *position, entry);
  return true;
}

McNode mcmap_node(const McMap *map, uint32_t node) {
  if (node == MC_ROOT) return (McNode){map->root_method, MC_ROOT, MC_NO_MAPPING};
  const uint32_t *words = map->nodes + (size_t)(node - 1) * (map->wide_nodes ? 3 : 2);
  if (map->wide_nodes) return (McNode){words[0], words[1], mc_il(words[2])};
  return (McNode){words[0], words[1] >> MC_NODE_IL_BITS, mc_il(mc_bits(words[1], 0, MC_NODE_IL_BITS))};
}

McAnswer mcnode_was_called_at(McNode node, int32_t il_offset) {
  return node.il_offset < 0 ? MC_UNKNOWN : node.il_offset == il_offset ? MC_YES : MC_NO;
}

McAnswer mcmap_gc_map_at(const McMap *map, uint32_t offset, uint32_t *gc_map) {
  McEntry entry;
  if (!(map->facts & MC_RECORDS_GC)) return MC_UNKNOWN;
  bool found = mcmap_find_exact(map, offset, &entry) && entry.gc_map;
  if (!found) found = offset < map->code_size && search(map->spans, offset, &entry) && entry.gc_map;
  *gc_map = found ? entry.gc_map : MC_NO_GC_MAP;
  return found ? MC_YES : MC_NO;
}

bool mcmap_is_live(const McMap *map, uint32_t gc_map, uint32_t slot) {
  return map->gc_maps[(size_t)(gc_map - 1) * mc_gc_map_words(map->slot_count) + slot / 32] >> slot % 32 & 1;
}

McSlot mcmap_slot(const McMap *map, uint32_t slot) { return mc_unpack_slot(map->slots[slot]); }

void mcmap_measure(const McMap *map, McSizes *sizes) {
  McEntry entry;
  for (uint32_t before = 0, at = 0; mcmap_next(map->entries, &at, &entry); before = at)
    sizes->entries[(at - before) / 2]++;
  uint32_t tree = node_words(map);
  uint32_t gc = map->slot_count + map->gc_map_count * mc_gc_map_words(map->slot_count) + map->spans.count;
  if (map->nodes) *(map->gc_map_count || map->spans.count ? &gc : &tree) += MC_TABLE_HEADER_WORDS;
  sizes->entry_bytes += map->entries.count * sizeof(uint32_t);
  sizes->tree_bytes += tree * sizeof(uint32_t);
  sizes->gc_bytes += gc * sizeof(uint32_t);
  sizes->header_bytes += (map->word_count - map->entries.count - tree - gc) * sizeof(uint32_t);
  sizes->nodes += map->node_count;
  sizes->gc_maps += map->gc_map_count;
}
