// Interface rows, the methods that implement an interface by name, and default implementations. Each step waits until
// the one before it is kept, since most of a number type's interfaces never are.
#include "mark/marker.h"

enum { INTERFACE_LIMIT = 1 << 14 }; // a generic interface can extend ever larger instances of itself

static bool same_arguments(const Instantiation *left, const Instantiation *right) {
  if (left->count != right->count) return false;
  for (uint32_t i = 0; i < left->count; i++)
    if (!types_equal(instantiation_argument(left, i), instantiation_argument(right, i), COMPARE_DEFINITIONS))
      return false;
  return true;
}

// `holder` lists the interface; it is the type itself, or an interface that the type has by `own_row`.
static void add_listed(Marker *marker, Item type, uint32_t first, Item holder, const Instantiation *outer,
                       Token own_row, bool *has_unknown) {
  FOR_EACH_ROW (row, module_rows_of(holder.module, INTERFACEIMPL_CLASS, holder.token)) {
    Token named = module_token(holder.module, INTERFACEIMPL_INTERFACE, row);
    Item interface = resolve_type(holder.module, named);
    Instantiation generics = instantiation_of(holder.module, named, outer);
    bool is_known = false;
    for (uint32_t i = first; own_row && i < marker->implemented.count && !is_known; i++)
      is_known = item_equal(marker->implemented.items[i].interface, interface) &&
                 same_arguments(marker->implemented.items[i].generics, &generics);
    if (!interface.module || (!is_known && marker->implemented.count - first >= INTERFACE_LIMIT)) {
      *has_unknown = true;
      mark(marker, item_in_module(type, own_row ? own_row : row), KEPT, "implements");
    } else if (!is_known) {
      const Instantiation *kept = memcpy(ARENA_UNSET(&marker->arena, Instantiation, 1), &generics, sizeof generics);
      VECTOR_PUSH(marker->implemented, (Implemented){type, interface, own_row ? own_row : row, kept, first, 0});
    }
  }
}

// Whether `holder` has a MethodImpl for the method of that very instance of the interface.
static bool implements_explicitly(Item holder, const Instantiation *outer, const Implemented *entry, Item method) {
  Module *module = holder.module;
  FOR_EACH_ROW (row, module_rows_of(module, METHODIMPL_CLASS, holder.token)) {
    Token declaration = module_token(module, METHODIMPL_DECLARATION, row);
    if (!item_equal(resolve_member(module, declaration), method)) continue;
    Instantiation generics = instantiation_of(module, member_parent(module, declaration), outer);
    if (!entry || same_arguments(&generics, entry->generics)) return true;
  }
  return false;
}

// The most specific default may be in an interface that nothing else names. All candidates stay, so that the runtime
// chooses as it did.
static void keep_defaults(Marker *marker, const Implemented *entry, Item method) {
  bool is_own_checked = false;
  for (uint32_t i = entry->first; i < entry->end; i++) {
    Implemented other = marker->implemented.items[i];
    if (!implements_explicitly(other.interface, NULL, NULL, method)) continue;
    if (!is_own_checked && implements_explicitly(entry->type, NULL, entry, method)) return;
    is_own_checked = true;
    mark(marker, other.interface, KEPT, "has a default in");
  }
}

// The runtime passes over a method that is not public, so the real implementation may be further up.
static void keep_namesakes(Marker *marker, Item type, const char *name) {
  for (uint32_t depth = 0; type.module && depth < INHERITANCE_LIMIT; depth++, type = resolve_base(type)) {
    MemberSearch search = module_find_member(type.module, type.token, TABLE_METHOD, name);
    for (Token method; (method = member_search_next(&search)) != 0;)
      if (module_cell(type.module, METHOD_FLAGS, method) & METHOD_VIRTUAL)
        mark(marker, item_in_module(type, method), KEPT, "is implemented by");
  }
}

static void keep_implementation(Marker *marker, const ConditionalMark *conditional) {
  Implemented entry = marker->implemented.items[conditional->then];
  Item method = row_mark_item(marker, conditional->needs[0]), found = {0};
  if (!method.module) return;
  Signature wanted = {method.module, signature_of(method.module, method.token), entry.generics};
  bool is_unknown;
  // A static one is only ever implemented through a MethodImpl.
  if (!(module_cell(method.module, METHOD_FLAGS, method.token) & MEMBER_STATIC))
    found = dispatch_find(entry.type, NULL, module_member_name(method.module, method.token), wanted, &is_unknown);
  bool is_public =
      found.module && (module_cell(found.module, METHOD_FLAGS, found.token) & MEMBER_ACCESS) == MEMBER_PUBLIC;
  if (!is_public || !item_equal(item_owner(found), entry.type)) keep_defaults(marker, &entry, method);
  if (!found.module) return;
  if (!is_public)
    keep_namesakes(marker, resolve_base(item_owner(found)), module_member_name(method.module, method.token));
  mark(marker, found, KEPT, "is implemented by");
  dispatch_follow_override(marker, found, method);
}

bool interfaces_is_dynamic(Item type) {
  return attribute_find(type.module, type.token, "System.Runtime.InteropServices",
                        "DynamicInterfaceCastableImplementationAttribute");
}

static void keep_interface(Marker *marker, const ConditionalMark *conditional) {
  Implemented entry = marker->implemented.items[conditional->then];
  Item type = entry.type, interface = entry.interface;
  mark(marker, item_in_module(type, entry.row), KEPT, "is implemented through");
  if (is_interface(type) && !interfaces_is_dynamic(type)) return;
  if (module_type_is(interface.module, interface.token, "System.Runtime.InteropServices", "IDynamicInterfaceCastable"))
    roots_follow_dynamic_casts(marker);
  FOR_EACH_ROW (method, module_members(interface.module, TYPEDEF_METHODS, interface.token)) {
    uint32_t flags = module_cell(interface.module, METHOD_FLAGS, method);
    if (!(flags & METHOD_VIRTUAL)) continue;
    bool always = flags & METHOD_ABSTRACT || !optimizes(marker, type.module, OPTIMIZE_OVERRIDE_REMOVAL);
    uint32_t state = always ? KEPT : flags & MEMBER_STATIC ? INSTANTIATED | VARIANT : INSTANTIATED;
    mark_when(marker,
              (ConditionalMark){.needs = {row_mark(item_in_module(interface, method), KEPT), row_mark(type, state)},
                                .then = conditional->then,
                                .action = keep_implementation});
  }
}

// Any virtual method, a base's too, may be what implements an interface that we can't see.
static void keep_virtuals(Marker *marker, Item type) {
  for (uint32_t depth = 0; type.module && type.module->ships && depth < INHERITANCE_LIMIT;
       depth++, type = resolve_base(type))
    FOR_EACH_ROW (method, module_members(type.module, TYPEDEF_METHODS, type.token))
      if (module_cell(type.module, METHOD_FLAGS, method) & METHOD_VIRTUAL)
        mark(marker, item_in_module(type, method), KEPT, "may implement an unknown interface with");
}

void interfaces_index_type(Marker *marker, Item type) {
  uint32_t first = marker->implemented.count;
  bool has_unknown = false;
  add_listed(marker, type, first, type, NULL, 0, &has_unknown);
  for (uint32_t i = first; i < marker->implemented.count; i++) {
    Implemented entry = marker->implemented.items[i];
    add_listed(marker, type, first, entry.interface, entry.generics, entry.row, &has_unknown);
  }
  if (has_unknown) keep_virtuals(marker, type);
  uint32_t end = marker->implemented.count;
  for (uint32_t i = first; i < end; i++) marker->implemented.items[i].end = end;
  for (uint32_t i = first; i < end; i++) {
    Item interface = marker->implemented.items[i].interface;
    // COM asks for interfaces by GUID.
    if (module_cell(interface.module, TYPEDEF_FLAGS, interface.token) & TYPE_IMPORT)
      mark(marker, interface, KEPT, "implements");
    mark_when(marker, (ConditionalMark){.needs = {row_mark(type, KEPT), row_mark(interface, KEPT)},
                                        .then = i,
                                        .action = keep_interface});
  }
}

void interfaces_follow_row(Marker *marker, Item row) {
  mark(marker, item_in_module(row, module_token(row.module, INTERFACEIMPL_CLASS, row.token)), IMPLEMENTS,
       "is a row of");
  mark(marker, item_in_module(row, module_token(row.module, INTERFACEIMPL_INTERFACE, row.token)), KEPT, NULL);
  attributes_consider(marker, row);
  add_task(marker, EXAMINE_MEMBER, row);
}
