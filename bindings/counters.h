// The counters that a new program is given.
#pragma once

#include "base/counters.h"

#include <lua.h>

// Null until a script starts counting.
Counters *counters_of(lua_State *L);
