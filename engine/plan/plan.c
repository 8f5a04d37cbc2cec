#include "plan/plan.h"

#include "base/bitset.h"
#include "base/cursor.h"
#include "pe/readytorun.h"

Plan *plan_new(Program *program) {
  Plan *plan = NEW(Plan, 1);
  plan->program = program;
  plan->file_count = program->files.count;
  plan->modules = NEW(_Atomic(ModulePlan *), plan->file_count);
  pthread_mutex_init(&plan->lock, NULL);
  return plan;
}

ModulePlan *module_plan_new(Module *module) {
  ModulePlan *plan = NEW(ModulePlan, 1);
  plan->module = module;
  plan->changed = module->edits != NULL;
  plan->bodies = NEW(const struct IlBody *, module->row_counts[TABLE_METHOD] + 1);
  pthread_mutex_init(&plan->lock, NULL);
  plan->entry_point = module->image.cli.entry_point;
  return plan;
}

void module_plan_free(ModulePlan *plan) {
  if (!plan) return;
  for (uint32_t table = 0; table < TABLE_COUNT; table++) VECTOR_FREE(plan->added[table]);
  map_free(&plan->cells);
  map_free(&plan->added_bodies);
  map_free(&plan->imports);
  buffer_free(&plan->strings);
  buffer_free(&plan->blobs);
  buffer_free(&plan->user_strings);
  free(plan->bodies);
  arena_free(&plan->arena);
  pthread_mutex_destroy(&plan->lock);
  free(plan);
}

void plan_free(Plan *plan) {
  if (!plan) return;
  for (uint32_t i = 0; i < plan->file_count; i++) module_plan_free(plan->modules[i]);
  pthread_mutex_destroy(&plan->lock);
  free(plan->modules);
  free(plan);
}

ModulePlan *plan_of(Plan *plan, Module *module) {
  _Atomic(ModulePlan *) *slot = &plan->modules[module->index];
  if (*slot) return *slot;
  pthread_mutex_lock(&plan->lock);
  if (!*slot) *slot = module_plan_new(module);
  pthread_mutex_unlock(&plan->lock);
  return *slot;
}

void plan_discard(ModulePlan *plan) {
  plan->changed = false;
  memset(plan->bodies, 0, (plan->module->row_counts[TABLE_METHOD] + 1) * sizeof *plan->bodies);
  memset(plan->removed, 0, sizeof plan->removed);
  memset(plan->column_changed, 0, sizeof plan->column_changed);
  for (uint32_t table = 0; table < TABLE_COUNT; table++) plan->added[table].count = 0;
  map_free(&plan->cells);
  map_free(&plan->added_bodies);
  map_free(&plan->imports);
}

const char *plan_obstacle(const Module *module) {
  const PeImage *image = &module->image;
  bool ready_to_run = r2r_header(image).present;
  if (!image->file.data) return NULL;
  if (module->frozen) return module->frozen;
  if (image->cli.vtable_fixups.size) return "it is mixed-mode: native code calls into it through vtable fixups";
  if (image->cli.flags & CLI_NATIVE_ENTRY_POINT) return "it is mixed-mode: its entry point is native code";
  if (!ready_to_run && !(image->cli.flags & CLI_IL_ONLY)) return "it is mixed-mode: it holds native code beside its IL";
  if (!ready_to_run && image->cli.native_header.rva) return "it holds native code in a format other than ReadyToRun";
  if (ready_to_run && !r2r_source_machine(image)) return "it is a ReadyToRun image for an unknown machine";
  if (module->is_delta || module->row_counts[TABLE_ENCLOG] || module->row_counts[TABLE_ENCMAP])
    return "it holds edit-and-continue tables, which name rows by number";
  return NULL;
}

uint32_t plan_row_count(const ModulePlan *plan, Table table) {
  return plan->module->row_counts[table] + plan->added[table].count;
}

static AddedRow *added_row(const ModulePlan *plan, uint32_t table, Token token) {
  uint32_t index = token_row(token) - plan->module->row_counts[table] - 1;
  return index < plan->added[table].count ? &plan->added[table].items[index] : NULL;
}

const AddedRow *plan_added_row(const ModulePlan *plan, Token token) {
  return token_table(token) < TABLE_COUNT ? added_row(plan, token_table(token), token) : NULL;
}

static uint64_t cell_key(Column column, Token token) { return (uint64_t)column << 32 | token_row(token); }

uint32_t plan_edited_cell(const ModulePlan *plan, Column column, Token token) {
  const ColumnSchema *schema = &column_schemas[column];
  if (token_row(token) > plan->module->columns[column].rows) {
    const AddedRow *row = added_row(plan, schema->table, token);
    return row ? row->cells[column - schema_columns(schema->table).first] : 0;
  }
  uint64_t changed = plan->column_changed[column] ? map_get(&plan->cells, cell_key(column, token)) : 0;
  return changed ? (uint32_t)changed : module_value(plan->module, column, token);
}

void plan_set_cell(ModulePlan *plan, Column column, Token token, uint32_t value) {
  COUNT_CALL(plan->module->counters, plan_set_cell);
  uint32_t table = column_schemas[column].table;
  AddedRow *row = added_row(plan, table, token);
  plan->changed = true;
  if (row) {
    row->cells[column - schema_columns(table).first] = value;
    return;
  }
  plan->column_changed[column] = true;
  *map_at(&plan->cells, cell_key(column, token)) = UINT64_C(1) << 32 | value;
}

Token plan_add_row(ModulePlan *plan, Table table, AddedRow row) {
  COUNT_CALL(plan->module->counters, plan_add_row);
  if (row.data.data) row.data = arena_copy(&plan->arena, row.data);
  VECTOR_PUSH(plan->added[table], row);
  plan->changed = true;
  return token_make(table, plan_row_count(plan, table));
}

// Added rows are marked in the map of cells, under a column that no table has.
static uint64_t removal_key(Token token) { return (uint64_t)COLUMN_COUNT << 32 | token; }

void plan_remove(ModulePlan *plan, Token token) {
  COUNT_CALL(plan->module->counters, plan_remove);
  if (!plan->changed) plan->changed = true;
  if (!module_has(plan->module, token)) {
    *map_at(&plan->cells, removal_key(token)) = 1;
    return;
  }
  uint64_t **removed = &plan->removed[token_table(token)];
  if (!*removed)
    *removed = ARENA_NEW(&plan->arena, uint64_t, BITSET_WORDS(plan->module->row_counts[token_table(token)]));
  bitset_add(*removed, token_row(token));
}

bool plan_is_removed(const ModulePlan *plan, Token token) {
  if (!module_has(plan->module, token)) return map_get(&plan->cells, removal_key(token));
  const uint64_t *removed = plan->removed[token_table(token)];
  return removed && bitset_has(removed, token_row(token));
}

void plan_tag(ModulePlan *plan, Token token, uint32_t tags) {
  uint8_t **table = &plan->tags[token_table(token)];
  if (!*table) *table = plan_allocate(plan, plan->module->row_counts[token_table(token)] + 1);
  (*table)[token_row(token)] |= (uint8_t)tags;
  if (!(tags & ROW_IS_RULED)) return;
  plan->ruled_count++;
  plan->has_ruled_fields |= token_table(token) == TABLE_FIELD;
}

uint32_t plan_add_string(ModulePlan *plan, const char *text) {
  COUNT_CALL(plan->module->counters, plan_add_string);
  size_t offset = plan->module->strings.size + plan->strings.size;
  buffer_append(&plan->strings, (Bytes){(const uint8_t *)text, strlen(text) + 1});
  return (uint32_t)offset;
}

uint32_t plan_add_blob(ModulePlan *plan, Bytes blob) {
  COUNT_CALL(plan->module->counters, plan_add_blob);
  size_t offset = plan->module->blobs.size + plan->blobs.size;
  buffer_blob(&plan->blobs, blob);
  return (uint32_t)offset;
}

Token plan_add_user_string(ModulePlan *plan, Bytes utf16) {
  COUNT_CALL(plan->module->counters, plan_add_user_string);
  size_t offset = plan->module->user_strings.size + plan->user_strings.size;
  if (offset > TOKEN_MAX_ROW || utf16.size > TOKEN_MAX_ROW) return 0;
  buffer_blob(&plan->user_strings, utf16);
  return token_make(TOKEN_USER_STRING, (uint32_t)offset);
}

const char *plan_string(const ModulePlan *plan, uint32_t offset) {
  Bytes own = plan->module->strings;
  return (const char *)(offset < own.size ? own.data + offset : plan->strings.data + (offset - own.size));
}

static Bytes added_blob(const Buffer *heap, size_t offset) {
  Cursor cursor = cursor_over(bytes_from(buffer_view(heap), offset));
  return cursor_blob(&cursor);
}

Bytes plan_blob(const ModulePlan *plan, uint32_t offset) {
  size_t own = plan->module->blobs.size;
  return offset < own ? module_blob_at(plan->module, offset) : added_blob(&plan->blobs, offset - own);
}

Bytes plan_user_string(const ModulePlan *plan, Token token) {
  size_t own = plan->module->user_strings.size;
  if (token_table(token) != TOKEN_USER_STRING || token_row(token) < own) return module_user_string(plan->module, token);
  return added_blob(&plan->user_strings, token_row(token) - own);
}

void *plan_allocate(ModulePlan *plan, size_t size) {
  pthread_mutex_lock(&plan->lock);
  void *block = arena_zeroed(&plan->arena, size);
  pthread_mutex_unlock(&plan->lock);
  return block;
}

void plan_set_body(ModulePlan *plan, Token method, const struct IlBody *body) {
  COUNT_CALL(plan->module->counters, plan_set_body);
  plan->changed = true;
  if (module_has(plan->module, method))
    plan->bodies[token_row(method)] = body;
  else
    memcpy(map_at(&plan->added_bodies, method), &body, sizeof(void *));
}

const struct IlBody *plan_body(const ModulePlan *plan, Token method) {
  if (module_has(plan->module, method)) return plan->bodies[token_row(method)];
  const struct IlBody *body;
  uint64_t stored = map_get(&plan->added_bodies, method);
  memcpy(&body, &stored, sizeof(void *));
  return body;
}
