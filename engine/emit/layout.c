#include "emit/layout.h"

#include "base/sort.h"
#include "metadata/lookup.h"

#define KEY_BITS (~(uint64_t)UINT32_MAX) // of a key above a row

static bool is_reference(const Layout *layout, uint32_t table) {
  return table == TABLE_TYPEREF || table == TABLE_MEMBERREF || table == TABLE_TYPESPEC || table == TABLE_METHODSPEC ||
         table == TABLE_STANDALONESIG || table == TABLE_MODULEREF ||
         (table == TABLE_ASSEMBLYREF && layout->plan->drops_unused_assembly_refs);
}

static Token number(Layout *layout, Token token) {
  uint32_t table = token_table(token);
  VECTOR_PUSH(layout->old_rows[table], token_row(token));
  return token_make(table, layout->new_rows[table][token_row(token)] = layout->old_rows[table].count);
}

bool layout_can_name(const Layout *layout, Token token) {
  uint32_t table = token_table(token);
  return layout_find(layout, token) ||
         (is_reference(layout, table) && token_row(token) - 1 < layout->old_counts[table] &&
          !plan_is_removed(layout->plan, token));
}

Token layout_first_use(Layout *layout, Token token) {
  if (!token_row(token)) return 0;
  if (layout_can_name(layout, token)) return number(layout, token);
  const Module *module = layout->plan->module;
  error_set(layout->error, module->path, module_offset_of(module, token), "token 0x%08X %s%s is in use, but %s", token,
            module_type_name(module, token).name, module_member_name(module, token),
            module_has(module, token) ? "its row was removed" : "names no row");
  return 0;
}

static Rows all_rows(const Layout *layout, Table table) {
  return (Rows){table, 1, layout->old_counts[table] + 1, NULL};
}

// A nested type or forwarder goes with the one around it.
static bool survives(const ModulePlan *plan, Token token) {
  for (uint32_t depth = 0; token && depth <= TYPE_NESTING_LIMIT; depth++, token = module_enclosing(plan->module, token))
    if (plan_is_removed(plan, token)) return false;
  return true;
}

static void number_table(Layout *layout, Table table) {
  FOR_EACH_ROW (token, all_rows(layout, table))
    if (survives(layout->plan, token)) number(layout, token);
}

// Added rows of a table, as a chain for each owner: `first` by owner, `next` by index.
typedef struct {
  Map first;
  uint32_t *next;
} AddedMembers;

static AddedMembers chain_added(Layout *layout, Table table) {
  AddedMembers added = {.next = ARENA_NEW(&layout->arena, uint32_t, layout->plan->added[table].count + 1)};
  for (uint32_t i = layout->plan->added[table].count; i; i--) {
    uint64_t *first = map_at(&added.first, (uint64_t)layout->plan->added[table].items[i - 1].owner + 1);
    added.next[i] = (uint32_t)*first;
    *first = i;
  }
  return added;
}

static void number_members(Layout *layout, Column list, Token owner, const AddedMembers *added) {
  const ModulePlan *plan = layout->plan;
  uint32_t table = column_schemas[list].target;
  VECTOR_PUSH(layout->list_starts[table], layout->old_rows[table].count + 1);
  FOR_EACH_ROW (member, module_members(plan->module, list, owner))
    if (!plan_is_removed(plan, member)) number(layout, member);
  for (uint32_t i = (uint32_t)map_get(&added->first, (uint64_t)owner + 1); i; i = added->next[i]) {
    Token member = token_make(table, plan->module->row_counts[table] + i);
    if (!plan_is_removed(plan, member)) number(layout, member);
  }
}

static void number_list(Layout *layout, Column list) {
  const ColumnSchema *schema = &column_schemas[list];
  AddedMembers added = chain_added(layout, schema->target);
  FOR_EACH (owner, layout->old_rows[schema->table])
    number_members(layout, list, token_make(schema->table, *owner), &added);
  map_free(&added.first);
}

// A PropertyMap or EventMap row is written only while its list holds something.
static void number_map(Layout *layout, Column parent, Column list) {
  const ColumnSchema *schema = &column_schemas[list];
  AddedMembers added = chain_added(layout, schema->target);
  FOR_EACH_ROW (row, all_rows(layout, schema->table)) {
    if (!layout_find(layout, plan_cell(layout->plan, parent, row)) || plan_is_removed(layout->plan, row)) continue;
    uint32_t before = layout->old_rows[schema->target].count;
    number_members(layout, list, row, &added);
    if (layout->old_rows[schema->target].count > before)
      number(layout, row);
    else
      layout->list_starts[schema->target].count--;
  }
  map_free(&added.first);
}

static bool methods_are_written(const Layout *layout, Token row) {
  const ModulePlan *plan = layout->plan;
  if (token_table(row) == TABLE_SEMANTICS) return layout_find(layout, plan_cell(plan, SEMANTICS_METHOD, row));
  return token_table(row) != TABLE_METHODIMPL ||
         (layout_can_name(layout, plan_cell(plan, METHODIMPL_BODY, row)) &&
          layout_can_name(layout, plan_cell(plan, METHODIMPL_DECLARATION, row)));
}

// Rows with equal keys keep their order: that of InterfaceImpl is the order of declaration, and that of GenericParam
// is by number, which a first sort makes sure of.
static void number_keyed(Layout *layout, Column key) {
  const ColumnSchema *schema = &column_schemas[key];
  uint32_t total = layout->old_counts[schema->table], count = 0;
  uint64_t *pairs = memory_resize(NULL, total, sizeof *pairs);
  FOR_EACH_ROW (row, all_rows(layout, schema->table))
    if (layout_can_name(layout, plan_cell(layout->plan, key, row)) && !plan_is_removed(layout->plan, row) &&
        methods_are_written(layout, row))
      pairs[count++] = row;
  if (key == GENERICPARAM_OWNER) {
    for (uint32_t i = 0; i < count; i++)
      pairs[i] |= (uint64_t)plan_cell(layout->plan, GENERICPARAM_NUMBER, (Token)pairs[i]) << 32;
    sort_numbers(pairs, count, KEY_BITS);
  }
  for (uint32_t i = 0; i < count; i++) {
    Token row = (Token)pairs[i], parent = layout_token(layout, plan_cell(layout->plan, key, row));
    pairs[i] =
        (uint64_t)(schema->kind == CELL_CODED ? coding_encode(schema->target, parent) : token_row(parent)) << 32 | row;
  }
  sort_numbers(pairs, count, KEY_BITS);
  for (uint32_t i = 0; i < count; i++) number(layout, (Token)pairs[i]);
  free(pairs);
}

void layout_start(Layout *layout, const ModulePlan *plan, Error *error) {
  static const Table plain[] = {TABLE_MODULE, TABLE_ASSEMBLY,     TABLE_TYPEDEF,
                                TABLE_FILE,   TABLE_EXPORTEDTYPE, TABLE_RESOURCE};
  *layout = (Layout){.plan = plan, .error = error};
  for (uint32_t table = 0; table < TABLE_COUNT; table++) {
    layout->old_counts[table] = plan_row_count(plan, table);
    layout->new_rows[table] = ARENA_NEW(&layout->arena, uint32_t, layout->old_counts[table] + 1);
  }
  for (size_t i = 0; i < COUNT_OF(plain); i++) number_table(layout, plain[i]);
  if (!plan->drops_unused_assembly_refs) number_table(layout, TABLE_ASSEMBLYREF);
  number_list(layout, TYPEDEF_FIELDS);
  number_list(layout, TYPEDEF_METHODS);
  number_keyed(layout, FIELDRVA_FIELD);
}

void layout_finish(Layout *layout) {
  // Each comes after the tables that its key points into.
  static const Column keys[] = {INTERFACEIMPL_CLASS, CONSTANT_PARENT,    MARSHAL_PARENT,        SECURITY_PARENT,
                                CLASSLAYOUT_PARENT,  FIELDLAYOUT_FIELD,  SEMANTICS_ASSOCIATION, METHODIMPL_CLASS,
                                IMPLMAP_MEMBER,      NESTEDCLASS_NESTED, GENERICPARAM_OWNER,    CONSTRAINT_OWNER,
                                ATTRIBUTE_PARENT};
  number_list(layout, METHOD_PARAMS);
  number_map(layout, EVENTMAP_PARENT, EVENTMAP_EVENTS);
  number_map(layout, PROPERTYMAP_PARENT, PROPERTYMAP_PROPERTIES);
  for (size_t i = 0; i < COUNT_OF(keys); i++) number_keyed(layout, keys[i]);
}

void layout_free(Layout *layout) {
  for (uint32_t table = 0; table < TABLE_COUNT; table++) {
    VECTOR_FREE(layout->old_rows[table]);
    VECTOR_FREE(layout->list_starts[table]);
  }
  arena_free(&layout->arena);
}
