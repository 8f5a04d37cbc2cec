// Names from a binary may hold any bytes. This makes them text that shows as what it is.
#pragma once

#include "base/bytes.h"

// How many bytes at the start are valid UTF-8 that a terminal or a viewer can show, and would not act on. The caller
// spells the next byte, and goes on after it. Tabs and line feeds pass only with `keeps_layout`.
size_t printable_prefix(Bytes text, bool keeps_layout);
