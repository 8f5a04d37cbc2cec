#include "host/platform.h"

#include "base/memory.h"
#include "bindings/class.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#ifdef __APPLE__
const char platform_system[] = "osx";
enum { PEAK_MEMORY_UNIT = 1 };
#else
const char platform_system[] = "linux";
enum { PEAK_MEMORY_UNIT = 1024 };
#endif

// A run is short, and much of it would go on first touches of 4 KiB pages. One heap that is never handed back, on huge
// pages past its first 512 KiB, takes a tenth as many faults. Where the system refuses, it only runs slower.
void platform_start(void) {
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__)
  enum { MEGABYTE = 1 << 20, RESERVED = 256 * MEGABYTE, HUGE_PAGE = 2 * MEGABYTE, ON_SMALL_PAGES = MEGABYTE / 2 };
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 32 * MEGABYTE);
  mallopt(M_TRIM_THRESHOLD, 2 * RESERVED);
  mallopt(M_TOP_PAD, RESERVED);
  // Never touched or freed: it moves the heap up to just below a huge page's boundary.
  static char *volatile filler;
  char *start = malloc((size_t)2 * HUGE_PAGE);
  if (start) {
    size_t to_boundary = align_up((uintptr_t)start + ON_SMALL_PAGES + 1, HUGE_PAGE) - (uintptr_t)start;
    madvise(start + to_boundary, RESERVED, MADV_HUGEPAGE);
    filler = realloc(start, to_boundary - ON_SMALL_PAGES);
    (void)filler;
  }
  mallopt(M_TOP_PAD, MEGABYTE);
#endif
}

void platform_mend_libraries(lua_State *L) { (void)L; }

int platform_push_real_path(lua_State *L, const char *path) {
  char resolved[PATH_MAX];
  return realpath(path, resolved) ? push_text(L, resolved) : luaL_fileresult(L, 0, path);
}

bool platform_exchange(const char *first, const char *second) {
#ifdef __APPLE__
  return renamex_np(first, second, RENAME_SWAP) == 0;
#else
  return renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE) == 0;
#endif
}

// A folder's set-group-ID and sticky bits stay.
bool platform_set_mode(const char *path, unsigned mode) {
  struct stat status;
  return stat(path, &status) == 0 && chmod(path, (status.st_mode & (S_ISGID | S_ISVTX)) | (mode_t)mode) == 0;
}

uint64_t platform_peak_memory(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return (uint64_t)usage.ru_maxrss * PEAK_MEMORY_UNIT;
}
