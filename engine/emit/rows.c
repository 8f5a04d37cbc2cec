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
              "%s row %u is corrupt: its %s is malformed, or nests deeper than the limit of 256",
              schema_table_name(token_table(token)), token_row(token), column_schemas[column].name);
  if (old_offset <= COMPRESSED_MAX) *remembered = (RememberedBlob){key, offset};
  return offset;
}

// One column of some rows of the new table.
typedef struct {
  Column column;
  uint32_t first, end; // among the table's old rows
  uint32_t *cells, stride;
} Strip;

#define FOR_EACH_CELL(cell, strip)                                                                                     \
  for (uint32_t *cell = (strip).cells, left = (strip).end - (strip).first; left; left--, cell += (strip).stride)

// Leaves each cell in the form of plan_cell.
static void read_cells(const Emitter *emitter, Strip strip) {
  const ColumnSchema schema = column_schemas[strip.column];
  const ColumnView view = emitter->module->columns[strip.column];
  const uint32_t *row = emitter->layout.old_rows[schema.table].items + strip.first;
  uint32_t unchanged_rows = emitter->plan->column_changed[strip.column] ? 0 : view.rows;
  FOR_EACH_CELL (cell, strip) {
    uint32_t index = *row++ - 1;
    *cell = index < unchanged_rows ? cell_value(&schema, view_cell(&view, index))
                                   : plan_cell(emitter->plan, strip.column, token_make(schema.table, index + 1));
  }
}

static void translate_blobs(Emitter *emitter, Strip strip) {
  Table table = column_schemas[strip.column].table;
  uint32_t index = strip.first;
  FOR_EACH_CELL (cell, strip) {
    if (strip.end - index > BLOB_AHEAD) prefetch(emitter->module->blobs.data + cell[(size_t)BLOB_AHEAD * strip.stride]);
    uint32_t row = emitter->layout.old_rows[table].items[index];
    *cell =
        row ? translate_blob(emitter, strip.column, token_make(table, row), *cell) : emitter->local_blobs.items[index];
    index++;
  }
}

static void translate_coded(Layout *layout, Strip strip) {
  const CodingSchema *coding = &coding_schemas[column_schemas[strip.column].target];
  uint8_t tags[UINT8_MAX + 1] = {0};
  for (uint32_t tag = 0; tag < coding->count; tag++) tags[(uint8_t)coding->tables[tag]] = (uint8_t)tag;
  FOR_EACH_CELL (cell, strip) {
    Token token = layout_token(layout, *cell);
    *cell = token ? token_row(token) << coding->bits | tags[token_table(token)] : 0;
  }
}

static void translate_strip(Emitter *emitter, Strip strip) {
  const ColumnSchema *schema = &column_schemas[strip.column];
  Layout *layout = &emitter->layout;
  if (schema->kind == CELL_LIST) {
    const uint32_t *start = layout->list_starts[schema->target].items + strip.first;
    FOR_EACH_CELL (cell, strip) *cell = *start++;
    return;
  }
  read_cells(emitter, strip);
  switch (schema->kind) {
  case CELL_STRING:
    FOR_EACH_CELL (cell, strip) string_heap_use(&emitter->streams.strings, *cell);
    break;
  // The other GUIDs belong to edit-and-continue.
  case CELL_GUID:
    FOR_EACH_CELL (cell, strip) *cell = strip.column == MODULE_MVID;
    break;
  case CELL_BLOB:
  case CELL_SIGNATURE:
  case CELL_TYPE: translate_blobs(emitter, strip); break;
  case CELL_INDEX:
    FOR_EACH_CELL (cell, strip) *cell = token_row(layout_token(layout, *cell));
    break;
  case CELL_CODED: translate_coded(layout, strip); break;
  default: break;
  }
}

// A column at a time, so that each loop does one kind of work.
static bool translate_table(Emitter *emitter, Table table) {
  uint32_t first = streams_row_count(&emitter->streams, table), end = emitter->layout.old_rows[table].count;
  if (first == end) return false;
  ColumnRange columns = schema_columns(table);
  uint32_t *cells = streams_add_rows(&emitter->streams, table, end - first);
  for (Column column = columns.first; column < columns.end; column++)
    translate_strip(emitter, (Strip){column, first, end, cells++, columns.end - columns.first});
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
