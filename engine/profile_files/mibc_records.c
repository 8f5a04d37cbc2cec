#include "profile_files/mibc_records.h"

#include "il/decode.h"
#include "profile_files/mibc.h"

#include <math.h>

enum { END_OF_CODE = OPCODE_COUNT };

typedef struct {
  MibcRecords *out;
  Arena arena;
  VECTOR(Probe) probes; // of the record in hand
  VECTOR(int64_t) values;
  Map tables[PROBE_VALUE_TYPE + 1]; // the values of histograms, most of which repeat, by type and hash
  Map keys;                         // a MibcKey plus one, by string token
  size_t code_left;                 // methods may share a body, which must not multiply the work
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
  return il_error(reader->out->error, reader->method, &reader->body, reader->current.offset, cause);
}

static MibcPlace place_of(const Reader *reader) { return (MibcPlace){reader->method.token, reader->current.offset}; }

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
    return error_at(reader->out->error, reader->method.module->path, module_offset_of(reader->method.module, method),
                    "method 0x%08X should hold profile data, and has no body", method);
  if (!il_body_read(reader->method.module, method, &reader->arena, &reader->body, reader->out->error)) return false;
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

static bool take_token(Reader *reader, Opcode opcode, Token *token) {
  *token = (Token)reader->current.operand;
  return (*token && take(reader, opcode, NULL)) || fail(reader, opcode == OP_LDSTR ? MIBC_NO_STRING : MIBC_NO_METHOD);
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

static bool take_handle(Reader *reader, int64_t *value) {
  bool is_token = take(reader, OP_LDTOKEN, value);
  if (!is_token && !take_integer(reader, value)) return false;
  *value = is_token ? (Token)*value | INT64_C(1) << 32 : -(*value & TOKEN_MAX_ROW);
  return true;
}

static int64_t *keep_values(Reader *reader, const Probe *probe, MibcPlace place) {
  uint32_t count = reader->values.count, type = probe->kind & PROBE_VALUE_TYPE;
  Bytes bytes = {(const uint8_t *)reader->values.items, count * sizeof(int64_t)};
  uint64_t sum = 0;
  FOR_EACH (value, reader->values) sum += (uint64_t)*value;
  uint64_t *slot = count > 1 ? map_at(&reader->tables[type], sum << 32 | count) : NULL;
  int64_t *kept = NULL;
  if (slot) memcpy(&kept, slot, sizeof kept);
  if (kept && memcmp(kept, bytes.data, bytes.size) == 0) return kept;
  kept = arena_take(reader->out->arena, bytes.size);
  if (bytes.size) memcpy(kept, bytes.data, bytes.size);
  if (slot) memcpy(slot, &kept, sizeof kept);
  if (probe_has_handles(probe))
    VECTOR_PUSH(reader->out->histograms, (MibcHandles){place, kept, count, type == PROBE_METHODS});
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
    if (!(probe_has_handles(probe) ? take_handle(reader, &value) : take_integer(reader, &value))) return false;
    while (at < end) reader->values.items[at++] = value;
  }
  return true;
}

// A field that an element leaves out keeps its last value.
static bool read_probe(Reader *reader, Probe *probe) {
  uint32_t fields;
  MibcPlace place = place_of(reader);
  if (!take_u32(reader, &fields) || (fields & MIBC_HAS_OFFSET && !take_u32(reader, (uint32_t *)&probe->il_offset)) ||
      (fields & MIBC_HAS_KIND && !take_u32(reader, &probe->kind)) ||
      (fields & MIBC_HAS_COUNT && !take_u32(reader, &probe->count)) ||
      (fields & MIBC_HAS_OTHER && !take_u32(reader, (uint32_t *)&probe->other)) || !read_values(reader, probe))
    return false;
  Probe whole = {probe->kind, probe->il_offset, probe->other, reader->values.count, keep_values(reader, probe, place)};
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
    if (!take_token(reader, OP_LDTOKEN, &callee.method) || !take_integer(reader, &callee.weight)) return false;
    VECTOR_PUSH(entry->callees, callee);
  }
  return true;
}

static bool read_origin(Reader *reader, MibcOrigin *origin) {
  bool whole = take_u32(reader, &origin->token);
  for (size_t i = 0; i < COUNT_OF(origin->mvid); i++) whole = whole && take_u32(reader, &origin->mvid[i]);
  return whole;
}

static bool read_part(Reader *reader, MibcKey key, ProfileEntry *entry, MibcOrigin *origin) {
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
  case MIBC_NAME: return take_token(reader, OP_LDSTR, &origin->name);
  default: return true;
  }
}

static bool read_record(Reader *reader) {
  MibcRecords *out = reader->out;
  MibcOrigin origin = {0};
  ProfileEntry *entry = ARENA_UNSET(out->arena, ProfileEntry, 1);
  *entry = (ProfileEntry){.flags = PROFILE_CODE_READ, .mask = MASK_ALL};
  VECTOR_PUSH(out->records, (MibcRecord){place_of(reader), entry, NULL});
  if (!take_token(reader, OP_LDTOKEN, &entry->method)) return false;
  while (!take(reader, OP_POP, NULL)) {
    int64_t token;
    if (reader->current.opcode == END_OF_CODE) return fail(reader, "the record has no end");
    if (!take(reader, OP_LDSTR, &token))
      advance(reader); // what follows an unknown key
    else if (!read_part(reader, key_of(reader, (Token)token), entry, &origin))
      return false;
  }
  if (origin.token)
    out->records.items[out->records.count - 1].origin =
        memcpy(ARENA_UNSET(out->arena, MibcOrigin, 1), &origin, sizeof origin);
  return true;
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

static bool read_config(Reader *reader, Token config) {
  if (!enter(reader, config)) return false;
  while (!at_end(reader)) {
    MibcSetting setting = {.place = place_of(reader)};
    if (!take_token(reader, OP_LDSTR, &setting.key) || !take_token(reader, OP_LDSTR, &setting.value)) return false;
    while (take(reader, OP_POP, NULL)) continue;
    VECTOR_PUSH(reader->out->settings, setting);
  }
  return true;
}

bool mibc_records_read(MibcRecords *read, Token config, Token dictionary) {
  Reader reader = {.out = read, .code_left = 2 * read->module->image.file.size, .method = {.module = read->module}};
  VECTOR_RESERVE(read->records, read->module->row_counts[TABLE_MEMBERREF]);
  bool whole = (!config || read_config(&reader, config)) && read_groups(&reader, dictionary);
  arena_free(&reader.arena);
  map_free(&reader.keys);
  for (size_t i = 0; i < COUNT_OF(reader.tables); i++) map_free(&reader.tables[i]);
  VECTOR_FREE(reader.probes);
  VECTOR_FREE(reader.values);
  return whole;
}

void mibc_records_free(MibcRecords *read) {
  FOR_EACH (record, read->records) {
    if (!record->entry) continue;
    VECTOR_FREE(record->entry->callees);
    VECTOR_FREE(record->entry->probes);
  }
  VECTOR_FREE(read->settings);
  VECTOR_FREE(read->records);
  VECTOR_FREE(read->histograms);
}
