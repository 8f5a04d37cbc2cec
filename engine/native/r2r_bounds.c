// A body's native-to-IL bounds, and their merging with its safe points into a map.
#include "native/r2r_names.h"

#include "metadata/tasks.h"

enum { STORED_IL_BIAS = 3, FIRST_PACKED_VERSION = 16, FIRST_ASYNC_VERSION = 17, LONG_HEADER_PARTS = 6 };

static bool add_bound(R2rImage *image, uint32_t distance, uint32_t stored) {
  uint64_t offset =
      (uint64_t)distance + (image->bounds.count ? image->bounds.items[image->bounds.count - 1].offset : 0);
  if (offset > MC_MAX_OFFSET || stored > MC_MAX_IL) return false;
  VECTOR_PUSH(image->bounds, (McEntry){.offset = (uint32_t)offset, .il_offset = (int32_t)stored - STORED_IL_BIAS});
  return true;
}

static bool read_nibble_bounds(R2rImage *image, Nibbles *nibbles) {
  for (uint32_t count = nibbles_next(nibbles); count && !nibbles->cursor.failed; count--) {
    uint32_t distance = nibbles_next(nibbles);
    if (!add_bound(image, distance, nibbles_next(nibbles))) return false;
    nibbles_next(nibbles); // flags, of which none marks a call
  }
  return !nibbles->cursor.failed;
}

static bool read_packed_bounds(R2rImage *image, Nibbles *nibbles) {
  uint32_t count = nibbles_next(nibbles);
  uint32_t distance_bits = nibbles_next(nibbles) + 1, il_bits = nibbles_next(nibbles) + 1;
  Bits bits = {cursor_rest(&nibbles->cursor), 0, nibbles->cursor.failed};
  for (; count && !bits.failed; count--) {
    bits_read(&bits, image->header.major >= FIRST_ASYNC_VERSION ? 3 : 2); // flags
    uint32_t distance = bits_read(&bits, distance_bits);
    if (!add_bound(image, distance, bits_read(&bits, il_bits))) return false;
  }
  return !bits.failed;
}

// An element starts with how far behind it the data lies that it shares, or with 0 and its own.
static Cursor follow_sharing(const SparseArray *array, Cursor element) {
  const uint8_t *start = element.at;
  uint32_t distance = cursor_varint(&element);
  return distance ? cursor_behind(array->body, start, distance) : element;
}

// The sizes of the bounds and of what follows them. A first size of 0 may stand for a longer list.
static uint32_t read_sizes(const R2rImage *image, Nibbles *sizes, size_t *rest) {
  uint32_t bounds = nibbles_next(sizes), parts = 2;
  if (!bounds && image->header.major >= FIRST_ASYNC_VERSION) {
    bounds = nibbles_next(sizes);
    parts = LONG_HEADER_PARTS;
  }
  for (*rest = 0; --parts;) *rest += nibbles_next(sizes);
  return bounds;
}

Bytes r2r_debug_info(const R2rImage *image, uint32_t body) {
  SparseArray array = image->debug_info;
  Cursor element;
  if (!sparse_find(&array, image->bodies.items[body].function, &element)) return (Bytes){0};
  Nibbles sizes = {follow_sharing(&array, element), 0};
  const uint8_t *start = sizes.cursor.at;
  size_t rest, bounds = read_sizes(image, &sizes, &rest);
  cursor_skip(&sizes.cursor, bounds + rest);
  return sizes.cursor.failed ? (Bytes){0} : (Bytes){start, (size_t)(sizes.cursor.at - start)};
}

bool r2r_read_bounds(R2rImage *image, uint32_t body, bool *recorded, Error *error) {
  SparseArray array = image->debug_info;
  Cursor cursor;
  image->bounds.count = 0;
  *recorded = sparse_find(&array, image->bodies.items[body].function, &cursor);
  if (!*recorded) return !array.failed || r2r_malformed(image, array.body.data, "debug info", error);
  const uint8_t *element = cursor.at;
  Nibbles sizes = {follow_sharing(&array, cursor), 0};
  size_t rest;
  uint32_t size = read_sizes(image, &sizes, &rest);
  Nibbles bounds = {cursor_over(cursor_bytes(&sizes.cursor, size)), 0};
  *recorded = size != 0;
  bool is_packed = image->header.major >= FIRST_PACKED_VERSION;
  if (!sizes.cursor.failed && (!size || (is_packed ? read_packed_bounds : read_nibble_bounds)(image, &bounds)))
    return true;
  return r2r_malformed(image, element, "bounds", error);
}

// A safe point joins the last bound at its offset; where there is none, it carries on the bound before it.
static void add_entries(const R2rImage *image, McBuilder *builder) {
  McEntry last = {.il_offset = builder->facts & MC_RECORDS_IL ? MC_NO_MAPPING : MC_IL_UNKNOWN};
  uint32_t next = 0;
  FOR_EACH (point, image->gc.safe_points) {
    for (; next < image->bounds.count && image->bounds.items[next].offset <= point->offset; next++) {
      last = image->bounds.items[next];
      bool is_joined = last.offset == point->offset &&
                       (next + 1 == image->bounds.count || image->bounds.items[next + 1].offset > point->offset);
      if (!is_joined) mcbuilder_add_entry(builder, last);
    }
    mcbuilder_add_entry(builder, (McEntry){point->offset, last.il_offset, .gc_map = point->gc_map});
  }
  for (; next < image->bounds.count; next++) mcbuilder_add_entry(builder, image->bounds.items[next]);
}

// The compiler writes the IL of a stub, and of the body that makes a runtime-async method's task. Their bounds are in
// that.
static bool is_of_own_il(R2rImage *image, uint32_t index) {
  if (image->header.major < R2R_MAJOR_OF_NET_11 || r2r_is_async_variant(image, index)) return true;
  if (r2r_is_resumption(image, index)) return false;
  Item method = {image->module, image->module ? r2r_own_method(image, index) : 0};
  if (!method.token) method = r2r_method_of_body(r2r_own_names(image), index).definition;
  return !method.module || !module_has(method.module, method.token) ||
         !task_is_made_by_runtime(method.module, method.token);
}

bool r2r_fill(R2rImage *image, uint32_t index, McBuilder *builder, Error *error) {
  bool has_bounds;
  if (!r2r_read_bounds(image, index, &has_bounds, error)) return false;
  has_bounds = has_bounds && is_of_own_il(image, index);
  if (!has_bounds) image->bounds.count = 0;
  builder->facts = has_bounds ? MC_RECORDS_IL : 0;
  CodeBody body = r2r_body(image, index);
  Bytes info = r2r_gc_info(image, index);
  if (!gcinfo_read(&image->gc, info, body.size + body.cold_size, builder))
    return image->gc.has_too_many_slots ? error_at(error, image->pe.path, pe_offset_of(&image->pe, info.data),
                                                   "a method's slots pass the limit of 65,535")
                                        : r2r_malformed(image, info.data, "GC info", error);
  add_entries(image, builder);
  return true;
}

bool r2r_census(R2rImage *image, R2rCensus *census, Error *error) {
  for (uint32_t i = 0; i < image->bodies.count; i++) {
    bool has_bounds;
    if (!r2r_read_bounds(image, i, &has_bounds, error)) return false;
    CodeBody body = r2r_body(image, i);
    census->instantiations += r2r_is_instantiation(image, i);
    census->code_bytes += body.size + body.cold_size;
    census->bodies_with_bounds += has_bounds;
    for (R2rPart part = {0}; r2r_next_part(image, i, &part);) census->funclets += part.is_funclet;
    FOR_EACH (bound, image->bounds)
      ++*(bound->il_offset >= 0 ? &census->il_bounds : &census->markers[-bound->il_offset]);
  }
  return true;
}
