// The claims on IL and metadata. A row goes to the type or method that it describes, and takes along the heap entries
// that no earlier row named. Definitions come before references.
#include "size/ledger.h"

#include "il/decode.h"
#include "metadata/resolve.h"

// With its length.
static Bytes stored_blob(Bytes heap, uint32_t offset) {
  Bytes rest = bytes_from(heap, offset);
  Cursor cursor = cursor_over(rest);
  return cursor_blob(&cursor).data ? (Bytes){rest.data, rest.size - cursor_left(&cursor)} : (Bytes){0};
}

static void claim_literals(Ledger *ledger, const Module *module, uint32_t node, Bytes code) {
  Opcode opcode;
  for (uint32_t offset = 0; offset < code.size && (offset = il_skip(code, offset, &opcode)) != 0;)
    if (opcode == OP_LDSTR) {
      Token literal = load_u32(code.data + offset - sizeof literal);
      ledger_claim(ledger, (Account){node, SIZE_METADATA}, stored_blob(module->user_strings, token_row(literal)));
    }
}

bool claim_bodies(Ledger *ledger, Module *module, Arena *scratch, Error *error) {
  FOR_EACH_ROW (method, module_rows(module, TABLE_METHOD)) {
    if (!il_has_body(module, method)) continue;
    Bytes stored = pe_bytes_from(&module->image, module_cell(module, METHOD_RVA, method));
    if (stored.size && ledger_is_claimed(ledger, stored.data)) continue;
    ArenaMark mark = arena_mark(scratch);
    IlBody body;
    if (!il_body_read(module, method, scratch, &body, error)) return false;
    uint32_t node = size_tree_method(ledger->tree, (Item){module, method});
    ledger_claim(ledger, (Account){node, SIZE_IL}, bytes_slice(stored, 0, body.stored_size));
    if (node != SIZE_ROOT) claim_literals(ledger, module, node, body.code);
    arena_release(scratch, mark);
  }
  return true;
}

// The type or method that a row describes, or else the row at which the search ends. No chain of keys has a cycle.
static Token subject_of(const Module *module, Token row) {
  switch (token_table(row)) {
  case TABLE_TYPEDEF:
  case TABLE_METHOD: return row;
  case TABLE_FIELD:
  case TABLE_PARAM:
  case TABLE_PROPERTY:
  case TABLE_EVENT: return module_owner(module, row);
  default: break;
  }
  Column key = token_table(row) < TABLE_DOCUMENT ? schema_key(token_table(row)) : COLUMN_COUNT;
  return key == COLUMN_COUNT ? row : subject_of(module, module_token(module, key, row));
}

static uint32_t node_of(Ledger *ledger, Module *module, Token row, uint32_t otherwise) {
  Item subject = {module, subject_of(module, row)};
  if (token_table(subject.token) == TABLE_METHOD) return size_tree_method(ledger->tree, subject);
  return token_table(subject.token) == TABLE_TYPEDEF ? size_tree_type(ledger->tree, subject) : otherwise;
}

static void claim_row(Ledger *ledger, const Module *module, Token row, ColumnRange columns, uint32_t node) {
  Account account = {node, SIZE_METADATA};
  size_t stride = module->columns[columns.first].stride;
  ledger_claim(ledger, account, bytes_slice(ledger->file, module_offset_of(module, row), stride));
  for (Column column = columns.first; column < columns.end; column++) {
    CellKind kind = column_schemas[column].kind;
    uint32_t offset = module_cell(module, column, row);
    if (offset && kind == CELL_STRING) ledger_claim_text(ledger, account, bytes_from(module->strings, offset));
    if (offset && (kind == CELL_BLOB || kind == CELL_SIGNATURE || kind == CELL_TYPE))
      ledger_claim(ledger, account, stored_blob(module->blobs, offset));
  }
}

static void claim_table(Ledger *ledger, Module *module, Table table, uint32_t otherwise) {
  if (!module->row_counts[table]) return;
  ColumnRange columns = schema_columns(table);
  FOR_EACH_ROW (row, module_rows(module, table))
    claim_row(ledger, module, row, columns, node_of(ledger, module, row, otherwise));
}

static void claim_tables(Ledger *ledger, Module *module) {
  static const Table references[] = {TABLE_TYPEREF,  TABLE_MEMBERREF,  TABLE_STANDALONESIG, TABLE_MODULEREF,
                                     TABLE_TYPESPEC, TABLE_METHODSPEC, TABLE_ASSEMBLYREF};
  uint64_t later = UINT64_C(1) << TABLE_EXPORTEDTYPE | UINT64_C(1) << TABLE_RESOURCE;
  for (size_t i = 0; i < COUNT_OF(references); i++) later |= UINT64_C(1) << references[i];
  uint32_t manifest = ledger_part(ledger, "[manifest]", SIZE_METADATA).node;
  for (Table table = 0; table < TABLE_COUNT; table++)
    if (!(later >> table & 1)) claim_table(ledger, module, table, manifest);
  uint32_t referred = ledger_part(ledger, "[references]", SIZE_METADATA).node;
  for (size_t i = 0; i < COUNT_OF(references); i++) claim_table(ledger, module, references[i], referred);
  claim_table(ledger, module, TABLE_EXPORTEDTYPE, ledger_part(ledger, "[type forwarders]", SIZE_METADATA).node);
}

static void claim_resources(Ledger *ledger, const Module *module) {
  FOR_EACH_ROW (row, module_rows(module, TABLE_RESOURCE)) {
    uint32_t node = size_tree_leaf(ledger->tree, SIZE_RESOURCE, module_text(module, RESOURCE_NAME, row));
    if (node != SIZE_ROOT) claim_row(ledger, module, row, schema_columns(TABLE_RESOURCE), node);
    Bytes contents = module_resource(module, row);
    if (contents.data)
      ledger_claim(ledger, (Account){node, SIZE_RESOURCES},
                   (Bytes){contents.data - sizeof(uint32_t), contents.size + sizeof(uint32_t)});
  }
}

uint32_t field_data_size(Module *module, Token field) {
  Cursor type = cursor_over(signature_result(signature_of(module, field)));
  Element element = cursor_u8(&type);
  if (element != ELEMENT_VALUETYPE) return element_size(element);
  Token layout = rows_first(module_rows_of(module, CLASSLAYOUT_PARENT, signature_token(&type)));
  return module_cell(module, CLASSLAYOUT_SIZE, layout);
}

static void claim_field_data(Ledger *ledger, Module *module) {
  FOR_EACH_ROW (row, module_rows(module, TABLE_FIELDRVA)) {
    PeRange data = {module_cell(module, FIELDRVA_RVA, row),
                    field_data_size(module, module_token(module, FIELDRVA_FIELD, row))};
    uint32_t node = node_of(ledger, module, row, UINT32_MAX);
    if (node != UINT32_MAX) ledger_claim(ledger, (Account){node, SIZE_OTHER}, pe_bytes(&module->image, data));
  }
}

void claim_metadata(Ledger *ledger, Module *module) {
  if (ledger->tree->depth != SIZE_FILE) claim_tables(ledger, module);
  claim_resources(ledger, module);
  ledger_claim_rest(ledger, ledger_part(ledger, "[metadata headers]", SIZE_METADATA), module->metadata);
  claim_field_data(ledger, module);
}
