// Adding one profile to another, by the names of their methods. Merging into an empty profile makes a copy.
#pragma once

#include "metadata/program.h"
#include "profile/profile.h"

typedef struct {
  // If given, all that is merged belongs to this scenario alone. Otherwise scenarios are matched by name.
  Bytes scenario;
  // If given, types are renamed after their definitions in it, labels and rows become methods, and what it lacks is
  // marked as unresolved.
  Program *program;
} MergeOptions;

// Weights and counts add up, histograms are joined, masks are ORed, and the earlier order wins. The profiles must
// differ. False, with `into` as it was, when they need more than SCENARIO_LIMIT scenarios.
bool profile_merge(Profile *into, Profile *from, MergeOptions options);
// Adds what an entry of the same profile holds, or one that is in none. It takes over the entry's probes' values.
void profile_merge_entry(Profile *profile, ProfileEntry *into, const ProfileEntry *from);
