// The groups of a MIBC file, and the order of its records, which does not depend on the profile's history.
#pragma once

#include "os/pool.h"
#include "profile/profile.h"

typedef struct {
  const ProfileEntry *entry;
  Id group;          // its name
  bool has_own_name; // its origin's name is not what the method alone prints as
} MibcListed;

typedef VECTOR(MibcListed) MibcListing;

// By group, then the unresolved last, then by method. The caller frees it.
MibcListing mibc_list(Profile *profile, const Pool *pool);
