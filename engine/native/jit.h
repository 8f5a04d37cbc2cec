// The code that a traced process ran, as a code map with absolute addresses: what the JIT made, with its IL maps and
// inline trees, and the ranges of the ReadyToRun code that rundown lists, which come with no maps.
#pragma once

#include "native/codemap.h"
#include "trace/catalog.h"

// The code map holds the catalog, which must be the reader's own, and whose opened modules must outlive it.
// Where freed code was overwritten the later body stands; `*replaced` counts the earlier ones.
CodeMap *jit_read(TraceReader *reader, TraceCatalog *catalog, uint32_t *replaced, Error *error);
