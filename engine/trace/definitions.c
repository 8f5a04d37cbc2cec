#include "trace/definitions.h"

#include "metadata/lookup.h"
#include "os/system.h"
#include "os/text.h"
#include "pe/debug.h"

void trace_use_module(TraceModule *traced, Module *opened) {
  traced->opened = opened;
  traced->differs = traced->pdb_id.data && !bytes_equal(traced->pdb_id, pe_codeview(&opened->image).guid);
}

const TraceModule *trace_module_of(const TraceCatalog *catalog, const TraceMethod *method) {
  if (method->module) return trace_find_module(catalog, method->module);
  const TypeEvent *owner = method->reused ? NULL : trace_find_type(catalog, method->type);
  return owner ? trace_find_module(catalog, owner->module) : NULL;
}

// The runtime writes Space.Outer`1+Inner[Arguments].
static Token find_type(Module *module, Bytes utf16_name) {
  Buffer text = {0};
  Token type = 0;
  if (utf16_name.size && text_to_utf8(utf16_name, &text)) {
    char *rest = (char *)buffer_text(&text);
    rest[strcspn(rest, "[")] = 0;
    do {
      char *level = rest;
      if ((rest = strchr(level, '+')) != NULL) *rest++ = 0;
      char *dot = type ? NULL : strrchr(level, '.');
      if (dot) *dot = 0;
      type = module_find_type(module, type, (TypeName){dot ? level : "", dot ? dot + 1 : level});
    } while (rest && type);
  }
  buffer_free(&text);
  return token_table(type) == TABLE_TYPEDEF ? type : 0;
}

static Token find_only_method(Module *module, const TraceMethod *method) {
  Token type = find_type(module, method->type_name), found = 0;
  Buffer name = {0};
  if (type && method->name.size && text_to_utf8(method->name, &name)) {
    MemberSearch search = module_find_member(module, type, TABLE_METHOD, buffer_text(&name));
    found = member_search_next(&search);
    if (found && member_search_next(&search)) found = 0;
  }
  buffer_free(&name);
  return found;
}

static Item item_in(Module *module, Token token, Table table) {
  return token_table(token) == table && module_has(module, token) ? (Item){module, token} : (Item){0};
}

Item trace_method_definition(const TraceCatalog *catalog, const TraceMethod *method) {
  const TraceModule *home = trace_module_of(catalog, method);
  if (!home || !home->opened || method->is_dynamic) return (Item){0};
  bool goes_by_name = home->differs || method->is_symbol;
  return item_in(home->opened, goes_by_name ? find_only_method(home->opened, method) : method->token, TABLE_METHOD);
}

Item trace_exact_definition(const TraceCatalog *catalog, const TraceMethod *method) {
  const TraceModule *home = trace_module_of(catalog, method);
  return home && !home->differs ? trace_method_definition(catalog, method) : (Item){0};
}

Item trace_type_definition(const TraceCatalog *catalog, const TypeEvent *type) {
  const TraceModule *home = trace_find_module(catalog, type->module);
  if (!home || !home->opened) return (Item){0};
  return item_in(home->opened, home->differs ? find_type(home->opened, type->name) : type->token, TABLE_TYPEDEF);
}

bool trace_method_is_dynamic(const TraceCatalog *catalog, const TraceMethod *method) {
  const TraceModule *home = trace_module_of(catalog, method);
  return method->is_dynamic || (home && (home->is_dynamic || (!method->token && !method->is_symbol)));
}

static void append_utf16(Buffer *out, Bytes utf16) {
  if (utf16.size && !text_to_utf8(utf16, out)) buffer_u8(out, '?');
}

// The runtime puts two spaces between a signature's result and its parameters.
static Bytes parameters_of(Bytes signature) {
  static const uint8_t start[] = {' ', 0, ' ', 0, '(', 0};
  const uint8_t *found = system_find(signature, (Bytes){start, sizeof start});
  return found ? bytes_from(signature, (size_t)(found - signature.data) + 2 * sizeof(uint16_t)) : (Bytes){0};
}

bool trace_method_label(Buffer *out, const TraceMethod *method) {
  if (!method->name.size) return false;
  append_utf16(out, method->type_name);
  if (method->type_name.data) buffer_append_text(out, "::");
  append_utf16(out, method->name);
  append_utf16(out, parameters_of(method->signature));
  return true;
}
