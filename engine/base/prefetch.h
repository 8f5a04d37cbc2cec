// A hint that some memory is soon to be read. The address need not be valid.
#pragma once

enum { CACHE_LINE = 64 };

static inline void prefetch(const volatile void *address) {
  __builtin_prefetch((const void *)address);
  __asm__ volatile(""); // or a function that only prefetches counts as doing nothing, and its calls are dropped
}
