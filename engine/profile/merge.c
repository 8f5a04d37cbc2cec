#include "profile/merge.h"

#include "profile/intern.h"
#include "profile/locate.h"

typedef struct {
  Profile *into, *from;
  Locator locator; // on `from`; its program may be null
  Id *copies;      // by the ids of `from`
  U32Vector stack;
  uint32_t forced_mask, masks[SCENARIO_LIMIT]; // what every entry gets, or else what each bit becomes
} Merger;

static Id copy_id(Merger *merger, Id id);

static Id copy_parts(Merger *merger, const Identity *identity) {
  uint32_t start = merger->stack.count;
  for (uint32_t i = 0; i < identity->count; i++) {
    Id part = copy_id(merger, identity->parts[i]);
    VECTOR_PUSH(merger->stack, part);
  }
  merger->stack.count = start;
  const Id *parts = identity->count ? merger->stack.items + start : NULL;
  return id_make(&merger->into->ids, identity->kind, identity->number, parts, identity->count);
}

// What the program has for an identity, if it should be named after that.
static Item locate(Merger *merger, Id id) {
  switch (merger->locator.program ? id_get(&merger->from->ids, id)->kind : 0) {
  case ID_ROW: return locate_row(&merger->locator, id);
  case ID_NAMED: return locate_type(&merger->locator, id);
  case ID_LABEL: return locate_method(&merger->locator, id);
  case ID_METHOD: { // which gives it a token; those of mere references would only mislead
    Item method = id_is_instantiated(&merger->from->ids, id) ? (Item){0} : locate_method(&merger->locator, id);
    return method.module && method.module->ships ? method : (Item){0};
  }
  default: return (Item){0};
  }
}

static Id intern_item(Profile *profile, Item item) {
  switch (token_table(item.token)) {
  case TABLE_ASSEMBLYREF:
    return id_text(&profile->ids, bytes_of_text(module_text(item.module, ASSEMBLYREF_NAME, item.token)));
  case TABLE_TYPEDEF:
  case TABLE_TYPEREF: return profile_intern_type(profile, item);
  default: return profile_intern_method(profile, item, (IdList){0}, (IdList){0});
  }
}

// A method that was named by its row gets the name and signature of that row's method.
static Id name_method(Identities *ids, Id method) {
  if (!id_is(ids, method, ID_METHOD) || !id_is(ids, id_part(ids, method, PART_NAME), ID_METHOD)) return method;
  const Identity *outer = id_get(ids, method), *inner = id_get(ids, outer->parts[PART_NAME]);
  return id_method(ids, outer->parts[PART_OWNER], inner->parts[PART_NAME], inner->parts[PART_SIGNATURE],
                   outer->parts + PART_ARGUMENTS, outer->count - PART_ARGUMENTS);
}

// A signature with foreign types gives way to that of the method's definition.
static Id complete_signature(Merger *merger, Id id, Id copy) {
  Identities *ids = &merger->into->ids;
  Item definition = locate_method(&merger->locator, id);
  Id plain = definition.module ? intern_item(merger->into, definition) : 0;
  if (!plain) return copy;
  const Identity *method = id_get(ids, copy);
  return id_method(ids, method->parts[PART_OWNER], method->parts[PART_NAME], id_part(ids, plain, PART_SIGNATURE),
                   method->parts + PART_ARGUMENTS, method->count - PART_ARGUMENTS);
}

static void copy_origin(Merger *merger, Id id, Id copy) {
  MethodOrigin origin = profile_origin(merger->from, id);
  if (!origin.token || profile_origin(merger->into, copy).token) return;
  origin.mvid = copy_id(merger, origin.mvid);
  origin.name = copy_id(merger, origin.name);
  profile_set_origin(merger->into, copy, origin);
}

static Id copy_id(Merger *merger, Id id) {
  if (!id || merger->copies[id]) return merger->copies[id];
  Identities *ids = &merger->into->ids;
  const Identity *identity = id_get(&merger->from->ids, id);
  if (identity->kind == ID_TEXT) return merger->copies[id] = id_text(ids, id_bytes(&merger->from->ids, id));
  Item item = locate(merger, id);
  Id copy = item.module ? intern_item(merger->into, item) : name_method(ids, copy_parts(merger, identity));
  if (copy && identity->kind == ID_METHOD && identity->has_foreign && merger->locator.program)
    copy = complete_signature(merger, id, copy);
  if (copy && identity->is_value_type) id_get(ids, copy)->is_value_type = true;
  if (copy && identity->kind == ID_METHOD) copy_origin(merger, id, copy);
  return merger->copies[id] = copy;
}

// Whether the program has every type that an identity names.
static bool has_types(Merger *merger, Id id) {
  const Identity *identity = id_get(&merger->from->ids, id);
  if (identity->kind == ID_NAMED) return identity->has_foreign || locate_type(&merger->locator, id).module;
  for (uint32_t i = 0; i < identity->count; i++)
    if (!has_types(merger, identity->parts[i])) return false;
  return true;
}

static uint32_t copy_mask(const Merger *merger, uint32_t mask) {
  if (merger->forced_mask) return merger->forced_mask;
  if (mask == MASK_ALL) return mask;
  uint32_t copy = 0;
  for (; mask; mask &= mask - 1) copy |= merger->masks[__builtin_ctz(mask)];
  return copy;
}

static void copy_probe(Merger *merger, ProfileEntry *entry, const Probe *probe) {
  int64_t *values = profile_add_probe(merger->into, entry, probe->kind, probe->il_offset, probe->other, probe->count);
  for (uint32_t i = 0; i < probe->count; i++)
    values[i] =
        probe_has_handles(probe) && probe->values[i] > 0 ? copy_id(merger, (Id)probe->values[i]) : probe->values[i];
}

static void copy_entry(Merger *merger, const ProfileEntry *from) {
  ProfileEntry copy = {.method = copy_id(merger, from->method),
                       .flags = from->flags,
                       .order = from->order,
                       .mask = copy_mask(merger, from->mask),
                       .il_size = from->il_size,
                       .weight = from->weight,
                       .unresolved = from->unresolved};
  if (!copy.method) {
    merger->into->dropped++;
    return;
  }
  if (merger->locator.program)
    copy.unresolved = !locate_method(&merger->locator, from->method).module || !has_types(merger, from->method);
  FOR_EACH (callee, from->callees) {
    Id method = copy_id(merger, callee->method);
    if (method) VECTOR_PUSH(copy.callees, (Callee){method, callee->weight});
  }
  profile_combine_callees(&copy);
  FOR_EACH (probe, from->probes) copy_probe(merger, &copy, probe);
  ProfileEntry *known = profile_find(merger->into, copy.method);
  if (!known) {
    *profile_add(merger->into, copy.method) = copy;
    return;
  }
  profile_merge_entry(merger->into, known, &copy);
  if (merger->locator.program) known->unresolved = copy.unresolved;
  VECTOR_FREE(copy.callees);
  VECTOR_FREE(copy.probes);
}

// Two scenarios of one IBC resource may share a name, so each of ours is matched at most once.
static bool match_scenarios(Merger *merger) {
  Profile *into = merger->into;
  uint32_t own_count = into->scenarios.count, taken = 0, matched = 0;
  FOR_EACH (own, into->scenarios) taken |= own->mask;
  for (uint32_t bit = 0; bit < SCENARIO_LIMIT; bit++) merger->masks[bit] = 1U << bit;
  FOR_EACH (theirs, merger->from->scenarios) {
    Id name = copy_id(merger, theirs->name);
    uint32_t mask = 0;
    for (const Scenario *own = into->scenarios.items; !mask && own && own < into->scenarios.items + own_count; own++)
      if (own->name == name && !(own->mask & matched)) mask = own->mask;
    if (!mask) {
      mask = theirs->mask & taken ? ~taken & (taken + 1) : theirs->mask;
      Bytes record = theirs->ibc_record.data ? arena_copy(&into->arena, theirs->ibc_record) : (Bytes){0};
      VECTOR_PUSH(into->scenarios, (Scenario){name, mask, record});
    }
    if (!mask) {
      into->scenarios.count = own_count;
      return false;
    }
    matched |= mask;
    taken |= mask;
    merger->masks[__builtin_ctz(theirs->mask)] = mask;
  }
  return true;
}

static void copy_stubs(Merger *merger) {
  Profile *into = merger->into;
  Map places = {0};
  for (uint32_t i = 0; i < into->stubs.count; i++)
    *map_at(&places, (uint64_t)into->stubs.items[i].kind << 32 | into->stubs.items[i].method) = i + 1;
  FOR_EACH (stub, merger->from->stubs) {
    ProfileStub copy = {copy_id(merger, stub->method), stub->kind, stub->flags, copy_mask(merger, stub->mask)};
    uint64_t place = copy.method ? map_get(&places, (uint64_t)copy.kind << 32 | copy.method) : 0;
    if (place) {
      into->stubs.items[place - 1].flags |= copy.flags;
      into->stubs.items[place - 1].mask |= copy.mask;
    } else if (copy.method) {
      VECTOR_PUSH(into->stubs, copy);
    }
  }
  map_free(&places);
}

static void copy_summary(Merger *merger) {
  Profile *into = merger->into;
  const Profile *from = merger->from;
  into->partial |= from->partial;
  into->runs += from->runs;
  into->dropped += from->dropped;
  into->passed_over += from->passed_over;
  FOR_EACH (note, from->notes) profile_note(into, "%s", *note);
  FOR_EACH (setting, from->config) {
    ProfileSetting copy = {copy_id(merger, setting->key), copy_id(merger, setting->value)};
    bool known = false;
    FOR_EACH (own, into->config) known |= own->key == copy.key;
    if (!known) VECTOR_PUSH(into->config, copy);
  }
}

bool profile_merge(Profile *into, Profile *from, MergeOptions options) {
  Merger merger = {.into = into, .from = from, .locator = {.profile = from, .program = options.program}};
  merger.copies = NEW(Id, from->ids.all.count + 1);
  if (options.scenario.data) merger.forced_mask = profile_scenario(into, options.scenario);
  bool fits = options.scenario.data ? merger.forced_mask != 0 : match_scenarios(&merger);
  if (fits) {
    copy_summary(&merger);
    FOR_EACH_ENTRY (entry, from) copy_entry(&merger, entry);
    copy_stubs(&merger);
  }
  free(merger.copies);
  VECTOR_FREE(merger.stack);
  locator_free(&merger.locator);
  return fits;
}
