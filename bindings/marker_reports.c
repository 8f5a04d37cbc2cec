// The methods of a marker that say what its finished pass found.
#include "bindings/core.h"

#include "bindings/marker.h"
#include "metadata/names.h"
#include "metadata/resolve.h"

static bool is_definition(Token token) {
  Table table = token_table(token);
  return table == TABLE_TYPEDEF || table == TABLE_FIELD || table == TABLE_METHOD || table == TABLE_PROPERTY ||
         table == TABLE_EVENT;
}

// Marking also reaches rows that have no handle.
static void append_name(Buffer *name, Item item) {
  Module *module = item.module;
  if (is_definition(item.token)) {
    names_definition(name, item);
  } else if (token_table(item.token) == TABLE_INTERFACEIMPL) {
    Item type = {module, module_token(module, INTERFACEIMPL_CLASS, item.token)};
    names_definition(name, type);
    buffer_append_text(name, " : ");
    names_token(name, type, module_token(module, INTERFACEIMPL_INTERFACE, item.token));
  } else if (token_table(item.token) == TABLE_ATTRIBUTE) {
    buffer_append_text(name, "[");
    names_full(name, module, attribute_type(module, item.token));
    buffer_append_text(name, "]");
  } else if (token_table(item.token) == TABLE_EXPORTEDTYPE) {
    buffer_format(name, "[%s]", module->name);
    names_full(name, module, item.token);
  } else if (token_table(item.token) == TABLE_MODULE || token_table(item.token) == TABLE_ASSEMBLY) {
    buffer_append_text(name, module->name);
  } else {
    names_token(name, (Item){module, token_make(TABLE_TYPEDEF, 1)}, item.token);
  }
}

void marker_set_name(lua_State *L, ProgramHandle *program, const char *key, Item item) {
  if (!item.module) return;
  append_name(program_text(program), item);
  program_push_text(L, program);
  set_field(L, key);
}

void marker_set_item(lua_State *L, ProgramHandle *program, const char *key, Item item) {
  if (token_table(item.token) == TABLE_ASSEMBLY) item.token = token_make(TABLE_MODULE, 1);
  item_push(L, program, item);
  set_field(L, key);
  module_push(L, program, item.module);
  set_field(L, "module");
}

static int is_kept(lua_State *L) {
  MarkerHandle *handle = marker_check_done(L, 1);
  return push_boolean(L, marker_is_kept(handle->marker, item_check_in(L, 2, TABLE_NONE, handle->program)));
}

static int warnings(lua_State *L) {
  MarkerHandle *handle = marker_check_done(L, 1);
  uint32_t count;
  const TrimWarning *all = marker_warnings(handle->marker, &count);
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    lua_createtable(L, 0, 6);
    set_integer(L, "code", all[i].code);
    marker_set_item(L, handle->program, "origin", all[i].origin);
    ArenaMark mark = arena_mark(&handle->program->scratch);
    Item user = reflection_user_method(marker_reflection(handle->marker), all[i].origin, &handle->program->scratch);
    arena_release(&handle->program->scratch, mark);
    item_push(L, handle->program, user);
    set_field(L, "user");
    reflection_display_name(all[i].origin, program_text(handle->program));
    program_push_text(L, handle->program);
    set_field(L, "origin_name");
    if (all[i].offset != NO_IL_OFFSET) set_integer(L, "offset", all[i].offset);
    set_text(L, "message", all[i].message);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static int unresolved(lua_State *L) {
  MarkerHandle *handle = marker_check_done(L, 1);
  uint32_t count;
  const Unresolved *all = marker_unresolved(handle->marker, &count);
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    lua_createtable(L, 0, 5);
    module_push(L, handle->program, all[i].reference.module);
    set_field(L, "module");
    marker_set_name(L, handle->program, "user", all[i].user);
    marker_set_name(L, handle->program, "reference", all[i].reference);
    set_text(L, "assembly", all[i].assembly);
    set_boolean(L, "assembly_is_missing", all[i].assembly_is_missing);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static int native_imports(lua_State *L) {
  MarkerHandle *handle = marker_check_done(L, 1);
  uint32_t count;
  const uint64_t *all = marker_native_imports(handle->marker, &count);
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    Item import = program_item(handle->program->program, all[i]);
    if (!import.module) continue;
    lua_createtable(L, 0, 2);
    module_push(L, handle->program, import.module);
    set_field(L, "module");
    set_text(L, "name", module_text(import.module, MODULEREF_NAME, import.token));
    set_integer(L, "token", import.token);
    list_append(L);
  }
  return 1;
}

void bind_marker_reports(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"is_kept", is_kept}, {"warnings", warnings}, {"unresolved", unresolved}, {"native_imports", native_imports},
      {NULL, NULL},
  };
  class_extend(L, MARKER_CLASS, NULL, methods);
}
