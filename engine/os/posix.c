#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/sendfile.h>
#endif

int system_open(const char *path) { return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); }

int system_create(const char *path, mode_t mode) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (file >= 0) fchmod(file, mode); // gives back what the umask took; fails only where files have no modes
  return file;
}

int64_t system_read_at(int file, void *bytes, size_t size, uint64_t offset) {
  ssize_t count;
  while ((count = pread(file, bytes, size, (off_t)offset)) < 0 && errno == EINTR) continue;
  return count;
}

int64_t system_copy_from(int target, int source, uint64_t offset) {
#ifdef __linux__
  return sendfile(target, source, &(off_t){(off_t)offset}, 1 << 30);
#else
  char piece[64 << 10];
  int64_t count = system_read_at(source, piece, sizeof piece, offset);
  return count > 0 ? write(target, piece, (size_t)count) : count;
#endif
}

const uint8_t *system_map(int file, size_t size, bool may_be_huge) {
  (void)may_be_huge;
  const void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  return data == MAP_FAILED ? NULL : data;
}

void system_unmap(Bytes contents) { munmap((void *)contents.data, contents.size); }
size_t system_page_size(void) { return (size_t)getpagesize(); }

bool system_is_link(const char *path) {
  struct stat status;
  return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

const char *system_file_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char *system_error_text(int number, char *room, size_t size) {
#ifdef __GLIBC__
  return strerror_r(number, room, size);
#else
  return strerror_r(number, room, size) == 0 ? room : "unknown error";
#endif
}

uint32_t system_core_count(void) {
#ifdef __linux__
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
#else
  long count = sysconf(_SC_NPROCESSORS_ONLN);
  return count > 0 ? (uint32_t)count : 1;
#endif
}

uint64_t system_nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

const uint8_t *system_find(Bytes within, Bytes wanted) {
  return within.data ? memmem(within.data, within.size, wanted.data, wanted.size) : NULL;
}

static void (*on_failure)(void);

void system_on_failure(void (*handler)(void)) { on_failure = handler; }

void system_fail(void) {
  if (on_failure) on_failure();
  _exit(EXIT_FAILURE);
}
