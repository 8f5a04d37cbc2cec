#include "host/platform.h"

#include "base/memory.h"
#include "bindings/class.h"
#include "host/windows/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>

const char platform_system[] = "win";

bool windows_succeeded(ssize_t result) {
  static const int codes[][2] = {{UV_ENOENT, ENOENT},   {UV_EEXIST, EEXIST},       {UV_EACCES, EACCES},
                                 {UV_EPERM, EACCES},    {UV_EBUSY, EBUSY},         {UV_ENOSPC, ENOSPC},
                                 {UV_ENOTDIR, ENOTDIR}, {UV_ENOTEMPTY, ENOTEMPTY}, {UV_EXDEV, EXDEV},
                                 {UV_EINVAL, EINVAL},   {UV_EROFS, EROFS},         {UV_ENAMETOOLONG, ENAMETOOLONG}};
  if (result >= 0) return true;
  errno = EIO;
  for (size_t i = 0; i < COUNT_OF(codes); i++)
    if (codes[i][0] == result) errno = codes[i][1];
  return false;
}

static bool finish(uv_fs_t *request) {
  ssize_t result = request->result;
  uv_fs_req_cleanup(request);
  return windows_succeeded(result);
}

// Output is the same bytes as on any other system, and libuv's first use prepares it for all later ones.
void platform_start(void) {
  _fmode = _O_BINARY;
  for (int stream = 0; stream <= 2; stream++) _setmode(stream, _O_BINARY);
  uv_default_loop();
  windows_prepare_console();
}

static const char *kind_of(uint64_t mode) {
  switch (mode & S_IFMT) {
  case S_IFREG: return "file";
  case S_IFDIR: return "directory";
  case S_IFLNK: return "link";
  default: return "other";
  }
}

// LuaFileSystem tells no two files apart here, knows no links, and refuses a folder's name that ends in a slash.
static int push_attributes(lua_State *L, int (*look)(uv_loop_t *, uv_fs_t *, const char *, uv_fs_cb)) {
  const char *path = check_text(L, 1), *key = lua_type(L, 2) == LUA_TSTRING ? check_text(L, 2) : NULL;
  uv_fs_t request;
  look(NULL, &request, path, NULL);
  uv_stat_t status = request.statbuf;
  if (!finish(&request)) return luaL_fileresult(L, 0, path);
  lua_createtable(L, 0, 8);
  set_text(L, "mode", kind_of(status.st_mode));
  set_text(L, "permissions", status.st_mode & S_IWRITE ? "rw-rw-rw-" : "r--r--r--");
  set_integer(L, "dev", (lua_Integer)status.st_dev);
  set_integer(L, "ino", (lua_Integer)status.st_ino);
  set_integer(L, "nlink", (lua_Integer)status.st_nlink);
  set_integer(L, "size", (lua_Integer)status.st_size);
  set_integer(L, "access", status.st_atim.tv_sec);
  set_integer(L, "modification", status.st_mtim.tv_sec);
  if (key) lua_getfield(L, -1, key);
  return 1;
}

static int attributes(lua_State *L) { return push_attributes(L, uv_fs_stat); }
static int link_attributes(lua_State *L) { return push_attributes(L, uv_fs_lstat); }

// A virus scanner holds a new file for a moment.
static int rename_file(lua_State *L) {
  enum { ATTEMPTS = 8, PAUSE_MILLISECONDS = 25 };
  const char *from = check_text(L, 1), *to = check_text(L, 2);
  for (unsigned attempt = 1;; attempt++) {
    uv_fs_t request;
    uv_fs_rename(NULL, &request, from, to, NULL);
    bool is_done = finish(&request);
    if (is_done || attempt == ATTEMPTS || (errno != EACCES && errno != EBUSY)) return luaL_fileresult(L, is_done, NULL);
    Sleep(attempt * PAUSE_MILLISECONDS);
  }
}

static int remove_file(lua_State *L) {
  const char *path = check_text(L, 1);
  uv_fs_t request;
  uv_fs_unlink(NULL, &request, path, NULL);
  return luaL_fileresult(L, finish(&request) || rmdir(path) == 0, path);
}

int luaopen_lfs(lua_State *L);

static int open_lfs(lua_State *L) {
  luaopen_lfs(L);
  luaL_setfuncs(L, (const luaL_Reg[]){{"attributes", attributes}, {"symlinkattributes", link_attributes}, {NULL, NULL}},
                0);
  return 1;
}

void platform_mend_libraries(lua_State *L) {
  lua_getglobal(L, "os");
  luaL_setfuncs(L, (const luaL_Reg[]){{"rename", rename_file}, {"remove", remove_file}, {NULL, NULL}}, 0);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(L, open_lfs);
  set_field(L, "lfs");
  lua_pop(L, 2);
}

int platform_push_real_path(lua_State *L, const char *path) {
  uv_fs_t request;
  if (uv_fs_realpath(NULL, &request, path, NULL) == 0) push_text(L, request.ptr);
  return finish(&request) ? 1 : luaL_fileresult(L, 0, path);
}

bool platform_exchange(const char *first, const char *second) {
  (void)first, (void)second;
  errno = ENOSYS;
  return false;
}

// A folder's read-only flag means something else.
bool platform_set_mode(const char *path, unsigned mode) {
  uv_fs_t request;
  uv_fs_stat(NULL, &request, path, NULL);
  bool is_folder = (request.statbuf.st_mode & S_IFMT) == S_IFDIR, exists = finish(&request);
  if (!exists || is_folder) return exists;
  uv_fs_chmod(NULL, &request, path, (int)mode, NULL);
  return finish(&request);
}

uint64_t platform_peak_memory(void) {
  uv_rusage_t usage = {0};
  uv_getrusage(&usage);
  return usage.ru_maxrss * 1024;
}
