// The methods of a plan that turn it into files.
#include "bindings/core.h"

#include "bindings/plan.h"
#include "bindings/profile.h"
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

static void set_body_counts(lua_State *L, const CarryReport *report) {
  static const char *const fates[BODY_FATE_COUNT] = {
      [BODY_KEPT] = "kept",
      [BODY_REMOVED] = "removed",
      [BODY_UNLIKELY] = "only_for_reflection",
      [BODY_UNPROFILED] = "not_in_profile",
      [BODY_CHANGED] = "changed",
      [BODY_INLINES_CHANGED] = "inlines_changed",
      [BODY_NAMES_REMOVED] = "names_removed",
      [BODY_UNKNOWN] = "not_understood",
  };
  lua_createtable(L, 0, BODY_FATE_COUNT);
  for (size_t fate = 0; fate < BODY_FATE_COUNT; fate++) set_integer(L, fates[fate], report->bodies[fate]);
  lua_setfield(L, -2, "bodies");
}

static void push_result(lua_State *L, Output output) {
  lua_createtable(L, 0, 8);
  set_integer(L, "size", (lua_Integer)output.file.digest.size);
  set_integer(L, "pdb_size", (lua_Integer)output.pdb.digest.size);
  set_text(L, "hash", output.file.digest.hash[0] ? output.file.digest.hash : NULL);
  set_text(L, "pdb_hash", output.pdb.digest.hash[0] ? output.pdb.digest.hash : NULL);
  set_boolean(L, "is_unchanged", output.file.is_unchanged);
  set_boolean(L, "pdb_is_unchanged", output.pdb.is_unchanged);
  size_t lost = output.native_size > output.carried_size ? output.native_size - output.carried_size : 0;
  set_integer(L, "native_size", (lua_Integer)lost);
  set_integer(L, "carried_size", (lua_Integer)output.carried_size);
  set_text(L, "native_obstacle", output.carried.obstacle);
  set_body_counts(L, &output.carried);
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
  if (!outputs_write(handle->plan, handle->outputs.items, handle->outputs.count,
                     (EmitOptions){.reviser = &reviser, .carry = handle->carry}, program_error(handle->program)))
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

static const Id *check_methods(lua_State *L, int list, const ProfileHandle *profile, uint32_t count) {
  Id *methods = lua_newuserdatauv(L, count * sizeof *methods, 0);
  for (uint32_t i = 0; i < count; i++) {
    lua_rawgeti(L, list, (lua_Integer)i + 1);
    const EntryHandle *entry = entry_check(L, -1);
    luaL_argcheck(L, entry->owner == profile, list, "an entry is of another profile");
    methods[i] = entry->entry->method;
    lua_pop(L, 1);
  }
  return methods;
}

static int carry_native(lua_State *L) {
  lua_settop(L, 3);
  uint32_t count = lua_istable(L, 3) ? (uint32_t)lua_rawlen(L, 3) : 0;
  ProfileHandle *profile = lua_isnil(L, 2) ? NULL : profile_check(L, 2);
  if (profile) luaL_checktype(L, 3, LUA_TTABLE);
  luaL_argcheck(L, profile || lua_isnil(L, 3), 3, "entries need their profile");
  const Id *methods = profile ? check_methods(L, 3, profile, count) : NULL;
  PlanHandle *handle = plan_check(L, 1);
  luaL_argcheck(L, !handle->owner.children || handle->plan->is_final, 1, "its pass is not done");
  if (profile) profile_check(L, 2); // a finalizer may have closed it since
  plan_forget_carry(handle);
  handle->carry = carry_new(handle->plan);
  if (profile) carry_choose_methods(handle->carry, profile->profile, methods, count);
  return push_text(L, handle->carry->obstacle.size ? buffer_text(&handle->carry->obstacle) : NULL);
}

void bind_output(lua_State *L) {
  static const luaL_Reg methods[] = {{"write", write_outputs},
                                     {"carry_native", carry_native},
                                     {"spread_native_loss", spread_native_loss},
                                     {NULL, NULL}};
  class_extend(L, PLAN_CLASS, NULL, methods);
}
