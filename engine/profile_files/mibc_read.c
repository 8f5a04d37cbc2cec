// From the IL in a MIBC assembly to a profile.
#include "profile_files/mibc.h"

#include "il/decode.h"
#include "metadata/lookup.h"
#include "os/text.h"
#include "profile/intern.h"
#include "profile/merge.h"

#include <math.h>

enum { END_OF_CODE = OPCODE_COUNT, CONFIG_LIMIT = 4096 };

typedef struct {
  Profile *profile;
  Interner interner;
  Id own_assembly; // where labels are filed; 0 in a file that has none
  Error *error;
  Arena arena;
  Buffer text;
  VECTOR(Probe) probes; // of the record in hand
  VECTOR(int64_t) values;
  Map tables;       // the values of histograms, most of which repeat, by hash
  Map keys;         // a MibcKey plus one, by string token
  size_t code_left; // methods may share a body, which must not multiply the work
  Item method;
  IlBody body;
  uint32_t next;
  IlInstruction current; // the first that has not been taken
} Reader;

const char *mibc_key_text(MibcKey key) {
#define KEY(id, text) text,
  static const char *const texts[] = {MIBC_KEYS(KEY)};
#undef KEY
  return texts[key];
}

static bool fail(Reader *reader, const char *cause) {
  return il_error(reader->error, reader->method, &reader->body, reader->current.offset, cause);
}

static bool fail_to_name(Reader *reader, const char *cause) {
  return fail(reader,
              reader->profile->ids.met_limit ? "a name passes the limit of 64 KiB, or of 200 nested types" : cause);
}

static void advance_slowly(Reader *reader) {
  uint32_t at = reader->next;
  reader->next = at < reader->body.code.size ? il_decode(reader->body.code, at, &reader->current) : 0;
  if (reader->next) return;
  reader->current = (IlInstruction){.offset = at, .opcode = END_OF_CODE};
  reader->next = at;
}

// Small integers and tokens are nearly all of a file.
__attribute__((always_inline)) static inline void advance(Reader *reader) {
  Cursor cursor = cursor_over(bytes_from(reader->body.code, reader->next));
  uint32_t opcode = cursor_left(&cursor) > sizeof(Token) ? cursor_u8(&cursor) : OP_NOP;
  int64_t operand = (int64_t)opcode - OP_LDC_I4_0;
  if (opcode == OP_LDTOKEN)
    operand = cursor_u32(&cursor);
  else if (opcode == OP_LDC_I4)
    operand = (int32_t)cursor_u32(&cursor);
  else if (opcode == OP_LDC_I4_S)
    operand = (int8_t)cursor_u8(&cursor); // NOLINT(bugprone-signed-char-misuse,cert-str34-c): it is a number
  else if (opcode < OP_LDC_I4_0 || opcode > OP_LDC_I4_8) {
    advance_slowly(reader);
    return;
  }
  reader->current = (IlInstruction){reader->next, opcode == OP_LDTOKEN ? OP_LDTOKEN : OP_LDC_I4, opcode, operand};
  reader->next = (uint32_t)(cursor.at - reader->body.code.data);
}

static bool enter(Reader *reader, Token method) {
  reader->method.token = method;
  reader->next = 0;
  if (!il_has_body(reader->method.module, method))
    return error_at(reader->error, reader->method.module->path, module_offset_of(reader->method.module, method),
                    "method 0x%08X should hold profile data, and has no body", method);
  if (!il_body_read(reader->method.module, method, &reader->arena, &reader->body, reader->error)) return false;
  advance(reader);
  return !__builtin_sub_overflow(reader->code_left, reader->body.code.size, &reader->code_left) ||
         fail(reader, "groups overlap");
}

static bool at_end(const Reader *reader) {
  return reader->current.offset >= reader->body.code.size || reader->current.opcode == OP_RET;
}

__attribute__((always_inline)) static inline bool take(Reader *reader, Opcode opcode, int64_t *operand) {
  if (reader->current.opcode != opcode) return false;
  if (operand) *operand = reader->current.operand;
  advance(reader);
  return true;
}

static inline bool take_integer(Reader *reader, int64_t *value) {
  return take(reader, OP_LDC_I4, value) || take(reader, OP_LDC_I8, value) || fail(reader, "an integer was expected");
}

static bool take_u32(Reader *reader, uint32_t *value) {
  int64_t wide = 0;
  bool taken = take_integer(reader, &wide);
  *value = (uint32_t)wide;
  return taken;
}

static bool take_text(Reader *reader, Id *text) {
  Bytes utf16 = module_user_string(reader->method.module, (Token)reader->current.operand);
  reader->text.size = 0;
  bool valid = reader->current.opcode == OP_LDSTR && utf16.data && text_to_utf8(utf16, &reader->text);
  *text = valid ? id_text(&reader->profile->ids, buffer_view(&reader->text)) : 0;
  return *text ? take(reader, OP_LDSTR, NULL) : fail_to_name(reader, "a well-formed string was expected");
}

static bool is_ascii_of(Bytes utf16, const char *text) {
  if (utf16.size != 2 * strlen(text)) return false;
  for (size_t i = 0; text[i]; i++)
    if (load_u16(utf16.data + 2 * i) != text[i]) return false;
  return true;
}

static MibcKey key_of(Reader *reader, Token token) {
  uint64_t *known = map_at(&reader->keys, (uint64_t)token + 1);
  if (*known) return (MibcKey)(*known - 1);
  MibcKey key = 0;
  Bytes text = module_user_string(reader->method.module, token);
  while (key < MIBC_UNKNOWN_KEY && !is_ascii_of(text, mibc_key_text(key))) key++;
  *known = key + 1;
  return key;
}

static Id method_of(Reader *reader, Token token) {
  Identities *ids = &reader->profile->ids;
  Id method = token_table(token) != TABLE_METHOD ? intern_method(&reader->interner, token) : 0;
  if (!method || !reader->own_assembly || id_assembly(ids, method) != reader->own_assembly) return method;
  return id_label(ids, id_bytes(ids, id_part(ids, method, PART_NAME)));
}

static bool take_method(Reader *reader, Id *method) {
  *method = reader->current.opcode == OP_LDTOKEN ? method_of(reader, (Token)reader->current.operand) : 0;
  return *method ? take(reader, OP_LDTOKEN, NULL)
                 : fail_to_name(reader, "a well-formed reference to a method was expected");
}

static bool take_handle(Reader *reader, const Probe *probe, int64_t *value) {
  if (reader->current.opcode != OP_LDTOKEN) {
    if (!take_integer(reader, value)) return false;
    *value = -(*value & TOKEN_MAX_ROW);
    return true;
  }
  Token token = (Token)reader->current.operand;
  *value = (probe->kind & PROBE_VALUE_TYPE) == PROBE_METHODS
               ? method_of(reader, token)
               : id_as_argument(&reader->profile->ids, intern_type(&reader->interner, token));
  return *value ? take(reader, OP_LDTOKEN, NULL)
                : fail_to_name(reader, "the histogram's handle is malformed or of another kind");
}

static int64_t *keep_values(Reader *reader) {
  Bytes bytes = {(const uint8_t *)reader->values.items, reader->values.count * sizeof(int64_t)};
  uint64_t sum = 0;
  FOR_EACH (value, reader->values) sum += (uint64_t)*value;
  uint64_t *slot = reader->values.count > 1 ? map_at(&reader->tables, sum << 32 | reader->values.count) : NULL;
  int64_t *kept = NULL;
  if (slot) memcpy(&kept, slot, sizeof kept);
  if (kept && memcmp(kept, bytes.data, bytes.size) == 0) return kept;
  kept = arena_take(&reader->profile->arena, bytes.size);
  if (bytes.size) memcpy(kept, bytes.data, bytes.size);
  if (slot) memcpy(slot, &kept, sizeof kept);
  return kept;
}

// Moves to the last of a run of equal instructions, as in a histogram, and gives its length: `most` at most.
static uint32_t skip_repeats(Reader *reader, uint32_t most) {
  size_t size = reader->next - reader->current.offset, same = 0;
  Bytes run = bytes_from(reader->body.code, reader->current.offset);
  if (most == 1 || !size || !run.data) return 1;
  size_t limit = (run.size < most * size ? run.size : most * size) - size;
  while (same + 8 <= limit && load_u64(run.data + same) == load_u64(run.data + same + size)) same += 8;
  while (same < limit && run.data[same] == run.data[same + size]) same++;
  uint32_t repeats = same < size ? 0 : (uint32_t)same / (uint32_t)size;
  reader->next += repeats * (uint32_t)size;
  return repeats + 1;
}

static bool read_values(Reader *reader, const Probe *probe) {
  uint32_t count = probe->kind & PROBE_VALUE_TYPE ? probe->count : 0;
  if (count > reader->body.code.size - reader->current.offset) return fail(reader, "the values run past the group");
  if (count > reader->values.capacity)
    reader->values.items = memory_resize(reader->values.items, reader->values.capacity = count, sizeof(int64_t));
  reader->values.count = count;
  for (uint32_t at = 0; at < count;) {
    int64_t value = 0;
    uint32_t end = at + skip_repeats(reader, count - at);
    if (!(probe_has_handles(probe) ? take_handle(reader, probe, &value) : take_integer(reader, &value))) return false;
    while (at < end) reader->values.items[at++] = value;
  }
  return true;
}

// A field that an element leaves out keeps its last value.
static bool read_probe(Reader *reader, Probe *probe) {
  uint32_t fields;
  if (!take_u32(reader, &fields) || (fields & MIBC_HAS_OFFSET && !take_u32(reader, (uint32_t *)&probe->il_offset)) ||
      (fields & MIBC_HAS_KIND && !take_u32(reader, &probe->kind)) ||
      (fields & MIBC_HAS_COUNT && !take_u32(reader, &probe->count)) ||
      (fields & MIBC_HAS_OTHER && !take_u32(reader, (uint32_t *)&probe->other)) || !read_values(reader, probe))
    return false;
  Probe whole = {probe->kind, probe->il_offset, probe->other, reader->values.count, keep_values(reader)};
  if (whole.kind) VECTOR_PUSH(reader->probes, whole);
  return true;
}

static bool read_probes(Reader *reader, ProfileEntry *entry) {
  Probe probe = {0};
  for (reader->probes.count = 0; reader->current.opcode != OP_LDSTR;)
    if (!read_probe(reader, &probe)) return false;
  if (!entry->probes.items && reader->probes.count) {
    entry->probes.items = memory_resize(NULL, reader->probes.count, sizeof(Probe));
    entry->probes.capacity = reader->probes.count;
  }
  FOR_EACH (read, reader->probes) VECTOR_PUSH(entry->probes, *read);
  return true;
}

static bool read_weight(Reader *reader, ProfileEntry *entry) {
  Opcode opcode = reader->current.opcode;
  bool is_real = opcode == OP_LDC_R4 || opcode == OP_LDC_R8;
  entry->weight = is_real ? il_real_operand(&reader->current) : (double)reader->current.operand;
  if (!isfinite(entry->weight)) return fail(reader, "the weight is not a finite number");
  return is_real ? take(reader, opcode, NULL) : take_integer(reader, NULL);
}

static bool read_callees(Reader *reader, ProfileEntry *entry) {
  uint32_t count;
  if (!take_u32(reader, &count)) return false;
  for (Callee callee; count; count--) {
    if (!take_method(reader, &callee.method) || !take_integer(reader, &callee.weight)) return false;
    VECTOR_PUSH(entry->callees, callee);
  }
  return true;
}

static bool read_origin(Reader *reader, MethodOrigin *origin) {
  uint32_t mvid[GUID_SIZE / sizeof(uint32_t)];
  if (!take_u32(reader, &origin->token)) return false;
  for (size_t i = 0; i < COUNT_OF(mvid); i++)
    if (!take_u32(reader, &mvid[i])) return false;
  origin->mvid = id_text(&reader->profile->ids, (Bytes){(const uint8_t *)mvid, sizeof mvid});
  return true;
}

static bool read_part(Reader *reader, MibcKey key, ProfileEntry *entry, MethodOrigin *origin) {
  switch (key) {
  case MIBC_WEIGHT: return read_weight(reader, entry);
  case MIBC_CALLS: return read_callees(reader, entry);
  case MIBC_PROBES: return read_probes(reader, entry);
  case MIBC_MASK: return take_u32(reader, &entry->mask);
  case MIBC_FLAGS: return take_u32(reader, &entry->flags);
  case MIBC_ORDER: return take_u32(reader, &entry->order);
  case MIBC_IL_SIZE: return take_u32(reader, &entry->il_size);
  case MIBC_UNRESOLVED: entry->unresolved = true; return true;
  case MIBC_ORIGIN: return read_origin(reader, origin);
  case MIBC_NAME: return take_text(reader, &origin->name);
  default: return true;
  }
}

static bool read_parts(Reader *reader, ProfileEntry *entry) {
  MethodOrigin origin = {0};
  while (!take(reader, OP_POP, NULL)) {
    int64_t token;
    if (reader->current.opcode == END_OF_CODE) return fail(reader, "the record has no end");
    if (!take(reader, OP_LDSTR, &token))
      advance(reader); // what follows an unknown key
    else if (!read_part(reader, key_of(reader, (Token)token), entry, &origin))
      return false;
  }
  if (origin.token) profile_set_origin(reader->profile, entry->method, origin);
  profile_combine_callees(entry);
  return true;
}

static bool read_record(Reader *reader) {
  ProfileEntry again = {.flags = PROFILE_CODE_READ, .mask = MASK_ALL};
  if (!take_method(reader, &again.method)) return false;
  ProfileEntry *known = profile_find(reader->profile, again.method);
  if (!known) return read_parts(reader, profile_add(reader->profile, again.method));
  bool whole = read_parts(reader, &again);
  if (whole) profile_merge_entry(reader->profile, known, &again);
  VECTOR_FREE(again.callees);
  VECTOR_FREE(again.probes);
  return whole;
}

static bool read_groups(Reader *reader, Token dictionary) {
  U32Vector groups = {0};
  bool whole = enter(reader, dictionary);
  for (int64_t group = 0; whole && !at_end(reader);) {
    whole = (take(reader, OP_LDSTR, NULL) && take(reader, OP_LDTOKEN, &group) && take(reader, OP_POP, NULL) &&
             token_table((Token)group) == TABLE_METHOD) ||
            fail(reader, "a group's name and method were expected");
    VECTOR_PUSH(groups, (Token)group);
  }
  FOR_EACH (group, groups) {
    whole = whole && enter(reader, *group);
    while (whole && !at_end(reader)) whole = read_record(reader);
  }
  VECTOR_FREE(groups);
  return whole;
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

static bool read_config(Reader *reader, Token config) {
  if (!enter(reader, config)) return false;
  for (Id key, value; !at_end(reader);) {
    if (reader->profile->config.count >= CONFIG_LIMIT) return fail(reader, "the config passes the limit of 4096 keys");
    if (!take_text(reader, &key) || !take_text(reader, &value)) return false;
    while (take(reader, OP_POP, NULL)) continue;
    apply_setting(reader->profile, key, value);
  }
  return true;
}

static Token find_global(Module *module, const char *name) {
  Token global = token_make(TABLE_TYPEDEF, 1);
  return module_has(module, global) ? module_first_member(module, global, TABLE_METHOD, name) : 0;
}

bool mibc_is(Module *module) { return find_global(module, MIBC_DICTIONARY); }

bool mibc_read(Profile *profile, Module *module, Error *error) {
  Token dictionary = find_global(module, MIBC_DICTIONARY), config = find_global(module, MIBC_CONFIG);
  if (!dictionary) return error_at(error, module->path, NO_OFFSET, "not a MIBC file: it has no " MIBC_DICTIONARY);
  Reader reader = {.profile = profile,
                   .interner = {.profile = profile, .module = module},
                   .error = error,
                   .code_left = 2 * module->image.file.size,
                   .method = {.module = module}};
  interner_expect_all(&reader.interner);
  reader.own_assembly = id_find_text(&profile->ids, bytes_of_text(MIBC_OWN));
  bool whole = (!config || read_config(&reader, config)) && read_groups(&reader, dictionary);
  interner_free(&reader.interner);
  arena_free(&reader.arena);
  buffer_free(&reader.text);
  map_free(&reader.keys);
  map_free(&reader.tables);
  VECTOR_FREE(reader.probes);
  VECTOR_FREE(reader.values);
  return whole;
}
