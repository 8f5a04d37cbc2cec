// Writes the numbers and tables that native/nativeformat.h reads.
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

void encode_varint(Buffer *out, uint32_t value);

// Start it as {out}. A last half byte is left as zero.
typedef struct {
  Buffer *out;
  bool has_spare;
} NibbleWriter;

void encode_nibbles(NibbleWriter *writer, uint32_t value);

typedef struct {
  uint32_t key; // an index in a sparse array; in a hash table, the bucket above the hash's last byte
  uint32_t offset, size;
} TableEntry;

// Entries and their bytes. It starts zeroed, and writing it frees it.
typedef struct {
  VECTOR(TableEntry) entries;
  Buffer bytes;
} TableBuilder;

// The entry is all that was appended to `bytes` since the last one.
void builder_add(TableBuilder *builder, uint32_t key);
void builder_write_sparse_array(TableBuilder *builder, Buffer *out);
// The keys have at most `bucket_bits` bits of a bucket. The table gets fewer buckets if it needs fewer.
void builder_write_hash_table(TableBuilder *builder, uint32_t bucket_bits, Buffer *out);
