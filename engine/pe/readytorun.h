// What rewriting needs from a ReadyToRun header (dotnet/runtime, readytorun-format.md). It views the image's bytes.
#pragma once

#include "pe/image.h"

enum { R2R_PLATFORM_NEUTRAL = 0x1, R2R_COMPONENT = 0x20 };
enum { R2R_SECTION_OWNER_COMPOSITE = 116, R2R_SECTION_ASSEMBLY_MVIDS = 118 };

typedef struct {
  bool present;
  uint16_t major, minor;
  uint32_t flags;
  Bytes sections;
} ReadyToRun;

ReadyToRun r2r_header(const PeImage *image);
// Null when the image has no such section.
Bytes r2r_section(const PeImage *image, uint32_t type);
// The machine of the IL that the image was compiled from, or 0 when it is none that we know.
uint16_t r2r_source_machine(const PeImage *image);
// The file name of the composite image that holds this component's code, or null.
Bytes r2r_composite_name(const PeImage *image);
// 16 bytes for each assembly that the native code refers to. Those outside its version bubble are all zero.
Bytes r2r_bubble_mvids(const PeImage *image);
