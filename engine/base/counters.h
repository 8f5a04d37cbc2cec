// How often each metadata call in counters.def was made, and how long it took. Whoever makes a program owns its
// counters, which start zeroed and are null when off. Building with -DPGOLUA_NO_COUNTERS takes the counting out.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
#define API(name, group) COUNTER_##name,
#include "base/counters.def"
#undef API
  COUNTER_COUNT
} CounterId;

typedef struct {
  uint64_t calls;
  uint64_t nanoseconds; // summed over threads, and without the counted calls that it made itself
} Count;

enum { COUNTER_STRIPES = 64 };

// Threads add to different stripes, so that they do not wait on each other.
typedef struct {
  struct {
    _Atomic(uint64_t) calls, nanoseconds;
  } stripes[COUNTER_STRIPES][COUNTER_COUNT];
} Counters;

// A call under way.
typedef struct CountedCall {
  Counters *counters;
  CounterId id;
  uint64_t started, nested;
  struct CountedCall *outer;
} CountedCall;

Count counters_read(const Counters *counters, CounterId id);
CountedCall *counted_call_start(CountedCall *call, Counters *counters, CounterId id) __attribute__((cold));
void counted_call_finish(const CountedCall *call) __attribute__((cold));

static inline void counted_call_leave(CountedCall *const *call) {
  if (*call) counted_call_finish(*call);
}

// Counts the rest of the enclosing block as one call.
#ifdef PGOLUA_NO_COUNTERS
enum { HAS_COUNTERS = false };
#define COUNT_CALL(counters, name) ((void)0)
#else
enum { HAS_COUNTERS = true };
#define COUNT_CALL(counters, name)                                                                                     \
  CountedCall counted_call;                                                                                            \
  __attribute__((cleanup(counted_call_leave), unused)) CountedCall *const counting =                                   \
      (counters) ? counted_call_start(&counted_call, (counters), COUNTER_##name) : NULL
#endif
