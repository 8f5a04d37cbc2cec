#include "native/jit_map.h"

#include "base/sort.h"

// A rich map is two counts, then nodes (method, call's IL offset, child, sibling; the root first), then mappings (IL
// offset, node, native offset, source flags).
enum { NODE_FIELDS_SIZE = 12, MAPPING_SIZE = 13 };

// Later runtimes report uninitialized memory for the IL offset of an inlined call.
enum { LAST_RUNTIME_WITH_CALL_SITES = 8 };

typedef struct {
  uint64_t method;
  int32_t il_offset;
  uint32_t child, sibling;
} RichNode;

typedef struct {
  const TraceCatalog *catalog;
  uint32_t pointer_size, node_count, mapping_count;
  Bytes nodes, mappings;
  uint32_t *numbers; // each node's number in the builder, plus one
} RichMap;

static int32_t il_offset_of(uint32_t stored) {
  int32_t il_offset = (int32_t)stored;
  return il_offset < MC_EPILOG || il_offset > MC_MAX_IL ? MC_IL_UNKNOWN : il_offset;
}

static RichNode node_at(const RichMap *rich, uint32_t index) {
  Cursor cursor = cursor_over(bytes_from(rich->nodes, (size_t)index * (rich->pointer_size + NODE_FIELDS_SIZE)));
  RichNode node = {.method = trace_pointer(&cursor, rich->pointer_size)};
  node.il_offset = il_offset_of(cursor_u32(&cursor));
  node.child = cursor_u32(&cursor);
  node.sibling = cursor_u32(&cursor);
  return node;
}

static McNode describe_node(const RichMap *rich, RichNode node, uint32_t parent) {
  const TraceCatalog *catalog = rich->catalog;
  const TraceMethod *method = trace_find_method(catalog, node.method);
  bool has_site =
      catalog->runtime.major && catalog->runtime.major <= LAST_RUNTIME_WITH_CALL_SITES && node.il_offset >= 0;
  return (McNode){.method = method ? (uint32_t)(method - catalog->methods.items) + 1 : JIT_UNKNOWN_METHOD,
                  .parent = parent,
                  .il_offset = has_site ? node.il_offset : MC_IL_UNKNOWN};
}

// Level by level, so that parents come first. False unless the links form a tree.
static bool add_tree(McBuilder *builder, RichMap *rich) {
  uint32_t *queue = NEW(uint32_t, rich->node_count), queued = 1;
  bool is_tree = true;
  rich->numbers[0] = MC_ROOT + 1;
  for (uint32_t next = 0; next < queued && is_tree; next++) {
    uint32_t parent = rich->numbers[queue[next]] - 1;
    for (uint32_t child = node_at(rich, queue[next]).child; child && is_tree; child = node_at(rich, child).sibling) {
      is_tree = child < rich->node_count && !rich->numbers[child];
      if (!is_tree) break;
      rich->numbers[child] = mcbuilder_add_node(builder, describe_node(rich, node_at(rich, child), parent)) + 1;
      queue[queued++] = child;
    }
  }
  free(queue);
  return is_tree;
}

static bool read_mappings(const RichMap *rich, McEntryVector *entries) {
  for (Cursor cursor = cursor_over(rich->mappings); cursor_left(&cursor); cursor_u8(&cursor)) {
    int32_t il_offset = il_offset_of(cursor_u32(&cursor));
    uint32_t node = cursor_u32(&cursor), offset = cursor_u32(&cursor);
    if (node >= rich->node_count || !rich->numbers[node]) return false;
    VECTOR_PUSH(*entries, (McEntry){.offset = offset, .il_offset = il_offset, .node = rich->numbers[node] - 1});
  }
  return true;
}

static bool read_rich(McBuilder *builder, RichMap rich, Bytes bytes, McEntryVector *entries) {
  Cursor cursor = cursor_over(bytes);
  rich.node_count = cursor_u32(&cursor);
  rich.mapping_count = cursor_u32(&cursor);
  rich.nodes = cursor_bytes(&cursor, (size_t)rich.node_count * (rich.pointer_size + NODE_FIELDS_SIZE));
  rich.mappings = cursor_bytes(&cursor, (size_t)rich.mapping_count * MAPPING_SIZE);
  if (cursor.failed || !rich.node_count) return false;
  rich.numbers = NEW(uint32_t, rich.node_count);
  bool valid = add_tree(builder, &rich) && read_mappings(&rich, entries);
  free(rich.numbers);
  return valid;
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
  if (maps->rich.data) builder->facts |= MC_RECORDS_IL | MC_RECORDS_INLINING;
  McEntryVector entries = {0};
  read_il_map(maps, &entries);
  uint32_t bound_count = entries.count;
  RichMap rich = {.catalog = catalog, .pointer_size = pointer_size};
  bool valid = !maps->rich.data || read_rich(builder, rich, maps->rich, &entries);
  if (valid) add_entries(builder, &entries, bound_count);
  VECTOR_FREE(entries);
  return valid;
}
