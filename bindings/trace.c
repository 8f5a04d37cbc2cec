#include "bindings/core.h"

void bind_trace(lua_State *L) { (void)L; }
