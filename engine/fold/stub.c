#include "fold/stub.h"

#include "fold/draft.h"
#include "metadata/resolve.h"
#include "plan/import.h"

static const uint8_t takes_nothing[] = {SIGNATURE_HAS_THIS, 0, ELEMENT_VOID};
static const uint8_t takes_string[] = {SIGNATURE_HAS_THIS, 1, ELEMENT_VOID, ELEMENT_STRING};

static void install(ModulePlan *plan, Token method, const IlOp *ops, uint32_t count, Bytes locals, Arena *arena) {
  IlBody body = {.max_stack = 1, .locals = locals, .init_locals = locals.data != NULL};
  body.code = il_encode(ops, count, ARENA_UNSET(arena, uint32_t, count + 1), arena);
  il_body_install(plan, method, &body);
}

static Token find_constructor(Item type, Bytes signature) {
  MemberSearch search = module_find_member(type.module, type.token, TABLE_METHOD, ".ctor");
  for (Token method; (method = member_search_next(&search)) != 0;)
    if (bytes_equal(signature_of(type.module, method), signature)) return method;
  return 0;
}

static Token import_constructor(ModulePlan *plan, Token type, Bytes signature) {
  if (token_table(type) == TABLE_TYPEDEF) return find_constructor((Item){plan->module, type}, signature);
  uint64_t *known = map_at(&plan->imports, (uint64_t)signature.size << 32 | type);
  if (type && !*known) *known = plan_import_member(plan, type, ".ctor", signature);
  return (Token)*known;
}

// 0 for any method but a class's constructor.
static Token base_to_construct(Item method) {
  Item type = item_owner(method);
  if (strcmp(module_member_name(method.module, method.token), ".ctor") != 0 || type_is_value_type(type)) return 0;
  return module_token(type.module, TYPEDEF_EXTENDS, type.token);
}

const char *stub_constructor_obstacle(Item method) {
  Item base = resolve_type(method.module, base_to_construct(method));
  bool lacks_one = base.module && !find_constructor(base, (Bytes){takes_nothing, sizeof takes_nothing});
  return lacks_one ? "its base type has no constructor without parameters" : NULL;
}

// A zeroed local is the default of any type.
static void return_default(ModulePlan *plan, Token method, Bytes type, Arena *arena) {
  uint8_t *locals = arena_take(arena, type.size + 2);
  locals[0] = SIGNATURE_LOCALS;
  locals[1] = 1;
  memcpy(locals + 2, type.data, type.size);
  install(plan, method, (IlOp[]){{.opcode = OP_LDLOC}, {.opcode = OP_RET}}, 2, (Bytes){locals, type.size + 2}, arena);
}

bool stub_return(ModulePlan *plan, Token method, const Constant *value, Arena *arena) {
  Bytes type = signature_result(signature_of(plan->module, method));
  Element element = resolve_element(plan->module, type);
  Token base = base_to_construct((Item){plan->module, method});
  IlOp ops[3];
  uint32_t count = 0;
  if (!type.data || (value->kind && !draft_constant(plan, value, element, &ops[count++]))) return false;
  if (!value->kind && element != ELEMENT_VOID) {
    return_default(plan, method, type, arena);
    return true;
  }
  if (base && !count) {
    ops[count++] = (IlOp){.opcode = OP_LDARG};
    ops[count++] = (IlOp){.opcode = OP_CALL,
                          .operand = import_constructor(plan, base, (Bytes){takes_nothing, sizeof takes_nothing})};
    if (!ops[1].operand) return false;
  }
  ops[count++] = (IlOp){.opcode = OP_RET};
  install(plan, method, ops, count, (Bytes){0}, arena);
  return true;
}

bool stub_throw(ModulePlan *plan, Token method, Arena *arena) {
  static const uint16_t message[] = u"Linked away";
  Token exception = plan_import_core_type(plan, (TypeName){"System", "NotSupportedException"});
  IlOp ops[] = {{0}, {.opcode = OP_NEWOBJ}, {.opcode = OP_THROW}};
  ops[1].operand = import_constructor(plan, exception, (Bytes){takes_string, sizeof takes_string});
  Constant text = {.kind = CONSTANT_STRING, .text = {(const uint8_t *)message, sizeof message - sizeof *message}};
  if (!ops[1].operand || !draft_constant(plan, &text, ELEMENT_STRING, &ops[0])) return false;
  install(plan, method, ops, COUNT_OF(ops), (Bytes){0}, arena);
  uint32_t flags = plan_cell(plan, METHOD_IMPL_FLAGS, method);
  plan_set_cell(plan, METHOD_IMPL_FLAGS, method, (flags | IMPL_NO_INLINING) & ~(uint32_t)IMPL_AGGRESSIVE_INLINING);
  return true;
}

void stub_stores(ModulePlan *plan, Token method, const IlOp *stores, uint32_t count, Arena *arena) {
  IlOp *ops = memcpy(ARENA_UNSET(arena, IlOp, count + 1), stores, count * sizeof *stores);
  ops[count] = (IlOp){.opcode = OP_RET};
  install(plan, method, ops, count + 1, (Bytes){0}, arena);
}
