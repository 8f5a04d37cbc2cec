// Properties and events: both are a type and some accessors.
#include "bindings/core.h"

#include "bindings/signature.h"

static int push_accessor(lua_State *L, Table table, uint32_t semantics) {
  ItemHandle *handle = item_check(L, 1, table);
  Module *module = handle->item.module;
  FOR_EACH_ROW (row, module_rows_of(module, SEMANTICS_ASSOCIATION, handle->item.token))
    if (module_cell(module, SEMANTICS_KIND, row) & semantics)
      return item_push(L, handle->program, (Item){module, module_token(module, SEMANTICS_METHOD, row)});
  return push_text(L, NULL);
}

static int get_getter(lua_State *L) { return push_accessor(L, TABLE_PROPERTY, SEMANTICS_GETTER); }
static int get_setter(lua_State *L) { return push_accessor(L, TABLE_PROPERTY, SEMANTICS_SETTER); }
static int get_adder(lua_State *L) { return push_accessor(L, TABLE_EVENT, SEMANTICS_ADD); }
static int get_remover(lua_State *L) { return push_accessor(L, TABLE_EVENT, SEMANTICS_REMOVE); }
static int get_property_type(lua_State *L) { return signature_push_result(L, *item_check(L, 1, TABLE_PROPERTY)); }
static int get_parameters(lua_State *L) { return signature_push_parameters(L, *item_check(L, 1, TABLE_PROPERTY)); }

static int get_event_type(lua_State *L) {
  ItemHandle *event = item_check(L, 1, TABLE_EVENT);
  return signature_push_token(L, *event, module_token(event->item.module, EVENT_TYPE, event->item.token));
}

void bind_property(lua_State *L) {
  static const luaL_Reg property[] = {
      {"type", get_property_type},
      {"parameters", get_parameters},
      {"getter", get_getter},
      {"setter", get_setter},
      {NULL, NULL},
  };
  static const luaL_Reg event[] = {
      {"type", get_event_type}, {"adder", get_adder}, {"remover", get_remover}, {NULL, NULL}};
  item_define(L, TABLE_PROPERTY, property, NULL);
  item_define(L, TABLE_EVENT, event, NULL);
}
