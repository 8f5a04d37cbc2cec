#include "host/platform.h"

#include "host/windows/shared.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>

enum { STREAM_COUNT = 3, POLL_MILLISECONDS = 10 };

char **process_variables(void) { return environ; }

static void on_ended(uv_process_t *child, int64_t code, int signal) {
  (void)signal;
  ((Process *)child->data)->code = code;
}

static const char *start(uv_process_t *child, Process *process, unsigned flags) {
  uv_stdio_container_t streams[STREAM_COUNT];
  const char *problem = NULL;
  for (int i = 0; i < STREAM_COUNT; i++) {
    int access = O_BINARY | O_NOINHERIT | (i ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY);
    streams[i] = (uv_stdio_container_t){UV_INHERIT_FD, .data.fd = i};
    if (process->streams[i]) streams[i].data.fd = open(process->streams[i], access, S_IREAD | S_IWRITE);
    if (streams[i].data.fd < 0) problem = strerror(errno);
  }
  if (process->merges_output) streams[1] = streams[2];
  uv_process_options_t options = {on_ended,       process->words[0],           process->words,  process->variables,
                                  .flags = flags, .stdio_count = STREAM_COUNT, .stdio = streams};
  int result = problem ? 0 : uv_spawn(uv_default_loop(), child, &options);
  child->data = process;
  for (int i = 0; i < STREAM_COUNT; i++)
    if (process->streams[i] && streams[i].data.fd >= 0) close(streams[i].data.fd);
  return result < 0 ? uv_strerror(result) : problem;
}

static void await_end(uv_process_t *child) {
  if (child->type != UV_PROCESS) return;
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  uv_close((uv_handle_t *)child, NULL);
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

const char *process_run(Process *process) {
  uv_process_t child = {0};
  windows_ignore_requests(true);
  const char *problem = start(&child, process, 0);
  await_end(&child);
  windows_ignore_requests(false);
  return problem;
}

const char *process_capture(Process *process) {
  uv_process_t child = {0};
  HANDLE job = CreateJobObjectW(NULL, NULL);
  uint64_t start_time = system_nanoseconds();
  windows_set_job(job);
  const char *problem = start(&child, process, UV_PROCESS_WINDOWS_HIDE);
  if (!problem) AssignProcessToJobObject(job, child.process_handle);
  for (bool is_over = problem; !is_over;) {
    bool has_ended = WaitForSingleObject(child.process_handle, POLL_MILLISECONDS) != WAIT_TIMEOUT;
    is_over = process_exceeds_limits(process, start_time, has_ended) || has_ended;
  }
  if (!problem && process->exceeded) TerminateProcess(child.process_handle, EXIT_FAILURE);
  await_end(&child);
  endings_hold();
  windows_set_job(NULL);
  TerminateJobObject(job, EXIT_FAILURE);
  CloseHandle(job);
  endings_release();
  return problem;
}
