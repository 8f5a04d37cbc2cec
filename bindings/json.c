// JSON through json-c. An object is a table whose metatable lists its keys in order; keys that the list lacks follow,
// sorted. A table without one is an object if it has string keys, else an array.
#include "bindings/core.h"

#include "base/sort.h"
#include "bindings/value.h"

#include <json-c/json.h>
#include <math.h>
#include <stdio.h>

#define DOCUMENT_CLASS "pgolua.json_document"
#define KEYS "json_keys"
// An integer past Lua's range is a table whose metatable holds its bits here.
#define UNSIGNED "json_unsigned"

enum { DEPTH_LIMIT = 64 };

// Holds json-c's memory while Lua may raise an error.
typedef struct {
  Owner owner;
  json_tokener *tokener;
  json_object *root;
} Document;

static void release(Owner *owner) {
  Document *document = (Document *)owner;
  if (document->tokener) json_tokener_free(document->tokener);
  json_object_put(document->root);
}

// Pops a value into the new metatable of the table below it.
static void mark_table(lua_State *L, const char *key) {
  lua_createtable(L, 0, 1);
  lua_insert(L, -2);
  set_field(L, key);
  lua_setmetatable(L, -2);
}

static void push_json(lua_State *L, json_object *value);

static void push_object(lua_State *L, json_object *object) {
  lua_newtable(L);
  lua_newtable(L);
  struct json_object_iterator at = json_object_iter_begin(object), end = json_object_iter_end(object);
  for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
    push_json(L, json_object_iter_peek_value(&at));
    lua_setfield(L, -3, json_object_iter_peek_name(&at));
    push_text(L, json_object_iter_peek_name(&at));
    list_append(L);
  }
  mark_table(L, KEYS);
}

static void push_json(lua_State *L, json_object *value) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  switch (json_object_get_type(value)) {
  case json_type_null: value_push_null(L); return;
  case json_type_boolean: push_boolean(L, json_object_get_boolean(value)); return;
  case json_type_double: lua_pushnumber(L, json_object_get_double(value)); return;
  case json_type_string: lua_pushlstring(L, json_object_get_string(value), json_object_get_string_len(value)); return;
  case json_type_object: push_object(L, value); return;
  case json_type_int:
    if (json_object_get_uint64(value) <= INT64_MAX) {
      push_integer(L, json_object_get_int64(value));
      return;
    }
    lua_newtable(L);
    push_integer(L, (lua_Integer)json_object_get_uint64(value));
    mark_table(L, UNSIGNED);
    return;
  case json_type_array:
    lua_newtable(L);
    for (size_t i = 0; i < json_object_array_length(value); i++) {
      push_json(L, json_object_array_get_idx(value, i));
      list_append(L);
    }
  }
}

// Gives the value, or nil, the reason and the position.
static int decode(lua_State *L) {
  size_t size;
  const char *text = luaL_checklstring(L, 1, &size);
  luaL_argcheck(L, size < INT32_MAX, 1, "the text is too long");
  Document *document = owner_new(L, DOCUMENT_CLASS, sizeof *document, 0, release);
  document->tokener = json_tokener_new_ex(DEPTH_LIMIT);
  document->root = json_tokener_parse_ex(document->tokener, text, (int)size + 1);
  enum json_tokener_error status = json_tokener_get_error(document->tokener);
  size_t end = json_tokener_get_parse_end(document->tokener);
  if (status == json_tokener_success && end < size) status = json_tokener_error_parse_unexpected;
  if (status != json_tokener_success)
    return push_text(L, NULL) + push_text(L, json_tokener_error_desc(status)) + push_integer(L, (lua_Integer)end + 1);
  push_json(L, document->root);
  owner_close(L, &document->owner);
  return 1;
}

// The shortest text that reads back as the same number.
static json_object *new_real(lua_State *L, double real) {
  if (!isfinite(real)) luaL_error(L, "JSON cannot hold the number %f", real);
  char text[32];
  for (int digits = 15; digits <= 17; digits++) {
    snprintf(text, sizeof text, "%.*g", digits, real);
    if (strtod(text, NULL) == real) break;
  }
  return strpbrk(text, ".e") ? json_object_new_double_s(real, text) : json_object_new_double(real);
}

static bool is_object(lua_State *L, int table) {
  int top = lua_gettop(L);
  bool found = luaL_getmetafield(L, table, KEYS) != LUA_TNIL;
  for (lua_pushnil(L); !found && lua_next(L, table); lua_pop(L, 1)) found = lua_type(L, -2) == LUA_TSTRING;
  lua_settop(L, top);
  return found;
}

// For the value on top of the stack. A container comes empty, so that it has an owner before it is filled.
static json_object *new_json(lua_State *L) {
  int index = lua_gettop(L);
  switch (lua_type(L, index)) {
  case LUA_TBOOLEAN: return json_object_new_boolean(lua_toboolean(L, index));
  case LUA_TSTRING: return json_object_new_string_len(lua_tostring(L, index), (int)lua_rawlen(L, index));
  case LUA_TNUMBER:
    return lua_isinteger(L, index) ? json_object_new_int64(lua_tointeger(L, index))
                                   : new_real(L, lua_tonumber(L, index));
  case LUA_TTABLE:
    if (luaL_getmetafield(L, index, UNSIGNED) != LUA_TNIL) {
      uint64_t bits = (uint64_t)lua_tointeger(L, -1);
      lua_pop(L, 1);
      return json_object_new_uint64(bits);
    }
    return is_object(L, index) ? json_object_new_object() : json_object_new_array();
  default:
    if (!value_is_null(L, index)) luaL_error(L, "JSON cannot hold a %s", luaL_typename(L, index));
    return NULL;
  }
}

static void fill(lua_State *L, json_object *container, int depth);

static void add_member(lua_State *L, int table, json_object *object, const char *key, int depth) {
  if (get_field(L, table, key) != LUA_TNIL && !json_object_object_get_ex(object, key, NULL)) {
    json_object *value = new_json(L);
    json_object_object_add(object, key, value);
    fill(L, value, depth + 1);
  }
  lua_pop(L, 1);
}

static int compare_keys(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void fill_object(lua_State *L, json_object *object, int depth) {
  int table = lua_gettop(L);
  if (luaL_getmetafield(L, table, KEYS) == LUA_TTABLE)
    for (lua_Integer i = 1; lua_rawgeti(L, -1, i) == LUA_TSTRING; i++, lua_pop(L, 1))
      add_member(L, table, object, lua_tostring(L, -1), depth);
  size_t capacity = 0, count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) capacity++;
  const char **keys = lua_newuserdatauv(L, capacity * sizeof *keys, 0);
  for (lua_pushnil(L); count < capacity && lua_next(L, table); lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TSTRING) luaL_error(L, "the keys of a JSON object must be strings");
    keys[count++] = lua_tostring(L, -2);
  }
  sort_items(keys, count, sizeof *keys, compare_keys);
  for (size_t i = 0; i < count; i++) add_member(L, table, object, keys[i], depth);
  lua_settop(L, table);
}

static void fill(lua_State *L, json_object *container, int depth) {
  if (depth > DEPTH_LIMIT)
    luaL_error(L, "the value nests too deeply for JSON, past the limit of %d, or holds itself", DEPTH_LIMIT);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (json_object_is_type(container, json_type_object)) fill_object(L, container, depth);
  if (!json_object_is_type(container, json_type_array)) return;
  for (lua_Integer i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
    json_object *value = new_json(L);
    json_object_array_add(container, value);
    fill(L, value, depth + 1);
  }
  lua_pop(L, 1);
}

static int encode(lua_State *L) {
  luaL_checkany(L, 1);
  Document *document = owner_new(L, DOCUMENT_CLASS, sizeof *document, 0, release);
  lua_pushvalue(L, 1);
  document->root = new_json(L);
  fill(L, document->root, 0);
  int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
  push_text(L, json_object_to_json_string_ext(document->root, style));
  owner_close(L, &document->owner);
  return 1;
}

static int object(lua_State *L) {
  lua_settop(L, 2);
  for (int i = 1; i <= 2; i++) {
    if (lua_isnil(L, i)) {
      lua_newtable(L);
      lua_replace(L, i);
    }
    luaL_checktype(L, i, LUA_TTABLE);
  }
  mark_table(L, KEYS);
  return 1;
}

void bind_json(lua_State *L) {
  static const luaL_Reg functions[] = {{"decode", decode}, {"encode", encode}, {"object", object}, {NULL, NULL}};
  owner_define(L, DOCUMENT_CLASS);
  luaL_newlib(L, functions);
  set_field(L, "json");
}
