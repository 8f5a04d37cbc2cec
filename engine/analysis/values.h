// What the scanner knows of a value: the set of things that it may be. Sets are interned, so a Value names one, and
// equal sets are equal numbers. They live in the caller's arena; the table that finds them lasts until values_free.
#pragma once

#include "analysis/dataflow.h"

enum {
  VALUE_NONE = 1,     // the empty set: no run gets here with a value
  VALUE_TOO_MANY = 2, // reads as unknown, and stays so whatever joins it
  VALUE_SET_LIMIT = 256,
  ARRAY_ELEMENT_LIMIT = 32,
};

typedef enum {
  POSSIBLY_UNKNOWN,
  POSSIBLY_NULL,
  POSSIBLY_INTEGER,           // `number`
  POSSIBLY_REAL,              // `number` holds the bits of a double
  POSSIBLY_STRING,            // `contents`, in UTF-16
  POSSIBLY_TYPE,              // `item` is a TypeDef; System.Array stands for any array type
  POSSIBLY_GENERIC_PARAMETER, // the type that the GenericParam `item` stands for
  POSSIBLY_METHOD,            // `item` is a MethodDef
  POSSIBLY_ASSEMBLY,          // that of `item.module`
  POSSIBLY_ARRAY,             // `number` tells it from other arrays, and `contents` holds its first elements' Values
  // For these three, `item` is the token as the body spells it.
  POSSIBLY_PARAMETER, // `number` counts from 1, and is 0 for `this`
  POSSIBLY_FIELD,
  POSSIBLY_RESULT,
  POSSIBLY_VARIABLE, // only as an address; `number` counts as the solver does
  POSSIBLY_BOXED,    // unknown, but for its `spelling`
} PossibilityKind;

typedef struct {
  PossibilityKind kind;
  bool is_handle;   // the runtime handle of a type or method, not its reflection object
  bool is_nullable; // of a type: Nullable<> of it
  bool is_address;  // of a parameter, field or variable
  bool is_new;      // a result of `newobj`
  bool has_members; // `members` takes the place of the result's own annotation
  uint32_t members;
  Item item;
  Token context;  // the method whose generic parameters `item` may use
  Token spelling; // with the scanner's `keeps_spellings`: the type token of a `typeof` or a boxed value
  int64_t number;
  Bytes contents;
  Value length, rest; // of an array: its length, and what the elements after `contents` hold
  Value alone;        // the set of only this
} Possibility;

typedef struct {
  const Possibility *const *items;
  uint32_t count;
  bool has_arrays, has_addresses;
} ValueSet;

typedef struct {
  Arena *arena;
  VECTOR(ValueSet) sets;
  Map by_hash;
} Values;

// The body may make new sets.
#define FOR_EACH_POSSIBILITY(name, values, value)                                                                      \
  for (ValueSet name##_set = values_set(values, value); name##_set.items; name##_set.items = NULL)                     \
    for (const Possibility *name; name##_set.count-- && (name = *name##_set.items++) != NULL;)

Values values_new(Arena *arena);
void values_free(Values *values);
// Copies the contents.
Value values_one(Values *values, Possibility possibility);
Value values_join(Values *values, Value left, Value right);

static inline ValueSet values_set(const Values *values, Value value) { return values->sets.items[value]; }

static inline void values_add(Values *values, Value *set, Value more) { *set = values_join(values, *set, more); }

static inline Value values_null(Values *values) { return values_one(values, (Possibility){.kind = POSSIBLY_NULL}); }

static inline Value values_integer(Values *values, int64_t number) {
  return values_one(values, (Possibility){.kind = POSSIBLY_INTEGER, .number = number});
}

// The one thing that a value can be, if it is of that kind; else null.
const Possibility *values_only(const Values *values, Value value, PossibilityKind kind);
// The length of the arrays that a value may be; -1 unless it is an array for certain, of one known length.
int64_t values_length(const Values *values, Value value);
// What those arrays may hold at an index, which is -1 for any.
Value values_element(Values *values, Value arrays, int64_t index);

// The type in a signature, or behind a token, as `typeof` gives it inside the type or method `context`.
Possibility possible_type(Item context, Bytes type);
Possibility possible_type_of_token(Item context, Token type);
// The GenericParam row of a type or method, or 0.
Token generic_parameter_at(Item owner, uint32_t number);
