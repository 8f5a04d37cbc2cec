#include "trace/symbols.h"

#include "os/system.h"
#include "os/text.h"

// No address, and so none of the runtime's ids, has this bit.
#define OWN_ID (UINT64_C(1) << 63)

typedef struct {
  Bytes assembly, type, name, parameters;
} ManagedName;

static Bytes between(const uint8_t *start, const uint8_t *end) { return (Bytes){start, (size_t)(end - start)}; }

// The result may hold brackets of its own, so the assembly is found from the method backwards.
static ManagedName split_name(Bytes text) {
  const uint8_t *colons = text.size ? system_find(text, bytes_of_text("::")) : NULL, *end = text.data + text.size;
  const uint8_t *open = colons ? memchr(colons, '(', (size_t)(end - colons)) : NULL, *type = colons, *assembly;
  if (!open) return (ManagedName){0};
  while (end > open && end[-1] != ')') end--;
  while (type - text.data > 2 && memcmp(type - 2, "] ", 2) != 0) type--;
  for (assembly = type; assembly - text.data > 2 && memcmp(assembly - 2, " [", 2) != 0;) assembly--;
  if (assembly - text.data <= 2 || type - assembly <= 2) return (ManagedName){0};
  return (ManagedName){between(assembly, type - 2), between(type, colons), between(colons + 2, open),
                       between(open, end)};
}

// A C++ name may look much the same, but ends in no tier.
bool trace_is_managed(Bytes symbol_name) {
  return split_name(symbol_name).assembly.size && symbol_name.data[symbol_name.size - 1] == ']';
}

static Bytes assembly_of_path(Bytes path) {
  const size_t extension = strlen(".dll");
  if (path.size <= extension || !bytes_are(bytes_from(path, path.size - extension), ".dll")) return (Bytes){0};
  const uint8_t *end = path.data + path.size - extension, *start = end;
  while (start > path.data && start[-1] != '/') start--;
  return between(start, end);
}

bool trace_symbols_add(TraceSymbols *symbols, const TraceEvent *event) {
  SymbolEvent seen;
  if (!trace_decode_symbol(event, &seen)) return false;
  bool is_mapping = event->type->kind == TRACE_MAPPING;
  if (is_mapping ? !assembly_of_path(seen.name).size
                 : !seen.name.size || seen.end - seen.start - 1 >= UINT32_MAX || seen.end < seen.start)
    return true;
  seen.name = arena_copy(&symbols->arena, seen.name);
  if (is_mapping)
    VECTOR_PUSH(symbols->mappings, seen);
  else
    VECTOR_PUSH(symbols->symbols, seen);
  return true;
}

static uint64_t id_of_assembly(Bytes name) { return hash_bytes(name, 0) | OWN_ID; }

// A module that no event loads is known by its file, if that was mapped, and else by its name alone.
static uint64_t find_module(TraceCatalog *catalog, const Map *mapped, const TraceSymbols *symbols, Bytes assembly) {
  uint64_t id = id_of_assembly(assembly), *number = map_at(&catalog->module_by_id, id);
  if (*number) return id;
  uint64_t mapping = map_get(mapped, id);
  Bytes path = arena_copy(&catalog->arena, mapping ? symbols->mappings.items[mapping - 1].name : assembly);
  VECTOR_PUSH(catalog->modules, (TraceModule){.path = (const char *)path.data});
  *number = catalog->modules.count;
  return id;
}

static Bytes keep_as_utf16(TraceCatalog *catalog, const char *prefix, Bytes utf8) {
  Buffer text = {0};
  if (!text_to_utf16(bytes_of_text(prefix), &text) || !text_to_utf16(utf8, &text)) {
    text.size = 0;
    buffer_u16(&text, '?');
  }
  Bytes kept = arena_copy(&catalog->arena, buffer_view(&text));
  buffer_free(&text);
  return kept;
}

static void name_method(TraceCatalog *catalog, TraceMethod *method, ManagedName name) {
  method->type_name = keep_as_utf16(catalog, "", name.type);
  method->name = keep_as_utf16(catalog, "", name.name);
  method->signature = keep_as_utf16(catalog, "  ", name.parameters);
  method->is_dynamic |= bytes_are(name.type, "dynamicClass") || bytes_are(name.type, "ILStubClass");
}

// The runtime's event may have left out the names, and its module may have been loaded before the trace began.
static void complete_method(TraceCatalog *catalog, TraceMethod *method, ManagedName name, uint64_t module) {
  if (!method->name.size) name_method(catalog, method, name);
  uint64_t number = map_get(&catalog->module_by_id, module);
  if (method->module && !method->is_dynamic && !map_get(&catalog->module_by_id, method->module))
    *map_at(&catalog->module_by_id, method->module) = number;
}

// Code of no assembly counts as dynamic: it has a name, and no place in a profile.
static uint32_t add_method(TraceCatalog *catalog, Bytes symbol_name, uint64_t module) {
  TraceMethod method = {
      .module = module, .first_time = TRACE_NEVER, .has_code = module, .is_dynamic = !module, .is_symbol = true};
  if (module)
    name_method(catalog, &method, split_name(symbol_name));
  else
    method.name = keep_as_utf16(catalog, "", symbol_name);
  VECTOR_PUSH(catalog->methods, method);
  return catalog->methods.count - 1;
}

void trace_symbols_apply(const TraceSymbols *symbols, TraceCatalog *catalog) {
  Map mapped = {0};
  VECTOR(TraceBody) added = {0};
  for (uint32_t i = 0; i < symbols->mappings.count; i++)
    *map_at(&mapped, id_of_assembly(assembly_of_path(symbols->mappings.items[i].name))) = i + 1;
  for (uint32_t i = 0; symbols->symbols.count && i < catalog->modules.count; i++)
    *map_at(&catalog->module_by_id, id_of_assembly(assembly_of_path(bytes_of_text(catalog->modules.items[i].path)))) =
        i + 1;
  FOR_EACH (symbol, symbols->symbols) {
    ManagedName name = split_name(symbol->name);
    uint64_t module = trace_is_managed(symbol->name) ? find_module(catalog, &mapped, symbols, name.assembly) : 0;
    const TraceBody *known = trace_find_body(catalog, symbol->start, TRACE_NEVER);
    if (known && module && known->address == symbol->start)
      complete_method(catalog, &catalog->methods.items[known->method], name, module);
    if (known) continue;
    VECTOR_PUSH(added, (TraceBody){.address = symbol->start,
                                   .size = (uint32_t)(symbol->end - symbol->start),
                                   .flags = TRACE_BODY_IS_SYMBOL,
                                   .method = add_method(catalog, symbol->name, module),
                                   .is_rundown = true});
  }
  FOR_EACH (body, added) VECTOR_PUSH(catalog->bodies, *body);
  VECTOR_FREE(added);
  map_free(&mapped);
}

void trace_symbols_free(TraceSymbols *symbols) {
  arena_free(&symbols->arena);
  VECTOR_FREE(symbols->symbols);
  VECTOR_FREE(symbols->mappings);
}
