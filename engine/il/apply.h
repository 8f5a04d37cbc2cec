// Makes new bodies, and the references that they name, part of a module in memory. The passes read a module's columns
// and heaps directly, so this lets every one of them see such edits at no cost. No token changes.
#pragma once

#include "plan/plan.h"

// Why a plan cannot be applied, such as "it does not ship", or null when it can.
const char *il_apply_obstacle(const ModulePlan *plan);
// The module gets copies, and what it handed out before stays valid. No other thread may be reading it, and every plan
// on it, this one too, is then good only for freeing.
void il_apply_plan(const ModulePlan *plan);
