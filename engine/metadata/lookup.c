#include "metadata/lookup.h"

#include "base/map.h"
#include "base/prefetch.h"

// Below these many members, and overloads of one name, trying each is quicker than building a table.
enum { SCAN_LIMIT = 24, OVERLOAD_LIMIT = 24 };

typedef struct {
  uint32_t hash, next; // `next` is an index + 1
  Token token;
} NameEntry;

// Chained, since thousands of rows may share a name. They are met in the order in which they were added.
typedef struct NameTable {
  uint32_t mask, count;
  uint32_t *buckets;
  NameEntry *entries;
  _Atomic(struct NameTable *) by_signature;
} NameTable;

TypeName module_type_name(const Module *module, Token type) {
  switch (token_table(type)) {
  case TABLE_TYPEDEF:
    return (TypeName){module_text(module, TYPEDEF_NAMESPACE, type), module_text(module, TYPEDEF_NAME, type)};
  case TABLE_TYPEREF:
    return (TypeName){module_text(module, TYPEREF_NAMESPACE, type), module_text(module, TYPEREF_NAME, type)};
  case TABLE_EXPORTEDTYPE:
    return (TypeName){module_text(module, EXPORTEDTYPE_NAMESPACE, type), module_text(module, EXPORTEDTYPE_NAME, type)};
  default: return (TypeName){"", ""};
  }
}

bool module_type_is(const Module *module, Token type, const char *space, const char *name) {
  TypeName found = module_type_name(module, type);
  return found.name[0] == name[0] && strcmp(found.name, name) == 0 && strcmp(found.space, space) == 0;
}

Token module_enclosing(const Module *module, Token type) {
  uint32_t table = token_table(type);
  if (table != TABLE_TYPEREF && table != TABLE_EXPORTEDTYPE)
    return table == TABLE_TYPEDEF ? module_owner(module, type) : 0;
  Token scope = module_token(module, table == TABLE_TYPEREF ? TYPEREF_SCOPE : EXPORTEDTYPE_IMPLEMENTATION, type);
  return token_table(scope) == table ? scope : 0;
}

const char *module_member_name(const Module *module, Token member) {
  switch (token_table(member)) {
  case TABLE_FIELD: return module_text(module, FIELD_NAME, member);
  case TABLE_METHOD: return module_text(module, METHOD_NAME, member);
  case TABLE_MEMBERREF: return module_text(module, MEMBERREF_NAME, member);
  case TABLE_PROPERTY: return module_text(module, PROPERTY_NAME, member);
  case TABLE_EVENT: return module_text(module, EVENT_NAME, member);
  default: return "";
  }
}

static uint32_t name_hash(const char *name, uint32_t scope) { return (uint32_t)hash_bytes(bytes_of_text(name), scope); }

static uint32_t type_hash(TypeName name, Token enclosing) {
  return name_hash(name.name, name_hash(name.space, enclosing));
}

static NameTable *table_new(Module *module, uint32_t count) {
  uint32_t capacity = 4;
  while (capacity < count) capacity *= 2;
  NameTable *table = ARENA_NEW(&module->arena, NameTable, 1);
  table->mask = capacity - 1;
  table->buckets = ARENA_NEW(&module->arena, uint32_t, capacity);
  table->entries = ARENA_UNSET(&module->arena, NameEntry, count);
  return table;
}

static void table_add(NameTable *table, uint32_t hash, Token token) {
  table->entries[table->count++] = (NameEntry){hash, 0, token};
}

static NameTable *table_link(NameTable *table) {
  for (uint32_t i = table->count; i; i--) {
    uint32_t *bucket = &table->buckets[table->entries[i - 1].hash & table->mask];
    table->entries[i - 1].next = *bucket;
    *bucket = i;
  }
  return table;
}

static uint32_t table_first(const NameTable *table, uint32_t hash) { return table->buckets[hash & table->mask]; }

static Token table_next(const NameTable *table, uint32_t hash, uint32_t *slot) {
  while (*slot) {
    const NameEntry *entry = &table->entries[*slot - 1];
    *slot = entry->next;
    if (entry->hash == hash) return entry->token;
  }
  return 0;
}

static const NameTable *type_names(Module *module) {
  static const Table tables[] = {TABLE_TYPEDEF, TABLE_EXPORTEDTYPE};
  if (module->type_names) return module->type_names;
  pthread_mutex_lock(&module->lock);
  if (!module->type_names) {
    NameTable *names = table_new(module, module->row_counts[TABLE_TYPEDEF] + module->row_counts[TABLE_EXPORTEDTYPE]);
    for (size_t i = 0; i < 2; i++)
      FOR_EACH_ROW (type, module_rows(module, tables[i]))
        table_add(names, type_hash(module_type_name(module, type), module_enclosing(module, type)), type);
    module->type_names = table_link(names);
  }
  pthread_mutex_unlock(&module->lock);
  return module->type_names;
}

Token module_find_type(Module *module, Token enclosing, TypeName name) {
  COUNT_CALL(module->counters, module_find_type);
  const NameTable *names = type_names(module);
  uint32_t hash = type_hash(name, enclosing), slot = table_first(names, hash);
  for (Token type; (type = table_next(names, hash, &slot)) != 0;)
    if (module_type_is(module, type, name.space, name.name) && module_enclosing(module, type) == enclosing) return type;
  return 0;
}

static void prefetch_names(const Module *module, Rows members) {
  Column column = members.table == TABLE_FIELD ? FIELD_NAME : METHOD_NAME;
  FOR_EACH_ROW (member, members) prefetch(module_text(module, column, member));
}

static const NameTable *member_names(Module *module, Token type) {
  _Atomic(const NameTable *) *cached = &module->member_names[token_row(type)];
  if (*cached) return *cached;
  pthread_mutex_lock(&module->lock);
  if (!*cached) {
    Rows lists[] = {module_members(module, TYPEDEF_FIELDS, type), module_members(module, TYPEDEF_METHODS, type)};
    NameTable *names = table_new(module, rows_count(lists[0]) + rows_count(lists[1]));
    for (size_t i = 0; i < 2; i++) {
      prefetch_names(module, lists[i]);
      FOR_EACH_ROW (member, lists[i])
        table_add(names, name_hash(module_member_name(module, member), lists[i].table), member);
    }
    *cached = table_link(names);
  }
  pthread_mutex_unlock(&module->lock);
  return *cached;
}

MemberSearch module_find_member(Module *module, Token type, Table table, const char *name) {
  COUNT_CALL(module->counters, module_find_member);
  MemberSearch search = {.module = module, .name = name};
  search.rows = module_members(module, table == TABLE_FIELD ? TYPEDEF_FIELDS : TYPEDEF_METHODS, type);
  if (rows_count(search.rows) > SCAN_LIMIT) {
    search.names = member_names(module, type);
    search.hash = name_hash(name, table);
    search.slot = table_first(search.names, search.hash);
  } else {
    prefetch_names(module, search.rows);
  }
  return search;
}

// A method whose signature names a parameter of its type is also listed under its name alone.
static const NameTable *signature_table(Module *module, const MemberSearch *search) {
  NameTable *names = (NameTable *)search->names;
  if (names->by_signature) return names->by_signature;
  pthread_mutex_lock(&module->lock);
  if (!names->by_signature) {
    NameTable *table = table_new(module, 2 * rows_count(search->rows));
    FOR_EACH_ROW (method, search->rows) {
      bool is_open;
      uint32_t hash = name_hash(module_member_name(module, method), TABLE_METHOD);
      table_add(table, hash ^ signature_hash((Signature){module, signature_of(module, method), NULL}, &is_open),
                method);
      if (is_open) table_add(table, hash, method);
    }
    names->by_signature = table_link(table);
  }
  pthread_mutex_unlock(&module->lock);
  return names->by_signature;
}

MemberSearch module_find_overloads(Module *module, Token type, const char *name, Signature wanted,
                                   const Instantiation *generics) {
  MemberSearch search = module_find_member(module, type, TABLE_METHOD, name);
  uint32_t overloads = 0;
  for (uint32_t slot = search.slot;
       search.names && overloads <= OVERLOAD_LIMIT && table_next(search.names, search.hash, &slot);)
    overloads++;
  if (overloads <= OVERLOAD_LIMIT) return search;
  bool is_open;
  search.names = signature_table(module, &search);
  search.then_by_name = generics && generics->count;
  search.hash ^= signature_hash(wanted, &is_open);
  search.slot = table_first(search.names, search.hash);
  return search;
}

Token member_search_next(MemberSearch *search) {
  Column column = search->rows.table == TABLE_FIELD ? FIELD_NAME : METHOD_NAME;
  for (;;) {
    Token member = search->names ? table_next(search->names, search->hash, &search->slot) : rows_next(&search->rows);
    if (!member && search->names && search->then_by_name) {
      search->then_by_name = false;
      search->hash = name_hash(search->name, TABLE_METHOD);
      search->slot = table_first(search->names, search->hash);
      continue;
    }
    if (!member) {
      *search = (MemberSearch){.module = search->module};
      return 0;
    }
    const char *name = module_text(search->module, column, member);
    if (token_table(member) == search->rows.table && name[0] == search->name[0] && strcmp(name, search->name) == 0)
      return member;
  }
}

Token module_first_member(Module *module, Token type, Table table, const char *name) {
  MemberSearch search = module_find_member(module, type, table, name);
  return member_search_next(&search);
}
