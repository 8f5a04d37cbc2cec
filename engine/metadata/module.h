// One file's metadata: an assembly, a netmodule or a portable PDB. Every cell is range-checked at open. Only
// il/apply.h changes a module, before any pass. It owns its mapping and indexes; all that it hands out lives until
// module_close.
#pragma once

#include "base/arena.h"
#include "base/counters.h"
#include "base/cursor.h"
#include "metadata/flags.h"
#include "metadata/schema.h"
#include "pe/image.h"

#include <pthread.h>

enum { TYPE_NESTING_LIMIT = 256, GUID_SIZE = 16 };

typedef struct {
  const uint8_t *first;
  uint32_t rows;
  uint16_t stride, width;
} ColumnView;

typedef struct {
  const struct IlBody *body; // null for a method that has the file's
  bool is_new;               // written anew, so the file's lines and a profile's counts do not describe it
} EditedBody;

// How a module differs from its file. Its columns and heaps already hold the added references.
typedef struct {
  EditedBody *bodies; // by row
  ColumnView stored_columns[COLUMN_COUNT];
} ModuleEdits;

typedef struct Module {
  const char *path;
  const char *name; // the assembly's simple name, or a netmodule's file name
  PeImage image;
  bool owns_mapping;
  ModuleEdits *edits; // null while it is as its file has it
  Bytes metadata, version, strings, blobs, guids, user_strings, pdb_stream;
  bool is_delta; // an edit-and-continue delta
  uint32_t row_counts[TABLE_COUNT];
  ColumnView columns[COLUMN_COUNT];
  const uint32_t *orders[TABLE_COUNT]; // rows in list or key order, where that is not the stored order
  const uint32_t *owners[TABLE_COUNT]; // see module_owner
  const uint32_t *first_nested, *next_nested, *associations;

  // Built on first use, under `lock`, in `arena`.
  pthread_mutex_t lock;
  Arena arena;
  _Atomic(const struct NameTable *) type_names;
  _Atomic(const struct NameTable *) *member_names;
  _Atomic(const struct KeyIndex *) key_indexes[TABLE_COUNT];
  _Atomic(uint64_t) *resolved[TABLE_COUNT];
  _Atomic(uint32_t) *call_shapes[TABLE_COUNT];

  // Set by the program that opened the module.
  struct Program *program;
  uint32_t index;
  bool ships;
  const char *frozen; // why it must stay as it is, or null; set before there is a plan
  Counters *counters;
} Module;

// A row of some module: the engine's handle. A null module means unknown.
typedef struct {
  Module *module;
  Token token;
} Item;

// Some rows of one table, in order. Walk them with FOR_EACH_ROW.
typedef struct {
  uint32_t table, at, end;
  const uint32_t *order;
} Rows;

#define FOR_EACH_ROW(token, rows)                                                                                      \
  for (Rows token##_rows = (rows); token##_rows.table != TABLE_NONE; token##_rows.table = TABLE_NONE)                  \
    for (Token token; (token = rows_next(&token##_rows)) != 0;)

// Sets `*is_native`, if given, when the file is no .NET assembly at all, as opposed to a damaged one.
Module *module_open(const char *path, bool *is_native, Error *error);
// An assembly in memory. The bytes must outlive the module.
Module *module_open_bytes(const char *path, Bytes file, Error *error);
// The same, with `*is_native` as module_open sets it.
Module *module_open_contents(const char *path, Bytes file, bool *is_native, Error *error);
// Metadata with no PE file around it. The bytes must outlive the module.
Module *module_open_metadata(const char *path, Bytes metadata, Error *error);
// No rows and no heaps: a plan on it builds a module from nothing.
Module *module_empty(const char *path);
void module_close(Module *module);
// Forgets what references resolved to, and makes room for as many as there now are.
void module_reset_caches(Module *module);

static inline bool item_equal(Item left, Item right) {
  return left.module == right.module && left.token == right.token;
}

static inline bool module_has(const Module *module, Token token) {
  return token_table(token) < TABLE_COUNT && token_row(token) - 1 < module->row_counts[token_table(token)];
}

static inline EditedBody module_edited_body(const Module *module, Token method) {
  return module->edits && token_row(method) <= module->row_counts[TABLE_METHOD]
             ? module->edits->bodies[token_row(method)]
             : (EditedBody){0};
}

// A column as the file has it, without the rows that edits added.
static inline const ColumnView *module_stored_column(const Module *module, Column column) {
  return module->edits ? &module->edits->stored_columns[column] : &module->columns[column];
}

// `index` counts from 0, and must be in range.
static inline uint32_t view_cell(const ColumnView *view, uint32_t index) {
  const uint8_t *cell = view->first + (size_t)index * view->stride;
  return view->width == 2 ? load_u16(cell) : load_u32(cell);
}

static inline Token cell_token(const ColumnSchema *schema, uint32_t stored) {
  if (schema->kind == CELL_CODED) return coding_decode(schema->target, stored);
  return stored ? token_make(schema->target, stored) : 0;
}

static inline uint32_t cell_value(const ColumnSchema *schema, uint32_t stored) {
  return schema->kind == CELL_INDEX || schema->kind == CELL_CODED ? cell_token(schema, stored) : stored;
}

// The readers below take a token or a bare row, and give zero or empty for a row that does not exist.
static inline uint32_t module_cell(const Module *module, Column column, Token token) {
  const ColumnView *view = &module->columns[column];
  uint32_t index = token_row(token) - 1;
  return index < view->rows ? view_cell(view, index) : 0;
}

// An INDEX or CODED cell as a token, or 0 for nil.
static inline Token module_token(const Module *module, Column column, Token token) {
  return cell_token(&column_schemas[column], module_cell(module, column, token));
}

// A token for an INDEX or CODED cell, and else what is stored.
static inline uint32_t module_value(const Module *module, Column column, Token token) {
  return cell_value(&column_schemas[column], module_cell(module, column, token));
}

static inline const char *module_text(const Module *module, Column column, Token token) {
  return (const char *)module->strings.data + module_cell(module, column, token);
}

// Null when the entry runs past the heap.
static inline Bytes module_blob_at(const Module *module, uint32_t offset) {
  Cursor cursor = cursor_over(bytes_from(module->blobs, offset));
  return cursor_blob(&cursor);
}

static inline Bytes module_blob(const Module *module, Column column, Token token) {
  return module_blob_at(module, module_cell(module, column, token));
}

// Null for the nil GUID.
Bytes module_guid(const Module *module, Column column, Token token);
// The UTF-16 of an `ldstr` token, or null.
Bytes module_user_string(const Module *module, Token token);
// The contents of an embedded ManifestResource; null for a linked one, or one that lies outside the file.
Bytes module_resource(const Module *module, Token resource);
// Where a row lies in the file, for messages.
size_t module_offset_of(const Module *module, Token token);

Rows module_rows(const Module *module, Table table);
// The rows that a LIST column gives an owner: module_members(module, TYPEDEF_METHODS, type).
Rows module_members(const Module *module, Column list, Token owner);
// The rows whose KEY column holds a token: module_rows_of(module, ATTRIBUTE_PARENT, method).
Rows module_rows_of(const Module *module, Column key, Token token);
Rows module_properties(const Module *module, Token type);
Rows module_events(const Module *module, Token type);

// The type of a field, method, property or event; the method of a parameter; the type around a nested one; else 0.
Token module_owner(const Module *module, Token token);
// The property or event that a method is an accessor of, or 0.
Token module_association(const Module *module, Token method);
// Walks the types directly inside one: pass 0 as `previous` for the first. Gives 0 after the last.
Token module_next_nested(const Module *module, Token type, Token previous);

static inline uint32_t rows_count(Rows rows) { return rows.end - rows.at; }

static inline Token rows_next(Rows *rows) {
  if (rows->at >= rows->end) return 0;
  uint32_t at = rows->at++;
  return token_make(rows->table, rows->order ? rows->order[at] : at);
}

static inline Token rows_first(Rows rows) { return rows_next(&rows); }
