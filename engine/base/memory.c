#include "base/memory.h"

#include "os/system.h"

#include <stdio.h>
#include <string.h>

static void *required(void *block) {
  if (block) return block;
  (void)fputs("pgolua: out of memory\n", stderr);
  system_fail();
}

void *memory_zeroed(size_t count, size_t size) { return required(calloc(count ? count : 1, size)); }

void *memory_resize(void *block, size_t count, size_t size) {
  size_t total;
  return required(__builtin_mul_overflow(count ? count : 1, size, &total) ? NULL : realloc(block, total));
}

char *memory_copy_text(const char *text) { return required(strdup(text)); }
