// What scripts need of the operating system and LuaFileSystem lacks.
#include "bindings/core.h"

#include "bindings/class.h"
#include "host/temporary.h"
#include "host/terminal.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static int real_path(lua_State *L) {
  char resolved[PATH_MAX];
  const char *path = check_text(L, 1);
  return realpath(path, resolved) ? push_text(L, resolved) : luaL_fileresult(L, 0, path);
}

static int exchange(lua_State *L) {
  const char *first = check_text(L, 1), *second = check_text(L, 2);
  return luaL_fileresult(L, renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE) == 0, NULL);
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
  static const luaL_Reg functions[] = {{"real_path", real_path},
                                       {"exchange", exchange},
                                       {"seconds", seconds},
                                       {"peak_memory", peak_memory},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  bind_temporary(L);
  bind_terminal(L);
  bind_text(L);
}
