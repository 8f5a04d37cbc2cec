#include "identity/encode.h"

void encode_element(const Encoder *encoder, Buffer *out, Id type, Element element) {
  if (element != ELEMENT_CLASS) buffer_u8(out, element);
  if (element == ELEMENT_CLASS || element == ELEMENT_GENERICINST)
    buffer_u8(out, id_get(encoder->ids, type)->is_value_type ? ELEMENT_VALUETYPE : ELEMENT_CLASS);
}

static void encode_parts(Encoder *encoder, Buffer *out, const Identity *identity, uint32_t first) {
  for (uint32_t i = first; i < identity->count; i++) encode_identity(encoder, out, identity->parts[i]);
}

// No sizes, and lower bounds of zero, as compilers write it.
static void encode_shape(Buffer *out, uint32_t rank) {
  buffer_compressed(out, rank);
  buffer_u8(out, 0);
  buffer_compressed(out, rank);
  buffer_zeros(out, rank);
}

void encode_identity(Encoder *encoder, Buffer *out, Id id) {
  const Identity *identity = id_get(encoder->ids, id);
  switch (identity->kind) {
  case ID_PRIMITIVE:
  case ID_WRAPPED: buffer_u8(out, identity->number); break;
  case ID_ARRAY: buffer_u8(out, ELEMENT_ARRAY); break;
  case ID_FUNCTION: buffer_u8(out, ELEMENT_FNPTR); break;
  case ID_VAR:
  case ID_MVAR:
    buffer_u8(out, identity->kind == ID_VAR ? ELEMENT_VAR : ELEMENT_MVAR);
    buffer_compressed(out, identity->number);
    break;
  case ID_SIGNATURE:
    buffer_u8(out, identity->number);
    if (identity->number & SIGNATURE_GENERIC) buffer_compressed(out, identity->number >> 8);
    buffer_compressed(out, identity->count - 1);
    break;
  case ID_INSTANCE:
    encoder->write_named(encoder, out, identity->parts[0], ELEMENT_GENERICINST);
    buffer_compressed(out, identity->count - 1);
    encode_parts(encoder, out, identity, 1);
    return;
  case ID_MODIFIED:
    encoder->write_named(encoder, out, identity->parts[0], identity->number);
    encode_parts(encoder, out, identity, 1);
    return;
  default: encoder->write_named(encoder, out, id, ELEMENT_CLASS); return;
  }
  encode_parts(encoder, out, identity, 0);
  if (identity->kind == ID_ARRAY) encode_shape(out, identity->number);
}

typedef struct {
  Encoder encoder;
  bool failed;
} ForeignEncoder;

static void write_foreign(Encoder *encoder, Buffer *out, Id type, Element element) {
  Token token = id_foreign_token(encoder->ids, type);
  ((ForeignEncoder *)encoder)->failed |= !token;
  encode_element(encoder, out, type, element);
  if (token) signature_write_token(out, token);
}

bool encode_foreign(const Identities *ids, Buffer *out, Id signature) {
  ForeignEncoder foreign = {.encoder = {ids, write_foreign}};
  encode_identity(&foreign.encoder, out, signature);
  return !foreign.failed;
}
