// New heaps that hold only what is used, each entry once. They start zeroed and own their memory until freed.
#pragma once

#include "base/buffer.h"
#include "base/map.h"

// For #Blob and #US, whose entries both start with their length.
typedef struct {
  Buffer bytes;
  Map offsets; // by hash
} BlobHeap;

uint32_t blob_heap_add(BlobHeap *heap, Bytes blob);
uint32_t blob_heap_add_user_string(BlobHeap *heap, Bytes utf16, Buffer *scratch);
void blob_heap_free(BlobHeap *heap);

// #Strings is rebuilt from offsets into the old heap, whose sharing of suffixes it keeps without sorting anything.
typedef struct {
  Bytes old, added; // offsets of `added` continue those of `old`
  uint64_t *used;   // bits by old offset
  uint32_t *ranks;  // for each word of `used`, the bits set before it
  uint32_t *new_offsets;
  Buffer bytes;
} StringHeap;

void string_heap_init(StringHeap *heap, Bytes old, Bytes added);
void string_heap_use(StringHeap *heap, uint32_t old_offset);
// Call once, after the last use; offsets can be asked for from then on.
void string_heap_build(StringHeap *heap);
uint32_t string_heap_offset(const StringHeap *heap, uint32_t old_offset);
void string_heap_free(StringHeap *heap);
