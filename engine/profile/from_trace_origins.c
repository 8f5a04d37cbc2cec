#include "profile/from_trace_origins.h"

#include "metadata/lookup.h"
#include "metadata/names.h"

enum { METHODS_PER_PART = 256 };

void trace_origins_list(TraceOrigins *origins, const TraceCatalog *catalog) {
  VECTOR(ResolvedMethod) found = {0};
  VECTOR(uint64_t) order = {0};
  FOR_EACH (method, catalog->methods) {
    if (!method->has_code || trace_method_is_dynamic(catalog, method)) continue;
    Item definition = trace_method_definition(catalog, method);
    if (!definition.module) continue;
    // Past 256 modules some share a place, which costs only time.
    uint64_t place = (uint64_t)(definition.module->index & UINT8_MAX) << 24 | token_row(definition.token);
    VECTOR_PUSH(order, place << 32 | found.count);
    VECTOR_PUSH(found, (ResolvedMethod){method, definition});
  }
  sort_numbers(order.items, order.count, ~(uint64_t)UINT32_MAX);
  VECTOR_RESERVE(origins->resolved, order.count);
  FOR_EACH (place, order) VECTOR_PUSH(origins->resolved, found.items[(uint32_t)*place]);
  origins->part_count = (found.count + METHODS_PER_PART - 1) / METHODS_PER_PART;
  origins->parts = NEW(Buffer, origins->part_count);
  VECTOR_FREE(found);
  VECTOR_FREE(order);
}

bool trace_definition_is_generic(Item method) {
  Token owner = module_owner(method.module, method.token);
  return rows_count(module_rows_of(method.module, GENERICPARAM_OWNER, method.token)) ||
         rows_count(module_rows_of(method.module, GENERICPARAM_OWNER, owner));
}

// An identity has no names for generic parameters, and knows nothing of other overloads, so it takes each conversion
// operator for one. Any other method prints the same by its identity alone, and its origin needs no name.
static bool prints_otherwise(Item method, Buffer *scratch) {
  if (trace_definition_is_generic(method) || strncmp(module_member_name(method.module, method.token), "op_", 3) == 0)
    return true;
  for (Token type = module_owner(method.module, method.token); type; type = module_enclosing(method.module, type))
    if (strchr(module_type_name(method.module, type).name, '`')) return true;
  size_t size = scratch->size;
  names_distinction(scratch, method);
  bool has_distinction = scratch->size > size;
  scratch->size = size;
  return has_distinction;
}

static uint32_t end_of(const TraceOrigins *origins, uint32_t part) {
  return part + 1 < origins->part_count ? (part + 1) * METHODS_PER_PART : origins->resolved.count;
}

void trace_origins_print(const TraceOrigins *origins, uint32_t part) {
  Buffer text = {0};
  for (uint32_t i = part * METHODS_PER_PART; i < end_of(origins, part); i++) {
    Item method = origins->resolved.items[i].definition;
    bool is_repeat = i && item_equal(method, origins->resolved.items[i - 1].definition);
    if (!is_repeat && prints_otherwise(method, &text)) names_member(&text, method);
    buffer_u8(&text, 0);
  }
  origins->parts[part] = text;
}

static void name_origin(TraceNames *names, Item definition, Bytes name) {
  Id method = trace_name_definition(names, definition);
  MethodOrigin origin = method ? profile_origin(names->profile, method) : (MethodOrigin){0};
  if (origin.token != definition.token || origin.name) return; // another definition has the same identity
  origin.name = id_text(&names->profile->ids, name);
  profile_set_origin(names->profile, method, origin);
}

void trace_origins_finish(TraceOrigins *origins, TraceNames *names) {
  for (uint32_t part = 0; part < origins->part_count; part++) {
    const char *text = (const char *)origins->parts[part].data;
    for (uint32_t i = part * METHODS_PER_PART; i < end_of(origins, part); i++) {
      Bytes name = bytes_of_text(text);
      if (name.size) name_origin(names, origins->resolved.items[i].definition, name);
      text += name.size + 1;
    }
    buffer_free(&origins->parts[part]);
  }
  free(origins->parts);
  VECTOR_FREE(origins->resolved);
}
