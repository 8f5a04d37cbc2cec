// The PDB blobs that hold tokens, heap offsets or IL offsets (PortablePdb-Metadata.md).
#include "emit/symbols.h"

#include "metadata/signature.h"
#include "pdb/points.h"

static bool well_formed(SymbolWriter *writer, bool holds, Token row) {
  if (!holds && !writer->malformed) writer->malformed = row;
  return holds;
}

static void move_blob_reference(SymbolWriter *writer, Cursor *cursor) {
  Bytes blob = module_blob_at(writer->old, cursor_compressed(cursor));
  if (!blob.data) cursor_fail(cursor);
  buffer_compressed(&writer->blob, blob_heap_add(&writer->streams.blobs, blob));
}

static bool move_type(SymbolWriter *writer, Cursor *cursor) {
  Token type = symbols_token(writer, signature_token(cursor));
  signature_write_token(&writer->blob, type);
  return type != 0;
}

void symbols_document_name(SymbolWriter *writer, Token document) {
  Cursor cursor = cursor_over(module_blob(writer->old, DOCUMENT_NAME, document));
  if (cursor_left(&cursor)) buffer_u8(&writer->blob, cursor_u8(&cursor)); // the separator
  while (cursor_left(&cursor)) move_blob_reference(writer, &cursor);
  well_formed(writer, !cursor.failed, document);
}

void symbols_imports(SymbolWriter *writer, Token scope) {
  enum { ALIAS = 1, ASSEMBLY = 2, NAMESPACE = 4, TYPE = 8 };
  static const uint8_t parts_by_kind[] = {0,
                                          NAMESPACE,
                                          ASSEMBLY | NAMESPACE,
                                          TYPE,
                                          ALIAS | NAMESPACE,
                                          ALIAS,
                                          ALIAS | ASSEMBLY,
                                          ALIAS | NAMESPACE,
                                          ALIAS | ASSEMBLY | NAMESPACE,
                                          ALIAS | TYPE};
  Cursor cursor = cursor_over(module_blob(writer->old, IMPORTSCOPE_IMPORTS, scope));
  while (cursor_left(&cursor)) {
    size_t start = writer->blob.size;
    uint32_t kind = cursor_compressed(&cursor), parts = kind < COUNT_OF(parts_by_kind) ? parts_by_kind[kind] : 0;
    bool kept = parts || cursor_fail(&cursor);
    buffer_compressed(&writer->blob, kind);
    if (parts & ALIAS) move_blob_reference(writer, &cursor);
    if (parts & ASSEMBLY) {
      Token assembly = symbols_token(writer, token_make(TABLE_ASSEMBLYREF, token_row(cursor_compressed(&cursor))));
      buffer_compressed(&writer->blob, token_row(assembly));
      kept = assembly != 0;
    }
    if (parts & NAMESPACE) move_blob_reference(writer, &cursor);
    if (parts & TYPE) kept = move_type(writer, &cursor);
    if (!kept) writer->blob.size = start;
  }
  well_formed(writer, !cursor.failed, scope);
}

// Modifiers, a type, a value, and after an integer the enum that it belongs to.
bool symbols_constant(SymbolWriter *writer, Token constant) {
  Cursor cursor = cursor_over(module_blob(writer->old, LOCALCONSTANT_SIGNATURE, constant));
  bool kept = true;
  Element element;
  do {
    element = cursor_u8(&cursor);
    buffer_u8(&writer->blob, element);
    if (element == ELEMENT_CMOD_REQD || element == ELEMENT_CMOD_OPT || element == ELEMENT_CLASS ||
        element == ELEMENT_VALUETYPE)
      kept &= move_type(writer, &cursor);
  } while (element == ELEMENT_CMOD_REQD || element == ELEMENT_CMOD_OPT);
  if (element >= ELEMENT_BOOLEAN && element <= ELEMENT_U8) {
    buffer_append(&writer->blob, cursor_bytes(&cursor, element_size(element)));
    if (cursor_left(&cursor)) kept &= move_type(writer, &cursor);
  }
  buffer_append(&writer->blob, cursor_rest(&cursor));
  return well_formed(writer, !cursor.failed, constant) && kept;
}

// Each instruction that stays keeps the point that covered it, even where that began in a removed block.
static SequencePoints move_points(SequencePoints old, const IlBody *body, Arena *arena) {
  uint32_t *covering = ARENA_NEW(arena, uint32_t, body->code.size + 1); // by new offset: the point's index + 1
  for (uint32_t i = 0, passed = 0; i < body->offset_count; i++) {
    while (passed < old.count && old.items[passed].offset <= body->offsets[i].old_offset) passed++;
    if (body->offsets[i].new_offset != IL_GONE) covering[body->offsets[i].new_offset] = passed;
  }
  SequencePoints moved = {ARENA_UNSET(arena, SequencePoint, body->offset_count), 0};
  for (uint32_t offset = 0, current = 0; offset < body->code.size; offset++) {
    if (!covering[offset] || covering[offset] == current) continue;
    current = covering[offset];
    moved.items[moved.count] = old.items[current - 1];
    moved.items[moved.count++].offset = offset;
  }
  return moved;
}

uint32_t symbols_points(SymbolWriter *writer, Token method, Token locals) {
  if (token_row(method) > writer->old->row_counts[TABLE_METHODDEBUG]) return 0;
  Arena *arena = writer->emitter->arena;
  ArenaMark mark = arena_mark(arena);
  const IlBody *body = plan_body(writer->emitter->plan, method);
  SequencePoints points;
  uint32_t document = 0;
  if (well_formed(writer, points_read(writer->pdb, method, arena, &points),
                  token_make(TABLE_METHODDEBUG, token_row(method)))) {
    if (body) points = move_points(points, body, arena);
    if (points.count) document = points_write(points, token_row(locals), &writer->blob);
  }
  arena_release(arena, mark);
  return document;
}

static uint32_t moved_instruction(const IlBody *body, uint32_t offset) {
  uint32_t moved = body ? il_offset_find(body, offset).new_offset : offset;
  return body && moved >= body->code.size ? IL_GONE : moved;
}

// The catch handler's offset plus one, then for each await: where it yields, where it resumes, and in which method.
static void move_async_steps(SymbolWriter *writer, Cursor *cursor, const IlBody *body) {
  uint32_t handler = cursor_u32(cursor);
  buffer_u32(&writer->blob, handler ? moved_instruction(body, handler - 1) + 1 : 0);
  while (cursor_left(cursor)) {
    uint32_t yield = moved_instruction(body, cursor_u32(cursor)), resume = moved_instruction(body, cursor_u32(cursor));
    Token method =
        layout_find(&writer->emitter->layout, token_make(TABLE_METHOD, token_row(cursor_compressed(cursor))));
    if (yield == IL_GONE || resume == IL_GONE || !method) continue;
    buffer_u32(&writer->blob, yield);
    buffer_u32(&writer->blob, resume);
    buffer_compressed(&writer->blob, token_row(method));
  }
}

// A start and a length for each hoisted variable. Their places in the list name them, so none is left out.
static void move_hoisted_scopes(SymbolWriter *writer, Cursor *cursor, const IlBody *body) {
  while (cursor_left(cursor)) {
    uint32_t old_start = cursor_u32(cursor), old_end = old_start + cursor_u32(cursor);
    uint32_t start = il_offset_find(body, old_start).boundary, end = il_offset_find(body, old_end).boundary;
    buffer_u32(&writer->blob, end > start ? start : 0);
    buffer_u32(&writer->blob, end > start ? end - start : 0);
  }
}

typedef struct {
  uint32_t first;
  uint16_t second, third;
  uint64_t rest;
} Kind;

// The Portable PDB specification, "Language Specific Custom Debug Information Records".
static const Kind local_slot_map = {0x755F52A8, 0x91C5, 0x45BE, 0xB4B8209571E552BD};
static const Kind async_steps = {0x54FD2AC5, 0xE925, 0x401A, 0x9C2AF94F171072F8};
static const Kind hoisted_scopes = {0x6DA9A61E, 0xF8C7, 0x4874, 0xBE6268BC5630DF71};

static bool is_kind(Bytes guid, Kind kind) {
  return guid.data && load_u32(guid.data) == kind.first && load_u16(guid.data + 4) == kind.second &&
         load_u16(guid.data + 6) == kind.third && __builtin_bswap64(load_u64(guid.data + 8)) == kind.rest;
}

bool symbols_custom_information(SymbolWriter *writer, Token row) {
  Token parent = module_token(writer->old, DEBUGINFO_PARENT, row);
  const IlBody *body = token_table(parent) == TABLE_METHOD ? plan_body(writer->emitter->plan, parent) : NULL;
  Bytes kind = module_guid(writer->old, DEBUGINFO_KIND, row);
  Cursor cursor = cursor_over(module_blob(writer->old, DEBUGINFO_VALUE, row));
  bool is_slot_map = is_kind(kind, local_slot_map);
  if (token_table(parent) == TABLE_METHOD && il_is_written_anew(writer->emitter->plan, parent)) return false;
  if (body && is_slot_map && il_local_count(body) != body->slot_count) return false;
  if (is_kind(kind, async_steps))
    move_async_steps(writer, &cursor, body);
  else if (body && is_kind(kind, hoisted_scopes))
    move_hoisted_scopes(writer, &cursor, body);
  else
    buffer_append(&writer->blob, cursor_rest(&cursor));
  return well_formed(writer, cursor.at && !cursor.failed, row);
}
