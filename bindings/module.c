// The class of a module.
#include "bindings/core.h"

#include "bindings/attribute.h"
#include "bindings/item.h"
#include "carry/carry.h"
#include "metadata/names.h"
#include "metadata/resolve.h"
#include "pe/debug.h"
#include "pe/readytorun.h"
#include "plan/plan.h"

int module_push(lua_State *L, ProgramHandle *program, Module *module) {
  return item_push(L, program, (Item){module, token_make(TABLE_MODULE, 1)});
}

Module **module_check_list(lua_State *L, int index, const ProgramHandle *program, uint32_t *count) {
  luaL_checktype(L, index, LUA_TTABLE);
  *count = (uint32_t)lua_rawlen(L, index);
  Module **modules = lua_newuserdatauv(L, *count * sizeof *modules, 0);
  for (uint32_t i = 0; i < *count; i++) {
    lua_rawgeti(L, index, i + 1);
    modules[i] = item_check_in(L, -1, TABLE_MODULE, program).module;
    lua_pop(L, 1);
  }
  return modules;
}

static Module *self(lua_State *L) { return item_check(L, 1, TABLE_MODULE)->item.module; }

static int get_path(lua_State *L) { return push_text(L, self(L)->path); }
static int get_size(lua_State *L) { return push_integer(L, (lua_Integer)self(L)->image.file.size); }
static int get_ships(lua_State *L) { return push_boolean(L, self(L)->ships); }
static int get_is_signed(lua_State *L) { return push_boolean(L, pe_is_signed(&self(L)->image)); }
static int get_is_ready_to_run(lua_State *L) { return push_boolean(L, r2r_header(&self(L)->image).present); }
static int get_composite(lua_State *L) { return push_bytes(L, r2r_composite_name(&self(L)->image)); }
static int get_pdb_path(lua_State *L) { return push_bytes(L, pe_codeview(&self(L)->image).path); }
static int get_native_obstacle(lua_State *L) { return push_text(L, carry_obstacle(self(L))); }
static int get_obstacle(lua_State *L) { return push_text(L, plan_obstacle(self(L))); }
static int get_culture(lua_State *L) { return push_text(L, module_text(self(L), ASSEMBLY_CULTURE, 1)); }

static int get_embeds_pdb(lua_State *L) {
  return push_boolean(L, pe_debug_find(&self(L)->image, PE_DEBUG_EMBEDDED_PDB).type == PE_DEBUG_EMBEDDED_PDB);
}

static int push_version(lua_State *L, const Module *module, Column major, Token row) {
  lua_pushfstring(L, "%d.%d.%d.%d", (int)module_cell(module, major, row), (int)module_cell(module, major + 1, row),
                  (int)module_cell(module, major + 2, row), (int)module_cell(module, major + 3, row));
  return 1;
}

static int get_version(lua_State *L) { return push_version(L, self(L), ASSEMBLY_MAJOR, 1); }

static int get_entry_point(lua_State *L) {
  ItemHandle *handle = item_check(L, 1, TABLE_MODULE);
  const CliHeader *cli = &handle->item.module->image.cli;
  bool managed = !(cli->flags & CLI_NATIVE_ENTRY_POINT) && token_table(cli->entry_point) == TABLE_METHOD;
  return item_push(L, handle->program, (Item){handle->item.module, managed ? cli->entry_point : 0});
}

static int get_references(lua_State *L) {
  Module *module = self(L);
  lua_newtable(L);
  FOR_EACH_ROW (row, module_rows(module, TABLE_ASSEMBLYREF)) {
    lua_createtable(L, 0, 2);
    set_text(L, "name", module_text(module, ASSEMBLYREF_NAME, row));
    push_version(L, module, ASSEMBLYREF_MAJOR, row);
    set_field(L, "version");
    list_append(L);
  }
  return 1;
}

static int get_resources(lua_State *L) {
  Module *module = self(L);
  lua_newtable(L);
  FOR_EACH_ROW (row, module_rows(module, TABLE_RESOURCE)) {
    lua_createtable(L, 0, 2);
    set_text(L, "name", module_text(module, RESOURCE_NAME, row));
    set_integer(L, "token", row);
    list_append(L);
  }
  return 1;
}

static int get_forwarders(lua_State *L) {
  ItemHandle *handle = item_check(L, 1, TABLE_MODULE);
  lua_newtable(L);
  FOR_EACH_ROW (row, module_rows(handle->item.module, TABLE_EXPORTEDTYPE)) {
    lua_createtable(L, 0, 2);
    names_full(program_text(handle->program), handle->item.module, row);
    program_push_text(L, handle->program);
    set_field(L, "full_name");
    set_integer(L, "token", row);
    list_append(L);
  }
  return 1;
}

static int get_is_assembly(lua_State *L) { return push_boolean(L, self(L)->row_counts[TABLE_ASSEMBLY] > 0); }

static int get_linked_files(lua_State *L) {
  Module *module = self(L);
  lua_newtable(L);
  FOR_EACH_ROW (row, module_rows(module, TABLE_FILE)) {
    push_text(L, module_text(module, FILE_NAME, row));
    list_append(L);
  }
  return 1;
}

static int freeze(lua_State *L) {
  ItemHandle *handle = item_check(L, 1, TABLE_MODULE);
  const char *reason = check_text(L, 2);
  Module *module = handle->item.module;
  if (handle->program->planned) return luaL_error(L, "a module cannot be frozen once its program has a plan");
  module->frozen = (const char *)arena_copy(&module->arena, (Bytes){(const uint8_t *)reason, strlen(reason) + 1}).data;
  return 0;
}

static Token check_token(lua_State *L, int index) {
  lua_Integer token = luaL_checkinteger(L, index);
  luaL_argcheck(L, token >= 0 && token <= UINT32_MAX, index, "not a token");
  return (Token)token;
}

static int read_resource(lua_State *L) {
  Module *module = self(L);
  Token token = check_token(L, 2);
  luaL_argcheck(L, token_table(token) == TABLE_RESOURCE && module_has(module, token), 2, "not a resource's token");
  return push_bytes(L, module_resource(module, token));
}

static int read_literals(lua_State *L) {
  Bytes heap = self(L)->user_strings;
  lua_pushlstring(L, (const char *)heap.data, heap.size);
  return 1;
}

static int resolve(lua_State *L) {
  ItemHandle *handle = item_check(L, 1, TABLE_MODULE);
  Item item = {handle->item.module, check_token(L, 2)};
  Item found = resolve_type(item.module, item.token);
  if (!found.module) found = resolve_member(item.module, item.token);
  return item_push(L, handle->program, found.module ? found : item);
}

static int search(lua_State *L) {
  lua_settop(L, 4);
  ItemHandle *handle = item_check(L, 1, TABLE_MODULE);
  Table table = kind_check(L, 2);
  Glob types = glob_check(L, 3), members = glob_check(L, 4);
  U32Vector *found = &handle->program->tokens, owners = {0};
  found->count = 0;
  search_types(handle->item.module, types, table == TABLE_TYPEDEF ? found : &owners);
  FOR_EACH (owner, owners) search_members(handle->item.module, *owner, table, members, found);
  VECTOR_FREE(owners);
  return item_push_found(L, handle->program, handle->item.module);
}

static int descendants(lua_State *L) {
  ItemHandle *handle = item_check(L, 1, TABLE_MODULE);
  luaL_checktype(L, 2, LUA_TTABLE);
  uint32_t count = (uint32_t)lua_rawlen(L, 2);
  Item *ancestors = lua_newuserdatauv(L, count * sizeof *ancestors, 0);
  for (uint32_t i = 0; i < count; i++) {
    lua_rawgeti(L, 2, i + 1);
    ancestors[i] = item_check_in(L, -1, TABLE_TYPEDEF, handle->program);
    lua_pop(L, 1);
  }
  handle->program->tokens.count = 0;
  search_descendants(handle->item.module, ancestors, count, &handle->program->tokens);
  return item_push_found(L, handle->program, handle->item.module);
}

static int close_program(lua_State *L) {
  ItemHandle *handle = luaL_checkudata(L, 1, "pgolua.module");
  owner_close(L, &handle->program->owner);
  return 0;
}

void bind_module(lua_State *L) {
  static const luaL_Reg getters[] = {
      {"path", get_path},
      {"size", get_size},
      {"ships", get_ships},
      {"version", get_version},
      {"culture", get_culture},
      {"is_signed", get_is_signed},
      {"is_ready_to_run", get_is_ready_to_run},
      {"composite", get_composite},
      {"pdb_path", get_pdb_path},
      {"embeds_pdb", get_embeds_pdb},
      {"native_obstacle", get_native_obstacle},
      {"obstacle", get_obstacle},
      {"entry_point", get_entry_point},
      {"references", get_references},
      {"resources", get_resources},
      {"forwarders", get_forwarders},
      {"is_assembly", get_is_assembly},
      {"linked_files", get_linked_files},
      {NULL, NULL},
  };
  static const luaL_Reg methods[] = {
      {"read_resource", read_resource},
      {"read_literals", read_literals},
      {"freeze", freeze},
      {"resolve", resolve},
      {"search", search},
      {"descendants", descendants},
      {"attribute_uses", attributes_in_module},
      {"close", close_program},
      {"__close", close_program},
      {NULL, NULL},
  };
  item_define(L, TABLE_MODULE, getters, methods);
}
