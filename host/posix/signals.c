#include "host/signals.h"

#include "base/memory.h"
#include "host/temporary.h"
#include "host/terminal.h"
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

// Nearly all of this file runs in handlers, and so neither allocates nor uses stdio.
static pthread_t lua_thread;
static void (*volatile on_interrupt)(void), (*volatile on_end)(void);

static void say(const char *text) {
  if (write(STDERR_FILENO, text, strlen(text)) < 0) return;
}

static void tidy_up(void) {
  temporary_remove_all();
  terminal_end_progress();
  if (on_end) on_end();
}

// Several workers can fault at once. The first ends the process.
static void begin_ending(void) {
  static atomic_flag is_ending = ATOMIC_FLAG_INIT;
  if (atomic_flag_test_and_set(&is_ending))
    for (;;) pause();
  tidy_up();
}

static void end_by(int number) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  signal(number, SIG_DFL);
  raise(number);
  pthread_sigmask(SIG_UNBLOCK, &only, NULL);
  _exit(128 + number); // a container's first process is not ended by a default action
}

// Lua's thread takes every request, so that a script stands still meanwhile, and can hold signals off.
static void on_request(int number) {
  int saved = errno;
  if (!pthread_equal(pthread_self(), lua_thread)) {
    pthread_kill(lua_thread, number);
  } else if (number == SIGINT && on_interrupt) {
    on_interrupt();
  } else {
    begin_ending();
    end_by(number);
  }
  errno = saved;
}

// A line of /proc/self/maps is "START-END MODE OFFSET DEVICE INODE PATH".
static const char *path_if_holds(const char *line, uintptr_t address) {
  char *rest;
  uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);
  return start <= address && address < end ? strchr(line, '/') : NULL;
}

static const char *mapped_file(uintptr_t address, char *line, size_t room) {
  const char *path = NULL;
  int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (maps < 0) return "an input";
  for (size_t size = 0; !path && read(maps, line + size, 1) == 1;) {
    if (line[size] != '\n') {
      size += size + 1 < room;
      continue;
    }
    line[size] = '\0';
    path = size ? path_if_holds(line, address) : NULL;
    size = 0;
  }
  close(maps);
  return path;
}

// The system's answer to reading a mapped page that the file no longer has.
static void on_bus_error(int number, siginfo_t *details, void *context) {
  (void)context;
  char line[2 * PATH_MAX];
  begin_ending();
  const char *path = details->si_code > 0 ? mapped_file((uintptr_t)details->si_addr, line, sizeof line) : NULL;
  if (!path) end_by(number);
  say("pgolua: ");
  say(path);
  say(": " FILE_CHANGED "\n");
  _exit(EXIT_FAILURE);
}

// The write then fails as on a full disk. Were the signal ignored, the programs that we start would inherit that.
static void on_size_limit(int number) { (void)number; }

static void handle(int number, struct sigaction action) {
  sigfillset(&action.sa_mask);
  sigaction(number, &action, NULL);
}

void signals_install(void) {
  static const int requests[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  lua_thread = pthread_self();
  for (size_t i = 0; i < COUNT_OF(requests); i++) {
    struct sigaction inherited;
    sigaction(requests[i], NULL, &inherited);
    if (inherited.sa_handler != SIG_IGN) handle(requests[i], (struct sigaction){.sa_handler = on_request}); // nohup
  }
  handle(SIGPIPE, (struct sigaction){.sa_handler = on_request});
  handle(SIGXFSZ, (struct sigaction){.sa_handler = on_size_limit});
  handle(SIGBUS, (struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO});
  atexit(tidy_up);
  system_on_failure(tidy_up);
}

void signals_divert(void (*interrupt)(void), void (*tidy)(void)) {
  on_interrupt = interrupt;
  on_end = tidy;
  handle(SIGINT, (struct sigaction){.sa_handler = on_request});
}
