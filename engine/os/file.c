#include "os/file.h"

#include "base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

bool file_refused(Error *error, const char *path, const char *action) {
  char reason[128];
  return error_at(error, path, NO_OFFSET, "cannot %s: %s", action, strerror_r(errno, reason, sizeof reason));
}

int file_open_regular(const char *path, struct stat *status, Error *error) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0 || fstat(file, status) != 0)
    file_refused(error, path, "open");
  else if (!S_ISREG(status->st_mode))
    error_set(error, path, NO_OFFSET, S_ISDIR(status->st_mode) ? "is a folder, not a file" : "is not a regular file");
  else
    return file;
  if (file >= 0) close(file);
  return -1;
}

// Under AddressSanitizer the rest of a mapping's last page is poisoned, so that a read past the file is caught.
#define PAGE_REST(size) (align_up(size, (size_t)getpagesize()) - (size))

static bool map_open_file(int file, size_t size, const char *path, Bytes *contents, Error *error) {
  const void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : "";
  if (data == MAP_FAILED) return file_refused(error, path, "read");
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
                    : map_open_file(file, (size_t)status.st_size, path, contents, error);
  close(file);
  return mapped;
}

bool file_map(const char *path, Bytes *contents, Error *error) { return map_file(path, true, contents, error); }

bool file_map_any_size(const char *path, Bytes *contents, Error *error) {
  return map_file(path, false, contents, error);
}

void file_unmap(Bytes *contents) {
  if (contents->size) ASAN_UNPOISON_MEMORY_REGION(contents->data + contents->size, PAGE_REST(contents->size));
  if (contents->size) munmap((void *)contents->data, contents->size);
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

bool file_mode(const char *path, mode_t *mode, Error *error) {
  struct stat status;
  if (stat(path, &status) != 0) return file_refused(error, path, "open");
  *mode = status.st_mode & ACCESSPERMS;
  return true;
}

static int create(const char *path, mode_t mode) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (file >= 0) fchmod(file, mode); // gives back what the umask took; fails only where files have no modes
  return file;
}

bool file_write(const char *path, Bytes contents, mode_t mode, Error *error) {
  int file = create(path, mode);
  if (file < 0) return file_refused(error, path, "create");
  while (contents.size) {
    ssize_t size = write(file, contents.data, contents.size);
    if (size < 0 && errno != EINTR) break;
    if (size > 0) contents = bytes_from(contents, (size_t)size);
  }
  return finish(file, contents.size == 0, path, error);
}

static bool copy_open_file(int source, const struct stat *status, const char *from, const char *to, Error *error) {
  int target = create(to, status->st_mode & ACCESSPERMS);
  if (target < 0) return file_refused(error, to, "create");
  ssize_t size = 1;
  off_t copied = 0;
  while (size > 0 || (size < 0 && errno == EINTR)) size = sendfile(target, source, &copied, FILE_SIZE_LIMIT / 2);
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
