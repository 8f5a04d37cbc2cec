#include "base/counters.h"

#include "base/map.h"
#include "os/system.h"

// No state is shared through this: it only lets a call find the one that it is nested in.
static _Thread_local CountedCall *innermost;

CountedCall *counted_call_start(CountedCall *call, Counters *counters, CounterId id) {
  *call = (CountedCall){.counters = counters, .id = id, .started = system_nanoseconds(), .outer = innermost};
  return innermost = call;
}

void counted_call_finish(const CountedCall *call) {
  uint64_t elapsed = system_nanoseconds() - call->started, stripe = hash_mix((uintptr_t)&innermost) % COUNTER_STRIPES;
  atomic_fetch_add_explicit(&call->counters->stripes[stripe][call->id].calls, 1, memory_order_relaxed);
  atomic_fetch_add_explicit(&call->counters->stripes[stripe][call->id].nanoseconds, elapsed - call->nested,
                            memory_order_relaxed);
  innermost = call->outer;
  if (innermost) innermost->nested += elapsed;
}

Count counters_read(const Counters *counters, CounterId id) {
  Count count = {0};
  for (uint32_t stripe = 0; stripe < COUNTER_STRIPES; stripe++) {
    count.calls += counters->stripes[stripe][id].calls;
    count.nanoseconds += counters->stripes[stripe][id].nanoseconds;
  }
  return count;
}
