#include "native/codemap.h"

#include "base/prefetch.h"

#include <inttypes.h>

enum { NEIGHBOURS = 16 };

static CodeBody body_of(const CodeMap *code, uint32_t body) { return code->source.body(code->source.state, body); }

CodeMap *codemap_new(CodeSource source) {
  CodeMap *code = NEW(CodeMap, 1);
  code->source = source;
  code->starts = NEW(uint32_t, source.body_count);
  code->positions = NEW(uint32_t, source.body_count);
  VECTOR_PUSH(code->pool, 0);
  for (uint32_t i = 0; i < source.body_count; i++) {
    CodeBody body = body_of(code, i);
    uint32_t high = (uint32_t)(body.address >> 32);
    if (!code->regions.count || code->regions.items[code->regions.count - 1].high != high)
      VECTOR_PUSH(code->regions, (CodeRegion){high, i});
    code->starts[i] = (uint32_t)body.address;
    if (body.cold_size) VECTOR_PUSH(code->cold_parts, (ColdPart){body.cold_address, i});
  }
  VECTOR_SORT(code->cold_parts, compare_u64);
  return code;
}

void codemap_free(CodeMap *code) {
  if (!code) return;
  code->source.free(code->source.state);
  free(code->starts);
  free(code->positions);
  VECTOR_FREE(code->regions);
  VECTOR_FREE(code->cold_parts);
  VECTOR_FREE(code->pool);
  mcbuilder_free(&code->builder);
  free(code);
}

// The last body that starts at or before an address, if it is near enough to hold it.
static inline bool find_start(const CodeMap *code, uint64_t address, CodePlace *place) {
  const CodeRegion *region = code->regions.items;
  uint32_t high = (uint32_t)(address >> 32);
  if (!region || region->high > high) return false;
  for (uint32_t count = code->regions.count; count > 1; count -= count / 2)
    region += region[count / 2].high <= high ? count / 2 : 0;
  bool is_last = region + 1 == code->regions.items + code->regions.count;
  uint32_t key = region->high == high ? (uint32_t)address : UINT32_MAX, body = region->first;
  uint32_t count = (is_last ? code->source.body_count : region[1].first) - body;
  for (; count > NEIGHBOURS; count -= count / 2) body += code->starts[body + count / 2] <= key ? count / 2 : 0;
  // Maps that were built in order lie together, so the wait for this one can start before the search ends.
  for (uint32_t step = 0; step < NEIGHBOURS && step < count; step += NEIGHBOURS / 4)
    prefetch(code->pool.items + code->positions[body + step]);
  for (; count > 1; count -= count / 2) body += code->starts[body + count / 2] <= key ? count / 2 : 0;
  if (code->starts[body] > key) {
    if (body-- == 0) return false;
    region--;
  }
  uint64_t offset = address - ((uint64_t)region->high << 32 | code->starts[body]);
  place->body = body;
  place->offset = (uint32_t)offset;
  return offset <= MC_MAX_OFFSET;
}

static bool find_cold(const CodeMap *code, uint64_t address, CodePlace *place) {
  const ColdPart *part = code->cold_parts.items;
  if (!part || part->address > address) return false;
  for (uint32_t count = code->cold_parts.count; count > 1; count -= count / 2)
    part += part[count / 2].address <= address ? count / 2 : 0;
  CodeBody body = body_of(code, part->body);
  place->body = part->body;
  place->offset = body.size + (uint32_t)(address - part->address);
  return address - part->address < body.cold_size;
}

bool codemap_locate(const CodeMap *code, uint64_t address, CodePlace *place) {
  if (find_start(code, address, place) && place->offset < body_of(code, place->body).size) return true;
  return find_cold(code, address, place);
}

const uint32_t *codemap_words(CodeMap *code, uint32_t index, Error *error) {
  if (code->positions[index]) return code->pool.items + code->positions[index];
  CodeBody body = body_of(code, index);
  uint32_t position = code->pool.count;
  mcbuilder_reset(&code->builder);
  if (!code->source.fill(code->source.state, index, &code->builder, error)) return NULL;
  if (!mcbuilder_finish(&code->builder, body.size + body.cold_size, &code->pool)) {
    error_set(error, code->source.path, NO_OFFSET, "the code at 0x%" PRIX64 ": %s", body.address,
              code->builder.problem);
    return NULL;
  }
  code->positions[index] = position;
  code->mapped++;
  return code->pool.items + position;
}

bool codemap_find(CodeMap *code, uint64_t address, CodePlace *place, Error *error) {
  // A map that is built knows the size of its code, so a hit in it needs nothing from the source.
  if (!code->cold_parts.count && find_start(code, address, place) && code->positions[place->body] &&
      mcmap_find_in(code->pool.items + code->positions[place->body], place->offset, &place->entry))
    return true;
  const uint32_t *words = codemap_locate(code, address, place) ? codemap_words(code, place->body, error) : NULL;
  if (!words) return false;
  if (!mcmap_find_in(words, place->offset, &place->entry))
    place->entry = (McEntry){.il_offset = mcmap_view(words, 0).facts & MC_RECORDS_IL ? MC_NO_MAPPING : MC_IL_UNKNOWN};
  return true;
}

bool codemap_measure(CodeMap *code, McSizes *sizes, Error *error) {
  for (uint32_t i = 0; i < code->source.body_count; i++) {
    const uint32_t *words = codemap_words(code, i, error);
    if (!words) return false;
    McMap map = mcmap_view(words, 0);
    mcmap_measure(&map, sizes);
  }
  return true;
}

size_t codemap_index_bytes(const CodeMap *code) {
  return code->source.body_count * (sizeof *code->starts + sizeof *code->positions) +
         code->regions.count * sizeof(CodeRegion) + code->cold_parts.count * sizeof(ColdPart);
}
