// Sharing out work that only one thread can do, since it runs Lua, among copies of the process.
#include "host/platform.h"

#include "host/temporary.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  atomic_uint next;
  CopyResult results[];
} Shared;

// It stops when its parent is gone, and leaves without the tidying up that is the parent's to do.
static _Noreturn void serve(Shared *shared, uint32_t count, CopyTask *task, void *context, pid_t parent) {
  temporary_forget_all();
  for (uint32_t index; getppid() == parent && (index = shared->next++) < count;) {
    CopyResult result = {0};
    task(context, index, &result);
    fflush(NULL);
    memcpy(shared->results[index].numbers, result.numbers, sizeof result.numbers);
    shared->results[index].is_done = result.is_done;
  }
  _exit(0);
}

void copies_run(uint32_t copies, uint32_t count, CopyTask *task, void *context, CopyResult *results) {
  size_t size = sizeof(Shared) + count * sizeof(CopyResult);
  Shared *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return;
  pid_t parent = getpid(), children[COPY_LIMIT];
  uint32_t started = 0;
  fflush(NULL);
  for (pid_t child; started < copies && started < COPY_LIMIT && (child = fork()) >= 0; children[started++] = child)
    if (child == 0) serve(shared, count, task, context, parent);
  for (uint32_t i = 0; i < started; i++)
    while (waitpid(children[i], NULL, 0) < 0 && errno == EINTR) continue;
  memcpy(results, shared->results, count * sizeof(CopyResult));
  munmap(shared, size);
}
