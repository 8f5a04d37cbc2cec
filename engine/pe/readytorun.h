// The ReadyToRun header and its sections (dotnet/runtime, readytorun-format.md). It views the image's bytes.
#pragma once

#include "pe/image.h"

enum { R2R_MAGIC = 0x00525452 /* "RTR" */, R2R_SECTION_ROW_SIZE = 12 };
enum { R2R_MAJOR_OF_NET_8 = 9, R2R_MAJOR_OF_NET_9 = 10, R2R_MAJOR_OF_NET_10 = 16, R2R_MAJOR_OF_NET_11 = 26 };
enum { R2R_PLATFORM_NEUTRAL = 0x1, R2R_COMPONENT = 0x20, R2R_MULTIMODULE_BUBBLE = 0x40 };

enum {
  R2R_SECTION_IMPORTS = 101,
  R2R_SECTION_FUNCTIONS = 102,
  R2R_SECTION_ENTRY_POINTS = 103,
  R2R_SECTION_EXCEPTIONS = 104,
  R2R_SECTION_DEBUG_INFO = 105,
  R2R_SECTION_THUNKS = 106,
  R2R_SECTION_TYPES = 108,
  R2R_SECTION_INSTANCES = 109,
  R2R_SECTION_MANIFEST = 112,
  R2R_SECTION_COMPONENT_INLINING = 114, // for one assembly of a composite image or a version bubble
  R2R_SECTION_COMPONENTS = 115,
  R2R_SECTION_OWNER_COMPOSITE = 116,
  R2R_SECTION_PROFILE = 117,
  R2R_SECTION_ASSEMBLY_MVIDS = 118,
  R2R_SECTION_INLINING = 119, // for the whole image
  R2R_SECTION_HOT_COLD = 120,
};

// As the perf map numbers them.
typedef enum { R2R_WINDOWS = 1, R2R_LINUX, R2R_MACOS, R2R_FREEBSD, R2R_NETBSD, R2R_SUNOS } R2rSystem;

typedef struct {
  bool present;
  uint16_t major, minor;
  uint32_t flags;
  Bytes sections;
} ReadyToRun;

typedef struct {
  uint16_t machine;
  R2rSystem system;
} R2rTarget;

static inline bool r2r_is_known_version(ReadyToRun header) {
  return header.major == R2R_MAJOR_OF_NET_8 || header.major == R2R_MAJOR_OF_NET_9 ||
         header.major == R2R_MAJOR_OF_NET_10 || header.major == R2R_MAJOR_OF_NET_11;
}

// Of an assembly or a composite image.
ReadyToRun r2r_header(const PeImage *image);
// The flags and sections that a composite has for one of its assemblies.
ReadyToRun r2r_component_header(const PeImage *image, uint32_t rva);
// Zeroed when the header lists no such section.
PeRange r2r_section_range(ReadyToRun header, uint32_t type);
// Null when the image has no such section.
Bytes r2r_section(const PeImage *image, uint32_t type);
// Zeroed when it is none that we know.
R2rTarget r2r_target(const PeImage *image);
// The machine of the IL that the image was compiled from, or 0 when it is none that we know.
uint16_t r2r_source_machine(const PeImage *image);
// The file name of the composite image that holds this component's code, or null.
Bytes r2r_composite_name(const PeImage *image);
// 16 bytes for each assembly that the native code refers to. Those outside its version bubble are all zero.
Bytes r2r_bubble_mvids(const PeImage *image);
