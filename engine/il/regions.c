#include "il/regions.h"

typedef enum { PART_TRY, PART_HANDLER, PART_FILTER, PART_COUNT } Part;

typedef struct {
  uint32_t start, end;
} Range;

// Empty for the filter of a region that has none.
static Range range_of(const IlRegion *region, Part part) {
  if (part == PART_TRY) return (Range){region->try_start, region->try_end};
  if (part == PART_HANDLER) return (Range){region->handler_start, region->handler_end};
  return region->kind == REGION_FILTER ? (Range){region->filter_start, region->handler_start} : (Range){0};
}

static bool holds(Range range, uint32_t index) { return index >= range.start && index < range.end; }
static bool overlap(Range left, Range right) { return left.start < right.end && right.start < left.end; }
static bool encloses(Range outer, Range inner) { return outer.start <= inner.start && inner.end <= outer.end; }
static bool catches(const IlRegion *region) { return region->kind == REGION_CATCH || region->kind == REGION_FILTER; }

static const char *check_nesting(const IlRegion *earlier, Range later) {
  for (Part part = PART_TRY; part < PART_COUNT; part++) {
    Range range = range_of(earlier, part);
    if (!overlap(range, later) || encloses(later, range)) continue;
    if (!encloses(range, later)) return "the region partly overlaps an earlier one";
    if (part == PART_TRY) return "an inner region must be listed before the one around it";
  }
  return NULL;
}

const char *il_regions_check_bounds(const IlSource *source, uint32_t region) {
  const IlRegion *own = &source->regions[region];
  for (Part part = PART_TRY; part < (own->kind == REGION_FILTER ? PART_COUNT : PART_FILTER); part++) {
    Range range = range_of(own, part);
    if (range.start >= range.end || range.end > source->count) return "a part of the region is empty or backward";
    if (part != PART_TRY && overlap(range, range_of(own, PART_TRY))) return "the handler overlaps its own try";
    for (uint32_t i = 0; i < region; i++) {
      const char *cause = check_nesting(&source->regions[i], range);
      if (cause) return cause;
    }
  }
  return NULL;
}

static const char *check_crossing(const IlRegion *region, Part part, bool leaves, uint32_t from, uint32_t to) {
  Range range = range_of(region, part);
  if (holds(range, from) == holds(range, to)) return NULL;
  if (holds(range, to)) {
    if (part != PART_TRY) return "only an exception can enter a handler or a filter";
    bool retries = leaves && holds(range_of(region, PART_HANDLER), from);
    return to == range.start || retries ? NULL : "a try can be entered only at its start";
  }
  if (part == PART_FILTER) return "only endfilter can end a filter";
  if (part == PART_HANDLER && !catches(region)) return "only endfinally can end a finally or a fault";
  return leaves ? NULL : "only leave can end a try or a catch";
}

const char *il_regions_check_edge(const IlSource *source, uint32_t from, uint32_t to, uint32_t depth) {
  for (uint32_t i = 0; i < source->region_count; i++) {
    const IlRegion *region = &source->regions[i];
    if (depth && to == region->try_start) return "the stack must be empty where a try starts";
    for (Part part = PART_TRY; part < PART_COUNT; part++) {
      const char *cause = check_crossing(region, part, source->ops[from].opcode == OP_LEAVE, from, to);
      if (cause) return cause;
    }
  }
  return NULL;
}

const char *il_regions_check_exit(const IlSource *source, uint32_t index) {
  bool in_any = false, in_catch = false, in_finally = false, ends_filter = false;
  for (uint32_t i = 0; i < source->region_count; i++) {
    const IlRegion *region = &source->regions[i];
    bool in_handler = holds(range_of(region, PART_HANDLER), index);
    in_any |= in_handler || holds(range_of(region, PART_TRY), index) || holds(range_of(region, PART_FILTER), index);
    in_catch |= in_handler && catches(region);
    in_finally |= in_handler && !catches(region);
    ends_filter |= range_of(region, PART_FILTER).end == index + 1;
  }
  switch (source->ops[index].opcode) {
  case OP_RET:
  case OP_JMP: return in_any ? "a method cannot return from inside a region; leave it first" : NULL;
  case OP_RETHROW: return in_catch ? NULL : "it is in no catch";
  case OP_ENDFINALLY: return in_finally ? NULL : "it is in no finally or fault";
  case OP_ENDFILTER: return ends_filter ? NULL : "it is not the last instruction of a filter";
  default: return NULL;
  }
}
