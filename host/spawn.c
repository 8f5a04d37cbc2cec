// Running a program to its end with no shell in between.
#include "bindings/core.h"

#include "base/memory.h"
#include "bindings/class.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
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

static int spawn(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  luaL_checktype(L, 2, LUA_TTABLE);
  Redirection output = {lua_toboolean(L, 3), lua_type(L, 3) == LUA_TSTRING ? check_text(L, 3) : NULL};
  size_t word_count = lua_rawlen(L, 1), set = lua_rawlen(L, 2), inherited = count_variables();
  luaL_argcheck(L, word_count > 0, 1, "the command is empty");
  luaL_argcheck(L, word_count <= INT32_MAX && set <= INT32_MAX, 1, "the list is too long");
  char **command = push_words(L, word_count), **variables = push_words(L, set + inherited);
  fill_words(L, 1, command, word_count);
  fill_words(L, 2, variables, set);
  for (size_t i = 0, count = set; i < inherited; i++)
    if (!is_set_in(variables, set, environ[i])) variables[count++] = environ[i];
  int status = 0;
  errno = run_held(command, variables, output, &status);
  if (errno) return luaL_fileresult(L, 0, NULL);
  return push_text(L, WIFSIGNALED(status) ? "signal" : "exit") +
         push_integer(L, WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

void bind_spawn(lua_State *L) {
  static const luaL_Reg functions[] = {{"spawn", spawn}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
