// Worker threads that run one task over a range of indexes. The calling thread is worker 0. The pool owns the
// workers and their arenas; a task's results must not depend on which worker ran it.
#pragma once

#include "base/arena.h"

#include <stdatomic.h>

enum { POOL_MAX_WORKERS = 256 };

typedef struct {
  uint32_t index;
  Arena scratch; // released after each item
} Worker;

typedef struct Pool Pool;
typedef void PoolTask(void *context, uint32_t item, Worker *worker);

// Work for the calling thread, to be left off once `should_pause`.
typedef void PoolJob(void *context, const atomic_bool *should_pause);

// Work that may be left undone. It does a little, and gives whether it found any to do.
typedef bool PoolIdleTask(void *context);

// Zero workers: one for each core that the process may use. Threads start when first needed.
Pool *pool_new(uint32_t workers);
void pool_free(Pool *pool);
// They start again when they are next needed.
void pool_stop_threads(Pool *pool);
// Leaves a pool whose threads are stopped with one worker, in a copy of the process that will never free it.
void pool_shrink(Pool *pool);
uint32_t pool_size(const Pool *pool);
// A grain of at most `most` that still lets the workers finish together.
uint32_t pool_grain(const Pool *pool, uint32_t count, uint32_t most);
// Returns when every item is done. Workers claim `grain` items at a time; a range that small stays on this thread.
void pool_run(Pool *pool, uint32_t count, uint32_t grain, PoolTask *task, void *context);
// The same, while the calling thread does a job until the items run out. With one worker the job is not called.
void pool_run_beside(Pool *pool, uint32_t count, uint32_t grain, PoolTask *task, void *context, PoolJob *job);
// Has one worker run a task whenever it would otherwise wait, from now until the pool is freed. A pool takes one such
// task; call this again when it has more to do. With one worker it never runs.
void pool_set_idle_task(Pool *pool, PoolIdleTask *idle_task, void *context);
// Runs two jobs side by side, or one after the other when the pool is null or has one worker. A task may call it.
void pool_both(const Pool *pool, void *(*first)(void *), void *(*second)(void *), void *context);
