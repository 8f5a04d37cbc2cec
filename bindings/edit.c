#include "bindings/edit.h"

#include "bindings/core.h"
#include "il/apply.h"
#include "plan/import.h"
#include "profile_files/ibc.h"

TablesHandle *tables_check(lua_State *L, int index) { return owner_check(L, index, TABLES_CLASS); }

Token tables_check_token(lua_State *L, int index, const ModulePlan *plan, Table table) {
  lua_Integer token = luaL_checkinteger(L, index);
  if (token != (Token)token || !plan_has(plan, (Token)token) || (table != TABLE_NONE && token >> 24 != table))
    luaL_error(L, "%I is not the token of a %s row", token,
               table == TABLE_NONE ? "module's" : schema_table_name(table));
  return (Token)token;
}

uint32_t get_bounded(lua_State *L, int table, const char *key, uint32_t most) {
  bool is_nil = get_field(L, table, key) == LUA_TNIL;
  lua_Integer value = lua_tointeger(L, -1);
  if (!is_nil && (!lua_isinteger(L, -1) || value < 0 || value > most))
    luaL_error(L, "'%s' must be a whole number from 0 to %I", key, (lua_Integer)most);
  lua_pop(L, 1);
  return (uint32_t)value;
}

Bytes get_bytes(lua_State *L, int table, const char *key) {
  Bytes bytes = {(const uint8_t *)get_text(L, table, key), 0};
  get_field(L, table, key);
  bytes.size = lua_rawlen(L, -1);
  lua_pop(L, 1);
  if (bytes.size > COMPRESSED_MAX) luaL_error(L, "'%s' is larger than the limit of 512 MiB", key);
  return bytes;
}

static void release(Owner *owner) {
  TablesHandle *handle = (TablesHandle *)owner;
  module_plan_free(handle->plan);
  module_close(handle->created);
  emitted_free(&handle->emitted);
  VECTOR_FREE(handle->uses);
}

static int open_tables(lua_State *L) {
  ProgramHandle *program = program_check(L, 1);
  const char *path = lua_type(L, 2) == LUA_TSTRING ? check_text(L, 2) : NULL;
  Module *module = path ? NULL : item_check_in(L, 2, TABLE_MODULE, program).module;
  TablesHandle *handle = owner_new(L, TABLES_CLASS, sizeof *handle, 1, release);
  handle->program = program;
  if (path) module = handle->created = module_empty(path);
  handle->plan = module_plan_new(module);
  return 1;
}

static int emit(lua_State *L) {
  TablesHandle *handle = tables_check(L, 1);
  const char *pdb_path = lua_isnoneornil(L, 2) ? NULL : check_text(L, 2);
  Pdb pdb = {0};
  Error warning = {0};
  Arena scratch = {0};
  emitted_free(&handle->emitted);
  if (!handle->created) pdb_open(handle->plan->module, pdb_path, &pdb, &warning);
  ResourceReviser reviser = ibc_reviser(NULL);
  bool written = emit_module(handle->plan, (EmitOptions){handle->created ? NULL : &pdb, &reviser, NULL}, &scratch,
                             &handle->emitted, program_error(handle->program));
  error_move(&handle->emitted.warning, &warning);
  pdb_close(&pdb);
  arena_free(&scratch);
  if (!written || !program_is_whole(handle->program->program, program_error(handle->program)))
    return program_raise(L, handle->program);
  lua_createtable(L, 0, 4);
  set_bytes(L, "image", buffer_view(&handle->emitted.image));
  set_bytes(L, "pdb", buffer_view(&handle->emitted.pdb));
  set_text(L, "warning", handle->emitted.warning.message);
  set_integer(L, "native_size", (lua_Integer)handle->emitted.native_size);
  emitted_free(&handle->emitted);
  return 1;
}

// A method's handle remembers the body that it gave.
static void forget_bodies(lua_State *L, const TablesHandle *handle) {
  Module *module = handle->plan->module;
  program_push_items(L, handle->program);
  FOR_EACH_ROW (method, module_rows(module, TABLE_METHOD)) {
    if (!plan_body(handle->plan, method)) continue;
    if (lua_rawgeti(L, -1, (lua_Integer)item_key((Item){module, method})) == LUA_TUSERDATA) {
      lua_pushnil(L);
      lua_setiuservalue(L, -2, ITEM_BODY);
    }
    lua_pop(L, 1);
  }
}

// Their added rows would now have the tokens of others.
static void close_tables_of(lua_State *L, const ProgramHandle *program, const Module *module) {
  for (Owner *child = program->owner.children, *next; child; child = next) {
    next = child->sibling;
    if (child->release == release && ((TablesHandle *)child)->plan->module == module) owner_close(L, child);
  }
}

// A pass, and a binding that a finalizer has interrupted, hold arrays as long as the module's tables.
static int apply(lua_State *L) {
  TablesHandle *handle = tables_check(L, 1);
  const Module *module = handle->plan->module;
  const char *obstacle = handle->program->planned         ? "the program already has a plan"
                         : lua_gc(L, LUA_GCISRUNNING) < 0 ? "a finalizer is running"
                                                          : il_apply_obstacle(handle->plan);
  if (obstacle) return luaL_error(L, "%s: the edits cannot be applied: %s", module->path, obstacle);
  forget_bodies(L, handle);
  if (handle->plan->changed) il_apply_plan(handle->plan);
  program_forget_graph(handle->program);
  name_index_free(&handle->program->names);
  close_tables_of(L, handle->program, module);
  return 0;
}

static int set_entry_point(lua_State *L) {
  ModulePlan *plan = tables_check(L, 1)->plan;
  plan->entry_point = tables_check_token(L, 2, plan, TABLE_METHOD);
  plan->changed = true;
  return 0;
}

static int import_assembly(lua_State *L) {
  TablesHandle *handle = tables_check(L, 1);
  return push_integer(L, plan_import_assembly(handle->plan, item_check_in(L, 2, TABLE_MODULE, handle->program).module));
}

static int get_entry_point(lua_State *L) {
  Token method = tables_check(L, 1)->plan->entry_point;
  return method ? push_integer(L, method) : push_text(L, NULL);
}

static int get_changed(lua_State *L) { return push_boolean(L, tables_check(L, 1)->plan->changed); }

static int describe(lua_State *L) {
  TablesHandle *handle = luaL_checkudata(L, 1, TABLES_CLASS);
  lua_pushfstring(L, "tables (%s)", handle->owner.closed ? "closed" : handle->plan->module->path);
  return 1;
}

void bind_edit(lua_State *L) {
  static const luaL_Reg of_program[] = {{"tables", open_tables}, {NULL, NULL}};
  static const luaL_Reg getters[] = {{"changed", get_changed}, {"entry_point", get_entry_point}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"emit", emit},
                                     {"apply", apply},
                                     {"import_assembly", import_assembly},
                                     {"set_entry_point", set_entry_point},
                                     {"__tostring", describe},
                                     {NULL, NULL}};
  class_extend(L, PROGRAM_CLASS, NULL, of_program);
  owner_define(L, TABLES_CLASS);
  class_extend(L, TABLES_CLASS, getters, methods);
  bind_edit_rows(L);
  bind_edit_bodies(L);
}
