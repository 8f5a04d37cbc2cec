#include "il/body.h"

#include "il/header.h"
#include "metadata/lookup.h"
#include "metadata/signature.h"

bool il_error(Error *error, Item method, const IlBody *body, uint32_t offset, const char *cause) {
  const Module *module = method.module;
  size_t start = pe_offset_of(&module->image, body->code.data);
  return error_at(error, module->path, start == NO_OFFSET ? module_offset_of(module, method.token) : start + offset,
                  "%s::%s (0x%08X), IL_%04x: %s", module_type_name(module, module_owner(module, method.token)).name,
                  module_member_name(module, method.token), method.token, offset, cause);
}

bool il_has_body(const Module *module, Token method) {
  return module_cell(module, METHOD_RVA, method) && !(module_cell(module, METHOD_IMPL_FLAGS, method) & IMPL_CODE_TYPE);
}

static bool read_clause(Cursor *cursor, bool fat, size_t code_size, IlRegion *region) {
  uint64_t numbers[5]; // kind, then offset and length of the try and of the handler
  for (int i = 0; i < 5; i++)
    numbers[i] = fat ? cursor_u32(cursor) : i == 2 || i == 4 ? cursor_u8(cursor) : cursor_u16(cursor);
  uint32_t last = cursor_u32(cursor);
  if (numbers[0] > REGION_FAULT || numbers[0] == (REGION_FILTER | REGION_FINALLY)) return false;
  if (numbers[1] + numbers[2] > code_size || numbers[3] + numbers[4] > code_size || !numbers[2] || !numbers[4])
    return false;
  *region = (IlRegion){.kind = (RegionKind)numbers[0],
                       .try_start = (uint32_t)numbers[1],
                       .try_end = (uint32_t)(numbers[1] + numbers[2]),
                       .handler_start = (uint32_t)numbers[3],
                       .handler_end = (uint32_t)(numbers[3] + numbers[4])};
  if (region->kind == REGION_CATCH) region->catch_type = last;
  if (region->kind == REGION_FILTER) region->filter_start = last;
  return region->kind != REGION_FILTER || last < region->handler_start;
}

// Only the first exception section counts, as in the runtime.
static bool read_sections(Cursor *cursor, uint32_t rva, const uint8_t *start, Arena *arena, IlBody *body) {
  for (uint32_t kind = SECTION_MORE; kind & SECTION_MORE;) {
    size_t address = rva + (size_t)(cursor->at - start);
    cursor_skip(cursor, align_up(address, 4) - address);
    uint32_t header = cursor_u32(cursor);
    kind = header & 0xFF;
    bool fat = kind & SECTION_FAT;
    uint32_t size = fat ? header >> 8 : header >> 8 & 0xFF, count = size / (fat ? FAT_CLAUSE_SIZE : SMALL_CLAUSE_SIZE);
    if (cursor->failed || size > cursor_left(cursor) + SECTION_HEADER_SIZE) return false;
    if (!(kind & SECTION_EXCEPTIONS)) {
      cursor_skip(cursor, (size_t)size - SECTION_HEADER_SIZE);
      continue;
    }
    IlRegion *regions = ARENA_UNSET(arena, IlRegion, count);
    for (uint32_t i = 0; i < count; i++)
      if (!read_clause(cursor, fat, body->code.size, &regions[i])) return false;
    body->regions = regions;
    body->region_count = count;
    break;
  }
  return !cursor->failed;
}

// Gives the cause of a failure.
static const char *read_fat(const Module *module, Cursor *cursor, uint32_t rva, Arena *arena, IlBody *body) {
  const uint8_t *start = cursor->at;
  uint32_t flags = cursor_u16(cursor);
  body->max_stack = cursor_u16(cursor);
  body->init_locals = flags & HEADER_INIT_LOCALS;
  uint32_t size = cursor_u32(cursor);
  Token locals = cursor_u32(cursor);
  cursor_skip(cursor, (size_t)(flags >> HEADER_SIZE_SHIFT) * 4 - FAT_HEADER_SIZE);
  if (size > IL_BODY_LIMIT) return "the body is larger than the limit of 64 MiB";
  body->code = cursor_bytes(cursor, size);
  if (cursor->failed) return "the body runs past the end of its section";
  if (token_row(locals)) {
    if (token_table(locals) == TABLE_STANDALONESIG) body->locals = signature_of(module, locals);
    if (!body->locals.size || body->locals.data[0] != SIGNATURE_LOCALS)
      return "the body's locals are no local signature";
  }
  if (flags & HEADER_MORE_SECTIONS && !read_sections(cursor, rva, start, arena, body))
    return "the body's exception section is malformed";
  return NULL;
}

bool il_stored_body(const Module *module, Token method, Arena *arena, IlBody *body, Error *error) {
  COUNT_CALL(module->counters, il_body_read);
  uint32_t rva = module_cell(module, METHOD_RVA, method);
  Cursor cursor = cursor_over(pe_bytes_from(&module->image, rva));
  const uint8_t *start = cursor.at;
  const char *cause = start ? "the body's header is neither tiny nor fat" : "the body lies in no section";
  *body = (IlBody){.max_stack = TINY_MAX_STACK};
  if ((cursor_peek(&cursor) & HEADER_FORMAT) == HEADER_TINY) {
    body->code = cursor_bytes(&cursor, cursor_u8(&cursor) >> 2);
    cause = cursor.failed ? "the body runs past the end of its section" : NULL;
  } else if ((cursor_peek(&cursor) & HEADER_FORMAT) == HEADER_FAT) {
    cause = read_fat(module, &cursor, rva, arena, body);
  }
  if (cause) return il_error(error, (Item){(Module *)module, method}, body, 0, cause);
  body->stored_size = (size_t)(cursor.at - start);
  return true;
}

bool il_body_read(const Module *module, Token method, Arena *arena, IlBody *body, Error *error) {
  const IlBody *edited = module_edited_body(module, method).body;
  if (!edited) return il_stored_body(module, method, arena, body, error);
  *body = *edited;
  return true;
}

bool il_is_written_anew(const ModulePlan *plan, Token method) {
  const IlBody *body = plan_body(plan, method);
  return (body && !body->offsets) || module_edited_body(plan->module, method).is_new;
}

bool il_has_planned_body(const ModulePlan *plan, Token method) {
  return plan_body(plan, method) || il_has_body(plan->module, method);
}

bool il_planned_body(const ModulePlan *plan, Token method, Arena *arena, IlBody *body, Error *error) {
  const IlBody *planned = plan_body(plan, method);
  if (!planned) return il_body_read(plan->module, method, arena, body, error);
  *body = *planned;
  return true;
}

static const void *keep(uint8_t **room, const void *data, size_t size) {
  if (!data) return NULL;
  const void *copy = memcpy(*room, data, size);
  *room += size;
  return copy;
}

void il_body_install(ModulePlan *plan, Token method, const IlBody *body) {
  size_t regions = body->region_count * sizeof *body->regions, offsets = body->offset_count * sizeof *body->offsets;
  size_t slots = body->slot_count * sizeof *body->slots;
  IlBody *kept = plan_allocate(plan, sizeof *kept + regions + offsets + slots + body->code.size + body->locals.size);
  uint8_t *room = (uint8_t *)(kept + 1);
  *kept = *body;
  kept->stored_size = 0;
  kept->regions = keep(&room, body->regions, regions);
  kept->offsets = keep(&room, body->offsets, offsets);
  kept->slots = keep(&room, body->slots, slots);
  kept->code.data = keep(&room, body->code.data, body->code.size);
  kept->locals.data = keep(&room, body->locals.data, body->locals.size);
  plan_set_body(plan, method, kept);
}

IlOffset il_offset_find(const IlBody *body, uint32_t offset) {
  uint32_t first = 0;
  for (uint32_t left = body->offset_count; left > 1; left -= left / 2)
    first += body->offsets[first + left / 2].old_offset <= offset ? left / 2 : 0;
  return body->offsets[first];
}

uint32_t il_local_count(const IlBody *body) {
  Cursor cursor = cursor_over(body->locals);
  cursor_u8(&cursor);
  uint32_t count = cursor_compressed(&cursor);
  return count <= cursor_left(&cursor) ? count : 0;
}
