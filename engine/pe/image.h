// A PE file's headers, sections and CLI header (ECMA-335 II.25). It views the caller's bytes and owns nothing.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

enum {
  PE_DOS_MAGIC = 0x5A4D,
  PE_DOS_HEADER_POINTER = 0x3C,
  PE_SIGNATURE = 0x4550,
  PE_MAGIC_32 = 0x10B,
  PE_MAGIC_64 = 0x20B,
  PE_SECTION_HEADER_SIZE = 40,
  PE_CLI_HEADER_SIZE = 72,
  PE_MAX_SECTIONS = 96,
};

enum { PE_MACHINE_I386 = 0x14C, PE_MACHINE_AMD64 = 0x8664, PE_MACHINE_ARM64 = 0xAA64, PE_MACHINE_ARM = 0x1C4 };
enum { PE_FILE_EXECUTABLE = 0x2, PE_FILE_LARGE_ADDRESS = 0x20, PE_FILE_DLL = 0x2000 };
// A block of relocations is for one page. An entry has its kind above its place there.
enum { PE_PAGE_SIZE = 0x1000, PE_RELOCATION_HEADER_SIZE = 8, PE_RELOCATION_32 = 3, PE_RELOCATION_64 = 10 };
#define PE_SECTION_WRITABLE 0x80000000U

enum {
  PE_EXPORTS = 0,
  PE_IMPORTS = 1,
  PE_RESOURCES = 2,
  PE_EXCEPTIONS = 3,
  PE_CERTIFICATES = 4,
  PE_RELOCATIONS = 5,
  PE_DEBUG = 6,
  PE_IMPORT_ADDRESSES = 12,
  PE_CLI = 14,
  PE_DIRECTORY_COUNT = 16,
};

// II.25.3.3.1
enum {
  CLI_IL_ONLY = 0x1,
  CLI_IL_LIBRARY = 0x4,
  CLI_NATIVE_ENTRY_POINT = 0x10,
};

typedef struct {
  uint32_t rva, size;
} PeRange;

typedef struct {
  uint32_t rva, virtual_size, flags;
  Bytes data;
} PeSection;

typedef struct {
  uint16_t major, minor;
  uint32_t flags, entry_point;
  PeRange metadata, resources, strong_name, vtable_fixups, native_header;
} CliHeader;

typedef struct {
  const char *path;
  Bytes file;
  bool is_64;
  uint16_t machine, characteristics, subsystem, dll_characteristics;
  uint32_t subsystem_version;
  uint64_t base, stack_reserve, stack_commit, heap_reserve, heap_commit;
  PeRange directories[PE_DIRECTORY_COUNT];
  uint32_t section_count;
  Bytes section_headers;
  CliHeader cli;
} PeImage;

// Reads a native image too: pe_is_managed tells them apart.
bool pe_read(PeImage *image, const char *path, Bytes file, Error *error);
static inline bool pe_is_managed(const PeImage *image) { return image->directories[PE_CLI].rva != 0; }

// Has null data when no section holds the address.
PeSection pe_section_at(const PeImage *image, uint32_t rva);
// The bytes from `rva` to the end of its section, or null.
Bytes pe_bytes_from(const PeImage *image, uint32_t rva);
Bytes pe_bytes(const PeImage *image, PeRange range);
// Where a byte of the file is loaded, or 0 when it is in no section.
uint32_t pe_rva_of(const PeImage *image, size_t offset);
// For messages: where a pointer lies in the file, or NO_OFFSET.
size_t pe_offset_of(const PeImage *image, const void *at);

// An Authenticode signature, or a strong name that is not all zero.
bool pe_is_signed(const PeImage *image);
