// Bodies written anew for a method, and installed in the plan. The arena is scratch. Those that give false could not
// name something that the body needs.
#pragma once

#include "analysis/constant.h"
#include "il/encode.h"

// Returns the value or, when that is unknown, the default of its type. A constructor first calls its base's.
bool stub_return(ModulePlan *plan, Token method, const Constant *value, Arena *arena);
// The same for the result of a task, which is complete. A runtime-async method needs only stub_return.
bool stub_task(ModulePlan *plan, Token method, const Constant *value, Arena *arena);

// What that body calls. A plain ValueTask needs no call, and has no `name`.
typedef struct {
  Token type;
  const char *name;
} TaskMaker;

TaskMaker stub_task_maker(ModulePlan *plan, Token method);
// Throws NotSupportedException("Linked away"), as ILLink's removed bodies do.
bool stub_throw(ModulePlan *plan, Token method, Arena *arena);
// For a method that nothing can call. It names nothing.
void stub_unreachable(ModulePlan *plan, Token method, Arena *arena);
// Runs the instructions, which need a stack of one, and returns.
void stub_stores(ModulePlan *plan, Token method, const IlOp *stores, uint32_t count, Arena *arena);
// Why a constructor can't be stubbed, or null.
const char *stub_constructor_obstacle(Item method);
