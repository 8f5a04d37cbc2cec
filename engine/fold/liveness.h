// Which of a draft's locals may yet be read, those that are used through their addresses too. Private to this folder.
#pragma once

#include "analysis/effects.h"
#include "fold/webs.h"

#define NO_LOCAL UINT32_MAX

// By step, in the caller's arena: the local that it writes and no other thing, if nothing reads that afterwards;
// else NO_LOCAL. A step counts if it is a `stloc`, or if its first operand is an address in the local.
uint32_t *liveness_dead_writes(const Webs *webs, const Effects *effects, Arena *arena);
