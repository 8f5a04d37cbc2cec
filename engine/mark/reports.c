// What a finished marker can tell: what stayed, and what it warns of.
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
