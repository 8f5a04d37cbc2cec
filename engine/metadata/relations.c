// Which rows belong to which: member lists, keyed tables, owners and nesting.
#include "metadata/streams.h"

#include "base/memory.h"
#include "base/sort.h"

static bool corrupt_row(const Module *module, Token token, const char *cause, Error *error) {
  return error_at(error, module->path, module_offset_of(module, token), "%s row %u is corrupt: %s",
                  schema_table_name(token_table(token)), token_row(token), cause);
}

// Sorted tables nearly always are. Where one is not, lookups go through a sorted permutation.
static void order_by_key(Module *module, Column key) {
  uint32_t count = module->columns[key].rows, sorted = 1;
  while (sorted < count && module_cell(module, key, sorted) <= module_cell(module, key, sorted + 1)) sorted++;
  if (sorted >= count) return;
  uint64_t *pairs = NEW(uint64_t, count);
  for (uint32_t row = 1; row <= count; row++) pairs[row - 1] = (uint64_t)module_cell(module, key, row) << 32 | row;
  sort_numbers(pairs, count, UINT64_MAX);
  uint32_t *order = ARENA_NEW(&module->arena, uint32_t, count + 1);
  for (uint32_t i = 0; i < count; i++) order[i + 1] = (uint32_t)pairs[i];
  module->orders[column_schemas[key].table] = order;
  free(pairs);
}

// In a `#-` stream, lists index a Ptr table, which names the real rows.
static bool order_by_pointers(Module *module, Column pointer, Error *error) {
  uint32_t table = column_schemas[pointer].target, count = module->columns[pointer].rows;
  if (!count) return true;
  if (count != module->row_counts[table])
    return corrupt_row(module, token_make(column_schemas[pointer].table, count), "not one for each member", error);
  uint32_t *order = ARENA_NEW(&module->arena, uint32_t, count + 1);
  for (uint32_t row = 1; row <= count; row++) order[row] = module_cell(module, pointer, row);
  module->orders[table] = order;
  return true;
}

static inline Rows members_of(const Module *module, Column list, Token owner) {
  uint32_t table = column_schemas[list].target, first = module_cell(module, list, owner);
  bool is_last = token_row(owner) == module->columns[list].rows;
  uint32_t end = is_last ? module->row_counts[table] + 1 : module_cell(module, list, owner + 1);
  return first && first < end ? (Rows){table, first, end, module->orders[table]} : (Rows){.table = table};
}

// `parent` leads from a PropertyMap or EventMap row on to its type.
static bool index_owners(Module *module, Column list, Column parent, Error *error) {
  const ColumnSchema *schema = &column_schemas[list];
  uint32_t *owners = ARENA_NEW(&module->arena, uint32_t, module->row_counts[schema->target] + 1);
  module->owners[schema->target] = owners;
  FOR_EACH_ROW (holder, module_rows(module, schema->table)) {
    Token owner = parent == COLUMN_COUNT ? holder : module_token(module, parent, holder);
    FOR_EACH_ROW (member, members_of(module, list, holder)) {
      if (!token_row(member) || owners[token_row(member)])
        return corrupt_row(module, holder, "its member list overlaps another", error);
      owners[token_row(member)] = owner;
    }
  }
  return true;
}

static bool index_nesting(Module *module, Error *error) {
  uint32_t types = module->row_counts[TABLE_TYPEDEF];
  uint32_t *owners = ARENA_NEW(&module->arena, uint32_t, types + 1);
  uint32_t *first = ARENA_NEW(&module->arena, uint32_t, types + 1);
  uint32_t *next = ARENA_NEW(&module->arena, uint32_t, types + 1);
  FOR_EACH_ROW (row, module_rows(module, TABLE_NESTEDCLASS))
    owners[module_cell(module, NESTEDCLASS_NESTED, row)] = module_token(module, NESTEDCLASS_ENCLOSING, row);
  for (uint32_t row = types; row; row--) {
    uint32_t depth = 0;
    for (Token outer = owners[row]; outer; outer = owners[token_row(outer)])
      if (++depth > TYPE_NESTING_LIMIT)
        return corrupt_row(module, token_make(TABLE_TYPEDEF, row), "nested in itself, or more than 256 deep", error);
    next[row] = first[token_row(owners[row])];
    first[token_row(owners[row])] = token_make(TABLE_TYPEDEF, row);
  }
  module->owners[TABLE_TYPEDEF] = owners;
  module->first_nested = first;
  module->next_nested = next;
  return true;
}

static void index_accessors(Module *module) {
  uint32_t *associations = ARENA_NEW(&module->arena, uint32_t, module->row_counts[TABLE_METHOD] + 1);
  FOR_EACH_ROW (row, module_rows(module, TABLE_SEMANTICS))
    associations[module_cell(module, SEMANTICS_METHOD, row)] = module_token(module, SEMANTICS_ASSOCIATION, row);
  module->associations = associations;
}

bool relations_build(Module *module, Error *error) {
  static const Column pointers[] = {FIELDPTR_FIELD, METHODPTR_METHOD, PARAMPTR_PARAM, EVENTPTR_EVENT,
                                    PROPERTYPTR_PROPERTY};
  for (Column column = 0; column < COLUMN_COUNT; column++)
    if (column_schemas[column].is_key) order_by_key(module, column);
  if (module->pdb_stream.data) return true;
  for (size_t i = 0; i < COUNT_OF(pointers); i++)
    if (!order_by_pointers(module, pointers[i], error)) return false;
  index_accessors(module);
  return index_owners(module, TYPEDEF_FIELDS, COLUMN_COUNT, error) &&
         index_owners(module, TYPEDEF_METHODS, COLUMN_COUNT, error) &&
         index_owners(module, METHOD_PARAMS, COLUMN_COUNT, error) &&
         index_owners(module, EVENTMAP_EVENTS, EVENTMAP_PARENT, error) &&
         index_owners(module, PROPERTYMAP_PROPERTIES, PROPERTYMAP_PARENT, error) && index_nesting(module, error);
}

Rows module_rows(const Module *module, Table table) { return (Rows){table, 1, module->row_counts[table] + 1, NULL}; }

Rows module_members(const Module *module, Column list, Token owner) {
  COUNT_CALL(module->counters, module_members);
  return members_of(module, list, owner);
}

static uint32_t key_at(const Module *module, Column key, const uint32_t *order, uint32_t place) {
  return module_cell(module, key, order ? order[place] : place);
}

// Where each range of keys starts in a table, about four rows to a range: a search then touches one or two cache lines.
typedef struct KeyIndex {
  uint32_t shift, count;
  uint32_t starts[];
} KeyIndex;

static const KeyIndex *key_index(Module *module, Column key) {
  uint32_t table = column_schemas[key].table, rows = module->columns[key].rows;
  pthread_mutex_lock(&module->lock);
  if (!module->key_indexes[table]) {
    uint32_t last = key_at(module, key, module->orders[table], rows), shift = 0;
    while (shift < 31 && last >> shift > rows / 4) shift++;
    KeyIndex *index = arena_take(&module->arena, sizeof *index + ((size_t)(last >> shift) + 2) * sizeof(uint32_t));
    *index = (KeyIndex){shift, 0};
    for (uint32_t place = 1; place <= rows; place++)
      for (uint32_t range = key_at(module, key, module->orders[table], place) >> shift; index->count <= range;)
        index->starts[index->count++] = place;
    index->starts[index->count] = rows + 1;
    module->key_indexes[table] = index;
  }
  pthread_mutex_unlock(&module->lock);
  return module->key_indexes[table];
}

static uint32_t key_of(const ColumnSchema *schema, Token token) {
  return schema->kind == CELL_CODED ? coding_encode(schema->target, token) : token_row(token);
}

Rows module_rows_of(const Module *module, Column key, Token token) {
  COUNT_CALL(module->counters, module_rows_of);
  const ColumnSchema *schema = &column_schemas[key];
  if (!module->columns[key].rows || !token) return (Rows){.table = schema->table};
  const KeyIndex *index = module->key_indexes[schema->table];
  if (!index) index = key_index((Module *)module, key);
  const uint32_t *order = module->orders[schema->table];
  uint32_t wanted = key_of(schema, token), range = wanted >> index->shift;
  if (range >= index->count) return (Rows){.table = schema->table};
  uint32_t first = index->starts[range], limit = index->starts[range + 1];
  for (uint32_t left = limit - first; left > 1; left -= left / 2)
    first += (key_at(module, key, order, first + left / 2 - 1) < wanted) * (left / 2); // no branch to mispredict
  uint32_t end = first;
  while (end < limit && key_at(module, key, order, end) == wanted) end++;
  return (Rows){schema->table, first, end, order};
}

Rows module_properties(const Module *module, Token type) {
  return module_members(module, PROPERTYMAP_PROPERTIES, rows_first(module_rows_of(module, PROPERTYMAP_PARENT, type)));
}

Rows module_events(const Module *module, Token type) {
  return module_members(module, EVENTMAP_EVENTS, rows_first(module_rows_of(module, EVENTMAP_PARENT, type)));
}

Token module_owner(const Module *module, Token token) {
  const uint32_t *owners = module_has(module, token) ? module->owners[token_table(token)] : NULL;
  return owners ? owners[token_row(token)] : 0;
}

Token module_association(const Module *module, Token method) {
  return token_table(method) == TABLE_METHOD && module_has(module, method) ? module->associations[token_row(method)]
                                                                           : 0;
}

Token module_next_nested(const Module *module, Token type, Token previous) {
  return previous ? module->next_nested[token_row(previous)] : module->first_nested[token_row(type)];
}
