// Whole files: mapped for reading, and written or copied in one call. A mapping lasts until file_unmap.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#define FILE_SIZE_LIMIT ((size_t)2 << 30)
#define FILE_CHANGED "the file changed while it was being read"

bool file_map(const char *path, Bytes *contents, Error *error);
void file_unmap(Bytes *contents);
// Reading a page that a mapped file has lost raises SIGBUS, but the rest of its last page reads as zeros. So whoever
// saves what it made from a mapping asks this first.
bool file_is_whole(const char *path, Bytes contents, Error *error);
// Both refuse to replace a file: callers write into a staging folder and rename.
bool file_write(const char *path, Bytes contents, Error *error);
// Keeps the permission bits, and adds the owner's right to write.
bool file_copy(const char *from, const char *to, Error *error);
