#include "bindings/plan.h"

#include "bindings/core.h"
#include "il/body.h"

PlanHandle *plan_check(lua_State *L, int index) { return owner_check(L, index, PLAN_CLASS); }

void plan_clear_outputs(PlanHandle *handle) {
  FOR_EACH (output, handle->outputs) error_clear(&output->warning);
  VECTOR_FREE(handle->outputs);
}

void plan_forget_carry(PlanHandle *handle) {
  carry_free(handle->carry);
  handle->carry = NULL;
}

static void release(Owner *owner) {
  PlanHandle *handle = (PlanHandle *)owner;
  plan_clear_outputs(handle);
  plan_forget_carry(handle);
  plan_free(handle->plan);
}

static int new_plan(lua_State *L) {
  ProgramHandle *program = program_check(L, 1);
  PlanHandle *handle = owner_new(L, PLAN_CLASS, sizeof *handle, 1, release);
  program->planned = true;
  handle->program = program;
  handle->plan = plan_new(program->program);
  return 1;
}

static int changes(lua_State *L) {
  PlanHandle *handle = plan_check(L, 1);
  const Module *module = item_check_in(L, 2, TABLE_MODULE, handle->program).module;
  const ModulePlan *plan = handle->plan->modules[module->index];
  return push_boolean(L, plan ? plan->changed : module->edits != NULL);
}

static int discard(lua_State *L) {
  PlanHandle *handle = plan_check(L, 1);
  Module *module = item_check_in(L, 2, TABLE_MODULE, handle->program).module;
  luaL_argcheck(L, !module->edits, 2, "a rule has edited the module");
  // A pass that still runs may hold on to the plan's rows.
  luaL_argcheck(L, !handle->owner.children || handle->plan->is_final, 1, "its pass is not done");
  plan_discard(plan_of(handle->plan, module));
  return 0;
}

static int dead_offsets(lua_State *L) {
  PlanHandle *handle = plan_check(L, 1);
  Item method = item_check_in(L, 2, TABLE_METHOD, handle->program);
  const ModulePlan *plan = handle->plan->modules[method.module->index];
  const IlBody *body = plan ? plan_body(plan, method.token) : NULL;
  if ((body && !body->offsets) || module_edited_body(method.module, method.token).is_new) return push_text(L, NULL);
  lua_newtable(L);
  for (uint32_t i = 0; body && i + 1 < body->offset_count; i++)
    if (body->offsets[i].new_offset == IL_GONE) {
      push_integer(L, body->offsets[i].old_offset);
      list_append(L);
    }
  return 1;
}

static int remove_row(lua_State *L, Table table, const char *complaint) {
  PlanHandle *handle = plan_check(L, 1);
  Module *module = item_check_in(L, 2, TABLE_MODULE, handle->program).module;
  lua_Integer token = luaL_checkinteger(L, 3);
  luaL_argcheck(L, token >> 24 == table && module_has(module, (Token)token), 3, complaint);
  ModulePlan *plan = plan_of(handle->plan, module);
  luaL_argcheck(L, !plan->is_copied, 2, "the module is copied, and cannot be edited");
  plan_remove(plan, (Token)token);
  return 0;
}

static int remove_resource(lua_State *L) { return remove_row(L, TABLE_RESOURCE, "not a resource's token"); }
static int remove_attribute(lua_State *L) { return remove_row(L, TABLE_ATTRIBUTE, "not an attribute's token"); }

void bind_plan(lua_State *L) {
  static const luaL_Reg of_program[] = {{"plan", new_plan}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"changes", changes},
                                     {"dead_offsets", dead_offsets},
                                     {"discard", discard},
                                     {"remove_resource", remove_resource},
                                     {"remove_attribute", remove_attribute},
                                     {NULL, NULL}};
  class_extend(L, PROGRAM_CLASS, NULL, of_program);
  owner_define(L, PLAN_CLASS);
  class_extend(L, PLAN_CLASS, NULL, methods);
}
