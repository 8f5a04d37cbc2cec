// Whole files: mapped for reading, and written or copied in one call. A mapping lasts until file_unmap.
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "os/system.h"

#define FILE_SIZE_LIMIT ((size_t)2 << 30)
#define FILE_CHANGED "the file changed while it was being read"

// A descriptor for reading, which the caller closes; -1 on failure. A pipe or a device is refused without waiting.
int file_open_regular(const char *path, struct stat *status, Error *error);
// Always false: sets "cannot ACTION", with the reason in errno.
bool file_refused(Error *error, const char *path, const char *action);

bool file_map(const char *path, Bytes *contents, Error *error);
// Without the limit, which the parsers rely on.
bool file_map_any_size(const char *path, Bytes *contents, Error *error);
void file_unmap(Bytes *contents);
// Reading a page that a mapped file has lost raises SIGBUS, but the rest of its last page reads as zeros. So whoever
// saves what it made from a mapping asks this first.
bool file_is_whole(const char *path, Bytes contents, Error *error);
void file_close(int file);
bool file_exists(const char *path);
// The permission bits.
bool file_mode(const char *path, mode_t *mode, Error *error);
// Both refuse to replace a file: callers write into a staging folder and rename. The umask does not apply.
bool file_write(const char *path, Bytes contents, mode_t mode, Error *error);
// Keeps the permission bits.
bool file_copy(const char *from, const char *to, Error *error);
