// The type that a value is declared with, in the terms of the method that holds the value.
#pragma once

#include "analysis/values.h"

// Appends the type of a parameter, field, result or boxed value, or the one that a `typeof` names, with the generic
// arguments of the reference put in. Appends nothing for any other possibility.
void declared_type_write(Item method, const Possibility *value, Buffer *type);
// Appends the type of a call's result (0) or of its parameters (from 1), with the call's generic arguments put in.
void declared_type_of_call(Module *module, Token callee, uint32_t position, Buffer *type);
