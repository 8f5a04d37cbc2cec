// What a finished marker can tell: what stayed, what it warns of, and why an item is kept.
#include "mark/marker.h"

bool marker_is_kept(const Marker *marker, Item item) {
  if (token_table(item.token) == TABLE_ASSEMBLY || item.token == token_make(TABLE_TYPEDEF, 1))
    item.token = token_make(TABLE_MODULE, 1);
  return marked_bits(marker, item) & KEPT;
}

static int by_origin(const void *left, const void *right) {
  const TrimWarning *a = left, *b = right;
  if (!item_equal(a->origin, b->origin)) return COMPARE(item_key(a->origin), item_key(b->origin));
  if (a->offset != b->offset) return COMPARE(a->offset, b->offset);
  return a->code != b->code ? COMPARE(a->code, b->code) : strcmp(a->message, b->message);
}

const TrimWarning *marker_warnings(Marker *marker, uint32_t *count) {
  ReflectionFindings *all = &marker->outputs[0].findings;
  for (uint32_t i = 1; i < pool_size(marker->program->pool); i++) {
    FOR_EACH (warning, marker->outputs[i].findings.warnings) VECTOR_PUSH(all->warnings, *warning);
    marker->outputs[i].findings.warnings.count = 0;
  }
  VECTOR_SORT(all->warnings, by_origin);
  *count = 0;
  FOR_EACH (warning, all->warnings)
    if (!*count || by_origin(warning, &all->warnings.items[*count - 1]) != 0)
      all->warnings.items[(*count)++] = *warning;
  all->warnings.count = *count;
  return all->warnings.items;
}

static int by_reference(const void *left, const void *right) {
  return COMPARE(item_key(((const Unresolved *)left)->reference), item_key(((const Unresolved *)right)->reference));
}

const Unresolved *marker_unresolved(Marker *marker, uint32_t *count) {
  VECTOR_SORT(marker->unresolved, by_reference);
  *count = marker->unresolved.count;
  return marker->unresolved.items;
}

const uint64_t *marker_native_imports(Marker *marker, uint32_t *count) {
  VECTOR_SORT(marker->native_imports, compare_u64);
  *count = marker->native_imports.count;
  return marker->native_imports.items;
}

// References and other rows between two members are no steps of a chain.
static bool is_shown(uint64_t key) {
  uint32_t table = token_table((Token)key);
  return table == TABLE_MODULE || table == TABLE_TYPEDEF || table == TABLE_FIELD || table == TABLE_METHOD ||
         table == TABLE_PROPERTY || table == TABLE_EVENT || table == TABLE_EXPORTEDTYPE;
}

static bool is_root(const Edge *edge) { return edge->from >> 32 == 0; }

// A search backward from the item, a level of shown items at a time. `onward` keeps the edge that leads from each
// visited row toward the item, as its index + 1. Gives the root's edge, or null.
static const Edge *search(const Marker *marker, uint64_t goal, Map *onward) {
  const Edge *edges = marker->edges.items, *root = NULL;
  uint32_t *earlier = NEW(uint32_t, marker->edges.count + 1);
  Map first = {0};
  for (uint32_t i = marker->edges.count; i; i--) {
    uint64_t *head = map_at(&first, edges[i - 1].to);
    earlier[i] = (uint32_t)*head;
    *head = i;
  }
  RowMarks level = {0}, next = {0};
  VECTOR_PUSH(level, goal);
  while (level.count && !root) {
    for (uint32_t at = 0; at < level.count && !root; at++) {
      for (uint32_t i = (uint32_t)map_get(&first, level.items[at]); i && !root; i = earlier[i]) {
        const Edge *edge = &edges[i - 1];
        if (is_root(edge)) root = edge;
        if (root || edge->from == goal || map_get(onward, edge->from)) continue;
        *map_at(onward, edge->from) = i;
        RowMarks *list = is_shown(edge->from) ? &next : &level;
        VECTOR_PUSH(*list, edge->from);
      }
    }
    VECTOR_FREE(level);
    level = next;
    next = (RowMarks){0};
  }
  VECTOR_FREE(level);
  map_free(&first);
  free(earlier);
  return root;
}

const Link *marker_why(Marker *marker, Item item, uint32_t *count, Cause *cause) {
  Map onward = {0};
  const Edge *edge = marker_is_kept(marker, item) ? search(marker, item_key(item), &onward) : NULL;
  *cause = edge ? (Cause)edge->from : 0;
  marker->chain.count = 0;
  for (const char *reason = NULL; edge;) {
    if (!reason) reason = edge->reason;
    if (is_shown(edge->to) && row_mark_key(edge->to) != edge->from) {
      VECTOR_PUSH(marker->chain, (Link){row_mark_item(marker, edge->to), reason ? reason : "uses"});
      reason = NULL;
    }
    uint64_t index = map_get(&onward, edge->to);
    edge = index ? &marker->edges.items[index - 1] : NULL;
  }
  map_free(&onward);
  *count = marker->chain.count;
  return marker->chain.items;
}
