// From the ids in a trace to a profile's identities. It remembers its answers until trace_names_free.
#pragma once

#include "profile/intern.h"
#include "trace/definitions.h"

// Start it as {catalog, profile}.
typedef struct {
  const TraceCatalog *catalog;
  Profile *profile;
  Map types, methods;
  U32Vector stack;
  VECTOR(Interner) interners; // by the index of their module
} TraceNames;

// 0 when the type does not resolve.
Id trace_name_type(TraceNames *names, uint64_t type);
// An instantiation whose arguments the trace does not give is named by its definition, and a method that does not
// resolve by a label. 0 for a dynamic method, and for one that neither resolves nor has a name.
Id trace_name_method(TraceNames *names, const TraceMethod *method);
void trace_names_free(TraceNames *names);
