// Custom attributes (ECMA-335 II.23.3): finding them by type, and decoding their arguments into the caller's arena.
#pragma once

#include "metadata/signature.h"

// The tags that attribute blobs add to the elements of signatures.
enum { ELEMENT_SYSTEM_TYPE = 0x50, ELEMENT_BOXED = 0x51, ELEMENT_ENUM = 0x55 };

typedef struct AttributeValue {
  // A primitive (an enum's underlying one), ELEMENT_STRING, ELEMENT_SYSTEM_TYPE or ELEMENT_SZARRAY.
  uint8_t element;
  bool is_null;
  int64_t integer;
  double real;
  Bytes text;      // a string, or a type's name, in UTF-8
  Bytes enum_name; // where the blob names an enum as text
  uint32_t count;
  const struct AttributeValue *items;
  Bytes name;    // of a named argument
  bool is_field; // a named argument sets a field, not a property
} AttributeValue;

typedef struct {
  uint32_t fixed_count, count;
  const AttributeValue *values; // the constructor's arguments, then the named ones
} AttributeArguments;

// The attribute's type as a TypeDef or TypeRef of this module.
Token attribute_type(const Module *module, Token attribute);
bool attribute_is(const Module *module, Token attribute, const char *space, const char *name);
// The first CustomAttribute row of that type on `parent`, or 0.
Token attribute_find(const Module *module, Token parent, const char *space, const char *name);
// The runtime gives such a method another body. Most are marked only on a type around them.
bool attribute_marks_intrinsic(Item method);

// False when the blob is malformed, or holds an enum that does not resolve, whose size is then unknown.
bool attribute_decode(Module *module, Token attribute, Arena *arena, AttributeArguments *arguments);
// The same for a blob that is in no table. `constructor` is a token of `module`.
bool attribute_decode_blob(Module *module, Token constructor, Bytes blob, Arena *arena, AttributeArguments *arguments);
// Null when there is no such named argument.
const AttributeValue *attribute_named(const AttributeArguments *arguments, const char *name);
