// The handle of a folding pass, a child of its plan.
#pragma once

#include "bindings/plan.h"
#include "trim/fold.h"

#define FOLDER_CLASS "pgolua.folder"

typedef struct {
  Owner owner;
  ProgramHandle *program;
  Folder *folder;
  PassStatus status; // of the last step
  bool started;
} FolderHandle;

// Refuses a folder whose pass has failed.
FolderHandle *folder_check(lua_State *L, int index);
// The number by which a script knows one of its rules.
Cause check_cause(lua_State *L, int index);
// Ends a step of any pass that folds: raises the program's error, or pushes the requests, or nil when it is done.
int folder_push_status(lua_State *L, FolderHandle *handle, PassStatus status);
