// The instructions by which C# takes the result of a task that a call has just given: in a state machine, or by
// the one call of AsyncHelpers.Await that a runtime-async method makes.
#pragma once

#include "il/flowgraph.h"

// Indexes of instructions. All from the call to `last` lie in one block, and do nothing else.
typedef struct {
  uint32_t last;   // asks whether the task is complete, or else is `result` itself
  uint32_t result; // gives the task's result
} Await;

// False when the task goes anywhere else.
bool await_find(const IlFlowgraph *graph, uint32_t call, Await *await);
