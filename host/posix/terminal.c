#include "host/terminal.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { TICK_MICROSECONDS = 100000, TICKS_PER_SECOND = 10, QUIET_TICKS = 5, LINE_SIZE = 200 };

// Long work happens inside one call of the engine, so a thread of its own draws the line.
static struct {
  pthread_mutex_t lock;
  atomic_bool is_allowed, is_drawn;
  bool is_ticking, is_mid_line;
  char activity[LINE_SIZE];
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool takes_escapes(int descriptor) {
  const char *kind = getenv("TERM");
  return isatty(descriptor) && kind && *kind && strcmp(kind, "dumb") != 0;
}

bool terminal_has_colour(int descriptor) {
  const char *refusal = getenv("NO_COLOR");
  return !(refusal && *refusal) && takes_escapes(descriptor);
}

static size_t write_all(int descriptor, const char *text, size_t size) {
  size_t done = 0;
  while (done < size) {
    ssize_t more = write(descriptor, text + done, size - done);
    if (more < 0 && errno != EINTR) break;
    if (more > 0) done += (size_t)more;
  }
  return done;
}

static void erase(void) {
  if (atomic_exchange(&progress.is_drawn, false)) write_all(STDERR_FILENO, ERASE_LINE, strlen(ERASE_LINE));
}

void terminal_end_progress(void) {
  progress.is_allowed = false;
  erase();
}

// A line that wrapped could not be erased, and a job in the background would write over the shell's prompt.
static void draw(unsigned seconds) {
  if (tcgetpgrp(STDERR_FILENO) != getpgrp()) return;
  char line[2 * LINE_SIZE];
  struct winsize window = {0};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  size_t size = (size_t)snprintf(line, sizeof line, ERASE_LINE "pgolua: %s (%u s)", progress.activity, seconds);
  size_t room = window.ws_col ? strlen(ERASE_LINE) + window.ws_col - 1 : size;
  progress.is_drawn = true;
  write_all(STDERR_FILENO, line, size < room ? size : room);
}

static void *tick(void *unused) {
  for (unsigned ticks = 1; progress.is_allowed; ticks++) {
    usleep(TICK_MICROSECONDS);
    pthread_mutex_lock(&progress.lock);
    if (ticks >= QUIET_TICKS && progress.is_allowed && progress.activity[0] && !progress.is_mid_line)
      draw(ticks / TICKS_PER_SECOND);
    pthread_mutex_unlock(&progress.lock);
  }
  return unused;
}

// A copy of the process has no such thread, which may have held the lock.
static void forget_ticking(void) {
  pthread_mutex_init(&progress.lock, NULL);
  progress.is_allowed = progress.is_drawn = false;
}

// The thread takes no signals.
static void start_ticking(void) {
  sigset_t all, before;
  pthread_t thread;
  pthread_atfork(NULL, NULL, forget_ticking);
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  progress.is_ticking = pthread_create(&thread, NULL, tick, NULL) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (progress.is_ticking) pthread_detach(thread);
}

static ssize_t write_stream(void *cookie, const char *text, size_t size) {
  int descriptor = *(const int *)cookie;
  pthread_mutex_lock(&progress.lock);
  // Whatever reads a pipe, such as a pager, may use the terminal from now on.
  if (progress.is_allowed && descriptor == STDOUT_FILENO && !isatty(descriptor)) progress.is_allowed = false;
  erase();
  size_t written = write_all(descriptor, text, size);
  if (written) progress.is_mid_line = text[written - 1] != '\n';
  pthread_mutex_unlock(&progress.lock);
  return (ssize_t)written;
}

#ifdef __APPLE__
static int write_some(void *cookie, const char *text, int size) {
  return (int)write_stream(cookie, text, (size_t)size);
}
static FILE *open_stream(const int *descriptor) { return fwopen(descriptor, write_some); }
#else
static FILE *open_stream(const int *descriptor) {
  return fopencookie((void *)descriptor, "w", (cookie_io_functions_t){.write = write_stream});
}
#endif

void terminal_allow_progress(void) {
  static const int descriptors[] = {STDOUT_FILENO, STDERR_FILENO};
  if (!takes_escapes(STDERR_FILENO)) return;
  FILE *out = open_stream(&descriptors[0]), *error = open_stream(&descriptors[1]);
  if (!out || !error) return;
  setvbuf(out, NULL, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF, BUFSIZ);
  setvbuf(error, NULL, _IONBF, 0);
  stdout = out;
  stderr = error;
  progress.is_allowed = true;
}

void terminal_show_progress(const char *activity) {
  if (!progress.is_allowed) return;
  pthread_mutex_lock(&progress.lock);
  snprintf(progress.activity, sizeof progress.activity, "%s", activity);
  for (char *letter = progress.activity; *letter; letter++)
    if ((unsigned char)*letter < ' ') *letter = '?';
  if (!*activity) erase();
  pthread_mutex_unlock(&progress.lock);
  if (*activity && !progress.is_ticking) start_ticking();
}

bool terminal_is(int descriptor) { return isatty(descriptor); }
