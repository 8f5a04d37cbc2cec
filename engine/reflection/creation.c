// The intrinsics that make types and objects: Type.GetType, MakeGenericType, Activator and their kin.
#include "reflection/context.h"

#include "metadata/resolve.h"

static Value type_named(const Call *call, const Possibility *name) {
  if (name->kind == POSSIBLY_NULL) return VALUE_NONE;
  if (name->kind == POSSIBLY_STRING) {
    const char *text = context_text(call->context, name);
    Item type = text ? context_keep_named_type(call->context, bytes_of_text(text), call->caller.module) : (Item){0};
    return type.module ? values_one(call->values, (Possibility){.kind = POSSIBLY_TYPE, .item = type}) : VALUE_NONE;
  }
  uint32_t members = context_promised(call->context, name);
  if (members) return call_result_with(call, members);
  CONTEXT_WARN(call->context, 2057, "The name given to '%s' can't be known, so its type may be removed.",
               context_name(call->context, call->method));
  return VALUE_NONE;
}

Value call_get_type(const Call *call) {
  const char *flags = strstr(call->shape.letters, "BB"); // throwOnError, then ignoreCase
  int64_t ignores_case = 0;
  if (flags && call->arguments[0] != VALUE_NONE &&
      (!call_integer(call, flags + 1 - call->shape.letters, &ignores_case) || ignores_case)) {
    CONTEXT_WARN(call->context, 2096, "'%s' may be asked to ignore case, so the type that it finds may be removed.",
                 context_name(call->context, call->method));
    return VALUE_NONE;
  }
  Value types = VALUE_NONE;
  FOR_EACH_POSSIBILITY (name, call->values, call->arguments[0])
    values_add(call->values, &types, type_named(call, name));
  return types;
}

static Value type_in_assembly(const Call *call, const Possibility *assembly, const Possibility *name, bool *is_known) {
  *is_known &= assembly->kind == POSSIBLY_ASSEMBLY && (name->kind == POSSIBLY_STRING || name->kind == POSSIBLY_NULL);
  const char *text =
      assembly->kind == POSSIBLY_ASSEMBLY && name->kind == POSSIBLY_STRING ? context_text(call->context, name) : NULL;
  Item type = text ? context_keep_named_type(call->context, bytes_of_text(text), assembly->item.module) : (Item){0};
  return type.module ? values_one(call->values, (Possibility){.kind = POSSIBLY_TYPE, .item = type}) : VALUE_NONE;
}

// A call that can't be followed is one more use of a method that requires unreferenced code.
Value call_get_type_in_assembly(const Call *call) {
  int64_t ignores_case = 0;
  bool is_known = strcmp(call->shape.letters, "SBB") != 0 || (call_integer(call, 2, &ignores_case) && !ignores_case);
  Value types = VALUE_NONE;
  FOR_EACH_POSSIBILITY (assembly, call->values, is_known ? call->self : VALUE_NONE)
    FOR_EACH_POSSIBILITY (name, call->values, call->arguments[0])
      values_add(call->values, &types, type_in_assembly(call, assembly, name, &is_known));
  if (is_known) return types;
  context_warn_of_requirement(call->context, call->method, requirement_for_users(call->context, call->method));
  return types == VALUE_NONE ? call->result : types;
}

static uint32_t members_of_parameter(const Call *call, Item parameter) {
  bool is_created = module_cell(parameter.module, GENERICPARAM_FLAGS, parameter.token) & GENERIC_DEFAULT_CONSTRUCTOR;
  return slot_of_item(call->context->reflection, parameter, SLOT_ITSELF) |
         (is_created ? MEMBERS_DEFAULT_CONSTRUCTOR : 0);
}

// False when a parameter asks for members, and the arguments are not all known.
static bool instantiate(const Call *call, Item generic, Value arguments) {
  Rows parameters = module_rows_of(generic.module, GENERICPARAM_OWNER, generic.token);
  uint32_t asked = 0, count = rows_count(parameters);
  FOR_EACH_ROW (parameter, parameters) asked |= members_of_parameter(call, (Item){generic.module, parameter});
  if (!asked || arguments == VALUE_NONE) return true;
  if (values_length(call->values, arguments) != count) return false;
  for (uint32_t i = 0; i < count; i++)
    if (values_element(call->values, arguments, i) == VALUE_UNKNOWN) return false;
  FOR_EACH_ROW (parameter, parameters) {
    Possibility place = {.kind = POSSIBLY_GENERIC_PARAMETER, .item = {generic.module, parameter}};
    Value argument =
        values_element(call->values, arguments, module_cell(generic.module, GENERICPARAM_NUMBER, parameter));
    context_require_all(call->context, call->values, argument, &place, members_of_parameter(call, place.item));
  }
  return true;
}

static void check_instantiation(const Call *call, uint16_t code, Item generic, Value arguments) {
  if (!call->context->findings || (generic.module && instantiate(call, generic, arguments))) return;
  CONTEXT_WARN(call->context, code,
               "What '%s' instantiates, or with what, can't be known, so members that it needs may be removed.",
               context_name(call->context, call->method));
}

void call_check_instantiation(const Call *call, Item generic, Value arguments) {
  check_instantiation(call, 2060, generic, arguments);
}

static Value nullable_of(const Call *call, const Possibility *nullable, Value arguments) {
  Value types = VALUE_NONE;
  FOR_EACH_POSSIBILITY (it, call->values, values_element(call->values, arguments, 0)) {
    bool is_type = it->kind == POSSIBLY_TYPE;
    if (it->is_nullable || (is_type && module_type_is(it->item.module, it->item.token, "System", "Array"))) continue;
    Possibility type = *it;
    type.is_nullable = true;
    values_add(call->values, &types,
               is_type || possibility_is_place(it) ? values_one(call->values, type) : nullable->alone);
  }
  return types;
}

// An instantiation has its definition's members, so the one stands for the other.
Value call_make_generic_type(const Call *call) {
  if (call->arguments[0] == VALUE_NONE) return VALUE_NONE;
  Value types = VALUE_NONE;
  FOR_EACH_POSSIBILITY (it, call->values, call->self) {
    bool is_known = it->kind == POSSIBLY_TYPE && !it->is_nullable;
    if (is_known && module_type_is(it->item.module, it->item.token, "System", "Nullable`1")) {
      values_add(call->values, &types, nullable_of(call, it, call->arguments[0]));
      continue;
    }
    if (it->kind != POSSIBLY_NULL) check_instantiation(call, 2055, is_known ? it->item : (Item){0}, call->arguments[0]);
    values_add(call->values, &types, it->alone);
  }
  return types;
}

Value call_make_generic_method(const Call *call) {
  FOR_EACH_POSSIBILITY (it, call->values, call->self)
    if (it->kind != POSSIBLY_NULL)
      call_check_instantiation(call, it->kind == POSSIBLY_METHOD ? it->item : (Item){0}, call->arguments[0]);
  return call->self;
}

static uint32_t binding_at(const Call *call, uint32_t index) {
  int64_t flags = BIND_PUBLIC | BIND_NON_PUBLIC;
  call_integer(call, index, &flags);
  return (uint32_t)flags | BIND_INSTANCE;
}

// The overloads are (type), (type, nonPublic), (type, arguments, ...) and (type, flags, binder, arguments, ...).
static MemberQuery constructors_wanted(const Call *call) {
  MemberQuery query = {SORT_CONSTRUCTOR, BIND_INSTANCE | BIND_PUBLIC, .counts_parameters = true};
  int64_t allows_others = 1;
  if (call->argument_count == 1) return query;
  if (call->shape.letters[1] == 'B') {
    call_integer(call, 1, &allows_others);
    if (allows_others) query.binding |= BIND_NON_PUBLIC;
    return query;
  }
  if (call->argument_count > 3) query.binding = binding_at(call, 1);
  Value arguments = call->arguments[call->argument_count > 3 ? 3 : 1];
  if (!values_only(call->values, arguments, POSSIBLY_NULL))
    query.parameter_count = values_length(call->values, arguments);
  query.counts_parameters = query.parameter_count >= 0;
  return query;
}

// Whether the binder can call it with that many arguments, by filling a `params` array or by using defaults.
static bool adapts_to(Item constructor, int64_t given, bool uses_defaults) {
  Module *module = constructor.module;
  Cursor signature = cursor_over(signature_of(module, constructor.token));
  int64_t count = signature_method_header(&signature).parameter_count;
  FOR_EACH_ROW (parameter, module_members(module, METHOD_PARAMS, constructor.token)) {
    int64_t sequence = module_cell(module, PARAM_SEQUENCE, parameter);
    if (uses_defaults && sequence == given + 1 && module_cell(module, PARAM_FLAGS, parameter) & PARAM_OPTIONAL)
      return true;
    if (sequence == count && given >= count - 1 && attribute_find(module, parameter, "System", "ParamArrayAttribute"))
      return true;
  }
  return false;
}

// These draw no warning of their own, as ILLink gives none.
static void keep_adaptable(const ReflectionContext *context, Item type, MemberQuery query, bool uses_defaults) {
  if (!context->findings || !query.counts_parameters) return;
  ItemVector found = {0};
  query.counts_parameters = false;
  members_find(type, query, &found);
  FOR_EACH (constructor, found)
    if (adapts_to(*constructor, query.parameter_count, uses_defaults))
      context_need(context, NEED_VISIBLE, *constructor);
  VECTOR_FREE(found);
}

// Only the overloads that take arguments ask the binder.
static void keep_bound(const Call *call, MemberQuery query) {
  enum { OPTIONAL_PARAM_BINDING = 0x40000 };
  if (call->argument_count == 1 || call->shape.letters[1] == 'B') return;
  int64_t flags = 0;
  bool uses_defaults = call->argument_count > 3 && (!call_integer(call, 1, &flags) || flags & OPTIONAL_PARAM_BINDING);
  FOR_EACH_POSSIBILITY (type, call->values, call->arguments[0])
    if (type->kind == POSSIBLY_TYPE && !type->is_nullable)
      keep_adaptable(call->context, type->item, query, uses_defaults);
}

static Value create(const Call *call, MemberQuery query, uint32_t members) {
  FOR_EACH_POSSIBILITY (type, call->values, call->arguments[0]) {
    if (type->kind == POSSIBLY_TYPE && !type->is_nullable)
      context_keep_matching(call->context, type->item, query);
    else
      call_require(call, type, 1, members);
  }
  return call->result;
}

Value call_create_by_type(const Call *call) {
  MemberQuery query = constructors_wanted(call);
  bool is_understood = !(query.binding & ~(uint32_t)BIND_UNDERSTOOD);
  uint32_t members =
      members_for_binding(SORT_CONSTRUCTOR, is_understood ? query.binding : BIND_PUBLIC | BIND_NON_PUBLIC);
  if (!query.parameter_count) members &= ~(uint32_t)MEMBERS_PUBLIC_CONSTRUCTORS | MEMBERS_DEFAULT_CONSTRUCTOR;
  keep_bound(call, query);
  return create(call, query, members);
}

Value call_expression_new(const Call *call) {
  return create(call, (MemberQuery){SORT_CONSTRUCTOR, .binding = BIND_INSTANCE}, MEMBERS_DEFAULT_CONSTRUCTOR);
}

static void warn_of_unknown_name(const Call *call, const char *what) {
  CONTEXT_WARN(call->context, 2032, "The %s name given to '%s' can't be known, so the type may be removed.", what,
               context_name(call->context, call->method));
}

static void create_in(const Call *call, const char *assembly, MemberQuery query) {
  const ReflectionContext *context = call->context;
  Bytes simple_name = {(const uint8_t *)assembly, strcspn(assembly, ",")};
  Module *scope = program_find_module(context->reflection->plan->program, simple_name);
  FOR_EACH_POSSIBILITY (name, call->values, call->arguments[1]) {
    const char *text = name->kind == POSSIBLY_STRING ? context_text(context, name) : NULL;
    if (!text && name->kind != POSSIBLY_NULL)
      warn_of_unknown_name(call, "type");
    else if (text && !scope)
      CONTEXT_WARN(context, 2061, "The assembly '%s', given to '%s', is not found.", assembly,
                   context_name(context, call->method));
    if (!text || !scope) continue;
    Item type = context_keep_named_type(context, bytes_of_text(text), scope);
    context_keep_matching(context, type, query);
    keep_adaptable(context, type, query, false);
  }
}

Value call_create_by_name(const Call *call) {
  if (!call->context->findings) return call->result;
  MemberQuery query = {SORT_CONSTRUCTOR, BIND_INSTANCE, .counts_parameters = true};
  if (strncmp(call->shape.letters, "SSBF", 4) == 0)
    query = (MemberQuery){SORT_CONSTRUCTOR, .binding = binding_at(call, 3)};
  FOR_EACH_POSSIBILITY (name, call->values, call->arguments[0]) {
    const char *assembly = name->kind == POSSIBLY_STRING ? context_text(call->context, name) : NULL;
    if (!assembly)
      warn_of_unknown_name(call, "assembly");
    else if (assembly[0])
      create_in(call, assembly, query);
  }
  return call->result;
}

static void keep_static_constructor(const Call *call, Item type) {
  context_need(call->context, NEED_STATIC_CONSTRUCTOR, type);
  Token constructor = module_first_member(type.module, type.token, TABLE_METHOD, ".cctor");
  if (constructor) context_warn_of_access(call->context, (Item){type.module, constructor}, false);
}

Value call_run_class_constructor(const Call *call) {
  FOR_EACH_POSSIBILITY (handle, call->values, call->arguments[0]) {
    Possibility type = *handle;
    type.is_handle = false;
    if (handle->is_handle && type.kind == POSSIBLY_TYPE) {
      if (!type.is_nullable) keep_static_constructor(call, type.item);
    } else if (!handle->is_handle || !(context_promised(call->context, &type) & MEMBERS_OTHER_CONSTRUCTORS)) {
      CONTEXT_WARN(call->context, 2059,
                   "The type given to '%s' can't be known, so its static constructor may be removed.",
                   context_name(call->context, call->method));
    }
  }
  return call->result;
}
