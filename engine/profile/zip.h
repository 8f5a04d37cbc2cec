// The zip archive around a MIBC file, in memory. Both functions append to the caller's buffer.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum { ZIP_MEMBER_LIMIT = 256 << 20 };

static inline bool zip_is(Bytes file) { return bytes_are(bytes_slice(file, 0, 2), "PK"); }

// Unpacks the member with a name or, in an archive that has no such member, its only one.
bool zip_unpack(const char *path, Bytes archive, const char *name, Buffer *member, Error *error);
// The same member and name always give the same bytes.
bool zip_pack(const char *name, Bytes member, Buffer *archive, Error *error);
