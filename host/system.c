// What scripts need of the operating system and LuaFileSystem lacks.
#include "bindings/core.h"

#include "bindings/class.h"
#include "host/temporary.h"
#include "host/terminal.h"
#include "os/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static int real_path(lua_State *L) {
  char resolved[PATH_MAX];
  const char *path = check_text(L, 1);
  return realpath(path, resolved) ? push_text(L, resolved) : luaL_fileresult(L, 0, path);
}

static int exchange(lua_State *L) {
  const char *first = check_text(L, 1), *second = check_text(L, 2);
  return luaL_fileresult(L, renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE) == 0, NULL);
}

static int hash_file(lua_State *L) {
  Digest digest;
  Error error = {0};
  bool is_read = digest_of_file(check_text(L, 1), &digest, &error);
  error_clear(&error);
  return push_text(L, is_read ? digest.hash : NULL);
}

// A folder's set-group-ID and sticky bits stay.
static int set_mode(lua_State *L) {
  const char *path = check_text(L, 1);
  lua_Integer mode = luaL_checkinteger(L, 2);
  luaL_argcheck(L, mode >= 0 && mode <= ACCESSPERMS, 2, "not permission bits");
  struct stat status;
  bool is_set = stat(path, &status) == 0 && chmod(path, (status.st_mode & (S_ISGID | S_ISVTX)) | (mode_t)mode) == 0;
  return luaL_fileresult(L, is_set, NULL);
}

static int read_ready(lua_State *L) {
  enum { PIECE = 64 << 10 };
  luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
  luaL_Buffer piece;
  char *start = luaL_buffinitsize(L, &piece, PIECE);
  luaL_argcheck(L, stream->closef, 1, "the file is closed");
  ssize_t size;
  while ((size = read(fileno(stream->f), start, PIECE)) < 0)
    if (errno != EINTR) return luaL_fileresult(L, 0, NULL);
  if (!size) return push_text(L, NULL);
  luaL_pushresultsize(&piece, (size_t)size);
  return 1;
}

static int seconds(lua_State *L) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  lua_pushnumber(L, (double)now.tv_sec + (double)now.tv_nsec / 1e9);
  return 1;
}

static int peak_memory(lua_State *L) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return push_integer(L, (lua_Integer)usage.ru_maxrss * 1024);
}

void bind_system(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"real_path", real_path},   {"exchange", exchange}, {"hash_file", hash_file},     {"set_mode", set_mode},
      {"read_ready", read_ready}, {"seconds", seconds},   {"peak_memory", peak_memory}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  bind_temporary(L);
  bind_terminal(L);
  bind_text(L);
}
