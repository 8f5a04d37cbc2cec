// What keeps each item: a shortest chain from a root, and all that refer to it. Each is worked out for the whole
// program when it is first asked for, so that any number of questions costs little more than one.
#include "mark/marker.h"

#include "base/sort.h"

// References and other rows between two members are no steps of a chain.
static bool is_shown(uint64_t key) {
  uint32_t table = token_table((Token)key);
  return table == TABLE_MODULE || table == TABLE_TYPEDEF || table == TABLE_FIELD || table == TABLE_METHOD ||
         table == TABLE_PROPERTY || table == TABLE_EVENT || table == TABLE_EXPORTEDTYPE;
}

static bool is_root(const Edge *edge) { return edge->from >> 32 == 0; }

static uint32_t place_of(Chains *chains, uint64_t key) {
  uint64_t *number = map_at(&chains->numbers, key);
  if (!*number) {
    *number = chains->places.count;
    VECTOR_PUSH(chains->places, (Place){.key = key});
  }
  return (uint32_t)*number;
}

// Place 0 is where the roots' edges start. Each place's edges stay in the order of marking.
static void index_edges(const Marker *marker, Chains *chains) {
  VECTOR_PUSH(chains->places, (Place){0});
  chains->exits = NEW(Exit, (size_t)marker->edges.count + 1);
  uint64_t from = 0;
  for (uint32_t i = marker->edges.count, place = 0; i; i--) {
    const Edge *edge = &marker->edges.items[i - 1];
    if (edge->from != from) place = is_root(edge) ? 0 : place_of(chains, edge->from);
    from = edge->from;
    chains->exits[i].target = place_of(chains, edge->to);
    chains->exits[i].next = chains->places.items[place].first_exit;
    chains->places.items[place].first_exit = i;
  }
}

// A place that is not shown hands on the step before it, and the first reason since that step.
static void arrive(Place *place, const Place *from, uint32_t from_number, const Edge *edge) {
  place->is_reached = true;
  place->cause = is_root(edge) ? (Cause)edge->from : from->cause;
  place->is_step = is_shown(place->key) && row_mark_key(place->key) != edge->from;
  place->before = from->is_step ? from_number : from->before;
  place->reason = !from->is_step && from->reason ? from->reason : edge->reason;
}

// A search forward from the roots, a level of shown items at a time.
static Chains *chains_of(Marker *marker) {
  Chains *chains = &marker->chains;
  if (chains->exits) return chains;
  index_edges(marker, chains);
  Place *places = chains->places.items;
  U32Vector level = {0}, next = {0};
  VECTOR_PUSH(level, 0);
  while (level.count) {
    for (uint32_t at = 0; at < level.count; at++) {
      uint32_t from = level.items[at];
      for (uint32_t i = places[from].first_exit; i; i = chains->exits[i].next) {
        uint32_t target = chains->exits[i].target;
        if (places[target].is_reached) continue;
        arrive(&places[target], &places[from], from, &marker->edges.items[i - 1]);
        U32Vector *list = is_shown(places[target].key) ? &next : &level;
        VECTOR_PUSH(*list, target);
      }
    }
    VECTOR_FREE(level);
    level = next;
    next = (U32Vector){0};
  }
  return chains;
}

uint32_t marker_last_step(Marker *marker, Item item) {
  const Chains *chains = chains_of(marker);
  uint32_t number = marker_is_kept(marker, item) ? (uint32_t)map_get(&chains->numbers, item_key(item)) : 0;
  return chains->places.items[number].is_step ? number : 0;
}

ChainStep marker_step(Marker *marker, uint32_t number) {
  const Chains *chains = chains_of(marker);
  const Place *place = &chains->places.items[number < chains->places.count ? number : 0];
  if (!place->is_step) return (ChainStep){0};
  return (ChainStep){row_mark_item(marker, place->key), place->reason ? place->reason : "uses", place->before,
                     place->cause};
}

static bool lies_in(Item item, Item outer) {
  if (token_table(outer.token) == TABLE_MODULE) return item.module == outer.module;
  for (uint32_t depth = 0; item.module == outer.module && item.token && depth <= TYPE_NESTING_LIMIT; depth++) {
    if (item.token == outer.token) return true;
    Table table = token_table(item.token);
    item.token = table == TABLE_MODULE || table == TABLE_EXPORTEDTYPE ? 0 : module_owner(item.module, item.token);
  }
  return false;
}

static void add_referrer(Marker *marker, Item item, uint64_t referrer) {
  Chains *chains = &marker->chains;
  uint64_t place = map_get(&chains->numbers, item_key(item)), user = map_get(&chains->numbers, row_mark_key(referrer));
  if (place && user && !lies_in(row_mark_item(marker, referrer), item)) VECTOR_PUSH(chains->uses, place << 32 | user);
}

// A use of a member is one of its type too. Only a reference makes it one of the assembly: an override of another
// assembly's method is kept by that method, but not named by it.
static void add_uses_of(Marker *marker, uint32_t user, uint32_t *visitors, U32Vector *stack) {
  const Chains *chains = &marker->chains;
  const Place *places = chains->places.items;
  for (VECTOR_PUSH(*stack, user); stack->count;) {
    uint32_t from = VECTOR_POP(*stack);
    for (uint32_t i = places[from].first_exit; i; i = chains->exits[i].next) {
      uint32_t target = chains->exits[i].target;
      if (visitors[target] == user) continue;
      visitors[target] = user;
      Item item = row_mark_item(marker, places[target].key);
      Table table = token_table(item.token);
      if (!item.module || !is_shown(places[target].key)) {
        VECTOR_PUSH(*stack, target);
        continue;
      }
      add_referrer(marker, item, places[user].key);
      if (table == TABLE_METHOD || table == TABLE_FIELD) add_referrer(marker, item_owner(item), places[user].key);
      if (from != user) add_referrer(marker, item_in_module(item, token_make(TABLE_MODULE, 1)), places[user].key);
    }
  }
}

static void index_uses(Marker *marker, Chains *chains) {
  uint32_t *visitors = NEW(uint32_t, chains->places.count), distinct = 0;
  U32Vector stack = {0};
  for (uint32_t user = 1; user < chains->places.count; user++)
    if (is_shown(chains->places.items[user].key)) add_uses_of(marker, user, visitors, &stack);
  VECTOR_FREE(stack);
  free(visitors);
  sort_numbers(chains->uses.items, chains->uses.count, UINT64_MAX);
  FOR_EACH (use, chains->uses)
    if (!distinct || chains->uses.items[distinct - 1] != *use) chains->uses.items[distinct++] = *use;
  for (uint32_t i = chains->uses.count = distinct; i--;) {
    Place *used = &chains->places.items[chains->uses.items[i] >> 32];
    used->first_use = i;
    used->use_count++;
    chains->uses.items[i] = chains->places.items[(uint32_t)chains->uses.items[i]].key;
  }
  FOR_EACH (place, chains->places)
    if (place->use_count > 1)
      qsort(chains->uses.items + place->first_use, place->use_count, sizeof(uint64_t), compare_u64);
  chains->has_uses = true;
}

const uint64_t *marker_referrers(Marker *marker, Item item, uint32_t *count) {
  Chains *chains = chains_of(marker);
  if (!chains->has_uses) index_uses(marker, chains);
  const Place *place = &chains->places.items[map_get(&chains->numbers, item_key(item))];
  *count = place->use_count;
  return *count ? chains->uses.items + place->first_use : NULL;
}

// No edge leads into an assembly that does not ship, so its users are found by the references that they keep.
static void add_use_outside(Marker *marker, uint64_t key, Map *seen) {
  Table table = token_table((Token)key);
  if ((table != TABLE_TYPEREF && table != TABLE_MEMBERREF) || (*map_at(seen, key))++) return;
  Item reference = row_mark_item(marker, key);
  Item item = (table == TABLE_TYPEREF ? resolve_type : resolve_member)(reference.module, reference.token);
  if (item.module && !item.module->ships) VECTOR_PUSH(marker->chains.foreign, (ForeignUse){reference.module, item});
}

const ForeignUse *marker_foreign_uses(Marker *marker, uint32_t *count) {
  Chains *chains = &marker->chains;
  chains->foreign.count = 0;
  Map seen = {0};
  FOR_EACH (edge, marker->edges) {
    add_use_outside(marker, edge->to, &seen);
    Table table = token_table((Token)edge->from);
    bool is_reference = table == TABLE_TYPEREF || table == TABLE_MEMBERREF || table == TABLE_ATTRIBUTE;
    if (!is_root(edge) && is_reference && is_shown(edge->to) && !(edge->to & AS_INSTANTIATED) &&
        edge->from >> 32 != edge->to >> 32)
      VECTOR_PUSH(chains->foreign,
                  (ForeignUse){row_mark_item(marker, edge->from).module, row_mark_item(marker, edge->to)});
  }
  map_free(&seen);
  *count = chains->foreign.count;
  return chains->foreign.items;
}

void chains_free(Chains *chains) {
  map_free(&chains->numbers);
  VECTOR_FREE(chains->places);
  VECTOR_FREE(chains->uses);
  VECTOR_FREE(chains->foreign);
  free(chains->exits);
}
