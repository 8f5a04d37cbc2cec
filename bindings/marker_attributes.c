// The methods of a marker that add attributes for the analysis, and remove them from the output.
#include "bindings/core.h"

#include "bindings/marker.h"
#include "bindings/value.h"

enum { ARGUMENT_NESTING_LIMIT = 16 };

static AttributeValue check_argument(lua_State *L, Arena *arena, int depth);

// Leaves room for `spare` more values after the list's own.
static AttributeValue *check_list(lua_State *L, int index, uint32_t spare, Arena *arena, int depth) {
  size_t count = lua_rawlen(L, index);
  if (depth > ARGUMENT_NESTING_LIMIT || count > UINT16_MAX) luaL_error(L, "an attribute's arguments are too large");
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  AttributeValue *values = ARENA_NEW(arena, AttributeValue, count + spare + 1);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    values[i] = check_argument(L, arena, depth + 1);
    lua_pop(L, 1);
  }
  return values;
}

// From the top of the stack. The table that holds the value keeps its text alive.
static AttributeValue check_argument(lua_State *L, Arena *arena, int depth) {
  AttributeValue value = {.element = ELEMENT_STRING};
  if (value_is_null(L, -1)) {
    value.is_null = true;
  } else if (lua_isboolean(L, -1)) {
    value = (AttributeValue){.element = ELEMENT_BOOLEAN, .integer = lua_toboolean(L, -1)};
  } else if (lua_isinteger(L, -1)) {
    value.integer = lua_tointeger(L, -1);
    value.element = value.integer == (int32_t)value.integer ? ELEMENT_I4 : ELEMENT_I8;
  } else if (lua_type(L, -1) == LUA_TNUMBER) {
    value = (AttributeValue){.element = ELEMENT_R8, .real = lua_tonumber(L, -1)};
  } else if (lua_type(L, -1) == LUA_TSTRING) {
    value.text.data = (const uint8_t *)lua_tolstring(L, -1, &value.text.size);
  } else if (!lua_istable(L, -1)) {
    luaL_error(L, "an attribute's argument cannot be %s", luaL_typename(L, -1));
  } else if (get_text(L, -1, "type")) {
    value = (AttributeValue){.element = ELEMENT_SYSTEM_TYPE, .text = bytes_of_text(get_text(L, -1, "type"))};
  } else {
    value = (AttributeValue){.element = ELEMENT_SZARRAY, .count = (uint32_t)lua_rawlen(L, -1)};
    value.items = check_list(L, lua_gettop(L), 0, arena, depth);
  }
  return value;
}

static AttributeArguments check_arguments(lua_State *L, int fixed, int named, Arena *arena) {
  luaL_checktype(L, fixed, LUA_TTABLE);
  luaL_checktype(L, named, LUA_TTABLE);
  luaL_argcheck(L, lua_rawlen(L, named) <= UINT16_MAX, named, "too many named arguments");
  uint32_t named_count = (uint32_t)lua_rawlen(L, named);
  AttributeValue *values = check_list(L, fixed, named_count, arena, 0);
  uint32_t fixed_count = (uint32_t)lua_rawlen(L, fixed);
  for (uint32_t i = 0; i < named_count; i++) {
    lua_rawgeti(L, named, i + 1);
    const char *name = get_text(L, -1, "name");
    luaL_argcheck(L, name, named, "each named argument needs a name");
    get_field(L, -1, "value");
    values[fixed_count + i] = check_argument(L, arena, 0);
    values[fixed_count + i].name = bytes_of_text(name);
    values[fixed_count + i].is_field = get_boolean(L, -2, "is_field");
    lua_pop(L, 2);
  }
  return (AttributeArguments){fixed_count, fixed_count + named_count, values};
}

// marker:add_attribute(target, parameter, namespace, name, arguments, named)
static int add_attribute(lua_State *L) {
  MarkerHandle *handle = marker_check_running(L, 1);
  Item target = item_check_in(L, 2, TABLE_NONE, handle->program);
  lua_Integer parameter = luaL_optinteger(L, 3, -1);
  bool suits =
      parameter == -1 || (parameter >= 0 && parameter <= UINT16_MAX && token_table(target.token) == TABLE_METHOD);
  luaL_argcheck(L, suits, 3, "not a method's parameter");
  const char *space = check_text(L, 4), *name = check_text(L, 5);
  if (token_table(target.token) == TABLE_MODULE) target.token = token_make(TABLE_ASSEMBLY, 1);
  Arena *scratch = &handle->program->scratch;
  ArenaMark mark = arena_mark(scratch);
  AttributeArguments arguments = check_arguments(L, 6, 7, scratch);
  reflection_add_attribute(marker_reflection(handle->marker), target, (int32_t)parameter, space, name, &arguments);
  arena_release(scratch, mark);
  return 0;
}

// marker:remove_attribute(definer, namespace, name, arguments)
static int remove_attribute(lua_State *L) {
  MarkerHandle *handle = marker_check_running(L, 1);
  const Module *definer = lua_isnil(L, 2) ? NULL : item_check_in(L, 2, TABLE_MODULE, handle->program).module;
  const char *space = check_text(L, 3), *name = check_text(L, 4);
  luaL_checktype(L, 5, LUA_TTABLE);
  Arena *scratch = &handle->program->scratch;
  ArenaMark mark = arena_mark(scratch);
  const AttributeValue *arguments = check_list(L, 5, 0, scratch, 0);
  marker_remove_attribute(handle->marker, definer, space, name, arguments, (uint32_t)lua_rawlen(L, 5));
  arena_release(scratch, mark);
  return 0;
}

void bind_marker_attributes(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"add_attribute", add_attribute}, {"remove_attribute", remove_attribute}, {NULL, NULL}};
  class_extend(L, MARKER_CLASS, NULL, methods);
}
