// Rows that let a module refer to what another defines. They are added to the plan, and emit/ drops the unused ones.
#pragma once

#include "metadata/lookup.h"
#include "plan/plan.h"

// An AssemblyRef for `target`: one that the module has, else a new one.
Token plan_import_assembly(ModulePlan *plan, const Module *target);
// A type that lives beside System.Object, through the reference that the module uses for that. 0 if it has none.
Token plan_import_core_type(ModulePlan *plan, TypeName name);
Token plan_import_member(ModulePlan *plan, Token parent, const char *name, Bytes signature);
