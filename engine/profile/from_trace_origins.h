// The names that a trace's methods have in their modules. Printing them needs no profile, so other threads do it, in
// parts, while the methods get their identities. It starts zeroed.
#pragma once

#include "profile/from_trace_names.h"

typedef struct {
  const TraceMethod *method;
  Item definition;
} ResolvedMethod;

typedef struct {
  VECTOR(ResolvedMethod) resolved; // those that ran, by module and token
  Buffer *parts;                   // for each of a run of them, a name or nothing, and then a NUL
  uint32_t part_count;
} TraceOrigins;

void trace_origins_list(TraceOrigins *origins, const TraceCatalog *catalog);
void trace_origins_print(const TraceOrigins *origins, uint32_t part);
// Gives each origin its name, and frees all. The methods must have been named in the order of `resolved`.
void trace_origins_finish(TraceOrigins *origins, TraceNames *names);

// Whether a method or its type has generic parameters.
bool trace_definition_is_generic(Item method);
