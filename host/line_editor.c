#include "host/line_editor.h"

#include "bindings/class.h"
#include "host/platform.h"
#include "host/signals.h"

static lua_State *volatile running;

static void raise_interruption(lua_State *L, lua_Debug *where) {
  (void)where;
  lua_sethook(L, NULL, 0, 0);
  lua_pushliteral(L, "interrupted");
  lua_error(L);
}

static void interrupt(void) {
  if (running) lua_sethook(running, raise_interruption, LUA_MASKRET | LUA_MASKCOUNT, 1);
}

static int read_line(lua_State *L) {
  luaL_checktype(L, 2, LUA_TFUNCTION);
  return line_reader_read(L, check_text(L, 1), 2);
}

static int remember(lua_State *L) {
  line_reader_remember(L, check_text(L, 1));
  return 0;
}

static int call(lua_State *L) {
  luaL_checkany(L, 1);
  lua_State *outer = running;
  running = L;
  int status = lua_pcall(L, lua_gettop(L) - 1, 0, 0);
  running = outer;
  if (lua_gethook(L) == raise_interruption) lua_sethook(L, NULL, 0, 0);
  push_boolean(L, status == LUA_OK);
  lua_insert(L, 1);
  return lua_gettop(L);
}

int luaopen_pgolua_line_editor(lua_State *L) {
  static const luaL_Reg functions[] = {{"read", read_line}, {"remember", remember}, {"call", call}, {NULL, NULL}};
  signals_divert(interrupt, line_reader_restore_terminal);
  lua_newtable(L);
  luaL_setfuncs(L, functions, 0);
  return 1;
}
