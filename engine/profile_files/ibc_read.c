// From IBC data, plain or minified, to a profile.
#include "profile_files/ibc.h"

#include "os/text.h"
#include "profile_files/ibc_format.h"

#include <stdarg.h>
#include <stdio.h>

// One table of flag values serves all the lists of a minified file, in the order of their kinds.
typedef struct {
  uint32_t values[UINT8_MAX + 1];
  bool known[UINT8_MAX + 1];
} FlagSlots;

bool ibc_is(Bytes file) { return file.size >= IBC_MAGIC_AT + 4 && load_u32(file.data + IBC_MAGIC_AT) == IBC_MAGIC; }

bool ibc_fail(IbcReader *reader, const uint8_t *at, const char *format, ...) {
  char cause[160];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  return error_at(reader->error, reader->path, reader->offset + (size_t)(at - reader->data.data), "%s", cause);
}

// LEB128 when minified.
static uint32_t read_number(const IbcReader *reader, Cursor *cursor) {
  if (!reader->minified) return cursor_u32(cursor);
  uint32_t number = 0;
  for (uint32_t shift = 0; shift < 32; shift += 7) {
    uint32_t byte = cursor_u8(cursor);
    number |= (byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
  return cursor_fail(cursor);
}

// Minified, a top byte of 0 repeats that of the previous token, and 0xFF stands for 0.
static Token read_token(const IbcReader *reader, Cursor *cursor, Token *previous) {
  Token token = read_number(reader, cursor);
  if (!reader->minified) return token;
  uint32_t table = token_table(token) == 0xFF ? 0 : token_table(token_table(token) ? token : *previous);
  return *previous = token_make(table, token_row(token));
}

// Its size counts itself unless the data is minified.
static Cursor read_record(const IbcReader *reader, Cursor *section) {
  size_t size = read_number(reader, section);
  Cursor record = cursor_over(cursor_bytes(section, reader->minified ? size : size - sizeof(uint32_t)));
  record.failed = section->failed;
  return record;
}

static bool finish(IbcReader *reader, const Cursor *cursor, const uint8_t *start, const char *what) {
  if (cursor->failed) return ibc_fail(reader, start, "the IBC data's %s is truncated or malformed", what);
  if (cursor_left(cursor))
    profile_note(reader->profile, "%zu bytes after the %s at 0x%zX are unexplained", cursor_left(cursor), what,
                 (size_t)(start - reader->data.data));
  return true;
}

// Real names are scrambled, and not always well formed.
static Id scenario_name(IbcReader *reader, Bytes utf16) {
  Buffer name = {0};
  if (utf16.size && !load_u16(utf16.data + utf16.size - 2)) utf16.size -= 2;
  if (!text_to_utf8(utf16, &name)) {
    name.size = 0;
    for (size_t at = 0; at < utf16.size; at += 2) buffer_format(&name, "\\u%04X", load_u16(utf16.data + at));
  }
  Id text = id_text(&reader->profile->ids, buffer_view(&name));
  buffer_free(&name);
  return text;
}

static bool read_scenarios(IbcReader *reader, Bytes bytes) {
  enum { RUN_HEAD_SIZE = 8 + GUID_SIZE }; // a time and an MVID; the command line and system information follow
  Cursor section = cursor_over(bytes);
  reader->profile->runs = cursor_u32(&section);
  for (uint32_t count = cursor_u32(&section); count && !section.failed; count--) {
    const uint8_t *start = section.at;
    Cursor record = cursor_over(cursor_bytes(&section, cursor_u32(&section) - sizeof(uint32_t)));
    Bytes whole = cursor_rest(&record);
    cursor_u32(&record); // the ordinal
    uint32_t mask = cursor_u32(&record);
    cursor_u32(&record); // the priority
    uint32_t runs = cursor_u32(&record);
    Bytes name = cursor_bytes(&record, 2 * (size_t)cursor_u32(&record));
    for (; runs && !record.failed; runs--) {
      cursor_skip(&record, RUN_HEAD_SIZE);
      size_t command = cursor_u32(&record);
      cursor_skip(&record, 2 * (command + cursor_u32(&record)));
    }
    if (!finish(reader, &record, start, "scenario")) return false;
    Scenario scenario = {scenario_name(reader, name), mask, arena_copy(&reader->profile->arena, whole)};
    profile_add_scenario(reader->profile, scenario);
  }
  return finish(reader, &section, bytes.data, "scenario section");
}

static bool read_blobs(IbcReader *reader, Bytes bytes) {
  Cursor section = cursor_over(bytes);
  Token previous = 0, assembly = token_make(TABLE_ASSEMBLYREF, 0), space = token_make(IBC_TOKEN_NAMESPACE, 0),
        type = token_make(IBC_TOKEN_TYPE, 0), signature = token_make(IBC_TOKEN_SIGNATURE, 0);
  for (;;) {
    const uint8_t *start = section.at;
    Cursor record = read_record(reader, &section);
    IbcBlob blob = {.type = read_number(reader, &record)};
    if (blob.type == IBC_BLOBS_END) return finish(reader, &section, bytes.data, "blob stream");
    Token token = read_token(reader, &record, &previous);
    if (blob.type == IBC_TYPE) {
      blob.links[IBC_LINK_ASSEMBLY] = read_token(reader, &record, &assembly);
      blob.links[IBC_LINK_ENCLOSING] = read_token(reader, &record, &type);
      blob.links[IBC_LINK_NAMESPACE] = read_token(reader, &record, &space);
    } else if (blob.type == IBC_METHOD) {
      blob.links[IBC_LINK_OWNER] = read_token(reader, &record, &type);
      blob.links[IBC_LINK_SIGNATURE] = read_token(reader, &record, &signature);
    }
    if (blob.type <= IBC_METHOD) blob.bytes = cursor_bytes(&record, read_number(reader, &record));
    if (!finish(reader, &record, start, "blob")) return false;
    if (blob.type <= IBC_POOL_LAST || !token || map_get(&reader->blob_numbers, token)) continue;
    VECTOR_PUSH(reader->blobs, blob);
    *map_at(&reader->blob_numbers, token) = reader->blobs.count;
  }
}

static uint32_t read_flags(const IbcReader *reader, Cursor *cursor, FlagSlots *slots) {
  if (!reader->minified) return cursor_u32(cursor);
  uint8_t slot = cursor_u8(cursor);
  if (slot == UINT8_MAX || !slots->known[slot]) slots->values[slot] = cursor_u32(cursor);
  slots->known[slot] = true;
  return slots->values[slot];
}

// The mask is 0 for data that was never processed, until the block counts are in.
static bool add_listed(IbcReader *reader, const uint8_t *at, Token token, uint32_t flags, uint32_t mask) {
  Profile *profile = reader->profile;
  uint32_t kind = 0;
  bool is_blob = token_table(token) == IBC_TOKEN_METHOD_SPEC;
  Id method = is_blob ? ibc_method_of_blob(reader, at, token, &kind) : ibc_method_of_token(reader, token);
  if (error_failed(reader->error)) return false;
  if (!method) {
    profile->dropped += is_blob;
    profile_note(profile, is_blob ? "the signature of 0x%08X is discarded" : "the token 0x%08X is no method", token);
  } else if (kind) {
    VECTOR_PUSH(profile->stubs, (ProfileStub){method, kind, flags, mask ? mask : 1});
  } else if (profile_find(profile, method)) {
    profile_note(profile, "the method of 0x%08X is listed twice; the first entry is kept", token);
  } else {
    ProfileEntry *entry = profile_add(profile, method);
    entry->flags = flags;
    entry->mask = mask;
  }
  return true;
}

static bool read_list(IbcReader *reader, Bytes bytes, uint32_t table, FlagSlots *slots) {
  Cursor section = cursor_over(bytes);
  Token previous = token_make(table, 0);
  for (uint32_t count = cursor_u32(&section); count && !section.failed; count--) {
    const uint8_t *at = section.at;
    Token token = read_token(reader, &section, &previous);
    uint32_t flags = read_flags(reader, &section, slots), mask = reader->minified ? 1 : cursor_u32(&section);
    uint32_t kind = token_table(token);
    bool may_be_method = table == TABLE_METHOD || kind == TABLE_METHOD || kind == TABLE_MEMBERREF ||
                         kind == TABLE_METHODSPEC || kind == IBC_TOKEN_METHOD_SPEC;
    reader->profile->passed_over += !may_be_method;
    if (may_be_method && !section.failed && !add_listed(reader, at, token, flags, mask)) return false;
  }
  return finish(reader, &section, bytes.data, "token list");
}

// Null when the counts are to be passed over. A method that no list has gets an entry without flags.
static ProfileEntry *entry_for_counts(IbcReader *reader, Token token) {
  Id method = token_table(token) == TABLE_METHOD ? ibc_method_of_token(reader, token) : 0;
  ProfileEntry *entry = method ? profile_find(reader->profile, method) : NULL;
  if (!method || (entry && entry->probes.count)) {
    profile_note(reader->profile, "the block counts of 0x%08X are of no method, or are its second", token);
    return NULL;
  }
  if (entry) return entry;
  entry = profile_add(reader->profile, method);
  entry->flags = 0;
  entry->mask = 1;
  return entry;
}

static void read_counts(IbcReader *reader, Cursor *record, Token *previous) {
  uint32_t details = reader->minified ? 0 : cursor_u32(record);
  ProfileEntry *entry = entry_for_counts(reader, read_token(reader, record, previous));
  uint32_t il_size = read_number(reader, record), first = reader->minified ? read_number(reader, record) : 0;
  if (entry) entry->il_size = il_size;
  if (entry && reader->minified) *profile_add_probe(reader->profile, entry, PROBE_BLOCK | PROBE_INT32, 0, 0, 1) = first;
  for (uint32_t left = read_number(reader, record); left && !record->failed; left--) {
    uint32_t offset = read_number(reader, record), count = read_number(reader, record);
    if (entry) *profile_add_probe(reader->profile, entry, PROBE_BLOCK | PROBE_INT32, (int32_t)offset, 0, 1) = count;
  }
  if (details) cursor_skip(record, cursor_left(record));
}

static bool read_blocks(IbcReader *reader, Bytes bytes) {
  Cursor section = cursor_over(bytes);
  if (reader->minified) {
    reader->profile->runs = cursor_u32(&section);
    cursor_u32(&section); // the total of blocks
  }
  Token previous = token_make(TABLE_METHOD, 0);
  for (uint32_t count = cursor_u32(&section); count && !section.failed; count--) {
    const uint8_t *start = section.at;
    Cursor record = read_record(reader, &section);
    read_counts(reader, &record, &previous);
    if (!finish(reader, &record, start, "block record")) return false;
  }
  return finish(reader, &section, bytes.data, "block section");
}

static void derive_flags(Profile *profile) {
  FOR_EACH_ENTRY (entry, profile) {
    if (entry->mask) continue;
    entry->mask = 1;
    if (!entry->probes.count || entry->flags & (PROFILE_RUN_ONCE | PROFILE_RUN_NEVER)) continue;
    int64_t entered = entry->probes.items[0].values[0];
    if (entered <= (profile->runs ? profile->runs : 1)) entry->flags |= entered ? PROFILE_RUN_ONCE : PROFILE_RUN_NEVER;
  }
}

// Gives where the table of sections starts, or 0.
static uint32_t read_header(IbcReader *reader) {
  const uint8_t *start = reader->data.data;
  Cursor cursor = cursor_over(reader->data);
  uint32_t size = cursor_u32(&cursor), magic = cursor_u32(&cursor), major = cursor_u32(&cursor);
  Bytes mvid = cursor_bytes(&cursor, GUID_SIZE);
  if (!cursor.failed && magic != IBC_MAGIC) return ibc_fail(reader, start + IBC_MAGIC_AT, "not IBC data: bad magic");
  if (!cursor.failed && major == 1) return ibc_fail(reader, start, "IBC version 1 is not supported; 2 and 3 are");
  Cursor optional = cursor_over(cursor_bytes(&cursor, size - (size_t)(cursor.at - start)));
  if (cursor.failed) return ibc_fail(reader, start, "the IBC data's header is truncated or malformed");
  uint32_t optional_size = cursor_u32(&optional), minor = optional_size >= 8 ? cursor_u32(&optional) : 0;
  uint32_t flags = optional_size >= IBC_OPTIONAL_HEADER_SIZE ? cursor_u32(&optional) : 0;
  if (major != 2 && (major != 3 || minor))
    return ibc_fail(reader, start, "IBC version %u.%u is not supported; 2 and 3.0 are", major, minor);
  reader->minified = major == 3 && flags & IBC_MINIFIED;
  reader->profile->partial = flags & IBC_PARTIAL;
  reader->mvid = id_text(&reader->profile->ids, mvid);
  const Module *module = reader->interner.module;
  if (module && !bytes_equal(mvid, module_guid(module, MODULE_MVID, 1)))
    profile_note(reader->profile, "the IBC data was made for another build of the module, so its tokens may be stale");
  return size;
}

static bool find_sections(IbcReader *reader, uint32_t table, Bytes *sections) {
  Bytes data = reader->data;
  Cursor cursor = cursor_over(bytes_from(data, table));
  size_t end = 0;
  for (uint32_t count = cursor_u32(&cursor); count && !cursor.failed; count--) {
    uint32_t kind = cursor_u32(&cursor), offset = cursor_u32(&cursor), size = cursor_u32(&cursor);
    Bytes section = bytes_slice(data, offset, size);
    if (!section.data)
      return ibc_fail(reader, data.data + data.size, "the IBC data is truncated: it ends before section %u does", kind);
    if (kind < IBC_SECTION_KINDS && !sections[kind].data && size) sections[kind] = section;
    if ((size_t)offset + size > end) end = (size_t)offset + size;
  }
  if (cursor.failed) return ibc_fail(reader, data.data + table, "the IBC data's table of sections is truncated");
  if (end) cursor = cursor_over(bytes_from(data, end));
  const uint8_t *footer = cursor.at;
  if (cursor_u32(&cursor) != IBC_FOOTER) cursor_fail(&cursor);
  return finish(reader, &cursor, footer, "footer");
}

static bool read_sections(IbcReader *reader, const Bytes *sections) {
  FlagSlots slots = {0};
  if (sections[IBC_SCENARIOS].data && !read_scenarios(reader, sections[IBC_SCENARIOS])) return false;
  if (sections[IBC_BLOBS].data && !read_blobs(reader, sections[IBC_BLOBS])) return false;
  for (uint32_t kind = IBC_LISTS; kind < IBC_SECTION_KINDS; kind++)
    if (sections[kind].data && !read_list(reader, sections[kind], kind - IBC_LISTS, &slots)) return false;
  if (sections[IBC_BLOCKS].data && !read_blocks(reader, sections[IBC_BLOCKS])) return false;
  derive_flags(reader->profile);
  return true;
}

bool ibc_read(Profile *profile, const char *path, size_t offset, Bytes data, Module *module, Error *error) {
  IbcReader reader = {.profile = profile,
                      .path = path,
                      .offset = offset,
                      .data = data,
                      .error = error,
                      .interner = {.profile = profile, .module = module}};
  Bytes sections[IBC_SECTION_KINDS] = {0};
  uint32_t table = read_header(&reader);
  bool whole = table && find_sections(&reader, table, sections) && read_sections(&reader, sections);
  interner_free(&reader.interner);
  VECTOR_FREE(reader.blobs);
  VECTOR_FREE(reader.stack);
  map_free(&reader.blob_numbers);
  return whole;
}
