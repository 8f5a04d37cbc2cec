// From the bytes of a signature (ECMA-335 II.23.2) to identities. Assemblies and IBC differ in how they name a type.
// What is malformed gives 0 and fails the cursor. The caller frees `stack`.
#pragma once

#include "identity/identity.h"

typedef struct {
  const Id *items;
  uint32_t count;
} IdList;

typedef struct SignatureReader {
  Identities *ids;
  // Reads what stands where a type's token does.
  Id (*read_named)(struct SignatureReader *reader, Cursor *cursor);
  // Reads the rest of a type whose element ECMA-335 does not have. It may be null.
  Id (*read_extension)(struct SignatureReader *reader, Cursor *cursor, uint32_t element);
  U32Vector stack;
  uint32_t depth;
} SignatureReader;

Id signature_read_type(SignatureReader *reader, Cursor *cursor);
// The same for a method's owner, which stays named where it could be a primitive.
Id signature_read_owner(SignatureReader *reader, Cursor *cursor);
// The list lasts until the next read.
IdList signature_read_types(SignatureReader *reader, Cursor *cursor, uint32_t count);
// An ID_SIGNATURE.
Id signature_read_method(SignatureReader *reader, Cursor *cursor);
