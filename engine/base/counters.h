// How often each metadata call in counters.def was made. A program owns its counters; they are null when off.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

typedef enum {
#define API(name, group) COUNTER_##name,
#include "base/counters.def"
#undef API
  COUNTER_COUNT
} CounterId;

typedef struct {
  atomic_uint_fast64_t calls[COUNTER_COUNT];
} Counters;

#define COUNT_CALL(counters, name)                                                                                     \
  (__builtin_expect((counters) != NULL, 0)                                                                             \
       ? (void)atomic_fetch_add_explicit(&(counters)->calls[COUNTER_##name], 1, memory_order_relaxed)                  \
       : (void)0)
