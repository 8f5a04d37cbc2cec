// Rewrites a portable PDB's tables for the new tokens, offsets and local slots.
#include "emit/symbols.h"

#include "base/cursor.h"
#include "metadata/streams.h"
#include "os/hash.h"

Token symbols_token(SymbolWriter *writer, Token token) {
  Layout *layout = &writer->emitter->layout;
  // After a sweep, a reference that only the PDB uses may name what is gone from another assembly.
  bool may_add = !writer->emitter->plan->drops_unused_assembly_refs && layout_can_name(layout, token);
  return may_add ? layout_token(layout, token) : layout_find(layout, token);
}

static uint32_t take_blob(SymbolWriter *writer) {
  uint32_t offset = blob_heap_add(&writer->streams.blobs, buffer_view(&writer->blob));
  writer->blob.size = 0;
  return offset;
}

static uint32_t copy_guid(SymbolWriter *writer, Column column, Token row) {
  return streams_add_guid(&writer->streams, module_guid(writer->old, column, row));
}

static void add_row(SymbolWriter *writer, Token old_row, const uint32_t *cells) {
  uint32_t table = token_table(old_row);
  writer->new_rows[table][token_row(old_row)] = streams_add_row(&writer->streams, table, cells);
}

// Documents and import scopes keep their numbers.
static void write_documents_and_imports(SymbolWriter *writer) {
  FOR_EACH_ROW (document, module_rows(writer->old, TABLE_DOCUMENT)) {
    uint32_t cells[4];
    symbols_document_name(writer, document);
    cells[0] = take_blob(writer);
    cells[1] = copy_guid(writer, DOCUMENT_HASH_ALGORITHM, document);
    cells[2] = blob_heap_add(&writer->streams.blobs, module_blob(writer->old, DOCUMENT_HASH, document));
    cells[3] = copy_guid(writer, DOCUMENT_LANGUAGE, document);
    add_row(writer, document, cells);
  }
  FOR_EACH_ROW (scope, module_rows(writer->old, TABLE_IMPORTSCOPE)) {
    symbols_imports(writer, scope);
    add_row(writer, scope, (uint32_t[]){module_cell(writer->old, IMPORTSCOPE_PARENT, scope), take_blob(writer)});
  }
}

static void write_scope(SymbolWriter *writer, Token scope, uint32_t method_row, const IlBody *body) {
  const Module *old = writer->old;
  uint32_t start = module_cell(old, LOCALSCOPE_START, scope), end = start + module_cell(old, LOCALSCOPE_LENGTH, scope);
  if (body) {
    start = il_offset_find(body, start).boundary;
    end = il_offset_find(body, end).boundary;
    if (end <= start) return;
  }
  add_row(writer, scope,
          (uint32_t[]){method_row, module_cell(old, LOCALSCOPE_IMPORTS, scope),
                       streams_row_count(&writer->streams, TABLE_LOCALVARIABLE) + 1,
                       streams_row_count(&writer->streams, TABLE_LOCALCONSTANT) + 1, start, end - start});
  FOR_EACH_ROW (variable, module_members(old, LOCALSCOPE_VARIABLES, scope)) {
    uint32_t slot = module_cell(old, LOCALVARIABLE_SLOT, variable);
    if (body) slot = slot < body->slot_count ? body->slots[slot] : IL_GONE;
    uint32_t cells[] = {module_cell(old, LOCALVARIABLE_FLAGS, variable), slot,
                        module_cell(old, LOCALVARIABLE_NAME, variable)};
    if (slot != IL_GONE) add_row(writer, variable, cells);
  }
  FOR_EACH_ROW (constant, module_members(old, LOCALSCOPE_CONSTANTS, scope)) {
    if (symbols_constant(writer, constant))
      add_row(writer, constant, (uint32_t[]){module_cell(old, LOCALCONSTANT_NAME, constant), take_blob(writer)});
    writer->blob.size = 0;
  }
}

static void write_method(SymbolWriter *writer, Token method, uint32_t row) {
  Emitter *emitter = writer->emitter;
  const IlBody *body = plan_body(emitter->plan, method);
  bool has_source = !il_is_written_anew(emitter->plan, method);
  uint32_t document = has_source ? symbols_points(writer, method, emitter->method_locals[row - 1]) : 0;
  if (writer->old->row_counts[TABLE_METHODDEBUG])
    streams_add_row(&writer->streams, TABLE_METHODDEBUG, (uint32_t[]){document, take_blob(writer)});
  if (!has_source) return;
  FOR_EACH_ROW (scope, module_rows_of(writer->old, LOCALSCOPE_METHOD, method)) write_scope(writer, scope, row, body);
  Token machine = rows_first(module_rows_of(writer->old, STATEMACHINE_MOVE_NEXT, method));
  Token kickoff = layout_find(&emitter->layout, module_token(writer->old, STATEMACHINE_KICKOFF, machine));
  if (kickoff) streams_add_row(&writer->streams, TABLE_STATEMACHINE, (uint32_t[]){row, token_row(kickoff)});
}

static Token new_parent(SymbolWriter *writer, Token parent) {
  uint32_t table = token_table(parent);
  if (table < TABLE_DOCUMENT) return layout_find(&writer->emitter->layout, parent);
  uint32_t row = writer->new_rows[table][token_row(parent)];
  return row ? token_make(table, row) : 0;
}

static void write_custom_information(SymbolWriter *writer) {
  VECTOR(uint64_t) rows = {0};
  FOR_EACH_ROW (row, module_rows(writer->old, TABLE_DEBUGINFO)) {
    Token parent = new_parent(writer, module_token(writer->old, DEBUGINFO_PARENT, row));
    if (parent) VECTOR_PUSH(rows, (uint64_t)coding_encode(CODING_HAS_DEBUG_INFO, parent) << 32 | row);
  }
  VECTOR_SORT(rows, compare_u64);
  FOR_EACH (entry, rows) {
    Token row = (Token)*entry;
    if (symbols_custom_information(writer, row))
      add_row(writer, row,
              (uint32_t[]){(uint32_t)(*entry >> 32), copy_guid(writer, DEBUGINFO_KIND, row), take_blob(writer)});
    writer->blob.size = 0;
  }
  VECTOR_FREE(rows);
}

// The id is zero while the content is hashed, which makes the same hash the PDB's checksum.
static void write_file(SymbolWriter *writer, Symbols *symbols) {
  Layout *layout = &writer->emitter->layout;
  Cursor old_stream = cursor_over(bytes_from(writer->old->pdb_stream, PDB_ID_SIZE));
  uint32_t counts[TABLE_COUNT] = {0};
  uint64_t present = 0;
  for (uint32_t table = 0; table < TABLE_DOCUMENT; table++) {
    counts[table] = layout->old_rows[table].count;
    if (counts[table]) present |= UINT64_C(1) << table;
  }
  Buffer *stream = &writer->blob;
  buffer_zeros(stream, PDB_ID_SIZE);
  buffer_u32(stream, layout_find(layout, cursor_u32(&old_stream)));
  buffer_u64(stream, present);
  for (uint32_t table = 0; table < TABLE_DOCUMENT; table++)
    if (counts[table]) buffer_u32(stream, counts[table]);
  size_t id = streams_write(&writer->streams, (MetadataRoot){writer->old->version, buffer_view(stream), counts, NULL},
                            &symbols->bytes);
  hash_sha256(buffer_view(&symbols->bytes), symbols->checksum);
  content_id(symbols->checksum, symbols->id, symbols->id + GUID_SIZE);
  memcpy(symbols->bytes.data + id, symbols->id, sizeof symbols->id);
}

bool symbols_write(Emitter *emitter, const Pdb *pdb, Symbols *symbols, Error *warning) {
  SymbolWriter writer = {.emitter = emitter, .pdb = pdb, .old = pdb->tables};
  string_heap_init(&writer.streams.strings, writer.old->strings, (Bytes){0});
  for (uint32_t table = TABLE_DOCUMENT; table < TABLE_COUNT; table++)
    writer.new_rows[table] = ARENA_NEW(emitter->arena, uint32_t, writer.old->row_counts[table] + 1);
  write_documents_and_imports(&writer);
  const U32Vector *methods = &emitter->layout.old_rows[TABLE_METHOD];
  for (uint32_t i = 0; i < methods->count; i++)
    write_method(&writer, token_make(TABLE_METHOD, methods->items[i]), i + 1);
  write_custom_information(&writer);
  rows_translate(emitter);
  if (writer.malformed)
    error_set(warning, writer.old->path, module_offset_of(writer.old, writer.malformed),
              "the PDB's %s row %u is malformed", schema_table_name(token_table(writer.malformed)),
              token_row(writer.malformed));
  else
    write_file(&writer, symbols);
  streams_free(&writer.streams);
  buffer_free(&writer.blob);
  return !writer.malformed;
}
