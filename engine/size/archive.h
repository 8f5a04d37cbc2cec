// Files that hold other files: single-file bundles (dotnet/runtime, Microsoft.NET.HostModel) and zip archives such as
// NuGet packages. Members view the archive's bytes; their names and contents are owned until archive_free.
#pragma once

#include "base/zip.h"
#include "os/pool.h"

enum { ARCHIVE_MEMBER_LIMIT = 65536 };
#define ARCHIVE_UNPACKED_LIMIT ((size_t)2 << 30)

typedef struct {
  ZipMembers members;
  Buffer *contents; // of each member, once unpacked
  Arena names;
} Archive;

bool bundle_is(Bytes file);

// Lists the members of a bundle, or else of a zip archive. They do not overlap, and unpack to at most `room` bytes.
bool archive_list(Archive *archive, const char *path, Bytes file, size_t room, Error *error);
bool archive_unpack(Archive *archive, const char *path, Bytes file, Pool *pool, Error *error);
void archive_free(Archive *archive);
