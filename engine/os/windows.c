// Paths are UTF-8, which the program's manifest makes the code page of the process.
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <windows.h>

enum { LARGEST_READ = 1 << 30, PAGE_SIZE = 4096 };

static HANDLE handle_of(int file) { return (HANDLE)_get_osfhandle(file); } // NOLINT(performance-no-int-to-ptr)

int system_open(const char *path) { return open(path, O_RDONLY | O_BINARY | O_NOINHERIT); }

int system_create(const char *path, mode_t mode) {
  return open(path, O_WRONLY | O_CREAT | O_EXCL | O_BINARY | O_NOINHERIT, S_IREAD | (mode & S_IWRITE));
}

int64_t system_read_at(int file, void *bytes, size_t size, uint64_t offset) {
  OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
  DWORD count = 0;
  bool is_read = ReadFile(handle_of(file), bytes, size < LARGEST_READ ? (DWORD)size : LARGEST_READ, &count, &place);
  if (is_read || GetLastError() == ERROR_HANDLE_EOF) return count;
  errno = EIO;
  return -1;
}

int64_t system_copy_from(int target, int source, uint64_t offset) {
  char piece[256 << 10];
  int64_t count = system_read_at(source, piece, sizeof piece, offset);
  return count > 0 ? write(target, piece, (unsigned)count) : count;
}

static const uint8_t *read_whole(int file, size_t size) {
  uint8_t *data = VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  errno = data ? EIO : ENOMEM;
  for (size_t done = 0; data && done < size;) {
    int64_t count = system_read_at(file, data + done, size - done, done);
    done += count > 0 ? (size_t)count : 0;
    if (count > 0) continue;
    VirtualFree(data, 0, MEM_RELEASE);
    return NULL;
  }
  return data;
}

// Windows lets nobody delete or rebuild a file while it is mapped, be it an input or in a temporary folder.
const uint8_t *system_map(int file, size_t size, bool may_be_huge) {
  if (!may_be_huge) return read_whole(file, size);
  HANDLE mapping = CreateFileMappingW(handle_of(file), NULL, PAGE_READONLY, 0, 0, NULL);
  const uint8_t *data = mapping ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, size) : NULL;
  if (mapping) CloseHandle(mapping);
  if (!data) errno = EIO;
  return data;
}

void system_unmap(Bytes contents) {
  MEMORY_BASIC_INFORMATION region;
  if (VirtualQuery(contents.data, &region, sizeof region) && region.Type == MEM_PRIVATE)
    VirtualFree((void *)contents.data, 0, MEM_RELEASE);
  else
    UnmapViewOfFile(contents.data);
}

size_t system_page_size(void) { return PAGE_SIZE; }

bool system_is_link(const char *path) {
  DWORD attributes = GetFileAttributesA(path);
  return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_REPARSE_POINT;
}

const char *system_file_name(const char *path) {
  const char *name = path + strlen(path);
  while (name > path && !strchr("/\\:", name[-1])) name--;
  return name;
}

const char *system_error_text(int number, char *room, size_t size) {
  return strerror_s(room, size, number) == 0 ? room : "unknown error";
}

uint32_t system_core_count(void) {
  DWORD_PTR own, all;
  return GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own ? (uint32_t)__builtin_popcountll(own) : 1;
}

uint64_t system_nanoseconds(void) {
  LARGE_INTEGER ticks, per_second;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&per_second);
  return (uint64_t)((double)ticks.QuadPart * 1e9 / (double)per_second.QuadPart);
}

const uint8_t *system_find(Bytes within, Bytes wanted) {
  if (!wanted.size) return within.data;
  while (within.size >= wanted.size) {
    const uint8_t *at = memchr(within.data, wanted.data[0], within.size - wanted.size + 1);
    if (!at || memcmp(at, wanted.data, wanted.size) == 0) return at;
    within = bytes_from(within, (size_t)(at + 1 - within.data));
  }
  return NULL;
}

static void (*on_failure)(void);

void system_on_failure(void (*handler)(void)) { on_failure = handler; }

void system_fail(void) {
  if (on_failure) on_failure();
  _exit(EXIT_FAILURE);
}
