// The methods of a plan that turn it into files.
#include "bindings/core.h"

#include "bindings/plan.h"
#include "profile_files/ibc.h"

// From the table on top of the stack, which keeps the paths alive.
static Output check_output(lua_State *L, const ProgramHandle *program) {
  Output output = {
      .source = get_text(L, -1, "source"),
      .file = {.target = get_text(L, -1, "target"), .replaces = get_text(L, -1, "replaces")},
      .pdb_source = get_text(L, -1, "pdb_source"),
      .pdb = {.target = get_text(L, -1, "pdb_target"), .replaces = get_text(L, -1, "pdb_replaces")},
      .drop_symbols = get_boolean(L, -1, "drop_symbols"),
  };
  if (get_field(L, -1, "module") != LUA_TNIL) output.module = item_check_in(L, -1, TABLE_MODULE, program).module;
  lua_pop(L, 1);
  if (!output.module && !(output.source && output.file.target))
    luaL_error(L, "an output needs a module, or a source and a target");
  const char *obstacle = output.module ? plan_obstacle(output.module) : NULL;
  if (obstacle) luaL_error(L, "%s cannot be rewritten: %s", output.module->path, obstacle);
  return output;
}

static void push_result(lua_State *L, Output output) {
  lua_createtable(L, 0, 8);
  set_integer(L, "size", (lua_Integer)output.file.digest.size);
  set_integer(L, "pdb_size", (lua_Integer)output.pdb.digest.size);
  set_text(L, "hash", output.file.digest.hash[0] ? output.file.digest.hash : NULL);
  set_text(L, "pdb_hash", output.pdb.digest.hash[0] ? output.pdb.digest.hash : NULL);
  set_boolean(L, "is_unchanged", output.file.is_unchanged);
  set_boolean(L, "pdb_is_unchanged", output.pdb.is_unchanged);
  set_integer(L, "native_size", (lua_Integer)output.native_size);
  set_text(L, "warning", output.warning.message);
}

static int write_outputs(lua_State *L) {
  PlanHandle *handle = plan_check(L, 1);
  luaL_checktype(L, 2, LUA_TTABLE);
  plan_clear_outputs(handle);
  for (lua_Integer i = 1; lua_rawgeti(L, 2, i) != LUA_TNIL; i++) {
    Output output = check_output(L, handle->program);
    VECTOR_PUSH(handle->outputs, output);
    lua_pop(L, 1);
  }
  ResourceReviser reviser = ibc_reviser(handle->plan);
  if (!outputs_write(handle->plan, handle->outputs.items, handle->outputs.count, &reviser,
                     program_error(handle->program)))
    return program_raise(L, handle->program);
  lua_newtable(L);
  for (uint32_t i = 0; i < handle->outputs.count; i++) {
    push_result(L, handle->outputs.items[i]);
    list_append(L);
  }
  return 1;
}

static int spread_native_loss(lua_State *L) {
  PlanHandle *handle = plan_check(L, 1);
  uint32_t count, files = handle->plan->file_count;
  Module **modules = module_check_list(L, 2, handle->program, &count);
  bool *rewritten = memset(lua_newuserdatauv(L, files * sizeof *rewritten, 0), 0, files * sizeof *rewritten);
  const Module **because = memset(lua_newuserdatauv(L, files * sizeof *because, 0), 0, files * sizeof *because);
  for (uint32_t i = 0; i < count; i++) rewritten[modules[i]->index] = true;
  outputs_spread_native_loss(handle->plan, rewritten, because);
  Program *program = handle->program->program;
  lua_newtable(L);
  for (uint32_t i = 0; i < files; i++) {
    if (!because[i]) continue;
    module_push(L, handle->program, program_module(program, i));
    module_push(L, handle->program, program_module(program, because[i]->index));
    lua_rawset(L, -3);
  }
  return 1;
}

void bind_output(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"write", write_outputs}, {"spread_native_loss", spread_native_loss}, {NULL, NULL}};
  class_extend(L, PLAN_CLASS, NULL, methods);
}
