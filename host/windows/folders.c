// A folder is locked by a handle that lets nobody else delete it.
#include "host/platform.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "host/windows/shared.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>

enum { MAX_DEPTH = 32, MAX_ATTEMPTS = 100, PAUSE_MILLISECONDS = 10 };

static pthread_mutex_t endings = PTHREAD_RECURSIVE_MUTEX_INITIALIZER;

void endings_hold(void) { pthread_mutex_lock(&endings); }
void endings_release(void) { pthread_mutex_unlock(&endings); }

static char *join(const char *folder, const char *name) {
  Buffer path = {0};
  buffer_format(&path, "%s\\%s", folder, name);
  return (char *)buffer_text(&path);
}

static ssize_t result_of(uv_fs_t *request) {
  ssize_t result = request->result;
  uv_fs_req_cleanup(request);
  return result;
}

static bool remove_if_empty(const char *path) {
  uv_fs_t request;
  uv_fs_rmdir(NULL, &request, path, NULL);
  ssize_t result = result_of(&request);
  return result == 0 || result == UV_ENOENT;
}

// Follows no link.
static void remove_entry(const char *path, int depth) {
  uv_fs_t request;
  uv_fs_unlink(NULL, &request, path, NULL);
  if (result_of(&request) == 0 || depth == MAX_DEPTH || GetFileAttributesA(path) & FILE_ATTRIBUTE_REPARSE_POINT) return;
  uv_dirent_t entry;
  for (bool is_listed = uv_fs_scandir(NULL, &request, path, 0, NULL) > 0;
       is_listed && uv_fs_scandir_next(&request, &entry) == 0;) {
    char *inner = join(path, entry.name);
    remove_entry(inner, depth + 1);
    free(inner);
  }
  uv_fs_req_cleanup(&request);
  remove_if_empty(path);
}

static HANDLE open_folder(const char *path, DWORD access, DWORD sharing) {
  return CreateFileA(path, access, FILE_SHARE_READ | FILE_SHARE_WRITE | sharing, NULL, OPEN_EXISTING,
                     FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, NULL);
}

static void unlock(Folder *folder) {
  if (folder->lock.handle) CloseHandle(folder->lock.handle);
  folder->lock.handle = NULL;
}

// Workers may add files until the folder itself is gone, and a file cannot go while it is being written.
void folder_remove(Folder *folder) {
  char *path = join(folder->parent.path, folder->name);
  unlock(folder);
  for (int attempt = 0; !remove_if_empty(path) && !folder->is_provisional && attempt < MAX_ATTEMPTS; attempt++) {
    if (attempt) Sleep(PAUSE_MILLISECONDS);
    remove_entry(path, 0);
  }
  free(path);
}

static void remove_abandoned(const char *parent, const char *prefix) {
  uv_fs_t request;
  uv_dirent_t entry;
  size_t length = strlen(prefix);
  for (bool is_listed = uv_fs_scandir(NULL, &request, parent, 0, NULL) > 0;
       is_listed && uv_fs_scandir_next(&request, &entry) == 0;) {
    if (entry.type != UV_DIRENT_DIR || strncmp(entry.name, prefix, length) != 0 ||
        strspn(entry.name + length, "0123456789abcdef") != FOLDER_RANDOM_DIGITS ||
        entry.name[length + FOLDER_RANDOM_DIGITS])
      continue;
    char *path = join(parent, entry.name);
    HANDLE claim = open_folder(path, DELETE, FILE_SHARE_DELETE);
    if (claim != INVALID_HANDLE_VALUE) {
      remove_entry(path, 0); // while claimed, so that its maker cannot lock it meanwhile
      CloseHandle(claim);
    }
    free(path);
  }
  uv_fs_req_cleanup(&request);
}

static bool make(Folder *folder) {
  char *path = join(folder->parent.path, folder->name);
  uv_fs_t request;
  uv_fs_mkdir(NULL, &request, path, 0, NULL);
  bool is_made = windows_succeeded(result_of(&request));
  HANDLE lock = is_made && !folder->is_provisional ? open_folder(path, GENERIC_READ, 0) : INVALID_HANDLE_VALUE;
  folder->lock.handle = lock == INVALID_HANDLE_VALUE ? NULL : lock;
  free(path);
  return is_made;
}

// Until it is locked, a new folder looks abandoned, and another run may remove it.
static bool make_locked(Folder *folder, const char *prefix) {
  remove_abandoned(folder->parent.path, prefix);
  for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    uint64_t random;
    if (!windows_succeeded(uv_random(NULL, NULL, &random, sizeof random, 0, NULL))) return false;
    snprintf(folder->name, sizeof folder->name, "%s%0*" PRIx64, prefix, FOLDER_RANDOM_DIGITS, random);
    if (!make(folder)) return false;
    if (folder->lock.handle) return true;
  }
  errno = EBUSY;
  return false;
}

static bool make_in(Folder *folder, const char *parent, const char *name) {
  folder->parent.path = _fullpath(NULL, parent, 0);
  if (!folder->parent.path) return false;
  snprintf(folder->name, sizeof folder->name, "%s", name);
  if (folder->is_provisional ? make(folder) : make_locked(folder, name)) return true;
  free(folder->parent.path);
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
  unlock(folder);
  free(folder->parent.path);
}
