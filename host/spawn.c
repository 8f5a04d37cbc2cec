// Running a program with no shell in between: to its end, or within limits and with its output in files.
#include "bindings/core.h"

#include "base/memory.h"
#include "bindings/class.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef struct {
  bool to_stderr;
  const char *log; // takes both streams
} Redirection;

// Pushes an array of nulls, one more than `count`.
static char **push_words(lua_State *L, size_t count) {
  size_t size = (count + 1) * sizeof(char *);
  return memset(lua_newuserdatauv(L, size, 0), 0, size);
}

// Nothing is allocated here, so no finalizer can take a string out of the list before it is used.
static void fill_words(lua_State *L, int list, char **words, size_t count) {
  for (size_t i = 0; i < count; i++) {
    luaL_argcheck(L, lua_rawgeti(L, list, (lua_Integer)i + 1) == LUA_TSTRING, list, "a list of strings was expected");
    words[i] = (char *)check_text(L, -1);
    lua_pop(L, 1);
  }
}

static bool is_set_in(char *const *settings, size_t count, const char *variable) {
  size_t length = strcspn(variable, "=") + 1;
  for (size_t i = 0; i < count; i++)
    if (strncmp(settings[i], variable, length) == 0) return true;
  return false;
}

static size_t count_variables(void) {
  size_t count = 0;
  while (environ[count]) count++;
  return count;
}

static int start(pid_t *child, char **command, char **variables, const sigset_t *mask, Redirection output) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, mask);
  posix_spawn_file_actions_init(&actions);
  if (output.log)
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, output.log, O_WRONLY | O_CREAT | O_TRUNC, DEFFILEMODE);
  if (output.log || output.to_stderr) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  int failure = posix_spawnp(child, command[0], &actions, &attributes, command, variables);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return failure;
}

// A signal that would end us goes to the child instead, so that our caller can still use what the child wrote. The
// terminal's signals reach the child by themselves. The wait is timed since another thread may take SIGCHLD.
static int wait_for(pid_t child, const sigset_t *held, int *status) {
  static const struct timespec patience = {.tv_nsec = 100000000}, no_time = {0};
  pid_t ended;
  siginfo_t signal;
  while ((ended = waitpid(child, status, WNOHANG)) == 0)
    if (sigtimedwait(held, &signal, &patience) > 0 && signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL)
      kill(child, signal.si_signo);
  int failure = ended < 0 ? errno : 0;
  while (sigtimedwait(held, &signal, &no_time) > 0) continue;
  return failure;
}

static int run_held(char **command, char **variables, Redirection output, int *status) {
  static const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  sigset_t held, before;
  sigemptyset(&held);
  for (size_t i = 0; i < COUNT_OF(signals); i++) sigaddset(&held, signals[i]);
  pthread_sigmask(SIG_BLOCK, &held, &before);
  fflush(NULL);
  pid_t child;
  int failure = start(&child, command, variables, &before, output);
  if (!failure) failure = wait_for(child, &held, status);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return failure;
}

// Reads the first two arguments. The words live as long as those lists and the two arrays that this pushes.
static void push_command(lua_State *L, char ***command, char ***variables) {
  luaL_checktype(L, 1, LUA_TTABLE);
  luaL_checktype(L, 2, LUA_TTABLE);
  size_t word_count = lua_rawlen(L, 1), set = lua_rawlen(L, 2), inherited = count_variables();
  luaL_argcheck(L, word_count > 0, 1, "the command is empty");
  luaL_argcheck(L, word_count <= INT32_MAX && set <= INT32_MAX, 1, "the list is too long");
  *command = push_words(L, word_count);
  *variables = push_words(L, set + inherited);
  fill_words(L, 1, *command, word_count);
  fill_words(L, 2, *variables, set);
  for (size_t i = 0, count = set; i < inherited; i++)
    if (!is_set_in(*variables, set, environ[i])) (*variables)[count++] = environ[i];
}

static int push_ending(lua_State *L, int status) {
  return push_text(L, WIFSIGNALED(status) ? "signal" : "exit") +
         push_integer(L, WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

static int spawn(lua_State *L) {
  Redirection output = {lua_toboolean(L, 3), lua_type(L, 3) == LUA_TSTRING ? check_text(L, 3) : NULL};
  char **command, **variables;
  push_command(L, &command, &variables);
  int status = 0;
  errno = run_held(command, variables, output, &status);
  return errno ? luaL_fileresult(L, 0, NULL) : push_ending(L, status);
}

typedef struct {
  const char *streams[3]; // paths, by descriptor
  double seconds, bytes;
  const char *exceeded; // the limit that stopped it
  int request;          // the signal that is to end us
} Capture;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// In a session of its own, it cannot use the terminal, and what it starts can be ended with it.
static int start_apart(pid_t *child, char **command, char **variables, const sigset_t *mask, const Capture *capture) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
  posix_spawnattr_setsigmask(&attributes, mask);
  posix_spawn_file_actions_init(&actions);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
    int flags = stream == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    posix_spawn_file_actions_addopen(&actions, stream, capture->streams[stream], flags, DEFFILEMODE);
  }
  int failure = posix_spawnp(child, command[0], &actions, &attributes, command, variables);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (!failure) prlimit(*child, RLIMIT_CORE, &(struct rlimit){0}, NULL); // it may well crash, and many times
  return failure;
}

static bool has_flooded(const Capture *capture) {
  struct stat status;
  for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
    if (stat(capture->streams[stream], &status) == 0 && (double)status.st_size > capture->bytes) return true;
  return false;
}

// The child is reaped last, so that its number cannot pass to another group before its own is ended.
static int watch(pid_t child, const sigset_t *held, Capture *capture, int *status) {
  static const struct timespec patience = {.tv_nsec = 10000000};
  double deadline = now() + capture->seconds;
  for (bool has_ended = false; !has_ended && !capture->exceeded && !capture->request;) {
    int number = sigtimedwait(held, NULL, &patience);
    siginfo_t ended = {0};
    if (number > 0 && number != SIGCHLD) capture->request = number;
    if (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0) return errno;
    has_ended = ended.si_pid != 0;
    if (has_flooded(capture)) capture->exceeded = "bytes";
    if (!has_ended && now() > deadline) capture->exceeded = "time";
  }
  kill(-child, SIGKILL);
  return waitpid(child, status, 0) < 0 ? errno : 0;
}

static int run_apart(char **command, char **variables, Capture *capture, int *status) {
  static const int requests[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  sigset_t held, before;
  sigemptyset(&held);
  sigaddset(&held, SIGCHLD);
  for (size_t i = 0; i < COUNT_OF(requests); i++) {
    struct sigaction action;
    if (sigaction(requests[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&held, requests[i]);
  }
  pthread_sigmask(SIG_BLOCK, &held, &before);
  pid_t child;
  int failure = start_apart(&child, command, variables, &before, capture);
  if (!failure) failure = watch(child, &held, capture, status);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (capture->request) raise(capture->request);
  return failure;
}

static double get_limit(lua_State *L, const char *key) {
  luaL_argcheck(L, get_field(L, 3, key) == LUA_TNUMBER, 3, "seconds and bytes are numbers");
  double limit = lua_tonumber(L, -1);
  lua_pop(L, 1);
  return limit;
}

static int spawn_captured(lua_State *L) {
  static const char *const keys[] = {"stdin", "stdout", "stderr"};
  luaL_checktype(L, 3, LUA_TTABLE);
  Capture capture = {.seconds = get_limit(L, "seconds"), .bytes = get_limit(L, "bytes")};
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    luaL_argcheck(L, get_field(L, 3, keys[i]) == LUA_TSTRING, 3, "each stream needs a path");
    capture.streams[i] = check_text(L, -1); // it stays on the stack
  }
  char **command, **variables;
  push_command(L, &command, &variables);
  int status = 0;
  errno = run_apart(command, variables, &capture, &status);
  if (errno) return luaL_fileresult(L, 0, NULL);
  return capture.exceeded ? push_text(L, capture.exceeded) : push_ending(L, status);
}

void bind_spawn(lua_State *L) {
  static const luaL_Reg functions[] = {{"spawn", spawn}, {"capture", spawn_captured}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
