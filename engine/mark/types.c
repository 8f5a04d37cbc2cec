// What a type brings with it.
#include "mark/marker.h"

static uint32_t flags_of(Item type) { return module_cell(type.module, TYPEDEF_FLAGS, type.token); }

static void mark_named(Marker *marker, Item type, const char *name, const char *reason) {
  MemberSearch search = module_find_member(type.module, type.token, TABLE_METHOD, name);
  for (Token method; (method = member_search_next(&search)) != 0;)
    mark(marker, item_in_module(type, method), KEPT, reason);
}

static bool does_nothing(Marker *marker, Item method) {
  IlBody body;
  Error error = {0};
  IlOp *stores;
  const ModuleFold *fold = fold_module(marker->fold_pass, method.module);
  bool is_empty = il_has_body(method.module, method.token) &&
                  il_planned_body(fold->plan, method.token, &marker->scratch, &body, &error) && body.code.size == 1 &&
                  body.code.data[0] == OP_RET && !substitutions_prologue(fold, method.token, &marker->scratch, &stores);
  error_clear(&error);
  return is_empty;
}

void types_mark_static_constructor(Marker *marker, Item type) {
  Item constructor = item_in_module(type, module_first_member(type.module, type.token, TABLE_METHOD, ".cctor"));
  if (constructor.token && (marked_bits(marker, constructor) & KEPT || !does_nothing(marker, constructor)))
    mark(marker, constructor, KEPT, "is initialized by");
}

void types_mark_instance_fields(Marker *marker, Item type, const char *reason) {
  if (!type.module) return;
  FOR_EACH_ROW (field, module_members(type.module, TYPEDEF_FIELDS, type.token))
    if (!(module_cell(type.module, FIELD_FLAGS, field) & MEMBER_STATIC))
      mark(marker, item_in_module(type, field), KEPT, reason);
}

Item types_default_constructor(Item type) {
  if (!type.module || !type.module->ships) return (Item){0};
  MemberSearch search = module_find_member(type.module, type.token, TABLE_METHOD, ".ctor");
  for (Token method; (method = member_search_next(&search)) != 0;) {
    Cursor signature = cursor_over(signature_of(type.module, method));
    if (signature_method_header(&signature).parameter_count == 0) return item_in_module(type, method);
  }
  return (Item){0};
}

// Expression trees find operators by name. One can apply only once its other operand's type is kept too.
static void index_operator(Marker *marker, Item type, Token method) {
  ConditionalMark conditional = {.needs = {row_mark(type, KEPT), row_mark(marker->expression_type, KEPT)},
                                 .then = row_mark(item_in_module(type, method), KEPT),
                                 .reason = "has the operator"};
  const char *name = module_member_name(type.module, method);
  Cursor signature = cursor_over(signature_of(type.module, method));
  uint32_t count = signature_method_header(&signature).parameter_count;
  if (strcmp(name, "op_Implicit") == 0 || strcmp(name, "op_Explicit") == 0)
    count++;
  else
    signature_type(&signature);
  for (; count; count--) {
    Cursor operand = cursor_over(signature_type(&signature));
    if (module_type_is(type.module, signature_head(cursor_rest(&operand)), "System", "Nullable`1") &&
        cursor_u8(&operand) == ELEMENT_GENERICINST) {
      signature_type(&operand);
      cursor_compressed(&operand);
    }
    Item other = resolve_signature_type(type.module, cursor_rest(&operand));
    if (other.module && !item_equal(other, type)) conditional.needs[2] = row_mark(other, KEPT);
  }
  mark_when(marker, conditional);
}

static void index_operators(Marker *marker, Item type) {
  enum { OPERATOR = MEMBER_PUBLIC | MEMBER_STATIC | METHOD_SPECIAL_NAME };
  FOR_EACH_ROW (method, module_members(type.module, TYPEDEF_METHODS, type.token)) {
    if ((module_cell(type.module, METHOD_FLAGS, method) & (OPERATOR | MEMBER_ACCESS)) != OPERATOR) continue;
    const char *name = module_member_name(type.module, method);
    // Expression trees know nothing of these two later additions.
    if (strncmp(name, "op_", 3) == 0 && strncmp(name, "op_Checked", 10) != 0 &&
        strcmp(name, "op_UnsignedRightShift") != 0)
      index_operator(marker, type, method);
  }
}

static bool serializes(const Marker *marker, Item method) {
  if (role_is_on(marker, method, ROLE_SERIALIZATION_CALLBACK)) return true;
  Cursor signature = cursor_over(signature_of(method.module, method.token));
  return strcmp(module_member_name(method.module, method.token), ".ctor") == 0 &&
         signature_method_header(&signature).parameter_count == 2 && signature_type(&signature).data &&
         module_type_is(method.module, signature_head(signature_type(&signature)), "System.Runtime.Serialization",
                        "SerializationInfo");
}

void types_mark_serialization_methods(Marker *marker, Item type) {
  FOR_EACH_ROW (method, module_members(type.module, TYPEDEF_METHODS, type.token))
    if (serializes(marker, item_in_module(type, method)))
      mark(marker, item_in_module(type, method), KEPT, "is serialized by");
}

// An event source's manifest is made by reflection over some nested classes.
static void mark_event_names(Marker *marker, Item type) {
  Item base = type;
  for (uint32_t depth = 0;
       base.module && !role_is(marker, module_type_name(base.module, base.token), ROLE_EVENT_SOURCE); depth++)
    base = depth < INHERITANCE_LIMIT ? resolve_base(base) : (Item){0};
  for (Token nested = 0; base.module && (nested = module_next_nested(type.module, type.token, nested)) != 0;)
    if (role_is(marker, module_type_name(type.module, nested), ROLE_EVENT_NAMES))
      mark(marker, item_in_module(type, nested), ALL_FIELDS, "names its events in");
}

// A library's callers are unknown, and may serialize its types or ask for their annotated members.
static void follow_library_type(Marker *marker, Item type) {
  mark(marker, type, HIERARCHY, NULL);
  mark_event_names(marker, type);
  if (flags_of(type) & TYPE_SERIALIZABLE) mark(marker, types_default_constructor(type), KEPT, "is deserialized by");
  types_mark_serialization_methods(marker, type);
}

// A static constructor that a field rule added is in no table of the module, and lives as long as its type.
static void mark_added_stores(Marker *marker, Item type) {
  const ModuleFold *fold = fold_module(marker->fold_pass, type.module);
  FOR_EACH (known, fold->fields)
    if (known->kind != FIELD_ASSUMED && module_owner(type.module, known->field) == type.token)
      mark(marker, item_in_module(type, known->field), KEPT, "initializes");
}

static void inherit_hierarchy(Marker *marker, Item type, Token parent) {
  Item resolved = resolve_type(type.module, parent);
  // Code that does not ship is not read, so it may call GetType() on any type of its own that has an annotation.
  if (resolved.module && (resolved.module->ships || reflection_annotates_hierarchy(marker->reflection, resolved)))
    mark_when(marker, (ConditionalMark){.needs = {row_mark(type, KEPT), row_mark(resolved, HIERARCHY)},
                                        .then = row_mark(type, HIERARCHY)});
}

static void follow_delegate(Marker *marker, Item type) {
  mark_named(marker, type, ".ctor", "is a delegate, with");
  mark_named(marker, type, "Invoke", "is a delegate, with");
  // Any delegate but a generic one can be made of a function pointer, or given out as one.
  Token invoke = module_first_member(type.module, type.token, TABLE_METHOD, "Invoke");
  if (invoke && !(marked_bits(marker, type) & HAS_GENERICS))
    interop_mark_indirect(marker, type.module, signature_of(type.module, invoke));
}

static void follow_kept(Marker *marker, Item type) {
  Module *module = type.module;
  Token base = module_token(module, TYPEDEF_EXTENDS, type.token);
  mark(marker, item_in_module(type, token_make(TABLE_MODULE, 1)), KEPT, "is in");
  mark(marker, item_in_module(type, base), KEPT, "extends");
  mark(marker, item_owner(type), KEPT, "is nested in");
  attributes_consider(marker, type);
  if (flags_of(type) & TYPE_HAS_SECURITY) attributes_mark_security(marker, type);
  members_mark_generic_parameters(marker, type);
  if (module_type_is(module, base, "System", "MulticastDelegate")) follow_delegate(marker, type);
  if (flags_of(type) & TYPE_INTERFACE || type_is_value_type(type)) mark(marker, type, INSTANTIATED, NULL);
  if (!(flags_of(type) & TYPE_BEFORE_FIELD_INIT) || !optimizes(marker, module, OPTIMIZE_BEFORE_FIELD_INIT))
    types_mark_static_constructor(marker, type);
  if (marker->modules[module->index].is_library) follow_library_type(marker, type);
  if (marker->expression_type.module) index_operators(marker, type);
  mark_added_stores(marker, type);
  placeholders_follow_type(marker, type);
  inherit_hierarchy(marker, type, base);
  FOR_EACH_ROW (row, module_rows_of(module, INTERFACEIMPL_CLASS, type.token)) {
    inherit_hierarchy(marker, type, module_token(module, INTERFACEIMPL_INTERFACE, row));
    if (!optimizes(marker, module, OPTIMIZE_UNUSED_INTERFACES))
      mark(marker, item_in_module(type, row), KEPT, "implements");
  }
  VECTOR_PUSH(marker->kept_types, item_key(type));
  dispatch_index_type(marker, type);
  add_task(marker, EXAMINE_MEMBER, type);
}

// Fields that no code names still decide sizes, offsets and marshalling, and an enum's give its values their names.
static void follow_layout(Marker *marker, Item type) {
  bool is_enum = type_is_enum(type);
  bool is_inline_array =
      marked_bits(marker, type) & HAS_ATTRIBUTES &&
      attribute_find(type.module, type.token, "System.Runtime.CompilerServices", "InlineArrayAttribute");
  if (!(flags_of(type) & TYPE_LAYOUT) && !is_enum && !is_inline_array) return;
  FOR_EACH_ROW (field, module_members(type.module, TYPEDEF_FIELDS, type.token)) {
    if (!is_enum && module_cell(type.module, FIELD_FLAGS, field) & MEMBER_STATIC) continue;
    mark(marker, item_in_module(type, field), KEPT, "is laid out with");
    // A field of a class with a layout is marshalled in place.
    Item held = resolve_type(type.module, signature_head(signature_result(signature_of(type.module, field))));
    mark(marker, held, LAID_OUT, "is laid out with");
    interop_mark_layout_class(marker, held);
  }
}

static void follow_whole(Marker *marker, Item type, uint32_t bits) {
  uint32_t all = marked_bits(marker, type) & (ALL_FIELDS | ALL_METHODS | ALL_NESTED);
  static const char reason[] = "is kept whole, with";
  if (bits & ALL_FIELDS)
    FOR_EACH_ROW (field, module_members(type.module, TYPEDEF_FIELDS, type.token))
      mark(marker, item_in_module(type, field), VISIBLE, reason);
  if (bits & ALL_METHODS)
    FOR_EACH_ROW (method, module_members(type.module, TYPEDEF_METHODS, type.token))
      mark(marker, item_in_module(type, method), VISIBLE, reason);
  for (Token nested = 0; all & ALL_NESTED && (nested = module_next_nested(type.module, type.token, nested)) != 0;)
    mark(marker, item_in_module(type, nested), VISIBLE | all, reason);
  if (!(all & ALL_FIELDS) || !(all & ALL_METHODS)) return;
  mark(marker, type, INSTANTIATED, NULL);
  FOR_EACH_ROW (row, module_rows_of(type.module, INTERFACEIMPL_CLASS, type.token))
    mark(marker, item_in_module(type, row), KEPT, "implements");
}

void types_follow(Marker *marker, Item type, uint32_t bits) {
  uint32_t inherited = bits & (INSTANTIATED | VARIANT | IMPLEMENTS | LAID_OUT);
  if (bits & KEPT) follow_kept(marker, type);
  if (inherited & INSTANTIATED) marker->current |= AS_INSTANTIATED;
  if (inherited) mark(marker, resolve_base(type), inherited, "extends");
  marker->current = item_key(type);
  if (bits & VISIBLE) mark(marker, type, VARIANT, NULL);
  if (bits & (INSTANTIATED | VARIANT)) mark(marker, type, IMPLEMENTS | LAID_OUT, NULL);
  if (bits & VARIANT) arrays_follow_element(marker, type);
  if (bits & IMPLEMENTS) mark(marker, item_owner(type), IMPLEMENTS, "is nested in"); // for Type.DeclaringType
  if (bits & IMPLEMENTS) interfaces_index_type(marker, type);
  if (bits & LAID_OUT) follow_layout(marker, type);
  if (bits & (ALL_FIELDS | ALL_METHODS | ALL_NESTED)) follow_whole(marker, type, bits);
  if (bits & HIERARCHY) add_task(marker, EXAMINE_HIERARCHY, type);
}
