// From the signatures in a ReadyToRun image to a profile's identities, and to definitions. What is malformed, or needs
// an assembly that is not at hand, gives 0. The working memory lasts until r2r_names_free; the profile is the caller's.
#pragma once

#include "native/r2r.h"
#include "native/r2r_signature.h"
#include "profile/intern.h"
#include "profile/locate.h"

// Start it as {image, profile}.
typedef struct R2rNames {
  const R2rImage *image;
  Profile *profile;
  VECTOR(Interner) interners;
  Map interner_of; // from a module's address to its place there, plus one
  Locator locator;
  U32Vector stack;
} R2rNames;

typedef struct {
  Id id;
  Item definition;
} R2rMethod;

// The image's own, into a profile that it owns.
R2rNames *r2r_own_names(R2rImage *image);
void r2r_names_free(R2rNames *names);

// Steps over a method's signature.
void r2r_skip_method(Cursor *cursor);
// These read one signature, whose tokens are those of `context` unless it says otherwise.
Id r2r_read_type(R2rNames *names, Module *context, Cursor *cursor);
R2rMethod r2r_read_method(R2rNames *names, Module *context, Cursor *cursor);
R2rMethod r2r_method_of_body(R2rNames *names, uint32_t body);

// What an import cell refers to: the rest of its signature, after the kind of fixup.
typedef struct {
  uint8_t kind;
  Module *context;
  Cursor cursor;
} R2rImport;

// The cursor has failed when there is no such cell.
Cursor r2r_import_signature(const R2rImage *image, uint32_t table, uint32_t cell);
R2rImport r2r_import(const R2rImage *image, uint32_t table, uint32_t cell);
// The import table whose fixups check the IL of methods from outside the version bubble, or UINT32_MAX.
uint32_t r2r_il_body_table(const R2rImage *image);

CodeMethod r2r_describe(R2rImage *image, uint32_t body, Buffer *name);
