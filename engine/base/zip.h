// Zip archives in memory, such as the one around a MIBC file. What is packed or unpacked goes to the caller's buffer.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

enum { ZIP_MEMBER_LIMIT = 256 << 20 };

typedef struct {
  Bytes name, packed; // `packed` is null when it lies outside the archive
  uint64_t size;
  bool is_deflated, has_crc;
  uint32_t crc;
} ZipMember;

typedef VECTOR(ZipMember) ZipMembers;

static inline bool zip_is(Bytes file) { return bytes_are(bytes_slice(file, 0, 2), "PK"); }

// Lists the first members, up to `most`, with their names in an arena. Folders are left out.
bool zip_list(const char *path, Bytes archive, uint32_t most, Arena *names, ZipMembers *members, Error *error);
// Fills an empty buffer. False when the member does not unpack to its size and checksum.
bool zip_expand(const ZipMember *member, Buffer *contents);
// Unpacks the member with a name or, in an archive that has no such member, its only one.
bool zip_unpack(const char *path, Bytes archive, const char *name, Buffer *member, Error *error);
// The same member and name always give the same bytes.
bool zip_pack(const char *name, Bytes member, Buffer *archive, Error *error);
