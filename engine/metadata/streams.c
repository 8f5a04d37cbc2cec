// The metadata root, its streams and the table stream's header (ECMA-335 II.24.2).
#include "metadata/streams.h"

#include "base/cursor.h"

enum { HEAP_EXTRA_DATA = 0x40, TABLE_BITS = 64 };

static bool malformed(const Module *module, const void *at, const char *cause, Error *error) {
  return error_at(error, module->path, pe_offset_of(&module->image, at), "%s", cause);
}

static bool read_row_counts(const Module *module, Cursor *cursor, uint64_t present, uint32_t *counts, Error *error) {
  for (uint32_t table = 0; table < TABLE_BITS; table++) {
    if (!(present >> table & 1)) continue;
    const uint8_t *at = cursor->at;
    uint32_t count = cursor_u32(cursor);
    if (!schema_table_name(table)) return malformed(module, at, "the metadata has a table of an unknown kind", error);
    if (count > TOKEN_MAX_ROW) return malformed(module, at, "a table has more than 16,777,215 rows", error);
    counts[table] = count;
  }
  return !cursor->failed || malformed(module, cursor->at, "the table stream ends inside its header", error);
}

// A PDB's columns point into its assembly's tables, whose sizes it repeats in the #Pdb stream.
static bool read_outside_counts(Module *module, Error *error) {
  if (!module->pdb_stream.data) return true;
  Cursor cursor = cursor_over(module->pdb_stream);
  cursor_skip(&cursor, PDB_ID_SIZE + sizeof(Token));
  return read_row_counts(module, &cursor, cursor_u64(&cursor), module->row_counts, error);
}

static void view_table(Module *module, uint32_t table, Cursor *cursor, uint32_t wide_heaps, bool all_wide) {
  ColumnRange range = schema_columns(table);
  uint32_t stride = 0, rows = module->row_counts[table];
  for (Column column = range.first; column < range.end; column++) {
    bool widened = all_wide && column_schemas[column].kind != CELL_U16;
    module->columns[column].width = (uint16_t)(widened ? 4 : schema_width(column, module->row_counts, wide_heaps));
    stride += module->columns[column].width;
  }
  const uint8_t *cell = cursor_bytes(cursor, (size_t)rows * stride).data;
  for (Column column = range.first; cell && column < range.end; cell += module->columns[column++].width)
    module->columns[column] = (ColumnView){cell, rows, (uint16_t)stride, module->columns[column].width};
}

static bool read_tables(Module *module, Bytes stream, Error *error) {
  Cursor cursor = cursor_over(stream);
  cursor_skip(&cursor, 6); // reserved, and the version
  uint32_t heaps = cursor_u8(&cursor);
  cursor_u8(&cursor);
  uint64_t present = cursor_u64(&cursor);
  cursor_u64(&cursor); // which tables claim to be sorted: we look for ourselves
  if (!read_outside_counts(module, error) || !read_row_counts(module, &cursor, present, module->row_counts, error))
    return false;
  if (heaps & HEAP_EXTRA_DATA) cursor_u32(&cursor);
  for (uint32_t table = 0; table < TABLE_COUNT; table++) {
    if (present >> table & 1) view_table(module, table, &cursor, heaps, module->is_delta);
    if (cursor.failed)
      return error_at(error, module->path, pe_offset_of(&module->image, stream.data),
                      "the %s table runs past the end of its stream", schema_table_name(table));
  }
  return true;
}

static void assign_stream(Module *module, Bytes name, Bytes stream, Bytes *tables) {
  if (bytes_are(name, "#~") || bytes_are(name, "#-")) *tables = stream;
  if (bytes_are(name, "#Strings") && stream.size) module->strings = stream;
  if (bytes_are(name, "#Blob") && stream.size) module->blobs = stream;
  if (bytes_are(name, "#GUID")) module->guids = stream;
  if (bytes_are(name, "#US") && stream.size) module->user_strings = stream;
  if (bytes_are(name, "#Pdb")) module->pdb_stream = stream;
  if (bytes_are(name, "#JTD")) module->is_delta = true;
}

bool streams_read(Module *module, Error *error) {
  Bytes root = module->metadata, tables = {0};
  Cursor cursor = cursor_over(root);
  if (cursor_u32(&cursor) != METADATA_MAGIC)
    return malformed(module, root.data, "the metadata does not start with \"BSJB\"", error);
  cursor_skip(&cursor, 8); // version and reserved
  module->version = cursor_bytes(&cursor, cursor_u32(&cursor));
  cursor_u16(&cursor); // flags
  for (uint32_t left = cursor_u16(&cursor); left && !cursor.failed; left--) {
    const uint8_t *header = cursor.at;
    uint32_t offset = cursor_u32(&cursor), size = cursor_u32(&cursor);
    Bytes name = cursor_text(&cursor), stream = bytes_slice(root, offset, size);
    cursor_skip(&cursor, 3 - name.size % 4);
    if (!stream.data) return malformed(module, header, "a metadata stream lies outside the metadata", error);
    assign_stream(module, name, stream, &tables);
  }
  if (cursor.failed) return malformed(module, root.data, "the metadata ends inside its header", error);
  if (!tables.data) return malformed(module, root.data, "the metadata has no table stream", error);
  if (module->strings.data[module->strings.size - 1] || module->strings.data[0])
    return malformed(module, module->strings.data, "the #Strings heap does not start and end with a NUL", error);
  module->version.size = module->version.size ? strnlen((const char *)module->version.data, module->version.size) : 0;
  return read_tables(module, tables, error);
}
