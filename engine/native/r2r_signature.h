// What ReadyToRun's signatures and import tables add to ECMA-335 (dotnet/runtime, readytorun-format.md).
#pragma once

enum { ELEMENT_CANON = 0x3E, ELEMENT_MODULE = 0x3F };

// Of a method or a field.
enum {
  IS_UNBOXING = 0x01,
  IS_INSTANTIATING = 0x02,
  HAS_ARGUMENTS = 0x04,
  IS_MEMBERREF = 0x10,
  HAS_CONSTRAINT = 0x20,
  HAS_OWNER = 0x40,
  HAS_MODULE = 0x80,
  IS_ASYNC_VARIANT = 0x100,
};

// The second is followed by the address of a stub, in four bytes.
enum { FIXUP_HAS_MODULE = 0x80, FIXUP_RESUMPTION = 0x38 };

// The layout of READYTORUN_IMPORT_SECTION, which starts with the range of its cells.
enum {
  R2R_IMPORT_FLAGS_AT = 8,
  R2R_IMPORT_CELL_SIZE_AT = 11,
  R2R_IMPORT_SIGNATURES_AT = 12,
  R2R_IMPORT_GC_MAPS_AT = 16,
  R2R_IMPORT_TABLE_SIZE = 20,
};
