// The layout of IBC data (corbbtprof.h in dotnet/runtime), and the state that the parts of its reader share.
//   header size, magic, major version, MVID, optional header (its size, minor version, flags),
//   section count, sections' (kind, offset, size), the sections, footer
#pragma once

#include "profile/intern.h"

#define IBC_MAGIC 0xB1D0F11EU
#define IBC_FOOTER 0xB4356F98U
#define IBC_BLOBS_END UINT32_MAX

enum {
  IBC_MAGIC_AT = 4,
  IBC_MAJOR_AT = 8,
  IBC_MVID_AT = 12,
  IBC_FLAGS_AT = 36,
  IBC_HEADER_SIZE = 40,
  IBC_OPTIONAL_HEADER_SIZE = 12
};
enum { IBC_MINIFIED = 0x1, IBC_PARTIAL = 0x2 };
// From IBC_LISTS on, a section is the list of tokens for a metadata table, or past those for a heap.
enum { IBC_SCENARIOS, IBC_BLOCKS, IBC_BLOBS, IBC_LISTS, IBC_SECTION_KINDS = 64 };
enum { IBC_POOL_LAST = 3, IBC_TYPE_SPEC, IBC_METHOD_SPEC, IBC_NAMESPACE, IBC_TYPE, IBC_SIGNATURE, IBC_METHOD };

// The top bytes of blobs' tokens.
enum {
  IBC_TOKEN_NAMESPACE = 0x61,
  IBC_TOKEN_TYPE = 0x62,
  IBC_TOKEN_SIGNATURE = 0x63,
  IBC_TOKEN_METHOD = 0x64,
  IBC_TOKEN_METHOD_SPEC = 0x69,
};

// Elements that only IBC has. The second is followed by an AssemblyRef's row, and makes one type's head external.
enum { IBC_ELEMENT_CANON = 0x3E, IBC_ELEMENT_EXTERNAL = 0x3F };
// The flags in a method instantiation's signature.
enum { IBC_UNBOXING_STUB = 0x1, IBC_INSTANTIATING_STUB = 0x2, IBC_HAS_ARGUMENTS = 0x4, IBC_SLOT = 0x8 };
// A scenario's record after its size: ordinal, mask, priority, run count, name length, the name, the runs.
enum { IBC_SCENARIO_MASK_AT = 4 };

// The links of an external type or method.
enum {
  IBC_LINK_ASSEMBLY = 0,
  IBC_LINK_ENCLOSING = 1,
  IBC_LINK_NAMESPACE = 2,
  IBC_LINK_OWNER = 0,
  IBC_LINK_SIGNATURE = 1
};

typedef struct {
  uint32_t type;
  Token links[3];
  Bytes bytes;
} IbcBlob;

typedef struct {
  Profile *profile;
  const char *path;
  size_t offset;
  Bytes data;
  Error *error;
  Interner interner; // its module may be null
  Id mvid;
  bool minified;
  VECTOR(IbcBlob) blobs;
  Map blob_numbers; // by token
  U32Vector stack;
} IbcReader;

// Always false.
bool ibc_fail(IbcReader *reader, const uint8_t *at, const char *format, ...) LIKE_PRINTF(3, 4);
// A MethodDef, MemberRef or MethodSpec; 0 when the token names no method.
Id ibc_method_of_token(IbcReader *reader, Token token);
// The method of an instantiation's blob, and its IBC_..._STUB and IBC_SLOT flags. 0 for a blob that is discarded or
// malformed; 0 with the error set when a blob that is needed is missing or of another kind.
Id ibc_method_of_blob(IbcReader *reader, const uint8_t *at, Token token, uint32_t *kind);
// Appends all that follows the header.
void ibc_write_sections(const uint32_t *kinds, const Buffer *sections, uint32_t count, Buffer *out);
