#include "analysis/values.h"

#include "metadata/resolve.h"

static const Possibility unknown = {.kind = POSSIBLY_UNKNOWN, .alone = VALUE_UNKNOWN};
static const Possibility *const only_unknown[] = {&unknown};

Values values_new(Arena *arena) {
  Values values = {.arena = arena};
  for (Value value = VALUE_UNKNOWN; value <= VALUE_TOO_MANY; value++)
    VECTOR_PUSH(values.sets, (ValueSet){.items = only_unknown, .count = value != VALUE_NONE});
  return values;
}

void values_free(Values *values) {
  VECTOR_FREE(values->sets);
  map_free(&values->by_hash);
}

static uint64_t traits_of(const Possibility *it) {
  return (uint64_t)it->members << 32 | it->kind << 8 | it->is_handle << 4 | it->is_nullable << 3 | it->is_address << 2 |
         it->is_new << 1 | it->has_members;
}

static bool possibilities_equal(const Possibility *left, const Possibility *right) {
  return traits_of(left) == traits_of(right) && item_equal(left->item, right->item) &&
         left->context == right->context && left->spelling == right->spelling && left->number == right->number &&
         left->length == right->length && left->rest == right->rest && bytes_equal(left->contents, right->contents);
}

Value values_one(Values *values, Possibility it) {
  if (it.kind == POSSIBLY_UNKNOWN) return VALUE_UNKNOWN;
  uint64_t hash = hash_mix(traits_of(&it) ^ hash_mix((uint64_t)it.context << 32 | it.item.token)) + (uint64_t)it.number;
  hash += (uintptr_t)it.item.module + ((uint64_t)it.rest << 32);
  uint64_t *slot;
  for (uint64_t key = hash_bytes(it.contents, hash) | 1; *(slot = map_at(&values->by_hash, key)); key += 2) {
    const Possibility *known = values->sets.items[*slot].items[0];
    if (possibilities_equal(known, &it)) return known->alone;
  }
  struct {
    Possibility possibility;
    const Possibility *list;
  } *made = arena_take(values->arena, sizeof *made);
  if (it.contents.size) it.contents = arena_copy(values->arena, it.contents);
  *slot = it.alone = values->sets.count;
  made->possibility = it;
  made->list = &made->possibility;
  VECTOR_PUSH(values->sets, (ValueSet){&made->list, 1, it.kind == POSSIBLY_ARRAY, it.is_address});
  return it.alone;
}

static Value intern_set(Values *values, ValueSet set) {
  Bytes bytes = {(const uint8_t *)set.items, set.count * sizeof set.items[0]};
  uint64_t *slot;
  for (uint64_t key = hash_bytes(bytes, 0) | 1; *(slot = map_at(&values->by_hash, key)); key += 2) {
    ValueSet known = values->sets.items[*slot];
    if (known.count == set.count && memcmp(known.items, set.items, bytes.size) == 0) return (Value)*slot;
  }
  set.items = memcpy(arena_take(values->arena, bytes.size), bytes.data, bytes.size);
  *slot = values->sets.count;
  VECTOR_PUSH(values->sets, set);
  return (Value)*slot;
}

Value values_join(Values *values, Value left, Value right) {
  if (left == right || right == VALUE_NONE || left == VALUE_TOO_MANY) return left;
  if (left == VALUE_NONE || right == VALUE_TOO_MANY) return right;
  ValueSet one = values_set(values, left), other = values_set(values, right);
  const Possibility *merged[2 * VALUE_SET_LIMIT];
  uint32_t count = 0;
  for (uint32_t i = 0, j = 0; i < one.count || j < other.count;) {
    int order = i == one.count ? 1 : j == other.count ? -1 : COMPARE(one.items[i]->alone, other.items[j]->alone);
    merged[count++] = order <= 0 ? one.items[i] : other.items[j];
    i += order <= 0;
    j += order >= 0;
  }
  if (count == one.count) return left;
  if (count == other.count) return right;
  if (count > VALUE_SET_LIMIT) return VALUE_TOO_MANY;
  return intern_set(
      values, (ValueSet){merged, count, one.has_arrays || other.has_arrays, one.has_addresses || other.has_addresses});
}

const Possibility *values_only(const Values *values, Value value, PossibilityKind kind) {
  ValueSet set = values_set(values, value);
  return set.count == 1 && set.items[0]->kind == kind ? set.items[0] : NULL;
}

int64_t values_length(const Values *values, Value value) {
  int64_t length = -1;
  FOR_EACH_POSSIBILITY (array, values, value) {
    const Possibility *own =
        array->kind == POSSIBLY_ARRAY ? values_only(values, array->length, POSSIBLY_INTEGER) : NULL;
    if (!own || own->number < 0 || (length >= 0 && length != own->number)) return -1;
    length = own->number;
  }
  return length;
}

Value values_element(Values *values, Value arrays, int64_t index) {
  Value element = VALUE_NONE;
  FOR_EACH_POSSIBILITY (array, values, arrays) {
    uint64_t known = array->contents.size / sizeof(Value);
    if (array->kind != POSSIBLY_ARRAY || (known && (uint64_t)index >= ARRAY_ELEMENT_LIMIT))
      values_add(values, &element, VALUE_UNKNOWN);
    else if ((uint64_t)index < known)
      values_add(values, &element, load_u32(array->contents.data + (size_t)index * sizeof(Value)));
    else
      values_add(values, &element, array->rest);
  }
  return element == VALUE_NONE && arrays != VALUE_NONE ? VALUE_UNKNOWN : element;
}

Token generic_parameter_at(Item owner, uint32_t number) {
  FOR_EACH_ROW (parameter, module_rows_of(owner.module, GENERICPARAM_OWNER, owner.token))
    if (module_cell(owner.module, GENERICPARAM_NUMBER, parameter) == number) return parameter;
  return 0;
}

static Possibility named(PossibilityKind kind, Item item) {
  return item.module && item.token ? (Possibility){.kind = kind, .item = item} : unknown;
}

static Possibility outermost_type(Item context, Bytes type) {
  Cursor cursor = cursor_over(type);
  while (signature_peek(&cursor) == ELEMENT_PTR || signature_peek(&cursor) == ELEMENT_BYREF) cursor_u8(&cursor);
  Element element = signature_peek(&cursor);
  if (element == ELEMENT_ARRAY || element == ELEMENT_SZARRAY)
    return named(POSSIBLY_TYPE, resolve_core_type(context.module, "System", "Array"));
  if (element != ELEMENT_VAR && element != ELEMENT_MVAR)
    return named(POSSIBLY_TYPE, resolve_signature_type(context.module, cursor_rest(&cursor)));
  cursor_u8(&cursor);
  Item owner = element == ELEMENT_VAR && token_table(context.token) != TABLE_TYPEDEF ? item_owner(context) : context;
  return named(POSSIBLY_GENERIC_PARAMETER,
               (Item){context.module, generic_parameter_at(owner, cursor_compressed(&cursor))});
}

Possibility possible_type(Item context, Bytes type) {
  Possibility outer = outermost_type(context, type);
  Cursor cursor = cursor_over(type);
  if (outer.kind != POSSIBLY_TYPE || signature_peek(&cursor) != ELEMENT_GENERICINST ||
      !module_type_is(outer.item.module, outer.item.token, "System", "Nullable`1"))
    return outer;
  cursor_u8(&cursor);
  signature_type(&cursor);
  cursor_compressed(&cursor);
  Possibility inner = outermost_type(context, cursor_rest(&cursor));
  inner.is_nullable = true;
  return inner;
}

Possibility possible_type_of_token(Item context, Token type) {
  if (token_table(type) != TABLE_TYPESPEC) return named(POSSIBLY_TYPE, resolve_type(context.module, type));
  return possible_type(context, module_blob(context.module, TYPESPEC_SIGNATURE, type));
}
