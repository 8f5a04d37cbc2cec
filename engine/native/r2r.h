// A ReadyToRun image, single or composite, as a source of compiled bodies. Opening it lists the bodies; their bounds,
// GC info and names are decoded one at a time. It owns its indexes, and views its program's modules, until r2r_close.
#pragma once

#include "metadata/program.h"
#include "native/codemap.h"
#include "native/gcinfo.h"
#include "native/nativeformat.h"
#include "pe/readytorun.h"

#define R2R_INSTANCE UINT32_MAX

// An assembly whose code the image holds.
typedef struct {
  Module *module;
  ReadyToRun header;
} R2rComponent;

// From .NET 11 on, a method that gives a task may have a second body, its async variant, which is listed as an
// instance. If that can suspend, a third follows it: the stub that resumes it, which is listed under the same
// signature.
typedef struct {
  uint32_t function;  // its first row among the runtime functions; the rows up to the next body are its funclets
  uint32_t component; // or R2R_INSTANCE
  uint32_t method;    // a MethodDef row, or where an instance's signature starts in its section
} R2rBody;

// The tables name definitions, pair each with the compiled method however deep it sat, and say nothing of where.
// A side whose assembly is not at hand has a null module.
typedef struct {
  Item inlinee, inliner;
} InlinePair;

typedef VECTOR(InlinePair) InlinePairs;

// One runtime function of a body.
typedef struct {
  uint32_t next, address, size;
  bool is_funclet;
} R2rPart;

typedef struct {
  uint32_t instantiations, funclets, code_bytes, bodies_with_bounds;
  int64_t il_bounds, markers[-MC_IL_UNKNOWN];
} R2rCensus;

typedef struct R2rImage {
  Program *program;
  PeImage pe;
  char *path; // these two are a composite's
  Bytes mapping;
  ReadyToRun header;
  R2rTarget target;
  Module *module;   // null for a composite
  Module *manifest; // the references that the code adds; null if there are none
  VECTOR(R2rComponent) components;
  Bytes functions, instances, hot_cold;
  uint32_t function_size, function_count, hot_count; // cold rows follow the hot ones
  SparseArray debug_info;
  VECTOR(R2rBody) bodies;
  GcDecoder gc;
  McEntryVector bounds;
  InlinePairs inlined;
  struct R2rNames *names;
} R2rImage;

// An assembly that holds its own code, or a composite that opens as a module.
R2rImage *r2r_open(Module *module, Error *error);
// A composite, whose assemblies the program must list. The bytes must outlive the image, or become its `mapping`.
R2rImage *r2r_open_composite(Program *program, const char *path, Bytes file, Error *error);
void r2r_close(R2rImage *image);
// The code map then owns the image. A method's number is its body's.
CodeSource r2r_source(R2rImage *image);

// Null for a section that is absent; one that lies outside the file sets `error` too.
Bytes r2r_read_section(const R2rImage *image, ReadyToRun header, uint32_t type, Error *error);
// The module that a signature names by index; null when it is not at hand, or is another build.
Module *r2r_module(const R2rImage *image, uint32_t index);
uint32_t r2r_manifest_index(const R2rImage *image);
Module *r2r_module_named(const R2rImage *image, Bytes name);
// Sets the error for a malformed part of the image.
bool r2r_malformed(const R2rImage *image, const void *at, const char *part, Error *error);

// Fills `bodies`, and checks that their code is in order.
bool r2r_list_bodies(R2rImage *image, Error *error);
CodeBody r2r_body(const R2rImage *image, uint32_t body);
bool r2r_is_instantiation(const R2rImage *image, uint32_t body);
bool r2r_is_async_variant(const R2rImage *image, uint32_t body);
bool r2r_is_resumption(const R2rImage *image, uint32_t body);
// In an image whose signatures name no other module: the MethodDef that a body is of, or 0 if that is not plain.
Token r2r_own_method(const R2rImage *image, uint32_t body);
// A runtime function's code, and its unwind data up to the address of its exception handler.
PeRange r2r_function(const R2rImage *image, uint32_t function);
uint32_t r2r_unwind_rva(const R2rImage *image, uint32_t function);
uint32_t r2r_unwind_size(const R2rImage *image, uint32_t function);
// Walks a body's parts, from a zeroed one.
bool r2r_next_part(const R2rImage *image, uint32_t body, R2rPart *part);
// What follows the unwind data of a body's first row.
Bytes r2r_gc_info(const R2rImage *image, uint32_t body);

// A body's bounds and the places of its variables, as they are stored. Null when it has none, or they are malformed.
Bytes r2r_debug_info(const R2rImage *image, uint32_t body);
// Fills `bounds` with a body's stored bounds. `*recorded` is false when it has no debug info.
bool r2r_read_bounds(R2rImage *image, uint32_t body, bool *recorded, Error *error);
bool r2r_fill(R2rImage *image, uint32_t body, McBuilder *builder, Error *error);
bool r2r_census(R2rImage *image, R2rCensus *census, Error *error);

// Fills `inlined`, once.
bool r2r_read_inlining(R2rImage *image, Error *error);
