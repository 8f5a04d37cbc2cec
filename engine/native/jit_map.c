#include "native/jit_map.h"

#include "base/sort.h"

// A rich map is two counts, then nodes (method, call's IL offset, child, sibling; the root first), then mappings (IL
// offset, node, native offset, source flags).
enum { NODE_FIELDS_SIZE = 12, MAPPING_SIZE = 13 };

static int32_t il_offset_of(uint32_t stored) {
  int32_t il_offset = (int32_t)stored;
  return il_offset < MC_EPILOG || il_offset > MC_MAX_IL ? MC_IL_UNKNOWN : il_offset;
}

static McAnswer read_tree(McBuilder *builder, Bytes bytes, uint32_t count, const TraceCatalog *catalog,
                          uint32_t pointer_size) {
  Cursor cursor = cursor_over(bytes);
  RichNode *nodes = NEW(RichNode, count);
  for (RichNode *node = nodes; node < nodes + count; node++) {
    node->method = trace_pointer(&cursor, pointer_size);
    node->il_offset = il_offset_of(cursor_u32(&cursor));
    node->child = cursor_u32(&cursor);
    node->sibling = cursor_u32(&cursor);
  }
  McAnswer answer = jit_tree_add(builder, nodes, count, catalog);
  free(nodes);
  return answer;
}

static bool read_mappings(Bytes bytes, uint32_t node_count, McEntryVector *entries) {
  for (Cursor cursor = cursor_over(bytes); cursor_left(&cursor); cursor_u8(&cursor)) {
    int32_t il_offset = il_offset_of(cursor_u32(&cursor));
    uint32_t node = cursor_u32(&cursor), offset = cursor_u32(&cursor);
    if (node >= node_count) return false;
    VECTOR_PUSH(*entries, (McEntry){.offset = offset, .il_offset = il_offset, .node = node});
  }
  return true;
}

// A tree that cannot be told leaves the map as it would be without one.
static bool read_rich(McBuilder *builder, Bytes bytes, const TraceCatalog *catalog, uint32_t pointer_size,
                      McEntryVector *entries) {
  Cursor cursor = cursor_over(bytes);
  uint32_t node_count = cursor_u32(&cursor), mapping_count = cursor_u32(&cursor);
  Bytes nodes = cursor_bytes(&cursor, (size_t)node_count * (pointer_size + NODE_FIELDS_SIZE));
  Bytes mappings = cursor_bytes(&cursor, (size_t)mapping_count * MAPPING_SIZE);
  if (cursor.failed || !node_count) return false;
  McAnswer has_tree = read_tree(builder, nodes, node_count, catalog, pointer_size);
  if (has_tree != MC_YES) return has_tree == MC_UNKNOWN;
  builder->facts |= MC_RECORDS_IL | MC_RECORDS_INLINING;
  return read_mappings(mappings, node_count, entries);
}

static void read_il_map(const JitMaps *maps, McEntryVector *entries) {
  Cursor il = cursor_over(maps->il_offsets), native = cursor_over(maps->native_offsets);
  while (cursor_left(&il))
    VECTOR_PUSH(*entries, (McEntry){.offset = cursor_u32(&native), .il_offset = il_offset_of(cursor_u32(&il))});
}

// Each number is an offset above an index. Of equal offsets, the earlier index comes first.
static uint64_t *order_by_offset(const McEntryVector *entries) {
  uint64_t *order = NEW(uint64_t, entries->count);
  for (uint32_t i = 0; i < entries->count; i++) order[i] = (uint64_t)entries->items[i].offset << 32 | i;
  sort_numbers(order, entries->count, ~(uint64_t)UINT32_MAX);
  return order;
}

// `entries` has the IL map's, then the rich map's. In the outermost method we answer as a stack trace does, so there
// the rich map only tells where an inlined body ends. A marker of the IL map outranks a rich entry at its offset.
static void add_entries(McBuilder *builder, const McEntryVector *entries, uint32_t bound_count) {
  uint64_t *order = order_by_offset(entries);
  const McEntry *bound = NULL;
  bool inside_inlined = false;
  for (uint32_t i = 0; i < entries->count; i++) {
    uint32_t index = (uint32_t)order[i];
    McEntry entry = entries->items[index];
    if (index < bound_count) {
      bound = &entries->items[index];
    } else if (bound && bound->il_offset < 0 && bound->offset == entry.offset) {
      continue;
    } else if (bound && entry.node == MC_ROOT) {
      if (!inside_inlined) continue;
      if (bound->il_offset >= 0) entry.il_offset = bound->il_offset;
    }
    inside_inlined = entry.node != MC_ROOT;
    mcbuilder_add_entry(builder, entry);
  }
  free(order);
}

bool jit_map_fill(McBuilder *builder, const JitMaps *maps, const TraceCatalog *catalog, uint32_t pointer_size) {
  if (maps->il_offsets.data) builder->facts |= MC_RECORDS_IL;
  McEntryVector entries = {0};
  read_il_map(maps, &entries);
  uint32_t bound_count = entries.count;
  bool valid = !maps->rich.data || read_rich(builder, maps->rich, catalog, pointer_size, &entries);
  if (valid) add_entries(builder, &entries, bound_count);
  VECTOR_FREE(entries);
  return valid;
}
