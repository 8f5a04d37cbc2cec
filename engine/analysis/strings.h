// The methods of System.String that `==` and `switch` compile to, on constants.
#pragma once

#include "analysis/constant.h"

// Whether a method is one of System.String.
bool strings_owns(Module *module, Token method);
// Unknown for any other method, and where the call would throw. `operands` starts with `this`, if there is one.
Constant strings_call(Module *module, Token method, const Constant *operands, uint32_t count);
