// Running a program with no shell in between: to its end, or within limits and with its output in files.
#include "bindings/core.h"

#include "base/memory.h"
#include "bindings/class.h"
#include "host/platform.h"
#include "os/system.h"

// Pushes an array of nulls, one more than `count`.
static char **push_words(lua_State *L, size_t count) {
  size_t size = (count + 1) * sizeof(char *);
  return memset(lua_newuserdatauv(L, size, 0), 0, size);
}

// Nothing is allocated here, so no finalizer can take a string out of the list before it is used.
static void fill_words(lua_State *L, int list, char **words, size_t count) {
  for (size_t i = 0; i < count; i++) {
    luaL_argcheck(L, lua_rawgeti(L, list, (lua_Integer)i + 1) == LUA_TSTRING, list, "a list of strings was expected");
    words[i] = (char *)check_text(L, -1);
    lua_pop(L, 1);
  }
}

static bool is_set_in(char *const *settings, size_t count, const char *variable) {
  size_t length = strcspn(variable, "=") + 1;
  for (size_t i = 0; i < count; i++)
    if (strncmp(settings[i], variable, length) == 0) return true;
  return false;
}

// Reads the first two arguments. The words live as long as those lists and the two arrays that this pushes.
static void push_command(lua_State *L, Process *process) {
  luaL_checktype(L, 1, LUA_TTABLE);
  luaL_checktype(L, 2, LUA_TTABLE);
  char **own = process_variables();
  size_t word_count = lua_rawlen(L, 1), set = lua_rawlen(L, 2), inherited = 0;
  while (own[inherited]) inherited++;
  luaL_argcheck(L, word_count > 0, 1, "the command is empty");
  luaL_argcheck(L, word_count <= INT32_MAX && set <= INT32_MAX, 1, "the list is too long");
  process->words = push_words(L, word_count);
  process->variables = push_words(L, set + inherited);
  fill_words(L, 1, process->words, word_count);
  fill_words(L, 2, process->variables, set);
  for (size_t i = 0, count = set; i < inherited; i++)
    if (!is_set_in(process->variables, set, own[i])) process->variables[count++] = own[i];
}

static int push_ending(lua_State *L, const Process *process, const char *problem) {
  if (problem) return push_text(L, NULL) + push_text(L, problem);
  if (process->exceeded) return push_text(L, process->exceeded);
  return push_text(L, process->was_signalled ? "signal" : "exit") + push_integer(L, process->code);
}

static int spawn(lua_State *L) {
  Process process = {.merges_output = lua_toboolean(L, 3),
                     .streams[2] = lua_type(L, 3) == LUA_TSTRING ? check_text(L, 3) : NULL};
  push_command(L, &process);
  fflush(NULL);
  return push_ending(L, &process, process_run(&process));
}

bool process_exceeds_limits(Process *process, uint64_t start, bool has_ended) {
  struct stat status;
  for (size_t stream = 1; stream < COUNT_OF(process->streams); stream++)
    if (stat(process->streams[stream], &status) == 0 && (double)status.st_size > process->bytes)
      process->exceeded = "bytes";
  if (!has_ended && (double)(system_nanoseconds() - start) / 1e9 > process->seconds) process->exceeded = "time";
  return process->exceeded;
}

static double get_limit(lua_State *L, const char *key) {
  luaL_argcheck(L, get_field(L, 3, key) == LUA_TNUMBER, 3, "seconds and bytes are numbers");
  double limit = lua_tonumber(L, -1);
  lua_pop(L, 1);
  return limit;
}

static int spawn_captured(lua_State *L) {
  static const char *const keys[] = {"stdin", "stdout", "stderr"};
  luaL_checktype(L, 3, LUA_TTABLE);
  Process process = {.seconds = get_limit(L, "seconds"), .bytes = get_limit(L, "bytes")};
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    luaL_argcheck(L, get_field(L, 3, keys[i]) == LUA_TSTRING, 3, "each stream needs a path");
    process.streams[i] = check_text(L, -1); // it stays on the stack
  }
  push_command(L, &process);
  return push_ending(L, &process, process_capture(&process));
}

void bind_spawn(lua_State *L) {
  static const luaL_Reg functions[] = {{"spawn", spawn}, {"capture", spawn_captured}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
