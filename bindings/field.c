// The class of a field.
#include "bindings/core.h"

#include "bindings/signature.h"
#include "bindings/value.h"

static uint32_t flags(lua_State *L) {
  Item field = item_check(L, 1, TABLE_FIELD)->item;
  return module_cell(field.module, FIELD_FLAGS, field.token);
}

static int get_flags(lua_State *L) { return push_integer(L, flags(L)); }
static int get_is_public(lua_State *L) { return push_boolean(L, (flags(L) & MEMBER_ACCESS) == MEMBER_PUBLIC); }
static int get_is_static(lua_State *L) { return push_boolean(L, flags(L) & MEMBER_STATIC); }
static int get_is_readonly(lua_State *L) { return push_boolean(L, flags(L) & FIELD_INIT_ONLY); }
static int get_is_const(lua_State *L) { return push_boolean(L, flags(L) & FIELD_LITERAL); }
static int get_type(lua_State *L) { return signature_push_result(L, *item_check(L, 1, TABLE_FIELD)); }

static int get_value(lua_State *L) {
  ItemHandle *field = item_check(L, 1, TABLE_FIELD);
  const Module *module = field->item.module;
  Token row = rows_first(module_rows_of(module, CONSTANT_PARENT, field->item.token));
  if (!row) return push_text(L, NULL);
  Element element = module_cell(module, CONSTANT_TYPE, row) & UINT8_MAX;
  return value_push_stored(L, field->program, module_blob(module, CONSTANT_VALUE, row), element);
}

void bind_field(lua_State *L) {
  static const luaL_Reg getters[] = {
      {"flags", get_flags},         {"is_public", get_is_public},
      {"is_static", get_is_static}, {"is_readonly", get_is_readonly},
      {"is_const", get_is_const},   {"type", get_type},
      {"value", get_value},         {NULL, NULL},
  };
  item_define(L, TABLE_FIELD, getters, NULL);
}
