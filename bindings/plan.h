// The plan handle: a child of its program, and the parent of the passes that fill it.
#pragma once

#include "bindings/item.h"
#include "emit/output.h"

#define PLAN_CLASS "pgolua.plan"

typedef struct {
  Owner owner;
  ProgramHandle *program;
  Plan *plan;
  Carry *carry;           // null while files are written as IL only
  VECTOR(Output) outputs; // of the last write, whose warnings are freed with them
} PlanHandle;

PlanHandle *plan_check(lua_State *L, int index);
void plan_clear_outputs(PlanHandle *handle);
void plan_forget_carry(PlanHandle *handle);
