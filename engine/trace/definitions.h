// From a trace's methods and types to their definitions, in the modules that the catalog's user has opened. Tokens
// are trusted only in the build that ran. In another build a name must lead to exactly one definition.
// What is not found is an item with a null module.
#pragma once

#include "base/buffer.h"
#include "trace/catalog.h"

// Says which file stands for a traced module, and sets `differs` if its PDB id is not the one in the trace.
void trace_use_module(TraceModule *traced, Module *opened);
// Null when the trace does not say.
const TraceModule *trace_module_of(const TraceCatalog *catalog, const TraceMethod *method);
Item trace_method_definition(const TraceCatalog *catalog, const TraceMethod *method);
// Only in the build that ran, since IL offsets mean nothing in another.
Item trace_exact_definition(const TraceCatalog *catalog, const TraceMethod *method);
// Of a named type or a generic instance.
Item trace_type_definition(const TraceCatalog *catalog, const TypeEvent *type);

// Whether no assembly holds the method: it was emitted at run time, or is a stub of the runtime's.
bool trace_method_is_dynamic(const TraceCatalog *catalog, const TraceMethod *method);
// Appends the method's name in the runtime's words, such as Shop.Cart+Line::Add(int32). False if the trace has none.
bool trace_method_label(Buffer *out, const TraceMethod *method);
