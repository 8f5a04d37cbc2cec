// Opens the files that a module refers to and resolves its references, on a worker that would otherwise wait. A pass
// then finds the answers cached; nothing else shows that it ran. It belongs to the program.
#pragma once

#include "metadata/program.h"

// Only for a program that lists no more files, and from the thread that drives it.
void preresolve_add(Module *module);
// Leaves the rest undone, since the pass is over.
void preresolve_stop(Program *program);
