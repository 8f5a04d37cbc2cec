#include "bindings/core.h"

void bind_native(lua_State *L) { (void)L; }
