// The GC info that the JIT writes for x64 and arm64 code, versions 2 to 4 (dotnet/runtime, gcinfotypes.h). A decoder
// starts zeroed, and owns its working memory until gcinfo_free.
#pragma once

#include "native/mcbuilder.h"

enum { GCINFO_SLOT_LIMIT = 65535 };

// An offset, and the GC map there.
typedef struct {
  uint32_t offset, gc_map;
} GcPoint;

typedef struct {
  uint32_t start, end;
} GcRange;

typedef struct {
  uint32_t version;
  bool is_arm64;
  bool has_too_many_slots;     // why the last read failed
  VECTOR(GcPoint) safe_points; // the result: return addresses, in order
  VECTOR(GcRange) ranges;
  VECTOR(GcPoint) changes;
  U32Vector sets;
} GcDecoder;

// Gives the builder its slots, GC maps, spans and MC_RECORDS_GC. False when the bytes are malformed, or describe code
// of another size.
bool gcinfo_read(GcDecoder *decoder, Bytes info, uint32_t code_size, McBuilder *builder);
void gcinfo_free(GcDecoder *decoder);
