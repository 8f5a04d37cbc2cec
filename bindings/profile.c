#include "bindings/core.h"

void bind_profile(lua_State *L) { (void)L; }
