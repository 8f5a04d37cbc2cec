// The handle of a marking pass, a child of its fold pass.
#pragma once

#include "bindings/fold_pass.h"
#include "mark/mark.h"

#define MARKER_CLASS "pgolua.marker"

typedef struct {
  Owner owner;
  ProgramHandle *program;
  FoldPassHandle *fold_pass; // which holds the pass's status
  Marker *marker;
  bool records_reasons;
} MarkerHandle;

// Each refuses a marker whose pass has failed; the first one whose pass is done, and the second one whose pass is not.
MarkerHandle *marker_check_running(lua_State *L, int index);
MarkerHandle *marker_check_done(lua_State *L, int index);
