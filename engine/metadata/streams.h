// The steps of opening a module, in order, which only this folder calls; and the root's constants, which emit/ shares.
#pragma once

#include "metadata/module.h"

// ECMA-335 II.24.2.1
enum { METADATA_MAGIC = 0x424A5342 /* "BSJB" */, PDB_ID_SIZE = 20 };

// Finds the heaps and lays the column views over the table stream.
bool streams_read(Module *module, Error *error);
// Checks that each cell points inside its heap or table.
bool cells_validate(const Module *module, Error *error);
// Checks that the entry point, if there is one, is a method or another file of the assembly.
bool entry_point_validate(const Module *module, Error *error);
// Checks that no type, reference or TypeSpec is defined by way of itself.
bool cycles_validate(const Module *module, Error *error);
// Builds the orders, owners and nesting.
bool relations_build(Module *module, Error *error);
