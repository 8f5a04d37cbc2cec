// The modules, types, methods and code that a trace speaks of, gathered in one pass. Events repeat and come in no
// fixed order, so nothing is linked until all are read. A catalog grows with the code that the process loaded, not
// with how long it ran. It owns all but the opened modules until its last holder releases it.
//
// The runtime's ids are addresses, which it uses again after it unloads something. An entry is `reused` when its id
// stood for two different things; references to that id then mean nothing.
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "metadata/module.h"
#include "os/pool.h"
#include "trace/events.h"

typedef struct {
  const char *path;
  Bytes pdb_id; // null when the trace has none
  bool is_dynamic, reused;
  // Set by the catalog's user: the file that stands for it, and whether that is another build.
  Module *opened;
  bool differs;
} TraceModule;

typedef struct {
  TypeEvent event; // its name ends before its arguments
  bool reused;
} TraceType;

#define TRACE_NEVER UINT64_MAX

// What each further event about a method reads comes first, to share a line of the cache.
typedef struct {
  uint64_t module, type; // ids, or 0
  uint32_t token, il_size;
  uint64_t first_time; // when it was first compiled or entered; TRACE_NEVER if that was not seen
  uint64_t name_hash;  // to compare in the place of the name
  bool has_code, is_dynamic, reused;
  bool is_symbol;                   // it is known only by its name
  Bytes name, type_name, signature; // UTF-16; null for a method that is only mentioned
  Bytes arguments;
} TraceMethod;

typedef struct {
  uint64_t address, time, method_id, code_version;
  uint32_t size, flags;
  uint32_t method; // an index in `methods`
  bool is_rundown;
} TraceBody;

typedef struct {
  Arena arena;
  VECTOR(TraceType) all;
  Map by_id;
} TraceTypes;

typedef struct {
  Arena arena;
  VECTOR(TraceModule) modules;
  TraceTypes types;
  VECTOR(TraceMethod) methods;
  VECTOR(TraceBody) bodies; // by address, then by time; each once
  Map module_by_id, method_by_id;
  RuntimeEvent runtime; // zero when the trace does not say
  VECTOR(TraceEventType) event_types;
  TraceKinds kinds; // of which there is an event
  uint32_t holders;
  uint64_t lost_events;
  bool was_cut;
} TraceCatalog;

// Reads a trace from its first event to its last.
TraceCatalog *trace_catalog_read(TraceReader *reader, const Pool *pool, Error *error);
TraceCatalog *trace_catalog_hold(TraceCatalog *catalog);
void trace_catalog_release(TraceCatalog *catalog);

// Each is null for an id that is unknown or was reused.
const TraceModule *trace_find_module(const TraceCatalog *catalog, uint64_t id);
const TypeEvent *trace_find_type(const TraceCatalog *catalog, uint64_t id);
const TraceMethod *trace_find_method(const TraceCatalog *catalog, uint64_t id);
// The body that holds an address; of several that did in turn, the last loaded by that time. Null when there is none.
const TraceBody *trace_find_body(const TraceCatalog *catalog, uint64_t address, uint64_t time);
