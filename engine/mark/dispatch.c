// Virtual methods of classes, and the MethodImpl rows that override by name.
#include "mark/marker.h"

static const char overridden_by[] = "is overridden by";

static Item find_virtual(Item type, const Instantiation *generics, const char *name, Signature wanted, bool *is_unknown,
                         uint32_t depth) {
  MemberSearch search = module_find_overloads(type.module, type.token, name, wanted, generics);
  for (Token method; (method = member_search_next(&search)) != 0;)
    if (module_cell(type.module, METHOD_FLAGS, method) & METHOD_VIRTUAL &&
        signatures_equal(wanted, (Signature){type.module, signature_of(type.module, method), generics},
                         COMPARE_DEFINITIONS))
      return item_in_module(type, method);
  Token extends = module_token(type.module, TYPEDEF_EXTENDS, type.token);
  Item base = resolve_type(type.module, extends);
  if (!base.module || depth > INHERITANCE_LIMIT) {
    *is_unknown = extends != 0;
    return (Item){0};
  }
  Instantiation inherited = instantiation_of(type.module, extends, generics);
  return find_virtual(base, &inherited, name, wanted, is_unknown, depth + 1);
}

Item dispatch_find(Item type, const Instantiation *generics, const char *name, Signature wanted, bool *is_unknown) {
  *is_unknown = !type.module;
  return type.module ? find_virtual(type, generics, name, wanted, is_unknown, 0) : (Item){0};
}

// A delegate that is made of the slot gives the override as its Method.
void dispatch_follow_override(Marker *marker, Item method, Item slot) {
  add_override_task(marker, method, slot);
  bool is_static = module_cell(method.module, METHOD_FLAGS, method.token) & MEMBER_STATIC;
  mark_when(marker, (ConditionalMark){.needs = {row_mark(slot, VISIBLE),
                                                row_mark(item_owner(method), is_static ? KEPT : INSTANTIATED)},
                                      .then = row_mark(method, VISIBLE),
                                      .reason = overridden_by});
}

static void keep_base(Marker *marker, const ConditionalMark *conditional) {
  Item base = row_mark_item(marker, conditional->then);
  mark(marker, base, KEPT, "overrides");
  Item method = row_mark_item(marker, conditional->needs[0]);
  if (method.module) dispatch_follow_override(marker, method, base);
}

// A type must fill its abstract slots to load at all. Other overrides matter once it has an instance.
static void index_override(Marker *marker, Item type, Item method, Item base) {
  bool always = !base.module || module_cell(base.module, METHOD_FLAGS, base.token) & METHOD_ABSTRACT ||
                !optimizes(marker, type.module, OPTIMIZE_OVERRIDE_REMOVAL);
  mark_when(marker, (ConditionalMark){.needs = {row_mark(base, KEPT), row_mark(type, always ? KEPT : INSTANTIATED)},
                                      .then = row_mark(method, KEPT),
                                      .reason = overridden_by});
  if (base.module)
    mark_when(marker,
              (ConditionalMark){.needs = {row_mark(method, KEPT)}, .then = row_mark(base, KEPT), .action = keep_base});
}

// Two instances of a generic base can make two of its methods one signature; an override then fills both slots.
static void index_implicit(Marker *marker, Item type, Item base, const Instantiation *generics, Token method) {
  bool is_unknown;
  Signature own = {type.module, signature_of(type.module, method), NULL};
  const char *name = module_member_name(type.module, method);
  Item overridden = dispatch_find(base, generics, name, own, &is_unknown);
  if (overridden.module || is_unknown) index_override(marker, type, item_in_module(type, method), overridden);
  if (!overridden.module || !generics->count || !item_equal(item_owner(overridden), base)) return;
  MemberSearch search = module_find_overloads(base.module, base.token, name, own, generics);
  for (Token twin; (twin = member_search_next(&search)) != 0;)
    if (twin != overridden.token &&
        signatures_equal(own, (Signature){base.module, signature_of(base.module, twin), generics}, COMPARE_DEFINITIONS))
      index_override(marker, type, item_in_module(type, method), item_in_module(base, twin));
}

static void index_explicit(Marker *marker, Item type, Token row) {
  Module *module = type.module;
  Item body = resolve_member(module, module_token(module, METHODIMPL_BODY, row));
  Item slot = resolve_member(module, module_token(module, METHODIMPL_DECLARATION, row));
  if (token_table(body.token) != TABLE_METHOD) body = (Item){0};
  if (token_table(slot.token) != TABLE_METHOD) slot = (Item){0};
  ConditionalMark keeps_row = {.needs = {row_mark(body, KEPT), row_mark(type, KEPT)},
                               .then = row_mark(item_in_module(type, row), KEPT),
                               .reason = "implements"};
  uint32_t flags = slot.module ? module_cell(slot.module, METHOD_FLAGS, slot.token) : 0;
  if (!slot.module ||
      !(module_cell(slot.module, TYPEDEF_FLAGS, module_owner(slot.module, slot.token)) & TYPE_INTERFACE)) {
    index_override(marker, type, body, slot);
  } else {
    uint32_t state = flags & METHOD_ABSTRACT || !optimizes(marker, module, OPTIMIZE_OVERRIDE_REMOVAL) ? IMPLEMENTS
                     : flags & MEMBER_STATIC ? INSTANTIATED | VARIANT
                                             : INSTANTIATED;
    mark_when(marker, (ConditionalMark){.needs = {row_mark(slot, KEPT), row_mark(type, state)},
                                        .then = row_mark(body, KEPT),
                                        .reason = "is implemented by"});
  }
  // A static method that is only called directly does not need its interface.
  if (flags & MEMBER_STATIC && optimizes(marker, module, OPTIMIZE_UNUSED_INTERFACES)) {
    keeps_row.needs[1] = row_mark(slot, KEPT);
    keeps_row.needs[2] = row_mark(type, IMPLEMENTS);
  }
  mark_when(marker, keeps_row);
}

void dispatch_index_type(Marker *marker, Item type) {
  Module *module = type.module;
  Token extends = module_token(module, TYPEDEF_EXTENDS, type.token);
  Item base = resolve_type(module, extends);
  Instantiation generics = instantiation_of(module, extends, NULL);
  if (extends)
    FOR_EACH_ROW (method, module_members(module, TYPEDEF_METHODS, type.token))
      if (module_cell(module, METHOD_FLAGS, method) & METHOD_VIRTUAL)
        index_implicit(marker, type, base, &generics, method);
  FOR_EACH_ROW (row, module_rows_of(module, METHODIMPL_CLASS, type.token)) index_explicit(marker, type, row);
}

void dispatch_follow_explicit(Marker *marker, Item row) {
  Module *module = row.module;
  Token body = module_token(module, METHODIMPL_BODY, row.token),
        declaration = module_token(module, METHODIMPL_DECLARATION, row.token);
  Item method = resolve_member(module, body), slot = resolve_member(module, declaration);
  mark(marker, item_in_module(row, body), KEPT, NULL);
  mark(marker, item_in_module(row, declaration), KEPT, NULL);
  if (slot.module &&
      !(module_cell(slot.module, TYPEDEF_FLAGS, module_owner(slot.module, slot.token)) & TYPE_INTERFACE)) {
    // The type loads only if a covariant result can be cast to the slot's.
    if (token_table(method.token) == TABLE_METHOD) references_mark_reflected(marker, method, true, "returns");
    return;
  }
  mark(marker, item_in_module(row, module_token(module, METHODIMPL_CLASS, row.token)), IMPLEMENTS, "is a member of");
  if (token_table(method.token) == TABLE_METHOD && token_table(slot.token) == TABLE_METHOD)
    dispatch_follow_override(marker, method, slot);
}
