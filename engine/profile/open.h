// Reading a profile whose format its first bytes tell: MIBC, zipped or bare; IBC data; or an assembly, which may hold
// some.
#pragma once

#include "profile/profile.h"

// Adds to the profile, and gives the format, "mibc" or "ibc"; null on failure. The bytes are not needed afterwards.
const char *profile_read(Profile *profile, const char *path, Bytes file, Error *error);
