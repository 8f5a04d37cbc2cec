// The layout is that of ECMA-335 II.24.2.
#include "emit/streams.h"

#include "metadata/streams.h"

typedef struct {
  const char *name;
  Bytes bytes; // null for the table stream, which is written in place
  size_t header;
} Stream;

uint32_t streams_row_count(const Streams *streams, Table table) { return streams->row_counts[table]; }

uint32_t *streams_add_rows(Streams *streams, Table table, uint32_t count) {
  ColumnRange columns = schema_columns(table);
  streams->row_counts[table] += count;
  return (uint32_t *)buffer_extend(&streams->cells[table],
                                   (size_t)count * (columns.end - columns.first) * sizeof(uint32_t));
}

uint32_t streams_add_row(Streams *streams, Table table, const uint32_t *cells) {
  ColumnRange columns = schema_columns(table);
  memcpy(streams_add_rows(streams, table, 1), cells, (columns.end - columns.first) * sizeof *cells);
  for (Column column = columns.first; column < columns.end; column++)
    if (column_schemas[column].kind == CELL_STRING) string_heap_use(&streams->strings, cells[column - columns.first]);
  return streams->row_counts[table];
}

uint32_t streams_add_guid(Streams *streams, Bytes guid) {
  enum { RECENT = 32 }; // a PDB repeats a few kinds and languages
  if (!guid.size) return 0;
  uint32_t count = (uint32_t)(streams->guids.size / GUID_SIZE);
  for (uint32_t i = count > RECENT ? count - RECENT : 0; i < count; i++)
    if (memcmp(streams->guids.data + (size_t)i * GUID_SIZE, guid.data, GUID_SIZE) == 0) return i + 1;
  buffer_append(&streams->guids, guid);
  return count + 1;
}

typedef struct {
  Streams *streams;
  uint32_t counts[TABLE_COUNT], wide_heaps;
  uint8_t *out;
} TableWriter;

static uint32_t stride_of(const TableWriter *writer, Table table) {
  ColumnRange columns = schema_columns(table);
  uint32_t stride = 0;
  for (Column column = columns.first; column < columns.end; column++)
    stride += schema_width(column, writer->counts, writer->wide_heaps);
  return stride;
}

static void write_rows(const TableWriter *writer, Table table, size_t first, size_t end) {
  const Streams *streams = writer->streams;
  ColumnRange columns = schema_columns(table);
  uint32_t count = columns.end - columns.first, stride = streams->places[table].stride;
  uint8_t *start = writer->out + streams->places[table].offset;
  for (uint32_t i = 0, width; i < count; i++, start += width) {
    width = schema_width(columns.first + i, writer->counts, writer->wide_heaps);
    bool is_string = column_schemas[columns.first + i].kind == CELL_STRING;
    const uint32_t *cell = (const uint32_t *)streams->cells[table].data + i;
    for (size_t row = first; row < end; row++) {
      uint32_t value = is_string ? string_heap_offset(&streams->strings, cell[row * count]) : cell[row * count];
      if (width == 2)
        store_u16(start + row * stride, (uint16_t)value);
      else
        store_u32(start + row * stride, value);
    }
  }
}

static void *write_half(const TableWriter *writer, size_t half) {
  for (uint32_t table = 0; table < TABLE_COUNT; table++) {
    size_t count = streams_row_count(writer->streams, table);
    if (count) write_rows(writer, table, count * half / 2, count * (half + 1) / 2);
  }
  return NULL;
}

static void *write_first_half(void *writer) { return write_half(writer, 0); }
static void *write_second_half(void *writer) { return write_half(writer, 1); }

// PropertyMap and EventMap have keys, but no order that the format knows of.
static uint64_t sorted_tables(bool is_pdb) {
  uint64_t sorted = 0;
  for (uint32_t table = 0; table < TABLE_COUNT; table++)
    if (schema_key(table) != COLUMN_COUNT && table != TABLE_PROPERTYMAP && table != TABLE_EVENTMAP &&
        (table >= TABLE_DOCUMENT) == is_pdb)
      sorted |= UINT64_C(1) << table;
  return sorted;
}

static void write_tables(Streams *streams, MetadataRoot root, Buffer *out) {
  enum { MAJOR_VERSION = 2 };
  TableWriter writer = {.streams = streams};
  const uint32_t *outside_counts = root.outside_counts;
  uint32_t *counts = writer.counts;
  uint64_t present = 0;
  for (uint32_t table = 0; table < TABLE_COUNT; table++) {
    counts[table] = streams_row_count(streams, table);
    if (counts[table]) present |= UINT64_C(1) << table;
    if (outside_counts && table < TABLE_DOCUMENT) counts[table] = outside_counts[table];
  }
  writer.wide_heaps = (streams->strings.bytes.size > UINT16_MAX ? WIDE_STRINGS : 0) |
                      (streams->guids.size > UINT16_MAX ? WIDE_GUIDS : 0) |
                      (streams->blobs.bytes.size > UINT16_MAX ? WIDE_BLOBS : 0);
  buffer_u32(out, 0);
  buffer_u16(out, MAJOR_VERSION);
  buffer_u8(out, writer.wide_heaps);
  buffer_u8(out, 1);
  buffer_u64(out, present);
  buffer_u64(out, sorted_tables(outside_counts != NULL));
  for (uint32_t table = 0; table < TABLE_COUNT; table++)
    if (present >> table & 1) buffer_u32(out, counts[table]);
  for (uint32_t table = 0; table < TABLE_COUNT; table++) {
    if (!(present >> table & 1)) continue;
    streams->places[table] = (TablePlace){out->size, stride_of(&writer, table)};
    buffer_extend(out, (size_t)streams->places[table].stride * counts[table]);
  }
  writer.out = out->data;
  pool_both(root.pool, write_first_half, write_second_half, &writer);
  buffer_u8(out, 0);
}

static Bytes heap_bytes(BlobHeap *heap) {
  if (!heap->bytes.size) buffer_u8(&heap->bytes, 0);
  return buffer_view(&heap->bytes);
}

static void write_root(Bytes version, Stream *list, uint32_t count, Buffer *out) {
  buffer_u32(out, METADATA_MAGIC);
  buffer_u32(out, 0x00010001); // version 1.1
  buffer_u32(out, 0);
  buffer_u32(out, (uint32_t)align_up(version.size + 1, 4));
  buffer_append(out, version);
  buffer_u8(out, 0);
  buffer_align(out, 4);
  buffer_u16(out, 0);
  buffer_u16(out, count);
  for (Stream *stream = list; stream < list + count; stream++) {
    stream->header = out->size;
    buffer_u64(out, 0);
    buffer_append_text(out, stream->name);
    buffer_u8(out, 0);
    buffer_align(out, 4);
  }
}

size_t streams_write(Streams *streams, MetadataRoot root, Buffer *out) {
  string_heap_build(&streams->strings);
  Stream all[] = {
      {"#Pdb", root.pdb_stream, 0},
      {"#~", {0}, 0},
      {"#Strings", buffer_view(&streams->strings.bytes), 0},
      {"#US", heap_bytes(&streams->user_strings), 0},
      {"#GUID", {(const uint8_t *)buffer_text(&streams->guids), streams->guids.size}, 0},
      {"#Blob", heap_bytes(&streams->blobs), 0},
  };
  Stream *list = root.pdb_stream.data ? all : all + 1, *end = all + COUNT_OF(all);
  size_t start = out->size, identity = 0;
  write_root(root.version, list, (uint32_t)(end - list), out);
  for (const Stream *stream = list; stream < end; stream++) {
    size_t offset = out->size;
    if (!identity && (stream == all || strcmp(stream->name, "#GUID") == 0)) identity = offset;
    if (stream->bytes.data)
      buffer_append(out, stream->bytes);
    else
      write_tables(streams, root, out);
    buffer_align(out, 4);
    store_u32(out->data + stream->header, (uint32_t)(offset - start));
    store_u32(out->data + stream->header + 4, (uint32_t)(out->size - offset));
  }
  return identity;
}

void streams_free(Streams *streams) {
  for (uint32_t table = 0; table < TABLE_COUNT; table++) buffer_free(&streams->cells[table]);
  string_heap_free(&streams->strings);
  blob_heap_free(&streams->blobs);
  blob_heap_free(&streams->user_strings);
  buffer_free(&streams->guids);
}
