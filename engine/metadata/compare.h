// Whether two signatures, of any two modules, say the same once generic arguments are put in. Nothing is allocated.
#pragma once

#include "metadata/signature.h"

// The arguments that stand for a type's generic parameters (`!0`, `!1`...). They are types of `module`, and their
// own parameters stand for `outer`.
typedef struct Instantiation {
  Module *module;
  Bytes arguments;
  uint32_t count;
  const struct Instantiation *outer;
} Instantiation;

// A signature or a type, with what gives its tokens and parameters a meaning. `generics` may be null.
typedef struct {
  Module *module;
  Bytes bytes;
  const Instantiation *generics;
} Signature;

typedef enum {
  COMPARE_NAMES = 0,         // types are the same when their full names are
  COMPARE_DEFINITIONS = 0x1, // and, where both resolve, they are one definition
} CompareMode;

// The arguments of a TypeSpec's generic instance, or of a MethodSpec. It has none for any other token.
Instantiation instantiation_of(Module *module, Token token, const Instantiation *outer);
// Null bytes when there is no such argument.
Signature instantiation_argument(const Instantiation *instantiation, uint32_t index);

// For field, method and property signatures. A vararg call's extra arguments do not count.
bool signatures_equal(Signature left, Signature right, CompareMode mode);
bool types_equal(Signature left, Signature right, CompareMode mode);
// The same for any two method signatures that are equal. Sets `*is_open` when type arguments could change it.
uint32_t signature_hash(Signature signature, bool *is_open);
