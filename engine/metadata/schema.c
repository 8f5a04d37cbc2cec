#include "metadata/schema.h"

#include <stddef.h>

const ColumnSchema column_schemas[COLUMN_COUNT] = {
#define TABLE(id, number, name)
#define COLUMN(table, id, kind, target) {TABLE_##table, CELL_##kind, target, false, #id},
#define KEY(table, id, kind, target) {TABLE_##table, CELL_##kind, target, true, #id},
#include "metadata/tables.def"
};

static const char *const table_names[TABLE_COUNT] = {
#define TABLE(id, number, name) [number] = (name),
#define COLUMN(table, id, kind, target)
#define KEY COLUMN
#include "metadata/tables.def"
};

// Each table's marker takes the value of its first column, because the next enumerator steps back by one.
enum {
#define TABLE(id, number, name) FIRST_OF_##id, BEFORE_##id = FIRST_OF_##id - 1,
#define COLUMN(table, id, kind, target) PLACE_OF_##table##_##id,
#define KEY COLUMN
#include "metadata/tables.def"
};

static const uint8_t first_columns[TABLE_COUNT] = {
#define TABLE(id, number, name) [number] = FIRST_OF_##id,
#define COLUMN(table, id, kind, target)
#define KEY COLUMN
#include "metadata/tables.def"
};

#define CODING(bits, ...)                                                                                              \
  {                                                                                                                    \
    bits, sizeof((uint8_t[]){__VA_ARGS__}), { __VA_ARGS__ }                                                            \
  }
#define ATTRIBUTE_PARENTS                                                                                              \
  TABLE_METHOD, TABLE_FIELD, TABLE_TYPEREF, TABLE_TYPEDEF, TABLE_PARAM, TABLE_INTERFACEIMPL, TABLE_MEMBERREF,          \
      TABLE_MODULE, TABLE_SECURITY, TABLE_PROPERTY, TABLE_EVENT, TABLE_STANDALONESIG, TABLE_MODULEREF, TABLE_TYPESPEC, \
      TABLE_ASSEMBLY, TABLE_ASSEMBLYREF, TABLE_FILE, TABLE_EXPORTEDTYPE, TABLE_RESOURCE, TABLE_GENERICPARAM,           \
      TABLE_CONSTRAINT, TABLE_METHODSPEC

const CodingSchema coding_schemas[CODING_COUNT] = {
    [CODING_TYPE_DEF_OR_REF] = CODING(2, TABLE_TYPEDEF, TABLE_TYPEREF, TABLE_TYPESPEC),
    [CODING_HAS_CONSTANT] = CODING(2, TABLE_FIELD, TABLE_PARAM, TABLE_PROPERTY),
    [CODING_HAS_ATTRIBUTE] = CODING(5, ATTRIBUTE_PARENTS),
    [CODING_HAS_MARSHAL] = CODING(1, TABLE_FIELD, TABLE_PARAM),
    [CODING_HAS_SECURITY] = CODING(2, TABLE_TYPEDEF, TABLE_METHOD, TABLE_ASSEMBLY),
    [CODING_MEMBER_REF_PARENT] = CODING(3, TABLE_TYPEDEF, TABLE_TYPEREF, TABLE_MODULEREF, TABLE_METHOD, TABLE_TYPESPEC),
    [CODING_HAS_SEMANTICS] = CODING(1, TABLE_EVENT, TABLE_PROPERTY),
    [CODING_METHOD_DEF_OR_REF] = CODING(1, TABLE_METHOD, TABLE_MEMBERREF),
    [CODING_MEMBER_FORWARDED] = CODING(1, TABLE_FIELD, TABLE_METHOD),
    [CODING_IMPLEMENTATION] = CODING(2, TABLE_FILE, TABLE_ASSEMBLYREF, TABLE_EXPORTEDTYPE),
    [CODING_ATTRIBUTE_TYPE] = CODING(3, TABLE_NONE, TABLE_NONE, TABLE_METHOD, TABLE_MEMBERREF),
    [CODING_RESOLUTION_SCOPE] = CODING(2, TABLE_MODULE, TABLE_MODULEREF, TABLE_ASSEMBLYREF, TABLE_TYPEREF),
    [CODING_TYPE_OR_METHOD_DEF] = CODING(1, TABLE_TYPEDEF, TABLE_METHOD),
    [CODING_HAS_DEBUG_INFO] = CODING(5, ATTRIBUTE_PARENTS, TABLE_DOCUMENT, TABLE_LOCALSCOPE, TABLE_LOCALVARIABLE,
                                     TABLE_LOCALCONSTANT, TABLE_IMPORTSCOPE),
};

const char *schema_table_name(uint32_t table) { return table < TABLE_COUNT ? table_names[table] : NULL; }

ColumnRange schema_columns(uint32_t table) {
  if (!schema_table_name(table)) return (ColumnRange){0};
  ColumnRange range = {first_columns[table], first_columns[table]};
  while (range.end < COLUMN_COUNT && column_schemas[range.end].table == table) range.end++;
  return range;
}

Column schema_key(uint32_t table) {
  ColumnRange range = schema_columns(table);
  for (Column column = range.first; column < range.end; column++)
    if (column_schemas[column].is_key) return column;
  return COLUMN_COUNT;
}

Column schema_list_of(uint32_t table) {
  switch (table) {
  case TABLE_FIELD: return TYPEDEF_FIELDS;
  case TABLE_METHOD: return TYPEDEF_METHODS;
  case TABLE_PARAM: return METHOD_PARAMS;
  case TABLE_EVENT: return EVENTMAP_EVENTS;
  case TABLE_PROPERTY: return PROPERTYMAP_PROPERTIES;
  case TABLE_LOCALVARIABLE: return LOCALSCOPE_VARIABLES;
  case TABLE_LOCALCONSTANT: return LOCALSCOPE_CONSTANTS;
  default: return COLUMN_COUNT;
  }
}

static uint32_t coded_width(const CodingSchema *coding, const uint32_t *row_counts) {
  for (uint32_t tag = 0; tag < coding->count; tag++)
    if (coding->tables[tag] != TABLE_NONE && row_counts[coding->tables[tag]] >= 1U << (16 - coding->bits)) return 4;
  return 2;
}

uint32_t schema_width(Column column, const uint32_t *row_counts, uint32_t wide_heaps) {
  const ColumnSchema *schema = &column_schemas[column];
  switch (schema->kind) {
  case CELL_U16: return 2;
  case CELL_U32: return 4;
  case CELL_STRING: return wide_heaps & WIDE_STRINGS ? 4 : 2;
  case CELL_GUID: return wide_heaps & WIDE_GUIDS ? 4 : 2;
  case CELL_INDEX:
  case CELL_LIST: return row_counts[schema->target] > UINT16_MAX ? 4 : 2;
  case CELL_CODED: return coded_width(&coding_schemas[schema->target], row_counts);
  default: return wide_heaps & WIDE_BLOBS ? 4 : 2;
  }
}

uint32_t coding_encode(Coding coding, Token token) {
  const CodingSchema *schema = &coding_schemas[coding];
  if (!token) return 0;
  for (uint32_t tag = 0; tag < schema->count; tag++)
    if (schema->tables[tag] == token_table(token)) return token_row(token) << schema->bits | tag;
  return UINT32_MAX;
}
