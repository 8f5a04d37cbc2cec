// The assembly under a MIBC file that is being written: its references, strings and global methods.
#pragma once

#include "identity/encode.h"
#include "plan/plan.h"

typedef struct {
  Encoder encoder;
  Identities *ids;
  ModulePlan *module;
  U32Vector tokens, blobs; // by Id. The token of a text is the AssemblyRef with that name
  Map strings;             // by Id
  Buffer encoded;          // signatures under way, the innermost last
  const char *obstacle;    // why the assembly cannot be written after all
} MibcRows;

void mibc_rows_start(MibcRows *rows, Identities *ids, const char *path);
// The TypeRef, TypeSpec, MemberRef or MethodSpec of a type or method.
Token mibc_token(MibcRows *rows, Id id);
// An `ldstr` token.
Token mibc_string(MibcRows *rows, Bytes utf8);
// Takes the code, and leaves the buffer empty.
Token mibc_add_method(MibcRows *rows, const char *name, Buffer *code);
// Frees the rows too.
bool mibc_rows_finish(MibcRows *rows, Buffer *assembly, Error *error);

// The simple name of the assembly that defines a method's owner.
Id mibc_home(Identities *ids, Id method);
