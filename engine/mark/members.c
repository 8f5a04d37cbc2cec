// What a field, method, property or event brings with it.
#include "mark/marker.h"

#include "fold/stub.h"
#include "metadata/tasks.h"
static const char declared_by[] = "is a member of", names_type[] = "has in its signature";

void members_mark_generic_parameters(Marker *marker, Item owner) {
  if (!(marked_bits(marker, owner) & HAS_GENERICS)) return;
  FOR_EACH_ROW (parameter, module_rows_of(owner.module, GENERICPARAM_OWNER, owner.token)) {
    attributes_consider(marker, item_in_module(owner, parameter));
    FOR_EACH_ROW (constraint, module_rows_of(owner.module, CONSTRAINT_OWNER, parameter)) {
      attributes_consider(marker, item_in_module(owner, constraint));
      // The parameter has the interfaces of its constraint, which may be all that makes some use of it legal.
      mark(marker, item_in_module(owner, module_token(owner.module, CONSTRAINT_TYPE, constraint)), IMPLEMENTS,
           "is constrained by");
    }
  }
}

// Reflection hands out a member's types, and code may then ask whether they implement an interface.
static void follow_visible(Marker *marker, Item member) {
  mark(marker, item_owner(member), IMPLEMENTS, declared_by);
  references_mark_reflected(marker, member, false, names_type);
}

void members_follow_field(Marker *marker, Item field, uint32_t bits) {
  if (bits & VISIBLE) follow_visible(marker, field);
  if (!(bits & KEPT)) return;
  uint32_t flags = module_cell(field.module, FIELD_FLAGS, field.token);
  Item type = item_owner(field);
  bool has_place = !(flags & MEMBER_STATIC) && module_cell(type.module, TYPEDEF_FLAGS, type.token) & TYPE_LAYOUT;
  mark(marker, type, has_place ? LAID_OUT : KEPT, declared_by);
  references_mark_column(marker, field, FIELD_SIGNATURE, names_type);
  attributes_consider(marker, field);
  if (flags & FIELD_HAS_MARSHAL) interop_mark_marshaler(marker, field);
  if (flags & MEMBER_STATIC) types_mark_static_constructor(marker, type);
  add_task(marker, EXAMINE_MEMBER, field);
}

// One that names nothing, and is no longer than the throw that would replace it, may as well stay.
static bool is_trivial(Marker *marker, Item method) {
  enum { THROW_SIZE = 11 };
  IlBody body;
  Error error = {0};
  bool trivial = il_planned_body(plan_of(marker->plan, method.module), method.token, &marker->scratch, &body, &error) &&
                 body.code.size <= THROW_SIZE;
  IlInstruction instruction;
  for (uint32_t offset = 0; trivial && offset < body.code.size;)
    trivial = (offset = il_decode(body.code, offset, &instruction)) != 0 && !opcode_has_token(instruction.opcode);
  error_clear(&error);
  return trivial;
}

static void mark_throw_stub(Marker *marker, Module *module) {
  static const uint8_t takes_string[] = {SIGNATURE_HAS_THIS, 1, ELEMENT_VOID, ELEMENT_STRING};
  Item exception = resolve_core_type(module, "System", "NotSupportedException");
  marker->needs_throw_stub = true;
  if (!exception.module) return;
  MemberSearch search = module_find_member(exception.module, exception.token, TABLE_METHOD, ".ctor");
  for (Token method; (method = member_search_next(&search)) != 0;)
    if (bytes_equal(signature_of(exception.module, method), (Bytes){takes_string, sizeof takes_string}))
      mark(marker, item_in_module(exception, method), KEPT, "may become a throw that calls");
}

// Such a body names its maker by rows that only the plan has, and nothing else that the signature does not.
static void mark_task_stub(Marker *marker, Item method) {
  TaskMaker maker = stub_task_maker(plan_of(marker->plan, method.module), method.token);
  Item type = module_has(method.module, maker.type)
                  ? resolve_type(method.module, maker.type)
                  : resolve_core_type(method.module, "System.Threading.Tasks", "Task");
  mark(marker, item_in_module(method, maker.type), KEPT, names_type);
  if (!maker.name || !type.module) return;
  MemberSearch search = module_find_member(type.module, type.token, TABLE_METHOD, maker.name);
  for (Token found; (found = member_search_next(&search)) != 0;)
    mark(marker, item_in_module(type, found), KEPT, "calls");
}

// An instance method can't run before its type has an instance.
static void schedule_body(Marker *marker, Item method, uint32_t flags) {
  Item type = item_owner(method);
  bool has_instances = marked_bits(marker, type) & INSTANTIATED;
  if (flags & MEMBER_STATIC || (has_instances && !marker->options.records_implications) ||
      !optimizes(marker, method.module, OPTIMIZE_UNREACHABLE_BODIES) || type_is_value_type(type) ||
      module_cell(type.module, TYPEDEF_FLAGS, type.token) & TYPE_INTERFACE || is_trivial(marker, method)) {
    mark(marker, method, BODY, NULL);
    return;
  }
  mark_when(marker, (ConditionalMark){.needs = {row_mark(method, KEPT), row_mark(type, INSTANTIATED)},
                                      .then = row_mark(method, BODY)});
  if (!has_instances && !marker->needs_throw_stub) mark_throw_stub(marker, method.module);
}

// The runtime wants a delegate's two asynchronous methods both, or neither.
static void mark_asynchronous_pair(Marker *marker, Item method) {
  const char *name = module_member_name(method.module, method.token);
  const char *other = strcmp(name, "BeginInvoke") == 0 ? "EndInvoke"
                      : strcmp(name, "EndInvoke") == 0 ? "BeginInvoke"
                                                       : NULL;
  if (other)
    mark(marker,
         item_in_module(method, module_first_member(method.module, module_owner(method.module, method.token),
                                                    TABLE_METHOD, other)),
         KEPT, "is paired with");
}

static void follow_com_method(Marker *marker, Item method) {
  enum { COM_INTERFACE = TYPE_IMPORT | TYPE_INTERFACE };
  Token type = module_owner(method.module, method.token);
  if ((module_cell(method.module, TYPEDEF_FLAGS, type) & COM_INTERFACE) != COM_INTERFACE) return;
  interop_mark_indirect(marker, method.module, signature_of(method.module, method.token));
  // COM calls a method by its position, which those before it decide.
  Token earlier = 0;
  FOR_EACH_ROW (slot, module_members(method.module, TYPEDEF_METHODS, type)) {
    if (slot == method.token) mark(marker, item_in_module(method, earlier), KEPT, "has its COM slot after");
    earlier = slot;
  }
}

static void follow_kept_method(Marker *marker, Item method) {
  Module *module = method.module;
  uint32_t flags = module_cell(module, METHOD_FLAGS, method.token),
           implementation = module_cell(module, METHOD_IMPL_FLAGS, method.token);
  bool constructs = flags & METHOD_RUNTIME_SPECIAL_NAME && !(flags & MEMBER_STATIC);
  mark(marker, item_owner(method), constructs ? INSTANTIATED : KEPT, constructs ? "constructs" : declared_by);
  references_mark_column(marker, method, METHOD_SIGNATURE, names_type);
  attributes_consider(marker, method);
  if (flags & METHOD_HAS_SECURITY) attributes_mark_security(marker, method);
  members_mark_generic_parameters(marker, method);
  FOR_EACH_ROW (parameter, module_members(module, METHOD_PARAMS, method.token)) {
    attributes_consider(marker, item_in_module(method, parameter));
    if (module_cell(module, PARAM_FLAGS, parameter) & PARAM_HAS_MARSHAL)
      interop_mark_marshaler(marker, item_in_module(method, parameter));
  }
  mark(marker, item_in_module(method, module_association(module, method.token)), KEPT, "is an accessor of");
  if (flags & METHOD_PINVOKE || implementation & IMPL_INTERNAL_CALL) interop_mark_signature(marker, method);
  if (flags & METHOD_ABSTRACT) follow_com_method(marker, method);
  if (implementation & IMPL_CODE_TYPE) mark_asynchronous_pair(marker, method);
  if (il_has_body(module, method.token))
    schedule_body(marker, method, flags);
  else if (flags & MEMBER_STATIC)
    named_mark_unsafe_accessor(marker, method);
  add_task(marker, EXAMINE_MEMBER, method);
}

void members_follow_method(Marker *marker, Item method, uint32_t bits) {
  if (bits & KEPT) follow_kept_method(marker, method);
  // A property that reflection is handed through one accessor can be used through the other.
  if (bits & VISIBLE && marker->options.is_cautious)
    mark(marker, item_in_module(method, module_association(method.module, method.token)), VISIBLE, "is an accessor of");
  if (bits & VISIBLE) follow_visible(marker, method);
  // A delegate can run an instance method on null.
  if (bits & VISIBLE && il_has_body(method.module, method.token)) mark(marker, method, BODY, NULL);
  if (!(bits & BODY)) return;
  const KnownMethod *known = fold_known_method(marker->fold_pass, method);
  if (known && known->kind == KNOWN_THROW && !marker->needs_throw_stub) mark_throw_stub(marker, method.module);
  // A stubbed constructor calls its base's through a row that only the plan has.
  if (known && known->kind == KNOWN_DEFAULT && strcmp(module_member_name(method.module, method.token), ".ctor") == 0)
    mark(marker, types_default_constructor(resolve_base(item_owner(method))), KEPT, "calls");
  if (known && known->gives_task && plan_body(plan_of(marker->plan, method.module), method.token) &&
      !task_is_made_by_runtime(method.module, method.token))
    mark_task_stub(marker, method);
  else
    VECTOR_PUSH(marker->bodies, item_key(method));
}

void members_follow_association(Marker *marker, Item association, uint32_t bits) {
  bool is_event = token_table(association.token) == TABLE_EVENT;
  if (is_event || bits & VISIBLE)
    FOR_EACH_ROW (row, module_rows_of(association.module, SEMANTICS_ASSOCIATION, association.token))
      mark(marker, item_in_module(association, module_token(association.module, SEMANTICS_METHOD, row)), bits,
           "has the accessor");
  if (!(bits & KEPT)) return;
  mark(marker, item_owner(association), KEPT, declared_by);
  if (is_event)
    mark(marker, item_in_module(association, module_token(association.module, EVENT_TYPE, association.token)), KEPT,
         names_type);
  else
    references_mark_column(marker, association, PROPERTY_SIGNATURE, names_type);
  attributes_consider(marker, association);
  add_task(marker, EXAMINE_MEMBER, association);
}
