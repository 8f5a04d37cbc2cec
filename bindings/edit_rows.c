// Rows as Lua tables, whose keys are the columns of tables.def in lower case. Every value is checked on its way in.
#include "bindings/edit.h"

#include "metadata/signature.h"

#include <ctype.h>

typedef struct {
  char text[32];
} ColumnKey;

static ColumnKey key_of(Column column) {
  ColumnKey key = {{0}};
  const char *name = column_schemas[column].name;
  for (size_t i = 0; name[i] && i + 1 < sizeof key.text; i++) key.text[i] = (char)tolower((unsigned char)name[i]);
  return key;
}

static Table check_table(lua_State *L, int index) {
  const char *name = check_text(L, index);
  for (uint32_t table = 0; table < TABLE_DOCUMENT; table++)
    if (schema_table_name(table) && strcmp(schema_table_name(table), name) == 0) return table;
  return luaL_argerror(L, index, "no metadata table has this name");
}

static bool holds_blob(CellKind kind) { return kind == CELL_BLOB || kind == CELL_SIGNATURE || kind == CELL_TYPE; }

static int read_row(lua_State *L) {
  const ModulePlan *plan = tables_check(L, 1)->plan;
  Token token = tables_check_token(L, 2, plan, TABLE_NONE);
  ColumnRange columns = schema_columns(token_table(token));
  lua_createtable(L, 0, (int)(columns.end - columns.first));
  for (Column column = columns.first; column < columns.end; column++) {
    CellKind kind = column_schemas[column].kind;
    uint32_t cell = plan_cell(plan, column, token);
    if (kind == CELL_LIST || kind == CELL_GUID) continue;
    if (kind == CELL_STRING)
      push_text(L, plan_string(plan, cell));
    else if (holds_blob(kind))
      lua_pushlstring(L, (const char *)plan_blob(plan, cell).data, plan_blob(plan, cell).size);
    else
      push_integer(L, cell);
    set_field(L, key_of(column).text);
  }
  return 1;
}

static uint32_t check_cell(lua_State *L, int row, ModulePlan *plan, Column column) {
  const ColumnSchema *schema = &column_schemas[column];
  ColumnKey key = key_of(column);
  if (schema->kind == CELL_STRING || holds_blob(schema->kind)) {
    Bytes bytes = get_bytes(L, row, key.text);
    bool is_valid =
        schema->kind == CELL_STRING
            ? !bytes.size || !memchr(bytes.data, 0, bytes.size)
            : schema->kind == CELL_BLOB || signature_translate(bytes, schema->kind == CELL_TYPE, NULL, NULL, NULL);
    if (!is_valid) luaL_error(L, "'%s' is malformed", key.text);
    if (plan->strings.size + plan->blobs.size > COMPRESSED_MAX) luaL_error(L, "the edits pass the limit of 512 MiB");
    if (!bytes.size) return 0;
    return schema->kind == CELL_STRING ? plan_add_string(plan, (const char *)bytes.data) : plan_add_blob(plan, bytes);
  }
  uint32_t value = get_bounded(L, row, key.text, schema->kind == CELL_U16 ? UINT16_MAX : UINT32_MAX);
  if (!value || (schema->kind != CELL_INDEX && schema->kind != CELL_CODED)) return value;
  bool fits =
      plan_has(plan, value) && (schema->kind == CELL_INDEX ? token_table(value) == schema->target
                                                           : coding_encode(schema->target, value) != UINT32_MAX);
  if (!fits) luaL_error(L, "'%s' is not the token of a row that it can name", key.text);
  return value;
}

static int add_row(lua_State *L) {
  ModulePlan *plan = tables_check(L, 1)->plan;
  Table table = check_table(L, 2);
  ColumnRange columns = schema_columns(table);
  AddedRow row = {.data = get_bytes(L, 3, "data")};
  Column list = schema_list_of(table);
  if (list != COLUMN_COUNT) row.owner = tables_check_token(L, 4, plan, column_schemas[list].table);
  for (Column column = columns.first; column < columns.end; column++)
    row.cells[column - columns.first] = check_cell(L, 3, plan, column);
  if (plan_row_count(plan, table) == TOKEN_MAX_ROW)
    return luaL_error(L, "the table would pass the limit of 16,777,215 rows");
  return push_integer(L, plan_add_row(plan, table, row));
}

static int set_cells(lua_State *L) {
  ModulePlan *plan = tables_check(L, 1)->plan;
  Token token = tables_check_token(L, 2, plan, TABLE_NONE);
  ColumnRange columns = schema_columns(token_table(token));
  for (Column column = columns.first; column < columns.end; column++) {
    if (get_field(L, 3, key_of(column).text) != LUA_TNIL) {
      luaL_argcheck(L, !column_schemas[column].is_key, 3, "a row cannot move to another parent");
      plan_set_cell(plan, column, token, check_cell(L, 3, plan, column));
    }
    lua_pop(L, 1);
  }
  return 0;
}

static int remove_row(lua_State *L) {
  ModulePlan *plan = tables_check(L, 1)->plan;
  plan_remove(plan, tables_check_token(L, 2, plan, TABLE_NONE));
  return 0;
}

static int is_removed(lua_State *L) {
  const ModulePlan *plan = tables_check(L, 1)->plan;
  return push_boolean(L, plan_is_removed(plan, tables_check_token(L, 2, plan, TABLE_NONE)));
}

// The row whose list holds this one, or that its key names.
static Token parent_of(const ModulePlan *plan, Token token) {
  Column key = schema_key(token_table(token));
  if (key != COLUMN_COUNT) return plan_cell(plan, key, token);
  if (schema_list_of(token_table(token)) == COLUMN_COUNT) return 0;
  const AddedRow *added = plan_added_row(plan, token);
  if (!added) return module_owner(plan->module, token);
  return schema_key(token_table(added->owner)) == COLUMN_COUNT ? added->owner : parent_of(plan, added->owner);
}

static int parent(lua_State *L) {
  const ModulePlan *plan = tables_check(L, 1)->plan;
  Token token = parent_of(plan, tables_check_token(L, 2, plan, TABLE_NONE));
  return token ? push_integer(L, token) : push_text(L, NULL);
}

static Rows own_rows(const Module *module, Table table, Token parent) {
  if (!parent) return module_rows(module, table);
  Column key = schema_key(table), list = schema_list_of(table);
  if (!module_has(module, parent)) return (Rows){0};
  if (key != COLUMN_COUNT) return module_rows_of(module, key, parent);
  if (token_table(parent) == TABLE_TYPEDEF && table == TABLE_PROPERTY) return module_properties(module, parent);
  if (token_table(parent) == TABLE_TYPEDEF && table == TABLE_EVENT) return module_events(module, parent);
  bool has_list = list != COLUMN_COUNT && token_table(parent) == column_schemas[list].table;
  return has_list ? module_members(module, list, parent) : (Rows){0};
}

static void append_unless_removed(lua_State *L, const ModulePlan *plan, Token token) {
  if (plan_is_removed(plan, token)) return;
  push_integer(L, token);
  list_append(L);
}

static int list_tokens(lua_State *L) {
  const ModulePlan *plan = tables_check(L, 1)->plan;
  Table table = check_table(L, 2);
  Token wanted = lua_isnone(L, 3) ? 0 : tables_check_token(L, 3, plan, TABLE_NONE);
  lua_newtable(L);
  FOR_EACH_ROW (token, own_rows(plan->module, table, wanted)) append_unless_removed(L, plan, token);
  for (uint32_t row = plan->module->row_counts[table] + 1; row <= plan_row_count(plan, table); row++)
    if (!wanted || parent_of(plan, token_make(table, row)) == wanted)
      append_unless_removed(L, plan, token_make(table, row));
  return 1;
}

void bind_edit_rows(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"row", read_row},          {"add", add_row},   {"set", set_cells},      {"remove", remove_row},
      {"is_removed", is_removed}, {"parent", parent}, {"tokens", list_tokens}, {NULL, NULL},
  };
  class_extend(L, TABLES_CLASS, NULL, methods);
}
