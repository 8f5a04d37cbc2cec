// The module "pgolua.line_editor": libedit for the prompt. Only the program has it, and loading it takes over Ctrl-C.
#pragma once

#include <lua.h>

int luaopen_pgolua_line_editor(lua_State *L);
