#include "native/r2r_profile.h"

#include "native/r2r_names.h"
#include "profile/packed.h"

enum { DATA_FOLLOWS = 1, DATA_IS_SHARED = 3, FIXUP_TYPE = 0x10, FIXUP_METHOD = 0x11 };

// A handle is an import cell's number above its table's; table 15 stands for what the compiler could not name.
static int64_t handle_value(R2rNames *names, uint32_t type, uint64_t handle) {
  if (!handle) return 0;
  R2rImport import = r2r_import(names->image, handle & 0xF, (uint32_t)(handle >> 4));
  Id id = 0;
  if (type == PROBE_TYPES && import.kind == FIXUP_TYPE) id = r2r_read_type(names, import.context, &import.cursor);
  if (type == PROBE_METHODS && import.kind == FIXUP_METHOD)
    id = r2r_read_method(names, import.context, &import.cursor).id;
  return id ? id : probe_unknown_handle(handle);
}

// `budget` is how many more elements and values the whole profile may have.
static bool read_probes(R2rNames *names, ProfileEntry *entry, Cursor data, int64_t *budget) {
  PackedElements at = {.cursor = data};
  while (packed_next_element(&at)) {
    uint32_t type = at.kind & PROBE_VALUE_TYPE, count = type ? at.count : 0;
    *budget -= (int64_t)count + 1;
    if (*budget < 0) return false;
    int64_t *values =
        profile_add_probe(names->profile, entry, at.kind, (int32_t)at.il_offset, (int32_t)at.other, count);
    for (uint32_t i = 0; i < count; i++) {
      uint64_t value = packed_next_value(&at);
      values[i] = type == PROBE_TYPES || type == PROBE_METHODS ? handle_value(names, type, value) : (int64_t)value;
    }
  }
  return !at.cursor.failed;
}

static bool read_entry(R2rNames *names, Bytes section, Cursor entry, int64_t *budget) {
  Cursor signature = entry;
  r2r_skip_method(&entry);
  uint32_t form = cursor_varint(&entry); // the version, which is 0, lies above it
  if (form == DATA_IS_SHARED) {
    const uint8_t *from = entry.at;
    entry = cursor_behind(section, from, cursor_varint(&entry));
  }
  if (entry.failed || (form != DATA_FOLLOWS && form != DATA_IS_SHARED)) return false;
  Id method = r2r_read_method(names, names->image->module, &signature).id;
  names->profile->dropped += !method;
  return !method || read_probes(names, profile_add(names->profile, method), entry, budget);
}

bool r2r_read_profile(const R2rImage *image, Profile *profile, Error *error) {
  Bytes section = r2r_read_section(image, image->header, R2R_SECTION_PROFILE, error);
  R2rNames names = {.image = image, .profile = profile};
  HashWalk walk = hash_walk(section);
  int64_t budget = (int64_t)image->pe.file.size; // entries may share their data, but not without end
  for (Cursor entry; !error_failed(error) && hash_next(&walk, &entry);)
    if (!read_entry(&names, section, entry, &budget)) r2r_malformed(image, entry.at, "profile data", error);
  r2r_names_free(&names);
  return walk.items.failed ? r2r_malformed(image, section.data, "table of profile data", error) : !error_failed(error);
}
