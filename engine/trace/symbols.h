// The names that `dotnet-trace collect-linux` gives to code. Such a trace has no rundown, so they are all that it says
// of the methods and modules that were loaded before it began. Those of JIT code are from the runtime's perf map:
//   RESULT [Assembly] Type::Method(PARAMETERS)[Tier]
// The list starts zeroed, and owns its memory until trace_symbols_free.
#pragma once

#include "trace/catalog.h"

typedef struct {
  Arena arena;
  VECTOR(SymbolEvent) symbols, mappings;
} TraceSymbols;

bool trace_is_managed(Bytes symbol_name);
// False for a malformed event.
bool trace_symbols_add(TraceSymbols *symbols, const TraceEvent *event);
// Adds what the runtime's events did not tell. The catalog's bodies must be sorted, and new ones follow them.
void trace_symbols_apply(const TraceSymbols *symbols, TraceCatalog *catalog);
void trace_symbols_free(TraceSymbols *symbols);
