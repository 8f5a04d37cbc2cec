#include "profile/packed.h"

enum { HAS_IL_OFFSET = 1, HAS_KIND = 2, HAS_COUNT = 4, HAS_OTHER = 8, HAS_ALL = 15 };
enum { NUMBER_32 = 0xC0, NUMBER_64 = 0xC1 };

static uint64_t read_number(Cursor *cursor) {
  uint8_t first = cursor_peek(cursor);
  if (first < NUMBER_32) return (uint64_t)cursor_compressed_signed(cursor);
  cursor_u8(cursor);
  if (first == NUMBER_32) return (uint64_t)(int32_t)__builtin_bswap32(cursor_u32(cursor));
  return first == NUMBER_64 ? __builtin_bswap64(cursor_u64(cursor)) : cursor_fail(cursor);
}

bool packed_next_element(PackedElements *at) {
  uint64_t mask = read_number(&at->cursor);
  if (mask & HAS_IL_OFFSET) at->il_offset += (uint32_t)read_number(&at->cursor);
  if (mask & HAS_KIND) at->kind += (uint32_t)read_number(&at->cursor);
  if (mask & HAS_COUNT) at->count += (uint32_t)read_number(&at->cursor);
  if (mask & HAS_OTHER) at->other += (uint32_t)read_number(&at->cursor);
  uint32_t type = at->kind & PROBE_VALUE_TYPE;
  if (mask > HAS_ALL || type > PROBE_METHODS || (type != PROBE_NO_VALUES && at->count > cursor_left(&at->cursor)))
    cursor_fail(&at->cursor);
  return at->kind && !at->cursor.failed;
}

uint64_t packed_next_value(PackedElements *at) {
  uint32_t type = at->kind & PROBE_VALUE_TYPE;
  uint64_t *running = type == PROBE_TYPES ? &at->type : type == PROBE_METHODS ? &at->method : &at->number;
  return *running += read_number(&at->cursor);
}
