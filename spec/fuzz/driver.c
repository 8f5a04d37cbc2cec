// Joins libFuzzer to the Lua target that FUZZ_TARGET names, whose files go in FUZZ_FOLDER.
// The Lua state lasts for the whole run.
#include "host/embedded.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int luaopen_lfs(lua_State *L);
int luaopen_lpeg(lua_State *L);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t largest, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t largest);

enum { LINE_COUNTERS = 1 << 14, WINDOW = 64 };

// libFuzzer's callbacks take no context.
static struct {
  lua_State *L;
  bool has_offsets;
  unsigned long inputs;
  long seconds;
} run;

// libFuzzer reads this section beside the compiler's counters, so a new line of Lua counts as new coverage too.
__attribute__((section("__libfuzzer_extra_counters"))) static uint8_t line_counters[LINE_COUNTERS]; // NOLINT

__attribute__((no_sanitize("coverage"))) static void count_line(lua_State *L, lua_Debug *place) {
  lua_getinfo(L, "S", place);
  size_t function = place->srclen * 8191 + (size_t)place->linedefined * 131 + (size_t)place->lastlinedefined * 31;
  line_counters[(function + (size_t)place->currentline) % LINE_COUNTERS]++;
}

static void require_success(lua_State *L, int status) {
  if (status == LUA_OK) return;
  (void)fprintf(stderr, "%s\n", luaL_tolstring(L, -1, NULL));
  abort();
}

// Leaves the function that takes an input on the stack.
static lua_State *open_target(void) {
  static const luaL_Reg linked[] = {{"lfs", luaopen_lfs}, {"lpeg", luaopen_lpeg}, {NULL, NULL}};
  static const char START[] =
      "package.path = 'spec/?.lua;' .. package.path\n"
      "local target = require('fuzz.target').load(os.getenv 'FUZZ_TARGET', os.getenv 'FUZZ_FOLDER')\n"
      "return tonumber(os.getenv 'FUZZ_SECONDS' or 0), target.has_offsets, target.reads_in_lua, target.try";
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  luaL_setfuncs(L, linked, 0);
  lua_pop(L, 1);
  embedded_preload(L);
  require_success(L, luaL_loadstring(L, START));
  require_success(L, lua_pcall(L, 0, 4, 0));
  run.seconds = (long)lua_tointeger(L, 1);
  run.has_offsets = lua_toboolean(L, 2);
  if (lua_toboolean(L, 3)) lua_sethook(L, count_line, LUA_MASKLINE, 0);
  return L;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!run.L) run.L = open_target();
  run.inputs++;
  lua_pushvalue(run.L, -1);
  lua_pushlstring(run.L, (const char *)data, size);
  require_success(run.L, lua_pcall(run.L, 1, 0, 0));
  return 0;
}

// libFuzzer's own limit is by the wall clock, which on a busy machine says little.
static void stop_when_due(void) {
  long seconds = clock() / CLOCKS_PER_SEC;
  if (!run.seconds || seconds < run.seconds) return;
  (void)fprintf(stderr, "%lu inputs in %ld s\n", run.inputs, seconds);
  lua_close(run.L);
  exit(EXIT_SUCCESS);
}

// In a format full of offsets, an inserted or erased byte spoils all that follows. So most changes stay in a window.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t largest, unsigned seed) {
  stop_when_due();
  if (!run.has_offsets || size <= WINDOW || seed % 8 == 0) return LLVMFuzzerMutate(data, size, largest);
  LLVMFuzzerMutate(data + seed / 8 % (size - WINDOW + 1), WINDOW, WINDOW);
  return size;
}
