// A portable PDB (dotnet/runtime, PortablePdb-Metadata.md). Its tables are read as any module's are.
// It owns its mapping, or its inflated bytes, until pdb_close.
#pragma once

#include "base/buffer.h"
#include "metadata/module.h"

#define PDB_INFLATED_LIMIT ((size_t)1 << 30)

typedef struct {
  Module *tables; // null when there are no symbols
  bool embedded;
  Bytes mapping;
  uint8_t *inflated;
} Pdb;

// Opens a module's embedded PDB, else the file at `path`, which may be null. Having neither is no error; a PDB that
// is damaged, in the Windows format or from another build is.
bool pdb_open(const Module *module, const char *path, Pdb *pdb, Error *error);
void pdb_close(Pdb *pdb);
void pdb_document_name(const Pdb *pdb, uint32_t document, Buffer *name);
