// The tables handle: one module's rows as an edit plan of its own has them. It is a child of its program.
#pragma once

#include "bindings/item.h"
#include "emit/emit.h"
#include "il/uses.h"

#define TABLES_CLASS "pgolua.tables"

typedef struct {
  Owner owner;
  ProgramHandle *program;
  ModulePlan *plan;
  Module *created; // when the module was made from nothing
  // Results on their way to Lua, which an error must not leak.
  Emitted emitted;
  IlUses uses;
} TablesHandle;

TablesHandle *tables_check(lua_State *L, int index);
// A token that names a row of the plan; of that table, unless it is TABLE_NONE.
Token tables_check_token(lua_State *L, int index, const ModulePlan *plan, Table table);
// A field of a table that must be a number from 0 to `most`. Nil is 0.
uint32_t get_bounded(lua_State *L, int table, const char *key, uint32_t most);
// Null for nil. The table keeps the bytes alive.
Bytes get_bytes(lua_State *L, int table, const char *key);

void bind_edit_rows(lua_State *L);
void bind_edit_bodies(lua_State *L);
