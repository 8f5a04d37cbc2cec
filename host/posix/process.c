#include "host/platform.h"

#include "base/memory.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MILLISECOND = 1000000 };

static const int requests[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

#ifdef __APPLE__
extern char **environ;

static int take_signal(const sigset_t *held, long nanoseconds, bool *is_from_terminal) {
  sigset_t pending;
  nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
  sigpending(&pending);
  int number = 0;
  if (pending & *held) sigwait(held, &number);
  *is_from_terminal = number == SIGINT || number == SIGQUIT;
  return number;
}

static void forbid_core(pid_t child) { (void)child; }
#else
// Gives 0 or less if none came in that time.
static int take_signal(const sigset_t *held, long nanoseconds, bool *is_from_terminal) {
  siginfo_t details = {0};
  int number = sigtimedwait(held, &details, &(struct timespec){.tv_nsec = nanoseconds});
  *is_from_terminal = details.si_code == SI_KERNEL;
  return number;
}

static void forbid_core(pid_t child) { prlimit(child, RLIMIT_CORE, &(struct rlimit){0}, NULL); }
#endif

char **process_variables(void) { return environ; }

static int start(pid_t *child, const Process *process, const sigset_t *mask, short flags) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, (short)(POSIX_SPAWN_SETSIGMASK | flags));
  posix_spawnattr_setsigmask(&attributes, mask);
  posix_spawn_file_actions_init(&actions);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
    int access = stream == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    if (process->streams[stream])
      posix_spawn_file_actions_addopen(&actions, stream, process->streams[stream], access, DEFFILEMODE);
  }
  if (process->merges_output) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  int failure = posix_spawnp(child, process->words[0], &actions, &attributes, process->words, process->variables);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return failure;
}

static sigset_t hold_requests(bool even_ignored, sigset_t *before) {
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, SIGCHLD);
  for (size_t i = 0; i < COUNT_OF(requests); i++) {
    struct sigaction action;
    if (even_ignored || (sigaction(requests[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN))
      sigaddset(&held, requests[i]);
  }
  pthread_sigmask(SIG_BLOCK, &held, before);
  return held;
}

static const char *conclude(Process *process, int failure, int status) {
  process->was_signalled = WIFSIGNALED(status);
  process->code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  return failure ? strerror(failure) : NULL;
}

// Our caller can then still use what the child wrote. The terminal's signals reach the child by themselves. The wait is
// timed since another thread may take SIGCHLD.
static int pass_on_signals(pid_t child, const sigset_t *held, int *status) {
  pid_t ended;
  bool is_from_terminal;
  while ((ended = waitpid(child, status, WNOHANG)) == 0) {
    int number = take_signal(held, 100L * MILLISECOND, &is_from_terminal);
    if (number > 0 && number != SIGCHLD && !is_from_terminal) kill(child, number);
  }
  int failure = ended < 0 ? errno : 0;
  while (take_signal(held, 0, &is_from_terminal) > 0) continue;
  return failure;
}

const char *process_run(Process *process) {
  sigset_t before, held = hold_requests(true, &before);
  pid_t child;
  int status = 0, failure = start(&child, process, &before, 0);
  if (!failure) failure = pass_on_signals(child, &held, &status);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return conclude(process, failure, status);
}

// The child is reaped last, so that its number cannot pass to another group before its own is ended.
static int watch(pid_t child, const sigset_t *held, Process *process, int *request, int *status) {
  uint64_t start_time = system_nanoseconds();
  forbid_core(child); // it may well crash, and many times
  for (bool is_over = false, is_from_terminal; !is_over && !*request;) {
    int number = take_signal(held, 10L * MILLISECOND, &is_from_terminal);
    siginfo_t ended = {0};
    if (number > 0 && number != SIGCHLD) *request = number;
    if (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0) return errno;
    is_over = process_exceeds_limits(process, start_time, ended.si_pid != 0) || ended.si_pid != 0;
  }
  kill(-child, SIGKILL);
  return waitpid(child, status, 0) < 0 ? errno : 0;
}

const char *process_capture(Process *process) {
  sigset_t before, held = hold_requests(false, &before);
  pid_t child;
  int status = 0, request = 0, failure = start(&child, process, &before, POSIX_SPAWN_SETSID);
  if (!failure) failure = watch(child, &held, process, &request, &status);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (request) raise(request);
  return conclude(process, failure, status);
}
