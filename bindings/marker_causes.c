// The methods of a marker that say what keeps each item, and what each retains.
#include "bindings/core.h"

#include "bindings/marker.h"
#include "size/retained.h"

#define WORK_CLASS "pgolua.retained_work"

// Holds the engine's memory while Lua may raise an error.
typedef struct {
  Owner owner;
  RetainedInput input;
  Retained result;
} Work;

static void release(Owner *owner) {
  Work *work = (Work *)owner;
  VECTOR_FREE(work->input.assemblies);
  VECTOR_FREE(work->input.files);
  VECTOR_FREE(work->input.conditions);
  retained_free(&work->result);
}

static MarkerHandle *check_reasons(lua_State *L) {
  MarkerHandle *handle = marker_check_done(L, 1);
  if (!handle->records_reasons) luaL_error(L, "the marker was made without records_reasons");
  return handle;
}

static int last_step(lua_State *L) {
  MarkerHandle *handle = check_reasons(L);
  uint32_t number = marker_last_step(handle->marker, item_check_in(L, 2, TABLE_NONE, handle->program));
  return number ? push_integer(L, number) : push_text(L, NULL);
}

static int step(lua_State *L) {
  MarkerHandle *handle = check_reasons(L);
  ChainStep found = marker_step(handle->marker, (uint32_t)luaL_checkinteger(L, 2));
  luaL_argcheck(L, found.item.module, 2, "no step has that number");
  lua_createtable(L, 0, 6);
  marker_set_item(L, handle->program, "item", found.item);
  marker_set_name(L, handle->program, "name", found.item);
  set_text(L, "reason", found.reason);
  set_integer(L, "cause", found.cause);
  if (found.before) set_integer(L, "before", found.before);
  return 1;
}

static int referrers(lua_State *L) {
  MarkerHandle *handle = check_reasons(L);
  Item item = item_check_in(L, 2, TABLE_NONE, handle->program);
  lua_Integer limit = luaL_optinteger(L, 3, LUA_MAXINTEGER);
  uint32_t count;
  const uint64_t *keys = marker_referrers(handle->marker, item, &count);
  lua_newtable(L);
  for (uint32_t i = 0; i < count && i < limit; i++) {
    item_push(L, handle->program, program_item(handle->program->program, keys[i]));
    list_append(L);
  }
  return 1 + push_integer(L, count);
}

static int foreign_uses(lua_State *L) {
  MarkerHandle *handle = check_reasons(L);
  uint32_t count;
  const ForeignUse *uses = marker_foreign_uses(handle->marker, &count);
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    lua_createtable(L, 0, 3);
    marker_set_item(L, handle->program, "item", uses[i].item);
    module_push(L, handle->program, uses[i].user);
    set_field(L, "user");
    list_append(L);
  }
  return 1;
}

// These read the table on top of the stack.
static uint64_t get_count(lua_State *L, const char *key, lua_Integer most) {
  lua_Integer count = get_field(L, -1, key) == LUA_TNIL ? 0 : luaL_checkinteger(L, -1);
  if (count < 0 || count > most) luaL_error(L, "the field %s is out of range", key);
  lua_pop(L, 1);
  return (uint64_t)count;
}

static Item get_item(lua_State *L, const char *key, Table table, const MarkerHandle *handle) {
  get_field(L, -1, key);
  Item item = item_check_in(L, -1, table, handle->program);
  lua_pop(L, 1);
  return item;
}

static void read_assembly(lua_State *L, const MarkerHandle *handle, RetainedInput *input) {
  WrittenAssembly assembly = {.module = get_item(L, "module", TABLE_MODULE, handle).module};
  assembly.bytes = get_count(L, "bytes", LUA_MAXINTEGER);
  assembly.native_bytes = get_count(L, "native_bytes", LUA_MAXINTEGER);
  assembly.package = (uint32_t)get_count(L, "package_number", UINT16_MAX);
  assembly.is_rewritten = get_boolean(L, -1, "is_rewritten");
  if (!assembly.module->ships) luaL_error(L, "%s does not ship", assembly.module->name);
  if (assembly.package > input->package_count) input->package_count = assembly.package;
  VECTOR_PUSH(input->assemblies, assembly);
}

static void read_file(lua_State *L, const MarkerHandle *handle, RetainedInput *input) {
  DependentFile file = {.row = get_item(L, "module", TABLE_MODULE, handle)};
  file.file = (uint32_t)get_count(L, "file", UINT32_MAX);
  file.bytes = get_count(L, "bytes", UINT32_MAX);
  Token token = (Token)get_count(L, "token", UINT32_MAX);
  if (token) file.row.token = token;
  VECTOR_PUSH(input->files, file);
}

static void read_condition(lua_State *L, const MarkerHandle *handle, RetainedInput *input) {
  CauseCondition condition = {.cause = (Cause)get_count(L, "cause", INT32_MAX)};
  if (get_field(L, -1, "item") != LUA_TNIL) condition.item = item_check_in(L, -1, TABLE_NONE, handle->program);
  lua_pop(L, 1);
  VECTOR_PUSH(input->conditions, condition);
}

// marker:retained(assemblies, files, conditions)
static int retained(lua_State *L) {
  static void (*const readers[])(lua_State *, const MarkerHandle *, RetainedInput *) = {read_assembly, read_file,
                                                                                        read_condition};
  MarkerHandle *handle = marker_check_done(L, 1);
  if (!handle->records_implications) return luaL_error(L, "the marker was made without records_implications");
  lua_settop(L, 4);
  Work *work = owner_new(L, WORK_CLASS, sizeof *work, 1, release);
  for (int list = 2; list <= 4; list++) {
    luaL_checktype(L, list, LUA_TTABLE);
    for (lua_Integer i = 1; lua_rawgeti(L, list, i) != LUA_TNIL; i++, lua_pop(L, 1))
      readers[list - 2](L, handle, &work->input);
    lua_pop(L, 1);
  }
  retained_measure(&work->result, handle->marker, &work->input);
  lua_createtable(L, (int)work->result.items.count, 0);
  lua_createtable(L, (int)work->result.items.count, 0);
  for (uint32_t i = 0; i < work->result.items.count; i++) {
    push_integer(L, (lua_Integer)work->result.items.items[i].bytes);
    lua_rawseti(L, -2, i + 1);
    item_push(L, handle->program, work->result.items.items[i].item);
    lua_rawseti(L, -3, i + 1);
  }
  lua_createtable(L, (int)work->input.package_count, 0);
  for (uint32_t package = 1; package <= work->input.package_count; package++) {
    push_integer(L, (lua_Integer)work->result.packages[package]);
    lua_rawseti(L, -2, package);
  }
  owner_close(L, &work->owner);
  return 3;
}

void bind_marker_causes(lua_State *L) {
  static const luaL_Reg methods[] = {{"last_step", last_step},       {"step", step},         {"referrers", referrers},
                                     {"foreign_uses", foreign_uses}, {"retained", retained}, {NULL, NULL}};
  owner_define(L, WORK_CLASS);
  class_extend(L, MARKER_CLASS, NULL, methods);
}
