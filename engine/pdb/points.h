// Sequence points: which source span each run of IL came from. Decoded points live in the caller's arena.
#pragma once

#include "pdb/pdb.h"

// A hidden point has no span: its `line_count` and `column_count` are zero.
typedef struct {
  uint32_t offset, document;
  uint32_t line, column, line_count;
  int32_t column_count;
} SequencePoint;

typedef struct {
  SequencePoint *items;
  uint32_t count;
} SequencePoints;

static inline bool point_is_hidden(const SequencePoint *point) { return !point->line_count && !point->column_count; }

// False when the blob is malformed.
bool points_read(const Pdb *pdb, Token method, Arena *arena, SequencePoints *points);
// Appends the blob, and gives the value of the row's Document column. There must be a point.
uint32_t points_write(SequencePoints points, uint32_t local_signature_row, Buffer *blob);
// The last visible point at or before an offset, else the first visible one, else null.
const SequencePoint *points_find(SequencePoints points, uint32_t offset);
