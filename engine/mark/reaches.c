// What reflection that can't be proved may touch: kinds of member, on every type that the program can get hold of.
//
// Outside the runtime that is a type which has instances or which code names, and the types around and behind the
// members that reflection sees. In the runtime it is a type that other code names, or that a public member of such a
// type takes or gives. Any other with instances keeps what can be read from an object of it, and the members that a
// site asks for by name; a public one keeps its constructors and public members too.
#include "mark/marker.h"

#include "base/bitset.h"
#include "reflection/annotations.h"

enum {
  READ_FROM_OBJECTS = MEMBERS_PUBLIC_FIELDS | MEMBERS_OTHER_FIELDS | MEMBERS_PUBLIC_PROPERTIES | MEMBERS_INTERFACES,
  USED_OF_PUBLIC_OBJECTS = READ_FROM_OBJECTS | MEMBERS_PUBLIC_KINDS | MEMBERS_OTHER_CONSTRUCTORS,
  USED_OF_RUNTIME = MEMBERS_EVERY_KIND & ~MEMBERS_OTHER_TYPES,
};

static uint64_t name_key(const char *name) { return hash_bytes(bytes_of_text(name), 0) | 1; }

static MarkFact any_reach(void) { return fact_of(FACT_REACHED_KIND, 0); }
static MarkFact name_fact(const char *name) { return fact_of(FACT_REACHED_NAME, (uint32_t)(name_key(name) >> 32)); }

// Two names with one hash only keep more.
static void reach_members(Marker *marker, uint32_t members, const char *name, Cause cause) {
  Reaches *reaches = &marker->reaches;
  if (name) imply(marker, name_fact(name));
  for (uint32_t left = name || !marker->options.records_implications ? 0 : members; left; left &= left - 1)
    imply(marker, fact_of(FACT_REACHED_KIND, left & -left));
  if (name) {
    uint64_t *named = map_at(&reaches->named, name_key(name));
    if (!(members & ~(uint32_t)*named)) return;
    *named = (*named ? *named : (uint64_t)cause << 32) | members;
  } else {
    if (!(members & ~reaches->members)) return;
    for (uint32_t bit = 0; bit < COUNT_OF(reaches->causes); bit++)
      if (members & ~reaches->members & UINT32_C(1) << bit) reaches->causes[bit] = cause;
    reaches->members |= members;
  }
  reaches->first_cause = reaches->first_cause ? reaches->first_cause : cause;
  reaches->generation++;
  reaches->has_changed = true;
}

void marker_reach_members(Marker *marker, uint32_t members, const char *name, Cause cause) {
  mark_from(marker, cause, 0);
  imply(marker, any_reach());
  reach_members(marker, members, name, cause);
}

void marker_reach_kept_types(Marker *marker) { marker->reaches.holds_every_type = true; }

static bool is_runtime(const Marker *marker, const Module *module) {
  return reflection_trusts(marker->reflection, module);
}

// True the first time for each row.
static bool take(Marker *marker, Item item) {
  if (!item.module || !item.module->ships || !module_has(item.module, item.token)) return false;
  ModuleMarks *marks = marks_of(marker, item.module);
  if (!marks->held) marks->held = NEW(uint64_t, BITSET_WORDS(marks->row_total));
  if (bitset_has(marks->held, row_place(marks, item.token))) return false;
  bitset_add(marks->held, row_place(marks, item.token));
  return true;
}

static bool is_held(const ModuleMarks *marks, Token type) {
  return marks->held && bitset_has(marks->held, row_place(marks, type));
}

// Annotated code takes its types on trust, and reflection may hand it any.
static void reach_annotations(Marker *marker, Item item) {
  uint32_t members = reflection_members_asked(marker->reflection, item);
  if (!members) return;
  add_premise(marker, any_reach());
  reach_members(marker, members, NULL, marker->reaches.first_cause);
}

static void hold(Marker *marker, Item type) {
  MarkFact premise = marker->premise;
  for (; type.module && type.token; type = resolve_base(type)) {
    imply(marker, row_mark(type, IS_HELD));
    if (!take(marker, type)) break;
    marker->premise = row_mark(type, IS_HELD);
    marker->reaches.has_changed = true;
    if (!is_runtime(marker, type.module)) hold(marker, item_owner(type));
  }
  marker->premise = premise;
}

void reaches_note_name(Marker *marker, const Module *user, Item type) {
  if (marker->options.is_cautious && token_table(type.token) == TABLE_TYPEDEF && type.module &&
      is_runtime(marker, type.module) && !is_runtime(marker, user))
    hold(marker, type);
}

typedef struct {
  Marker *marker;
  Module *module;
} Holder;

static Token hold_token(void *context, Token token) {
  const Holder *holder = context;
  hold(holder->marker, resolve_type(holder->module, token));
  return token;
}

static void hold_around(Marker *marker, Item member, bool of_runtime) {
  Holder holder = {marker, member.module};
  marker->premise = row_mark(member, VISIBLE);
  if (of_runtime) add_premise(marker, row_mark(item_owner(member), IS_HELD));
  signature_translate(signature_of(member.module, member.token), false, hold_token, &holder, NULL);
  hold(marker, item_owner(member));
  if (!of_runtime) reach_annotations(marker, member);
}

static void hold_through_members(Marker *marker, ModuleMarks *marks, bool of_runtime) {
  static const Table tables[] = {TABLE_FIELD, TABLE_METHOD};
  Module *module = marks->module;
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    FOR_EACH_ROW (member, module_rows(module, tables[i])) {
      if (!(row_bits(marks, member) & VISIBLE) || is_held(marks, member)) continue;
      bool counts = !of_runtime || (is_held(marks, module_owner(module, member)) &&
                                    reflection_kind_of(module, member) & MEMBERS_PUBLIC_KINDS);
      if (counts && take(marker, (Item){module, member})) hold_around(marker, (Item){module, member}, of_runtime);
    }
}

// `holder` is the fact by which reflection can get hold of the member's type.
static void keep_reached(Marker *marker, Item member, uint32_t members, MarkFact holder) {
  const Reaches *reaches = &marker->reaches;
  uint32_t kind = reflection_kind_of(member.module, member.token);
  bool is_type = token_table(member.token) == TABLE_TYPEDEF;
  if (kind & members) {
    marker->current = reaches->causes[__builtin_ctz(kind & members)];
    marker->premise = fact_of(FACT_REACHED_KIND, UINT32_C(1) << __builtin_ctz(kind & members));
  } else {
    if (!kind || !reaches->named.count) return;
    const char *name = is_type ? module_text(member.module, TYPEDEF_NAME, member.token)
                               : module_member_name(member.module, member.token);
    uint64_t named = map_get(&reaches->named, name_key(name));
    if (!(kind & named)) return;
    marker->current = named >> 32;
    marker->premise = name_fact(name);
  }
  add_premise(marker, holder);
  // A nested type that reflection finds counts as whole from then on.
  mark(marker, member, is_type ? VISIBLE | ALL_FIELDS | ALL_METHODS | ALL_NESTED : VISIBLE, "is a root");
  marker->reaches.has_changed = true;
}

static void keep_reached_members(Marker *marker, Item type, uint32_t members, MarkFact holder) {
  Module *module = type.module;
  const Rows lists[] = {module_members(module, TYPEDEF_FIELDS, type.token),
                        module_members(module, TYPEDEF_METHODS, type.token), module_properties(module, type.token),
                        module_events(module, type.token)};
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    FOR_EACH_ROW (member, lists[i]) keep_reached(marker, (Item){module, member}, members, holder);
  for (Token nested = 0; (nested = module_next_nested(module, type.token, nested)) != 0;)
    keep_reached(marker, (Item){module, nested}, members, holder);
  if (!(members & MEMBERS_INTERFACES)) return;
  marker->current = marker->reaches.causes[__builtin_ctz(MEMBERS_INTERFACES)];
  marker->premise = fact_of(FACT_REACHED_KIND, MEMBERS_INTERFACES);
  add_premise(marker, holder);
  FOR_EACH_ROW (row, module_rows_of(module, INTERFACEIMPL_CLASS, type.token))
    mark(marker, (Item){module, row}, KEPT, "is a root");
}

static bool is_public(Item type) {
  for (uint32_t depth = 0; type.token && depth <= TYPE_NESTING_LIMIT; depth++, type = item_owner(type)) {
    uint32_t visibility = module_cell(type.module, TYPEDEF_FLAGS, type.token) & TYPE_VISIBILITY;
    if (visibility != TYPE_NESTED_PUBLIC) return visibility == TYPE_PUBLIC;
  }
  return false;
}

static void reach_type(Marker *marker, ModuleMarks *marks, Token token, bool of_runtime) {
  const Reaches *reaches = &marker->reaches;
  Item type = {marks->module, token};
  uint32_t bits = row_bits(marks, token);
  uint32_t holding = reaches->holds_every_type ? KEPT : INSTANTIATED | VISIBLE | VARIANT;
  marker->premise = row_mark(type, holding);
  if (!of_runtime && bits & holding) hold(marker, type);
  bool is_named = is_held(marks, token);
  if (!type.module || (!is_named && !(bits & INSTANTIATED))) return;
  // Doubled, so that a type which is named later is gone through again.
  uint32_t *done = &marks->reached[token_row(token)], generation = 2 * reaches->generation + is_named;
  if (*done == generation) return;
  *done = generation;
  if (is_named) {
    marker->premise = row_mark(type, IS_HELD);
    reach_annotations(marker, type);
    mark_from(marker, item_key(type), IS_HELD);
    add_premise(marker, any_reach());
    mark(marker, type, VARIANT, NULL);
  }
  if (is_named)
    keep_reached_members(marker, type, reaches->members & (of_runtime ? USED_OF_RUNTIME : MEMBERS_ALL),
                         row_mark(type, IS_HELD));
  // For a type that is named this keeps nothing more, but it is a second reason for some of the members.
  if (!is_named || (of_runtime && bits & INSTANTIATED && marker->options.records_implications))
    keep_reached_members(marker, type,
                         reaches->members & (is_public(type) ? USED_OF_PUBLIC_OBJECTS : READ_FROM_OBJECTS),
                         row_mark(type, INSTANTIATED));
}

static void reach_module(Marker *marker, ModuleMarks *marks) {
  Module *module = marks->module;
  bool of_runtime = is_runtime(marker, module);
  if (of_runtime && !marker->reaches.enters_runtime) return;
  if (!marks->reached) marks->reached = NEW(uint32_t, module->row_counts[TABLE_TYPEDEF] + 1);
  FOR_EACH_ROW (reference, module_rows(module, TABLE_TYPEREF))
    if (!of_runtime && row_bits(marks, reference) & KEPT && take(marker, (Item){module, reference})) {
      Item type = resolve_type(module, reference);
      marker->premise = row_mark((Item){module, reference}, KEPT);
      if (type.module && is_runtime(marker, type.module)) hold(marker, type);
    }
  FOR_EACH_ROW (type, module_rows(module, TABLE_TYPEDEF))
    if (row_bits(marks, type) & KEPT) reach_type(marker, marks, type, of_runtime);
  hold_through_members(marker, marks, of_runtime);
}

void reaches_follow(Marker *marker) {
  Reaches *reaches = &marker->reaches;
  if (!reaches->generation) return;
  mark_from(marker, 0, 0);
  for (size_t i = 0; i < COUNT_OF(marker->primitives); i++) hold(marker, marker->primitives[i]);
  do {
    reaches->has_changed = false;
    for (uint32_t i = 0; i < marker->plan->file_count; i++)
      if (marker->modules[i].module) reach_module(marker, &marker->modules[i]);
  } while (reaches->has_changed && !marker->queue.count);
}

static void note_likely(ModuleMarks *marks) {
  marks->likely = NEW(uint64_t, BITSET_WORDS(marks->module->row_counts[TABLE_METHOD]));
  FOR_EACH_ROW (method, module_rows(marks->module, TABLE_METHOD))
    if (row_bits(marks, method) & KEPT && (row_bits(marks, method) & BODY || !il_has_body(marks->module, method)))
      bitset_add(marks->likely, token_row(method));
}

// Programs reflect on their own types, and seldom on the runtime's. So what only that keeps is unlikely to run.
bool reaches_enter_runtime(Marker *marker) {
  Reaches *reaches = &marker->reaches;
  if (reaches->enters_runtime || !reaches->generation) return false;
  for (uint32_t i = 0; i < marker->plan->file_count; i++)
    if (marker->modules[i].module) note_likely(&marker->modules[i]);
  reaches->enters_runtime = reaches->has_noted_likely = true;
  marker->likely_implications = marker->implications.count;
  return true;
}

static int by_place(const void *left, const void *right) {
  const UnprovedSite *a = left, *b = right;
  if (!item_equal(a->origin, b->origin)) return COMPARE(item_key(a->origin), item_key(b->origin));
  if (a->offset != b->offset) return COMPARE(a->offset, b->offset);
  if (a->code != b->code) return COMPARE(a->code, b->code);
  if (a->wanted.members != b->wanted.members) return COMPARE(a->wanted.members, b->wanted.members);
  uint64_t callees[] = {a->wanted.callee.module ? item_key(a->wanted.callee) : 0,
                        b->wanted.callee.module ? item_key(b->wanted.callee) : 0};
  if (callees[0] != callees[1]) return COMPARE(callees[0], callees[1]);
  return strcmp(a->wanted.name ? a->wanted.name : "", b->wanted.name ? b->wanted.name : "");
}

void reaches_collect_sites(Marker *marker) {
  UnprovedSites *all = &marker->events.sites;
  for (uint32_t i = 0; i < pool_size(marker->program->pool); i++) {
    FOR_EACH (site, marker->outputs[i].findings.sites) VECTOR_PUSH(*all, *site);
    marker->outputs[i].findings.sites.count = 0;
  }
  VECTOR_SORT(*all, by_place);
  uint32_t distinct = 0;
  FOR_EACH (site, *all)
    if (!distinct || by_place(site, &all->items[distinct - 1]) != 0) all->items[distinct++] = *site;
  all->count = distinct;
}
