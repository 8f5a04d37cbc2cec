#include "bindings/attribute.h"

#include "bindings/item.h"
#include "bindings/value.h"
#include "metadata/attribute.h"
#include "metadata/names.h"

static void push_argument(lua_State *L, ProgramHandle *program, const AttributeValue *value) {
  luaL_checkstack(L, LUA_MINSTACK, "an attribute nests too deeply");
  if (value->is_null) {
    value_push_null(L);
  } else if (value->element == ELEMENT_SZARRAY) {
    lua_createtable(L, (int)value->count, 0);
    for (uint32_t i = 0; i < value->count; i++) {
      push_argument(L, program, &value->items[i]);
      lua_rawseti(L, -2, i + 1);
    }
  } else if (value->text.data) {
    push_bytes(L, value->text);
  } else if (value->element == ELEMENT_R4 || value->element == ELEMENT_R8) {
    lua_pushnumber(L, value->real);
  } else {
    value_push_integer(L, program, value->integer, value->element);
  }
}

static void set_arguments(lua_State *L, ProgramHandle *program, const AttributeArguments *arguments) {
  push_argument(
      L, program,
      &(AttributeValue){.element = ELEMENT_SZARRAY, .count = arguments->fixed_count, .items = arguments->values});
  set_field(L, "arguments");
  lua_newtable(L);
  for (uint32_t i = arguments->fixed_count; i < arguments->count; i++) {
    push_bytes(L, arguments->values[i].name);
    push_argument(L, program, &arguments->values[i]);
    lua_rawset(L, -3);
  }
  set_field(L, "named");
}

static void append_attribute(lua_State *L, ProgramHandle *program, Module *module, Token attribute) {
  lua_createtable(L, 0, 5);
  set_integer(L, "token", attribute);
  names_full(program_text(program), module, attribute_type(module, attribute));
  program_push_text(L, program);
  set_field(L, "full_name");
  Token parent = module_token(module, ATTRIBUTE_PARENT, attribute);
  item_push(L, program, (Item){module, token_table(parent) == TABLE_ASSEMBLY ? token_make(TABLE_MODULE, 1) : parent});
  set_field(L, "owner");
  ArenaMark mark = arena_mark(&program->scratch);
  AttributeArguments arguments;
  if (attribute_decode(module, attribute, &program->scratch, &arguments)) set_arguments(L, program, &arguments);
  arena_release(&program->scratch, mark);
  list_append(L);
}

static void append_attributes_of(lua_State *L, ProgramHandle *program, Item parent, const char *wanted) {
  FOR_EACH_ROW (attribute, module_rows_of(parent.module, ATTRIBUTE_PARENT, parent.token)) {
    Buffer *name = program_text(program);
    names_full(name, parent.module, attribute_type(parent.module, attribute));
    if (!wanted || bytes_are(buffer_view(name), wanted)) append_attribute(L, program, parent.module, attribute);
  }
}

int attributes_of_item(lua_State *L) {
  ItemHandle *handle = item_check(L, 1, TABLE_NONE);
  const char *wanted = luaL_optstring(L, 2, NULL);
  lua_newtable(L);
  if (token_table(handle->item.token) == TABLE_MODULE)
    append_attributes_of(L, handle->program, (Item){handle->item.module, token_make(TABLE_ASSEMBLY, 1)}, wanted);
  append_attributes_of(L, handle->program, handle->item, wanted);
  return push_iterator(L);
}

// Most modules never name the attribute, and have far fewer types than attributes.
static bool mentions(const Module *module, const char *space, const char *name) {
  FOR_EACH_ROW (type, module_rows(module, TABLE_TYPEREF))
    if (module_text(module, TYPEREF_NAME, type)[0] == name[0] && module_type_is(module, type, space, name)) return true;
  FOR_EACH_ROW (type, module_rows(module, TABLE_TYPEDEF))
    if (module_text(module, TYPEDEF_NAME, type)[0] == name[0] && module_type_is(module, type, space, name)) return true;
  return false;
}

int attributes_in_module(lua_State *L) {
  ItemHandle *handle = item_check(L, 1, TABLE_MODULE);
  const char *space = check_text(L, 2), *name = check_text(L, 3);
  Module *module = handle->item.module;
  lua_newtable(L);
  if (!mentions(module, space, name)) return push_iterator(L);
  FOR_EACH_ROW (attribute, module_rows(module, TABLE_ATTRIBUTE))
    if (attribute_is(module, attribute, space, name)) append_attribute(L, handle->program, module, attribute);
  return push_iterator(L);
}
