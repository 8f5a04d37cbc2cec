#include "base/pool.h"

#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

// Passes hand over many short runs, and waking a sleeping thread costs more than most of them.
enum { SPINS_BEFORE_YIELD = 4000, YIELDS_BEFORE_SLEEP = 2000, CLAIMS_PER_WORKER = 16, CACHE_LINE = 64 };

typedef struct {
  Worker worker;
  Pool *pool;
  pthread_t thread;
  char apart[CACHE_LINE];
} Member;

struct Pool {
  uint32_t size, started;
  Member *members;
  pthread_mutex_t lock;
  pthread_cond_t changed;
  atomic_uint generation; // odd while a run is open
  atomic_uint inside;
  atomic_bool closing;
  atomic_size_t next;
  uint32_t count, grain;
  PoolTask *task;
  void *context;
};

static void drain(Pool *pool, Worker *worker) {
  for (size_t first; (first = atomic_fetch_add(&pool->next, pool->grain)) < pool->count;) {
    for (size_t item = first; item < first + pool->grain && item < pool->count; item++) {
      ArenaMark mark = arena_mark(&worker->scratch);
      pool->task(pool->context, (uint32_t)item, worker);
      arena_release(&worker->scratch, mark);
    }
  }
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

static void *serve(void *argument) {
  Member *member = argument;
  Pool *pool = member->pool;
  for (unsigned seen = 0; !pool->closing;) {
    seen = await_change(pool, seen);
    pool->inside++;
    if (seen % 2 && pool->generation == seen) drain(pool, &member->worker);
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
  cpu_set_t cores;
  if (!workers) workers = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
  Pool *pool = NEW(Pool, 1);
  pool->size = workers < POOL_MAX_WORKERS ? workers : POOL_MAX_WORKERS;
  pool->started = 1;
  pool->members = NEW(Member, pool->size);
  for (uint32_t i = 0; i < pool->size; i++) pool->members[i] = (Member){.worker.index = i, .pool = pool};
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->changed, NULL);
  return pool;
}

void pool_free(Pool *pool) {
  if (!pool) return;
  pool->closing = true;
  announce(pool, 2);
  for (uint32_t i = 1; i < pool->started; i++) pthread_join(pool->members[i].thread, NULL);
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

// A thread that can't be started only makes the run slower.
static void start_threads(Pool *pool) {
  while (pool->started < pool->size &&
         pthread_create(&pool->members[pool->started].thread, NULL, serve, &pool->members[pool->started]) == 0)
    pool->started++;
}

void pool_run(Pool *pool, uint32_t count, uint32_t grain, PoolTask *task, void *context) {
  bool shared = count > grain && pool->size > 1;
  pool->count = count;
  pool->grain = grain;
  pool->task = task;
  pool->context = context;
  pool->next = 0;
  if (shared) {
    announce(pool, 1);
    start_threads(pool);
  }
  drain(pool, &pool->members[0].worker);
  if (!shared) return;
  pool->generation++;
  for (int i = 0; i < SPINS_BEFORE_YIELD && pool->inside; i++) continue;
  while (pool->inside) sched_yield();
}

void pool_both(const Pool *pool, void *(*first)(void *), void *(*second)(void *), void *context) {
  pthread_t thread;
  bool is_apart = pool && pool->size > 1 && pthread_create(&thread, NULL, second, context) == 0;
  first(context);
  if (is_apart)
    pthread_join(thread, NULL);
  else
    second(context);
}
