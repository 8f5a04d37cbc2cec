// Compiled bodies, searched by address: an image's, or those that a JIT made. A source describes them; each body's map
// is asked for when first needed, and kept in one pool of words. The code map owns its source until codemap_free.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "metadata/module.h"
#include "native/mcbuilder.h"
#include "profile/profile.h"

typedef struct {
  uint64_t address;
  uint32_t size;
  uint64_t cold_address; // of a part that lies elsewhere, whose offsets go on from `size`
  uint32_t cold_size;
  uint32_t method;  // a number of the source's choosing, as in McNode
  const char *tier; // null when unknown
} CodeBody;

// Any of these may be unknown, and so zero.
typedef struct {
  Item definition;
  Token token;
  const char *assembly;
} CodeMethod;

// Bodies are numbered from 0 in order of address. An address belongs to the last that starts at or before it.
typedef struct {
  void *state;
  const char *path;
  uint32_t body_count;
  CodeBody (*body)(void *state, uint32_t body);
  // Sets the `facts` of an empty builder, and adds to it what is known.
  bool (*fill)(void *state, uint32_t body, McBuilder *builder, Error *error);
  // Appends the method's name.
  CodeMethod (*method)(void *state, uint32_t method, Buffer *name);
  // The method, with its type arguments, as a profile knows it; 0 when it has no name.
  Id (*intern)(void *state, uint32_t method, Profile *profile);
  void (*free)(void *state);
} CodeSource;

// Bodies whose addresses differ only in their low 32 bits.
typedef struct {
  uint32_t high, first;
} CodeRegion;

typedef struct {
  uint64_t address;
  uint32_t body;
} ColdPart;

typedef struct {
  CodeSource source;
  uint32_t *starts;    // each body's address, less its region's
  uint32_t *positions; // of its map in `pool`; 0 until it is built
  VECTOR(CodeRegion) regions;
  VECTOR(ColdPart) cold_parts;
  U32Vector pool;
  uint32_t mapped; // how many bodies have their map
  McBuilder builder;
} CodeMap;

typedef struct {
  uint32_t body, offset;
  McEntry entry; // where the map has none: MC_NO_MAPPING, or MC_IL_UNKNOWN if it records no IL offsets
} CodePlace;

CodeMap *codemap_new(CodeSource source);
void codemap_free(CodeMap *code);

// Finds the body and offset alone, and builds no map.
bool codemap_locate(const CodeMap *code, uint64_t address, CodePlace *place);
// False when no body holds the address, or with `error` set when its map cannot be built.
bool codemap_find(CodeMap *code, uint64_t address, CodePlace *place, Error *error);
// The words of a body's map, for mcmap_view, or null. They last until another map is built.
const uint32_t *codemap_words(CodeMap *code, uint32_t body, Error *error);
// Builds every map, and adds up their sizes.
bool codemap_measure(CodeMap *code, McSizes *sizes, Error *error);
// What finding a body and its map takes, besides the maps' headers.
size_t codemap_index_bytes(const CodeMap *code);
