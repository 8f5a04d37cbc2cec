// The intrinsics that look members up: Type.GetMethod and its family, and those of expression trees.
#include "reflection/context.h"

#include "metadata/resolve.h"

enum { BIND_ANY_ACCESS = BIND_PUBLIC | BIND_NON_PUBLIC, BIND_USUAL = BIND_PUBLIC | BIND_INSTANCE | BIND_STATIC };

// SORT_COUNT for GetMember and GetMembers.
static MemberSort sort_of(const Call *call) {
  static const char *const words[SORT_COUNT] = {"Constructor", "Method", "Field", "NestedType", "Propert", "Event"};
  const char *name = module_member_name(call->method.module, call->method.token);
  MemberSort sort = 0;
  while (sort < SORT_COUNT && !strstr(name, words[sort])) sort++;
  return sort;
}

// False when the flags are unknown, or make names match loosely. Members of any access may be found then.
static bool read_binding(const Call *call, uint32_t usual, uint32_t *binding) {
  const char *letter = strchr(call->shape.letters, 'F');
  int64_t flags = usual;
  bool is_understood =
      !letter || (call_integer(call, letter - call->shape.letters, &flags) && !(flags & ~(int64_t)BIND_UNDERSTOOD));
  *binding = is_understood ? (uint32_t)flags : BIND_ANY_ACCESS;
  return is_understood;
}

typedef struct {
  MemberQuery query;
  bool is_exact;
  uint32_t members;  // what a type must promise when the lookup can't be followed
  uint32_t sequence; // of the type's parameter
} Lookup;

static Value find_named(const Call *call, Item type, MemberQuery query) {
  ItemVector found = {0};
  members_find(type, query, &found);
  Value result = query.sort == SORT_METHOD && !found.count ? values_null(call->values) : VALUE_NONE;
  FOR_EACH (member, found) {
    context_keep(call->context, *member);
    Possibility it = {.kind = query.sort == SORT_TYPE ? POSSIBLY_TYPE : POSSIBLY_METHOD, .item = *member};
    values_add(call->values, &result, values_one(call->values, it));
  }
  VECTOR_FREE(found);
  return result;
}

// A delegate type always keeps its Invoke.
static bool is_invoke_of_handler(const Call *call, const Possibility *type, const Possibility *name) {
  if (type->kind != POSSIBLY_RESULT || name->kind != POSSIBLY_STRING) return false;
  Item source = resolve_member(type->item.module, type->item.token);
  if (!source.module || strcmp(module_member_name(source.module, source.token), "get_EventHandlerType") != 0)
    return false;
  const char *text = context_text(call->context, name);
  return text && strcmp(text, "Invoke") == 0 &&
         module_type_is(source.module, item_owner(source).token, "System.Reflection", "EventInfo");
}

static Value look_up(const Call *call, Lookup lookup, const Possibility *type, const Possibility *name) {
  bool is_known = type->kind == POSSIBLY_TYPE && !type->is_nullable;
  if (type->kind == POSSIBLY_NULL || (is_known && name->kind == POSSIBLY_NULL)) return VALUE_NONE;
  if (lookup.query.sort == SORT_METHOD && is_invoke_of_handler(call, type, name)) return VALUE_NONE;
  if (is_known && lookup.is_exact && name->kind == POSSIBLY_STRING) {
    lookup.query.name = context_text(call->context, name);
    return lookup.query.name ? find_named(call, type->item, lookup.query) : VALUE_NONE;
  }
  ReflectionContext by_name = *call->context;
  if (lookup.is_exact && name->kind == POSSIBLY_STRING) by_name.wanted.name = context_text(call->context, name);
  Call named = *call;
  named.context = &by_name;
  call_require(&named, type, lookup.sequence, lookup.members);
  if (lookup.query.sort != SORT_TYPE) return call->result;
  // Keeping a type's nested types keeps them whole.
  return call_result_with(call,
                          context_promised(call->context, type) == MEMBERS_ALL ? MEMBERS_ALL : MEMBERS_EVERY_KIND);
}

static Value look_up_all(const Call *call, Lookup lookup, Value types, Value names) {
  bool gives_members = lookup.query.sort == SORT_METHOD || lookup.query.sort == SORT_TYPE;
  if (!gives_members && !call->context->findings) return call->result;
  Value result = VALUE_NONE;
  FOR_EACH_POSSIBILITY (type, call->values, types)
    FOR_EACH_POSSIBILITY (name, call->values, names)
      values_add(call->values, &result, look_up(call, lookup, type, name));
  return gives_members ? result : call->result;
}

Value call_get_by_name(const Call *call) {
  Lookup lookup = {.query.sort = sort_of(call), .sequence = call->shape.letters[0] == 'T'};
  lookup.is_exact = read_binding(call, BIND_USUAL, &lookup.query.binding);
  lookup.members = members_for_binding(lookup.query.sort, lookup.query.binding);
  return look_up_all(call, lookup, lookup.sequence ? call->arguments[0] : call->self, call->arguments[lookup.sequence]);
}

Value call_get_all(const Call *call) {
  uint32_t binding, members = 0;
  read_binding(call, BIND_USUAL, &binding);
  MemberSort wanted = sort_of(call);
  for (MemberSort sort = 0; sort < SORT_COUNT; sort++)
    if (wanted == sort || wanted == SORT_COUNT) members |= members_for_binding(sort, binding);
  FOR_EACH_POSSIBILITY (type, call->values, call->self) call_require(call, type, 0, members);
  return call->result;
}

Value call_get_constructor(const Call *call) {
  MemberQuery query = {.sort = SORT_CONSTRUCTOR};
  bool is_exact = read_binding(call, BIND_PUBLIC | BIND_INSTANCE, &query.binding);
  // The parameter types come last, or else just before the modifiers.
  Value parameter_types = call->arguments[call->argument_count - (call->argument_count > 2 ? 2 : 1)];
  uint32_t members = members_for_binding(SORT_CONSTRUCTOR, query.binding);
  if (members == MEMBERS_PUBLIC_CONSTRUCTORS && values_length(call->values, parameter_types) == 0)
    members = MEMBERS_DEFAULT_CONSTRUCTOR;
  FOR_EACH_POSSIBILITY (type, call->values, call->self) {
    if (type->kind == POSSIBLY_TYPE && !type->is_nullable && is_exact && members != MEMBERS_DEFAULT_CONSTRUCTOR)
      context_keep_matching(call->context, type->item, query);
    else
      call_require(call, type, 0, members);
  }
  return call->result;
}

// No name finds nothing.
static bool may_name_something(const Call *call, Value names) {
  FOR_EACH_POSSIBILITY (name, call->values, names)
    if (name->kind != POSSIBLY_NULL && (name->kind != POSSIBLY_STRING || name->contents.size)) return true;
  return false;
}

Value call_get_interfaces(const Call *call, bool gives_array) {
  if (!gives_array && !may_name_something(call, call->arguments[0])) return VALUE_NONE;
  Value interfaces = VALUE_NONE;
  FOR_EACH_POSSIBILITY (type, call->values, call->self) {
    call_require(call, type, 0, MEMBERS_INTERFACES);
    bool is_whole = context_promised(call->context, type) == MEMBERS_ALL;
    values_add(call->values, &interfaces, call_result_with(call, is_whole ? MEMBERS_ALL : MEMBERS_INTERFACES));
  }
  if (!gives_array || interfaces == VALUE_NONE) return interfaces;
  return values_one(call->values, (Possibility){.kind = POSSIBLY_ARRAY, .number = -1, .rest = interfaces});
}

Value call_expression_member(const Call *call) {
  bool is_static = values_only(call->values, call->arguments[0], POSSIBLY_NULL) != NULL;
  Lookup lookup = {
      .query = {.sort = sort_of(call), .binding = is_static ? BIND_STATIC : 0}, .is_exact = true, .sequence = 2};
  lookup.members = members_for_binding(lookup.query.sort, BIND_ANY_ACCESS);
  return look_up_all(call, lookup, call->arguments[1], call->arguments[2]);
}

Value call_expression_accessor(const Call *call) {
  FOR_EACH_POSSIBILITY (it, call->values, call->arguments[1]) {
    Token property = it->kind == POSSIBLY_METHOD ? module_association(it->item.module, it->item.token) : 0;
    if (token_table(property) == TABLE_PROPERTY)
      context_keep(call->context, (Item){it->item.module, property});
    else if (it->kind != POSSIBLY_NULL)
      CONTEXT_WARN(call->context, 2103, "The accessor given to '%s' can't be known, so its property may be removed.",
                   context_name(call->context, call->method));
  }
  return call->result;
}

Value call_expression_call(const Call *call) {
  if (!call->context->findings) return call->result;
  Lookup lookup = {
      .query = {.sort = SORT_METHOD, .binding = BIND_STATIC | BIND_ANY_ACCESS}, .is_exact = true, .sequence = 1};
  lookup.members = members_for_binding(SORT_METHOD, BIND_ANY_ACCESS);
  FOR_EACH_POSSIBILITY (method, call->values, look_up_all(call, lookup, call->arguments[0], call->arguments[1])) {
    if (method->kind == POSSIBLY_METHOD)
      call_check_instantiation(call, method->item, call->arguments[2]);
    else if (method->kind != POSSIBLY_NULL && values_length(call->values, call->arguments[2]) != 0)
      call_check_instantiation(call, (Item){0}, VALUE_UNKNOWN);
  }
  return call->result;
}
