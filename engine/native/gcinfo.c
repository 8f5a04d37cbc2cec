#include "native/gcinfo.h"

#include "native/nativeformat.h"

// The flags of a fat header.
enum { HAS_COOKIE = 0x4, HAS_PSP = 0x8, HAS_CONTEXT = 0x30, HAS_FRAME_REGISTER = 0x40, HAS_EDITS = 0x100 };
enum { HAS_REVERSE_PINVOKE = 0x200, FLAG_BITS = 10 };

// The bits in each group of a variable-length number.
enum { CODE_LENGTH = 8, PROLOG = 5, EPILOG = 3, FRAME_SLOT = 6, EDIT_AREA = 4, STACK_AREA = 3, RANGE = 6, POINTER = 3 };
enum { RANGE_COUNT = 1, STACK_COUNT = 2, UNTRACKED_COUNT = 1, REGISTER = 3, REGISTER_STEP = 2, STACK_STEP = 4 };
enum { LIVE_RUN = 2, DEAD_RUN = 4, X64_FRAME_REGISTER = 3, ARM64_FRAME_REGISTER = 2 };

enum { CHUNK_BITS = 6, CHUNK = 1 << CHUNK_BITS, STACK_UNIT = 8 };
// The sets of slots that a decoder works in. Each offset in a chunk has one for the slots that change there.
enum { SET_UNTRACKED, SET_LIVE, SET_CANDIDATES, SET_TOGGLES, SET_COUNT = SET_TOGGLES + CHUNK };

typedef struct {
  GcDecoder *decoder;
  McBuilder *builder;
  Bits bits;
  uint32_t shift; // from a stored code offset to bytes
  uint32_t tracked, width;
} Reading;

static bool fail(Bits *bits) {
  bits->failed = true;
  return false;
}

static uint32_t read_groups(Bits *bits, uint32_t group, uint32_t *total) {
  uint32_t value = 0;
  for (*total = group; *total - group < 32; *total += group) {
    uint32_t part = bits_read(bits, group + 1);
    value |= (part & ((1U << group) - 1)) << (*total - group);
    if (!(part >> group)) return value;
  }
  return fail(bits);
}

static uint32_t read_unsigned(Bits *bits, uint32_t group) {
  uint32_t total;
  return read_groups(bits, group, &total);
}

static int32_t read_signed(Bits *bits, uint32_t group) {
  uint32_t total, value = read_groups(bits, group, &total), spare = total < 32 ? 32 - total : 0;
  return (int32_t)(value << spare) >> spare;
}

static uint32_t *set_of(const Reading *reading, uint32_t set) {
  return reading->decoder->sets.items + (size_t)set * reading->width;
}

static void toggle(uint32_t *set, uint32_t slot) { set[slot / 32] ^= 1U << slot % 32; }

// Where the frame keeps things that are no references.
static void skip_frame(Reading *reading, uint32_t flags) {
  Bits *bits = &reading->bits;
  bool is_arm64 = reading->decoder->is_arm64;
  if (flags & (HAS_COOKIE | HAS_CONTEXT)) read_unsigned(bits, PROLOG);
  if (flags & HAS_COOKIE) read_unsigned(bits, EPILOG);
  if (flags & HAS_COOKIE) read_signed(bits, FRAME_SLOT);
  if (flags & HAS_PSP && reading->decoder->version < 4) read_signed(bits, FRAME_SLOT);
  if (flags & HAS_CONTEXT) read_signed(bits, FRAME_SLOT);
  if (flags & HAS_FRAME_REGISTER) read_unsigned(bits, is_arm64 ? ARM64_FRAME_REGISTER : X64_FRAME_REGISTER);
  if (flags & HAS_EDITS) read_unsigned(bits, EDIT_AREA);
  if (flags & HAS_EDITS && is_arm64) read_unsigned(bits, EDIT_AREA);
  if (flags & HAS_REVERSE_PINVOKE) read_signed(bits, FRAME_SLOT);
  read_unsigned(bits, STACK_AREA);
}

static bool read_places(Reading *reading, uint32_t code_size) {
  GcDecoder *decoder = reading->decoder;
  Bits *bits = &reading->bits;
  bool is_fat = bits_read(bits, 1), is_old = decoder->version < 4;
  uint32_t flags = bits_read(bits, is_fat ? FLAG_BITS : 1);
  if (is_old) bits_read(bits, is_fat ? 4 : 2); // the kind of result
  if (read_unsigned(bits, CODE_LENGTH) << (decoder->is_arm64 ? 2 : 0) != code_size) return false;
  if (is_fat) skip_frame(reading, flags);
  uint32_t points = read_unsigned(bits, decoder->is_arm64 ? 3 : 2), length = code_size >> reading->shift;
  uint32_t ranges = is_fat ? read_unsigned(bits, RANGE_COUNT) : 0;
  if (points > length || (uint64_t)points + ranges > bits_left(bits)) return false;

  uint32_t offset_bits = length > 1 ? 32 - (uint32_t)__builtin_clz(length - 1) : 0;
  for (uint32_t i = 0, previous = 0; i < points; i++) {
    // Old versions store the call's last byte.
    uint32_t offset = (bits_read(bits, offset_bits) << reading->shift) + is_old;
    if (offset < previous) return false;
    VECTOR_PUSH(decoder->safe_points, (GcPoint){previous = offset, MC_NO_GC_MAP});
  }
  for (uint64_t i = 0, end = 0; i < ranges; i++) {
    uint64_t start = end + read_unsigned(bits, RANGE);
    end = start + read_unsigned(bits, RANGE) + 1;
    if (end > length) return false;
    VECTOR_PUSH(decoder->ranges, (GcRange){(uint32_t)start, (uint32_t)end});
  }
  return !bits->failed;
}

// After a slot without flags, the next has none either and gives only its distance.
static void read_slot_run(Reading *reading, uint32_t count, bool are_registers) {
  Bits *bits = &reading->bits;
  int64_t position = 0;
  for (uint32_t i = 0, flags = 0; i < count && !bits->failed; i++) {
    uint32_t base = are_registers ? MC_REGISTER : MC_CALLER_STACK + bits_read(bits, 2);
    if (i == 0 || flags) {
      position = are_registers ? (int64_t)read_unsigned(bits, REGISTER) : read_signed(bits, FRAME_SLOT);
      flags = bits_read(bits, 2);
    } else {
      position += (int64_t)read_unsigned(bits, are_registers ? REGISTER_STEP : STACK_STEP) + are_registers;
    }
    int64_t offset = are_registers ? position : position * STACK_UNIT;
    if (base > MC_FRAME || offset != (int32_t)offset) fail(bits);
    mcbuilder_add_slot(reading->builder, (McSlot){(McBase)(base & 3), (int32_t)offset, flags});
  }
}

static bool read_slots(Reading *reading) {
  Bits *bits = &reading->bits;
  uint64_t registers = bits_read(bits, 1) ? read_unsigned(bits, reading->decoder->is_arm64 ? 3 : 2) : 0;
  bool has_stack = bits_read(bits, 1);
  uint32_t stack = has_stack ? read_unsigned(bits, STACK_COUNT) : 0;
  uint32_t untracked = has_stack ? read_unsigned(bits, UNTRACKED_COUNT) : 0;
  reading->decoder->has_too_many_slots = !bits->failed && registers + stack + untracked > GCINFO_SLOT_LIMIT;
  if (bits->failed || reading->decoder->has_too_many_slots) return false;
  read_slot_run(reading, (uint32_t)registers, true);
  read_slot_run(reading, stack, false);
  read_slot_run(reading, untracked, false);
  reading->tracked = (uint32_t)registers + stack;
  reading->width = (reading->tracked + untracked) / 32 + 1;

  U32Vector *sets = &reading->decoder->sets;
  while (sets->capacity < SET_COUNT * reading->width)
    sets->items = vector_grow(sets->items, &sets->capacity, sizeof *sets->items);
  memset(sets->items, 0, SET_COUNT * reading->width * sizeof *sets->items);
  for (uint32_t i = 0; i < untracked; i++) toggle(set_of(reading, SET_UNTRACKED), reading->tracked + i);
  return !bits->failed;
}

// A set of tracked slots: a bit for each or, if it may be packed, perhaps the lengths of runs out of it and in it.
static void read_set(const Reading *reading, Bits *bits, bool may_be_packed, uint32_t *set) {
  uint32_t count = reading->tracked;
  memset(set, 0, reading->width * sizeof *set);
  if (!may_be_packed || !bits_read(bits, 1)) {
    for (uint32_t at = 0; at < count; at += 32) set[at / 32] = bits_read(bits, count - at < 32 ? count - at : 32);
    return;
  }
  bool swapped = bits_read(bits, 1), inside = true;
  for (uint32_t at = read_unsigned(bits, swapped ? LIVE_RUN : DEAD_RUN); at < count; inside = !inside) {
    uint64_t end = (uint64_t)at + read_unsigned(bits, inside != swapped ? LIVE_RUN : DEAD_RUN) + 1;
    if (end > count || bits->failed) {
      fail(bits);
      return;
    }
    for (; inside && at < end; at++) toggle(set, at);
    at = (uint32_t)end;
  }
}

// Untracked slots are live everywhere.
static uint32_t live_gc_map(const Reading *reading) {
  uint32_t *live = set_of(reading, SET_LIVE), *untracked = set_of(reading, SET_UNTRACKED);
  for (uint32_t i = 0; i < reading->width; i++) live[i] |= untracked[i];
  return mcbuilder_add_gc_map(reading->builder, live, reading->width);
}

static void read_safe_points(Reading *reading) {
  Bits *bits = &reading->bits;
  uint32_t count = reading->decoder->safe_points.count;
  uint32_t pointer_bits = count && reading->tracked && bits_read(bits, 1) ? read_unsigned(bits, POINTER) + 1 : 0;
  uint64_t shared = align_up(bits->at + (uint64_t)count * pointer_bits, 8);
  FOR_EACH (point, reading->decoder->safe_points) {
    Bits elsewhere = {bits->bytes, shared + bits_read(bits, pointer_bits), false};
    read_set(reading, pointer_bits ? &elsewhere : bits, pointer_bits != 0, set_of(reading, SET_LIVE));
    bits->failed |= elsewhere.failed;
    if (bits->failed) return;
    point->gc_map = live_gc_map(reading);
  }
}

static void note_change(const Reading *reading, uint32_t offset) {
  GcDecoder *decoder = reading->decoder;
  uint32_t gc_map = live_gc_map(reading);
  if (!decoder->changes.count || decoder->changes.items[decoder->changes.count - 1].gc_map != gc_map)
    VECTOR_PUSH(decoder->changes, (GcPoint){offset, gc_map});
}

// A chunk has the slots that are ever live in it, the state of each at its end, and the offsets where each changes.
static bool read_chunk(const Reading *reading, Bits bits, uint32_t start) {
  uint32_t *candidates = set_of(reading, SET_CANDIDATES), *live = set_of(reading, SET_LIVE);
  read_set(reading, &bits, true, candidates);
  memset(live, 0, reading->width * sizeof *live);
  Bits final_states = bits;
  for (uint32_t i = 0; i < reading->width; i++) bits.at += (uint32_t)__builtin_popcount(candidates[i]);
  uint64_t offsets = 1;
  for (uint32_t i = 0; i < reading->width; i++) {
    for (uint32_t word = candidates[i]; word; word &= word - 1) {
      uint32_t slot = i * 32 + (uint32_t)__builtin_ctz(word);
      if (bits_read(&final_states, 1)) toggle(live, slot);
      while (bits_read(&bits, 1) && !bits.failed) {
        uint32_t offset = bits_read(&bits, CHUNK_BITS);
        offsets |= UINT64_C(1) << offset;
        toggle(set_of(reading, SET_TOGGLES + offset), slot);
        toggle(live, slot);
      }
    }
  }
  for (; offsets; offsets &= offsets - 1) {
    uint32_t offset = (uint32_t)__builtin_ctzll(offsets), *toggles = set_of(reading, SET_TOGGLES + offset);
    for (uint32_t i = 0; i < reading->width; i++) live[i] ^= toggles[i];
    memset(toggles, 0, reading->width * sizeof *toggles);
    note_change(reading, start + offset);
  }
  return !bits.failed;
}

// The offsets of changes count interruptible code only.
static void read_changes(Reading *reading) {
  Bits *bits = &reading->bits;
  uint32_t length = 0;
  FOR_EACH (range, reading->decoder->ranges) length += range->end - range->start;
  memset(set_of(reading, SET_LIVE), 0, reading->width * sizeof(uint32_t));
  uint32_t pointer_bits = reading->tracked ? read_unsigned(bits, POINTER) : 0;
  uint32_t chunks = pointer_bits ? (length + CHUNK - 1) / CHUNK : 1;
  uint64_t first = align_up(bits->at + (uint64_t)chunks * pointer_bits, 8);
  for (uint32_t chunk = 0; chunk < chunks && !bits->failed; chunk++) {
    uint32_t pointer = bits_read(bits, pointer_bits);
    if (pointer && !read_chunk(reading, (Bits){bits->bytes, first + pointer - 1, false}, chunk * CHUNK)) fail(bits);
    if (!pointer && chunk == 0) note_change(reading, 0);
  }
}

static void add_spans(const Reading *reading) {
  const GcPoint *change = reading->decoder->changes.items, *last = change + reading->decoder->changes.count - 1;
  uint32_t before = 0;
  FOR_EACH (range, reading->decoder->ranges) {
    while (change < last && change[1].offset <= before) change++;
    mcbuilder_add_span(reading->builder, range->start << reading->shift, change->gc_map);
    for (; change < last && change[1].offset < before + range->end - range->start; change++)
      mcbuilder_add_span(reading->builder, (range->start + change[1].offset - before) << reading->shift,
                         change[1].gc_map);
    mcbuilder_add_span(reading->builder, range->end << reading->shift, MC_NO_GC_MAP);
    before += range->end - range->start;
  }
}

bool gcinfo_read(GcDecoder *decoder, Bytes info, uint32_t code_size, McBuilder *builder) {
  Reading reading = {decoder, builder, {.bytes = info}, .shift = decoder->is_arm64 && decoder->version >= 4 ? 2 : 0};
  decoder->safe_points.count = decoder->ranges.count = decoder->changes.count = 0;
  decoder->has_too_many_slots = false;
  if (!read_places(&reading, code_size) || !read_slots(&reading)) return false;
  read_safe_points(&reading);
  if (decoder->ranges.count) read_changes(&reading);
  if (reading.bits.failed) return false;
  if (decoder->ranges.count) add_spans(&reading);
  // Unoptimised code lists its slots, and not the calls at which they are live.
  if (decoder->safe_points.count || decoder->ranges.count || !builder->slots.count) builder->facts |= MC_RECORDS_GC;
  return true;
}

void gcinfo_free(GcDecoder *decoder) {
  VECTOR_FREE(decoder->safe_points);
  VECTOR_FREE(decoder->ranges);
  VECTOR_FREE(decoder->changes);
  VECTOR_FREE(decoder->sets);
}
