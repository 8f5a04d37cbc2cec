#include "host/platform.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DEPTH = 32, MAX_ATTEMPTS = 100 };

static _Thread_local sigset_t unheld;
static _Thread_local unsigned holds;

void endings_hold(void) {
  sigset_t held;
  sigfillset(&held);
  sigdelset(&held, SIGBUS); // a fault cannot wait
  sigdelset(&held, SIGSEGV);
  if (!holds++) pthread_sigmask(SIG_BLOCK, &held, &unheld);
}

void endings_release(void) {
  if (!--holds) pthread_sigmask(SIG_SETMASK, &unheld, NULL);
}

static int open_folder(int parent, const char *name) {
  return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

typedef void Visitor(int folder, const char *name, const void *context);

static void visit_unless_dots(Visitor *visit, int folder, const char *name, const void *context) {
  if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) visit(folder, name, context);
}

#ifdef __linux__
enum { ONLY_AS_PLACE = O_PATH };

// Unlike readdir, this allocates nothing.
static void each_name(int folder, Visitor *visit, const void *context) {
  _Alignas(struct dirent64) char entries[4096];
  for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;)
    for (ssize_t at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen)
      visit_unless_dots(visit, folder, entries + at + offsetof(struct dirent64, d_name), context);
}
#else
enum { ONLY_AS_PLACE = O_RDONLY };

static void each_name(int folder, Visitor *visit, const void *context) {
  DIR *listing = fdopendir(dup(folder));
  for (const struct dirent *entry; listing && (entry = readdir(listing)) != NULL;)
    visit_unless_dots(visit, folder, entry->d_name, context);
  if (listing) closedir(listing);
}
#endif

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
void folder_remove(Folder *folder) {
  for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    if (unlinkat(folder->parent.descriptor, folder->name, AT_REMOVEDIR) == 0 || errno == ENOENT ||
        folder->is_provisional)
      return;
    remove_entry(folder->parent.descriptor, folder->name, &(int){0});
  }
}

static void remove_if_abandoned(int parent, const char *name, const void *prefix) {
  size_t length = strlen(prefix);
  if (strncmp(name, prefix, length) != 0) return;
  if (strspn(name + length, "0123456789abcdef") != FOLDER_RANDOM_DIGITS || name[length + FOLDER_RANDOM_DIGITS]) return;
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
static bool make_locked(Folder *folder, const char *prefix) {
  sweep(folder->parent.descriptor, prefix);
  for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    uint64_t random;
    if (getentropy(&random, sizeof random) < 0) return false;
    snprintf(folder->name, sizeof folder->name, "%s%0*" PRIx64, prefix, FOLDER_RANDOM_DIGITS, random);
    if (mkdirat(folder->parent.descriptor, folder->name, S_IRWXU) != 0) return false;
    folder->lock.descriptor = open_folder(folder->parent.descriptor, folder->name);
    if (folder->lock.descriptor < 0 && errno != ENOENT) return false;
    if (folder->lock.descriptor < 0) continue;
    flock(folder->lock.descriptor, LOCK_EX); // where there are no locks, no run removes another's folder
    if (faccessat(folder->parent.descriptor, folder->name, F_OK, 0) == 0) return true;
    close(folder->lock.descriptor);
  }
  return false;
}

static bool make_provisional(Folder *folder, const char *name) {
  snprintf(folder->name, sizeof folder->name, "%s", name);
  return mkdirat(folder->parent.descriptor, name, S_IRWXU | S_IRWXG | S_IRWXO) == 0;
}

static bool make_in(Folder *folder, const char *parent, const char *name) {
  folder->parent.descriptor = open(parent, ONLY_AS_PLACE | O_DIRECTORY | O_CLOEXEC);
  if (folder->parent.descriptor < 0) return false;
  if ((folder->is_provisional ? make_provisional : make_locked)(folder, name)) return true;
  int failure = errno;
  close(folder->parent.descriptor);
  errno = failure;
  return false;
}

bool folder_make_locked(Folder *folder, const char *parent, const char *prefix) {
  folder->is_provisional = false;
  return make_in(folder, parent, prefix);
}

bool folder_make_provisional(Folder *folder, const char *parent, const char *name) {
  folder->is_provisional = true;
  return make_in(folder, parent, name);
}

void folder_close(Folder *folder) {
  close(folder->parent.descriptor);
  if (!folder->is_provisional) close(folder->lock.descriptor);
}
