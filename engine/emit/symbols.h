// The state of one PDB being rewritten, shared by symbols.c (tables) and symbol_blobs.c (what their blobs hold).
#pragma once

#include "emit/emitter.h"
#include "il/body.h"

typedef struct {
  Emitter *emitter;
  const Pdb *pdb;
  const Module *old;
  Streams streams;
  Buffer blob;
  uint32_t *new_rows[TABLE_COUNT]; // for scopes, variables and constants, by old row
  Token malformed;                 // the first row found so
} SymbolWriter;

// The new token of an assembly row that the PDB names, or 0 if it is not written.
Token symbols_token(SymbolWriter *writer, Token token);

// Each leaves the new blob in `writer->blob`. Those that give false want their row left out.
void symbols_document_name(SymbolWriter *writer, Token document);
void symbols_imports(SymbolWriter *writer, Token scope);
bool symbols_constant(SymbolWriter *writer, Token constant);
bool symbols_custom_information(SymbolWriter *writer, Token row);
// Gives the value of the Document column.
uint32_t symbols_points(SymbolWriter *writer, Token method, Token locals);
