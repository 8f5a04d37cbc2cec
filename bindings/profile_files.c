// Profiles from files and to bytes.
#include "bindings/profile.h"

#include "base/zip.h"
#include "bindings/plan.h"
#include "os/file.h"
#include "profile/merge.h"
#include "profile_files/ibc.h"
#include "profile_files/mibc.h"
#include "profile_files/open.h"

static int read_profile(lua_State *L) {
  const char *path = check_text(L, 1);
  Bytes file = {0};
  file.data = (const uint8_t *)luaL_optlstring(L, 2, NULL, &file.size);
  bool maps = !file.data;
  uint32_t jobs = check_jobs(L, 3);
  ProfileHandle *handle = profile_push_new(L);
  if (maps && !file_map(path, &file, &handle->error)) return profile_raise(L, handle);
  Pool *pool = pool_new(jobs);
  handle->format = profile_read(handle->profile, path, file, pool, &handle->error);
  pool_free(pool);
  if (maps) file_unmap(&file);
  return handle->format ? 1 : profile_raise(L, handle);
}

// A copy of the profile at index 1, with the program's names if there is one.
static ProfileHandle *push_copy(lua_State *L, Program *program) {
  ProfileHandle *copy = profile_push_new(L);
  profile_merge(copy->profile, profile_check(L, 1)->profile, (MergeOptions){.program = program});
  return copy;
}

// Pushes the bytes in the handle's text, and the writer's losses, which it takes out of the profile's notes.
static int push_written(lua_State *L, ProfileHandle *handle, uint32_t first_loss, bool written) {
  Profile *profile = handle->profile;
  uint32_t count = profile->notes.count - first_loss;
  const char **losses = ARENA_UNSET(&profile->arena, const char *, count);
  for (uint32_t i = 0; i < count; i++) losses[i] = profile->notes.items[first_loss + i];
  profile->notes.count = first_loss;
  if (!written) return profile_raise(L, handle);
  push_bytes(L, buffer_view(&handle->text));
  buffer_free(&handle->text);
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    push_text(L, losses[i]);
    list_append(L);
  }
  if (handle != lua_touserdata(L, 1)) owner_close(L, &handle->owner);
  return 2;
}

static int to_mibc(lua_State *L) {
  ProfileHandle *handle = profile_check(L, 1);
  const char *path = check_text(L, 2), *member = lua_isnoneornil(L, 3) ? NULL : check_text(L, 3);
  uint32_t jobs = check_jobs(L, 5);
  if (!lua_isnoneornil(L, 4)) handle = push_copy(L, program_check(L, 4)->program);
  uint32_t first_loss = handle->profile->notes.count;
  Buffer bare = {0};
  handle->text.size = 0;
  Pool *pool = pool_new(jobs);
  bool written = mibc_write(handle->profile, path, pool, member ? &bare : &handle->text, &handle->error);
  pool_free(pool);
  if (written && bare.size > ZIP_MEMBER_LIMIT)
    written = error_at(&handle->error, path, NO_OFFSET, "the zip member would pass the limit of %u MiB",
                       ZIP_MEMBER_LIMIT >> 20);
  if (written && member) written = zip_pack(member, buffer_view(&bare), &handle->text, &handle->error);
  buffer_free(&bare);
  return push_written(L, handle, first_loss, written);
}

// Always from a copy, in which no removed entry has left the token of another module.
static int to_ibc(lua_State *L) {
  profile_check(L, 1);
  const char *path = check_text(L, 2);
  Module *module = lua_isnoneornil(L, 3) ? NULL : item_check(L, 3, TABLE_MODULE)->item.module;
  ProfileHandle *copy = push_copy(L, module ? module->program : NULL);
  uint32_t first_loss = copy->profile->notes.count;
  return push_written(L, copy, first_loss, ibc_write(copy->profile, path, module, NULL, &copy->text, &copy->error));
}

static int set_ibc(lua_State *L) {
  PlanHandle *handle = plan_check(L, 1);
  Module *module = item_check_in(L, 2, TABLE_MODULE, handle->program).module;
  Bytes data = {0};
  data.data = (const uint8_t *)luaL_optlstring(L, 3, NULL, &data.size);
  luaL_argcheck(L, !data.data || ibc_is(data), 3, "not IBC data");
  luaL_argcheck(L, !data.data || !module->row_counts[TABLE_METHODPTR], 2,
                "its methods are stored out of order, and would get other tokens; rewrite it first");
  ModulePlan *plan = plan_of(handle->plan, module);
  luaL_argcheck(L, !plan->is_copied, 2, "the module is copied, and cannot be edited");
  ibc_embed(plan, data);
  return 0;
}

static int get_ibc(lua_State *L) {
  ItemHandle *handle = item_check(L, 1, TABLE_MODULE);
  Bytes data;
  if (!ibc_find(handle->item.module, &data, program_error(handle->program))) return program_raise(L, handle->program);
  return push_bytes(L, data);
}

void bind_profile_files(lua_State *L) {
  static const luaL_Reg of_profile[] = {{"to_mibc", to_mibc}, {"to_ibc", to_ibc}, {NULL, NULL}};
  static const luaL_Reg of_plan[] = {{"set_ibc", set_ibc}, {NULL, NULL}};
  static const luaL_Reg of_module[] = {{"ibc", get_ibc}, {NULL, NULL}};
  class_extend(L, PROFILE_CLASS, NULL, of_profile);
  class_extend(L, PLAN_CLASS, NULL, of_plan);
  class_extend(L, "pgolua.module", of_module, NULL);
  lua_pushcfunction(L, read_profile);
  set_field(L, "read_profile");
}
