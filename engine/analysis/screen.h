// One quick pass over a body, which tells most methods apart as having nothing constant worth solving for. It builds
// no graph and allocates nothing. It errs toward "maybe"; where hand-made code misleads it, a fold is missed and
// nothing worse.
#pragma once

#include "analysis/propagation.h"

typedef enum {
  SCREEN_RESULT = 0x1, // the method may return a constant
  SCREEN_BRANCH = 0x2, // a branch may be decided
  SCREEN_FACT = 0x4,   // something may be known of a call or a static field
} ScreenFinding;

// Code that is not valid gives every finding.
uint32_t screen_body(Item method, const IlBody *body, MaybeConstantMask arguments, Oracle *oracle);
