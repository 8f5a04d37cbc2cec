// The handle of a folding pass, a child of its plan.
#pragma once

#include "bindings/plan.h"
#include "fold/fold.h"

#define FOLD_PASS_CLASS "pgolua.fold_pass"

typedef struct {
  Owner owner;
  ProgramHandle *program;
  Plan *plan;
  FoldPass *fold_pass;
  PassStatus status; // of the last step
  bool started;
} FoldPassHandle;

// Refuses a fold pass whose pass has failed.
FoldPassHandle *fold_pass_check(lua_State *L, int index);
// The number by which a script knows one of its rules.
Cause check_cause(lua_State *L, int index);
// Ends a step of any pass that folds: raises the program's error, or pushes the requests, or nil when it is done.
int fold_pass_push_status(lua_State *L, FoldPassHandle *handle, PassStatus status);
