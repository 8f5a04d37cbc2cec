// The instructions by which C# takes the result of a task that a call has just given.
#pragma once

#include "il/flowgraph.h"

// Indexes of instructions. All from the call to `last` lie in one block, and do nothing else.
typedef struct {
  uint32_t last;   // asks whether the task is complete, or else is `result` itself
  uint32_t result; // gives the task's result
} Await;

// False when the task goes anywhere else.
bool await_find(const IlFlowgraph *graph, uint32_t call, Await *await);
// Task or ValueTask, with or without a result.
bool await_is_task(const Module *module, Bytes type);
// The T of a Task<T> or a ValueTask<T>; null for any other type.
Bytes await_result_type(const Module *module, Bytes type);
