// An overlay on a program's modules: added, changed and removed rows, heap entries and bodies. No pass changes a
// module: each writes here, later ones read through it, and tokens keep their meaning until emit/ renumbers them.
// The plan owns all that it holds. One thread at a time edits a module's plan, except where a function says otherwise.
#pragma once

#include "base/buffer.h"
#include "metadata/program.h"
#include "pe/resources.h"

struct IlBody;

typedef struct {
  uint32_t cells[TABLE_MAX_COLUMNS];
  Token owner; // for a row of a table that lists own: its type, method, or PropertyMap or EventMap row
  Bytes data;  // a ManifestResource's contents, or a FieldRVA's
} AddedRow;

// What the passes tell of a definition, for the sake of the native code that was compiled from it.
enum {
  ROW_IS_PLACEHOLDER = 0x01,   // a field or a type that stays only for the room that it takes
  ROW_IS_RULED = 0x02,         // a method or a field that a rule gave another meaning
  ROW_IS_UNLIKELY = 0x04,      // a method that stays only because reflection might reach it
  ROW_IS_NO_ARGUMENT = 0x08,   // a type that no kept generic is instantiated over, so it may have lost interfaces
  ROW_LOST_CONSTRUCTOR = 0x10, // a type without the constructor that a new() constraint needs
};

typedef struct {
  Module *module;
  atomic_bool changed; // from the file, be it by the edits that the module already had
  bool is_copied;      // its bytes ship as they are, so nothing may edit it
  bool is_used;        // see plan_deletes
  bool drops_unused_assembly_refs;
  bool keeps_layouts; // a sweep leaves placeholders, so that no field moves
  bool has_ruled_fields;
  uint32_t ruled_count;
  Token entry_point;
  uint8_t *tags[TABLE_COUNT];     // by row; null until a row has one
  uint64_t *removed[TABLE_COUNT]; // bits by row; null until a row is removed
  VECTOR(AddedRow) added[TABLE_COUNT];
  Map cells;
  bool column_changed[COLUMN_COUNT];
  Buffer strings, blobs, user_strings; // their offsets continue the module's own heaps
  const struct IlBody **bodies;        // by row, for the module's own methods
  Map added_bodies;
  Map imports;
  Win32Resource win32_resource; // to set, or with null data to remove, if its type has a name
  uint32_t win32_mvid_at;       // unless 0, where that data holds the MVID, which is known last
  Arena arena;
  pthread_mutex_t lock;
} ModulePlan;

typedef struct {
  Program *program;
  uint32_t file_count;
  _Atomic(ModulePlan *) *modules;
  bool is_swept;
  bool is_final; // its pass is done
  pthread_mutex_t lock;
} Plan;

// The program must outlive the plan, and list no more files.
Plan *plan_new(Program *program);
void plan_free(Plan *plan);
// Made on first use, from any thread.
ModulePlan *plan_of(Plan *plan, Module *module);
// Whether a sweep found that nothing uses a file, opened by then or not, so that it does not ship after all.
static inline bool plan_deletes(const Plan *plan, const Module *module) {
  const ModulePlan *own = plan->modules[module->index];
  return plan->is_swept && module->ships && !(own && own->is_used);
}
// The plan of one module alone, which its caller frees.
ModulePlan *module_plan_new(Module *module);
void module_plan_free(ModulePlan *plan);
// Forgets every edit, so that the module is copied.
void plan_discard(ModulePlan *plan);
// Why a module cannot be rewritten, such as "it is mixed-mode", or null when it can.
const char *plan_obstacle(const Module *module);

// The module's rows and the added ones after them, removed or not.
uint32_t plan_row_count(const ModulePlan *plan, Table table);
static inline bool plan_has(const ModulePlan *plan, Token token) {
  return token_table(token) < TABLE_COUNT && token_row(token) - 1 < plan_row_count(plan, token_table(token));
}

// A cell as edits see it: a token for INDEX and CODED columns, an offset for heaps, else the number.
uint32_t plan_edited_cell(const ModulePlan *plan, Column column, Token token);
static inline uint32_t plan_cell(const ModulePlan *plan, Column column, Token token) {
  if (plan->column_changed[column] || token_row(token) > plan->module->columns[column].rows)
    return plan_edited_cell(plan, column, token);
  return module_value(plan->module, column, token);
}

void plan_set_cell(ModulePlan *plan, Column column, Token token, uint32_t value);
// Takes one value for each of the table's columns, in the form of plan_cell. Those of LIST columns are ignored.
Token plan_add_row(ModulePlan *plan, Table table, AddedRow row);
// Null for one of the module's own rows.
const AddedRow *plan_added_row(const ModulePlan *plan, Token token);
// Rows that describe it (attributes, parameters, a type's members) go with it.
void plan_remove(ModulePlan *plan, Token token);
bool plan_is_removed(const ModulePlan *plan, Token token);

// For the module's own rows.
void plan_tag(ModulePlan *plan, Token token, uint32_t tags);
static inline uint32_t plan_tags(const ModulePlan *plan, Token token) {
  const uint8_t *tags = module_has(plan->module, token) ? plan->tags[token_table(token)] : NULL;
  return tags ? tags[token_row(token)] : 0;
}

uint32_t plan_add_string(ModulePlan *plan, const char *text);
uint32_t plan_add_blob(ModulePlan *plan, Bytes blob);
// Gives an `ldstr` token, or 0 when the heap is full.
Token plan_add_user_string(ModulePlan *plan, Bytes utf16);
// Views of added entries last until the next addition.
const char *plan_string(const ModulePlan *plan, uint32_t offset);
Bytes plan_blob(const ModulePlan *plan, uint32_t offset);
Bytes plan_user_string(const ModulePlan *plan, Token token);

// Memory that lasts as long as the plan, and a body made in it. Any thread may call these, for different methods.
void *plan_allocate(ModulePlan *plan, size_t size);
void plan_set_body(ModulePlan *plan, Token method, const struct IlBody *body);
// Null when the method keeps its own.
const struct IlBody *plan_body(const ModulePlan *plan, Token method);
