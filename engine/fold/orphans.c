// The lambdas, local functions and state machines that only a rule's dead code led to. An assembly that stays whole
// keeps their rows, but nothing can run them.
#include "fold/pass.h"

#include "analysis/generated.h"
#include "fold/stub.h"

static bool read_stored(const ModulePlan *plan, Token method, Arena *arena, IlBody *body, Error *error) {
  return il_stored_body(plan->module, method, arena, body, error);
}

void fold_empty_orphans(FoldPass *pass, Item changed) {
  Module *module = changed.module;
  Item type = {module, generated_user_type(changed)};
  uint64_t *is_done = map_at(&pass->emptied_types, item_key(type));
  if (*is_done || !type.token || !fold_module(pass, module)->is_rewritten) return;
  *is_done = true;
  ModulePlan *plan = plan_of(pass->plan, module);
  Arena arena = {0};
  GeneratedCode before = generated_read_from(plan, read_stored, type.token, &arena);
  GeneratedCode after = generated_read_from(plan, il_planned_body, type.token, &arena);
  FOR_EACH_ROW (user, module_members(module, TYPEDEF_METHODS, type.token)) {
    if (map_get(&before.users, user)) continue;
    for (Token method = user; (method = (Token)map_get(&before.next, method)) != 0;)
      if (!map_get(&after.users, method) && !plan_is_removed(plan, method) && il_has_body(module, method))
        stub_unreachable(plan, method, &arena);
  }
  generated_free(&before);
  generated_free(&after);
  arena_free(&arena);
}
