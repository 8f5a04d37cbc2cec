// What two records of one method add up to.
#include "profile/merge.h"

#include <float.h>

static bool ran_again(const ProfileEntry *entry) { return entry_executed(entry) && !(entry->flags & PROFILE_RUN_ONCE); }

static uint32_t merged_flags(const ProfileEntry *left, const ProfileEntry *right) {
  uint32_t flags = left->flags | right->flags;
  if (entry_executed(left) || entry_executed(right)) flags &= ~(uint32_t)PROFILE_RUN_NEVER;
  if (ran_again(left) || ran_again(right)) flags &= ~(uint32_t)PROFILE_RUN_ONCE;
  return flags;
}

// What a probe measures, whatever the width of its counts.
static uint64_t site_of(const Probe *probe) {
  uint32_t what = probe_family(probe) | (probe_has_handles(probe) ? probe->kind & PROBE_VALUE_TYPE : 0);
  uint32_t other = probe_family(probe) == PROBE_RUNS ? 0 : (uint32_t)probe->other;
  return hash_mix(hash_mix((uint64_t)(uint32_t)probe->il_offset << 32 | other) + what);
}

// Several probes may share a site; the Nth of one record goes with the Nth of the other.
static uint64_t next_key(Map *seen, const Probe *probe) {
  uint64_t site = site_of(probe) | 1;
  return hash_mix(site + 2 * (*map_at(seen, site))++) | 1;
}

static bool is_count(const Probe *probe) {
  uint32_t family = probe_family(probe);
  return family == PROBE_BLOCK || family == PROBE_EDGE || family == PROBE_HANDLE_COUNTER ||
         family == PROBE_VALUE_COUNTER;
}

static void add_probe(Profile *profile, Probe *into, const Probe *from) {
  uint32_t family = probe_family(into);
  if (family == PROBE_RUNS) into->other = (int32_t)((uint32_t)into->other + (uint32_t)from->other);
  if (is_count(into) && !probe_has_handles(into) && into->count == 1 && from->count == 1) {
    into->values[0] = count_add(into->values[0], from->values[0]);
    if (into->values[0] > INT32_MAX) into->kind = family | PROBE_INT64;
  } else if (family == PROBE_HANDLE_TABLE || family == PROBE_VALUE_TABLE) {
    int64_t *values = ARENA_UNSET(&profile->arena, int64_t, (size_t)into->count + from->count);
    memcpy(values, into->values, into->count * sizeof *values);
    memcpy(values + into->count, from->values, from->count * sizeof *values);
    into->values = values;
    into->count += from->count;
  }
}

static void merge_probes(Profile *profile, ProfileEntry *into, const ProfileEntry *from) {
  Map places = {0}, ours = {0}, theirs = {0};
  for (uint32_t i = 0; i < into->probes.count; i++) *map_at(&places, next_key(&ours, &into->probes.items[i])) = i + 1;
  FOR_EACH (probe, from->probes) {
    uint64_t place = places.count ? map_get(&places, next_key(&theirs, probe)) : 0;
    if (place)
      add_probe(profile, &into->probes.items[place - 1], probe);
    else
      VECTOR_PUSH(into->probes, *probe);
  }
  map_free(&places);
  map_free(&ours);
  map_free(&theirs);
}

void profile_merge_entry(Profile *profile, ProfileEntry *into, const ProfileEntry *from) {
  into->flags = merged_flags(into, from);
  into->mask |= from->mask;
  into->weight = into->weight < DBL_MAX - from->weight ? into->weight + from->weight : DBL_MAX;
  into->unresolved |= from->unresolved;
  if (!into->order || (from->order && from->order < into->order)) into->order = from->order;
  FOR_EACH (callee, from->callees) VECTOR_PUSH(into->callees, *callee);
  profile_combine_callees(into);
  if (!into->il_size) into->il_size = from->il_size;
  if (!from->il_size || from->il_size == into->il_size) {
    merge_probes(profile, into, from);
    return;
  }
  Buffer name = {0};
  profile_print_method(&name, profile, into->method);
  profile_note(profile, "%s was counted in bodies of two sizes; the first counts are kept", buffer_text(&name));
  buffer_free(&name);
}
