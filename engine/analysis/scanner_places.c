#include "analysis/scanner_run.h"

#include "analysis/generated.h"
#include "metadata/resolve.h"

void scanner_record(ScannerRun *run, SiteKind kind, const Possibility *place, const Value *operands, uint32_t count) {
  Dataflow *flow = &run->flow;
  RecordedSite **link = &run->recorded[flow->instruction - flow->graph->instructions];
  while (*link && (*link)->site.place != place) link = &(*link)->next;
  if (*link) {
    for (uint32_t i = 0; i < count; i++) values_add(run->values, &(*link)->site.operands[i], operands[i]);
    return;
  }
  Value *copy = ARENA_UNSET(flow->arena, Value, count);
  for (uint32_t i = 0; i < count; i++) copy[i] = operands[i];
  *link = ARENA_UNSET(flow->arena, RecordedSite, 1);
  **link = (RecordedSite){.site = {kind, flow->instruction, place, copy, count}};
  run->site_count++;
}

static void record_store(ScannerRun *run, Possibility place, Value value) {
  place.is_address = false;
  if (run->scanner->is_coarse) value = scanner_dereference(run, value);
  scanner_record(run, SITE_STORE, values_set(run->values, values_one(run->values, place)).items[0], &value, 1);
}

static Possibility parameter_of(const ScannerRun *run, uint32_t argument) {
  return (Possibility){.kind = POSSIBLY_PARAMETER,
                       .item = run->method,
                       .context = run->method.token,
                       .number = argument + !run->has_this};
}

Value scanner_initial(Dataflow *flow, uint32_t variable) {
  ScannerRun *run = (ScannerRun *)flow;
  if (variable < flow->argument_count) return run->trails[variable].value;
  return run->scanner->is_coarse ? VALUE_NONE : VALUE_UNKNOWN;
}

// An array's elements are followed exactly, and an older copy of it would only blur them.
static bool follows_trail(const ScannerRun *run, const Trail *trail, Value value) {
  return trail->run && trail->block < run->flow.block && !values_set(run->values, trail->value).has_arrays &&
         !values_set(run->values, value).has_arrays;
}

Value scanner_on_load(Dataflow *flow, uint32_t variable, Value value) {
  ScannerRun *run = (ScannerRun *)flow;
  const Trail *trail = &run->trails[variable];
  if (trail->has_escaped) value = values_join(run->values, value, VALUE_UNKNOWN);
  if (!run->scanner->is_coarse) return value;
  if (variable < flow->argument_count) return trail->value;
  return follows_trail(run, trail, value) ? values_join(run->values, value, trail->value) : value;
}

Value scanner_on_store(Dataflow *flow, uint32_t variable, Value value) {
  ScannerRun *run = (ScannerRun *)flow;
  if (!run->scanner->is_coarse) return scanner_hold_arrays(run, variable, value);
  if (variable < flow->argument_count) {
    record_store(run, parameter_of(run, variable), value);
    scanner_lose_elements(run, value);
    return run->trails[variable].value;
  }
  Trail *trail = &run->trails[variable];
  value = scanner_hold_arrays(run, variable, value);
  if (follows_trail(run, trail, value)) value = values_join(run->values, value, trail->value);
  if (trail->block <= flow->block) *trail = (Trail){value, flow->block, flow->run, trail->has_escaped};
  return value;
}

Value scanner_variable_address(ScannerRun *run, uint32_t variable) {
  Possibility place = {.kind = POSSIBLY_VARIABLE, .context = run->method.token, .number = variable};
  if (run->scanner->is_coarse && variable < run->flow.argument_count) place = parameter_of(run, variable);
  place.is_address = true;
  return values_one(run->values, place);
}

static Possibility field_of(const ScannerRun *run, Token field) {
  return (Possibility){.kind = POSSIBLY_FIELD, .item = {run->method.module, field}, .context = run->method.token};
}

// The definition, if the field is a hoisted local that the scanner follows.
static Token hoisted_field(const ScannerRun *run, Token field) {
  return run->scanner->follows_hoisted ? generated_hoisted_field(run->method.module, field) : 0;
}

static Value hoisted_value(const Scanner *scanner, Token field) {
  uint64_t stored = map_get(&scanner->hoisted, field);
  return stored ? (Value)(stored - 1) : VALUE_NONE;
}

static bool is_system_field(Module *module, Token field, const char *type, const char *name) {
  const char *own = module_member_name(module, field);
  return own[0] == name[0] && strcmp(own, name) == 0 &&
         module_type_is(module, member_parent(module, field), "System", type);
}

Value scanner_load_field(ScannerRun *run, Token field, bool as_address) {
  Module *module = run->method.module;
  if (!module_has(module, field)) return VALUE_UNKNOWN;
  Possibility place = field_of(run, field);
  place.is_address = as_address;
  if (as_address) return values_one(run->values, place);
  Token hoisted = hoisted_field(run, field);
  if (hoisted) return hoisted_value(run->scanner, hoisted);
  if (is_system_field(module, field, "String", "Empty")) place = (Possibility){.kind = POSSIBLY_STRING};
  if (is_system_field(module, field, "Type", "EmptyTypes"))
    place = (Possibility){.kind = POSSIBLY_ARRAY, .length = values_integer(run->values, 0)};
  return values_one(run->values, place);
}

void scanner_store_field(ScannerRun *run, Token field, Value value) {
  Scanner *scanner = run->scanner;
  Token hoisted = hoisted_field(run, field);
  if (!hoisted) {
    if (module_has(run->method.module, field)) record_store(run, field_of(run, field), value);
    scanner_lose_elements(run, value);
    scanner_lose_addresses(run, value);
  } else if (!scanner->hoisted_are_final) {
    Value known = hoisted_value(scanner, hoisted);
    Value joined = values_join(run->values, known, scanner_dereference(run, value));
    *map_at(&scanner->hoisted, hoisted) = (uint64_t)joined + 1;
    scanner->hoisted_changed |= joined != known;
  }
}

static Value load_variable(ScannerRun *run, uint32_t variable) {
  return scanner_on_load(&run->flow, variable, dataflow_load(&run->flow, variable));
}

static bool is_own_variable(const ScannerRun *run, const Possibility *it) {
  return it->kind == POSSIBLY_VARIABLE && it->context == run->method.token && it->number < run->flow.variable_count;
}

Value scanner_dereference(ScannerRun *run, Value value) {
  if (!values_set(run->values, value).has_addresses) return value;
  Value behind = VALUE_NONE;
  FOR_EACH_POSSIBILITY (it, run->values, value) {
    Possibility place = *it;
    place.is_address = false;
    if (it->kind == POSSIBLY_VARIABLE)
      values_add(run->values, &behind, is_own_variable(run, it) ? load_variable(run, it->number) : VALUE_UNKNOWN);
    else if (it->is_address && it->kind == POSSIBLY_FIELD)
      values_add(run->values, &behind, scanner_load_field(run, it->item.token, false));
    else
      values_add(run->values, &behind, values_one(run->values, place));
  }
  return behind;
}

void scanner_store_through(ScannerRun *run, Value addresses, Value value) {
  bool is_certain = values_set(run->values, addresses).count == 1;
  FOR_EACH_POSSIBILITY (it, run->values, addresses) {
    if (is_own_variable(run, it)) {
      Value held = is_certain ? value : values_join(run->values, load_variable(run, it->number), value);
      dataflow_assign(&run->flow, it->number, held);
    } else if (it->kind == POSSIBLY_FIELD) {
      scanner_store_field(run, it->item.token, value);
    } else {
      if (it->kind == POSSIBLY_PARAMETER || it->kind == POSSIBLY_RESULT) record_store(run, *it, value);
      scanner_lose_elements(run, value);
    }
  }
}

void scanner_lose_addresses(ScannerRun *run, Value value) {
  if (!values_set(run->values, value).has_addresses) return;
  FOR_EACH_POSSIBILITY (it, run->values, value) {
    if (!is_own_variable(run, it)) continue;
    Trail *trail = &run->trails[it->number];
    run->flow.ambient_changed |= !trail->has_escaped;
    trail->has_escaped = true;
  }
}
