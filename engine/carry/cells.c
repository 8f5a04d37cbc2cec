// Import cells: the slots through which code reaches all that the runtime must look up for it. Their tables keep their
// order and number, since thunks push a table's index.
#include "carry/carrier.h"

#include "native/r2r_signature.h"

enum { TABLE_IS_EAGER = 0x1, HELPER_MODULE = 0x01, GC_MAP_STRIDE = 1024, GC_MAP_GOES_ON = 0x80 };

// An index of every GC_MAP_STRIDEth map comes first.
static size_t gc_index_size(uint32_t cells) { return (cells / GC_MAP_STRIDE + 1) * sizeof(uint32_t); }

static Bytes next_gc_map(Cursor *cursor) {
  const uint8_t *start = cursor->at;
  while (cursor_u8(cursor) & GC_MAP_GOES_ON) {
  }
  return (Bytes){start, (size_t)(cursor->at - start)};
}

static bool read_gc_maps(const PeImage *pe, ImportTable *table) {
  uint32_t rva = load_u32(table->row.data + R2R_IMPORT_GC_MAPS_AT);
  if (!rva || !table->count) return true;
  Bytes all = pe_bytes_from(pe, rva);
  if (all.size < gc_index_size(table->count)) return false;
  table->gc_maps = bytes_from(all, load_u32(all.data));
  Cursor cursor = cursor_over(table->gc_maps);
  for (uint32_t i = 0; i < table->count && !cursor.failed; i++) {
    if (i % GC_MAP_STRIDE == 0 && cursor.at - all.data != load_u32(all.data + i / GC_MAP_STRIDE * sizeof(uint32_t)))
      return false;
    next_gc_map(&cursor);
  }
  return !cursor.failed;
}

static bool read_table(const PeImage *pe, ImportTable *table) {
  const uint8_t *row = table->row.data;
  PeRange cells = {load_u32(row), load_u32(row + sizeof(uint32_t))};
  table->rva = cells.rva;
  table->count = cells.size / CELL_SIZE;
  if (!cells.size) return true;
  table->values = pe_bytes(pe, cells);
  table->signatures = pe_bytes(pe, (PeRange){load_u32(row + R2R_IMPORT_SIGNATURES_AT), table->count * 4});
  return row[R2R_IMPORT_CELL_SIZE_AT] == CELL_SIZE && cells.rva % CELL_SIZE == 0 && table->values.data &&
         table->signatures.data && read_gc_maps(pe, table);
}

const char *cells_read(Carrier *carrier) {
  Bytes rows = r2r_section(&carrier->image->pe, R2R_SECTION_IMPORTS);
  uint32_t count = 0;
  if (rows.size / R2R_IMPORT_TABLE_SIZE > IMPORT_TABLE_LIMIT) return "it has more than 16 import tables";
  for (size_t at = 0; at + R2R_IMPORT_TABLE_SIZE <= rows.size; at += R2R_IMPORT_TABLE_SIZE) {
    ImportTable *table = &carrier->tables[carrier->table_count++];
    *table = (ImportTable){.row = {rows.data + at, R2R_IMPORT_TABLE_SIZE}, .first = count};
    if (!read_table(&carrier->image->pe, table)) return "an import table is malformed";
    count += table->count;
  }
  carrier->cells = ARENA_NEW(&carrier->arena, Cell, count);
  return NULL;
}

// It is asked of every reference, in no order that a branch could predict.
uint32_t cell_at(const Carrier *carrier, uint32_t rva) {
  uint32_t cell = NO_CELL;
  for (const ImportTable *table = carrier->tables; table < carrier->tables + carrier->table_count; table++) {
    uint32_t index = (rva - table->rva) / CELL_SIZE;
    cell = index < table->count ? table->first + index : cell;
  }
  return rva % CELL_SIZE ? NO_CELL : cell;
}

bool cell_identify(const Carrier *carrier, Reference *reference) {
  uint32_t cell = cell_at(carrier, reference->target);
  if (cell != NO_CELL) reference->target = cell;
  return reference->is_cell = cell != NO_CELL;
}

const ImportTable *cell_table(const Carrier *carrier, uint32_t cell) {
  const ImportTable *table = carrier->tables;
  while (cell - table->first >= table->count) table++;
  return table;
}

static Cursor old_signature(const Carrier *carrier, const ImportTable *table, uint32_t index) {
  return cursor_over(pe_bytes_from(&carrier->image->pe, load_u32(table->signatures.data + (size_t)index * 4)));
}

Cursor cell_old_signature(const Carrier *carrier, uint32_t cell) {
  const ImportTable *table = cell_table(carrier, cell);
  return old_signature(carrier, table, cell - table->first);
}

// A lazy cell starts as the address of a thunk, and any other as zero.
static uint64_t first_value(const ImportTable *table, uint32_t index) {
  return load_u64(table->values.data + (size_t)index * CELL_SIZE);
}

// Offset 0 stands for the empty string.
static Bytes old_string(const Carrier *carrier, Cursor signature) {
  cursor_u8(&signature);
  uint32_t offset = cursor_compressed(&signature);
  if (signature.failed || offset > TOKEN_MAX_ROW) return (Bytes){0};
  return offset ? module_user_string(carrier->module, token_make(TOKEN_USER_STRING, offset)) : bytes_of_text("");
}

static BodyFate judge(Carrier *carrier, uint32_t cell) {
  const ImportTable *table = cell_table(carrier, cell);
  uint64_t value = first_value(table, cell - table->first);
  if (value && value - carrier->image->pe.base - carrier->thunks.rva >= carrier->thunks.size) return BODY_UNKNOWN;
  Cursor signature = old_signature(carrier, table, cell - table->first);
  if (cursor_peek(&signature) != FIXUP_STRING)
    return signatures_copy_fixup(carrier, &signature, &carrier->cells[cell].signature);
  Bytes text = old_string(carrier, signature);
  return text.data && carrier_spend(carrier, text.size) ? BODY_KEPT : BODY_UNKNOWN;
}

BodyFate cell_judge(Carrier *carrier, uint32_t cell) {
  Cell *state = &carrier->cells[cell];
  if (!state->is_judged) state->fate = (uint8_t)judge(carrier, cell);
  state->is_judged = true;
  return state->fate;
}

static bool keep(Carrier *carrier, uint32_t cell) {
  return carrier->cells[cell].is_kept = cell_judge(carrier, cell) == BODY_KEPT;
}

// Of the cells that are filled at load, only a runtime routine's does nothing but give an address.
bool cells_keep_required(Carrier *carrier) {
  for (const ImportTable *table = carrier->tables; table < carrier->tables + carrier->table_count; table++) {
    for (uint32_t i = 0; table->row.data[R2R_IMPORT_FLAGS_AT] & TABLE_IS_EAGER && i < table->count; i++) {
      Cursor signature = old_signature(carrier, table, i);
      bool is_routine = cursor_u8(&signature) == FIXUP_HELPER && cursor_compressed(&signature) != HELPER_MODULE;
      if (!is_routine && !keep(carrier, table->first + i)) return false;
    }
  }
  FOR_EACH (reference, carrier->thunk_references)
    if (!cell_identify(carrier, reference) || !keep(carrier, reference->target)) return false;
  return true;
}

static bool add_string(Carrier *carrier, Bytes text, NewSignature *signature) {
  uint32_t offset = text.size ? carrier->renumbering.add_string(carrier->renumbering.context, text) : 0;
  if (offset > TOKEN_MAX_ROW) return false;
  signature->offset = (uint32_t)carrier->signatures.size;
  buffer_u8(&carrier->signatures, FIXUP_STRING);
  buffer_compressed(&carrier->signatures, offset);
  signature->size = (uint32_t)carrier->signatures.size - signature->offset;
  return true;
}

bool cells_number(Carrier *carrier) {
  uint32_t number = 0;
  for (ImportTable *table = carrier->tables; table < carrier->tables + carrier->table_count; table++) {
    table->new_first = number;
    for (uint32_t i = 0; i < table->count; i++) {
      Cell *cell = &carrier->cells[table->first + i];
      if (!cell->is_kept) continue;
      cell->new_number = number++;
      table->kept_count++;
      if (!cell->signature.size &&
          !add_string(carrier, old_string(carrier, old_signature(carrier, table, i)), &cell->signature))
        return false;
    }
  }
  return true;
}

static uint32_t write_signatures(const Carrier *carrier, const ImportTable *table) {
  Destination text = carrier->text;
  buffer_align(text.image, 4);
  uint32_t rva = destination_rva(text);
  buffer_zeros(text.image, (size_t)table->kept_count * 4);
  for (const Cell *cell = carrier->cells + table->first; cell < carrier->cells + table->first + table->count; cell++) {
    if (!cell->is_kept) continue;
    store_u32(destination_at(text, rva + (cell->new_number - table->new_first) * 4), destination_rva(text));
    buffer_append(text.image, carrier_signature(carrier, cell->signature));
  }
  return rva;
}

static uint32_t write_gc_maps(const Carrier *carrier, const ImportTable *table) {
  Destination text = carrier->text;
  buffer_align(text.image, 4);
  uint32_t rva = destination_rva(text);
  buffer_zeros(text.image, gc_index_size(table->kept_count));
  Cursor cursor = cursor_over(table->gc_maps);
  for (const Cell *cell = carrier->cells + table->first; cell < carrier->cells + table->first + table->count; cell++) {
    Bytes map = next_gc_map(&cursor);
    if (!cell->is_kept) continue;
    uint32_t index = cell->new_number - table->new_first;
    if (index % GC_MAP_STRIDE == 0)
      store_u32(destination_at(text, rva + index / GC_MAP_STRIDE * 4), destination_rva(text) - rva);
    buffer_append(text.image, map);
  }
  return rva;
}

PeRange cells_write_tables(Carrier *carrier) {
  Destination text = carrier->text;
  buffer_align(text.image, CELL_SIZE);
  PeRange rows = {carrier->new_tables = destination_rva(text), carrier->table_count * R2R_IMPORT_TABLE_SIZE};
  for (uint32_t i = 0; i < carrier->table_count; i++) buffer_append(text.image, carrier->tables[i].row);
  for (uint32_t i = 0; i < carrier->table_count; i++) {
    const ImportTable *table = &carrier->tables[i];
    uint32_t signatures = table->kept_count ? write_signatures(carrier, table) : 0;
    uint32_t gc_maps = table->kept_count && table->gc_maps.data ? write_gc_maps(carrier, table) : 0;
    uint8_t *row = destination_at(text, rows.rva + i * R2R_IMPORT_TABLE_SIZE);
    store_u32(row + sizeof(uint32_t), table->kept_count * CELL_SIZE);
    store_u32(row + R2R_IMPORT_SIGNATURES_AT, signatures);
    store_u32(row + R2R_IMPORT_GC_MAPS_AT, gc_maps);
  }
  return rows;
}

void cells_write(Carrier *carrier, Destination data) {
  uint64_t moved = data.base + carrier->new_thunks - carrier->image->pe.base - carrier->thunks.rva;
  carrier->new_cells = destination_rva(data);
  for (uint32_t index = 0; index < carrier->table_count; index++) {
    const ImportTable *table = &carrier->tables[index];
    store_u32(destination_at(carrier->text, carrier->new_tables + index * R2R_IMPORT_TABLE_SIZE),
              destination_rva(data));
    for (uint32_t i = 0; i < table->count; i++) {
      if (!carrier->cells[table->first + i].is_kept) continue;
      uint64_t value = first_value(table, i);
      if (value) VECTOR_PUSH(carrier->relocations, destination_rva(data));
      buffer_u64(data.image, value ? value + moved : 0);
    }
  }
  // An empty table at the end must still lie inside the section.
  buffer_u64(data.image, 0);
}
