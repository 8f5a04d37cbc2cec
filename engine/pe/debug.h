// The debug directory (dotnet/runtime, PE-COFF.md). Entries view the image's bytes.
#pragma once

#include "pe/image.h"

enum {
  PE_DEBUG_CODEVIEW = 2,
  PE_DEBUG_EMBEDDED_PDB = 17,
  PE_DEBUG_PDB_CHECKSUM = 19,
  PE_DEBUG_PERF_MAP = 21,
};

enum {
  PE_DEBUG_ENTRY_SIZE = 28,
  PE_CODEVIEW_MAGIC = 0x53445352,     // "RSDS"
  PE_CODEVIEW_PORTABLE = 0x504D,      // the entry's minor version
  PE_EMBEDDED_PDB_MAGIC = 0x4244504D, // "MPDB"
};

typedef struct {
  uint32_t type, stamp;
  uint16_t major, minor;
  Bytes data;
} PeDebugEntry;

typedef struct {
  bool portable;
  Bytes guid, path; // null when the entry is no CodeView entry
  uint32_t stamp;
} PeCodeView;

uint32_t pe_debug_count(const PeImage *image);
PeDebugEntry pe_debug_entry(const PeImage *image, uint32_t index);
// The first entry of a type; its `type` is 0 when there is none.
PeDebugEntry pe_debug_find(const PeImage *image, uint32_t type);
PeCodeView pe_codeview_of(PeDebugEntry entry);
// The entry that names the PDB of the IL. A ReadyToRun image may also name one for its native code.
PeCodeView pe_codeview(const PeImage *image);
