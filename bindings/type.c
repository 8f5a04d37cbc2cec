// The class of a type.
#include "bindings/core.h"

#include "bindings/signature.h"
#include "metadata/names.h"
#include "metadata/resolve.h"

static Item self(lua_State *L) { return item_check(L, 1, TABLE_TYPEDEF)->item; }

static uint32_t flags(lua_State *L) {
  Item type = self(L);
  return module_cell(type.module, TYPEDEF_FLAGS, type.token);
}

static int get_flags(lua_State *L) { return push_integer(L, flags(L)); }
static int get_is_interface(lua_State *L) { return push_boolean(L, flags(L) & TYPE_INTERFACE); }
static int get_is_abstract(lua_State *L) { return push_boolean(L, flags(L) & TYPE_ABSTRACT); }
static int get_is_sealed(lua_State *L) { return push_boolean(L, flags(L) & TYPE_SEALED); }
static int get_is_enum(lua_State *L) { return push_boolean(L, type_is_enum(self(L))); }
static int get_is_value_type(lua_State *L) { return push_boolean(L, type_is_value_type(self(L))); }

static int get_is_public(lua_State *L) {
  uint32_t visibility = flags(L) & TYPE_VISIBILITY;
  return push_boolean(L, visibility == TYPE_PUBLIC || visibility == TYPE_NESTED_PUBLIC);
}

static int get_namespace(lua_State *L) {
  Item type = self(L);
  return push_text(L, module_type_name(type.module, type.token).space);
}

static int get_full_name(lua_State *L) {
  ItemHandle *type = item_check(L, 1, TABLE_TYPEDEF);
  names_full(program_text(type->program), type->item.module, type->item.token);
  return program_push_text(L, type->program);
}

static int get_base(lua_State *L) {
  ItemHandle *type = item_check(L, 1, TABLE_TYPEDEF);
  return signature_push_token(L, *type, module_token(type->item.module, TYPEDEF_EXTENDS, type->item.token));
}

static int get_interfaces(lua_State *L) {
  ItemHandle *type = item_check(L, 1, TABLE_TYPEDEF);
  lua_newtable(L);
  FOR_EACH_ROW (row, module_rows_of(type->item.module, INTERFACEIMPL_CLASS, type->item.token)) {
    signature_push_token(L, *type, module_token(type->item.module, INTERFACEIMPL_INTERFACE, row));
    list_append(L);
  }
  return 1;
}

static int nested_types(lua_State *L) {
  ItemHandle *type = item_check(L, 1, TABLE_TYPEDEF);
  Item nested = {type->item.module, 0};
  lua_newtable(L);
  while ((nested.token = module_next_nested(nested.module, type->item.token, nested.token)) != 0) {
    item_push(L, type->program, nested);
    list_append(L);
  }
  return push_iterator(L);
}

static int search(lua_State *L) {
  lua_settop(L, 3);
  ItemHandle *type = item_check(L, 1, TABLE_TYPEDEF);
  Table table = kind_check(L, 2);
  luaL_argcheck(L, table != TABLE_TYPEDEF, 2, "a kind of member was expected");
  Glob names = glob_check(L, 3);
  type->program->tokens.count = 0;
  search_members(type->item.module, type->item.token, table, names, &type->program->tokens);
  return item_push_found(L, type->program, type->item.module);
}

void bind_type(lua_State *L) {
  static const luaL_Reg getters[] = {
      {"namespace", get_namespace}, {"full_name", get_full_name},       {"flags", get_flags},
      {"is_public", get_is_public}, {"is_interface", get_is_interface}, {"is_abstract", get_is_abstract},
      {"is_sealed", get_is_sealed}, {"is_enum", get_is_enum},           {"is_value_type", get_is_value_type},
      {"base", get_base},           {"interfaces", get_interfaces},     {NULL, NULL},
  };
  static const luaL_Reg methods[] = {{"nested_types", nested_types}, {"search", search}, {NULL, NULL}};
  item_define(L, TABLE_TYPEDEF, getters, methods);
}
