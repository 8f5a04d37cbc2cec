// Tokens, and the shape of the metadata tables as tables.def gives it. Everything here is constant.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A table number above a 24-bit row. Row 0 of any table is nil; the engine writes nil as 0.
typedef uint32_t Token;

enum { TOKEN_MAX_ROW = 0xFFFFFF, TOKEN_USER_STRING = 0x70 };

static inline Token token_make(uint32_t table, uint32_t row) { return table << 24 | row; }
static inline uint32_t token_table(Token token) { return token >> 24; }
static inline uint32_t token_row(Token token) { return token & TOKEN_MAX_ROW; }

typedef enum {
#define TABLE(id, number, name) TABLE_##id = (number),
#define COLUMN(table, id, kind, target)
#define KEY COLUMN
#include "metadata/tables.def"
  TABLE_COUNT,
  TABLE_NONE = 0xFF,
} Table;

// Column names carry their table, as in TYPEDEF_FLAGS.
typedef enum {
#define TABLE(id, number, name)
#define COLUMN(table, id, kind, target) table##_##id,
#define KEY COLUMN
#include "metadata/tables.def"
  COLUMN_COUNT,
} Column;

enum { TABLE_MAX_COLUMNS = 9 };

// A SIGNATURE is a blob that starts with a calling convention, and a TYPE is a blob that holds one type.
typedef enum {
  CELL_U16,
  CELL_U32,
  CELL_STRING,
  CELL_GUID,
  CELL_BLOB,
  CELL_SIGNATURE,
  CELL_TYPE,
  CELL_INDEX,
  CELL_LIST,
  CELL_CODED,
} CellKind;

// ECMA-335 II.24.2.6
typedef enum {
  CODING_TYPE_DEF_OR_REF,
  CODING_HAS_CONSTANT,
  CODING_HAS_ATTRIBUTE,
  CODING_HAS_MARSHAL,
  CODING_HAS_SECURITY,
  CODING_MEMBER_REF_PARENT,
  CODING_HAS_SEMANTICS,
  CODING_METHOD_DEF_OR_REF,
  CODING_MEMBER_FORWARDED,
  CODING_IMPLEMENTATION,
  CODING_ATTRIBUTE_TYPE,
  CODING_RESOLUTION_SCOPE,
  CODING_TYPE_OR_METHOD_DEF,
  CODING_HAS_DEBUG_INFO,
  CODING_COUNT,
} Coding;

typedef struct {
  uint8_t bits, count;
  uint8_t tables[32];
} CodingSchema;

typedef struct {
  uint8_t table, kind, target;
  bool is_key;
  const char *name;
} ColumnSchema;

typedef struct {
  Column first, end;
} ColumnRange;

// The bits of the table stream's HeapSizes byte.
enum { WIDE_STRINGS = 1, WIDE_GUIDS = 2, WIDE_BLOBS = 4 };

extern const ColumnSchema column_schemas[COLUMN_COUNT];
extern const CodingSchema coding_schemas[CODING_COUNT];

// Null for a number that names no table.
const char *schema_table_name(uint32_t table);
ColumnRange schema_columns(uint32_t table);
// COLUMN_COUNT for a table without one.
Column schema_key(uint32_t table);
// The LIST column that owns a table's rows, or COLUMN_COUNT.
Column schema_list_of(uint32_t table);
// 2 or 4, given every table's row count.
uint32_t schema_width(Column column, const uint32_t *row_counts, uint32_t wide_heaps);
// UINT32_MAX when the coding has no place for the token's table.
uint32_t coding_encode(Coding coding, Token token);

// The tag must be in range, as it is for any cell of an open module.
static inline Token coding_decode(Coding coding, uint32_t value) {
  const CodingSchema *schema = &coding_schemas[coding];
  uint32_t row = value >> schema->bits;
  return row ? token_make(schema->tables[value & ((1U << schema->bits) - 1)], row) : 0;
}
