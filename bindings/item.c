#include "bindings/item.h"

#include "bindings/attribute.h"
#include "metadata/names.h"
#include "metadata/resolve.h"

static const char *const classes[TABLE_COUNT] = {
    [TABLE_MODULE] = "pgolua.module", [TABLE_TYPEDEF] = "pgolua.type",      [TABLE_FIELD] = "pgolua.field",
    [TABLE_METHOD] = "pgolua.method", [TABLE_PROPERTY] = "pgolua.property", [TABLE_EVENT] = "pgolua.event",
};

int item_push(lua_State *L, ProgramHandle *program, Item item) {
  if (!item.module || !module_has(item.module, item.token) || !classes[token_table(item.token)])
    return push_text(L, NULL);
  lua_Integer key = (lua_Integer)item_key(item);
  program_push_items(L, program);
  if (lua_rawgeti(L, -1, key) == LUA_TNIL) {
    lua_pop(L, 1);
    ItemHandle *handle = class_new(L, classes[token_table(item.token)], sizeof *handle, 2);
    *handle = (ItemHandle){program, item};
    lua_rawgeti(L, -2, 0);
    lua_setiuservalue(L, -2, ITEM_PROGRAM);
    lua_pushvalue(L, -1);
    lua_rawseti(L, -3, key);
  }
  lua_remove(L, -2);
  return 1;
}

// The metatables of items are marked under the address of `classes`.
static ItemHandle *test_item(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) return NULL;
  bool marked = lua_rawgetp(L, -1, classes) != LUA_TNIL;
  lua_pop(L, 2);
  return marked ? lua_touserdata(L, index) : NULL;
}

ItemHandle *item_check(lua_State *L, int index, Table table) {
  ItemHandle *handle = test_item(L, index);
  if (!handle || (table != TABLE_NONE && token_table(handle->item.token) != table))
    luaL_typeerror(L, index, table == TABLE_NONE ? "module, type or member" : classes[table]);
  else if (handle->program->owner.closed)
    luaL_error(L, "attempt to use a closed program");
  return handle;
}

Item item_check_in(lua_State *L, int index, Table table, const ProgramHandle *program) {
  ItemHandle *handle = item_check(L, index, table);
  if (handle->program != program) luaL_error(L, "attempt to use an item of another program");
  return handle->item;
}

int item_push_found(lua_State *L, ProgramHandle *program, Module *module) {
  lua_createtable(L, (int)program->tokens.count, 0);
  for (uint32_t i = 0; i < program->tokens.count; i++) {
    item_push(L, program, (Item){module, program->tokens.items[i]});
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

Table kind_check(lua_State *L, int index) {
  static const char *const kinds[] = {"type", "field", "method", "property", "event", NULL};
  static const Table tables[] = {TABLE_TYPEDEF, TABLE_FIELD, TABLE_METHOD, TABLE_PROPERTY, TABLE_EVENT};
  return tables[luaL_checkoption(L, index, NULL, kinds)];
}

Glob glob_check(lua_State *L, int index) {
  static const Bytes anything[] = {{(const uint8_t *)"", 0}, {(const uint8_t *)"", 0}};
  if (lua_isnil(L, index)) return (Glob){anything, 2};
  bool is_list = lua_istable(L, index);
  size_t count = is_list ? lua_rawlen(L, index) : 1;
  luaL_argcheck(L, count > 0 && count <= UINT16_MAX, index, "a name or a list of pieces was expected");
  Bytes *pieces = lua_newuserdatauv(L, count * sizeof *pieces, 0);
  for (size_t i = 0; i < count; i++) {
    if (is_list)
      lua_rawgeti(L, index, (lua_Integer)i + 1);
    else
      lua_pushvalue(L, index);
    luaL_argcheck(L, lua_type(L, -1) == LUA_TSTRING, index, "a name or a list of pieces was expected");
    pieces[i].data = (const uint8_t *)lua_tolstring(L, -1, &pieces[i].size);
    lua_pop(L, 1);
  }
  return (Glob){pieces, (uint32_t)count};
}

static int get_kind(lua_State *L) {
  return push_text(L, strchr(classes[token_table(item_check(L, 1, TABLE_NONE)->item.token)], '.') + 1);
}

static int get_token(lua_State *L) { return push_integer(L, item_check(L, 1, TABLE_NONE)->item.token); }

static int get_name(lua_State *L) {
  Item item = item_check(L, 1, TABLE_NONE)->item;
  switch (token_table(item.token)) {
  case TABLE_MODULE: return push_text(L, item.module->name);
  case TABLE_TYPEDEF: return push_text(L, module_type_name(item.module, item.token).name);
  default: return push_text(L, module_member_name(item.module, item.token));
  }
}

static int get_module(lua_State *L) {
  ItemHandle *handle = item_check(L, 1, TABLE_NONE);
  return module_push(L, handle->program, handle->item.module);
}

static int get_program(lua_State *L) {
  item_check(L, 1, TABLE_NONE);
  lua_getiuservalue(L, 1, ITEM_PROGRAM);
  return 1;
}

static int get_declaring_type(lua_State *L) {
  ItemHandle *handle = item_check(L, 1, TABLE_NONE);
  return item_push(L, handle->program, item_owner(handle->item));
}

static int get_generic_parameters(lua_State *L) {
  Item item = item_check(L, 1, TABLE_NONE)->item;
  lua_newtable(L);
  if (token_table(item.token) != TABLE_TYPEDEF && token_table(item.token) != TABLE_METHOD) return 1;
  FOR_EACH_ROW (row, module_rows_of(item.module, GENERICPARAM_OWNER, item.token)) {
    push_text(L, module_text(item.module, GENERICPARAM_NAME, row));
    list_append(L);
  }
  return 1;
}

static int describe(lua_State *L) {
  ItemHandle *handle = test_item(L, 1);
  luaL_argexpected(L, handle, 1, "module, type or member");
  uint32_t table = token_table(handle->item.token);
  if (handle->program->owner.closed) {
    lua_pushfstring(L, "%s (closed)", strchr(classes[table], '.') + 1);
    return 1;
  }
  if (table == TABLE_MODULE) return get_name(L);
  names_definition(program_text(handle->program), handle->item);
  return program_push_text(L, handle->program);
}

static int equal(lua_State *L) {
  ItemHandle *left = test_item(L, 1), *right = test_item(L, 2);
  return push_boolean(L, left && right && left->program == right->program && item_equal(left->item, right->item));
}

void item_define(lua_State *L, Table table, const luaL_Reg *getters, const luaL_Reg *methods) {
  static const luaL_Reg shared_getters[] = {
      {"kind", get_kind},
      {"token", get_token},
      {"name", get_name},
      {"module", get_module},
      {"program", get_program},
      {"declaring_type", get_declaring_type},
      {"generic_parameters", get_generic_parameters},
      {NULL, NULL},
  };
  static const luaL_Reg shared_methods[] = {
      {"attributes", attributes_of_item}, {"__tostring", describe}, {"__eq", equal}, {NULL, NULL}};
  class_extend(L, classes[table], shared_getters, shared_methods);
  class_extend(L, classes[table], getters, methods);
  luaL_getmetatable(L, classes[table]);
  lua_pushboolean(L, true);
  lua_rawsetp(L, -2, classes);
  lua_pop(L, 1);
}
