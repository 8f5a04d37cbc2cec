// A value known before the program runs, as the evaluation stack holds it. Text views bytes that the maker owns.
#pragma once

#include "il/decode.h"
#include "metadata/signature.h"

typedef enum {
  CONSTANT_UNKNOWN,
  CONSTANT_I4, // bool, char and every integer up to 32 bits, sign-extended: uint 4000000000 is negative here
  CONSTANT_I8,
  CONSTANT_REAL,
  CONSTANT_TAG, // a struct that a script knows by a number. It reaches questions, and is never written as IL
  CONSTANT_NULL,
  CONSTANT_STRING,
} ConstantKind;

// Which rule a constant came from: a number that the script chose. Zero is the program's own code.
typedef uint32_t Cause;

typedef struct {
  ConstantKind kind;
  Cause cause;
  union {
    int64_t integer;
    double real;
    Bytes text; // UTF-16
  };
} Constant;

static inline Constant constant_i4(int64_t value) { return (Constant){.kind = CONSTANT_I4, .integer = (int32_t)value}; }

// Causes do not count.
bool constant_equal(const Constant *left, const Constant *right);
// The value as it reads back from a variable of that type; unknown if it can't be stored there.
Constant constant_stored_as(Constant value, Element element);
// The zero or null of a type; unknown for a struct, a pointer or a generic parameter.
Constant constant_default(Element element);

// Each is unknown where the instruction would trap, or where its result depends on the platform.
Constant constant_unary(Opcode opcode, const Constant *value);
Constant constant_binary(Opcode opcode, const Constant *left, const Constant *right);
// Whether a conditional branch is taken: 1, 0, or -1 for unknown. `operands` has one or two.
int constant_branches(Opcode opcode, const Constant *operands);
