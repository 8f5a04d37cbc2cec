// What is shown only to a person: colour, and a line on stderr that says what a long run is doing.
#pragma once

#include <lua.h>
#include <stdbool.h>

void bind_terminal(lua_State *L);
bool terminal_has_colour(int descriptor);
// Lets progress show, if stderr is a terminal. It replaces `stdout` and `stderr` with streams that first erase the
// line, so call it before anything keeps them.
void terminal_allow_progress(void);
// Erases the line for good. Safe in a signal's handler.
void terminal_end_progress(void);
