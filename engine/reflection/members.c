// The members that reflection finds on a type, by binding flags or by an annotation's kinds.
#include "reflection/context.h"

#include "reflection/lineage.h"

// For each sort: the kind that covers its public members, and the others; then the same with those of every base.
static const uint32_t kinds[SORT_COUNT][2][2] = {
    [SORT_CONSTRUCTOR] = {{MEMBERS_PUBLIC_CONSTRUCTORS, MEMBERS_PUBLIC_CONSTRUCTORS_INHERITED},
                          {MEMBERS_OTHER_CONSTRUCTORS, MEMBERS_OTHER_CONSTRUCTORS_INHERITED}},
    [SORT_METHOD] = {{MEMBERS_PUBLIC_METHODS, MEMBERS_PUBLIC_METHODS},
                     {MEMBERS_OTHER_METHODS, MEMBERS_OTHER_METHODS_INHERITED}},
    [SORT_FIELD] = {{MEMBERS_PUBLIC_FIELDS, MEMBERS_PUBLIC_FIELDS},
                    {MEMBERS_OTHER_FIELDS, MEMBERS_OTHER_FIELDS_INHERITED}},
    [SORT_TYPE] = {{MEMBERS_PUBLIC_TYPES, MEMBERS_PUBLIC_TYPES_INHERITED},
                   {MEMBERS_OTHER_TYPES, MEMBERS_OTHER_TYPES_INHERITED}},
    [SORT_PROPERTY] = {{MEMBERS_PUBLIC_PROPERTIES, MEMBERS_PUBLIC_PROPERTIES},
                       {MEMBERS_OTHER_PROPERTIES, MEMBERS_OTHER_PROPERTIES_INHERITED}},
    [SORT_EVENT] = {{MEMBERS_PUBLIC_EVENTS, MEMBERS_PUBLIC_EVENTS},
                    {MEMBERS_OTHER_EVENTS, MEMBERS_OTHER_EVENTS_INHERITED}},
};

static bool covers(uint32_t members, uint32_t kind) { return (members & kind) == kind; }

uint32_t members_for_binding(MemberSort sort, uint32_t binding) {
  return (binding & BIND_PUBLIC ? kinds[sort][0][0] : 0) | (binding & BIND_NON_PUBLIC ? kinds[sort][1][0] : 0);
}

uint32_t members_inherited(uint32_t members) {
  if (members == MEMBERS_ALL) return members;
  uint32_t inherited = members & MEMBERS_INTERFACES;
  for (MemberSort sort = 0; sort < SORT_COUNT; sort++)
    for (int other = 0; other < 2; other++)
      if (covers(members, kinds[sort][other][1])) inherited |= kinds[sort][other][1];
  return inherited;
}

uint32_t members_missing(uint32_t wanted, uint32_t promised) {
  if (covers(promised, wanted)) return 0;
  if (wanted == MEMBERS_ALL) return wanted;
  uint32_t missing = wanted & ~promised;
  for (MemberSort sort = 0; sort < SORT_COUNT; sort++)
    for (int variant = 0; variant < 4; variant++) {
      uint32_t kind = kinds[sort][variant / 2][variant % 2];
      if (covers(wanted, kind) && !covers(promised, kind)) missing |= kind;
    }
  return missing;
}

// A property or event is as open as its most open accessor.
static uint32_t flags_of(const Module *module, Token member) {
  switch (token_table(member)) {
  case TABLE_METHOD: return module_cell(module, METHOD_FLAGS, member);
  case TABLE_FIELD: return module_cell(module, FIELD_FLAGS, member);
  case TABLE_TYPEDEF:
    return (module_cell(module, TYPEDEF_FLAGS, member) & TYPE_VISIBILITY) == TYPE_NESTED_PUBLIC ? MEMBER_PUBLIC : 0;
  default: break;
  }
  uint32_t widest = 0;
  FOR_EACH_ROW (row, module_rows_of(module, SEMANTICS_ASSOCIATION, member)) {
    uint32_t flags = module_cell(module, METHOD_FLAGS, module_token(module, SEMANTICS_METHOD, row));
    if ((flags & MEMBER_ACCESS) >= (widest & MEMBER_ACCESS)) widest = flags;
  }
  return widest;
}

static bool is_constructor(const Module *module, Token method) {
  return module_cell(module, METHOD_FLAGS, method) & METHOD_RUNTIME_SPECIAL_NAME &&
         module_text(module, METHOD_NAME, method)[0] == '.';
}

static bool allows(uint32_t binding, uint32_t yes, uint32_t no, bool fact) {
  return (binding & (yes | no)) != (fact ? no : yes);
}

static bool matches(const Module *module, Token member, const MemberQuery *query, bool is_in_base) {
  if (query->sort <= SORT_METHOD && is_constructor(module, member) != (query->sort == SORT_CONSTRUCTOR)) return false;
  const char *name =
      query->sort == SORT_TYPE ? module_text(module, TYPEDEF_NAME, member) : module_member_name(module, member);
  if (query->name && strcmp(name, query->name) != 0) return false;
  uint32_t flags = flags_of(module, member), access = flags & MEMBER_ACCESS;
  if (is_in_base && !query->in_every_base && access == MEMBER_PRIVATE) return false;
  if (!allows(query->binding, BIND_PUBLIC, BIND_NON_PUBLIC, access == MEMBER_PUBLIC)) return false;
  if (query->sort != SORT_TYPE && !allows(query->binding, BIND_STATIC, BIND_INSTANCE, flags & MEMBER_STATIC))
    return false;
  if (!query->counts_parameters) return true;
  Cursor signature = cursor_over(signature_of(module, member));
  return signature_method_header(&signature).parameter_count == query->parameter_count;
}

static void find_declared(Item type, const MemberQuery *query, bool is_in_base, ItemVector *found) {
  Module *module = type.module;
  if (query->sort == SORT_TYPE) {
    for (Token nested = 0; (nested = module_next_nested(module, type.token, nested)) != 0;)
      if (matches(module, nested, query, is_in_base)) VECTOR_PUSH(*found, (Item){module, nested});
  } else if (query->name && query->sort <= SORT_FIELD) {
    Table table = query->sort == SORT_FIELD ? TABLE_FIELD : TABLE_METHOD;
    MemberSearch search = module_find_member(module, type.token, table, query->name);
    for (Token member; (member = member_search_next(&search)) != 0;)
      if (matches(module, member, query, is_in_base)) VECTOR_PUSH(*found, (Item){module, member});
  } else {
    Rows rows = query->sort == SORT_PROPERTY ? module_properties(module, type.token)
                : query->sort == SORT_EVENT
                    ? module_events(module, type.token)
                    : module_members(module, query->sort == SORT_FIELD ? TYPEDEF_FIELDS : TYPEDEF_METHODS, type.token);
    FOR_EACH_ROW (member, rows)
      if (matches(module, member, query, is_in_base)) VECTOR_PUSH(*found, (Item){module, member});
  }
}

void members_find(Item type, MemberQuery query, ItemVector *found) {
  bool is_inherited = query.in_every_base || (query.sort != SORT_CONSTRUCTOR && query.sort != SORT_TYPE);
  uint32_t levels = is_inherited && !(query.binding & BIND_DECLARED_ONLY) ? INHERITANCE_LIMIT : 1;
  for (uint32_t level = 0; level < levels && type.module; level++) {
    find_declared(type, &query, level > 0, found);
    if (level + 1 < levels) type = resolve_base(type);
  }
}

void context_keep(const ReflectionContext *context, Item member) {
  if (!context->findings || !member.module) return;
  context_need(context, NEED_VISIBLE, member);
  uint32_t table = token_table(member.token);
  if (table == TABLE_METHOD || table == TABLE_FIELD) context_warn_of_access(context, member, false);
  if (table != TABLE_PROPERTY && table != TABLE_EVENT) return;
  FOR_EACH_ROW (row, module_rows_of(member.module, SEMANTICS_ASSOCIATION, member.token))
    context_keep(context, (Item){member.module, module_token(member.module, SEMANTICS_METHOD, row)});
}

void context_keep_matching(const ReflectionContext *context, Item type, MemberQuery query) {
  if (!context->findings) return;
  ItemVector found = {0};
  members_find(type, query, &found);
  FOR_EACH (member, found) context_keep(context, *member);
  VECTOR_FREE(found);
}

void context_warn_of_construction(const ReflectionContext *context, Item type) {
  if (!(traits_of_item(context->reflection, type) & (TRAIT_SENSITIVE_MEMBERS | TRAIT_REQUIRES))) return;
  ItemVector found = {0};
  members_find(type, (MemberQuery){SORT_CONSTRUCTOR, BIND_INSTANCE, ".ctor", .counts_parameters = true}, &found);
  FOR_EACH (constructor, found) context_warn_of_access(context, *constructor, false);
  VECTOR_FREE(found);
}

static void keep_interface_rows(const ReflectionContext *context, Item type) {
  FOR_EACH_ROW (row, module_rows_of(type.module, INTERFACEIMPL_CLASS, type.token))
    context_need(context, NEED_ROW, (Item){type.module, row});
}

static void keep_interfaces(const ReflectionContext *context, Item type, bool declared_only) {
  Lineage lineage = {0};
  lineage_add(&lineage, type);
  while (lineage_next(&lineage, &type)) {
    keep_interface_rows(context, type);
    lineage_add_interfaces(&lineage, type);
    if (!declared_only) lineage_add(&lineage, resolve_base(type));
  }
  lineage_free(&lineage);
}

// Adds the nested types to `whole`.
static void keep_declared(const ReflectionContext *context, Item type, Lineage *whole) {
  Module *module = type.module;
  const Rows lists[] = {module_members(module, TYPEDEF_FIELDS, type.token),
                        module_members(module, TYPEDEF_METHODS, type.token)};
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    FOR_EACH_ROW (member, lists[i]) context_keep(context, (Item){module, member});
  FOR_EACH_ROW (row, module_properties(module, type.token)) context_need(context, NEED_VISIBLE, (Item){module, row});
  FOR_EACH_ROW (row, module_events(module, type.token)) context_need(context, NEED_VISIBLE, (Item){module, row});
  for (Token nested = 0; (nested = module_next_nested(module, type.token, nested)) != 0;) {
    context_keep(context, (Item){module, nested});
    lineage_add(whole, (Item){module, nested});
  }
}

// Keeps all of the types in it, and of their bases, interfaces and nested types. Frees it.
static void keep_whole(const ReflectionContext *context, Lineage *whole) {
  for (Item type; lineage_next(whole, &type);) {
    keep_declared(context, type, whole);
    keep_interface_rows(context, type);
    lineage_add(whole, resolve_base(type));
    lineage_add_interfaces(whole, type);
  }
  lineage_free(whole);
}

static void keep_everything(const ReflectionContext *context, Item type, bool declared_only) {
  Lineage whole = {0};
  lineage_add(&whole, type);
  if (declared_only && lineage_next(&whole, &type)) {
    keep_declared(context, type, &whole);
    keep_interfaces(context, type, true);
  }
  keep_whole(context, &whole);
}

void context_keep_members(const ReflectionContext *context, Item type, uint32_t members, bool declared_only) {
  if (!context->findings || !type.module) return;
  if (members == MEMBERS_ALL) {
    keep_everything(context, type, declared_only);
    return;
  }
  ItemVector found = {0};
  if ((members & MEMBERS_PUBLIC_CONSTRUCTORS) == MEMBERS_DEFAULT_CONSTRUCTOR)
    members_find(type, (MemberQuery){SORT_CONSTRUCTOR, BIND_PUBLIC, ".ctor", .counts_parameters = true}, &found);
  for (MemberSort sort = 0; sort < SORT_COUNT; sort++)
    for (int other = 0; other < 2; other++) {
      uint32_t binding = (other ? BIND_NON_PUBLIC : BIND_PUBLIC) | (declared_only ? BIND_DECLARED_ONLY : 0);
      if (covers(members, kinds[sort][other][0]))
        members_find(type, (MemberQuery){sort, binding, .in_every_base = covers(members, kinds[sort][other][1])},
                     &found);
    }
  Lineage nested = {0};
  FOR_EACH (member, found) {
    context_keep(context, *member);
    if (token_table(member->token) == TABLE_TYPEDEF) lineage_add(&nested, *member);
  }
  VECTOR_FREE(found);
  keep_whole(context, &nested);
  if (members & MEMBERS_INTERFACES) keep_interfaces(context, type, declared_only);
}

void reflection_find_members(Reflection *reflection, Item type, uint32_t members, Arena *scratch,
                             ReflectionFindings *findings) {
  ReflectionContext context = {reflection, findings, scratch, type, .offset = NO_IL_OFFSET, .is_silent = true};
  context_keep_members(&context, type, members, false);
}

uint32_t reflection_kind_of(const Module *module, Token member) {
  static const MemberSort sorts[TABLE_COUNT] = {[TABLE_METHOD] = SORT_METHOD,
                                                [TABLE_FIELD] = SORT_FIELD,
                                                [TABLE_TYPEDEF] = SORT_TYPE,
                                                [TABLE_PROPERTY] = SORT_PROPERTY,
                                                [TABLE_EVENT] = SORT_EVENT};
  MemberSort sort = sorts[token_table(member)];
  bool is_public = (flags_of(module, member) & MEMBER_ACCESS) == MEMBER_PUBLIC;
  if (sort != SORT_METHOD || !is_constructor(module, member)) return kinds[sort][!is_public][0];
  if (!is_public) return MEMBERS_OTHER_CONSTRUCTORS;
  Cursor signature = cursor_over(signature_of(module, member));
  bool has_parameters = signature_method_header(&signature).parameter_count;
  return MEMBERS_PUBLIC_CONSTRUCTORS & ~(has_parameters ? (uint32_t)MEMBERS_DEFAULT_CONSTRUCTOR : 0);
}

uint32_t reflection_members_asked(Reflection *reflection, Item item) {
  uint32_t traits = traits_of_item(reflection, item), table = token_table(item.token), members = 0;
  if (traits & TRAIT_ANNOTATED && table != TABLE_TYPEDEF) {
    uint32_t count = table == TABLE_METHOD ? signature_shape(item.module, item.token).parameter_count : 0;
    for (uint32_t slot = 0; slot <= count; slot++) members |= slot_of_item(reflection, item, slot);
  }
  if (!(traits & TRAIT_ANNOTATED_GENERICS)) return members;
  FOR_EACH_ROW (parameter, module_rows_of(item.module, GENERICPARAM_OWNER, item.token)) {
    members |= slot_of_item(reflection, (Item){item.module, parameter}, SLOT_ITSELF);
    if (module_cell(item.module, GENERICPARAM_FLAGS, parameter) & GENERIC_DEFAULT_CONSTRUCTOR)
      members |= MEMBERS_DEFAULT_CONSTRUCTOR;
  }
  return members;
}
