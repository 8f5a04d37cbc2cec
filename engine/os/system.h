// The engine's calls that differ by operating system. posix.c and windows.c each have them all. A failure sets errno.
#pragma once

#include "base/bytes.h"

#include <sys/stat.h>

#define PERMISSION_BITS 0777

// Each gives a descriptor that no child inherits, or -1. Opening a pipe does not wait.
int system_open(const char *path);
// Refuses to replace a file. The umask does not apply.
int system_create(const char *path, mode_t mode);
// Each gives the count of bytes, which is 0 at the end of the file and negative on failure.
int64_t system_read_at(int file, void *bytes, size_t size, uint64_t offset);
int64_t system_copy_from(int target, int source, uint64_t offset);
// Read-only, with zeros in the rest of the last page; null on failure. One that `may_be_huge` is never read at once.
const uint8_t *system_map(int file, size_t size, bool may_be_huge);
void system_unmap(Bytes contents);
size_t system_page_size(void);
bool system_is_link(const char *path);
// What follows a path's last separator.
const char *system_file_name(const char *path);
// It may use `room`.
const char *system_error_text(int number, char *room, size_t size);

// Those that this process may use.
uint32_t system_core_count(void);
// Since some fixed moment.
uint64_t system_nanoseconds(void);
// Null when there is none.
const uint8_t *system_find(Bytes within, Bytes wanted);
// Ends the process with a failure, from any thread. Of the exit handlers, only this one runs.
_Noreturn void system_fail(void);
void system_on_failure(void (*handler)(void));
