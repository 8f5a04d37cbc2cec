#include "bindings/core.h"

#include "bindings/counters.h"
#include "bindings/item.h"
#include "il/census.h"
#include "os/text.h"

// A weak table from each program's address to its table of items, whose entry 0 is the program.
#define PROGRAMS "pgolua.programs"

ProgramHandle *program_check(lua_State *L, int index) { return owner_check(L, index, PROGRAM_CLASS); }

void program_push_items(lua_State *L, ProgramHandle *program) {
  lua_getfield(L, LUA_REGISTRYINDEX, PROGRAMS);
  // Only a finalizer can hold a program that the collector has already taken out of the table.
  if (lua_rawgetp(L, -1, program) != LUA_TTABLE) luaL_error(L, "attempt to use a closed program");
  lua_remove(L, -2);
}

void program_push(lua_State *L, ProgramHandle *program) {
  program_push_items(L, program);
  lua_rawgeti(L, -1, 0);
  lua_remove(L, -2);
}

void program_abandon_all(lua_State *L) {
  if (lua_getfield(L, LUA_REGISTRYINDEX, PROGRAMS) == LUA_TTABLE)
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) owner_abandon(lua_touserdata(L, -2));
  lua_pop(L, 1);
}

Buffer *program_text(ProgramHandle *program) {
  program->text.size = 0;
  return &program->text;
}

int program_push_text(lua_State *L, ProgramHandle *program) {
  lua_pushlstring(L, (const char *)program->text.data, program->text.size);
  return 1;
}

int program_push_utf16(lua_State *L, ProgramHandle *program, Bytes utf16) {
  Buffer *text = program_text(program);
  return !utf16.size || text_to_utf8(utf16, text) ? program_push_text(L, program) : push_text(L, NULL);
}

Error *program_error(ProgramHandle *program) {
  error_clear(&program->error);
  return &program->error;
}

int program_raise(lua_State *L, ProgramHandle *program) {
  lua_pushstring(L, program->error.message);
  return lua_error(L);
}

static void release(Owner *owner) {
  ProgramHandle *handle = (ProgramHandle *)owner;
  program_free(handle->program);
  arena_free(&handle->scratch);
  buffer_free(&handle->text);
  VECTOR_FREE(handle->tokens);
  program_forget_graph(handle);
  name_index_free(&handle->names);
  VECTOR_FREE(handle->named);
  VECTOR_FREE(handle->links);
  VECTOR_FREE(handle->relatives);
  error_clear(&handle->error);
}

uint32_t check_jobs(lua_State *L, int index) {
  lua_Integer jobs = luaL_optinteger(L, index, 0);
  luaL_argcheck(L, jobs >= 0, index, "a count of jobs cannot be negative");
  return jobs < POOL_MAX_WORKERS ? (uint32_t)jobs : POOL_MAX_WORKERS;
}

static int new_program(lua_State *L) {
  uint32_t jobs = check_jobs(L, 1);
  ProgramHandle *handle = owner_new(L, PROGRAM_CLASS, sizeof *handle, 0, release);
  lua_getfield(L, LUA_REGISTRYINDEX, PROGRAMS);
  lua_newtable(L);
  set_weak(L, "v");
  lua_pushvalue(L, -3);
  lua_rawseti(L, -2, 0);
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, -4, 1);
  lua_rawsetp(L, -2, handle);
  lua_pop(L, 1);
  handle->program = program_new(jobs, counters_of(L));
  return 1;
}

static int add(lua_State *L) {
  ProgramHandle *handle = program_check(L, 1);
  const char *path = check_text(L, 2), *name = lua_isnoneornil(L, 3) ? NULL : check_text(L, 3);
  if (handle->planned) return luaL_error(L, "a program takes no more files once it has a plan");
  return push_integer(L, program_add(handle->program, path, name, lua_toboolean(L, 4)) + 1);
}

static int has(lua_State *L) {
  ProgramHandle *handle = program_check(L, 1);
  return push_boolean(L, program_find_file(handle->program, bytes_of_text(check_text(L, 2))) != UINT32_MAX);
}

static int open_file(lua_State *L) {
  ProgramHandle *handle = program_check(L, 1);
  lua_Integer number = luaL_checkinteger(L, 2);
  luaL_argcheck(L, number >= 1 && number <= handle->program->files.count, 2, "the program has no such file");
  const ProgramFile *file = handle->program->files.items[number - 1];
  Module *module = program_module(handle->program, (uint32_t)number - 1);
  module_push(L, handle, module);
  return module ? 1 : 1 + push_text(L, file->error.message) + push_boolean(L, file->is_native);
}

static int open_shipping(lua_State *L) {
  program_open_shipping(program_check(L, 1)->program);
  return 0;
}

static int iterate_modules(lua_State *L, bool shipping) {
  ProgramHandle *handle = program_check(L, 1);
  lua_newtable(L);
  for (uint32_t i = 0; i < handle->program->files.count; i++) {
    const ProgramFile *file = handle->program->files.items[i];
    if (file->ships != shipping || (!shipping && !file->key)) continue;
    module_push(L, handle, program_module(handle->program, i));
    list_append(L);
  }
  return push_iterator(L);
}

static int modules(lua_State *L) { return iterate_modules(L, true); }
static int references(lua_State *L) { return iterate_modules(L, false); }

static int find_module(lua_State *L) {
  ProgramHandle *handle = program_check(L, 1);
  return module_push(L, handle, program_find_module(handle->program, bytes_of_text(check_text(L, 2))));
}

static void push_census(lua_State *L, const IlCensus *census) {
  lua_createtable(L, 0, 7);
  set_integer(L, "types", (lua_Integer)census->types);
  set_integer(L, "methods", (lua_Integer)census->methods);
  set_integer(L, "bodies", (lua_Integer)census->bodies);
  set_integer(L, "il_bytes", (lua_Integer)census->il_bytes);
  set_integer(L, "instructions", (lua_Integer)census->instructions);
  set_integer(L, "regions", (lua_Integer)census->regions);
  set_integer(L, "blocks", (lua_Integer)census->blocks);
  if (census->invalid_bodies) set_integer(L, "invalid_bodies", (lua_Integer)census->invalid_bodies);
}

static int census(lua_State *L) {
  ProgramHandle *handle = program_check(L, 1);
  uint32_t count;
  Module **chosen = module_check_list(L, 2, handle, &count);
  IlCensus *censuses = lua_newuserdatauv(L, count * sizeof *censuses, 0);
  if (!il_census(handle->program->pool, chosen, count, censuses, program_error(handle)))
    return program_raise(L, handle);
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    push_census(L, &censuses[i]);
    list_append(L);
  }
  return 1;
}

static int get_jobs(lua_State *L) { return push_integer(L, pool_size(program_check(L, 1)->program->pool)); }

static int describe(lua_State *L) {
  ProgramHandle *handle = luaL_checkudata(L, 1, PROGRAM_CLASS);
  if (handle->owner.closed) return push_text(L, "program (closed)");
  lua_pushfstring(L, "program (%I files)", (lua_Integer)handle->program->files.count);
  return 1;
}

void bind_program(lua_State *L) {
  static const luaL_Reg getters[] = {{"jobs", get_jobs}, {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"add", add},
      {"has", has},
      {"open", open_file},
      {"open_shipping", open_shipping},
      {"modules", modules},
      {"references", references},
      {"census", census},
      {"find_module", find_module},
      {"__tostring", describe},
      {NULL, NULL},
  };
  owner_define(L, PROGRAM_CLASS);
  class_extend(L, PROGRAM_CLASS, getters, methods);
  if (lua_getfield(L, LUA_REGISTRYINDEX, PROGRAMS) == LUA_TNIL) {
    lua_newtable(L);
    set_weak(L, "v");
    lua_setfield(L, LUA_REGISTRYINDEX, PROGRAMS);
  }
  lua_pop(L, 1);
  lua_pushcfunction(L, new_program);
  set_field(L, "program");
}
