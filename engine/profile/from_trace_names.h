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
  bool leaves_names;          // as an interner may
} TraceNames;

// 0 when the type does not resolve.
Id trace_name_type(TraceNames *names, uint64_t type);
// An instantiation whose arguments the trace does not give is named by its definition, and a method that does not
// resolve by a label. 0 for a dynamic method, and for one that neither resolves nor has a name.
Id trace_name_method(TraceNames *names, const TraceMethod *method);
// The same for a method whose definition is at hand, and never a label.
Id trace_name_resolved(TraceNames *names, const TraceMethod *method, Item definition);
Id trace_name_definition(TraceNames *names, Item method);
void trace_names_free(TraceNames *names);
