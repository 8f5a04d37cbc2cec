#include "profile/intern.h"

#include "base/prefetch.h"
#include "metadata/names.h"
#include "metadata/resolve.h"

enum { MEMBER_BATCH = 16, RECENT_SIGNATURES = 4096 };

typedef struct {
  uint32_t blob;
  Id id;
} RecentSignature;

static Identities *ids_of(const Interner *interner) { return &interner->profile->ids; }

static Id recall(const Interner *interner, Token token) {
  const Id *rows = interner->by_row[token_table(token)];
  return rows ? rows[token_row(token)] : (Id)map_get(&interner->known, token);
}

static Id remember(Interner *interner, Token token, Id id) {
  Id *rows = interner->by_row[token_table(token)];
  if (rows)
    rows[token_row(token)] = id;
  else
    *map_at(&interner->known, token) = id;
  return id;
}

// A TypeDef or TypeRef, by the names in its own module.
static Id name_type(Identities *ids, Item type, uint32_t depth) {
  const Module *module = type.module;
  Token enclosing = module_enclosing(module, type.token);
  Token scope = token_table(type.token) == TABLE_TYPEREF ? module_token(module, TYPEREF_SCOPE, type.token) : 0;
  const char *home =
      token_table(scope) == TABLE_ASSEMBLYREF ? module_text(module, ASSEMBLYREF_NAME, scope) : module->name;
  if (depth > IDENTITY_DEPTH_LIMIT) return id_past_limit(ids);
  Id outer = enclosing ? name_type(ids, (Item){type.module, enclosing}, depth + 1) : id_text(ids, bytes_of_text(home));
  TypeName name = module_type_name(module, type.token);
  Id named = id_named(ids, outer, bytes_of_text(name.space), bytes_of_text(name.name));
  if (named && token_table(type.token) == TABLE_TYPEDEF && type_is_value_type(type))
    id_get(ids, named)->is_value_type = true;
  return named;
}

static Id read_named(SignatureReader *reader, Cursor *cursor) {
  return intern_type((Interner *)((char *)reader - offsetof(Interner, signatures)), signature_token(cursor));
}

static SignatureReader *signatures_of(Interner *interner) {
  interner->signatures.ids = ids_of(interner);
  interner->signatures.read_named = read_named;
  return &interner->signatures;
}

Id intern_type(Interner *interner, Token type) {
  Module *module = interner->module;
  Table table = token_table(type);
  if ((table != TABLE_TYPEDEF && table != TABLE_TYPEREF && table != TABLE_TYPESPEC) || !module_has(module, type))
    return 0;
  Id known = recall(interner, type);
  if (known) return known;
  if (table == TABLE_TYPESPEC) {
    Cursor cursor = cursor_over(module_blob(module, TYPESPEC_SIGNATURE, type));
    return remember(interner, type, signature_read_type(signatures_of(interner), &cursor));
  }
  Item definition = module->program ? resolve_type(module, type) : (Item){0};
  return remember(interner, type,
                  name_type(ids_of(interner), definition.module ? definition : (Item){module, type}, 0));
}

static Id with_arguments(Identities *ids, Id method, Id owner, IdList arguments) {
  return id_method(ids, owner, id_part(ids, method, PART_NAME), id_part(ids, method, PART_SIGNATURE), arguments.items,
                   arguments.count);
}

static Id read_method_spec(Interner *interner, Token spec) {
  Id method = intern_method(interner, module_token(interner->module, METHODSPEC_METHOD, spec));
  Cursor cursor = cursor_over(module_blob(interner->module, METHODSPEC_INSTANTIATION, spec));
  cursor_u8(&cursor);
  IdList arguments = signature_read_types(signatures_of(interner), &cursor, cursor_compressed(&cursor));
  if (!method || cursor.failed) return 0;
  return with_arguments(ids_of(interner), method, id_part(ids_of(interner), method, PART_OWNER), arguments);
}

static void record_origin(Interner *interner, Id method, Token definition) {
  Profile *profile = interner->profile;
  if (profile_origin(profile, method).token) return;
  if (!interner->mvid) interner->mvid = id_text(&profile->ids, module_guid(interner->module, MODULE_MVID, 1));
  MethodOrigin origin = {definition, interner->mvid, 0};
  if (!interner->leaves_names) {
    Buffer name = {0};
    names_member(&name, (Item){interner->module, definition});
    origin.name = id_text(&profile->ids, buffer_view(&name));
    buffer_free(&name);
  }
  profile_set_origin(profile, method, origin);
}

static Id read_member(Interner *interner, Token member) {
  Module *module = interner->module;
  Identities *ids = ids_of(interner);
  Id owner = intern_type(interner, member_parent(module, member));
  Id name = id_text(ids, bytes_of_text(module_member_name(module, member)));
  Cursor cursor = cursor_over(signature_of(module, member));
  Id method = id_method(ids, owner, name, signature_read_method(signatures_of(interner), &cursor), NULL, 0);
  if (method && token_table(member) == TABLE_METHOD) record_origin(interner, method, member);
  return method;
}

Id intern_method(Interner *interner, Token method) {
  Table table = token_table(method);
  if ((table != TABLE_METHOD && table != TABLE_MEMBERREF && table != TABLE_METHODSPEC) ||
      !module_has(interner->module, method))
    return 0;
  Id known = recall(interner, method);
  if (known) return known;
  return remember(interner, method,
                  table == TABLE_METHODSPEC ? read_method_spec(interner, method) : read_member(interner, method));
}

Id intern_signature(Interner *interner, Bytes signature) {
  Cursor cursor = cursor_over(signature);
  return signature_read_method(signatures_of(interner), &cursor);
}

// In steps, so that the lookups of a batch wait on memory together.
static void intern_member_batch(Interner *interner, Token first, uint32_t count, RecentSignature *recent) {
  Module *module = interner->module;
  Identities *ids = ids_of(interner);
  Bytes names[MEMBER_BATCH];
  Id parts[MEMBER_BATCH][PART_ARGUMENTS];
  for (uint32_t i = 0; i < count; i++) {
    prefetch(module->blobs.data + module_cell(module, MEMBERREF_SIGNATURE, first + i));
    prefetch(module_member_name(module, first + i));
  }
  for (uint32_t i = 0; i < count; i++) {
    names[i] = bytes_of_text(module_member_name(module, first + i));
    id_prefetch(ids, ID_TEXT, (uint32_t)names[i].size, names[i]);
  }
  for (uint32_t i = 0; i < count; i++) {
    parts[i][PART_OWNER] = intern_type(interner, member_parent(module, first + i));
    uint32_t blob = module_cell(module, MEMBERREF_SIGNATURE, first + i);
    RecentSignature *known = &recent[hash_mix(blob) % RECENT_SIGNATURES];
    if (known->blob != blob) *known = (RecentSignature){blob, intern_signature(interner, module_blob_at(module, blob))};
    parts[i][PART_SIGNATURE] = known->id;
    parts[i][PART_NAME] = id_text(ids, names[i]);
    id_prefetch(ids, ID_METHOD, 0, (Bytes){(const uint8_t *)parts[i], sizeof parts[i]});
  }
  for (uint32_t i = 0; i < count; i++)
    remember(interner, first + i, id_make(ids, ID_METHOD, 0, parts[i], PART_ARGUMENTS));
}

static const Table references[] = {TABLE_TYPEREF, TABLE_TYPESPEC, TABLE_MEMBERREF, TABLE_METHODSPEC};

void interner_expect_all(Interner *interner) {
  size_t total = 0;
  for (const Table *table = references; table < references + COUNT_OF(references); table++) {
    interner->by_row[*table] = NEW(Id, interner->module->row_counts[*table] + 1);
    total += interner->module->row_counts[*table];
  }
  identities_reserve(ids_of(interner), 2 * total); // each brings a name or a signature with it
  RecentSignature recent[RECENT_SIGNATURES] = {0};
  for (uint32_t row = 1, left = interner->module->row_counts[TABLE_MEMBERREF], count; left;
       row += count, left -= count) {
    count = left < MEMBER_BATCH ? left : MEMBER_BATCH;
    intern_member_batch(interner, token_make(TABLE_MEMBERREF, row), count, recent);
  }
}

void interner_free(Interner *interner) {
  for (size_t i = 0; i < COUNT_OF(references); i++) free(interner->by_row[references[i]]);
  map_free(&interner->known);
  VECTOR_FREE(interner->signatures.stack);
}

Id profile_intern_type(Profile *profile, Item type) {
  Interner interner = {.profile = profile, .module = type.module};
  Id id = intern_type(&interner, type.token);
  interner_free(&interner);
  return id;
}

Id profile_intern_method(Profile *profile, Item method, IdList type_arguments, IdList method_arguments) {
  Interner interner = {.profile = profile, .module = method.module};
  Identities *ids = &profile->ids;
  Id id = intern_method(&interner, method.token);
  interner_free(&interner);
  if (!id || (!type_arguments.count && !method_arguments.count)) return id;
  Id owner = id_instance(ids, id_part(ids, id, PART_OWNER), type_arguments.items, type_arguments.count);
  return with_arguments(ids, id, owner, method_arguments);
}
