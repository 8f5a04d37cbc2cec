// The rules of exception regions (ECMA-335 I.12.4.2.7 and I.12.4.2.8), for a body that is not yet encoded.
// Each function gives the rule that is broken, or null.
#pragma once

#include "il/check.h"

// That a region lies in the body, and nests with those before it.
const char *il_regions_check_bounds(const IlSource *source, uint32_t region);
// That control may pass between two instructions, with that many values on the stack.
const char *il_regions_check_edge(const IlSource *source, uint32_t from, uint32_t to, uint32_t depth);
// That a `ret`, `endfinally` or the like may stand where it does.
const char *il_regions_check_exit(const IlSource *source, uint32_t index);
