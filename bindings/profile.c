#include "bindings/profile.h"

#include "bindings/core.h"
#include "os/text.h"
#include "profile/locate.h"
#include "profile/merge.h"
#include "profile_files/ibc_format.h"

static void release(Owner *owner) {
  ProfileHandle *handle = (ProfileHandle *)owner;
  profile_free(handle->profile);
  buffer_free(&handle->text);
  error_clear(&handle->error);
}

// An owner with no parent has its user value free, and here it holds the entries' handles.
ProfileHandle *profile_push_new(lua_State *L) {
  ProfileHandle *handle = owner_new(L, PROFILE_CLASS, sizeof *handle, 0, release);
  handle->profile = profile_new();
  lua_newtable(L);
  lua_setiuservalue(L, -2, 1);
  return handle;
}

void profile_abandon_all(lua_State *L) {
  if (luaL_getmetatable(L, PROFILE_CLASS) == LUA_TTABLE) {
    lua_pushnil(L);
    lua_setfield(L, -2, "__gc");
  }
  lua_pop(L, 1);
}

ProfileHandle *profile_check(lua_State *L, int index) { return owner_check(L, index, PROFILE_CLASS); }

int profile_raise(lua_State *L, ProfileHandle *handle) {
  lua_pushstring(L, handle->error.message);
  error_clear(&handle->error);
  return lua_error(L);
}

int profile_push_name(lua_State *L, ProfileHandle *handle, Id id) {
  handle->text.size = 0;
  profile_print_method(&handle->text, handle->profile, id);
  lua_pushlstring(L, (const char *)handle->text.data, handle->text.size);
  return 1;
}

uint32_t check_u32(lua_State *L, int index, const char *what) {
  int is_integer = 0;
  lua_Integer value = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &is_integer) : 0;
  if (!is_integer || value < 0 || value > UINT32_MAX) luaL_error(L, "%s must be an integer from 0 to 0xFFFFFFFF", what);
  return (uint32_t)value;
}

static int new_profile(lua_State *L) {
  profile_push_new(L);
  return 1;
}

static int entries(lua_State *L) {
  const Profile *profile = profile_check(L, 1)->profile;
  lua_createtable(L, (int)profile->entry_count, 0);
  for (uint32_t i = 0; i < profile->entries.count; i++) {
    if (profile->entries.items[i]->removed) continue;
    entry_push(L, 1, profile->entries.items[i]);
    list_append(L);
  }
  return push_iterator(L);
}

static int add_method(lua_State *L) {
  ProfileHandle *handle = profile_check(L, 1);
  return entry_push(L, 1, profile_add(handle->profile, profile_check_method(L, 2, handle)));
}

static int remove_entry(lua_State *L) {
  ProfileHandle *handle = profile_check(L, 1);
  EntryHandle *entry = entry_check(L, 2);
  luaL_argcheck(L, entry->owner == handle, 2, "the entry is of another profile");
  profile_remove(handle->profile, entry->entry);
  return 0;
}

static int find(lua_State *L) {
  ProfileHandle *handle = profile_check(L, 1);
  if (lua_type(L, 2) != LUA_TSTRING)
    return entry_push(L, 1, profile_find(handle->profile, profile_check_method(L, 2, handle)));
  const char *name = check_text(L, 2);
  FOR_EACH_ENTRY (entry, handle->profile) {
    handle->text.size = 0;
    profile_print_method(&handle->text, handle->profile, entry->method);
    if (bytes_are(buffer_view(&handle->text), name)) return entry_push(L, 1, entry);
  }
  return push_text(L, NULL);
}

static Bytes check_scenario_name(lua_State *L, int index, ProfileHandle *handle) {
  Bytes name = bytes_of_text(check_text(L, index));
  handle->text.size = 0;
  bool valid = name.size && name.size <= IDENTITY_SIZE_LIMIT && text_to_utf16(name, &handle->text);
  if (!valid) luaL_error(L, "a scenario's name must be UTF-8 text of 1 to 65536 bytes");
  return name;
}

static int refuse_scenario(lua_State *L, const char *name) {
  lua_pushfstring(L, "a profile holds at most %d scenarios, one for each bit of a mask", SCENARIO_LIMIT);
  if (name) lua_pushfstring(L, "%s; '%s' would be the 33rd", lua_tostring(L, -1), name);
  return lua_error(L);
}

static int scenario(lua_State *L) {
  ProfileHandle *handle = profile_check(L, 1);
  uint32_t mask = profile_scenario(handle->profile, check_scenario_name(L, 2, handle));
  return mask ? push_integer(L, mask) : refuse_scenario(L, lua_tostring(L, 2));
}

static int merge(lua_State *L) {
  ProfileHandle *into = profile_check(L, 1), *from = profile_check(L, 2);
  luaL_argcheck(L, into != from, 2, "a profile cannot be merged into itself; merge a copy");
  MergeOptions options = {0};
  if (!lua_isnoneornil(L, 3)) {
    if (get_field(L, 3, "scenario") != LUA_TNIL) options.scenario = check_scenario_name(L, -1, into);
    if (get_field(L, 3, "program") != LUA_TNIL) options.program = program_check(L, -1)->program;
  }
  if (!profile_merge(into->profile, from->profile, options))
    return refuse_scenario(L, (const char *)options.scenario.data);
  lua_settop(L, 1);
  return 1;
}

static int copy(lua_State *L) {
  ProfileHandle *from = profile_check(L, 1);
  MergeOptions options = {.program = lua_isnoneornil(L, 2) ? NULL : program_check(L, 2)->program};
  ProfileHandle *into = profile_push_new(L);
  into->format = from->format;
  profile_merge(into->profile, from->profile, options);
  return 1;
}

// Gives a table from each entry that resolves to its method.
static int locate(lua_State *L) {
  Profile *profile = profile_check(L, 1)->profile;
  ProgramHandle *program = program_check(L, 2);
  uint32_t count = profile->entries.count;
  Item *found = lua_newuserdatauv(L, count * sizeof *found, 0);
  Locator locator = {.profile = profile, .program = program->program};
  for (uint32_t i = 0; i < count; i++)
    found[i] =
        profile->entries.items[i]->removed ? (Item){0} : locate_method(&locator, profile->entries.items[i]->method);
  locator_free(&locator);
  lua_newtable(L);
  for (uint32_t i = 0; i < count; i++) {
    if (!found[i].module || profile->entries.items[i]->removed) continue;
    entry_push(L, 1, profile->entries.items[i]);
    item_push(L, program, found[i]);
    lua_rawset(L, -3);
  }
  return 1;
}

static int get_scenarios(lua_State *L) {
  const Profile *profile = profile_check(L, 1)->profile;
  lua_newtable(L);
  for (uint32_t i = 0; i < profile->scenarios.count; i++) {
    Scenario known = profile->scenarios.items[i];
    lua_createtable(L, 0, 2);
    set_bytes(L, "name", id_bytes(&profile->ids, known.name));
    set_integer(L, "mask", known.mask);
    list_append(L);
  }
  return 1;
}

static int get_config(lua_State *L) {
  const Profile *profile = profile_check(L, 1)->profile;
  lua_newtable(L);
  for (uint32_t i = 0; i < profile->config.count; i++) {
    push_bytes(L, id_bytes(&profile->ids, profile->config.items[i].key));
    push_bytes(L, id_bytes(&profile->ids, profile->config.items[i].value));
    lua_rawset(L, -3);
  }
  return 1;
}

static int configure(lua_State *L) {
  Profile *profile = profile_check(L, 1)->profile;
  if (!profile_configure(profile, bytes_of_text(check_text(L, 2)), bytes_of_text(check_text(L, 3))))
    return luaL_error(L, "a key or a value of the config passes the limit of 65536 bytes");
  return 0;
}

static int get_notes(lua_State *L) {
  const Profile *profile = profile_check(L, 1)->profile;
  lua_newtable(L);
  for (uint32_t i = 0; i < profile->notes.count; i++) {
    push_text(L, profile->notes.items[i]);
    list_append(L);
  }
  return 1;
}

static int get_totals(lua_State *L) {
  const Profile *profile = profile_check(L, 1)->profile;
  uint32_t slots = 0, unresolved = 0, probes = 0;
  FOR_EACH (stub, profile->stubs) slots += (stub->kind & IBC_SLOT) != 0;
  FOR_EACH_ENTRY (entry, profile) {
    unresolved += entry->unresolved;
    probes += entry->probes.count != 0;
  }
  lua_createtable(L, 0, 6);
  set_integer(L, "methods", profile->entry_count);
  set_integer(L, "instrumented", probes);
  set_integer(L, "unresolved", unresolved);
  set_integer(L, "stubs", profile->stubs.count - slots);
  set_integer(L, "slots", slots);
  set_integer(L, "dropped", profile->dropped);
  return 1;
}

static int get_partial(lua_State *L) { return push_boolean(L, profile_check(L, 1)->profile->partial); }
static int get_runs(lua_State *L) { return push_integer(L, profile_check(L, 1)->profile->runs); }
static int get_format(lua_State *L) { return push_text(L, profile_check(L, 1)->format); }
static int get_length(lua_State *L) { return push_integer(L, profile_check(L, 1)->profile->entry_count); }

static int set(lua_State *L) {
  static const char *const fields[] = {"partial", "runs", NULL};
  Profile *profile = profile_check(L, 1)->profile;
  if (luaL_checkoption(L, 2, NULL, fields) == 0)
    profile->partial = lua_toboolean(L, 3);
  else
    profile->runs = check_u32(L, 3, "a count of runs");
  return 0;
}

static int describe(lua_State *L) {
  ProfileHandle *handle = luaL_checkudata(L, 1, PROFILE_CLASS);
  if (handle->owner.closed) return push_text(L, "profile (closed)");
  lua_pushfstring(L, "profile (%I methods)", (lua_Integer)handle->profile->entry_count);
  return 1;
}

void bind_profile(lua_State *L) {
  static const luaL_Reg getters[] = {
      {"scenarios", get_scenarios}, {"config", get_config}, {"notes", get_notes},   {"totals", get_totals},
      {"partial", get_partial},     {"runs", get_runs},     {"format", get_format}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"entries", entries},  {"add", add_method},    {"remove", remove_entry},
                                     {"find", find},        {"scenario", scenario}, {"merge", merge},
                                     {"copy", copy},        {"locate", locate},     {"configure", configure},
                                     {"__len", get_length}, {"__newindex", set},    {"__tostring", describe},
                                     {NULL, NULL}};
  owner_define(L, PROFILE_CLASS);
  class_extend(L, PROFILE_CLASS, getters, methods);
  lua_pushcfunction(L, new_profile);
  set_field(L, "new_profile");
  bind_profile_entry(L);
  bind_profile_counts(L);
  bind_profile_files(L);
  bind_profile_flow(L);
  bind_profile_carry(L);
}
