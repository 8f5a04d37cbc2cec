#include "il/apply.h"

#include "il/body.h"

// No list owns the rows of these tables and no key orders them, so a module's indexes hold when they grow.
static bool can_grow(uint32_t table) {
  return table == TABLE_TYPEREF || table == TABLE_MEMBERREF || table == TABLE_TYPESPEC || table == TABLE_METHODSPEC ||
         table == TABLE_STANDALONESIG || table == TABLE_ASSEMBLYREF;
}

const char *il_apply_obstacle(const ModulePlan *plan) {
  const Module *module = plan->module;
  if (!module->ships) return "it does not ship";
  if (plan_obstacle(module)) return plan_obstacle(module);
  bool changes_rows = plan->cells.count || plan->entry_point != module->image.cli.entry_point ||
                      plan->win32_resource.keys[WIN32_TYPE].name.data;
  for (uint32_t table = 0; table < TABLE_COUNT; table++)
    changes_rows |= plan->removed[table] || (plan->added[table].count && !can_grow(table));
  if (changes_rows) return "only bodies can be replaced, and only references added";
  FOR_EACH_ROW (method, module_rows(module, TABLE_METHOD))
    if (plan_body(plan, method) && !il_has_body(module, method)) return "a method with no body cannot be given one";
  return NULL;
}

static void extend_heap(Bytes *heap, const Buffer *added, Arena *arena) {
  if (!added->size) return;
  uint8_t *both = ARENA_UNSET(arena, uint8_t, heap->size + added->size);
  memcpy(both, heap->data, heap->size);
  memcpy(both + heap->size, added->data, added->size);
  *heap = (Bytes){both, heap->size + added->size};
}

static uint32_t stored_form(const ColumnSchema *schema, uint32_t value) {
  if (schema->kind == CELL_CODED) return coding_encode(schema->target, value);
  return schema->kind == CELL_INDEX ? token_row(value) : value;
}

static void extend_table(const ModulePlan *plan, Table table) {
  Module *module = plan->module;
  ColumnRange columns = schema_columns(table);
  uint32_t rows = plan_row_count(plan, table);
  for (Column column = columns.first; column < columns.end; column++) {
    uint8_t *cells = ARENA_UNSET(&module->arena, uint8_t, (size_t)rows * sizeof(uint32_t));
    for (uint32_t i = 0; i < rows; i++)
      store_u32(cells + (size_t)i * sizeof(uint32_t),
                stored_form(&column_schemas[column], plan_cell(plan, column, token_make(table, i + 1))));
    module->columns[column] = (ColumnView){cells, rows, sizeof(uint32_t), sizeof(uint32_t)};
  }
  module->row_counts[table] = rows;
}

// To the passes it is the method's own body, with no map from an older one.
static void apply_body(Module *module, Token method, const IlBody *planned) {
  Arena *arena = &module->arena;
  IlRegion *regions = ARENA_NEW(arena, IlRegion, planned->region_count + 1);
  for (uint32_t i = 0; i < planned->region_count; i++) regions[i] = planned->regions[i];
  IlBody *body = ARENA_NEW(arena, IlBody, 1);
  *body = (IlBody){.code = arena_copy(arena, planned->code),
                   .regions = regions,
                   .region_count = planned->region_count,
                   .max_stack = planned->max_stack,
                   .init_locals = planned->init_locals,
                   .locals = planned->locals.data ? arena_copy(arena, planned->locals) : (Bytes){0},
                   .stored_size = planned->code.size};
  EditedBody *edited = &module->edits->bodies[token_row(method)];
  *edited = (EditedBody){body, edited->is_new || !planned->offsets};
}

void il_apply_plan(const ModulePlan *plan) {
  Module *module = plan->module;
  if (!module->edits) {
    module->edits = ARENA_NEW(&module->arena, ModuleEdits, 1);
    module->edits->bodies = ARENA_NEW(&module->arena, EditedBody, module->row_counts[TABLE_METHOD] + 1);
    memcpy(module->edits->stored_columns, module->columns, sizeof module->columns);
  }
  FOR_EACH_ROW (method, module_rows(module, TABLE_METHOD))
    if (plan_body(plan, method)) apply_body(module, method, plan_body(plan, method));
  for (uint32_t table = 0; table < TABLE_COUNT; table++)
    if (plan->added[table].count) extend_table(plan, table);
  extend_heap(&module->strings, &plan->strings, &module->arena);
  extend_heap(&module->blobs, &plan->blobs, &module->arena);
  extend_heap(&module->user_strings, &plan->user_strings, &module->arena);
  module_reset_caches(module);
}
