// What was inlined into what, by a ReadyToRun image's inlining tables. They name definitions, pair each with the
// compiled method however deep it sat, and say nothing of where. The caller frees the list.
#pragma once

#include "native/r2r.h"

// A side whose assembly is not at hand has a null module.
typedef struct {
  Item inlinee, inliner;
} InlinePair;

typedef VECTOR(InlinePair) InlinePairs;

bool r2r_read_inlining(R2rImage *image, InlinePairs *pairs, Error *error);
