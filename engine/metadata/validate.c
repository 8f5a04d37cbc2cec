// Range checks on every cell, so that readers can follow an index without another look.
#include "metadata/streams.h"

// A cell is valid when `value >> bits` is at most the limit for its tag; plain cells have one tag.
typedef struct {
  uint32_t bits;
  uint32_t limits[32];
} CellLimits;

static CellLimits limits_of(const Module *module, const ColumnSchema *schema) {
  CellLimits limits = {0};
  switch (schema->kind) {
  case CELL_STRING: limits.limits[0] = (uint32_t)module->strings.size - 1; break;
  case CELL_GUID: limits.limits[0] = (uint32_t)(module->guids.size / GUID_SIZE); break;
  case CELL_INDEX: limits.limits[0] = module->row_counts[schema->target]; break;
  case CELL_LIST: limits.limits[0] = module->row_counts[schema->target] + 1; break;
  case CELL_CODED: {
    const CodingSchema *coding = &coding_schemas[schema->target];
    limits.bits = coding->bits;
    for (uint32_t tag = 0; tag < coding->count; tag++)
      if (coding->tables[tag] != TABLE_NONE) limits.limits[tag] = module->row_counts[coding->tables[tag]];
    break;
  }
  default: limits.limits[0] = (uint32_t)module->blobs.size - 1;
  }
  return limits;
}

// The first row that is out of range, or 0. Every row of every opened file passes here, hence a loop for each width.
static uint32_t first_bad_row(ColumnView view, const CellLimits *limits) {
  const uint8_t *cell = view.first;
  uint32_t bits = limits->bits, mask = (1U << bits) - 1;
  if (view.width == 2) {
    for (uint32_t row = 1; row <= view.rows; row++, cell += view.stride)
      if ((uint32_t)load_u16(cell) >> bits > limits->limits[load_u16(cell) & mask]) return row;
  } else {
    for (uint32_t row = 1; row <= view.rows; row++, cell += view.stride)
      if (load_u32(cell) >> bits > limits->limits[load_u32(cell) & mask]) return row;
  }
  return 0;
}

bool cells_validate(const Module *module, Error *error) {
  for (Column column = 0; column < COLUMN_COUNT; column++) {
    const ColumnSchema *schema = &column_schemas[column];
    if (schema->kind == CELL_U16 || schema->kind == CELL_U32 || !module->columns[column].rows) continue;
    CellLimits limits = limits_of(module, schema);
    uint32_t row = first_bad_row(module->columns[column], &limits);
    if (row)
      return error_at(error, module->path, module_offset_of(module, token_make(schema->table, row)),
                      "%s row %u is corrupt: its %s (0x%X) points outside the %s", schema_table_name(schema->table),
                      row, schema->name, module_cell(module, column, row),
                      schema->kind >= CELL_INDEX ? "table" : "heap");
  }
  return true;
}

// ECMA-335 II.25.3.3.2
bool entry_point_validate(const Module *module, Error *error) {
  const CliHeader *cli = &module->image.cli;
  if (!cli->entry_point || cli->flags & CLI_NATIVE_ENTRY_POINT) return true;
  uint32_t table = token_table(cli->entry_point);
  if ((table == TABLE_METHOD || table == TABLE_FILE) && module_has(module, cli->entry_point)) return true;
  Bytes header = pe_bytes_from(&module->image, module->image.directories[PE_CLI].rva);
  return error_at(error, module->path, pe_offset_of(&module->image, header.data),
                  "the CLI header is corrupt: its entry point (0x%08X) names no method", cli->entry_point);
}
