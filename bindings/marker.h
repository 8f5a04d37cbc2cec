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
  bool records_reasons, records_implications;
} MarkerHandle;

// Each refuses a marker whose pass has failed; the first one whose pass is done, and the second one whose pass is not.
MarkerHandle *marker_check_running(lua_State *L, int index);
MarkerHandle *marker_check_done(lua_State *L, int index);

// These write to the table on top of the stack: a row's handle, and its module under "module"; and any row's name.
void marker_set_item(lua_State *L, ProgramHandle *program, const char *key, Item item);
void marker_set_name(lua_State *L, ProgramHandle *program, const char *key, Item item);
