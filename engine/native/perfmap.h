// What crossgen2's perf map, version 1, says of an image (dotnet/runtime, r2r-perfmap-format.md).
#pragma once

#include "native/r2r.h"

enum { PERFMAP_SIGNATURE_SIZE = 16, PERFMAP_ARM64 = 2, PERFMAP_X64 = 3, PERFMAP_DEFAULT_ABI = 1 };

typedef struct {
  uint8_t signature[PERFMAP_SIGNATURE_SIZE];
  uint32_t system, architecture, abi;
} PerfMapHeader;

// The image's record of its perf map. It views the image's bytes, which are null if it was compiled without one.
typedef struct {
  Bytes signature, name;
  uint32_t version;
} PerfMapRecord;

// The signature of an image that was compiled from assemblies with these MVIDs.
void perfmap_sign(Bytes mvids, R2rTarget target, uint8_t *signature);
PerfMapHeader perfmap_header(const R2rImage *image);
PerfMapRecord perfmap_record(const R2rImage *image);
// Appends a body's name. False when an assembly that it needs is not at hand.
bool perfmap_name(R2rImage *image, uint32_t body, Buffer *name);
