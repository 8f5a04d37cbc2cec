// From a profile to the IBC data of one module.
#include "profile_files/ibc.h"

#include "il/body.h"
#include "os/text.h"
#include "profile_files/ibc_blobs.h"
#include "profile_files/ibc_format.h"

// In the order of the file.
enum { SCENARIOS, BLOCKS, METHODS, BLOBS, SECTION_COUNT };

typedef struct {
  uint32_t methods, weights, callees, orders, probes, clamped, empty_masks;
} Losses;

typedef struct {
  Profile *profile;
  IbcBlobs blobs;
  Buffer sections[SECTION_COUNT];
  VECTOR(uint64_t) blocks; // an IL offset above a count
  Losses lost;
} Writer;

// The blocks' and the methods' sections start with their count of records.
static void count_record(Buffer *section) { store_u32(section->data, load_u32(section->data) + 1); }

static void write_new_scenario(Writer *writer, const Scenario *scenario, uint32_t ordinal) {
  Buffer *out = &writer->sections[SCENARIOS];
  buffer_u32(out, ordinal);
  buffer_u32(out, scenario->mask);
  buffer_zeros(out, 3 * sizeof(uint32_t)); // no priority, no runs, and the name's length
  size_t start = out->size;
  text_to_utf16(id_bytes(&writer->profile->ids, scenario->name), out);
  buffer_u16(out, 0);
  store_u32(out->data + start - sizeof(uint32_t), (uint32_t)(out->size - start) / 2);
}

static void write_scenarios(Writer *writer) {
  Buffer *out = &writer->sections[SCENARIOS];
  buffer_u32(out, writer->profile->runs);
  buffer_u32(out, writer->profile->scenarios.count);
  uint32_t ordinal = 0;
  FOR_EACH (scenario, writer->profile->scenarios) {
    size_t start = out->size;
    buffer_u32(out, 0);
    buffer_append(out, scenario->ibc_record);
    if (!scenario->ibc_record.data) write_new_scenario(writer, scenario, ordinal);
    ordinal++;
    store_u32(out->data + start, (uint32_t)(out->size - start));
    store_u32(out->data + start + sizeof(uint32_t) + IBC_SCENARIO_MASK_AT, scenario->mask);
  }
}

static uint32_t il_size_of(const Writer *writer, const ProfileEntry *entry, Token method) {
  const Module *module = writer->blobs.module;
  if (entry->il_size || !module || writer->blobs.layout || !il_has_body(module, method)) return entry->il_size;
  Arena arena = {0};
  Error ignored = {0};
  IlBody body = {0};
  il_body_read(module, method, &arena, &body, &ignored);
  error_clear(&ignored);
  arena_free(&arena);
  return (uint32_t)body.code.size;
}

// Whether the method had any block counts that IBC can hold.
static bool write_blocks(Writer *writer, const ProfileEntry *entry, Token method) {
  enum { FIXED_FIELDS = 5 };
  writer->blocks.count = 0;
  FOR_EACH (probe, entry->probes) {
    if (token_table(method) != TABLE_METHOD || probe_family(probe) != PROBE_BLOCK || probe->count != 1) continue;
    bool fits = probe->values[0] == (uint32_t)probe->values[0];
    writer->lost.clamped += !fits;
    VECTOR_PUSH(writer->blocks,
                (uint64_t)(uint32_t)probe->il_offset << 32 | (fits ? (uint32_t)probe->values[0] : UINT32_MAX));
  }
  writer->lost.probes += writer->blocks.count < entry->probes.count;
  if (!writer->blocks.count) return false;
  VECTOR_SORT(writer->blocks, compare_u64);
  Buffer *out = &writer->sections[BLOCKS];
  count_record(out);
  buffer_u32(out, (FIXED_FIELDS + 2 * writer->blocks.count) * sizeof(uint32_t));
  buffer_u32(out, 0); // no details
  buffer_u32(out, method);
  buffer_u32(out, il_size_of(writer, entry, method));
  buffer_u32(out, writer->blocks.count);
  FOR_EACH (block, writer->blocks) buffer_u64(out, *block >> 32 | *block << 32);
  return true;
}

static void write_listed(Writer *writer, Token token, uint32_t flags, uint32_t mask) {
  Buffer *out = &writer->sections[METHODS];
  count_record(out);
  buffer_u32(out, token);
  buffer_u32(out, flags);
  buffer_u32(out, mask ? mask : 1);
}

static void write_entry(Writer *writer, const ProfileEntry *entry) {
  Token token = ibc_own_token(&writer->blobs, entry->method);
  if (!token) token = ibc_add_method(&writer->blobs, entry->method, 0);
  Losses *lost = &writer->lost;
  lost->methods += !token;
  if (!token) return;
  lost->weights += entry->weight != 0;
  lost->callees += entry->callees.count != 0;
  lost->orders += entry->order != 0;
  lost->empty_masks += !entry->mask;
  // Counts alone, as the reader found them, do not list a method.
  bool only_counted = write_blocks(writer, entry, token) && !entry->flags && entry->mask == 1;
  if (!only_counted) write_listed(writer, token, entry->flags, entry->mask);
}

static void write_methods(Writer *writer) {
  buffer_u32(&writer->sections[BLOCKS], 0);
  buffer_u32(&writer->sections[METHODS], 0);
  FOR_EACH_ENTRY (entry, writer->profile) write_entry(writer, entry);
  FOR_EACH (stub, writer->profile->stubs) {
    Token token = ibc_add_method(&writer->blobs, stub->method, stub->kind);
    writer->lost.methods += !token;
    if (token) write_listed(writer, token, stub->flags, stub->mask);
  }
}

void ibc_write_sections(const uint32_t *kinds, const Buffer *sections, uint32_t count, Buffer *out) {
  buffer_u32(out, count);
  size_t offset = IBC_HEADER_SIZE + (1 + 3 * (size_t)count) * sizeof(uint32_t);
  for (size_t i = 0; i < count; offset += sections[i++].size) {
    buffer_u32(out, kinds[i]);
    buffer_u32(out, (uint32_t)offset);
    buffer_u32(out, (uint32_t)sections[i].size);
  }
  for (size_t i = 0; i < count; i++) buffer_append(out, buffer_view(&sections[i]));
  buffer_u32(out, IBC_FOOTER);
}

static void write_frame(const Writer *writer, Bytes mvid, Buffer *out) {
  static const uint32_t kinds[] = {IBC_SCENARIOS, IBC_BLOCKS, IBC_LISTS + TABLE_METHOD, IBC_BLOBS};
  enum { MAJOR = 3, MINOR = 0 };
  buffer_u32(out, IBC_HEADER_SIZE);
  buffer_u32(out, IBC_MAGIC);
  buffer_u32(out, MAJOR);
  buffer_append(out, mvid);
  buffer_u32(out, IBC_OPTIONAL_HEADER_SIZE);
  buffer_u32(out, MINOR);
  buffer_u32(out, writer->profile->partial ? IBC_PARTIAL : 0);
  ibc_write_sections(kinds, writer->sections, SECTION_COUNT, out);
}

static void note_losses(Profile *profile, const Losses *lost) {
  profile_note_loss(profile, lost->methods, "methods that the assembly has no way to name");
  profile_note_loss(profile, lost->weights, "methods' weights");
  profile_note_loss(profile, lost->callees, "methods' callees");
  profile_note_loss(profile, lost->orders, "methods' places in the order of first runs");
  profile_note_loss(profile, lost->probes, "methods' edge counts, histograms, or counts for one instantiation");
  profile_note_loss(profile, lost->clamped, "block counts past 2^32, which are cut to that");
  profile_note_loss(profile, lost->empty_masks, "empty masks, which become 1");
  profile_note_loss(profile, profile->passed_over, PASSED_OVER);
  profile_note_loss(profile, profile->config.count, "keys of the config");
}

// The one module that the profile's tokens belong to; 0 when there are several, or entries and no tokens.
static Id only_mvid(Profile *profile) {
  static const uint8_t none[GUID_SIZE] = {0};
  Id mvid = 0;
  for (Id id = 1; id <= profile->ids.all.count; id++) {
    bool counts = id_is(&profile->ids, id, ID_ROW) || profile_find(profile, id);
    Id other = counts ? profile_origin(profile, id).mvid : 0;
    if (other && mvid && other != mvid) return 0;
    if (other) mvid = other;
  }
  return mvid || profile->entry_count ? mvid : id_text(&profile->ids, (Bytes){none, sizeof none});
}

bool ibc_write(Profile *profile, const char *path, Module *module, const Layout *layout, Buffer *data, Error *error) {
  Id mvid = module ? id_text(&profile->ids, module_guid(module, MODULE_MVID, 1)) : only_mvid(profile);
  if (!mvid || id_bytes(&profile->ids, mvid).size != GUID_SIZE)
    return error_at(error, path, NO_OFFSET,
                    "IBC data holds the tokens of one module; give the assembly that it is for");
  Writer writer = {.profile = profile};
  ibc_blobs_start(&writer.blobs, profile, module, mvid);
  writer.blobs.layout = layout;
  write_scenarios(&writer);
  write_methods(&writer);
  ibc_blobs_finish(&writer.blobs, &writer.sections[BLOBS]);
  write_frame(&writer, id_bytes(&profile->ids, mvid), data);
  note_losses(profile, &writer.lost);
  for (size_t i = 0; i < SECTION_COUNT; i++) buffer_free(&writer.sections[i]);
  VECTOR_FREE(writer.blocks);
  return true;
}
