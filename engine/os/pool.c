#include "os/pool.h"

#include "base/memory.h"
#include "base/prefetch.h"
#include "os/system.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

// Passes hand over many short runs, and waking a sleeping thread costs more than most of them.
enum { SPINS_BEFORE_YIELD = 4000, YIELDS_BEFORE_SLEEP = 2000, CLAIMS_PER_WORKER = 16 };

// A cache line can take a quarter of a microsecond to pass between cores. So each worker has a range of its own, the
// same part of every run, and what one thread writes often is kept apart from what another reads.
typedef struct {
  _Atomic(uint64_t) range; // the items not yet claimed: the end, above the first
  char apart[CACHE_LINE];
  Worker worker;
  Pool *pool;
  pthread_t thread;
  char apart_from_next[CACHE_LINE];
} Member;

typedef struct {
  uint32_t grain, sharers;
  PoolTask *task;
  void *context;
} Run;

struct Pool {
  uint32_t size, started;
  Member *members;
  atomic_bool closing;
  _Atomic(PoolIdleTask *) idle_task;
  void *idle_context;
  char apart_from_run[CACHE_LINE];
  atomic_uint generation; // odd while a run is open
  Run run;
  char apart_from_progress[CACHE_LINE];
  atomic_uint inside;
  atomic_bool is_all_claimed;
  char apart_from_lock[CACHE_LINE];
  pthread_mutex_t lock;
  pthread_cond_t changed;
};

static uint64_t range_of(uint32_t first, uint32_t end) { return (uint64_t)end << 32 | first; }

static bool run_own_items(const Run *run, Member *member) {
  uint64_t range = member->range;
  uint32_t first, end;
  do {
    first = (uint32_t)range;
    end = (uint32_t)(range >> 32) - first > run->grain ? first + run->grain : (uint32_t)(range >> 32);
    if (first == end) return false;
  } while (!atomic_compare_exchange_weak(&member->range, &range, range + (end - first)));
  for (uint32_t item = first; item < end; item++) {
    ArenaMark mark = arena_mark(&member->worker.scratch);
    run->task(run->context, item, &member->worker);
    arena_release(&member->worker.scratch, mark);
  }
  return true;
}

// Takes the far half of what some other worker has left.
static bool steal(const Run *run, Member *thief) {
  for (uint32_t step = 1; step < run->sharers; step++) {
    Member *victim = &thief->pool->members[(thief->worker.index + step) % run->sharers];
    for (uint64_t range = victim->range; (uint32_t)range != range >> 32;) {
      uint32_t first = (uint32_t)range, end = (uint32_t)(range >> 32), middle = first + (end - first) / 2;
      if (!atomic_compare_exchange_weak(&victim->range, &range, range_of(first, middle))) continue;
      thief->range = range_of(middle, end);
      return true;
    }
  }
  return false;
}

static void drain(Run run, Member *member) {
  while (run_own_items(&run, member) || steal(&run, member)) continue;
}

static unsigned await_change(Pool *pool, unsigned seen) {
  for (int i = 0; i < SPINS_BEFORE_YIELD && pool->generation == seen; i++) continue;
  for (int i = 0; i < YIELDS_BEFORE_SLEEP && pool->generation == seen; i++) sched_yield();
  if (pool->generation != seen) return pool->generation;
  pthread_mutex_lock(&pool->lock);
  while (pool->generation == seen) pthread_cond_wait(&pool->changed, &pool->lock);
  pthread_mutex_unlock(&pool->lock);
  return pool->generation;
}

// A worker that is late for a run delays nobody: the others take its items.
static void run_idle_task(Pool *pool, unsigned seen) {
  PoolIdleTask *idle_task = pool->idle_task;
  while (idle_task && !pool->closing && (pool->generation == seen || pool->generation % 2 == 0))
    if (!idle_task(pool->idle_context)) return;
}

static void *serve(void *argument) {
  Member *member = argument;
  Pool *pool = member->pool;
  for (unsigned seen = 0; !pool->closing;) {
    if (member->worker.index == 1) run_idle_task(pool, seen);
    seen = await_change(pool, seen);
    pool->inside++;
    if (seen % 2 && pool->generation == seen) {
      drain(pool->run, member);
      pool->is_all_claimed = true;
    }
    pool->inside--;
  }
  return NULL;
}

static void announce(Pool *pool, unsigned step) {
  pthread_mutex_lock(&pool->lock);
  pool->generation += step;
  pthread_cond_broadcast(&pool->changed);
  pthread_mutex_unlock(&pool->lock);
}

Pool *pool_new(uint32_t workers) {
  if (!workers) workers = system_core_count();
  Pool *pool = NEW(Pool, 1);
  pool->size = workers < POOL_MAX_WORKERS ? workers : POOL_MAX_WORKERS;
  pool->started = 1;
  pool->members = NEW(Member, pool->size);
  for (uint32_t i = 0; i < pool->size; i++) pool->members[i] = (Member){.worker.index = i, .pool = pool};
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->changed, NULL);
  return pool;
}

void pool_stop_threads(Pool *pool) {
  pool->closing = true;
  announce(pool, 2);
  for (; pool->started > 1; pool->started--) pthread_join(pool->members[pool->started - 1].thread, NULL);
  pool->closing = false;
}

void pool_shrink(Pool *pool) { pool->size = 1; }

void pool_free(Pool *pool) {
  if (!pool) return;
  pool_stop_threads(pool);
  for (uint32_t i = 0; i < pool->size; i++) arena_free(&pool->members[i].worker.scratch);
  pthread_mutex_destroy(&pool->lock);
  pthread_cond_destroy(&pool->changed);
  free(pool->members);
  free(pool);
}

uint32_t pool_grain(const Pool *pool, uint32_t count, uint32_t most) {
  uint32_t grain = count / (CLAIMS_PER_WORKER * pool->size);
  return grain < 1 ? 1 : grain > most ? most : grain;
}

uint32_t pool_size(const Pool *pool) { return pool->size; }

// The limits on depth count on this much stack, and some systems give a thread far less.
static bool start_thread(pthread_t *thread, void *(*run)(void *), void *context) {
  enum { STACK_SIZE = 8 << 20 };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  bool has_started = pthread_create(thread, &attributes, run, context) == 0;
  pthread_attr_destroy(&attributes);
  return has_started;
}

// A thread that can't be started only makes the run slower.
static void start_threads(Pool *pool) {
  while (pool->started < pool->size &&
         start_thread(&pool->members[pool->started].thread, serve, &pool->members[pool->started]))
    pool->started++;
}

// The calling thread's share comes last, and is empty when it has a job of its own.
static void deal(Pool *pool, uint32_t count, bool caller_is_busy) {
  uint64_t shares = pool->started - caller_is_busy;
  pool->members[0].range = 0;
  for (uint32_t i = 0; i < shares; i++)
    pool->members[(i + 1) % pool->started].range =
        range_of((uint32_t)((uint64_t)count * i / shares), (uint32_t)((uint64_t)count * (i + 1) / shares));
}

void pool_run_beside(Pool *pool, uint32_t count, uint32_t grain, PoolTask *task, void *context, PoolJob *job) {
  bool is_worth_sharing = count > (job ? 0 : grain);
  if (is_worth_sharing) start_threads(pool);
  if (!is_worth_sharing || pool->started == 1) {
    pool->members[0].range = range_of(0, count);
    drain((Run){grain, 1, task, context}, pool->members);
    return;
  }
  pool->run = (Run){grain, pool->started, task, context};
  pool->is_all_claimed = false;
  deal(pool, count, job != NULL);
  announce(pool, 1);
  if (job) job(context, &pool->is_all_claimed);
  drain(pool->run, pool->members);
  pool->generation++;
  for (int i = 0; i < SPINS_BEFORE_YIELD && pool->inside; i++) continue;
  while (pool->inside) sched_yield();
}

void pool_run(Pool *pool, uint32_t count, uint32_t grain, PoolTask *task, void *context) {
  pool_run_beside(pool, count, grain, task, context, NULL);
}

void pool_set_idle_task(Pool *pool, PoolIdleTask *idle_task, void *context) {
  if (!pool->idle_task) pool->idle_context = context;
  pool->idle_task = idle_task;
  start_threads(pool);
  announce(pool, 2);
}

void pool_both(const Pool *pool, void *(*first)(void *), void *(*second)(void *), void *context) {
  pthread_t thread;
  bool is_apart = pool && pool->size > 1 && start_thread(&thread, second, context);
  first(context);
  if (is_apart)
    pthread_join(thread, NULL);
  else
    second(context);
}
