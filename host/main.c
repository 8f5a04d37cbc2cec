// The pgolua program: a Lua interpreter with the engine, its library and the stock commands built in.
#include "bindings/class.h"
#include "bindings/core.h"
#include "bindings/profile.h"
#include "bindings/program.h"
#include "host/embedded.h"
#include "host/line_editor.h"
#include "host/platform.h"
#include "host/signals.h"
#include "host/terminal.h"
#include "os/system.h"

#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

int luaopen_lfs(lua_State *L);
int luaopen_lpeg(lua_State *L);

typedef struct {
  char **words;
  int count;
  int script;       // the index of the word before the script's arguments
  const char *code; // to run in the place of a file
  const EmbeddedScript *stock;
} Invocation;

static void print_usage(FILE *stream) {
  fputs("Usage: pgolua SCRIPT [ARGS]    run a Lua script or a stock command\n"
        "       pgolua -e CODE [ARGS]   run a line of Lua\n"
        "       pgolua -i [FILE...]     open a prompt on assemblies, profiles or scripts\n"
        "       pgolua --help | --version\n\n"
        "Stock commands, each of which has --help:\n",
        stream);
  for (const EmbeddedScript *script = embedded_scripts; script->path; script++) {
    if (!script->is_command) continue;
    const char *name = strrchr(script->path, '/') + 1;
    fprintf(stream, "  %-12.*s%s\n", (int)strcspn(name, "."), name, script->path);
  }
}

static int refuse(const char *problem, const char *word) {
  fprintf(stderr, "pgolua: %s%s\n\n", problem, word);
  print_usage(stderr);
  return EXIT_USAGE;
}

static void open_libraries(lua_State *L) {
  static const luaL_Reg linked[] = {
      {"lfs", luaopen_lfs}, {"lpeg", luaopen_lpeg}, {"pgolua.line_editor", luaopen_pgolua_line_editor}, {NULL, NULL}};
  luaL_openlibs(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  luaL_setfuncs(L, linked, 0);
  lua_pop(L, 1);
  platform_mend_libraries(L);
  embedded_preload(L);
}

static void load_script(lua_State *L, const Invocation *invocation) {
  const char *word = invocation->words[invocation->script], *code = invocation->code;
  if (invocation->stock) {
    embedded_load(L, invocation->stock);
    return;
  }
  if (!code && strcmp(word, "-") != 0) {
    lua_getglobal(L, "require");
    push_text(L, "pgolua.internal.files.text_file");
    lua_call(L, 1, 1);
    lua_getfield(L, -1, "load");
    push_text(L, word);
    lua_call(L, 1, 1);
    return;
  }
  int status = code ? luaL_loadbufferx(L, code, strlen(code), "=(command line)", "t") : luaL_loadfilex(L, NULL, "t");
  if (status != LUA_OK) lua_error(L);
}

static int run_protected(lua_State *L) {
  const Invocation *invocation = lua_touserdata(L, 1);
  open_libraries(L);
  lua_createtable(L, invocation->count, 2);
  for (int i = 0; i < invocation->count; i++) {
    lua_pushstring(L, invocation->words[i]);
    lua_rawseti(L, -2, i - invocation->script);
  }
  lua_setglobal(L, "arg");
  load_script(L, invocation);
  int count = invocation->count - invocation->script - 1;
  luaL_checkstack(L, count, "too many arguments");
  for (int i = 1; i <= count; i++) lua_pushstring(L, invocation->words[invocation->script + i]);
  lua_call(L, count, 0);
  return 0;
}

// Most errors are about the input, and a traceback would only bury the message.
static int describe_error(lua_State *L) {
  const char *message = luaL_tolstring(L, 1, NULL);
  if (getenv("PGOLUA_TRACEBACK")) luaL_traceback(L, L, message, 1);
  size_t size;
  message = lua_tolstring(L, -1, &size);
  push_printable(L, (Bytes){(const uint8_t *)message, size}, true); // it may quote names from the input
  return 1;
}

static void complain(const char *problem) {
  fprintf(stderr, terminal_has_colour(STDERR_FILENO) ? "\033[1;31mpgolua:\033[0m %s\n" : "pgolua: %s\n", problem);
}

static int finish_printing(void) {
  if (fflush(stdout) == 0 && !ferror(stdout)) return EXIT_SUCCESS;
  complain("cannot write to standard output");
  return EXIT_FAILURE;
}

static int run(Invocation *invocation) {
  lua_State *L = luaL_newstate();
  if (!L) {
    complain("out of memory");
    return EXIT_FAILURE;
  }
  lua_pushcfunction(L, describe_error);
  lua_pushcfunction(L, run_protected);
  lua_pushlightuserdata(L, invocation);
  bool succeeded = lua_pcall(L, 1, 0, 1) == LUA_OK;
  endings_hold(); // a request that is being served has made the script fail, and ends the process itself
  endings_release();
  terminal_end_progress();
  bool printed = finish_printing() == EXIT_SUCCESS;
  if (!succeeded) complain(lua_tostring(L, -1));
#ifndef __SANITIZE_ADDRESS__
  program_abandon_all(L);
  profile_abandon_all(L);
#endif
  lua_close(L);
  return succeeded && printed ? EXIT_SUCCESS : EXIT_FAILURE;
}

// MSBuild runs `dotnet PATH/illink.dll ARGS`, and lets a project name another program in the place of `dotnet`.
static bool names_illink(const char *path) { return strcmp(system_file_name(path), "illink.dll") == 0; }

int main(int count, char **words) {
  platform_start();
  signals_install();
  if (count < 2) return refuse("no script was given", "");
  const char *first = words[1];
  Invocation invocation = {.words = words, .count = count, .script = 1};
  struct stat status;
  if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0) {
    print_usage(stdout);
    return finish_printing();
  }
  if (strcmp(first, "--version") == 0 || strcmp(first, "-v") == 0) {
    puts("pgolua " PGOLUA_VERSION " (" LUA_RELEASE ")");
    return finish_printing();
  }
  if (strcmp(first, "-i") == 0) {
    if (count > 2 && words[2][0] == '-') return refuse("-i takes files, not ", words[2]);
    invocation.code = "require('pgolua.prompt').run { ... }";
    return run(&invocation);
  }
  terminal_allow_progress();
  if (strcmp(first, "-e") == 0) {
    if (count < 3) return refuse("-e needs some code", "");
    invocation.script = 2;
    invocation.code = words[2];
  } else if (first[0] == '-') {
    if (first[1]) return refuse("unknown option ", first);
  } else if (names_illink(first)) {
    invocation.stock = embedded_named("illink");
  } else if (stat(first, &status) != 0 || S_ISDIR(status.st_mode)) {
    invocation.stock = embedded_named(first);
    if (!invocation.stock) return refuse("no such script or stock command: ", first);
    if (!invocation.stock->is_command) return refuse("this is a rule set, for `pgolua trim --rules`: ", first);
  }
  return run(&invocation);
}
