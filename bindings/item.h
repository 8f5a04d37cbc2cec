// Handles for a module and its definitions. Each keeps its program alive, and is the only handle for its row, so it
// can be a table's key. A module is the item for row 1 of its Module table.
#pragma once

#include "bindings/program.h"
#include "metadata/search.h"

typedef struct {
  ProgramHandle *program;
  Item item;
} ItemHandle;

enum { ITEM_PROGRAM = 1, ITEM_BODY = 2 }; // user values

// Makes the class for a table's rows, with what all items share.
void item_define(lua_State *L, Table table, const luaL_Reg *getters, const luaL_Reg *methods);
// Nil for an unknown item, or a row of a table that has no class.
int item_push(lua_State *L, ProgramHandle *program, Item item);
// TABLE_NONE takes any kind of item.
ItemHandle *item_check(lua_State *L, int index, Table table);
// The same, for an item that must belong to `program`.
Item item_check_in(lua_State *L, int index, Table table, const ProgramHandle *program);
// Pushes the list of the items whose tokens are in `program->tokens`.
int item_push_found(lua_State *L, ProgramHandle *program, Module *module);

// "type", "field", "method", "property" or "event".
Table kind_check(lua_State *L, int index);
// A name, a list of pieces, or nil for any name. It may push a value that must stay while the glob is used.
Glob glob_check(lua_State *L, int index);

int module_push(lua_State *L, ProgramHandle *program, Module *module);
// Pushes the array that it gives.
Module **module_check_list(lua_State *L, int index, const ProgramHandle *program, uint32_t *count);
