// Signature blobs (ECMA-335 II.23.2), read in place with a cursor. Malformed or too deep a signature fails the cursor.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "metadata/module.h"

enum { SIGNATURE_DEPTH_LIMIT = 256 };

// II.23.1.16
typedef enum {
  ELEMENT_END = 0x00,
  ELEMENT_VOID = 0x01,
  ELEMENT_BOOLEAN = 0x02,
  ELEMENT_CHAR = 0x03,
  ELEMENT_I1 = 0x04,
  ELEMENT_U1 = 0x05,
  ELEMENT_I2 = 0x06,
  ELEMENT_U2 = 0x07,
  ELEMENT_I4 = 0x08,
  ELEMENT_U4 = 0x09,
  ELEMENT_I8 = 0x0A,
  ELEMENT_U8 = 0x0B,
  ELEMENT_R4 = 0x0C,
  ELEMENT_R8 = 0x0D,
  ELEMENT_STRING = 0x0E,
  ELEMENT_PTR = 0x0F,
  ELEMENT_BYREF = 0x10,
  ELEMENT_VALUETYPE = 0x11,
  ELEMENT_CLASS = 0x12,
  ELEMENT_VAR = 0x13,
  ELEMENT_ARRAY = 0x14,
  ELEMENT_GENERICINST = 0x15,
  ELEMENT_TYPEDBYREF = 0x16,
  ELEMENT_I = 0x18,
  ELEMENT_U = 0x19,
  ELEMENT_FNPTR = 0x1B,
  ELEMENT_OBJECT = 0x1C,
  ELEMENT_SZARRAY = 0x1D,
  ELEMENT_MVAR = 0x1E,
  ELEMENT_CMOD_REQD = 0x1F,
  ELEMENT_CMOD_OPT = 0x20,
  ELEMENT_SENTINEL = 0x41,
  ELEMENT_PINNED = 0x45,
} Element;

// A signature's first byte.
enum {
  SIGNATURE_KIND = 0x0F,
  SIGNATURE_VARARG = 0x05,
  SIGNATURE_FIELD = 0x06,
  SIGNATURE_LOCALS = 0x07,
  SIGNATURE_PROPERTY = 0x08,
  SIGNATURE_INSTANTIATION = 0x0A,
  SIGNATURE_GENERIC = 0x10,
  SIGNATURE_HAS_THIS = 0x20,
  SIGNATURE_EXPLICIT_THIS = 0x40,
};

// Of a method or a property. The return type follows it, then the parameters.
typedef struct {
  uint8_t convention;
  uint32_t generic_count, parameter_count;
} MethodHeader;

static inline MethodHeader signature_method_header(Cursor *cursor) {
  MethodHeader header = {.convention = cursor_u8(cursor)};
  if (header.convention & SIGNATURE_GENERIC) header.generic_count = cursor_compressed(cursor);
  header.parameter_count = cursor_compressed(cursor);
  if (header.parameter_count >= cursor_left(cursor)) header.parameter_count = cursor_fail(cursor);
  return header;
}

// A TypeDefOrRefOrSpecEncoded.
Token signature_token(Cursor *cursor);
void signature_write_token(Buffer *buffer, Token token);
// Steps over custom modifiers, `pinned` and the vararg sentinel, and gives the element after them without reading it.
Element signature_peek(Cursor *cursor);
// Steps over one type, and gives its bytes.
Bytes signature_type(Cursor *cursor);
// The TypeDef or TypeRef of a class, value type or generic instance; 0 for any other type.
Token signature_head(Bytes type);
// The first argument of a generic instance; null for any other type.
Bytes signature_first_argument(Bytes type);
// The bytes of a primitive; 0 for anything else.
uint32_t element_size(Element element);
// The name in `System` of a type that has its own element, or null.
const char *element_type_name(Element element);

// The signature of a field, method, MemberRef, property or StandAloneSig; of its method for a MethodSpec.
Bytes signature_of(const Module *module, Token token);
// What a call does to the stack. `result` is ELEMENT_END for a token with no method signature, and for a generic
// instance is ELEMENT_CLASS or ELEMENT_GENERICINST.
typedef struct {
  uint16_t parameter_count;
  uint8_t convention, result;
} CallShape;

// Remembered in the module, as every call site asks.
CallShape signature_shape(const Module *module, Token token);
// Whether a call passes a `this` that the parameters do not list.
static inline bool signature_implies_this(uint32_t convention) {
  return (convention & (SIGNATURE_HAS_THIS | SIGNATURE_EXPLICIT_THIS)) == SIGNATURE_HAS_THIS;
}
// ECMA-335 II.23.2.13: after an array's rank come a list of sizes and a list of lower bounds.
void signature_skip_bounds(Cursor *cursor);
// A field's or property's type, or a method's return type.
Bytes signature_result(Bytes signature);

// Calls `map` on each token of a signature, or of one type, and copies it to `copy` (unless that is null) with the
// tokens that `map` returns. False when the blob is malformed.
typedef Token TokenMapper(void *context, Token token);
bool signature_translate(Bytes signature, bool is_type, TokenMapper *map, void *context, Buffer *copy);
