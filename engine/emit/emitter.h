// The state shared by the steps that write one module. Private to this folder; emit.c owns it and runs the steps.
#pragma once

#include "base/prefetch.h"
#include "emit/emit.h"
#include "emit/layout.h"
#include "emit/streams.h"
#include "pe/resources.h"

enum { FILE_ALIGNMENT = 0x200, DIGEST_SIZE = 32 };

typedef struct {
  uint32_t old_key, new_offset;
} RememberedBlob;

typedef struct {
  Bytes signature;
  uint32_t offset, method_index;
} LocalsSite;

typedef struct {
  const ModulePlan *plan;
  const Module *module;
  const ResourceReviser *reviser;
  Arena *arena;
  Error *error;
  Layout layout;
  Streams streams;
  Buffer scratch;
  RememberedBlob *remembered; // rows repeat a few signatures, which are translated once
  uint32_t remembered_mask;
  Map local_signatures;  // StandAloneSig rows by their new blob
  U32Vector local_blobs; // by new StandAloneSig row - 1, for those that no old row stands behind

  char apart[CACHE_LINE]; // bodies are written on another core than rows
  Error body_error;
  U32Vector token_sites; // where the image still has old tokens
  VECTOR(LocalsSite) locals_sites;
  Buffer image;
  size_t header_size;
  uint32_t text_rva;
  Buffer writable_data;
  // By new row - 1: RVAs, or offsets in the managed resources. A field in `writable_data` has IN_WRITABLE_DATA set.
  uint32_t *method_rvas, *field_rvas, *resource_offsets;
  Token *method_locals;
  CliHeader cli;
  PeRange debug_directory;
  const Carry *carry; // null for a file of IL only
  Carrier *carrier;
  size_t carried_size;
  size_t perf_map_signature; // where the image has it, or 0
} Emitter;

#define IN_WRITABLE_DATA 0x80000000U

// The RVA of the next byte of the image, while that is in the first section.
static inline uint32_t emitter_rva(const Emitter *emitter) {
  return (uint32_t)(emitter->image.size - emitter->header_size + emitter->text_rva);
}

// rows.c. Each call of rows_translate takes the rows that have been numbered since the last.
void rows_translate(Emitter *emitter);
// Fills in the cells that say where bodies, field data and resources were put.
void rows_place(Emitter *emitter);
Token rows_add_locals(Emitter *emitter, Bytes signature);

// bodies.c. Writing numbers no row, so that it can run beside rows_translate; linking then renumbers the tokens.
void bodies_write(Emitter *emitter);
bool bodies_link(Emitter *emitter);

// data.c
bool data_has_writable_fields(const Emitter *emitter);
bool data_write_fields(Emitter *emitter);
bool data_write_resources(Emitter *emitter);
// Where the data of each of the module's fields was, and is now.
const MovedData *data_moves(Emitter *emitter, uint32_t *count);

// native.c. Choosing is false when no body stays; call it once the rows and the field data are written.
bool native_choose(Emitter *emitter, bool has_lines, CarryReport *report);
void native_sign_perf_map(Emitter *emitter, size_t mvid);

typedef struct {
  Buffer bytes;
  uint8_t checksum[DIGEST_SIZE], id[GUID_SIZE + 4];
} Symbols;

// symbols.c. False, with a warning, when the PDB is malformed. It may number more references.
bool symbols_write(Emitter *emitter, const Pdb *pdb, Symbols *symbols, Error *warning);
// debug.c. `symbols` is null when there are none.
void debug_write(Emitter *emitter, const Pdb *pdb, const Symbols *symbols);

// sections.c
void sections_begin(Emitter *emitter);
// Appends the sections after the first, fills in the headers, and gives where the time stamp is.
size_t sections_finish(Emitter *emitter, const Win32Resources *resources);

// A version 4 GUID and a time stamp, from 16 bytes of a hash of the content, as deterministic compilers make them.
void content_id(const uint8_t *hash, uint8_t *guid, uint8_t *stamp);
