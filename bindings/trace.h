// What bind_trace defines besides the trace itself: running a program, so that it can be recorded.
#pragma once

#include <lua.h>

void bind_spawn(lua_State *L);
