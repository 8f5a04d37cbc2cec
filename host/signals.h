// How the program ends when it is told to, or when a mapped input shrinks: it removes its temporary folders first.
// The C module leaves signals to its host.
#pragma once

// Call it first, on the thread that runs Lua.
void signals_install(void);
// Ctrl-C then calls `interrupt` and ends nothing, and any other end calls `tidy`. Both run in a signal's handler.
void signals_divert(void (*interrupt)(void), void (*tidy)(void));
