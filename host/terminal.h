// What is shown only to a person: colour, and what a long run is doing.
#pragma once

#include <stdbool.h>

bool terminal_is(int descriptor);
bool terminal_has_colour(int descriptor);
// Lets progress show, if stderr is a terminal. It may replace `stdout` and `stderr` with streams that first erase the
// progress line, so call it before anything keeps them.
void terminal_allow_progress(void);
// An empty activity shows nothing.
void terminal_show_progress(const char *activity);
// Erases it for good. Safe in a signal's handler.
void terminal_end_progress(void);
