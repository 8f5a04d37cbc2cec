#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static void *required(void *block) {
  if (block) return block;
  (void)fputs("pgolua: out of memory\n", stderr);
  quick_exit(1);
}

void *memory_zeroed(size_t count, size_t size) { return required(calloc(count ? count : 1, size)); }

void *memory_resize(void *block, size_t count, size_t size) {
  return required(reallocarray(block, count ? count : 1, size));
}

char *memory_copy_text(const char *text) { return required(strdup(text)); }
