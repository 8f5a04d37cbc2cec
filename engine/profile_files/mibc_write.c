// From a profile to a MIBC assembly.
#include "profile_files/mibc.h"

#include "base/prefetch.h"
#include "il/body.h"
#include "il/opcode.h"
#include "profile_files/mibc_order.h"
#include "profile_files/mibc_rows.h"

#include <math.h>
#include <stdio.h>

enum { GROUP_SIZE_LIMIT = IL_BODY_LIMIT / 4 }; // a longer group goes on under the same name

typedef struct {
  Profile *profile;
  MibcRows rows;
  Buffer code, dictionary, text;
  VECTOR(Callee) callees; // of the record in hand, sorted
  Token keys[MIBC_UNKNOWN_KEY];
  uint32_t group_count, clamped;
} Writer;

static void write_token(Buffer *code, Opcode opcode, Token token) {
  buffer_u8(code, opcode);
  buffer_u32(code, token);
}

static void write_string(Writer *writer, Bytes text) {
  write_token(&writer->code, OP_LDSTR, mibc_string(&writer->rows, text));
}

static void write_key(Writer *writer, MibcKey key) {
  if (!writer->keys[key]) writer->keys[key] = mibc_string(&writer->rows, bytes_of_text(mibc_key_text(key)));
  write_token(&writer->code, OP_LDSTR, writer->keys[key]);
}

static void write_handle(Writer *writer, Id id) {
  write_token(&writer->code, OP_LDTOKEN, mibc_token(&writer->rows, id));
}

static void write_integer(Writer *writer, int64_t value) {
  Buffer *code = &writer->code;
  if (value >= 0 && value <= OP_LDC_I4_8 - OP_LDC_I4_0) {
    buffer_u8(code, OP_LDC_I4_0 + (uint32_t)value);
  } else if (value == (int8_t)value) {
    buffer_u16(code, OP_LDC_I4_S | (uint32_t)value << 8);
  } else if (value == (int32_t)value) {
    write_token(code, OP_LDC_I4, (uint32_t)value);
  } else {
    buffer_u8(code, OP_LDC_I8);
    buffer_u64(code, (uint64_t)value);
  }
}

// Never `ldc.i8`, which crossgen2 cannot step over.
static void write_field(Writer *writer, MibcKey key, uint32_t value, uint32_t usual) {
  if (value == usual) return;
  write_key(writer, key);
  write_integer(writer, (int32_t)value);
}

static void write_weight(Writer *writer, double weight) {
  write_key(writer, MIBC_WEIGHT);
  if (fabs(weight) <= INT32_MAX && weight == floor(weight)) {
    write_integer(writer, (int32_t)weight);
    return;
  }
  buffer_u8(&writer->code, OP_LDC_R8);
  buffer_append(&writer->code, (Bytes){(const uint8_t *)&weight, sizeof weight});
}

static int compare_callees(const void *left, const void *right, void *ids) {
  return id_compare(ids, ((const Callee *)left)->method, ((const Callee *)right)->method);
}

static void write_callees(Writer *writer, const ProfileEntry *entry) {
  writer->callees.count = 0;
  FOR_EACH (callee, entry->callees) VECTOR_PUSH(writer->callees, *callee);
  sort_items_in(writer->callees.items, writer->callees.count, sizeof(Callee), compare_callees, &writer->profile->ids);
  write_key(writer, MIBC_CALLS);
  write_integer(writer, entry->callees.count);
  FOR_EACH (callee, writer->callees) {
    bool fits = callee->weight == (int32_t)callee->weight;
    writer->clamped += !fits;
    write_handle(writer, callee->method);
    write_integer(writer, fits ? callee->weight : INT32_MAX);
  }
}

static void write_probe(Writer *writer, const Probe *probe) {
  uint32_t kind = probe->kind;
  // IBC's counts are unsigned, and the 32-bit kinds are not.
  if ((kind & PROBE_VALUE_TYPE) == PROBE_INT32 && probe->count && probe->values[0] > INT32_MAX)
    kind = probe_family(probe) | PROBE_INT64;
  int64_t fields[] = {MIBC_HAS_ALL, probe->il_offset, (int32_t)kind, probe->count, probe->other};
  for (size_t i = 0; i < COUNT_OF(fields); i++) write_integer(writer, fields[i]);
  for (const int64_t *value = probe->values; value < probe->values + probe->count; value++) {
    if (probe_has_handles(probe) && *value > 0)
      write_handle(writer, (Id)*value);
    else
      write_integer(writer, probe_has_handles(probe) ? -*value & TOKEN_MAX_ROW : *value);
  }
}

static void write_origin(Writer *writer, Id method, bool has_own_name) {
  const Identities *ids = &writer->profile->ids;
  MethodOrigin origin = profile_origin(writer->profile, method);
  if (!origin.token || !origin.mvid || id_bytes(ids, origin.mvid).size != GUID_SIZE) return;
  write_field(writer, MIBC_ORIGIN, origin.token, 0);
  for (size_t at = 0; at < GUID_SIZE; at += sizeof(uint32_t))
    write_integer(writer, (int32_t)load_u32(id_bytes(ids, origin.mvid).data + at));
  if (!has_own_name) return;
  write_key(writer, MIBC_NAME);
  write_string(writer, id_bytes(ids, origin.name));
}

static void write_record(Writer *writer, const MibcListed *record) {
  const ProfileEntry *entry = record->entry;
  write_handle(writer, entry->method);
  if (entry->weight != 0) write_weight(writer, entry->weight);
  if (entry->callees.count) write_callees(writer, entry);
  if (entry->probes.count) {
    write_key(writer, MIBC_PROBES);
    FOR_EACH (probe, entry->probes) write_probe(writer, probe);
    write_key(writer, MIBC_PROBES_END);
  }
  write_field(writer, MIBC_MASK, entry->mask, MASK_ALL);
  write_field(writer, MIBC_FLAGS, entry->flags, PROFILE_CODE_READ);
  write_field(writer, MIBC_ORDER, entry->order, 0);
  write_field(writer, MIBC_IL_SIZE, entry->il_size, 0);
  write_field(writer, MIBC_UNRESOLVED, entry->unresolved, false);
  write_origin(writer, entry->method, record->has_own_name);
  buffer_u8(&writer->code, OP_POP);
}

static void end_group(Writer *writer, Id group) {
  const Identities *ids = &writer->profile->ids;
  writer->text.size = 0;
  buffer_format(&writer->text, "Assemblies_%s_%u", id_string(ids, group), ++writer->group_count);
  Token method = mibc_add_method(&writer->rows, buffer_text(&writer->text), &writer->code);
  write_token(&writer->dictionary, OP_LDSTR, mibc_string(&writer->rows, id_bytes(ids, group)));
  write_token(&writer->dictionary, OP_LDTOKEN, method);
  buffer_u8(&writer->dictionary, OP_POP);
}

// Each step needs what the one before it asked for.
static void prefetch_ahead(const Profile *profile, const MibcListed *record, const MibcListed *end) {
  enum { SOONER = 3, MIDDLE = 6, LATER = 9 };
  if (end - record <= LATER) return;
  prefetch(record[LATER].entry);
  Id method = record[MIDDLE].entry->method;
  prefetch(id_get(&profile->ids, method));
  if (method < profile->origins.count) prefetch(&profile->origins.items[method]);
  const Identity *soon = id_get(&profile->ids, record[SOONER].entry->method);
  for (uint32_t i = PART_NAME; i < soon->count; i++) prefetch(id_get(&profile->ids, soon->parts[i]));
}

// crossgen2 loses the record after one that it cannot resolve, so each such record has a group to itself.
static void write_groups(Writer *writer, const Pool *pool) {
  MibcListing records = mibc_list(writer->profile, pool);
  FOR_EACH (record, records) {
    prefetch_ahead(writer->profile, record, records.items + records.count);
    write_record(writer, record);
    const MibcListed *next = record + 1;
    if (next == records.items + records.count || next->group != record->group || next->entry->unresolved ||
        writer->code.size > GROUP_SIZE_LIMIT)
      end_group(writer, record->group);
  }
  VECTOR_FREE(records);
  buffer_u8(&writer->dictionary, OP_RET);
  mibc_add_method(&writer->rows, MIBC_DICTIONARY, &writer->dictionary);
}

static void write_setting(Writer *writer, Bytes key, Bytes value) {
  write_string(writer, key);
  write_string(writer, value);
  buffer_u8(&writer->code, OP_POP);
  buffer_u8(&writer->code, OP_POP);
}

static void write_config(Writer *writer) {
  Profile *profile = writer->profile;
  const Identities *ids = &profile->ids;
  char text[sizeof MIBC_SCENARIO + 16];
  if (profile->config.count)
    sort_items_in(profile->config.items, profile->config.count, sizeof(ProfileSetting), id_compare_items,
                  &profile->ids);
  FOR_EACH (setting, profile->config) write_setting(writer, id_bytes(ids, setting->key), id_bytes(ids, setting->value));
  if (profile->partial) write_setting(writer, bytes_of_text(MIBC_PARTIAL), bytes_of_text("true"));
  (void)snprintf(text, sizeof text, "%u", profile->runs);
  if (profile->runs) write_setting(writer, bytes_of_text(MIBC_RUNS), bytes_of_text(text));
  FOR_EACH (scenario, profile->scenarios) {
    (void)snprintf(text, sizeof text, MIBC_SCENARIO "%08X", scenario->mask);
    write_setting(writer, bytes_of_text(text), id_bytes(ids, scenario->name));
  }
  buffer_u8(&writer->code, OP_RET);
  mibc_add_method(&writer->rows, MIBC_CONFIG, &writer->code);
}

bool mibc_write(Profile *profile, const char *path, const Pool *pool, Buffer *assembly, Error *error) {
  Writer writer = {.profile = profile};
  mibc_rows_start(&writer.rows, &profile->ids, path);
  write_config(&writer);
  write_groups(&writer, pool);
  uint32_t described = 0;
  FOR_EACH (scenario, profile->scenarios) described += scenario->ibc_record.data != NULL;
  profile_note_loss(profile, profile->stubs.count, "entries for stubs and vtable slots");
  profile_note_loss(profile, profile->passed_over, PASSED_OVER);
  profile_note_loss(profile, described, "scenarios' priorities and lists of runs");
  profile_note_loss(profile, writer.clamped, "call weights past 2^31, which are cut to that");
  buffer_free(&writer.code);
  buffer_free(&writer.dictionary);
  buffer_free(&writer.text);
  VECTOR_FREE(writer.callees);
  return mibc_rows_finish(&writer.rows, assembly, error);
}
