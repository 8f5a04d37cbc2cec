// What a call gives and needs: by its annotations, or as an intrinsic. Here are those that only pass types on.
#include "reflection/context.h"

#include "reflection/lineage.h"

static Possibility result_of(const Call *call) { return *values_set(call->values, call->result).items[0]; }

Value call_result_with(const Call *call, uint32_t members) {
  Possibility result = result_of(call);
  result.has_members = true;
  result.members = members;
  return values_one(call->values, result);
}

void call_require(const Call *call, const Possibility *value, uint32_t sequence, uint32_t members) {
  Possibility place = {.kind = POSSIBLY_PARAMETER, .item = call->method, .number = sequence};
  context_require(call->context, value, &place, members);
}

bool call_integer(const Call *call, uint32_t index, int64_t *number) {
  const Possibility *only =
      index < call->argument_count ? values_only(call->values, call->arguments[index], POSSIBLY_INTEGER) : NULL;
  if (only) *number = only->number;
  return only != NULL;
}

static Value obey_annotations(const Call *call) {
  Reflection *reflection = call->context->reflection;
  if (!call->context->findings || !(traits_of_item(reflection, call->method) & TRAIT_ANNOTATED)) return call->result;
  for (uint32_t sequence = 0; sequence <= call->argument_count && sequence < SLOT_RESULT; sequence++) {
    uint32_t members = slot_of_item(reflection, call->method, sequence);
    if (!members || (sequence && scanner_parameter_direction(call->method, sequence) == PARAM_OUT)) continue;
    FOR_EACH_POSSIBILITY (it, call->values, sequence ? call->arguments[sequence - 1] : call->self)
      call_require(call, it, sequence, members);
  }
  return call->result;
}

static Value from_handle(const Call *call, const Possibility *handle) {
  Possibility object = *handle;
  object.is_handle = false;
  return handle->is_handle ? values_one(call->values, object) : call->result;
}

static Value to_handle(const Call *call, const Possibility *object) {
  if (object->kind == POSSIBLY_NULL) return VALUE_NONE;
  Possibility handle = *object;
  handle.is_handle = true;
  bool has_handle = object->kind == POSSIBLY_TYPE || object->kind == POSSIBLY_METHOD || possibility_is_place(object);
  return has_handle ? values_one(call->values, handle) : call->result;
}

static Value base_type(const Call *call, const Possibility *type) {
  if (type->kind == POSSIBLY_NULL) return VALUE_NONE;
  if (possibility_is_place(type)) {
    Possibility base = result_of(call);
    base.has_members = true;
    base.members = members_inherited(context_promised(call->context, type));
    base.number = type->kind == POSSIBLY_RESULT ? type->number : 0;
    return values_one(call->values, base);
  }
  if (type->kind != POSSIBLY_TYPE || type->is_nullable) return call->result;
  if (!module_token(type->item.module, TYPEDEF_EXTENDS, type->item.token)) return values_null(call->values);
  Item base = resolve_base(type->item);
  return base.module ? values_one(call->values, (Possibility){.kind = POSSIBLY_TYPE, .item = base}) : call->result;
}

// System.Array stands for any array, whose assembly is its element's.
static Value assembly_of_type(const Call *call, const Possibility *type) {
  if (type->kind != POSSIBLY_TYPE || type->is_nullable || context_is_cautious(call->context) ||
      module_type_is(type->item.module, type->item.token, "System", "Array"))
    return call->result;
  Item module = {type->item.module, token_make(TABLE_MODULE, 1)};
  return values_one(call->values, (Possibility){.kind = POSSIBLY_ASSEMBLY, .item = module});
}

// The name stands for the type, with the same promise.
static Value qualified_name(const Call *call, const Possibility *type) {
  (void)call;
  return type->kind == POSSIBLY_NULL ? VALUE_NONE : possibility_is_place(type) ? type->alone : VALUE_UNKNOWN;
}

static Value nullable_underlying(const Call *call, const Possibility *type) {
  if (type->kind == POSSIBLY_TYPE && !type->is_nullable)
    return module_type_is(type->item.module, type->item.token, "System", "Nullable`1") ? call->result : VALUE_NONE;
  Possibility underlying = *type;
  underlying.is_nullable = false;
  return type->is_nullable || possibility_is_place(type) ? values_one(call->values, underlying) : call->result;
}

// The declared type of a parameter, field or result, with the generic arguments of the reference put in.
static Possibility declared_type(const Possibility *place) {
  Module *module = place->item.module;
  Token reference = place->item.token, parent = member_parent(module, reference);
  Item user = {module, place->context};
  if (place->is_new || (place->kind == POSSIBLY_PARAMETER && !place->number))
    return possible_type_of_token(user, parent);
  Cursor cursor = cursor_over(signature_result(signature_of(module, reference)));
  if (place->kind == POSSIBLY_PARAMETER) {
    cursor = cursor_over(signature_of(module, reference));
    signature_method_header(&cursor);
    for (int64_t i = 0; i < place->number; i++) signature_type(&cursor);
  }
  if (signature_peek(&cursor) == ELEMENT_BYREF) cursor_u8(&cursor);
  Element element = signature_peek(&cursor);
  Bytes type = cursor_rest(&cursor);
  if (element == ELEMENT_VAR || element == ELEMENT_MVAR) {
    Instantiation generics = instantiation_of(module, element == ELEMENT_VAR ? parent : reference, NULL);
    cursor_u8(&cursor);
    if (generics.count) type = instantiation_argument(&generics, cursor_compressed(&cursor)).bytes;
  }
  return possible_type(user, type);
}

static Value object_type(const Call *call, const Possibility *object) {
  if (!possibility_is_place(object) || object->kind == POSSIBLY_GENERIC_PARAMETER) return call->result;
  Possibility type = declared_type(object);
  if (type.kind == POSSIBLY_GENERIC_PARAMETER && generic_parameter_is_enum(type.item))
    return call_result_with(call, MEMBERS_PUBLIC_FIELDS);
  if (type.kind != POSSIBLY_TYPE) return call->result;
  Module *module = type.item.module;
  if (module_cell(module, TYPEDEF_FLAGS, type.item.token) & TYPE_SEALED ||
      module_type_is(module, type.item.token, "System", "Delegate") ||
      module_type_is(module, type.item.token, "System", "Array"))
    return values_one(call->values, type);
  if (module_type_is(module, type.item.token, "System", "Enum")) return call_result_with(call, MEMBERS_PUBLIC_FIELDS);
  context_keep(call->context, type.item);
  Possibility result = result_of(call);
  result.members = context_hierarchy_members(call->context, type.item);
  if (!result.members) return call->result;
  context_need(call->context, NEED_HIERARCHY, type.item);
  result.has_members = true;
  result.number = (int64_t)item_key(type.item);
  return values_one(call->values, result);
}

// Applies `step` to each thing that the call's receiver, or else its first argument, may be.
static Value map_subject(const Call *call, Value (*step)(const Call *, const Possibility *)) {
  Value result = VALUE_NONE;
  FOR_EACH_POSSIBILITY (it, call->values, call->argument_count ? call->arguments[0] : call->self)
    values_add(call->values, &result, step(call, it));
  return result;
}

static bool has_generic_parameter(Cursor *cursor, uint32_t depth) {
  Cursor type = cursor_over(signature_type(cursor));
  Element element = signature_peek(&type);
  cursor_u8(&type);
  if (element == ELEMENT_VAR || element == ELEMENT_MVAR || depth > SIGNATURE_DEPTH_LIMIT) return true;
  if (element == ELEMENT_SZARRAY || element == ELEMENT_ARRAY) return has_generic_parameter(&type, depth + 1);
  if (element != ELEMENT_GENERICINST) return false;
  signature_type(&type);
  for (uint32_t count = cursor_compressed(&type); count && !type.failed; count--)
    if (has_generic_parameter(&type, depth + 1)) return true;
  return false;
}

static Value type_map(const Call *call, NeedKind kind) {
  Instantiation generics = instantiation_of(call->caller.module, call->reference, NULL);
  Bytes group = instantiation_argument(&generics, 0).bytes;
  Cursor cursor = cursor_over(group);
  if (has_generic_parameter(&cursor, 0))
    CONTEXT_WARN(call->context, 2124,
                 "The group of the type map that '%s' is asked for depends on a generic parameter.",
                 context_name(call->context, call->method));
  else
    context_need(call->context, kind, possible_type(call->caller, group).item);
  return call->result;
}

static Value obey_silently(const Call *call) {
  ReflectionContext context = *call->context;
  context.is_silent |= !context_is_cautious(&context);
  Call silent = *call;
  silent.context = &context;
  return obey_annotations(&silent);
}

static Value create_in_assembly(const Call *call) {
  CONTEXT_WARN(call->context, 2058, "The type that '%s' creates can't be known, so it may be removed.",
               context_name(call->context, call->method));
  return call->result;
}

static Value call_intrinsic(const Call *call, Intrinsic intrinsic) {
  switch (intrinsic) {
  case INTRINSIC_IDENTITY:
  case INTRINSIC_TYPE_DELEGATOR: return call->argument_count ? call->arguments[0] : call->self;
  case INTRINSIC_FROM_HANDLE: return map_subject(call, from_handle);
  case INTRINSIC_TO_HANDLE: return map_subject(call, to_handle);
  case INTRINSIC_EMPTY_ARRAY:
    return values_one(call->values, (Possibility){.kind = POSSIBLY_ARRAY, .length = values_integer(call->values, 0)});
  case INTRINSIC_OBJECT_GET_TYPE: return map_subject(call, object_type);
  case INTRINSIC_BASE_TYPE: return map_subject(call, base_type);
  case INTRINSIC_QUALIFIED_NAME: return map_subject(call, qualified_name);
  case INTRINSIC_NULLABLE_UNDERLYING: return map_subject(call, nullable_underlying);
  case INTRINSIC_ASSEMBLY_OF_TYPE: return map_subject(call, assembly_of_type);
  case INTRINSIC_GET_TYPE_IN_ASSEMBLY: return call_get_type_in_assembly(call);
  case INTRINSIC_GET_TYPE: return call_get_type(call);
  case INTRINSIC_GET_CONSTRUCTOR: return call_get_constructor(call);
  case INTRINSIC_GET_BY_NAME: return call_get_by_name(call);
  case INTRINSIC_GET_ALL: return call_get_all(call);
  case INTRINSIC_GET_INTERFACE: return call_get_interfaces(call, false);
  case INTRINSIC_GET_INTERFACES: return call_get_interfaces(call, true);
  case INTRINSIC_MAKE_GENERIC_TYPE: return call_make_generic_type(call);
  case INTRINSIC_MAKE_GENERIC_METHOD: return call_make_generic_method(call);
  case INTRINSIC_RUN_CLASS_CONSTRUCTOR: return call_run_class_constructor(call);
  case INTRINSIC_CREATE_BY_TYPE: return call_create_by_type(call);
  case INTRINSIC_CREATE_BY_NAME: return call_create_by_name(call);
  case INTRINSIC_CREATE_IN_ASSEMBLY: return create_in_assembly(call);
  case INTRINSIC_EXPRESSION_NEW: return call_expression_new(call);
  case INTRINSIC_EXPRESSION_CALL: return call_expression_call(call);
  case INTRINSIC_EXPRESSION_MEMBER: return call_expression_member(call);
  case INTRINSIC_EXPRESSION_ACCESSOR: return call_expression_accessor(call);
  case INTRINSIC_EXTERNAL_TYPE_MAP: return type_map(call, NEED_EXTERNAL_TYPE_MAP);
  case INTRINSIC_PROXY_TYPE_MAP: return type_map(call, NEED_PROXY_TYPE_MAP);
  case INTRINSIC_UNWARNED: return obey_silently(call);
  default: return call->result;
  }
}

Value context_call(const ReflectionContext *context, Values *values, Item caller, const Site *site, Value result) {
  Reflection *reflection = context->reflection;
  Token reference = (Token)site->instruction->operand;
  uint32_t interest = interest_in(reflection, module_cache(reflection, caller.module), reference);
  if (!(interest & (context->findings ? TRAIT_INTRINSIC | TRAIT_ANNOTATED : TRAIT_INTRINSIC))) return result;
  Call call = {context, values, caller, resolve_member(caller.module, reference), reference, .self = VALUE_NONE};
  Cursor signature = cursor_over(signature_of(call.method.module, call.method.token));
  MethodHeader header = signature_method_header(&signature);
  uint32_t first = header.convention & SIGNATURE_HAS_THIS && site->instruction->opcode != OP_NEWOBJ;
  if (token_table(call.method.token) != TABLE_METHOD || site->count < first + header.parameter_count) return result;
  if (first) call.self = site->operands[0];
  call.arguments = site->operands + first;
  call.argument_count = header.parameter_count;
  call.result = result;
  if (!(interest & TRAIT_INTRINSIC)) return obey_annotations(&call);
  if (interest & TRAIT_DEMANDING) call.shape = intrinsic_shape(call.method);
  return call_intrinsic(&call, slot_of_item(reflection, call.method, SLOT_INTRINSIC));
}
