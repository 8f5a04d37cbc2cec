// The state shared by the steps that carry one image. Private to this folder.
#pragma once

#include "carry/carry.h"
#include "carry/references.h"
#include "native/r2r.h"

enum { CELL_SIZE = 8, IMPORT_TABLE_LIMIT = 16, CLAUSE_SIZE = 24, CLAUSE_TOKEN_AT = 20, CODE_ALIGNMENT = 16 };

// A row of the imports section. Cells are numbered through all tables, from `first`.
typedef struct {
  Bytes row, values, signatures, gc_maps;
  uint32_t rva, first, count;
  uint32_t new_first, kept_count;
} ImportTable;

typedef struct {
  uint32_t offset, size; // in the carrier's `signatures`
} NewSignature;

typedef struct {
  NewSignature signature;
  uint32_t new_number;
  uint8_t fate; // of a body that names it, once it is judged
  bool is_judged, is_kept;
} Cell;

// A body that stays.
typedef struct {
  uint32_t index, rank;
  Span functions, fixups;
  uint32_t reference_count;
  Reference *references;
  PeRange code;      // with its funclets, and on arm64 with its constants
  PeRange constants; // on x64
  uint32_t constant_alignment;
  uint32_t open_constant; // the last one, unless its size is known
  Bytes clauses;
  NewSignature signature;   // of an instantiation
  uint32_t stub, stub_cell; // of an async variant that can suspend; see resumption.c
  PeRange resume_points;
  uint32_t new_code, new_constants, new_function, new_resume_points;
} CarriedBody;

struct Carrier {
  const Carry *carry;
  const ModulePlan *plan;
  Module *module;
  Renumbering renumbering;
  R2rImage *image;
  bool is_arm64;
  Arena arena;

  // The old image.
  ImportTable tables[IMPORT_TABLE_LIMIT];
  uint32_t table_count;
  Cell *cells;
  PeRange thunks;
  References thunk_references;
  bool has_absolute_thunks; // as arm64 did before .NET 11
  Map stubs;                // the addresses of those that resume async variants
  Bytes exceptions;
  SparseArray entry_points;
  U32Vector structures;    // the sorted starts of all that has a known place, which end what has no recorded size
  uint64_t *unwind_starts; // a bit for each four bytes from `first_unwind`
  uint32_t first_unwind, unwind_words;

  // What stays.
  uint8_t *method_states; // by row; see changes.c
  VECTOR(CarriedBody) bodies;
  U32Vector fixups; // cells
  Buffer signatures;
  size_t allowance; // see carrier_spend

  // The new image.
  Destination text;
  uint32_t new_thunks, new_tables, new_cells;
  U32Vector relocations;
};

// ---- obstacles.c

void obstacles_find(Carry *carry);

// ---- source.c

// Gives why the image can't be carried after all, or null.
const char *source_read(Carrier *carrier);
// From an address up to the next structure of the file.
uint32_t source_room(const Carrier *carrier, uint32_t rva);
// Its bytes are null when they are not in the file.
MachineCode source_code(const Carrier *carrier, PeRange range);
// A function's unwind data with the GC info behind it, and where in that the address of a thunk is. Null if malformed.
Bytes source_unwind(const Carrier *carrier, uint32_t function, uint32_t *thunk_at);
// False when the table is malformed.
bool source_clauses(const Carrier *carrier, uint32_t code_rva, Bytes *clauses);

// 0 for any clause but a catch.
static inline Token clause_caught_type(const uint8_t *clause) {
  enum { KIND = 0x7 };
  return load_u32(clause) & KIND ? 0 : load_u32(clause + CLAUSE_TOKEN_AT);
}

static inline bool range_has(PeRange range, uint32_t rva) { return rva - range.rva < range.size; }

// ---- cells.c

#define NO_CELL UINT32_MAX

const char *cells_read(Carrier *carrier);
uint32_t cell_at(const Carrier *carrier, uint32_t rva);
// Whether a reference is to a cell, which it then names by number.
bool cell_identify(const Carrier *carrier, Reference *reference);
const ImportTable *cell_table(const Carrier *carrier, uint32_t cell);
Cursor cell_old_signature(const Carrier *carrier, uint32_t cell);
BodyFate cell_judge(Carrier *carrier, uint32_t cell);
// Keeps those that the runtime reads when it loads the image. False when one of them can't be kept.
bool cells_keep_required(Carrier *carrier);
// Gives the kept ones their new places, and their strings.
bool cells_number(Carrier *carrier);
static inline uint32_t cell_new_rva(const Carrier *carrier, uint32_t cell) {
  return carrier->new_cells + carrier->cells[cell].new_number * CELL_SIZE;
}
// The table of tables, with signatures and GC maps. The cells' own addresses are filled in when they are written.
PeRange cells_write_tables(Carrier *carrier);
void cells_write(Carrier *carrier, Destination data);

// ---- signatures.c. These append the renumbered signature to the carrier's, and give BODY_KEPT or what prevents that.

enum { FIXUP_HELPER = 0x1A, FIXUP_STRING = 0x1B, FIXUP_INSTRUCTION_SETS = 0x30 };

BodyFate signatures_copy_fixup(Carrier *carrier, Cursor *cursor, NewSignature *signature);
BodyFate signatures_copy_method(Carrier *carrier, Cursor *cursor, NewSignature *signature);
// The new token of a row that is there in full; else 0.
Token signatures_find_row(const Carrier *carrier, Token token);

// ---- manifest.c

// The definition that a TypeRef of the image's manifest names. Only those of the core library are found.
Item manifest_find_type(const Carrier *carrier, Token type);
// BODY_KEPT when a TypeRef of the manifest, or a member of such a type, is still what it was compiled against.
BodyFate manifest_judge_type(const Carrier *carrier, Token type);
BodyFate manifest_judge_member(const Carrier *carrier, Token type, const char *name);

// ---- resumption.c

void resumption_list_stubs(Carrier *carrier);
// Whether an absolute address lies at this place as one half of a resume point.
bool resumption_has_point(const Carrier *carrier, uint32_t rva);
// These take a cell that registers a stub, and a reference into resume points. False unless those are the body's own.
bool resumption_take_cell(Carrier *carrier, CarriedBody *body, uint32_t cell, Cursor signature);
bool resumption_take_point(Carrier *carrier, CarriedBody *body, uint32_t rva);
// Once the code has its place, gives the stubs' cells their new addresses.
void resumption_link_cells(Carrier *carrier);
void resumption_write_points(Carrier *carrier, Destination data);

// ---- changes.c

const char *changes_read(Carrier *carrier);
// BODY_KEPT when a method, and all that may have been inlined into it, does what was compiled.
BodyFate changes_judge(Carrier *carrier, Token method);
// Whether a rule gave a method or a field, of any module, another meaning.
bool changes_is_ruled(const Plan *plan, Item member);
// The same of a method that has a plan, or whether it was folded by such a meaning.
bool changes_rest_on_rule(const Plan *plan, Item method);
// The first such member that a method's IL names; unknown if there is none.
Item changes_ruled_operand(const Plan *plan, Item method, Arena *arena);

// ---- constants.c

// Sets a body's `constants` to the most that they can be, given the lowest and highest addresses among them.
bool constants_bound(const Carrier *carrier, CarriedBody *body, uint32_t lowest, const Reference *highest);
// Cuts them to size once all bodies are chosen, and still in their old order. False when the allowance is spent.
bool constants_measure(Carrier *carrier);
// Whether an address is in no place that the image's tables describe.
bool constants_have(const Carrier *carrier, uint32_t rva);
// The data of the field at an address, or null.
const MovedData *constants_field_at(const Carrier *carrier, uint32_t rva);

// ---- bodies.c

// Keeps none, and reports an obstacle, if the allowance is spent.
void bodies_choose(Carrier *carrier, CarryReport *report);

// ---- code.c

// Gives the runtime functions.
PeRange code_write(Carrier *carrier);
// Points the code at where things now are.
void code_link(Carrier *carrier);

// ---- tables.c

// Gives the header, having written the sections that are not among these.
PeRange tables_write(Carrier *carrier, PeRange imports, PeRange functions);

static inline uint32_t destination_rva(Destination destination) {
  return (uint32_t)destination.image->size + destination.bias;
}

static inline uint8_t *destination_at(Destination destination, uint32_t rva) {
  return destination.image->data + (rva - destination.bias);
}

// A damaged file may have all its bodies or cells share one long part. So what they read is charged to an allowance
// that a sound file never uses up, which bounds both the time and the output. False once it is spent.
static inline bool carrier_spend(Carrier *carrier, size_t size) {
  carrier->allowance -= size < carrier->allowance ? size : carrier->allowance;
  return carrier->allowance;
}

static inline Bytes carrier_signature(const Carrier *carrier, NewSignature signature) {
  return (Bytes){carrier->signatures.data + signature.offset, signature.size};
}
