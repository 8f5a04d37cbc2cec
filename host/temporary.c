#include "host/temporary.h"

#include "bindings/class.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEMPORARY_CLASS "pgolua.temporary"

enum { RANDOM_DIGITS = 16, MAX_DEPTH = 32, MAX_ATTEMPTS = 100 };

typedef struct Temporary {
  struct Temporary *older;
  bool is_listed;
  int parent; // open, since a script may change the current folder
  int lock;   // the folder itself; -1 for a provisional one, which goes only if it is empty
  char name[NAME_MAX + 1];
} Temporary;

// Changed only with signals held.
static Temporary *newest;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

static sigset_t hold_signals(void) {
  sigset_t held, before;
  sigfillset(&held);
  sigdelset(&held, SIGBUS); // a fault cannot wait
  sigdelset(&held, SIGSEGV);
  pthread_sigmask(SIG_BLOCK, &held, &before);
  return before;
}

static void release_signals(const sigset_t *before) { pthread_sigmask(SIG_SETMASK, before, NULL); }

static int open_folder(int parent, const char *name) {
  return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

// Unlike readdir, this allocates nothing.
static void each_name(int folder, void (*visit)(int folder, const char *name, const void *context),
                      const void *context) {
  _Alignas(struct dirent64) char entries[4096];
  for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;)
    for (ssize_t at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
      const char *name = entries + at + offsetof(struct dirent64, d_name);
      if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) visit(folder, name, context);
    }
}

// Follows no link.
static void remove_entry(int parent, const char *name, const void *depth) {
  int inner = *(const int *)depth + 1;
  if (unlinkat(parent, name, 0) == 0 || inner > MAX_DEPTH) return;
  int folder = open_folder(parent, name);
  if (folder < 0) return;
  each_name(folder, remove_entry, &inner);
  close(folder);
  unlinkat(parent, name, AT_REMOVEDIR);
}

// Workers may add files until the folder itself is gone.
static void remove_folder(const Temporary *folder) {
  for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    if (unlinkat(folder->parent, folder->name, AT_REMOVEDIR) == 0 || errno == ENOENT || folder->lock < 0) return;
    remove_entry(folder->parent, folder->name, &(int){0});
  }
}

void temporary_remove_all(void) {
  for (const Temporary *folder = newest; folder; folder = folder->older) remove_folder(folder);
}

static void remove_if_abandoned(int parent, const char *name, const void *prefix) {
  size_t length = strlen(prefix);
  if (strncmp(name, prefix, length) != 0) return;
  if (strspn(name + length, "0123456789abcdef") != RANDOM_DIGITS || name[length + RANDOM_DIGITS]) return;
  struct stat status;
  int folder = open_folder(parent, name);
  if (folder < 0) return;
  if (fstat(folder, &status) == 0 && status.st_uid == geteuid() && flock(folder, LOCK_EX | LOCK_NB) == 0)
    remove_entry(parent, name, &(int){0});
  close(folder);
}

static void sweep(int parent, const char *prefix) {
  int listing = open_folder(parent, ".");
  if (listing < 0) return;
  each_name(listing, remove_if_abandoned, prefix);
  close(listing);
}

// Until it is locked, a new folder looks abandoned, and another run may remove it.
static bool make_locked(Temporary *folder, const char *prefix) {
  sweep(folder->parent, prefix);
  for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) < 0) return false;
    snprintf(folder->name, sizeof folder->name, "%s%0*" PRIx64, prefix, RANDOM_DIGITS, random);
    if (mkdirat(folder->parent, folder->name, S_IRWXU) != 0) return false;
    folder->lock = open_folder(folder->parent, folder->name);
    if (folder->lock < 0 && errno != ENOENT) return false;
    if (folder->lock < 0) continue;
    flock(folder->lock, LOCK_EX); // where there are no locks, no run removes another's folder
    if (faccessat(folder->parent, folder->name, F_OK, 0) == 0) return true;
    close(folder->lock);
  }
  return false;
}

static bool make_provisional(Temporary *folder, const char *name) {
  snprintf(folder->name, sizeof folder->name, "%s", name);
  return mkdirat(folder->parent, name, S_IRWXU | S_IRWXG | S_IRWXO) == 0;
}

static int push_folder(lua_State *L, size_t longest_name, bool (*make)(Temporary *, const char *)) {
  const char *parent = check_text(L, 1), *name = check_text(L, 2);
  luaL_argcheck(L, !strchr(name, '/'), 2, "a name was expected, not a path");
  Temporary *folder = class_new(L, TEMPORARY_CLASS, sizeof *folder, 0);
  errno = ENAMETOOLONG;
  folder->lock = -1;
  folder->parent = strlen(name) <= longest_name ? open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
  if (folder->parent < 0) return luaL_fileresult(L, 0, NULL);
  sigset_t before = hold_signals();
  folder->is_listed = make(folder, name);
  int failure = errno;
  if (folder->is_listed) {
    pthread_mutex_lock(&list_lock);
    folder->older = newest;
    newest = folder;
    pthread_mutex_unlock(&list_lock);
  } else {
    close(folder->parent);
  }
  release_signals(&before);
  errno = failure;
  return folder->is_listed ? 1 : luaL_fileresult(L, 0, NULL);
}

static int temporary_folder(lua_State *L) {
  luaL_argcheck(L, *check_text(L, 2), 2, "the prefix is empty");
  return push_folder(L, NAME_MAX - RANDOM_DIGITS, make_locked);
}

static int provisional_folder(lua_State *L) { return push_folder(L, NAME_MAX, make_provisional); }

static int end_folder(lua_State *L, bool removes) {
  Temporary *folder = luaL_checkudata(L, 1, TEMPORARY_CLASS);
  if (!folder->is_listed) return 0;
  sigset_t before = hold_signals();
  if (removes) remove_folder(folder);
  pthread_mutex_lock(&list_lock);
  Temporary **link = &newest;
  while (*link != folder) link = &(*link)->older;
  *link = folder->older;
  pthread_mutex_unlock(&list_lock);
  folder->is_listed = false;
  close(folder->parent);
  if (folder->lock >= 0) close(folder->lock);
  release_signals(&before);
  return 0;
}

static int close_folder(lua_State *L) { return end_folder(L, true); }
static int keep_folder(lua_State *L) { return end_folder(L, false); }

static int get_name(lua_State *L) { return push_text(L, ((Temporary *)luaL_checkudata(L, 1, TEMPORARY_CLASS))->name); }

static int uninterrupted(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  sigset_t before = hold_signals();
  int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
  release_signals(&before);
  return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

void bind_temporary(lua_State *L) {
  static const luaL_Reg functions[] = {{"temporary_folder", temporary_folder},
                                       {"provisional_folder", provisional_folder},
                                       {"uninterrupted", uninterrupted},
                                       {NULL, NULL}};
  static const luaL_Reg getters[] = {{"name", get_name}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"close", close_folder}, {"keep", keep_folder},    {"__close", close_folder},
                                     {"__gc", close_folder},  {"__tostring", get_name}, {NULL, NULL}};
  class_extend(L, TEMPORARY_CLASS, getters, methods);
  luaL_setfuncs(L, functions, 0);
}
