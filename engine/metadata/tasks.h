// Task and ValueTask in signatures. Results view the signature that they come from.
#pragma once

#include "metadata/lookup.h"

// Task or ValueTask, with or without a result.
bool task_is_named(TypeName name);
bool task_is(const Module *module, Bytes type);
// The T of a Task<T> or a ValueTask<T>; null for any other type.
Bytes task_result_type(const Module *module, Bytes type);
// Whether a method is runtime-async, so that its `ret` takes only the task's result. The runtime's own helpers have
// that flag without a task, and return what they declare.
bool task_is_made_by_runtime(const Module *module, Token method);
