// The class of a method.
#include "bindings/core.h"

#include "bindings/body.h"
#include "bindings/signature.h"

static Item self(lua_State *L) { return item_check(L, 1, TABLE_METHOD)->item; }

static uint32_t cell(lua_State *L, Column column) {
  Item method = self(L);
  return module_cell(method.module, column, method.token);
}

static int get_flags(lua_State *L) { return push_integer(L, cell(L, METHOD_FLAGS)); }
static int get_impl_flags(lua_State *L) { return push_integer(L, cell(L, METHOD_IMPL_FLAGS)); }
static int get_is_static(lua_State *L) { return push_boolean(L, cell(L, METHOD_FLAGS) & MEMBER_STATIC); }
static int get_is_virtual(lua_State *L) { return push_boolean(L, cell(L, METHOD_FLAGS) & METHOD_VIRTUAL); }
static int get_is_abstract(lua_State *L) { return push_boolean(L, cell(L, METHOD_FLAGS) & METHOD_ABSTRACT); }
static int get_type(lua_State *L) { return signature_push_result(L, *item_check(L, 1, TABLE_METHOD)); }

static int get_is_public(lua_State *L) {
  return push_boolean(L, (cell(L, METHOD_FLAGS) & MEMBER_ACCESS) == MEMBER_PUBLIC);
}

static int get_has_body(lua_State *L) {
  Item method = self(L);
  return push_boolean(L, il_has_body(method.module, method.token));
}

static int get_association(lua_State *L) {
  ItemHandle *method = item_check(L, 1, TABLE_METHOD);
  Module *module = method->item.module;
  return item_push(L, method->program, (Item){module, module_association(module, method->item.token)});
}

static int get_parameters(lua_State *L) {
  ItemHandle *method = item_check(L, 1, TABLE_METHOD);
  const Module *module = method->item.module;
  signature_push_parameters(L, *method);
  FOR_EACH_ROW (row, module_members(module, METHOD_PARAMS, method->item.token)) {
    if (lua_rawgeti(L, -1, module_cell(module, PARAM_SEQUENCE, row)) == LUA_TTABLE) {
      set_text(L, "name", module_text(module, PARAM_NAME, row));
      set_boolean(L, "is_out", module_cell(module, PARAM_FLAGS, row) & PARAM_OUT);
    }
    lua_pop(L, 1);
  }
  return 1;
}

// The flags of an ImplMap row (ECMA-335 II.23.1.8).
enum { NO_MANGLE = 0x1, CHAR_SET_SHIFT = 1, LAST_ERROR = 0x40, CONVENTION_SHIFT = 8 };

static int get_pinvoke(lua_State *L) {
  static const char *const char_sets[4] = {"none", "ansi", "unicode", "auto"};
  static const char *const conventions[8] = {NULL, "winapi", "cdecl", "stdcall", "thiscall", "fastcall"};
  lua_createtable(L, 0, 6);
  Item method = self(L);
  Token row = rows_first(module_rows_of(method.module, IMPLMAP_MEMBER, method.token));
  if (!row) return push_text(L, NULL);
  uint32_t flags = module_cell(method.module, IMPLMAP_FLAGS, row);
  const char *name = module_text(method.module, IMPLMAP_NAME, row);
  set_text(L, "library", module_text(method.module, MODULEREF_NAME, module_token(method.module, IMPLMAP_SCOPE, row)));
  set_text(L, "entry_point", *name ? name : module_member_name(method.module, method.token));
  set_text(L, "calling_convention", conventions[flags >> CONVENTION_SHIFT & 7]);
  set_text(L, "char_set", char_sets[flags >> CHAR_SET_SHIFT & 3]);
  set_boolean(L, "sets_last_error", flags & LAST_ERROR);
  set_boolean(L, "exact_spelling", flags & NO_MANGLE);
  return 1;
}

static int get_body(lua_State *L) {
  body_push(L, 1);
  return 1;
}

static int get_invalid_il(lua_State *L) {
  ItemHandle *handle = item_check(L, 1, TABLE_METHOD);
  if (!il_has_body(handle->item.module, handle->item.token)) return push_text(L, NULL);
  Arena *scratch = &handle->program->scratch;
  ArenaMark mark = arena_mark(scratch);
  IlFlowgraph graph;
  Error *error = program_error(handle->program);
  bool is_valid = il_flowgraph_read(handle->item, scratch, &graph, error);
  bool is_damaged = !is_valid && !il_body_decodes(handle->item, scratch);
  arena_release(scratch, mark);
  return is_damaged ? program_raise(L, handle->program) : push_text(L, is_valid ? NULL : error->cause);
}

// A method without a body has no blocks and no instructions.
static int iterate_body(lua_State *L, lua_CFunction iterate) {
  if (!body_push(L, 1)) {
    lua_newtable(L);
    return push_iterator(L);
  }
  lua_replace(L, 1);
  return iterate(L);
}

static int blocks(lua_State *L) { return iterate_body(L, body_blocks); }
static int instructions(lua_State *L) { return iterate_body(L, body_instructions); }

static int block_at(lua_State *L) {
  luaL_checkinteger(L, 2);
  if (!body_push(L, 1)) return 1;
  lua_replace(L, 1);
  return body_block_at(L);
}

void bind_method(lua_State *L) {
  static const luaL_Reg getters[] = {
      {"flags", get_flags},
      {"impl_flags", get_impl_flags},
      {"is_public", get_is_public},
      {"is_static", get_is_static},
      {"is_virtual", get_is_virtual},
      {"is_abstract", get_is_abstract},
      {"type", get_type},
      {"parameters", get_parameters},
      {"association", get_association},
      {"has_body", get_has_body},
      {"pinvoke", get_pinvoke},
      {"body", get_body},
      {"invalid_il", get_invalid_il},
      {NULL, NULL},
  };
  static const luaL_Reg methods[] = {
      {"blocks", blocks}, {"instructions", instructions}, {"block_at", block_at}, {NULL, NULL}};
  item_define(L, TABLE_METHOD, getters, methods);
}
