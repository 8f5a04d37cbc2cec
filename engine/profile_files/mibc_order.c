#include "profile_files/mibc_order.h"

#include "base/prefetch.h"
#include "profile_files/mibc_rows.h"

enum { RECORDS_WORTH_A_THREAD = 2000 };

// Comparing two owners is slow, so records are sorted in two steps. Those of one family differ only past their owner.
typedef struct {
  Id group, owner; // what is no ID_METHOD stands for its own owner
  bool is_unresolved;
  uint8_t kind;
  uint32_t number; // before sorting
} Family;

typedef struct {
  Id method;
  uint32_t record;
} Member;

typedef struct {
  Profile *profile;
  MibcListing records; // in the profile's order
  VECTOR(Family) families;
  U32Vector family_of; // by record
  U32Vector assemblies;
  Buffer text;
  Member *order;  // of the records, family after family
  uint32_t *ends; // by a family's number: where it ends in that order
} Lister;

static void collect_assemblies(Lister *lister, Id id) {
  const Identities *ids = &lister->profile->ids;
  const Identity *identity = id_get(ids, id);
  Id assembly = identity->kind == ID_NAMED ? id_assembly(ids, id) : 0;
  if (assembly) VECTOR_PUSH(lister->assemblies, assembly);
  for (uint32_t i = 0; i < identity->count && !assembly; i++)
    if (identity->kind != ID_METHOD || i != PART_SIGNATURE) collect_assemblies(lister, identity->parts[i]);
}

// The owner's assembly, then those of the type arguments. crossgen2 reads a group only if it compiles them all.
static Id group_of(Lister *lister, Id method) {
  Identities *ids = &lister->profile->ids;
  Id home = mibc_home(ids, method);
  lister->assemblies.count = 0;
  VECTOR_PUSH(lister->assemblies, home);
  collect_assemblies(lister, method);
  Id *names = lister->assemblies.items;
  sort_items_in(names + 1, lister->assemblies.count - 1, sizeof(Id), id_compare_items, ids);
  lister->text.size = 0;
  for (uint32_t i = 0; i < lister->assemblies.count; i++) {
    if (i && (names[i] == home || names[i] == names[i - 1])) continue;
    buffer_append_text(&lister->text, id_string(ids, names[i]));
    buffer_u8(&lister->text, ';');
  }
  Id group = id_text(ids, buffer_view(&lister->text));
  return group ? group : home;
}

static void find_families(Lister *lister) {
  const Identities *ids = &lister->profile->ids;
  Map groups = {0}, numbers = {0}; // the first by owner, for methods that add no assembly to their owner's
  FOR_EACH_ENTRY (entry, lister->profile) VECTOR_PUSH(lister->records, (MibcListed){.entry = entry});
  FOR_EACH (record, lister->records) {
    enum { AHEAD = 8 };
    if (lister->records.items + lister->records.count - record > AHEAD)
      prefetch(id_get(ids, record[AHEAD].entry->method));
    const ProfileEntry *entry = record->entry;
    const Identity *method = id_get(ids, entry->method);
    Id owner = method->kind == ID_METHOD ? method->parts[PART_OWNER] : entry->method;
    bool is_plain =
        method->kind == ID_METHOD && method->count == PART_ARGUMENTS && id_is(ids, method->parts[PART_NAME], ID_TEXT);
    uint64_t *known = is_plain ? map_at(&groups, owner) : &(uint64_t){0};
    if (!*known) *known = group_of(lister, entry->method);
    Id group = (Id)*known;
    uint64_t *number = map_at(&numbers, (uint64_t)owner << 32 | (uint64_t)group << 2 |
                                            (uint64_t)(method->kind == ID_METHOD) << 1 | entry->unresolved);
    if (!*number) {
      Family family = {group, owner, entry->unresolved, method->kind, lister->families.count};
      VECTOR_PUSH(lister->families, family);
      *number = lister->families.count;
    }
    VECTOR_PUSH(lister->family_of, (uint32_t)*number - 1);
    record->group = group;
  }
  map_free(&groups);
  map_free(&numbers);
}

static int compare_families(const void *left, const void *right, void *ids) {
  const Family *a = left, *b = right;
  if (a->group != b->group) return id_compare(ids, a->group, b->group);
  if (a->is_unresolved != b->is_unresolved) return COMPARE(a->is_unresolved, b->is_unresolved);
  return a->kind != b->kind ? COMPARE(a->kind, b->kind) : id_compare(ids, a->owner, b->owner);
}

static void *sort_families(void *context) {
  Lister *lister = context;
  sort_items_in(lister->families.items, lister->families.count, sizeof(Family), compare_families,
                &lister->profile->ids);
  uint32_t *next = lister->ends, start = 0; // first each one's size, then the place of its next member
  FOR_EACH (number, lister->family_of) next[*number]++;
  FOR_EACH (family, lister->families) {
    uint32_t size = next[family->number];
    next[family->number] = start;
    start += size;
  }
  for (uint32_t i = 0; i < lister->records.count; i++)
    lister->order[next[lister->family_of.items[i]]++] = (Member){lister->records.items[i].entry->method, i};
  return NULL;
}

// The families that start in one half of the order.
static void *sort_members(const Lister *lister, bool in_second_half) {
  uint32_t start = 0;
  FOR_EACH (family, lister->families) {
    uint32_t end = lister->ends[family->number];
    if ((start >= lister->records.count / 2) == in_second_half)
      sort_items_in(lister->order + start, end - start, sizeof(Member), id_compare_items, &lister->profile->ids);
    start = end;
  }
  return NULL;
}

static void *sort_first_half(void *lister) { return sort_members(lister, false); }
static void *sort_second_half(void *lister) { return sort_members(lister, true); }

static void *compare_names(void *context) {
  Lister *lister = context;
  const Identities *ids = &lister->profile->ids;
  Buffer text = {0};
  FOR_EACH (record, lister->records) {
    Id name = profile_origin(lister->profile, record->entry->method).name;
    if (!name) continue;
    text.size = 0;
    id_print(&text, ids, record->entry->method);
    if (!bytes_equal(id_bytes(ids, name), buffer_view(&text))) record->has_own_name = true;
  }
  buffer_free(&text);
  return NULL;
}

MibcListing mibc_list(Profile *profile, const Pool *pool) {
  Lister lister = {.profile = profile};
  find_families(&lister);
  lister.order = NEW(Member, lister.records.count);
  lister.ends = NEW(uint32_t, lister.families.count);
  if (lister.records.count < RECORDS_WORTH_A_THREAD) pool = NULL;
  pool_both(pool, sort_families, compare_names, &lister);
  pool_both(pool, sort_first_half, sort_second_half, &lister);
  MibcListing sorted = {0};
  VECTOR_RESERVE(sorted, lister.records.count);
  while (sorted.count < lister.records.count) {
    MibcListed next = lister.records.items[lister.order[sorted.count].record];
    VECTOR_PUSH(sorted, next);
  }
  free(lister.order);
  free(lister.ends);
  buffer_free(&lister.text);
  VECTOR_FREE(lister.assemblies);
  VECTOR_FREE(lister.family_of);
  VECTOR_FREE(lister.families);
  VECTOR_FREE(lister.records);
  return sorted;
}
