#include "profile/carry.h"

#include "profile/flow.h"
#include "profile/locate.h"

typedef struct {
  Profile *profile;
  CarriedThrough through;
  Locator locator;
  Arena arena;
  CarryTally tally;
} Carrier;

// Null for a module that nothing changes.
static const ModulePlan *plan_for(const Carrier *carrier, const Module *module) {
  CarriedThrough through = carrier->through;
  if (through.module && through.module->module == module) return through.module;
  return module && through.plan ? through.plan->modules[module->index] : NULL;
}

static bool is_removed(const Carrier *carrier, Item item) {
  const ModulePlan *plan = plan_for(carrier, item.module);
  const Plan *whole = carrier->through.plan;
  return (whole && item.module && plan_deletes(whole, item.module)) || (plan && plan_is_removed(plan, item.token));
}

// A method's signature cannot lose a type that the method keeps.
static bool names_removed(Carrier *carrier, Id id) {
  const Identity *identity = id_get(&carrier->profile->ids, id);
  if (identity->kind == ID_SIGNATURE || identity->kind == ID_TEXT) return false;
  if (identity->kind == ID_ROW) return is_removed(carrier, locate_row(&carrier->locator, id));
  if (identity->kind == ID_NAMED && is_removed(carrier, locate_type(&carrier->locator, id))) return true;
  bool is_method = identity->kind == ID_METHOD || identity->kind == ID_LABEL;
  if (is_method && is_removed(carrier, locate_method(&carrier->locator, id))) return true;
  for (uint32_t i = 0; i < identity->count; i++)
    if (names_removed(carrier, identity->parts[i])) return true;
  return false;
}

static void forget_removed_callees(Carrier *carrier, ProfileEntry *entry) {
  uint32_t kept = 0;
  FOR_EACH (callee, entry->callees)
    if (!names_removed(carrier, callee->method)) entry->callees.items[kept++] = *callee;
  entry->callees.count = kept;
}

// A removed type or method still took its share of a histogram.
static void forget_removed_samples(Carrier *carrier, Probe *probe) {
  int64_t *values = ARENA_UNSET(&carrier->profile->arena, int64_t, probe->count);
  for (uint32_t i = 0; i < probe->count; i++) {
    int64_t handle = probe->values[i];
    values[i] = handle > 0 && names_removed(carrier, (Id)handle) ? probe_unknown_handle((uint64_t)handle) : handle;
  }
  probe->values = values;
}

static bool move_counts(Carrier *carrier, ProfileEntry *entry, Item method, const IlBody *body) {
  IlFlowgraph old, new_graph;
  Error ignored = {0};
  ArenaMark mark = arena_mark(&carrier->arena);
  bool moves = body->offsets && il_flowgraph_read(method, &carrier->arena, &old, &ignored) && flow_fits(entry, &old) &&
               il_flowgraph_build(method, body, &carrier->arena, &new_graph, &ignored);
  if (moves) entry_move_counts(carrier->profile, entry, &old, &new_graph, &carrier->arena);
  arena_release(&carrier->arena, mark);
  error_clear(&ignored);
  return moves;
}

static void follow_body(Carrier *carrier, ProfileEntry *entry) {
  Item method = locate_method(&carrier->locator, entry->method);
  const ModulePlan *plan = plan_for(carrier, method.module);
  const IlBody *body = plan ? plan_body(plan, method.token) : NULL;
  EditedBody edited = method.module ? module_edited_body(method.module, method.token) : (EditedBody){0};
  if (!body && edited.is_new) body = edited.body;
  if (!body || !(entry->probes.count || entry->il_size)) return;
  if (entry->probes.count && !edited.is_new && move_counts(carrier, entry, method, body)) {
    carrier->tally.moved++;
  } else {
    carrier->tally.counts_lost += entry->probes.count != 0;
    entry->probes.count = 0;
  }
  entry->il_size = (uint32_t)body->code.size;
}

CarryTally profile_carry(Profile *profile, CarriedThrough through) {
  Carrier carrier = {
      .profile = profile, .through = through, .locator = {.profile = profile, .program = through.program}};
  FOR_EACH_ENTRY (entry, profile) {
    if (names_removed(&carrier, entry->method)) {
      profile_remove(profile, entry);
      carrier.tally.removed++;
      continue;
    }
    follow_body(&carrier, entry);
    forget_removed_callees(&carrier, entry);
    FOR_EACH (probe, entry->probes)
      if (probe_has_handles(probe)) forget_removed_samples(&carrier, probe);
  }
  uint32_t kept = 0;
  FOR_EACH (stub, profile->stubs)
    if (!names_removed(&carrier, stub->method)) profile->stubs.items[kept++] = *stub;
  profile->stubs.count = kept;
  locator_free(&carrier.locator);
  arena_free(&carrier.arena);
  return carrier.tally;
}
