#include "bindings/core.h"

void bind_edit(lua_State *L) { (void)L; }
