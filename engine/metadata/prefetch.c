// Hints that a row, or its blob, is soon to be read.
#include "metadata/module.h"

#include "base/prefetch.h"

// For the tables whose rows passes hop among; 0, which is a column of the Module table, for the others.
static const Column main_columns[TABLE_COUNT] = {
    [TABLE_TYPEDEF] = TYPEDEF_FLAGS,
    [TABLE_FIELD] = FIELD_SIGNATURE,
    [TABLE_METHOD] = METHOD_SIGNATURE,
    [TABLE_PARAM] = PARAM_FLAGS,
    [TABLE_MEMBERREF] = MEMBERREF_SIGNATURE,
    [TABLE_ATTRIBUTE] = ATTRIBUTE_VALUE,
    [TABLE_PROPERTY] = PROPERTY_SIGNATURE,
    [TABLE_TYPESPEC] = TYPESPEC_SIGNATURE,
    [TABLE_METHODSPEC] = METHODSPEC_INSTANTIATION,
};

void module_prefetch_row(const Module *module, Token token) {
  uint32_t table = token_table(token), row = token_row(token);
  const ColumnView *view = &module->columns[main_columns[table]];
  if (main_columns[table]) prefetch(view->first + (size_t)(row - 1) * view->stride);
  if (module->resolved[table]) prefetch(&module->resolved[table][row]);
}

uint32_t module_prefetch_blob(const Module *module, Token token) {
  Column column = token_table(token) < TABLE_COUNT ? main_columns[token_table(token)] : 0;
  uint32_t offset = column_schemas[column].kind >= CELL_BLOB && column_schemas[column].kind <= CELL_TYPE
                        ? module_cell(module, column, token)
                        : 0;
  if (offset) prefetch(module->blobs.data + offset);
  return offset;
}
