// From identities back to the bytes of a signature (ECMA-335 II.23.2). MIBC and IBC differ in how they name a type.
#pragma once

#include "identity/identity.h"

typedef struct Encoder {
  const Identities *ids;
  // Writes an ID_NAMED, ID_ROW or ID_CANON. The element is ELEMENT_CLASS for a type by itself, ELEMENT_GENERICINST for
  // the head of an instance, or a modifier's.
  void (*write_named)(struct Encoder *encoder, Buffer *out, Id type, Element element);
} Encoder;

// A type, or an ID_SIGNATURE.
void encode_identity(Encoder *encoder, Buffer *out, Id id);
// A signature whose only named types are foreign, as their module has it. False if it has others.
bool encode_foreign(const Identities *ids, Buffer *out, Id signature);
// For write_named: what comes before the type's token.
void encode_element(const Encoder *encoder, Buffer *out, Id type, Element element);
