#include "metadata/name_index.h"

#include "base/sort.h"
#include "metadata/names.h"
#include "metadata/resolve.h"
#include "os/system.h"

#include <ctype.h>

// With more types than this, it is quicker to find the members by their names and then look at their types.
enum { FEW_TYPES = 64 };

static const Table tables[] = {TABLE_TYPEDEF, TABLE_FIELD, TABLE_METHOD, TABLE_PROPERTY, TABLE_EVENT};

static Bytes name_at(const NameList *list, const ListedName *name) {
  return bytes_slice(buffer_view(&list->text), name->offset, name->size);
}

// The key under which a name is listed, or would be. Names whose hashes collide take the next key.
static uint64_t key_of(const NameList *list, Bytes name) {
  for (uint64_t key = hash_bytes(name, 0) | 1;; key += 2) {
    uint64_t number = map_get(&list->numbers, key);
    if (!number || bytes_equal(name_at(list, &list->names.items[number - 1]), name)) return key;
  }
}

static void add_item(NameList *list, Bytes name, Item item) {
  uint64_t *number = map_at(&list->numbers, key_of(list, name));
  if (!*number) {
    VECTOR_PUSH(list->names, (ListedName){(uint32_t)list->text.size, (uint32_t)name.size, 0});
    buffer_append(&list->text, name);
    buffer_u8(&list->text, 0);
    *number = list->names.count;
  }
  ListedName *listed = &list->names.items[*number - 1];
  VECTOR_PUSH(list->items, (NamedItem){item_key(item), listed->last});
  listed->last = list->items.count;
}

static const NameList *list_of(NameIndex *index, Program *program, Table table, bool ships) {
  NameList *list = index->lists[ships];
  for (const Table *listed = tables; *listed != table; listed++) list++;
  if (list->text.size) return list;
  buffer_u8(&list->text, 0);
  Buffer name = {0};
  buffer_reserve(&name, 1);
  for (uint32_t i = 0; i < program->files.count; i++) {
    const ProgramFile *file = program->files.items[i];
    Module *module = file->ships == ships && (ships || file->key) ? program_module(program, i) : NULL;
    if (!module) continue;
    FOR_EACH_ROW (row, module_rows(module, table)) {
      name.size = 0;
      if (table == TABLE_TYPEDEF) names_full(&name, module, row);
      add_item(list, table == TABLE_TYPEDEF ? buffer_view(&name) : bytes_of_text(module_member_name(module, row)),
               (Item){module, row});
    }
  }
  buffer_free(&name);
  return list;
}

static void add_bearers(const NameList *list, const ListedName *name, FoundKeys *found) {
  for (uint32_t i = name->last; i; i = list->items.items[i - 1].next) VECTOR_PUSH(*found, list->items.items[i - 1].key);
}

static Bytes longest_piece(Glob glob) {
  Bytes longest = glob.pieces[0];
  for (uint32_t i = 1; i < glob.count; i++)
    if (glob.pieces[i].size > longest.size) longest = glob.pieces[i];
  return longest;
}

// The number of the last name that starts at or before an offset, which is `low` or later.
static uint32_t name_around(const NameList *list, uint32_t low, size_t offset) {
  for (uint32_t high = list->names.count - 1; low < high;) {
    uint32_t middle = high - (high - low) / 2;
    if (list->names.items[middle].offset <= offset)
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}

static void find_named(const NameList *list, Glob glob, FoundKeys *found) {
  Bytes piece = longest_piece(glob), text = buffer_view(&list->text);
  uint64_t exact = glob.count == 1 ? map_get(&list->numbers, key_of(list, piece)) : 0;
  if (exact) add_bearers(list, &list->names.items[exact - 1], found);
  for (uint32_t next = 0; glob.count > 1 && next < list->names.count; next++) {
    Bytes rest = bytes_from(text, list->names.items[next].offset);
    const uint8_t *at = piece.size && rest.data ? system_find(rest, piece) : rest.data;
    if (!at) break;
    if (piece.size) next = name_around(list, next, (size_t)(at - text.data));
    if (glob_matches(glob, name_at(list, &list->names.items[next]))) add_bearers(list, &list->names.items[next], found);
  }
}

// The keys are sorted, so each assembly's name is looked at once.
static void keep_in_assemblies(const Program *program, Glob glob, FoundKeys *keys) {
  Buffer name = {0};
  buffer_reserve(&name, 1);
  const Module *module = NULL;
  bool matches = false;
  uint32_t count = 0;
  FOR_EACH (key, *keys) {
    const Module *home = program_item(program, *key).module;
    if (home && home != module) {
      module = home;
      name.size = 0;
      for (const char *letter = home->name; *letter; letter++) buffer_u8(&name, (uint8_t)tolower((uint8_t)*letter));
      matches = glob_matches(glob, buffer_view(&name));
    }
    if (matches) keys->items[count++] = *key;
  }
  keys->count = count;
  buffer_free(&name);
}

static void find_in_each(const Program *program, const NameQuery *query, const FoundKeys *types, FoundKeys *found) {
  U32Vector members = {0};
  FOR_EACH (key, *types) {
    Item type = program_item(program, *key);
    if (!type.module) continue;
    members.count = 0;
    search_members(type.module, type.token, query->table, query->member, &members);
    FOR_EACH (member, members) VECTOR_PUSH(*found, item_key((Item){type.module, *member}));
  }
  VECTOR_FREE(members);
}

// Null types are all of them.
static void keep_members_of(const Program *program, const FoundKeys *types, FoundKeys *members) {
  uint32_t count = 0;
  FOR_EACH (key, *members) {
    Item type = item_owner(program_item(program, *key));
    uint64_t owner = type.module && type.token ? item_key(type) : 0;
    if (owner && (!types || bsearch(&owner, types->items, types->count, sizeof owner, compare_u64)))
      members->items[count++] = *key;
  }
  members->count = count;
}

static void find_sorted(const NameList *list, Glob glob, const Program *program, Glob assembly, FoundKeys *found) {
  find_named(list, glob, found);
  sort_numbers(found->items, found->count, UINT64_MAX);
  keep_in_assemblies(program, assembly, found);
}

void name_index_search(NameIndex *index, Program *program, const NameQuery *query, FoundKeys *found) {
  if (index->file_count != program->files.count) name_index_free(index);
  index->file_count = program->files.count;
  found->count = 0;
  bool is_member = query->table != TABLE_TYPEDEF, has_text = is_member && longest_piece(query->member).size;
  bool takes_any_type = has_text && query->type.count > 1 && !longest_piece(query->type).size;
  FoundKeys types = {0};
  if (!takes_any_type)
    find_sorted(list_of(index, program, TABLE_TYPEDEF, query->ships), query->type, program, query->assembly,
                is_member ? &types : found);
  if (takes_any_type || (has_text && types.count > FEW_TYPES)) {
    find_sorted(list_of(index, program, query->table, query->ships), query->member, program, query->assembly, found);
    keep_members_of(program, takes_any_type ? NULL : &types, found);
  } else {
    find_in_each(program, query, &types, found);
  }
  VECTOR_FREE(types);
}

void name_index_free(NameIndex *index) {
  for (size_t ships = 0; ships < COUNT_OF(index->lists); ships++)
    for (NameList *list = index->lists[ships]; list < index->lists[ships] + COUNT_OF(tables); list++) {
      buffer_free(&list->text);
      VECTOR_FREE(list->names);
      VECTOR_FREE(list->items);
      map_free(&list->numbers);
    }
  *index = (NameIndex){0};
}
