#include "pdb/points.h"

#include "base/cursor.h"

enum { SMALLEST_RECORD = 3 };

// Lines and columns are stored as differences from the visible point before, and whole in the first.
static void read_span(Cursor *cursor, SequencePoint *point, const SequencePoint **previous) {
  point->line_count = cursor_compressed(cursor);
  point->column_count = point->line_count ? cursor_compressed_signed(cursor) : (int32_t)cursor_compressed(cursor);
  if (point_is_hidden(point)) return;
  point->line = *previous ? (*previous)->line + (uint32_t)cursor_compressed_signed(cursor) : cursor_compressed(cursor);
  point->column =
      *previous ? (*previous)->column + (uint32_t)cursor_compressed_signed(cursor) : cursor_compressed(cursor);
  *previous = point;
}

bool points_read(const Pdb *pdb, Token method, Arena *arena, SequencePoints *points) {
  Bytes blob = module_blob(pdb->tables, METHODDEBUG_POINTS, method);
  *points = (SequencePoints){ARENA_UNSET(arena, SequencePoint, blob.size / SMALLEST_RECORD + 1), 0};
  if (!blob.size) return blob.data != NULL;
  Cursor cursor = cursor_over(blob);
  cursor_compressed(&cursor); // the local signature
  uint32_t document = module_cell(pdb->tables, METHODDEBUG_DOCUMENT, method), offset = 0;
  if (!document) document = cursor_compressed(&cursor);
  for (const SequencePoint *previous = NULL; cursor_left(&cursor);) {
    uint32_t step = cursor_compressed(&cursor);
    if (!step && points->count) {
      document = cursor_compressed(&cursor);
      continue;
    }
    offset += step;
    if (offset > COMPRESSED_MAX || document - 1 >= pdb->tables->row_counts[TABLE_DOCUMENT]) return false;
    SequencePoint *point = &points->items[points->count++];
    *point = (SequencePoint){.offset = offset, .document = document};
    read_span(&cursor, point, &previous);
  }
  return !cursor.failed;
}

static void write_span(Buffer *blob, const SequencePoint *point, const SequencePoint **previous) {
  buffer_compressed(blob, point->line_count);
  if (point->line_count)
    buffer_compressed_signed(blob, point->column_count);
  else
    buffer_compressed(blob, (uint32_t)point->column_count);
  if (point_is_hidden(point)) return;
  if (*previous) {
    buffer_compressed_signed(blob, (int32_t)(point->line - (*previous)->line));
    buffer_compressed_signed(blob, (int32_t)(point->column - (*previous)->column));
  } else {
    buffer_compressed(blob, point->line);
    buffer_compressed(blob, point->column);
  }
  *previous = point;
}

uint32_t points_write(SequencePoints points, uint32_t local_signature_row, Buffer *blob) {
  uint32_t document = points.items[0].document, only = document;
  for (uint32_t i = 1; i < points.count; i++)
    if (points.items[i].document != document) only = 0;
  buffer_compressed(blob, local_signature_row);
  if (!only) buffer_compressed(blob, document);
  const SequencePoint *previous = NULL;
  for (uint32_t i = 0; i < points.count; i++) {
    const SequencePoint *point = &points.items[i];
    if (point->document != document) {
      document = point->document;
      buffer_u8(blob, 0);
      buffer_compressed(blob, document);
    }
    buffer_compressed(blob, point->offset - (i ? point[-1].offset : 0));
    write_span(blob, point, &previous);
  }
  return only;
}

const SequencePoint *points_find(SequencePoints points, uint32_t offset) {
  const SequencePoint *found = NULL;
  for (uint32_t i = 0; i < points.count && (!found || points.items[i].offset <= offset); i++)
    if (!point_is_hidden(&points.items[i])) found = &points.items[i];
  return found;
}
