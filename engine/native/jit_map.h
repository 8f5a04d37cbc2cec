// Fills a machine-code map from the two things that the JIT reports about a body. The IL map is what stack traces
// use, and knows the outermost method alone; the rich map has the inline tree and the offsets inside inlined bodies.
#pragma once

#include "native/jit_tree.h"

// Null bytes stand for what the trace does not have.
typedef struct {
  Bytes il_offsets, native_offsets; // 32 bits each, and equally many
  Bytes rich;
} JitMaps;

// False when the rich map is malformed.
bool jit_map_fill(McBuilder *builder, const JitMaps *maps, const TraceCatalog *catalog, uint32_t pointer_size);
