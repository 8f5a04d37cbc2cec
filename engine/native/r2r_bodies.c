// Which method each runtime function belongs to, and where its code lies. The unwind data is Windows's on every system
// (Microsoft's "x64 exception handling" and "ARM64 exception handling"). From the lowest bit up:
//   x64 header:            version and flags:8  prolog size:8  two-byte codes:8  frame:8
//   arm64 packed:          kind:2 (not 0)  instructions:11  ...
//   arm64 header:          instructions:18  version:2  has handler:1  packed epilog:1  epilogs:5  code words:5
//   arm64 extended header: epilogs:16  code words:8; it follows when both counts above are 0
#include "native/r2r.h"

#include "base/bitset.h"
#include "native/r2r_names.h"

enum { X64_ROW = 12, ARM64_ROW = 8, HOT_COLD_ROW = 8, PERSONALITY_SIZE = 4, BYTES_WORTH_A_THREAD = 1 << 16 };
enum { FUNCLET_LIMIT = 1 << 12 };

static const uint8_t *row_of(const R2rImage *image, uint32_t function) {
  return image->functions.data + (size_t)function * image->function_size;
}

static uint32_t start_of(const R2rImage *image, uint32_t function) { return load_u32(row_of(image, function)); }

uint32_t r2r_unwind_rva(const R2rImage *image, uint32_t function) {
  return load_u32(row_of(image, function) + image->function_size - sizeof(uint32_t));
}

// On arm64 the length is in the unwind data, or in the place of its address when that is packed.
static inline uint32_t end_of(const R2rImage *image, uint32_t function) {
  if (image->function_size == X64_ROW) return load_u32(row_of(image, function) + sizeof(uint32_t));
  uint32_t unwind = r2r_unwind_rva(image, function);
  Cursor data = cursor_over(pe_bytes_from(&image->pe, unwind));
  return start_of(image, function) + 4 * (unwind & 3 ? unwind >> 2 & 0x7FF : cursor_u32(&data) & 0x3FFFF);
}

// Steps over the header and epilogs of arm64 unwind data, and gives how many words of codes follow.
static uint32_t arm64_code_words(Cursor *cursor) {
  uint32_t header = cursor_u32(cursor);
  uint32_t counts = header >> 22 ? (header >> 22 & 0x1F) | (header >> 27) << 16 : cursor_u32(cursor);
  bool has_packed_epilog = header >> 21 & 1;
  cursor_skip(cursor, has_packed_epilog ? 0 : 4 * (counts & 0xFFFF));
  return counts >> 16 & 0xFF;
}

PeRange r2r_function(const R2rImage *image, uint32_t function) {
  return (PeRange){start_of(image, function), end_of(image, function) - start_of(image, function)};
}

uint32_t r2r_unwind_size(const R2rImage *image, uint32_t function) {
  Bytes data = pe_bytes_from(&image->pe, r2r_unwind_rva(image, function));
  Cursor cursor = cursor_over(data);
  uint32_t words =
      image->function_size == X64_ROW ? ((cursor_u32(&cursor) >> 16 & 0xFF) + 1) / 2 : arm64_code_words(&cursor);
  return (uint32_t)(data.size - cursor_left(&cursor)) + 4 * words;
}

Bytes r2r_gc_info(const R2rImage *image, uint32_t body) {
  uint32_t function = image->bodies.items[body].function;
  Cursor cursor = cursor_over(pe_bytes_from(&image->pe, r2r_unwind_rva(image, function)));
  cursor_skip(&cursor, r2r_unwind_size(image, function) + PERSONALITY_SIZE);
  return cursor_rest(&cursor);
}

// A row of the hot/cold map is the first cold function of a body, and its first hot one.
static uint32_t split_count(const R2rImage *image) { return (uint32_t)(image->hot_cold.size / HOT_COLD_ROW); }

static uint32_t cold_row(const R2rImage *image, uint32_t split) {
  return split < split_count(image) ? load_u32(image->hot_cold.data + split * HOT_COLD_ROW) : image->function_count;
}

static uint32_t hot_row(const R2rImage *image, uint32_t split) {
  return load_u32(image->hot_cold.data + split * HOT_COLD_ROW + sizeof(uint32_t));
}

// The runtime functions of a body. Each range ends before its `end`.
typedef struct {
  uint32_t first, end, cold_first, cold_end;
} BodyRows;

static inline BodyRows rows_of(const R2rImage *image, uint32_t body) {
  BodyRows rows = {.first = image->bodies.items[body].function};
  rows.end = body + 1 < image->bodies.count ? image->bodies.items[body + 1].function : image->hot_count;
  uint32_t split = 0;
  for (uint32_t count = split_count(image); count > 1; count -= count / 2)
    split += hot_row(image, split + count / 2) <= rows.first ? count / 2 : 0;
  if (split_count(image) && hot_row(image, split) == rows.first) {
    rows.cold_first = cold_row(image, split);
    rows.cold_end = cold_row(image, split + 1);
  }
  return rows;
}

CodeBody r2r_body(const R2rImage *image, uint32_t index) {
  BodyRows rows = rows_of(image, index);
  uint32_t start = start_of(image, rows.first);
  CodeBody body = {start, end_of(image, rows.end - 1) - start, .method = index};
  if (rows.cold_end) {
    body.cold_address = start_of(image, rows.cold_first);
    body.cold_size = end_of(image, rows.cold_end - 1) - (uint32_t)body.cold_address;
  }
  return body;
}

// The cold part of a method's main code, and each later piece of a long one, has unwind data that says so.
static bool continues_another(const R2rImage *image, uint32_t function) {
  enum { X64_CHAINED = 0x20, ARM64_END_CHAINED = 0xE5 };
  Cursor cursor = cursor_over(pe_bytes_from(&image->pe, r2r_unwind_rva(image, function)));
  if (image->function_size == X64_ROW) return cursor_u8(&cursor) & X64_CHAINED;
  arm64_code_words(&cursor);
  return cursor_u8(&cursor) == ARM64_END_CHAINED;
}

bool r2r_next_part(const R2rImage *image, uint32_t body, R2rPart *part) {
  BodyRows rows = rows_of(image, body);
  uint32_t hot = rows.end - rows.first, index = part->next;
  if (index >= hot + rows.cold_end - rows.cold_first) return false;
  uint32_t function = index < hot ? rows.first + index : rows.cold_first + index - hot;
  bool is_funclet = index && (part->is_funclet || !continues_another(image, function));
  *part =
      (R2rPart){index + 1, start_of(image, function), end_of(image, function) - start_of(image, function), is_funclet};
  return true;
}

static bool read_functions(R2rImage *image, Error *error) {
  image->functions = r2r_read_section(image, image->header, R2R_SECTION_FUNCTIONS, error);
  image->hot_cold = r2r_read_section(image, image->header, R2R_SECTION_HOT_COLD, error);
  image->function_size = image->target.machine == PE_MACHINE_AMD64 ? X64_ROW : ARM64_ROW;
  image->function_count = (uint32_t)(image->functions.size / image->function_size);
  image->hot_count = cold_row(image, 0);
  for (uint32_t i = 0, previous = 0; i < image->function_count; i++) {
    uint32_t start = start_of(image, i), end = end_of(image, i);
    if (start < previous || end <= start || end > MC_MAX_OFFSET)
      return r2r_malformed(image, row_of(image, i), "runtime function", error);
    previous = end;
  }
  for (uint32_t i = 0; i < split_count(image); i++)
    if (cold_row(image, i) >= cold_row(image, i + 1) || (i && hot_row(image, i) <= hot_row(image, i - 1)))
      return r2r_malformed(image, image->hot_cold.data, "hot/cold map", error);
  return !error_failed(error);
}

// The runtime function that an entry point names. False when it is no hot one.
static inline bool read_function(const R2rImage *image, Cursor *entry, uint32_t *function) {
  uint32_t value = cursor_varint(entry);
  *function = value >> (value & 1 ? 2 : 1);
  return !entry->failed && *function < image->hot_count;
}

// Until they are all read, `bodies` has a place for each function, and `function` is 1 in those that are taken.
static bool read_entry_points(R2rImage *image, uint32_t index, Error *error) {
  const R2rComponent *component = &image->components.items[index];
  Bytes section = r2r_read_section(image, component->header, R2R_SECTION_ENTRY_POINTS, error);
  SparseArray array = sparse_open(section);
  for (uint32_t first = 0; first < array.count && !array.failed; first += SPARSE_BLOCK) {
    const uint8_t *elements[SPARSE_BLOCK];
    sparse_block(&array, first, elements);
    for (uint32_t i = 0; i < SPARSE_BLOCK; i++) {
      Cursor entry = {elements[i], section.data + section.size, false};
      uint32_t function;
      if (!entry.at) continue;
      if (first + i >= component->module->row_counts[TABLE_METHOD] || !read_function(image, &entry, &function))
        return r2r_malformed(image, elements[i], "entry point", error);
      image->bodies.items[function] = (R2rBody){1, index, first + i + 1};
    }
  }
  return array.failed ? r2r_malformed(image, section.data, "table of entry points", error) : !error_failed(error);
}

// `starts` has a bit for each byte of the section. Reading entries in its order, not by hash, spares the cache.
static bool find_instances(const R2rImage *image, uint64_t *starts, uint32_t *instances, Error *error) {
  Bytes section = image->instances;
  HashWalk walk = hash_walk(section);
  for (Cursor entry; hash_next(&walk, &entry);) bitset_add(starts, (size_t)(entry.at - section.data));
  if (walk.items.failed || bitset_has(starts, section.size))
    return r2r_malformed(image, section.data, "table of instantiations", error);
  for (size_t at = 0; (at = bitset_next(starts, at, section.size)) < section.size; at++) {
    Cursor entry = cursor_over(bytes_from(section, at));
    r2r_skip_method(&entry);
    uint32_t function;
    if (!read_function(image, &entry, &function))
      return r2r_malformed(image, section.data + at, "entry point of an instantiation", error);
    instances[function] = (uint32_t)at + 1;
  }
  return true;
}

static uint32_t flags_at(const R2rImage *image, uint32_t signature) {
  Cursor cursor = cursor_over(bytes_from(image->instances, signature));
  return cursor_compressed(&cursor);
}

bool r2r_is_instantiation(const R2rImage *image, uint32_t index) {
  const R2rBody *body = &image->bodies.items[index];
  return body->component == R2R_INSTANCE && flags_at(image, body->method) != IS_ASYNC_VARIANT;
}

bool r2r_is_resumption(const R2rImage *image, uint32_t index) {
  const R2rBody *body = &image->bodies.items[index];
  return index && index < image->bodies.count && body->component == R2R_INSTANCE &&
         body[-1].component == R2R_INSTANCE && body[-1].method == body->method;
}

bool r2r_is_async_variant(const R2rImage *image, uint32_t index) {
  const R2rBody *body = &image->bodies.items[index];
  return body->component == R2R_INSTANCE && flags_at(image, body->method) & IS_ASYNC_VARIANT &&
         !r2r_is_resumption(image, index);
}

// A stub has no entry point, and would pass for a funclet. Only the cell that registers it names it.
static void add_resumption(const R2rImage *image, uint32_t *instances, uint32_t rva) {
  uint32_t stub = 0;
  for (uint32_t count = image->hot_count; count > 1; count -= count / 2)
    stub += start_of(image, stub + count / 2) <= rva ? count / 2 : 0;
  if (!stub || start_of(image, stub) != rva || instances[stub] || image->bodies.items[stub].function) return;
  uint32_t before = stub - 1;
  for (uint32_t steps = 0;
       before && steps < FUNCLET_LIMIT && !instances[before] && !image->bodies.items[before].function; steps++)
    before--;
  if (instances[before] && flags_at(image, instances[before] - 1) & IS_ASYNC_VARIANT)
    instances[stub] = instances[before];
}

static void add_resumptions(const R2rImage *image, uint32_t *instances) {
  Bytes tables = r2r_section(&image->pe, R2R_SECTION_IMPORTS);
  size_t cells_left = image->pe.file.size / sizeof(uint64_t); // a damaged file's tables may overlap
  for (uint32_t table = 0; table < tables.size / R2R_IMPORT_TABLE_SIZE; table++) {
    bool is_of_calls = load_u32(tables.data + table * R2R_IMPORT_TABLE_SIZE + R2R_IMPORT_GC_MAPS_AT);
    for (uint32_t cell = 0; !is_of_calls && cells_left; cell++, cells_left--) {
      Cursor signature = r2r_import_signature(image, table, cell);
      if (signature.failed) break;
      if (cursor_u8(&signature) == FIXUP_RESUMPTION) add_resumption(image, instances, cursor_u32(&signature));
    }
  }
}

// The two tables of entry points are read side by side.
typedef struct {
  R2rImage *image;
  uint32_t *instances; // by function: where its signature is, plus one
  Error errors[2];
} Listing;

static void *list_definitions(void *context) {
  Listing *listing = context;
  R2rImage *image = listing->image;
  image->bodies.items = NEW(R2rBody, image->bodies.capacity = image->hot_count);
  for (uint32_t i = 0; i < image->components.count && read_entry_points(image, i, &listing->errors[0]);) i++;
  return NULL;
}

static void *list_instances(void *context) {
  Listing *listing = context;
  uint64_t *starts = NEW(uint64_t, BITSET_WORDS(listing->image->instances.size));
  listing->instances = NEW(uint32_t, listing->image->hot_count);
  find_instances(listing->image, starts, listing->instances, &listing->errors[1]);
  free(starts);
  return NULL;
}

bool r2r_list_bodies(R2rImage *image, Error *error) {
  image->instances = r2r_read_section(image, image->header, R2R_SECTION_INSTANCES, error);
  if (!read_functions(image, error)) return false;
  Listing listing = {.image = image};
  bool is_large = image->program && image->instances.size > BYTES_WORTH_A_THREAD;
  pool_both(is_large ? image->program->pool : NULL, list_definitions, list_instances, &listing);
  if (image->header.major >= R2R_MAJOR_OF_NET_11) add_resumptions(image, listing.instances);
  R2rBody *bodies = image->bodies.items;
  uint32_t count = 0;
  for (uint32_t i = 0; i < image->hot_count; i++) {
    uint32_t instance = listing.instances[i];
    bool is_taken = instance | bodies[i].function;
    bodies[count] =
        (R2rBody){i, instance ? R2R_INSTANCE : bodies[i].component, instance ? instance - 1 : bodies[i].method};
    count += is_taken;
  }
  image->bodies.count = count;
  free(listing.instances);
  for (size_t i = 0; i < COUNT_OF(listing.errors); i++) error_move(error, &listing.errors[i]);
  return !error_failed(error);
}
