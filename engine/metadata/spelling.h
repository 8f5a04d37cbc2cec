// IL text for the usual types and members, exactly as scripts/pgolua/edit/spelling.lua writes it, at a twentieth of the
// cost. What needs more than its name to be read back, such as a modifier or an assembly, is left to that script.
#pragma once

#include "metadata/names.h"

typedef struct {
  Item method;           // whose body it is
  const Token *shadowed; // the module's TypeDefs and TypeRefs whose full name stands for another
  uint32_t shadowed_count;
} SpellingScope;

// Whether the method's generic parameters can be told apart by their names. If not, nothing in it is usual.
bool spelling_is_usual_scope(Item method);
// Each is false for what is not usual, and may then have appended some text.
bool spelling_type(Buffer *out, const SpellingScope *scope, Bytes type);
bool spelling_token(Buffer *out, const SpellingScope *scope, Token token);
