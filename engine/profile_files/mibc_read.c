// From the records of a MIBC assembly to a profile: each token becomes the identity that it stands for.
#include "profile_files/mibc.h"

#include "base/prefetch.h"
#include "il/decode.h"
#include "metadata/lookup.h"
#include "os/text.h"
#include "profile/intern.h"
#include "profile/merge.h"
#include "profile_files/mibc_records.h"

enum { CONFIG_LIMIT = 4096, REFERENCES_WORTH_A_THREAD = 4000 };

typedef struct {
  Profile *profile;
  Interner interner;
  Id own_assembly; // where labels are filed; 0 in a file that has none
  Buffer text;
  char apart[CACHE_LINE]; // the records are read on another core
  MibcRecords read;
  Token config, dictionary;
  bool is_whole;
} Reader;

// Names the first instruction from a place on that has the token, or for 0 the place itself.
static bool fail(Reader *reader, MibcPlace place, Token token, const char *cause) {
  Item method = {reader->read.module, place.method};
  Arena arena = {0};
  IlBody body;
  if (il_body_read(method.module, method.token, &arena, &body, reader->read.error)) {
    IlInstruction at = {.offset = place.offset};
    for (uint32_t next = place.offset; token && next < body.code.size && (next = il_decode(body.code, next, &at)) != 0;)
      if (opcode_has_token(at.opcode) && (Token)at.operand == token) break;
    il_error(reader->read.error, method, &body, at.offset, cause);
  }
  arena_free(&arena);
  return false;
}

static bool fail_to_name(Reader *reader, MibcPlace place, Token token, const char *cause) {
  return fail(reader, place, token,
              reader->profile->ids.met_limit ? "a name passes the limit of 64 KiB, or of 200 nested types" : cause);
}

static bool name_text(Reader *reader, MibcPlace place, Token token, Id *text) {
  Bytes utf16 = module_user_string(reader->read.module, token);
  reader->text.size = 0;
  bool valid = utf16.data && text_to_utf8(utf16, &reader->text);
  *text = valid ? id_text(&reader->profile->ids, buffer_view(&reader->text)) : 0;
  return *text || fail_to_name(reader, place, token, MIBC_NO_STRING);
}

static Id method_of(Reader *reader, Token token) {
  Identities *ids = &reader->profile->ids;
  Id method = token_table(token) != TABLE_METHOD ? intern_method(&reader->interner, token) : 0;
  if (!method || !reader->own_assembly || id_assembly(ids, method) != reader->own_assembly) return method;
  return id_label(ids, id_bytes(ids, id_part(ids, method, PART_NAME)));
}

// In place: a token comes in.
static bool name_method(Reader *reader, MibcPlace place, Id *method) {
  Token token = *method;
  *method = method_of(reader, token);
  return *method || fail_to_name(reader, place, token, MIBC_NO_METHOD);
}

static bool name_handles(Reader *reader, const MibcHandles *handles) {
  int64_t last = 0;
  for (int64_t *value = handles->values, id = 0; value < handles->values + handles->count; value++) {
    if (*value <= 0) continue;
    Token token = (Token)*value;
    if (*value != last)
      id = handles->are_methods ? method_of(reader, token)
                                : id_as_argument(&reader->profile->ids, intern_type(&reader->interner, token));
    if (!id)
      return fail_to_name(reader, handles->place, token, "the histogram's handle is malformed or of another kind");
    last = *value;
    *value = id;
  }
  return true;
}

static bool add_origin(Reader *reader, const MibcRecord *record) {
  const MibcOrigin *read = record->origin;
  MethodOrigin origin = {.token = read->token};
  origin.mvid = id_text(&reader->profile->ids, (Bytes){(const uint8_t *)read->mvid, sizeof read->mvid});
  if (read->name && !name_text(reader, record->place, read->name, &origin.name)) return false;
  profile_set_origin(reader->profile, record->entry->method, origin);
  return true;
}

static bool add_record(Reader *reader, MibcRecord *record) {
  ProfileEntry *entry = record->entry;
  if (!name_method(reader, record->place, &entry->method)) return false;
  FOR_EACH (callee, entry->callees)
    if (!name_method(reader, record->place, &callee->method)) return false;
  profile_combine_callees(entry);
  if (record->origin && !add_origin(reader, record)) return false;
  ProfileEntry *known = profile_find(reader->profile, entry->method);
  if (known) {
    profile_merge_entry(reader->profile, known, entry);
  } else {
    profile_adopt(reader->profile, entry);
    record->entry = NULL;
  }
  return true;
}

static void apply_setting(Profile *profile, Id key, Id value) {
  const char *name = id_string(&profile->ids, key);
  if (strcmp(name, MIBC_PARTIAL) == 0) {
    profile->partial = true;
  } else if (strcmp(name, MIBC_RUNS) == 0) {
    profile->runs = (uint32_t)strtoull(id_string(&profile->ids, value), NULL, 10);
  } else if (strncmp(name, MIBC_SCENARIO, strlen(MIBC_SCENARIO)) == 0) {
    profile_add_scenario(profile, (Scenario){.name = value, .mask = strtoull(name + strlen(MIBC_SCENARIO), NULL, 16)});
  } else {
    profile_configure(profile, id_bytes(&profile->ids, key), id_bytes(&profile->ids, value));
  }
}

static bool add_all(Reader *reader) {
  FOR_EACH (setting, reader->read.settings) {
    Id key, value;
    if (reader->profile->config.count >= CONFIG_LIMIT)
      return fail(reader, setting->place, 0, "the config passes the limit of 4096 keys");
    if (!name_text(reader, setting->place, setting->key, &key) ||
        !name_text(reader, setting->place, setting->value, &value))
      return false;
    apply_setting(reader->profile, key, value);
  }
  FOR_EACH (handles, reader->read.histograms)
    if (!name_handles(reader, handles)) return false;
  VECTOR_RESERVE(reader->profile->entries, reader->read.records.count);
  FOR_EACH (record, reader->read.records)
    if (!add_record(reader, record)) return false;
  return true;
}

static void *intern_references(void *context) {
  Reader *reader = context;
  interner_expect_all(&reader->interner);
  reader->own_assembly = id_find_text(&reader->profile->ids, bytes_of_text(MIBC_OWN));
  return NULL;
}

static void *read_records(void *context) {
  Reader *reader = context;
  Arena arena = reader->profile->arena; // its own copy, as the profile's lies beside what the other core changes
  reader->read.arena = &arena;
  reader->is_whole = mibc_records_read(&reader->read, reader->config, reader->dictionary);
  reader->read.arena = NULL;
  reader->profile->arena = arena;
  return NULL;
}

static Token find_global(Module *module, const char *name) {
  Token global = token_make(TABLE_TYPEDEF, 1);
  return module_has(module, global) ? module_first_member(module, global, TABLE_METHOD, name) : 0;
}

bool mibc_is(Module *module) { return find_global(module, MIBC_DICTIONARY); }

bool mibc_read(Profile *profile, Module *module, const Pool *pool, Error *error) {
  Reader reader = {.profile = profile,
                   .interner = {.profile = profile, .module = module},
                   .read = {.module = module, .error = error},
                   .config = find_global(module, MIBC_CONFIG),
                   .dictionary = find_global(module, MIBC_DICTIONARY)};
  if (!reader.dictionary)
    return error_at(error, module->path, NO_OFFSET, "not a MIBC file: it has no " MIBC_DICTIONARY);
  bool is_large = module->row_counts[TABLE_MEMBERREF] > REFERENCES_WORTH_A_THREAD;
  pool_both(is_large ? pool : NULL, intern_references, read_records, &reader);
  bool whole = reader.is_whole && add_all(&reader);
  mibc_records_free(&reader.read);
  interner_free(&reader.interner);
  buffer_free(&reader.text);
  return whole;
}
