#include "fold/stub.h"

#include "fold/draft.h"
#include "metadata/resolve.h"
#include "metadata/tasks.h"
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

// A signature that lists one type.
static Bytes list_of(uint8_t kind, Bytes type, Arena *arena) {
  uint8_t *list = arena_take(arena, type.size + 2);
  list[0] = kind;
  list[1] = 1;
  memcpy(list + 2, type.data, type.size);
  return (Bytes){list, type.size + 2};
}

// A zeroed local is the default of any type.
static void return_default(ModulePlan *plan, Token method, Bytes type, Arena *arena) {
  install(plan, method, (IlOp[]){{.opcode = OP_LDLOC}, {.opcode = OP_RET}}, 2, list_of(SIGNATURE_LOCALS, type, arena),
          arena);
}

TaskMaker stub_task_maker(ModulePlan *plan, Token method) {
  Module *module = plan->module;
  Bytes type = signature_result(signature_of(module, method));
  bool has_result = task_result_type(module, type).data;
  if (strncmp(module_type_name(module, signature_head(type)).name, "Value", strlen("Value")) == 0)
    return (TaskMaker){signature_head(type), has_result ? ".ctor" : NULL};
  if (!has_result) return (TaskMaker){signature_head(type), "get_CompletedTask"};
  return (TaskMaker){plan_import_core_type(plan, (TypeName){"System.Threading.Tasks", "Task"}), "FromResult"};
}

// Task.FromResult<T>(T)
static Token import_from_result(ModulePlan *plan, TaskMaker maker, Bytes type, Arena *arena) {
  static const uint8_t start[] = {SIGNATURE_GENERIC, 1, 1, ELEMENT_GENERICINST, ELEMENT_CLASS};
  static const uint8_t end[] = {1, ELEMENT_MVAR, 0, ELEMENT_MVAR, 0};
  Buffer signature = {0};
  buffer_append(&signature, (Bytes){start, sizeof start});
  signature_write_token(&signature, signature_head(type));
  buffer_append(&signature, (Bytes){end, sizeof end});
  Token generic = plan_import_member(plan, maker.type, maker.name, buffer_view(&signature));
  buffer_free(&signature);
  uint32_t arguments =
      plan_add_blob(plan, list_of(SIGNATURE_INSTANTIATION, task_result_type(plan->module, type), arena));
  return plan_add_row(plan, TABLE_METHODSPEC, (AddedRow){.cells = {generic, arguments}});
}

static IlOp call_maker(ModulePlan *plan, TaskMaker maker, Bytes type, Arena *arena) {
  static const uint8_t takes_result[] = {SIGNATURE_HAS_THIS, 1, ELEMENT_VOID, ELEMENT_VAR, 0};
  if (maker.name[0] == 'F') return (IlOp){.opcode = OP_CALL, .operand = import_from_result(plan, maker, type, arena)};
  if (maker.name[0] == '.') {
    Token instance = plan_add_row(plan, TABLE_TYPESPEC, (AddedRow){.cells = {plan_add_blob(plan, type)}});
    return (IlOp){.opcode = OP_NEWOBJ,
                  .operand =
                      plan_import_member(plan, instance, maker.name, (Bytes){takes_result, sizeof takes_result})};
  }
  Buffer getter = {0};
  buffer_u16(&getter, 0);
  buffer_append(&getter, type);
  IlOp call = {.opcode = OP_CALL, .operand = plan_import_member(plan, maker.type, maker.name, buffer_view(&getter))};
  buffer_free(&getter);
  return call;
}

bool stub_task(ModulePlan *plan, Token method, const Constant *value, Arena *arena) {
  Bytes type = signature_result(signature_of(plan->module, method)), result = task_result_type(plan->module, type);
  TaskMaker maker = stub_task_maker(plan, method);
  if (!maker.name) return stub_return(plan, method, value, arena);
  IlOp ops[3] = {{.opcode = OP_LDLOC}};
  if (!maker.type || (value->kind && !draft_constant(plan, value, resolve_element(plan->module, result), &ops[0])))
    return false;
  uint32_t count = result.data != NULL;
  ops[count++] = call_maker(plan, maker, type, arena);
  ops[count++] = (IlOp){.opcode = OP_RET};
  install(plan, method, ops, count, result.data && !value->kind ? list_of(SIGNATURE_LOCALS, result, arena) : (Bytes){0},
          arena);
  return true;
}

// The type of what `ret` takes.
static Bytes returned_type(const Module *module, Token method) {
  static const uint8_t nothing[] = {ELEMENT_VOID};
  Bytes type = signature_result(signature_of(module, method));
  if (!task_is_made_by_runtime(module, method)) return type;
  Bytes result = task_result_type(module, type);
  return result.data ? result : (Bytes){nothing, sizeof nothing};
}

bool stub_return(ModulePlan *plan, Token method, const Constant *value, Arena *arena) {
  Bytes type = returned_type(plan->module, method);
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

void stub_unreachable(ModulePlan *plan, Token method, Arena *arena) {
  install(plan, method, (IlOp[]){{.opcode = OP_LDNULL}, {.opcode = OP_THROW}}, 2, (Bytes){0}, arena);
  plan_tag(plan, method, ROW_IS_RULED);
}

void stub_stores(ModulePlan *plan, Token method, const IlOp *stores, uint32_t count, Arena *arena) {
  IlOp *ops = memcpy(ARENA_UNSET(arena, IlOp, count + 1), stores, count * sizeof *stores);
  ops[count] = (IlOp){.opcode = OP_RET};
  install(plan, method, ops, count + 1, (Bytes){0}, arena);
}
