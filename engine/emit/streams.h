// New metadata, an assembly's or a PDB's, gathered cell by cell and then written with the narrowest indexes that fit.
// It owns its tables and heaps until streams_free.
#pragma once

#include "base/vector.h"
#include "emit/heaps.h"
#include "metadata/schema.h"
#include "os/pool.h"

typedef struct {
  size_t offset;
  uint32_t stride;
} TablePlace;

typedef struct {
  // Row after row, as they will be stored, but that a string is still its offset in the old heap.
  Buffer cells[TABLE_COUNT];
  uint32_t row_counts[TABLE_COUNT];
  StringHeap strings;
  BlobHeap blobs, user_strings;
  Buffer guids;
  TablePlace places[TABLE_COUNT]; // where streams_write put each table
} Streams;

uint32_t streams_row_count(const Streams *streams, Table table);
// Appends rows for the caller to fill, and to note the strings of.
uint32_t *streams_add_rows(Streams *streams, Table table, uint32_t count);
// Appends a row, and notes its strings as used. Gives its number.
uint32_t streams_add_row(Streams *streams, Table table, const uint32_t *cells);
uint32_t streams_add_guid(Streams *streams, Bytes guid);

typedef struct {
  Bytes version;
  Bytes pdb_stream;               // for a PDB
  const uint32_t *outside_counts; // for a PDB: the row counts of its assembly
  const Pool *pool;               // to share the work with, or null
} MetadataRoot;

// Appends the metadata, and gives where the first bytes to be derived from a hash are: the #Pdb stream, else #GUID.
size_t streams_write(Streams *streams, MetadataRoot root, Buffer *out);
void streams_free(Streams *streams);
