// The profile data that crossgen2 embeds in an image when given --embed-pgo-data.
#pragma once

#include "native/r2r.h"
#include "profile/profile.h"

// Adds an entry with its probes for each method. One whose assembly is not at hand counts as dropped.
bool r2r_read_profile(const R2rImage *image, Profile *profile, Error *error);
