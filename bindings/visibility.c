// Who may use a type or a member, in C#'s words.
#include "bindings/core.h"

#include "bindings/item.h"
#include "metadata/resolve.h"

// In the order of a member's access bits (ECMA-335 II.23.1.10), so that a later one is no narrower.
typedef enum { COMPILER_ONLY, PRIVATE, PRIVATE_PROTECTED, INTERNAL, PROTECTED, PROTECTED_INTERNAL, PUBLIC } Access;

static Access member_access(const Module *module, Column flags, Token member) {
  uint32_t access = module_cell(module, flags, member) & MEMBER_ACCESS;
  return access > PUBLIC ? COMPILER_ONLY : access;
}

static Access access_of(Item item) {
  // By a type's visibility bits (II.23.1.15).
  static const Access of_types[] = {INTERNAL,          PUBLIC, PUBLIC, PRIVATE, PROTECTED, INTERNAL, PRIVATE_PROTECTED,
                                    PROTECTED_INTERNAL};
  switch (token_table(item.token)) {
  case TABLE_TYPEDEF: return of_types[module_cell(item.module, TYPEDEF_FLAGS, item.token) & TYPE_VISIBILITY];
  case TABLE_FIELD: return member_access(item.module, FIELD_FLAGS, item.token);
  case TABLE_METHOD: return member_access(item.module, METHOD_FLAGS, item.token);
  default: break;
  }
  Access widest = COMPILER_ONLY;
  FOR_EACH_ROW (row, module_rows_of(item.module, SEMANTICS_ASSOCIATION, item.token)) {
    Access access = member_access(item.module, METHOD_FLAGS, module_token(item.module, SEMANTICS_METHOD, row));
    widest = access > widest ? access : widest;
  }
  return widest;
}

static int get_visibility(lua_State *L) {
  static const char *const words[] = {
      "private", "private", "private protected", "internal", "protected", "protected internal", "public"};
  return push_text(L, words[access_of(item_check(L, 1, TABLE_NONE)->item)]);
}

static int get_is_visible(lua_State *L) {
  for (Item item = item_check(L, 1, TABLE_NONE)->item; item.token; item = item_owner(item)) {
    Access access = access_of(item);
    bool is_owner_sealed = module_cell(item.module, TYPEDEF_FLAGS, item_owner(item).token) & TYPE_SEALED;
    if (access < PROTECTED || (access < PUBLIC && is_owner_sealed)) return push_boolean(L, false);
  }
  return push_boolean(L, true);
}

void bind_visibility(lua_State *L) {
  static const char *const classes[] = {"pgolua.type", "pgolua.field", "pgolua.method", "pgolua.property",
                                        "pgolua.event"};
  static const luaL_Reg getters[] = {{"visibility", get_visibility}, {"is_visible", get_is_visible}, {NULL, NULL}};
  for (size_t i = 0; i < COUNT_OF(classes); i++) class_extend(L, classes[i], getters, NULL);
}
