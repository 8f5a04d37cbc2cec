#include "profile/profile.h"

#include <stdarg.h>
#include <stdio.h>

Profile *profile_new(void) { return NEW(Profile, 1); }

static void entry_clear(ProfileEntry *entry) {
  VECTOR_FREE(entry->callees);
  VECTOR_FREE(entry->probes);
}

void profile_free(Profile *profile) {
  if (!profile) return;
  FOR_EACH_ENTRY (entry, profile) entry_clear(entry);
  VECTOR_FREE(profile->entries);
  VECTOR_FREE(profile->entry_of);
  VECTOR_FREE(profile->origins);
  VECTOR_FREE(profile->scenarios);
  VECTOR_FREE(profile->config);
  VECTOR_FREE(profile->stubs);
  VECTOR_FREE(profile->notes);
  identities_free(&profile->ids);
  arena_free(&profile->arena);
  free(profile);
}

ProfileEntry *profile_find(const Profile *profile, Id method) {
  uint32_t number = method < profile->entry_of.count ? profile->entry_of.items[method] : 0;
  return number ? profile->entries.items[number - 1] : NULL;
}

void profile_adopt(Profile *profile, ProfileEntry *entry) {
  VECTOR_PUSH(profile->entries, entry);
  while (profile->entry_of.count <= entry->method) VECTOR_PUSH(profile->entry_of, 0);
  profile->entry_of.items[entry->method] = profile->entries.count;
  profile->entry_count++;
}

ProfileEntry *profile_add(Profile *profile, Id method) {
  ProfileEntry *entry = profile_find(profile, method);
  if (entry) return entry;
  entry = ARENA_UNSET(&profile->arena, ProfileEntry, 1);
  *entry = (ProfileEntry){.method = method, .flags = PROFILE_CODE_READ, .mask = MASK_ALL};
  profile_adopt(profile, entry);
  return entry;
}

void profile_remove(Profile *profile, ProfileEntry *entry) {
  if (entry->removed) return;
  entry_clear(entry);
  entry->removed = true;
  profile->entry_of.items[entry->method] = 0;
  profile->entry_count--;
}

void profile_add_callee(ProfileEntry *entry, Id callee, int64_t weight) {
  FOR_EACH (known, entry->callees) {
    if (known->method != callee) continue;
    known->weight = count_add(known->weight, weight);
    return;
  }
  VECTOR_PUSH(entry->callees, (Callee){callee, weight});
}

static int compare_callees(const void *left, const void *right) {
  return COMPARE(((const Callee *)left)->method, ((const Callee *)right)->method);
}

void profile_combine_callees(ProfileEntry *entry) {
  VECTOR_SORT(entry->callees, compare_callees);
  Callee *callees = entry->callees.items;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < entry->callees.count; i++) {
    if (kept && callees[kept - 1].method == callees[i].method)
      callees[kept - 1].weight = count_add(callees[kept - 1].weight, callees[i].weight);
    else
      callees[kept++] = callees[i];
  }
  entry->callees.count = kept;
}

int64_t *profile_add_probe(Profile *profile, ProfileEntry *entry, uint32_t kind, int32_t il_offset, int32_t other,
                           uint32_t count) {
  int64_t *values = ARENA_NEW(&profile->arena, int64_t, count);
  VECTOR_PUSH(entry->probes, (Probe){kind, il_offset, other, count, values});
  return values;
}

MethodOrigin profile_origin(const Profile *profile, Id method) {
  const Identity *identity = id_get(&profile->ids, method);
  if (identity->kind == ID_ROW) return (MethodOrigin){.token = identity->number, .mvid = identity->parts[0]};
  return method < profile->origins.count ? profile->origins.items[method] : (MethodOrigin){0};
}

void profile_set_origin(Profile *profile, Id method, MethodOrigin origin) {
  while (profile->origins.count <= method) VECTOR_PUSH(profile->origins, (MethodOrigin){0});
  profile->origins.items[method] = origin;
}

void profile_print_method(Buffer *out, const Profile *profile, Id method) {
  Id name = profile_origin(profile, method).name;
  id_print(out, &profile->ids, name ? name : method);
}

uint32_t profile_scenario(Profile *profile, Bytes name) {
  Id text = id_text(&profile->ids, name);
  uint32_t taken = 0;
  FOR_EACH (scenario, profile->scenarios) {
    if (scenario->name == text) return scenario->mask;
    taken |= scenario->mask;
  }
  uint32_t mask = text ? ~taken & (taken + 1) : 0;
  if (mask) VECTOR_PUSH(profile->scenarios, (Scenario){.name = text, .mask = mask});
  return mask;
}

void profile_add_scenario(Profile *profile, Scenario scenario) {
  bool fits = scenario.name && __builtin_popcount(scenario.mask) == 1;
  FOR_EACH (other, profile->scenarios) fits &= other->mask != scenario.mask;
  if (fits)
    VECTOR_PUSH(profile->scenarios, scenario);
  else
    profile_note(profile, "the scenario with the mask 0x%X is left out: each needs a name and a bit of its own",
                 scenario.mask);
}

bool profile_configure(Profile *profile, Bytes key, Bytes value) {
  ProfileSetting added = {.key = id_text(&profile->ids, key)};
  added.value = id_text(&profile->ids, value);
  if (!added.key || !added.value) return false;
  FOR_EACH (setting, profile->config) {
    if (setting->key != added.key) continue;
    *setting = added;
    return true;
  }
  VECTOR_PUSH(profile->config, added);
  return true;
}

void profile_note(Profile *profile, const char *format, ...) {
  char note[512];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(note, sizeof note, format, arguments);
  va_end(arguments);
  const char *kept = (const char *)arena_copy(&profile->arena, bytes_of_text(note)).data;
  VECTOR_PUSH(profile->notes, kept);
}

void profile_note_loss(Profile *profile, uint32_t count, const char *what) {
  if (count) profile_note(profile, "%s (%u)", what, count);
}
