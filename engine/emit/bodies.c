// Writes method bodies with their new tokens, under the smallest header and exception section that fit.
#include "emit/emitter.h"

#include "il/decode.h"
#include "il/header.h"

typedef struct {
  Emitter *emitter;
  Buffer code;
  Map tiny_bodies; // offsets in the image, by hash
} BodyWriter;

static Token translate_string(Emitter *emitter, Token token) {
  Bytes text = plan_user_string(emitter->plan, token);
  uint32_t offset = text.data ? blob_heap_add_user_string(&emitter->streams.user_strings, text, &emitter->scratch) : 0;
  return offset && offset <= TOKEN_MAX_ROW ? token_make(TOKEN_USER_STRING, offset) : 0;
}

static bool translate_code(BodyWriter *writer, Item method, const IlBody *body, bool *allocates) {
  Emitter *emitter = writer->emitter;
  writer->code.size = 0;
  buffer_append(&writer->code, body->code);
  IlInstruction instruction;
  for (uint32_t offset = 0, next; offset < body->code.size; offset = next) {
    next = il_decode(body->code, offset, &instruction);
    if (!next) return il_error(emitter->error, method, body, offset, "no valid instruction is here");
    *allocates |= instruction.opcode == OP_LOCALLOC;
    if (!opcode_has_token(instruction.opcode)) continue;
    Token token = (Token)instruction.operand;
    token = instruction.opcode == OP_LDSTR ? translate_string(emitter, token) : layout_token(&emitter->layout, token);
    if (!token) return il_error(emitter->error, method, body, offset, "the operand's token names nothing");
    store_u32(writer->code.data + next - sizeof token, token);
  }
  return true;
}

// Identical tiny bodies are stored once, as compilers do.
static uint32_t write_tiny(BodyWriter *writer) {
  Emitter *emitter = writer->emitter;
  Buffer *image = &emitter->image;
  size_t start = image->size, size = writer->code.size + 1;
  uint32_t rva = emitter_rva(emitter);
  buffer_u8(image, (uint32_t)writer->code.size << 2 | HEADER_TINY);
  buffer_append(image, buffer_view(&writer->code));
  uint64_t *twin = map_at(&writer->tiny_bodies, hash_bytes(buffer_view(&writer->code), 0) | 1);
  if (!*twin) *twin = start;
  if (*twin == start || memcmp(image->data + *twin, image->data + start, size) != 0) return rva;
  image->size = start;
  return rva - (uint32_t)(start - *twin);
}

static bool fits_small_section(const IlBody *body) {
  for (const IlRegion *region = body->regions; region < body->regions + body->region_count; region++)
    if (region->try_start > UINT16_MAX || region->try_end - region->try_start > UINT8_MAX ||
        region->handler_start > UINT16_MAX || region->handler_end - region->handler_start > UINT8_MAX)
      return false;
  return body->region_count <= SMALL_CLAUSE_LIMIT;
}

static void write_regions(Emitter *emitter, const IlBody *body) {
  Buffer *image = &emitter->image;
  bool small = fits_small_section(body);
  uint32_t size = SECTION_HEADER_SIZE + body->region_count * (small ? SMALL_CLAUSE_SIZE : FAT_CLAUSE_SIZE);
  buffer_align(image, 4);
  buffer_u32(image, size << 8 | SECTION_EXCEPTIONS | (small ? 0 : SECTION_FAT));
  for (const IlRegion *region = body->regions; region < body->regions + body->region_count; region++) {
    uint32_t numbers[] = {region->kind, region->try_start, region->try_end - region->try_start, region->handler_start,
                          region->handler_end - region->handler_start};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
      (!small ? buffer_u32 : i == 2 || i == 4 ? buffer_u8 : buffer_u16)(image, numbers[i]);
    buffer_u32(image, region->kind == REGION_CATCH ? layout_token(&emitter->layout, region->catch_type)
                                                   : region->filter_start);
  }
}

static uint32_t write_fat(BodyWriter *writer, const IlBody *body, Token locals) {
  Emitter *emitter = writer->emitter;
  Buffer *image = &emitter->image;
  buffer_align(image, 4);
  uint32_t rva = emitter_rva(emitter);
  buffer_u16(image, FAT_HEADER_SIZE / 4 << HEADER_SIZE_SHIFT | HEADER_FAT |
                        (body->init_locals ? HEADER_INIT_LOCALS : 0) | (body->region_count ? HEADER_MORE_SECTIONS : 0));
  buffer_u16(image, body->max_stack);
  buffer_u32(image, (uint32_t)writer->code.size);
  buffer_u32(image, locals);
  buffer_append(image, buffer_view(&writer->code));
  if (body->region_count) write_regions(emitter, body);
  return rva;
}

static bool write_body(BodyWriter *writer, Token token, uint32_t index) {
  Emitter *emitter = writer->emitter;
  Item method = {emitter->plan->module, token};
  IlBody body;
  bool allocates = false;
  if (!il_planned_body(emitter->plan, token, emitter->arena, &body, emitter->error) ||
      !translate_code(writer, method, &body, &allocates))
    return false;
  Token locals = body.locals.data ? rows_add_locals(emitter, body.locals) : 0;
  if (body.locals.data && !locals)
    return il_error(emitter->error, method, &body, 0, "the local signature is malformed");
  bool tiny = body.code.size < TINY_CODE_LIMIT && body.max_stack <= TINY_MAX_STACK && !locals && !body.region_count &&
              !(allocates && body.init_locals);
  emitter->method_locals[index] = locals;
  emitter->method_rvas[index] = tiny ? write_tiny(writer) : write_fat(writer, &body, locals);
  return true;
}

bool bodies_write(Emitter *emitter) {
  const U32Vector *methods = &emitter->layout.old_rows[TABLE_METHOD];
  emitter->method_rvas = ARENA_NEW(emitter->arena, uint32_t, methods->count);
  emitter->method_locals = ARENA_NEW(emitter->arena, Token, methods->count);
  BodyWriter writer = {.emitter = emitter};
  map_reserve(&writer.tiny_bodies, methods->count / 2);
  for (uint32_t i = 0; i < methods->count && !error_failed(emitter->error); i++) {
    Token method = token_make(TABLE_METHOD, methods->items[i]);
    ArenaMark mark = arena_mark(emitter->arena);
    if (il_has_planned_body(emitter->plan, method)) write_body(&writer, method, i);
    arena_release(emitter->arena, mark);
  }
  buffer_free(&writer.code);
  map_free(&writer.tiny_bodies);
  return !error_failed(emitter->error);
}
