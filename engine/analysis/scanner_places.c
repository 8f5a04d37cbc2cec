// The scanner's loads and stores: of arguments, locals and fields, directly or through an address.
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
  if (run->scanner->sees_through_byrefs) value = scanner_dereference(run, value);
  scanner_record(run, SITE_STORE, values_set(run->values, values_one(run->values, place)).items[0], &value, 1);
}

static Possibility parameter_of(const ScannerRun *run, uint32_t argument) {
  return (Possibility){.kind = POSSIBLY_PARAMETER,
                       .item = run->method,
                       .context = run->method.token,
                       .number = argument + !run->has_this};
}

Value scanner_initial(Dataflow *flow, uint32_t variable) {
  return variable < flow->argument_count ? ((ScannerRun *)flow)->trails[variable].value : VALUE_UNKNOWN;
}

Value scanner_on_load(Dataflow *flow, uint32_t variable, Value value) {
  ScannerRun *run = (ScannerRun *)flow;
  const Trail *trail = &run->trails[variable];
  if (run->scanner->is_coarse) return trail->value;
  return trail->has_escaped ? values_join(run->values, value, VALUE_UNKNOWN) : value;
}

Value scanner_load_variable(ScannerRun *run, uint32_t variable) {
  return scanner_on_load(&run->flow, variable, dataflow_load(&run->flow, variable));
}

static void note_missed(ScannerRun *run, Value value) {
  FOR_EACH_POSSIBILITY (it, run->values, value)
    run->may_have_missed |= (it->kind >= POSSIBLY_STRING && it->kind <= POSSIBLY_ASSEMBLY) || it->has_members;
}

// The first of the blocks that run as one, with nothing but the start of a `try` between them.
static uint32_t stretch_of(ScannerRun *run) {
  const IlFlowgraph *graph = run->flow.graph;
  for (; run->walked < run->flow.block; run->walked++)
    if (opcode_infos[il_block_last(graph, run->walked)->opcode].flow != FLOW_NEXT ||
        graph->blocks[run->walked + 1].predecessor_count != 1)
      run->stretch = run->walked + 1;
  return run->stretch;
}

Value scanner_on_store(Dataflow *flow, uint32_t variable, Value value) {
  ScannerRun *run = (ScannerRun *)flow;
  Trail *trail = &run->trails[variable];
  if (!run->scanner->is_coarse) return scanner_hold_arrays(run, variable, value);
  if (variable < flow->argument_count) {
    note_missed(run, value);
    record_store(run, parameter_of(run, variable), value);
    return trail->value;
  }
  value = scanner_hold_arrays(run, variable, value);
  if (trail->stretch) {
    value = trail->stretch == stretch_of(run) + 1 ? value : values_join(run->values, trail->value, value);
    note_missed(run, value);
    note_missed(run, trail->value);
  }
  *trail = (Trail){.value = value, .stretch = stretch_of(run) + 1};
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
  if (hoisted && hoisted != field && run->scanner->is_coarse && run->scanner->hoisted_are_final) {
    // The coarse view has nothing for the hoisted locals of generic code.
    note_missed(run, hoisted_value(run->scanner, hoisted));
    return VALUE_NONE;
  }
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
    if (!module_has(run->method.module, field)) return;
    if (!scanner->is_coarse || !generated_hoisted_field(run->method.module, field))
      record_store(run, field_of(run, field), value);
    if (!scanner->is_coarse) scanner_lose_elements(run, value);
    scanner_lose_addresses(run, value);
  } else if (!scanner->hoisted_are_final) {
    Value known = hoisted_value(scanner, hoisted);
    Value joined = values_join(run->values, known, scanner_dereference(run, value));
    *map_at(&scanner->hoisted, hoisted) = (uint64_t)joined + 1;
    scanner->hoisted_changed |= joined != known;
  }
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
      values_add(run->values, &behind,
                 is_own_variable(run, it) ? scanner_load_variable(run, it->number) : VALUE_UNKNOWN);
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
      Value held = is_certain ? value : values_join(run->values, scanner_load_variable(run, it->number), value);
      dataflow_assign(&run->flow, it->number, held);
    } else if (it->kind == POSSIBLY_FIELD) {
      bool is_passed_over = run->scanner->is_coarse && hoisted_field(run, it->item.token);
      if (!is_passed_over) scanner_store_field(run, it->item.token, value);
    } else {
      if (it->kind == POSSIBLY_PARAMETER || it->kind == POSSIBLY_RESULT) record_store(run, *it, value);
      scanner_lose_elements(run, value);
    }
  }
}

void scanner_lose_addresses(ScannerRun *run, Value value) {
  if (run->scanner->is_coarse || !values_set(run->values, value).has_addresses) return;
  FOR_EACH_POSSIBILITY (it, run->values, value) {
    if (!is_own_variable(run, it)) continue;
    Trail *trail = &run->trails[it->number];
    run->flow.ambient_changed |= !trail->has_escaped;
    trail->has_escaped = true;
  }
}
