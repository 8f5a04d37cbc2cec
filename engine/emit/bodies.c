// Writes method bodies with their new tokens, under the smallest header and exception section that fit.
#include "emit/emitter.h"

#include "il/decode.h"
#include "il/header.h"

typedef struct {
  Emitter *emitter;
  Arena arena;
  Buffer code, scratch;
  uint32_t *sites, site_count; // where the code has tokens of rows
  BlobHeap user_strings;       // kept here meanwhile, as the other core writes beside its place
  Map tiny_bodies;             // offsets in the image, by hash
} BodyWriter;

static Token translate_string(BodyWriter *writer, Token token) {
  Bytes text = plan_user_string(writer->emitter->plan, token);
  uint32_t offset = text.data ? blob_heap_add_user_string(&writer->user_strings, text, &writer->scratch) : 0;
  return offset && offset <= TOKEN_MAX_ROW ? token_make(TOKEN_USER_STRING, offset) : 0;
}

static bool copy_code(BodyWriter *writer, Item method, const IlBody *body, bool *allocates) {
  Error *error = &writer->emitter->body_error;
  uint32_t *sites = ARENA_UNSET(&writer->arena, uint32_t, body->code.size / sizeof(Token) + 1), count = 0;
  writer->code.size = 0;
  buffer_append(&writer->code, body->code);
  for (uint32_t offset = 0, next; offset < body->code.size; offset = next) {
    Opcode opcode;
    next = il_skip(body->code, offset, &opcode);
    if (!next) return il_error(error, method, body, offset, "no valid instruction is here");
    sites[count] = next - (uint32_t)sizeof(Token);
    count += opcode_has_token(opcode) & (opcode != OP_LDSTR);
    if (opcode == OP_LOCALLOC) *allocates = true;
    if (opcode != OP_LDSTR) continue;
    Token text = translate_string(writer, load_u32(body->code.data + offset + 1));
    if (!text)
      return il_error(error, method, body, offset,
                      "the operand's token names no string, or the #US heap passes its limit of 16 MiB");
    store_u32(writer->code.data + offset + 1, text);
  }
  writer->sites = sites;
  writer->site_count = count;
  return true;
}

static void note_sites(BodyWriter *writer, size_t code_start) {
  U32Vector *all = &writer->emitter->token_sites;
  uint32_t count = writer->site_count;
  VECTOR_RESERVE(*all, count);
  for (uint32_t i = 0, at = all->count; i < count; i++) all->items[at + i] = (uint32_t)code_start + writer->sites[i];
  all->count += count;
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
  if (*twin != start && memcmp(image->data + *twin, image->data + start, size) == 0) {
    image->size = start;
    return rva - (uint32_t)(start - *twin);
  }
  note_sites(writer, start + 1);
  return rva;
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
    if (region->catch_type) VECTOR_PUSH(emitter->token_sites, (uint32_t)image->size);
    buffer_u32(image, region->kind == REGION_CATCH ? region->catch_type : region->filter_start);
  }
}

static uint32_t write_fat(BodyWriter *writer, const IlBody *body, uint32_t index) {
  Emitter *emitter = writer->emitter;
  Buffer *image = &emitter->image;
  buffer_align(image, 4);
  uint32_t rva = emitter_rva(emitter);
  buffer_u16(image, FAT_HEADER_SIZE / 4 << HEADER_SIZE_SHIFT | HEADER_FAT |
                        (body->init_locals ? HEADER_INIT_LOCALS : 0) | (body->region_count ? HEADER_MORE_SECTIONS : 0));
  buffer_u16(image, body->max_stack);
  buffer_u32(image, (uint32_t)writer->code.size);
  if (body->locals.data) VECTOR_PUSH(emitter->locals_sites, (LocalsSite){body->locals, (uint32_t)image->size, index});
  buffer_u32(image, 0);
  note_sites(writer, image->size);
  buffer_append(image, buffer_view(&writer->code));
  if (body->region_count) write_regions(emitter, body);
  return rva;
}

static void write_body(BodyWriter *writer, Token token, uint32_t index) {
  Emitter *emitter = writer->emitter;
  IlBody body;
  bool allocates = false;
  if (!il_planned_body(emitter->plan, token, &writer->arena, &body, &emitter->body_error) ||
      !copy_code(writer, (Item){emitter->plan->module, token}, &body, &allocates))
    return;
  bool tiny = body.code.size < TINY_CODE_LIMIT && body.max_stack <= TINY_MAX_STACK && !body.locals.data &&
              !body.region_count && !(allocates && body.init_locals);
  emitter->method_rvas[index] = tiny ? write_tiny(writer) : write_fat(writer, &body, index);
}

void bodies_write(Emitter *emitter) {
  const U32Vector methods = emitter->layout.old_rows[TABLE_METHOD];
  BodyWriter writer = {.emitter = emitter, .user_strings = emitter->streams.user_strings};
  map_reserve(&writer.tiny_bodies, methods.count / 2);
  for (uint32_t i = 0; i < methods.count && !error_failed(&emitter->body_error); i++) {
    Token method = token_make(TABLE_METHOD, methods.items[i]);
    ArenaMark mark = arena_mark(&writer.arena);
    if (il_has_planned_body(emitter->plan, method)) write_body(&writer, method, i);
    arena_release(&writer.arena, mark);
  }
  emitter->streams.user_strings = writer.user_strings;
  arena_free(&writer.arena);
  buffer_free(&writer.code);
  buffer_free(&writer.scratch);
  map_free(&writer.tiny_bodies);
}

bool bodies_link(Emitter *emitter) {
  error_move(emitter->error, &emitter->body_error);
  if (error_failed(emitter->error)) return false;
  uint8_t *image = emitter->image.data;
  FOR_EACH (site, emitter->token_sites)
    store_u32(image + *site, layout_token(&emitter->layout, load_u32(image + *site)));
  // Many methods share a few signatures.
  enum { RECENT = 256 };
  const LocalsSite *recent[RECENT] = {0};
  FOR_EACH (site, emitter->locals_sites) {
    const LocalsSite **twin = &recent[hash_mix((uintptr_t)site->signature.data) % RECENT];
    bool is_known =
        *twin && (*twin)->signature.data == site->signature.data && (*twin)->signature.size == site->signature.size;
    Token locals = is_known ? emitter->method_locals[(*twin)->method_index] : rows_add_locals(emitter, site->signature);
    emitter->method_locals[site->method_index] = locals;
    *twin = site;
    store_u32(image + site->offset, locals);
    if (!locals)
      return error_at(emitter->error, emitter->module->path,
                      pe_offset_of(&emitter->module->image, site->signature.data), "a local signature is malformed");
  }
  return !error_failed(emitter->error);
}
