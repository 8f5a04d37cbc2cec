// Writes what rows point to outside the metadata: field data and managed resources.
#include "emit/emitter.h"

#include "base/sort.h"
#include "metadata/resolve.h"

enum { DATA_ALIGNMENT = 8, PACKING_LIMIT = 128 };

typedef struct {
  uint32_t rva, size, alignment; // a size of 0 is unknown
  uint32_t index;                // of the new row
} FieldData;

static int compare_field_data(const void *left, const void *right) {
  const FieldData *a = left, *b = right;
  return a->rva != b->rva ? COMPARE(a->rva, b->rva) : COMPARE(a->index, b->index);
}

// A ReadyToRun compiler chooses sections for its own reasons, and compiles no module with writable data.
static bool is_writable(const Module *module, uint32_t rva) {
  return !module->image.cli.native_header.rva && pe_section_at(&module->image, rva).flags & PE_SECTION_WRITABLE;
}

bool data_has_writable_fields(const Emitter *emitter) {
  FOR_EACH (row, emitter->layout.old_rows[TABLE_FIELDRVA])
    if (is_writable(emitter->module, module_cell(emitter->module, FIELDRVA_RVA, *row))) return true;
  return false;
}

static FieldData measure(Module *module, uint32_t row, uint32_t index) {
  Bytes type = signature_result(signature_of(module, module_token(module, FIELDRVA_FIELD, row)));
  Element element = resolve_element(module, type);
  FieldData data = {module_cell(module, FIELDRVA_RVA, row), element_size(element), DATA_ALIGNMENT, index};
  Item definition = element == ELEMENT_VALUETYPE ? resolve_signature_type(module, type) : (Item){0};
  if (!definition.module) return data;
  Token layout = rows_first(module_rows_of(definition.module, CLASSLAYOUT_PARENT, definition.token));
  uint32_t packing = module_cell(definition.module, CLASSLAYOUT_PACKING, layout);
  if (packing > DATA_ALIGNMENT && packing <= PACKING_LIMIT && !(packing & (packing - 1))) data.alignment = packing;
  // Fields can make a struct larger than the size that it states.
  if (!rows_count(module_members(definition.module, TYPEDEF_FIELDS, definition.token)))
    data.size = module_cell(definition.module, CLASSLAYOUT_SIZE, layout);
  return data;
}

// Data of unknown size is taken to run up to the next field's, or to the end of its section.
static uint32_t size_by_neighbour(const Module *module, uint32_t rva, uint64_t section_end) {
  uint64_t end = section_end;
  FOR_EACH_ROW (row, module_rows(module, TABLE_FIELDRVA)) {
    uint32_t other = module_cell(module, FIELDRVA_RVA, row);
    if (other > rva && other < end) end = other;
  }
  return (uint32_t)(end - rva);
}

static bool settle_size(const Emitter *emitter, FieldData *data) {
  const Module *module = emitter->module;
  PeSection section = pe_section_at(&module->image, data->rva);
  // A section's end may be zeros that the file does not store; the limit keeps a corrupt size from making gigabytes.
  enum { UNSTORED_LIMIT = 64 << 20 };
  size_t zeros = section.virtual_size > section.data.size ? section.virtual_size - section.data.size : 0;
  uint64_t end = (uint64_t)section.rva + section.data.size + (zeros < UNSTORED_LIMIT ? zeros : 0);
  if (!data->size && data->rva < end) data->size = size_by_neighbour(module, data->rva, end);
  if (section.data.data && (uint64_t)data->rva + data->size <= end) return true;
  return error_at(emitter->error, module->path, NO_OFFSET, "field data at RVA 0x%X lies outside its section",
                  data->rva);
}

// Fields whose data overlap stay that way, as one run. Gives the first field after it.
static const FieldData *write_run(Emitter *emitter, const FieldData *first, const FieldData *last) {
  bool writable = is_writable(emitter->module, first->rva);
  Buffer *out = writable ? &emitter->writable_data : &emitter->image;
  const FieldData *next = first;
  size_t size = 0;
  for (; next < last && (next == first || next->rva - first->rva < size); next++) {
    if (next->rva == first->rva) buffer_align(out, next->alignment);
    if (next->rva - first->rva + (size_t)next->size > size) size = next->rva - first->rva + (size_t)next->size;
  }
  uint32_t start = writable ? IN_WRITABLE_DATA | (uint32_t)out->size : emitter_rva(emitter);
  for (const FieldData *field = first; field < next; field++)
    emitter->field_rvas[field->index] = start + (field->rva - first->rva);
  Bytes stored = pe_bytes_from(&emitter->module->image, first->rva);
  if (stored.size > size) stored.size = size;
  buffer_append(out, stored);
  buffer_zeros(out, size - stored.size);
  return next;
}

// Nothing reads a placeholder's data, so all share one run of zeros.
static void write_placeholders(Emitter *emitter, const FieldData *first, const FieldData *end) {
  uint32_t size = 0;
  buffer_align(&emitter->image, first < end ? DATA_ALIGNMENT : 1);
  for (const FieldData *field = first; field < end; field++) {
    emitter->field_rvas[field->index] = emitter_rva(emitter);
    if (field->size > size) size = field->size;
  }
  buffer_zeros(&emitter->image, size);
}

static bool is_placeholder(const Emitter *emitter, uint32_t row) {
  return plan_tags(emitter->plan, module_token(emitter->module, FIELDRVA_FIELD, row)) & ROW_IS_PLACEHOLDER;
}

bool data_write_fields(Emitter *emitter) {
  const U32Vector *rows = &emitter->layout.old_rows[TABLE_FIELDRVA];
  emitter->field_rvas = ARENA_NEW(emitter->arena, uint32_t, rows->count);
  FieldData *fields = ARENA_UNSET(emitter->arena, FieldData, rows->count), *end = fields;
  FieldData *placeholders = fields + rows->count; // these grow from the other end
  for (uint32_t i = 0; i < rows->count; i++) {
    const AddedRow *added = plan_added_row(emitter->plan, token_make(TABLE_FIELDRVA, rows->items[i]));
    if (added) {
      buffer_align(&emitter->image, DATA_ALIGNMENT);
      emitter->field_rvas[i] = emitter_rva(emitter);
      buffer_append(&emitter->image, added->data);
      continue;
    }
    FieldData *field = is_placeholder(emitter, rows->items[i]) ? --placeholders : end++;
    *field = measure(emitter->plan->module, rows->items[i], i);
    if (!settle_size(emitter, field)) return false;
  }
  sort_items(fields, (size_t)(end - fields), sizeof *fields, compare_field_data);
  for (const FieldData *field = fields; field < end;) field = write_run(emitter, field, end);
  write_placeholders(emitter, placeholders, fields + rows->count);
  return true;
}

static int by_old_address(const void *left, const void *right) {
  const MovedData *a = left, *b = right;
  return a->old_rva != b->old_rva ? COMPARE(a->old_rva, b->old_rva) : COMPARE(a->new_rva, b->new_rva);
}

const MovedData *data_moves(Emitter *emitter, uint32_t *count) {
  *count = emitter->module->row_counts[TABLE_FIELDRVA];
  MovedData *moves = ARENA_UNSET(emitter->arena, MovedData, *count);
  for (uint32_t row = 1; row <= *count; row++) {
    uint32_t new_row = token_row(layout_find(&emitter->layout, token_make(TABLE_FIELDRVA, row)));
    FieldData data = measure(emitter->plan->module, row, 0);
    moves[row - 1] = (MovedData){data.rva, data.size,
                                 new_row && !is_placeholder(emitter, row) ? emitter->field_rvas[new_row - 1] : 0};
  }
  sort_items(moves, *count, sizeof *moves, by_old_address);
  return moves;
}

bool data_write_resources(Emitter *emitter) {
  const U32Vector *rows = &emitter->layout.old_rows[TABLE_RESOURCE];
  emitter->resource_offsets = ARENA_NEW(emitter->arena, uint32_t, rows->count);
  buffer_align(&emitter->image, DATA_ALIGNMENT);
  uint32_t start = emitter_rva(emitter);
  for (uint32_t i = 0; i < rows->count; i++) {
    Token resource = token_make(TABLE_RESOURCE, rows->items[i]);
    emitter->resource_offsets[i] = plan_cell(emitter->plan, RESOURCE_OFFSET, resource);
    if (plan_cell(emitter->plan, RESOURCE_IMPLEMENTATION, resource)) continue;
    const AddedRow *added = plan_added_row(emitter->plan, resource);
    Bytes contents = added ? added->data : module_resource(emitter->module, resource);
    if (!added && !contents.data)
      return error_at(emitter->error, emitter->module->path, module_offset_of(emitter->module, resource),
                      "the resource \"%s\" lies outside the file",
                      module_text(emitter->module, RESOURCE_NAME, resource));
    buffer_align(&emitter->image, DATA_ALIGNMENT);
    emitter->resource_offsets[i] = emitter_rva(emitter) - start;
    buffer_u32(&emitter->image, (uint32_t)contents.size);
    buffer_append(&emitter->image, contents);
  }
  emitter->cli.resources = emitter_rva(emitter) > start ? (PeRange){start, emitter_rva(emitter) - start} : (PeRange){0};
  return true;
}
