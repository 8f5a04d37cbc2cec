// What trimming needs of a profile: the types that its runs used, and carrying it through a plan.
#include "bindings/profile.h"

#include "bindings/plan.h"
#include "profile/carry.h"
#include "profile/locate.h"

static int carry(lua_State *L) {
  Profile *profile = profile_check(L, 1)->profile;
  const Plan *plan = plan_check(L, 2)->plan;
  CarryTally tally = profile_carry(profile, (CarriedThrough){plan->program, plan, NULL});
  lua_createtable(L, 0, 3);
  set_integer(L, "removed", tally.removed);
  set_integer(L, "moved", tally.moved);
  set_integer(L, "counts_lost", tally.counts_lost);
  return 1;
}

static void mark_named(const Identities *ids, Id id, bool *is_marked) {
  const Identity *identity = id_get(ids, id);
  if (is_marked[id] || identity->kind == ID_SIGNATURE || identity->kind == ID_TEXT) return;
  is_marked[id] = true;
  for (uint32_t i = 0; i < identity->count; i++) mark_named(ids, identity->parts[i], is_marked);
}

static int generic_types(lua_State *L) {
  Profile *profile = profile_check(L, 1)->profile;
  ProgramHandle *program = program_check(L, 2);
  uint32_t capacity = profile->ids.all.count, count = 0;
  Item *found = lua_newuserdatauv(L, capacity * sizeof *found, 0);
  bool *is_marked = NEW(bool, profile->ids.all.count + 1);
  FOR_EACH_ENTRY (entry, profile)
    if (entry_executed(entry) && id_is_instantiated(&profile->ids, entry->method))
      mark_named(&profile->ids, entry->method, is_marked);
  Locator locator = {.profile = profile, .program = program->program};
  for (Id id = 1; id <= capacity; id++) {
    Item type = is_marked[id] && id_is(&profile->ids, id, ID_NAMED) ? locate_type(&locator, id) : (Item){0};
    if (type.module) found[count++] = type;
  }
  locator_free(&locator);
  free(is_marked);
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    item_push(L, program, found[i]);
    list_append(L);
  }
  return 1;
}

static int clear_counts(lua_State *L) {
  ProfileEntry *entry = entry_check(L, 1)->entry;
  entry->probes.count = entry->il_size = 0;
  return 0;
}

void bind_profile_carry(lua_State *L) {
  static const luaL_Reg of_profile[] = {{"carry", carry}, {"generic_types", generic_types}, {NULL, NULL}};
  static const luaL_Reg of_entry[] = {{"clear_counts", clear_counts}, {NULL, NULL}};
  class_extend(L, PROFILE_CLASS, NULL, of_profile);
  class_extend(L, ENTRY_CLASS, NULL, of_entry);
}
