// Writes a program's files on all cores. The caller owns the list, and stages it: a failure leaves some files written.
#pragma once

#include "emit/emit.h"
#include "os/digest.h"

// A file gets the permission bits of the one that it was made from.
typedef struct {
  const char *target;   // its folder must exist, and the file must not. Null only measures
  const char *replaces; // the file that it is to replace later, if any

  Digest digest;     // only the size, when there is no target
  bool is_unchanged; // `replaces` has these bytes and this mode already, so nothing was written
} OutputFile;

typedef struct {
  Module *module;         // written from the plan; when null, `source` is copied
  const char *source;     // for a copy
  const char *pdb_source; // the PDB file beside a module, if any
  bool drop_symbols;      // write no PDB, embedded or not, and no debug directory
  OutputFile file, pdb;   // the PDB's size is 0 when no such file was written, or would be

  // As in Emitted. The caller clears the warning.
  size_t native_size, carried_size;
  CarryReport carried;
  Error warning;
} Output;

// The error is that of the first output that failed. Each has its own PDB, whatever the options say.
bool outputs_write(Plan *plan, Output *outputs, uint32_t count, EmitOptions options, Error *error);

// Native code may hold inlined copies of methods from its version bubble or composite, and the runtime checks their
// MVIDs. Given which files will be rewritten or left out (by index in the program), this adds the images that must be
// rewritten, IL-only, along with them. `because[i]` is then the module that made file i follow, and null otherwise.
void outputs_spread_native_loss(Plan *plan, bool *rewritten, const Module **because);
