#include "trace/catalog.h"

#include "trace/symbols.h"

enum { BYTES_WORTH_A_THREAD = 1 << 20 };

static Bytes keep(TraceCatalog *catalog, Bytes bytes) {
  return bytes.data ? arena_copy(&catalog->arena, bytes) : bytes;
}

static bool add_module(TraceCatalog *catalog, const TraceEvent *event) {
  static const uint8_t no_id[GUID_SIZE];
  ModuleEvent seen;
  if (!trace_decode_module(event, &seen) || !seen.module) return false;
  TraceModule module = {
      .path = trace_text_copy(&catalog->arena, seen.path),
      .pdb_id = bytes_equal(seen.pdb_id, (Bytes){no_id, sizeof no_id}) ? (Bytes){0} : keep(catalog, seen.pdb_id),
      .is_dynamic = seen.flags & TRACE_MODULE_DYNAMIC,
  };
  uint64_t *number = map_at(&catalog->module_by_id, seen.module);
  if (*number) {
    TraceModule *known = &catalog->modules.items[*number - 1];
    known->reused |= strcmp(known->path, module.path) != 0 || !bytes_equal(known->pdb_id, module.pdb_id);
    return true;
  }
  VECTOR_PUSH(catalog->modules, module);
  *number = catalog->modules.count;
  return true;
}

// A name's arguments are most of it, and their ids tell the same.
static Bytes without_arguments(Bytes name) {
  size_t size = 0;
  while (size < name.size && load_u16(name.data + size) != '[') size += sizeof(uint16_t);
  return bytes_slice(name, 0, size);
}

static void add_type(TraceTypes *known, TypeEvent seen) {
  uint64_t *number = map_at(&known->by_id, seen.type);
  if (*number) {
    TraceType *type = &known->all.items[*number - 1];
    type->reused |= type->event.module != seen.module || type->event.token != seen.token ||
                    !bytes_equal(type->event.arguments, seen.arguments);
    return;
  }
  seen.name = arena_copy(&known->arena, without_arguments(seen.name));
  seen.arguments = arena_copy(&known->arena, seen.arguments);
  VECTOR_PUSH(known->all, (TraceType){.event = seen});
  *number = known->all.count;
}

static bool add_types(TraceTypes *known, const TraceEvent *event) {
  Cursor types;
  for (uint32_t count = trace_decode_types(event, &types); count; count--) {
    TypeEvent seen;
    if (!trace_decode_type(&types, &seen)) return false;
    if (seen.type) add_type(known, seen);
  }
  return !types.failed;
}

static bool differ(uint64_t known, uint64_t seen) { return known && seen && known != seen; }

static bool is_another_method(const TraceMethod *known, const MethodEvent *seen, uint64_t name_hash) {
  return differ(known->module, seen->module) || differ(known->type, seen->type) ||
         differ(token_row(known->token), token_row(seen->token)) ||
         (known->name.data && seen->name.data && known->name_hash != name_hash) ||
         (known->type && seen->type && !bytes_equal(known->arguments, seen->arguments));
}

// Gives the method's index.
static uint32_t learn_method(TraceCatalog *catalog, const MethodEvent *seen) {
  uint64_t *number = map_at(&catalog->method_by_id, seen->method), name_hash = hash_bytes(seen->name, 0);
  bool reused = *number && is_another_method(&catalog->methods.items[*number - 1], seen, name_hash);
  if (reused) catalog->methods.items[*number - 1].reused = true;
  if (reused || !*number) {
    VECTOR_PUSH(catalog->methods, (TraceMethod){.first_time = TRACE_NEVER, .reused = reused});
    *number = catalog->methods.count;
  }
  TraceMethod *method = &catalog->methods.items[*number - 1];
  if (seen->module) method->module = seen->module;
  if (seen->il_size) method->il_size = seen->il_size;
  if (token_row(seen->token)) method->token = seen->token;
  if (seen->type && !method->type) {
    method->type = seen->type;
    method->arguments = keep(catalog, seen->arguments);
  }
  if (seen->name.data && !method->name.data) {
    method->type_name = keep(catalog, seen->type_name);
    method->name = keep(catalog, seen->name);
    method->name_hash = name_hash;
    method->signature = keep(catalog, seen->signature);
  }
  return (uint32_t)*number - 1;
}

static bool add_method(TraceCatalog *catalog, const TraceEvent *event) {
  MethodEvent seen;
  if (!trace_decode_method(event, &seen)) return false;
  // The runtime's own helpers and stubs are reported as methods with no id, or with their address for one.
  if (!seen.method || seen.flags & TRACE_BODY_HELPER) return true;
  uint32_t index = learn_method(catalog, &seen);
  TraceMethod *method = &catalog->methods.items[index];
  const TraceEventType *type = event->type;
  if (type->kind == TRACE_METHOD_DETAILS) return true;
  method->has_code = true;
  method->is_dynamic |= seen.flags & TRACE_BODY_DYNAMIC;
  if (!type->is_rundown && event->time < method->first_time) method->first_time = event->time;
  if (seen.size && seen.address + seen.size > seen.address)
    VECTOR_PUSH(catalog->bodies, (TraceBody){seen.address, event->time, seen.method, seen.code_version, seen.size,
                                             seen.flags, index, type->is_rundown});
  return true;
}

static bool add_event(TraceCatalog *catalog, TraceSymbols *symbols, const TraceEvent *event) {
  switch (event->type->kind) {
  case TRACE_MAPPING:
  case TRACE_SYMBOL: return trace_symbols_add(symbols, event);
  case TRACE_RUNTIME: return trace_decode_runtime(event, &catalog->runtime);
  case TRACE_MODULE: return add_module(catalog, event);
  case TRACE_TYPES: return add_types(&catalog->types, event);
  default: return add_method(catalog, event);
  }
}

static int compare_bodies(const void *left, const void *right) {
  const TraceBody *a = left, *b = right;
  if (a->address != b->address) return COMPARE(a->address, b->address);
  return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->method, b->method);
}

// Rundown repeats the bodies that were seen to load.
static void sort_bodies(TraceCatalog *catalog) {
  VECTOR_SORT(catalog->bodies, compare_bodies);
  uint32_t kept = 0;
  FOR_EACH (body, catalog->bodies) {
    const TraceBody *last = kept ? &catalog->bodies.items[kept - 1] : NULL;
    if (!last || last->address != body->address || last->size != body->size || last->method_id != body->method_id ||
        (!last->is_rundown && !body->is_rundown))
      catalog->bodies.items[kept++] = *body;
  }
  catalog->bodies.count = kept;
}

// Types are a third of a trace's work, and have nothing to do with the rest until all is read.
typedef struct {
  TraceCatalog *catalog;
  TraceReader *reader, *types_reader; // the second is null if the first reads the types too
  Error *error, types_error;
  TraceTypes types;
} Reading;

static void *read_types(void *context) {
  Reading *reading = context;
  TraceReader *reader = reading->types_reader;
  TraceTypes types = {0};
  Error error = {0};
  for (TraceEvent event;
       reader && !error_failed(&error) && trace_next(reader, TRACE_KIND(TRACE_TYPES), &event, &error);)
    if (!add_types(&types, &event)) trace_malformed(reader, &event, &error);
  reading->types = types;
  reading->types_error = error;
  return NULL;
}

static void *read_the_rest(void *context) {
  const Reading *reading = context;
  TraceCatalog *catalog = reading->catalog;
  TraceReader *reader = reading->reader;
  Error *error = reading->error;
  const TraceKinds kinds = TRACE_KIND(TRACE_RUNTIME) | TRACE_KIND(TRACE_MODULE) | TRACE_KIND(TRACE_JIT_START) |
                           TRACE_KIND(TRACE_BODY) | TRACE_KIND(TRACE_NAMELESS_BODY) | TRACE_KIND(TRACE_ENTRY_POINT) |
                           TRACE_KIND(TRACE_METHOD_DETAILS) | TRACE_KIND(TRACE_MAPPING) | TRACE_KIND(TRACE_SYMBOL) |
                           (reading->types_reader ? 0 : TRACE_KIND(TRACE_TYPES));
  TraceSymbols symbols = {0};
  trace_rewind(reader);
  for (TraceEvent event; !error_failed(error) && trace_next(reader, kinds, &event, error);)
    if (!add_event(catalog, &symbols, &event)) trace_malformed(reader, &event, error);
  sort_bodies(catalog);
  trace_symbols_apply(&symbols, catalog);
  if (symbols.symbols.count) sort_bodies(catalog);
  trace_symbols_free(&symbols);
  return NULL;
}

static bool read_all(TraceCatalog *catalog, TraceReader *reader, const Pool *pool, Error *error) {
  bool is_shared = pool_size(pool) > 1 && trace_size(reader) > BYTES_WORTH_A_THREAD;
  Reading reading = {catalog, reader, is_shared ? trace_open_again(reader) : NULL, .error = error};
  pool_both(is_shared ? pool : NULL, read_the_rest, read_types, &reading);
  trace_close(reading.types_reader);
  if (is_shared) catalog->types = reading.types;
  // The damage that one reader alone would have met first.
  if (error_failed(&reading.types_error) && reading.types_error.offset < error->offset) error_clear(error);
  error_move(error, &reading.types_error);
  const TraceEventType *type;
  for (uint32_t i = 0; (type = trace_event_type(reader, i)) != NULL; i++) {
    TraceEventType copy = *type;
    copy.provider = (const char *)keep(catalog, bytes_of_text(type->provider)).data;
    VECTOR_PUSH(catalog->event_types, copy);
    if (type->count) catalog->kinds |= TRACE_KIND(type->kind);
  }
  catalog->was_cut = trace_was_cut(reader);
  catalog->lost_events = trace_lost_events(reader);
  return !error_failed(error);
}

TraceCatalog *trace_catalog_read(TraceReader *reader, const Pool *pool, Error *error) {
  TraceCatalog *catalog = trace_catalog_hold(NEW(TraceCatalog, 1));
  if (read_all(catalog, reader, pool, error)) return catalog;
  trace_catalog_release(catalog);
  return NULL;
}

TraceCatalog *trace_catalog_hold(TraceCatalog *catalog) {
  catalog->holders++;
  return catalog;
}

void trace_catalog_release(TraceCatalog *catalog) {
  if (!catalog || --catalog->holders) return;
  VECTOR_FREE(catalog->event_types);
  arena_free(&catalog->arena);
  VECTOR_FREE(catalog->modules);
  arena_free(&catalog->types.arena);
  VECTOR_FREE(catalog->types.all);
  VECTOR_FREE(catalog->methods);
  VECTOR_FREE(catalog->bodies);
  map_free(&catalog->module_by_id);
  map_free(&catalog->types.by_id);
  map_free(&catalog->method_by_id);
  free(catalog);
}

const TraceModule *trace_find_module(const TraceCatalog *catalog, uint64_t id) {
  uint64_t number = map_get(&catalog->module_by_id, id);
  return number && !catalog->modules.items[number - 1].reused ? &catalog->modules.items[number - 1] : NULL;
}

const TypeEvent *trace_find_type(const TraceCatalog *catalog, uint64_t id) {
  uint64_t number = map_get(&catalog->types.by_id, id);
  return number && !catalog->types.all.items[number - 1].reused ? &catalog->types.all.items[number - 1].event : NULL;
}

const TraceMethod *trace_find_method(const TraceCatalog *catalog, uint64_t id) {
  uint64_t number = map_get(&catalog->method_by_id, id);
  return number && !catalog->methods.items[number - 1].reused ? &catalog->methods.items[number - 1] : NULL;
}

const TraceBody *trace_find_body(const TraceCatalog *catalog, uint64_t address, uint64_t time) {
  enum { OVERLAPS_TRIED = 8 };
  uint32_t low = 0, high = catalog->bodies.count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (catalog->bodies.items[middle].address <= address)
      low = middle + 1;
    else
      high = middle;
  }
  const TraceBody *found = NULL;
  for (uint32_t back = 1; back <= low && back <= OVERLAPS_TRIED; back++) {
    const TraceBody *body = &catalog->bodies.items[low - back];
    if (address - body->address >= body->size) continue;
    if (!found || (body->time <= time && (found->time > time || body->time > found->time))) found = body;
  }
  return found;
}
