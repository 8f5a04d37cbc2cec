// Folders that must not outlive the process. Each is listed while its handle is open, so that a signal's handler can
// remove it, and locked, so that a later run can tell what a killed one left from what a living one is using.
#pragma once

#include <lua.h>

void bind_temporary(lua_State *L);
// Removes every listed folder. Safe in a signal's handler, even while other threads write into them.
void temporary_remove_all(void);
// In a copy of the process: the folders are not its own to remove.
void temporary_forget_all(void);
