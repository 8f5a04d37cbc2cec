// Turns the plan's rows into the cells of the new tables: tokens renumbered, blobs moved to the new heap.
#include "emit/emitter.h"

#include "base/prefetch.h"
#include "metadata/signature.h"

enum { BLOB_AHEAD = 8 };

static Token map_token(void *layout, Token token) { return layout_token(layout, token); }

static bool add_signature(Emitter *emitter, Bytes signature, bool is_type, uint32_t *offset) {
  emitter->scratch.size = 0;
  if (!signature_translate(signature, is_type, map_token, &emitter->layout, &emitter->scratch)) return false;
  *offset = blob_heap_add(&emitter->streams.blobs, buffer_view(&emitter->scratch));
  return true;
}

static uint32_t translate_blob(Emitter *emitter, Column column, Token token, uint32_t old_offset) {
  CellKind kind = column_schemas[column].kind;
  uint32_t key = old_offset << 2 | (kind - CELL_BLOB), offset = 0;
  RememberedBlob *remembered = &emitter->remembered[hash_mix(key) & emitter->remembered_mask];
  if (remembered->old_key == key || !old_offset) return old_offset ? remembered->new_offset : 0;
  Bytes blob = plan_blob(emitter->plan, old_offset);
  if (blob.data && kind == CELL_BLOB)
    offset = blob_heap_add(&emitter->streams.blobs, blob);
  else if (!add_signature(emitter, blob, kind == CELL_TYPE, &offset))
    error_set(emitter->error, emitter->module->path, module_offset_of(emitter->module, token),
              "%s row %u is corrupt: its %s is malformed", schema_table_name(token_table(token)), token_row(token),
              column_schemas[column].name);
  if (old_offset <= COMPRESSED_MAX) *remembered = (RememberedBlob){key, offset};
  return offset;
}

static uint32_t translate_cell(Emitter *emitter, Column column, Token token) {
  const ColumnSchema *schema = &column_schemas[column];
  uint32_t value = plan_cell(emitter->plan, column, token);
  switch (schema->kind) {
  case CELL_STRING: string_heap_use(&emitter->streams.strings, value); return value;
  case CELL_GUID: return column == MODULE_MVID; // the others belong to edit-and-continue
  case CELL_BLOB:
  case CELL_SIGNATURE:
  case CELL_TYPE: return translate_blob(emitter, column, token, value);
  case CELL_INDEX: return token_row(layout_token(&emitter->layout, value));
  case CELL_CODED: return coding_encode(schema->target, layout_token(&emitter->layout, value));
  default: return value;
  }
}

// A column at a time, so that each loop does one kind of work.
static bool translate_table(Emitter *emitter, Table table) {
  const U32Vector *old_rows = &emitter->layout.old_rows[table];
  uint32_t first = streams_row_count(&emitter->streams, table), end = old_rows->count;
  if (first == end) return false;
  ColumnRange columns = schema_columns(table);
  uint32_t *cells = streams_add_rows(&emitter->streams, table, end - first);
  for (Column column = columns.first; column < columns.end; column++) {
    const uint32_t *starts = column_schemas[column].kind == CELL_LIST
                                 ? emitter->layout.list_starts[column_schemas[column].target].items
                                 : NULL;
    bool is_blob = column_schemas[column].kind >= CELL_BLOB && column_schemas[column].kind <= CELL_TYPE;
    uint32_t *cell = cells + (column - columns.first);
    for (uint32_t index = first; index < end; index++, cell += columns.end - columns.first) {
      uint32_t row = old_rows->items[index];
      if (is_blob && end - index > BLOB_AHEAD)
        prefetch(emitter->module->blobs.data +
                 module_cell(emitter->module, column, old_rows->items[index + BLOB_AHEAD]));
      *cell = starts ? starts[index]
              : row  ? translate_cell(emitter, column, token_make(table, row))
                     : emitter->local_blobs.items[index];
    }
  }
  return true;
}

void rows_translate(Emitter *emitter) {
  for (bool more = true; more;) {
    more = false;
    for (uint32_t table = TABLE_COUNT; table--;) more |= translate_table(emitter, table);
  }
}

// Each is its table's first column.
static void place(Emitter *emitter, Table table, const uint32_t *values) {
  ColumnRange columns = schema_columns(table);
  uint32_t *cells = (uint32_t *)emitter->streams.cells[table].data;
  for (size_t i = 0; i < streams_row_count(&emitter->streams, table); i++)
    cells[i * (columns.end - columns.first)] = values[i];
}

void rows_place(Emitter *emitter) {
  place(emitter, TABLE_METHOD, emitter->method_rvas);
  place(emitter, TABLE_FIELDRVA, emitter->field_rvas);
  place(emitter, TABLE_RESOURCE, emitter->resource_offsets);
}

Token rows_add_locals(Emitter *emitter, Bytes signature) {
  uint32_t offset;
  if (!add_signature(emitter, signature, false, &offset)) return 0;
  uint64_t *row = map_at(&emitter->local_signatures, offset);
  if (!*row) {
    U32Vector *old_rows = &emitter->layout.old_rows[TABLE_STANDALONESIG];
    VECTOR_PUSH(*old_rows, 0);
    while (emitter->local_blobs.count < old_rows->count) VECTOR_PUSH(emitter->local_blobs, offset);
    *row = old_rows->count;
  }
  return token_make(TABLE_STANDALONESIG, (uint32_t)*row);
}
