#include "native/mcbuilder.h"

#include "base/map.h"
#include "base/sort.h"
#include "native/mcpacking.h"

#define TOO_LARGE "the map is larger than the limit of 256 MiB"

static uint32_t refuse(McBuilder *builder, const char *problem) {
  if (!builder->problem) builder->problem = problem;
  return 0;
}

void mcbuilder_reset(McBuilder *builder) {
  builder->facts = 0;
  builder->problem = NULL;
  builder->entries.count = builder->spans.count = builder->nodes.count = builder->slots.count = 0;
  builder->gc_words.count = builder->gc_ends.count = builder->gc_table.count = 0;
}

void mcbuilder_free(McBuilder *builder) {
  VECTOR_FREE(builder->entries);
  VECTOR_FREE(builder->spans);
  VECTOR_FREE(builder->nodes);
  VECTOR_FREE(builder->slots);
  VECTOR_FREE(builder->gc_words);
  VECTOR_FREE(builder->gc_ends);
  VECTOR_FREE(builder->gc_table);
}

static bool holds_il(int32_t il_offset) { return il_offset >= MC_IL_UNKNOWN && il_offset <= MC_MAX_IL; }

// Appends room for `count` words, and gives it.
static uint32_t *extend(U32Vector *words, uint32_t count) {
  while (!words->items || words->capacity - words->count < count)
    words->items = vector_grow(words->items, &words->capacity, sizeof *words->items);
  words->count += count;
  return words->items + words->count - count;
}

uint32_t mcbuilder_add_node(McBuilder *builder, McNode node) {
  if (node.parent > builder->nodes.count) return refuse(builder, "an inline node's parent does not exist");
  if (!holds_il(node.il_offset)) return refuse(builder, "a call's IL offset passes the limit of 2,147,483,643");
  VECTOR_PUSH(builder->nodes, node);
  return builder->nodes.count;
}

uint32_t mcbuilder_add_slot(McBuilder *builder, McSlot slot) {
  if (slot.offset > MC_MAX_SLOT_OFFSET || slot.offset < -MC_MAX_SLOT_OFFSET - 1)
    return refuse(builder, "a slot's offset passes the limit of 128 MiB");
  VECTOR_PUSH(builder->slots, mc_pack_slot(slot));
  return builder->slots.count - 1;
}

static Bytes gc_map_bits(const McBuilder *builder, uint32_t number) {
  uint32_t start = number > 1 ? builder->gc_ends.items[number - 2] : 0, end = builder->gc_ends.items[number - 1];
  return (Bytes){(const uint8_t *)(builder->gc_words.items + start), (end - start) * sizeof(uint32_t)};
}

// Where the table has a map with these bits, or should.
static uint32_t *gc_table_place(const McBuilder *builder, Bytes bits) {
  uint32_t mask = builder->gc_table.count - 1, *table = builder->gc_table.items;
  uint32_t at = (uint32_t)hash_bytes(bits, 0) & mask;
  while (table[at] && !bytes_equal(gc_map_bits(builder, table[at]), bits)) at = (at + 1) & mask;
  return &table[at];
}

static void grow_gc_table(McBuilder *builder) {
  uint32_t size = builder->gc_table.count ? builder->gc_table.count * 4 : 32;
  builder->gc_table.count = 0;
  memset(extend(&builder->gc_table, size), 0, size * sizeof(uint32_t));
  for (uint32_t number = 1; number <= builder->gc_ends.count; number++)
    *gc_table_place(builder, gc_map_bits(builder, number)) = number;
}

uint32_t mcbuilder_add_gc_map(McBuilder *builder, const uint32_t *live, uint32_t word_count) {
  while (word_count && !live[word_count - 1]) word_count--;
  if (word_count && word_count * 32 - (uint32_t)__builtin_clz(live[word_count - 1]) > builder->slots.count)
    return refuse(builder, "a GC map names a slot that does not exist");
  if (builder->gc_words.count + word_count >= MC_MAX_WORDS || !mc_fits(builder->gc_ends.count + 1, MC_GC_MAP_BITS))
    return refuse(builder, TOO_LARGE);
  if (builder->gc_ends.count * 2 >= builder->gc_table.count) grow_gc_table(builder);
  Bytes bits = {(const uint8_t *)live, word_count * sizeof *live};
  uint32_t *place = gc_table_place(builder, bits);
  if (*place) return *place;
  uint32_t *copy = extend(&builder->gc_words, word_count);
  if (word_count) memcpy(copy, live, bits.size);
  VECTOR_PUSH(builder->gc_ends, builder->gc_words.count);
  return *place = builder->gc_ends.count;
}

static void add_to(McBuilder *builder, McEntryVector *list, McEntry entry) {
  if (!holds_il(entry.il_offset))
    refuse(builder, "an IL offset passes the limit of 2,147,483,643");
  else if (entry.node > builder->nodes.count || entry.gc_map > builder->gc_ends.count)
    refuse(builder, "an entry names an inline node or GC map that does not exist");
  else if (list->count >= MC_MAX_WORDS)
    refuse(builder, TOO_LARGE);
  else
    VECTOR_PUSH(*list, entry);
}

void mcbuilder_add_entry(McBuilder *builder, McEntry entry) { add_to(builder, &builder->entries, entry); }

void mcbuilder_add_span(McBuilder *builder, uint32_t offset, uint32_t gc_map) {
  add_to(builder, &builder->spans, (McEntry){.offset = offset, .gc_map = gc_map});
}

static void sort_entries(McEntryVector *list) {
  uint32_t sorted = 1;
  while (sorted < list->count && list->items[sorted - 1].offset <= list->items[sorted].offset) sorted++;
  if (sorted >= list->count) return;
  uint64_t *order = NEW(uint64_t, list->count);
  for (uint32_t i = 0; i < list->count; i++) order[i] = (uint64_t)list->items[i].offset << 32 | i;
  sort_numbers(order, list->count, ~(uint64_t)UINT32_MAX);
  McEntry *items = NEW(McEntry, list->capacity);
  for (uint32_t i = 0; i < list->count; i++) items[i] = list->items[(uint32_t)order[i]];
  free(order);
  free(list->items);
  list->items = items;
}

// Gives the count of words.
static uint32_t write_entries(const McEntryVector *list, U32Vector *words) {
  uint32_t *start = extend(words, list->count * MC_MAX_ENTRY_WORDS), *at = start;
  FOR_EACH (entry, *list) at += mc_pack(*entry, at);
  words->count = (uint32_t)(at - words->items);
  return (uint32_t)(at - start);
}

static bool needs_wide_nodes(const McBuilder *builder) {
  FOR_EACH (node, builder->nodes)
    if (!mc_fits(node->parent, MC_NODE_PARENT_BITS) || !mc_fits(node->il_offset + MC_IL_BIAS, MC_NODE_IL_BITS))
      return true;
  return false;
}

static void write_tables(const McBuilder *builder, U32Vector *words) {
  bool wide = needs_wide_nodes(builder);
  uint32_t start = words->count, *header = extend(words, MC_TABLE_HEADER_WORDS);
  header[0] = (uint32_t)wide << 31 | (builder->nodes.count + 1);
  header[1] = builder->slots.count;
  header[2] = builder->gc_ends.count;
  FOR_EACH (node, builder->nodes) {
    uint32_t il = (uint32_t)(node->il_offset + MC_IL_BIAS);
    VECTOR_PUSH(*words, node->method);
    if (wide) VECTOR_PUSH(*words, node->parent);
    VECTOR_PUSH(*words, wide ? il : node->parent << MC_NODE_IL_BITS | il);
  }
  FOR_EACH (slot, builder->slots) VECTOR_PUSH(*words, *slot);
  uint32_t width = mc_gc_map_words(builder->slots.count), total = width * builder->gc_ends.count;
  uint32_t *maps = memset(extend(words, total), 0, total * sizeof(uint32_t));
  for (uint32_t i = 0; i < builder->gc_ends.count; i++) {
    Bytes bits = gc_map_bits(builder, i + 1);
    memcpy(maps + i * width, bits.data, bits.size);
  }
  uint32_t span_words = write_entries(&builder->spans, words);
  words->items[start + 3] = span_words;
}

static void check_limits(McBuilder *builder, uint32_t code_size, const U32Vector *words) {
  const McEntryVector *entries = &builder->entries, *spans = &builder->spans;
  uint64_t tables = (uint64_t)builder->nodes.count * 3 + builder->slots.count +
                    (uint64_t)builder->gc_ends.count * mc_gc_map_words(builder->slots.count);
  if (code_size > MC_MAX_OFFSET) refuse(builder, "the code is larger than the limit of 2 GiB");
  if ((entries->count && entries->items[entries->count - 1].offset > code_size) ||
      (spans->count && spans->items[spans->count - 1].offset > code_size))
    refuse(builder, "an entry lies past the end of the code");
  if (tables + entries->count + spans->count > MC_MAX_WORDS) refuse(builder, TOO_LARGE);
  if (words->count > MC_MAX_WORDS * 16) refuse(builder, "the maps together are larger than the limit of 4 GiB");
}

bool mcbuilder_finish(McBuilder *builder, uint32_t code_size, U32Vector *words) {
  sort_entries(&builder->entries);
  sort_entries(&builder->spans);
  check_limits(builder, code_size, words);
  if (builder->problem) return false;
  bool has_tables = builder->nodes.count || builder->gc_ends.count || builder->spans.count;
  uint32_t start = words->count, header = builder->facts << MC_HEADER_FACTS | (uint32_t)has_tables << MC_HEADER_TABLES;
  extend(words, 1);
  uint32_t count = write_entries(&builder->entries, words);
  if (mc_fits(count, MC_HEADER_COUNT_BITS) && mc_fits(code_size, MC_HEADER_SIZE_BITS)) {
    words->items[start] = header | count << MC_HEADER_SIZE_BITS | code_size;
  } else {
    extend(words, 2);
    uint32_t *map = words->items + start;
    memmove(map + 3, map + 1, count * sizeof *map);
    map[0] = header | MC_FIRST_WORD;
    map[1] = count;
    map[2] = code_size;
  }
  if (has_tables) write_tables(builder, words);
  return true;
}
