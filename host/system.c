// What scripts need of the operating system and LuaFileSystem lacks.
#include "bindings/core.h"

#include "bindings/class.h"
#include "host/platform.h"
#include "host/temporary.h"
#include "host/terminal.h"
#include "os/digest.h"
#include "os/system.h"

#include <errno.h>
#include <unistd.h>

#if defined(__x86_64__)
#define ARCHITECTURE "x64"
#elif defined(__aarch64__)
#define ARCHITECTURE "arm64"
#else
#define ARCHITECTURE "unknown"
#endif

static int real_path(lua_State *L) { return platform_push_real_path(L, check_text(L, 1)); }
static int exchange(lua_State *L) {
  return luaL_fileresult(L, platform_exchange(check_text(L, 1), check_text(L, 2)), NULL);
}

static int hash_file(lua_State *L) {
  Digest digest;
  Error error = {0};
  bool is_read = digest_of_file(check_text(L, 1), &digest, &error);
  error_clear(&error);
  return push_text(L, is_read ? digest.hash : NULL);
}

static int set_mode(lua_State *L) {
  const char *path = check_text(L, 1);
  lua_Integer mode = luaL_checkinteger(L, 2);
  luaL_argcheck(L, mode >= 0 && mode <= PERMISSION_BITS, 2, "not permission bits");
  return luaL_fileresult(L, platform_set_mode(path, (unsigned)mode), NULL);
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
  lua_pushnumber(L, (double)system_nanoseconds() / 1e9);
  return 1;
}

static int peak_memory(lua_State *L) { return push_integer(L, (lua_Integer)platform_peak_memory()); }

static int check_stream(lua_State *L) {
  static const char *const by_descriptor[] = {"stdin", "stdout", "stderr", NULL};
  return luaL_checkoption(L, 1, NULL, by_descriptor);
}

static int is_terminal(lua_State *L) { return push_boolean(L, terminal_is(check_stream(L))); }
static int has_colour(lua_State *L) { return push_boolean(L, terminal_has_colour(check_stream(L))); }

static int show_progress(lua_State *L) {
  terminal_show_progress(lua_isnoneornil(L, 1) ? "" : check_text(L, 1));
  return 0;
}

void bind_system(lua_State *L) {
  static const luaL_Reg functions[] = {{"real_path", real_path},
                                       {"exchange", exchange},
                                       {"hash_file", hash_file},
                                       {"set_mode", set_mode},
                                       {"read_ready", read_ready},
                                       {"seconds", seconds},
                                       {"peak_memory", peak_memory},
                                       {"progress", show_progress},
                                       {"is_terminal", is_terminal},
                                       {"has_colour", has_colour},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  set_text(L, "system", platform_system);
  set_text(L, "architecture", ARCHITECTURE);
  bind_temporary(L);
  bind_xml(L);
  bind_text(L);
}
