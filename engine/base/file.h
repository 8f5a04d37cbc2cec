// Whole files: mapped for reading, and written or copied in one call. A mapping lasts until file_unmap.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#define FILE_SIZE_LIMIT ((size_t)2 << 30)

bool file_map(const char *path, Bytes *contents, Error *error);
void file_unmap(Bytes *contents);
// Both refuse to replace a file: callers write into a staging folder and rename.
bool file_write(const char *path, Bytes contents, Error *error);
// Keeps the permission bits, and adds the owner's right to write.
bool file_copy(const char *from, const char *to, Error *error);
