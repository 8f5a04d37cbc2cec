// From .NET 11 on, the code that the compiler adds to async methods uses the core library's helpers, which the
// assembly's own IL does not name. The image's manifest names them, and is copied as it is.
#include "carry/carrier.h"

#include "metadata/lookup.h"
#include "metadata/resolve.h"

static const char core_name[] = "System.Private.CoreLib";

// The outermost type's scope is a ModuleRef with the assembly's name.
static bool is_of_core(const Module *manifest, Token type) {
  for (uint32_t depth = 0;
       depth < TYPE_NESTING_LIMIT && token_table(type) == TABLE_TYPEREF && module_has(manifest, type); depth++)
    type = module_token(manifest, TYPEREF_SCOPE, type);
  return token_table(type) == TABLE_MODULEREF && strcmp(module_text(manifest, MODULEREF_NAME, type), core_name) == 0;
}

static Module *core_of(const Carrier *carrier) {
  return program_find_module(carrier->module->program, bytes_of_text(core_name));
}

static Token find_in(Module *core, const Module *manifest, Token type) {
  Token scope = module_token(manifest, TYPEREF_SCOPE, type);
  Token outer = token_table(scope) == TABLE_TYPEREF ? find_in(core, manifest, scope) : 0;
  if (!outer && token_table(scope) == TABLE_TYPEREF) return 0;
  Token found = module_find_type(core, outer, module_type_name(manifest, type));
  return token_table(found) == TABLE_TYPEDEF ? found : 0;
}

Item manifest_find_type(const Carrier *carrier, Token type) {
  Module *core = is_of_core(carrier->image->manifest, type) ? core_of(carrier) : NULL;
  Token found = core ? find_in(core, carrier->image->manifest, type) : 0;
  return found ? (Item){core, found} : (Item){0};
}

// Null when the core library stays as it is.
static const ModulePlan *plan_of_core(const Carrier *carrier) {
  Module *core = core_of(carrier);
  return core ? carrier->carry->plan->modules[core->index] : NULL;
}

static bool is_gone(const ModulePlan *plan, Token token) {
  return plan_is_removed(plan, token) || plan_tags(plan, token) & ROW_IS_PLACEHOLDER;
}

// The code holds the offsets of some of the core library's fields, such as those of a continuation.
BodyFate manifest_judge_type(const Carrier *carrier, Token type) {
  if (token_table(type) != TABLE_TYPEREF || !is_of_core(carrier->image->manifest, type)) return BODY_UNKNOWN;
  const ModulePlan *plan = plan_of_core(carrier);
  if (!plan) return BODY_KEPT;
  Item found = manifest_find_type(carrier, type);
  return found.module && !is_gone(plan, found.token) && !carry_moves_fields(plan) ? BODY_KEPT : BODY_NAMES_REMOVED;
}

// Every overload must stay, which spares comparing signatures across modules.
BodyFate manifest_judge_member(const Carrier *carrier, Token type, const char *name) {
  static const Table tables[] = {TABLE_METHOD, TABLE_FIELD};
  BodyFate fate = manifest_judge_type(carrier, type);
  const ModulePlan *plan = plan_of_core(carrier);
  if (fate != BODY_KEPT || !plan) return fate;
  Item owner = manifest_find_type(carrier, type);
  fate = BODY_NAMES_REMOVED;
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    MemberSearch search = module_find_member(owner.module, owner.token, tables[i], name);
    for (Token member; (member = member_search_next(&search)) != 0; fate = BODY_KEPT) {
      if (is_gone(plan, member)) return BODY_NAMES_REMOVED;
      if (changes_is_ruled(carrier->carry->plan, (Item){owner.module, member})) return BODY_INLINES_CHANGED;
    }
  }
  return fate;
}
