#include "bindings/native.h"

#include "bindings/core.h"
#include "bindings/item.h"
#include "bindings/mcmap.h"
#include "bindings/profile.h"

// A table with weak keys, from each handle to its methods: their tables by number, and their numbers by table.
#define METHODS "pgolua.code.methods"

static void release(Owner *owner) { codemap_free(((CodeHandle *)owner)->code); }

CodeHandle *code_new(lua_State *L, int program, const char *kind) {
  program = lua_absindex(L, program);
  ProgramHandle *parent = program_check(L, program);
  CodeHandle *handle = owner_new(L, CODE_CLASS, sizeof *handle, program, release);
  handle->program = parent;
  handle->kind = kind;
  lua_getfield(L, LUA_REGISTRYINDEX, METHODS);
  lua_pushvalue(L, -2);
  lua_newtable(L);
  set_weak(L, "kv");
  lua_rawset(L, -3);
  lua_pop(L, 1);
  return handle;
}

CodeHandle *code_check(lua_State *L, int index) { return owner_check(L, index, CODE_CLASS); }

static void push_method_table(lua_State *L, int index) {
  lua_getfield(L, LUA_REGISTRYINDEX, METHODS);
  lua_pushvalue(L, index);
  if (lua_rawget(L, -2) != LUA_TTABLE) luaL_error(L, "attempt to use a closed code");
  lua_remove(L, -2);
}

static int describe_method(lua_State *L) {
  get_field(L, 1, "name");
  return 1;
}

void code_push_method(lua_State *L, int index, uint32_t number) {
  CodeHandle *handle = code_check(L, index);
  push_method_table(L, lua_absindex(L, index));
  if (lua_rawgeti(L, -1, number) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_createtable(L, 0, 4);
    luaL_setmetatable(L, "pgolua.code.method");
    CodeMethod method = handle->code->source.method(handle->code->source.state, number, program_text(handle->program));
    program_push_text(L, handle->program);
    set_field(L, "name");
    if (method.token) set_integer(L, "token", method.token);
    set_text(L, "assembly", method.assembly);
    item_push(L, handle->program, method.definition);
    set_field(L, "definition");
    lua_pushvalue(L, -1);
    lua_rawseti(L, -3, number);
    lua_pushvalue(L, -1);
    lua_pushinteger(L, number);
    lua_rawset(L, -4);
  }
  lua_remove(L, -2);
}

uint32_t code_check_body(lua_State *L, const CodeHandle *handle, int index) {
  lua_Integer number = luaL_checkinteger(L, index);
  luaL_argcheck(L, number >= 1 && number <= handle->code->source.body_count, index, "there is no such body");
  return (uint32_t)number - 1;
}

static int body(lua_State *L) {
  CodeHandle *handle = code_check(L, 1);
  uint32_t index = code_check_body(L, handle, 2);
  CodeBody found = handle->code->source.body(handle->code->source.state, index);
  lua_createtable(L, 0, 5);
  set_integer(L, "number", index + 1);
  set_integer(L, "address", (lua_Integer)found.address);
  set_integer(L, "size", found.size);
  if (found.cold_size) set_integer(L, "cold_address", (lua_Integer)found.cold_address);
  if (found.cold_size) set_integer(L, "cold_size", found.cold_size);
  set_text(L, "tier", found.tier);
  code_push_method(L, 1, found.method);
  set_field(L, "method");
  return 1;
}

static int map(lua_State *L) {
  CodeHandle *handle = code_check(L, 1);
  CodeMap *code = handle->code;
  uint32_t index = code_check_body(L, handle, 2);
  const uint32_t *words = codemap_words(code, index, program_error(handle->program));
  if (!words) return program_raise(L, handle->program);
  uint32_t count = mcmap_view(words, 0).word_count, *copy = mcmap_new(L, count);
  // A finalizer may have moved the pool meanwhile.
  memcpy(copy, code->pool.items + code->positions[index], count * sizeof *copy);
  const McMap *view = mcmap_seal(L, code->source.body(code->source.state, index).method);
  lua_newtable(L);
  for (uint32_t node = 0; node < view->node_count; node++) {
    uint32_t method = mcmap_node(view, node).method;
    code_push_method(L, 1, method);
    lua_rawseti(L, -2, method);
  }
  lua_setiuservalue(L, -2, 1);
  return 1;
}

static int lookup(lua_State *L) {
  CodeHandle *handle = code_check(L, 1);
  uint64_t address = (uint64_t)luaL_checkinteger(L, 2);
  Error *error = program_error(handle->program);
  CodePlace place;
  if (!codemap_find(handle->code, address, &place, error))
    return error_failed(error) ? program_raise(L, handle->program) : push_text(L, NULL);
  push_integer(L, place.body + 1);
  push_integer(L, place.offset);
  mcmap_push_il(L, place.entry.il_offset);
  push_integer(L, place.entry.node);
  return 4;
}

static int sizes(lua_State *L) {
  CodeHandle *handle = code_check(L, 1);
  McSizes totals = {.header_bytes = codemap_index_bytes(handle->code)};
  if (!codemap_measure(handle->code, &totals, program_error(handle->program))) return program_raise(L, handle->program);
  return mcmap_push_sizes(L, &totals);
}

static int add_to_profile(lua_State *L) {
  const CodeSource *source = &code_check(L, 1)->code->source;
  Profile *profile = profile_check(L, 2)->profile;
  push_method_table(L, 1);
  lua_pushvalue(L, 3);
  luaL_argcheck(L, lua_istable(L, 3) && lua_rawget(L, -2) == LUA_TNUMBER, 3, "a method of this code was expected");
  Id id = source->intern(source->state, (uint32_t)lua_tointeger(L, -1), profile);
  return entry_push(L, 2, id ? profile_add(profile, id) : NULL);
}

static int get_kind(lua_State *L) { return push_text(L, code_check(L, 1)->kind); }
static int get_path(lua_State *L) { return push_text(L, code_check(L, 1)->code->source.path); }
static int get_count(lua_State *L) { return push_integer(L, code_check(L, 1)->code->source.body_count); }
static int get_mapped(lua_State *L) { return push_integer(L, code_check(L, 1)->code->mapped); }

static int get_program(lua_State *L) {
  code_check(L, 1);
  lua_getiuservalue(L, 1, 1);
  return 1;
}

static int describe(lua_State *L) {
  CodeHandle *handle = luaL_checkudata(L, 1, CODE_CLASS);
  if (handle->owner.closed) return push_text(L, "code (closed)");
  lua_pushfstring(L, "code of %s (%I bodies)", handle->code->source.path, (lua_Integer)handle->code->source.body_count);
  return 1;
}

void bind_native(lua_State *L) {
  static const luaL_Reg getters[] = {{"kind", get_kind},     {"path", get_path},       {"count", get_count},
                                     {"mapped", get_mapped}, {"program", get_program}, {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"body", body},           {"map", map}, {"lookup", lookup}, {"sizes", sizes}, {"add_to_profile", add_to_profile},
      {"__tostring", describe}, {NULL, NULL}};
  owner_define(L, CODE_CLASS);
  class_extend(L, CODE_CLASS, getters, methods);
  luaL_newmetatable(L, "pgolua.code.method");
  lua_pushcfunction(L, describe_method);
  set_field(L, "__tostring");
  luaL_getsubtable(L, LUA_REGISTRYINDEX, METHODS);
  set_weak(L, "k");
  lua_pop(L, 2);
  bind_native_image(L);
  bind_native_lines(L);
  bind_mcmap(L);
  bind_mcmap_builder(L);
}
