// Reading a profile whose first bytes tell its format: MIBC, zipped or bare; IBC data; or an assembly with IBC data.
#pragma once

#include "os/pool.h"
#include "profile/profile.h"

// Adds to the profile, and gives the format, "mibc" or "ibc"; null on failure. The bytes are not needed afterwards.
const char *profile_read(Profile *profile, const char *path, Bytes file, const Pool *pool, Error *error);
