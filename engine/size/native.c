// The claims on a ReadyToRun image: its code by method, and the tables that go with the code.
#include "size/ledger.h"

#include "native/r2r_names.h"

enum { SECTION_LIMIT = 64 };

// crossgen2 writes all records of one sort side by side, and no header says where: this finds their extent.
typedef struct {
  const uint8_t *first, *last;
} Extent;

static void extent_add(Extent *extent, const uint8_t *at) {
  if (at && (!extent->first || at < extent->first)) extent->first = at;
  if (at && (!extent->last || at > extent->last)) extent->last = at;
}

static Bytes extent_bytes(Extent extent) { return (Bytes){extent.first, (size_t)(extent.last - extent.first)}; }

// An instantiation counts for its generic definition, in whichever assembly that is.
static void claim_code(Ledger *ledger, R2rImage *image) {
  uint32_t unknown = ledger_part(ledger, "[instantiations from missing assemblies]", SIZE_NATIVE).node;
  for (uint32_t i = 0; i < image->bodies.count; i++) {
    const R2rBody *body = &image->bodies.items[i];
    Item method = {0};
    if (body->component != R2R_INSTANCE)
      method = (Item){image->components.items[body->component].module, token_make(TABLE_METHOD, body->method)};
    else if (ledger->tree->depth != SIZE_FILE)
      method = r2r_method_of_body(r2r_own_names(image), i).definition;
    Account account = {method.module ? size_tree_method(ledger->tree, method) : unknown, SIZE_NATIVE};
    CodeBody code = r2r_body(image, i);
    ledger_claim(ledger, account, pe_bytes(&image->pe, (PeRange){(uint32_t)code.address, code.size}));
    ledger_claim(ledger, account, pe_bytes(&image->pe, (PeRange){(uint32_t)code.cold_address, code.cold_size}));
  }
}

// Gives the extent of the signatures.
static Extent claim_import_cells(Ledger *ledger, const PeImage *image, Account account) {
  Extent signatures = {0};
  for (Cursor tables = cursor_over(r2r_section(image, R2R_SECTION_IMPORTS)); cursor_left(&tables);) {
    const uint8_t *table = cursor_bytes(&tables, R2R_IMPORT_TABLE_SIZE).data;
    if (!table || !table[R2R_IMPORT_CELL_SIZE_AT]) continue;
    PeRange cells = {load_u32(table), load_u32(table + sizeof(uint32_t))};
    Bytes addresses = bytes_slice(pe_bytes_from(image, load_u32(table + R2R_IMPORT_SIGNATURES_AT)), 0,
                                  cells.size / table[R2R_IMPORT_CELL_SIZE_AT] * sizeof(uint32_t));
    ledger_claim(ledger, account, pe_bytes(image, cells));
    for (Cursor list = cursor_over(addresses); cursor_left(&list) && !ledger_is_claimed(ledger, list.at);) {
      ledger_claim(ledger, account, bytes_slice(cursor_rest(&list), 0, sizeof(uint32_t)));
      extent_add(&signatures, pe_bytes_from(image, cursor_u32(&list)).data);
    }
  }
  return signatures;
}

static void claim_tables(Ledger *ledger, const PeImage *image, const R2rImage *code) {
  Account unwinding = ledger_part(ledger, "[native unwind and GC info]", SIZE_OTHER);
  Account debugging = ledger_part(ledger, "[native debug info]", SIZE_OTHER);
  Account imports = ledger_part(ledger, "[native imports]", SIZE_OTHER);
  Account lookups = ledger_part(ledger, "[native lookup tables]", SIZE_OTHER);
  Cursor sections = cursor_over(r2r_header(image).sections);
  for (uint32_t i = 0; i < SECTION_LIMIT && cursor_left(&sections) >= R2R_SECTION_ROW_SIZE; i++) {
    uint32_t type = cursor_u32(&sections), rva = cursor_u32(&sections), size = cursor_u32(&sections);
    Account account = type == R2R_SECTION_FUNCTIONS || type == R2R_SECTION_EXCEPTIONS ? unwinding
                      : type == R2R_SECTION_IMPORTS || type == R2R_SECTION_THUNKS     ? imports
                      : type == R2R_SECTION_DEBUG_INFO                                ? debugging
                                                                                      : lookups;
    ledger_claim_rest(ledger, account, pe_bytes(image, (PeRange){rva, size}));
  }
  Extent signatures = claim_import_cells(ledger, image, imports), gc_info = {0};
  for (uint32_t i = 0; code && i < code->bodies.count; i++) extent_add(&gc_info, r2r_gc_info(code, i).data);
  ledger_claim_rest(ledger, unwinding, extent_bytes(gc_info));
  ledger_claim_rest(ledger, imports, extent_bytes(signatures));
}

void claim_native(Ledger *ledger, Program *program, Module *module, const PeImage *image, Error *problem) {
  ReadyToRun header = r2r_header(image);
  if (!header.present) return;
  R2rImage *code = NULL;
  if (!module)
    code = r2r_open_composite(program, image->path, image->file, problem);
  else if (!r2r_composite_name(image).data)
    code = r2r_open(module, problem);
  if (code) claim_code(ledger, code);
  if (ledger->tree->depth != SIZE_FILE) claim_tables(ledger, image, code);
  r2r_close(code);
}
