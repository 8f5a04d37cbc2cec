#include "os/file.h"

#include "base/arena.h"

#include <errno.h>
#include <unistd.h>

enum { LARGEST_WRITE = 1 << 30 };

bool file_refused(Error *error, const char *path, const char *action) {
  char reason[128];
  return error_at(error, path, NO_OFFSET, "cannot %s: %s", action, system_error_text(errno, reason, sizeof reason));
}

int file_open_regular(const char *path, struct stat *status, Error *error) {
  int file = system_open(path), failure = errno;
  bool is_known = file < 0 ? stat(path, status) == 0 && S_ISDIR(status->st_mode) : fstat(file, status) == 0;
  errno = file < 0 ? failure : errno;
  if (!is_known)
    file_refused(error, path, "open");
  else if (!S_ISREG(status->st_mode))
    error_set(error, path, NO_OFFSET, S_ISDIR(status->st_mode) ? "is a folder, not a file" : "is not a regular file");
  else
    return file;
  if (file >= 0) close(file);
  return -1;
}

// Under AddressSanitizer the rest of a mapping's last page is poisoned, so that a read past the file is caught.
#define PAGE_REST(size) (align_up(size, system_page_size()) - (size))

static bool map_open_file(int file, size_t size, bool is_limited, const char *path, Bytes *contents, Error *error) {
  const uint8_t *data = size ? system_map(file, size, !is_limited) : (const uint8_t *)"";
  if (!data) return file_refused(error, path, "read");
  *contents = (Bytes){data, size};
  ASAN_POISON_MEMORY_REGION(contents->data + size, PAGE_REST(size));
  return true;
}

static bool map_file(const char *path, bool is_limited, Bytes *contents, Error *error) {
  struct stat status;
  int file = file_open_regular(path, &status, error);
  if (file < 0) return false;
  bool mapped = is_limited && (size_t)status.st_size > FILE_SIZE_LIMIT
                    ? error_at(error, path, NO_OFFSET, "the file is larger than the limit of 2 GiB")
                    : map_open_file(file, (size_t)status.st_size, is_limited, path, contents, error);
  close(file);
  return mapped;
}

bool file_map(const char *path, Bytes *contents, Error *error) { return map_file(path, true, contents, error); }

bool file_map_any_size(const char *path, Bytes *contents, Error *error) {
  return map_file(path, false, contents, error);
}

void file_unmap(Bytes *contents) {
  if (contents->size) ASAN_UNPOISON_MEMORY_REGION(contents->data + contents->size, PAGE_REST(contents->size));
  if (contents->size) system_unmap(*contents);
  *contents = (Bytes){0};
}

bool file_is_whole(const char *path, Bytes contents, Error *error) {
  struct stat status;
  if (stat(path, &status) != 0 || (size_t)status.st_size >= contents.size) return true;
  return error_at(error, path, NO_OFFSET, FILE_CHANGED);
}

static bool finish(int file, bool written, const char *path, Error *error) {
  if (!written) file_refused(error, path, "write");
  if (close(file) != 0) written = file_refused(error, path, "write");
  if (!written) unlink(path);
  return written;
}

void file_close(int file) { close(file); }
bool file_exists(const char *path) { return access(path, F_OK) == 0; }

bool file_mode(const char *path, mode_t *mode, Error *error) {
  struct stat status;
  if (stat(path, &status) != 0) return file_refused(error, path, "open");
  *mode = status.st_mode & PERMISSION_BITS;
  return true;
}

bool file_write(const char *path, Bytes contents, mode_t mode, Error *error) {
  int file = system_create(path, mode);
  if (file < 0) return file_refused(error, path, "create");
  while (contents.size) {
    ssize_t size =
        write(file, contents.data, (unsigned)(contents.size < LARGEST_WRITE ? contents.size : LARGEST_WRITE));
    if (size < 0 && errno != EINTR) break;
    if (size > 0) contents = bytes_from(contents, (size_t)size);
  }
  return finish(file, contents.size == 0, path, error);
}

static bool copy_open_file(int source, const struct stat *status, const char *from, const char *to, Error *error) {
  int target = system_create(to, status->st_mode & PERMISSION_BITS);
  if (target < 0) return file_refused(error, to, "create");
  int64_t size = 1;
  int64_t copied = 0;
  for (; size > 0 || (size < 0 && errno == EINTR); copied += size > 0 ? size : 0)
    size = system_copy_from(target, source, (uint64_t)copied);
  if (!finish(target, size == 0, to, error)) return false;
  if (copied >= status->st_size) return true;
  unlink(to);
  return error_at(error, from, NO_OFFSET, FILE_CHANGED);
}

bool file_copy(const char *from, const char *to, Error *error) {
  struct stat status;
  int source = file_open_regular(from, &status, error);
  if (source < 0) return false;
  bool copied = copy_open_file(source, &status, from, to, error);
  close(source);
  return copied;
}
