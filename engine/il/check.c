#include "il/check.h"

#include "il/regions.h"
#include "metadata/signature.h"
#include "metadata/tasks.h"

#define UNKNOWN_DEPTH UINT32_MAX

typedef struct {
  const ModulePlan *plan;
  const IlSource *source;
  StackEffect own;   // the method's arguments and result
  bool refuses_task; // it is runtime-async, and a task is not what its own task holds
  uint32_t local_count;
  uint32_t *depths; // before each instruction
} Checker;

static Bytes planned_signature(const ModulePlan *plan, Token token) {
  if (token_table(token) == TABLE_METHODSPEC) token = plan_cell(plan, METHODSPEC_METHOD, token);
  switch (token_table(token)) {
  case TABLE_FIELD: return plan_blob(plan, plan_cell(plan, FIELD_SIGNATURE, token));
  case TABLE_METHOD: return plan_blob(plan, plan_cell(plan, METHOD_SIGNATURE, token));
  case TABLE_MEMBERREF: return plan_blob(plan, plan_cell(plan, MEMBERREF_SIGNATURE, token));
  case TABLE_STANDALONESIG: return plan_blob(plan, plan_cell(plan, STANDALONESIG_SIGNATURE, token));
  default: return (Bytes){0};
  }
}

static StackEffect call_effect(Bytes signature, Opcode opcode) {
  Cursor cursor = cursor_over(signature);
  MethodHeader header = signature_method_header(&cursor);
  bool has_this = signature_implies_this(header.convention);
  return (StackEffect){header.parameter_count + (uint32_t)(has_this && opcode != OP_NEWOBJ) + (opcode == OP_CALLI),
                       opcode == OP_NEWOBJ || signature_peek(&cursor) != ELEMENT_VOID};
}

static bool is_planned_task(const ModulePlan *plan, Bytes type) {
  Token head = signature_head(type);
  bool is_own = token_table(head) == TABLE_TYPEDEF;
  if (!plan_has(plan, head) || (!is_own && token_table(head) != TABLE_TYPEREF)) return false;
  return task_is_named(
      (TypeName){plan_string(plan, plan_cell(plan, is_own ? TYPEDEF_NAMESPACE : TYPEREF_NAMESPACE, head)),
                 plan_string(plan, plan_cell(plan, is_own ? TYPEDEF_NAME : TYPEREF_NAME, head))});
}

// The `ret` of a runtime-async method takes only the result of its task.
static void expect_result(Checker *checker, Token method) {
  const ModulePlan *plan = checker->plan;
  Bytes type = signature_result(planned_signature(plan, method));
  if (!(plan_cell(plan, METHOD_IMPL_FLAGS, method) & IMPL_ASYNC) || !is_planned_task(plan, type)) return;
  Bytes result = signature_first_argument(type);
  Cursor cursor = cursor_over(result);
  checker->own.pushes = result.data != NULL;
  checker->refuses_task = signature_peek(&cursor) != ELEMENT_OBJECT && !is_planned_task(plan, result);
}

// The runtime does not check this, and would take the task's bytes for the result.
static bool returns_task(const Checker *checker, uint32_t index) {
  const ModulePlan *plan = checker->plan;
  const IlOp *op = &checker->source->ops[index];
  if (index + 1 == checker->source->count || op[1].opcode != OP_RET) return false;
  Token token = (Token)op->operand;
  if (op->opcode == OP_CALL || op->opcode == OP_CALLVIRT || op->opcode == OP_LDFLD || op->opcode == OP_LDSFLD)
    return is_planned_task(plan, signature_result(planned_signature(plan, token)));
  if (op->opcode != OP_NEWOBJ || token_table(token) != TABLE_MEMBERREF) return false;
  Token parent = plan_cell(plan, MEMBERREF_PARENT, token);
  return token_table(parent) == TABLE_TYPESPEC &&
         is_planned_task(plan, plan_blob(plan, plan_cell(plan, TYPESPEC_SIGNATURE, parent)));
}

bool il_planned_token_fits(const ModulePlan *plan, Opcode opcode, Token token) {
  OperandKind kind = opcode_infos[opcode].operand;
  uint32_t table = token_table(token);
  if (kind == OPERAND_STRING) return plan_user_string(plan, token).data != NULL;
  if (!plan_has(plan, token) || plan_is_removed(plan, token)) return false;
  if (table == TABLE_TYPEDEF || table == TABLE_TYPEREF || table == TABLE_TYPESPEC)
    return kind == OPERAND_TYPE || kind == OPERAND_TOKEN;
  Bytes signature = planned_signature(plan, token);
  if (!signature.size || (signature.data[0] & SIGNATURE_KIND) == SIGNATURE_LOCALS) return false;
  if (table == TABLE_STANDALONESIG) return kind == OPERAND_SIGNATURE;
  bool is_field = (signature.data[0] & SIGNATURE_KIND) == SIGNATURE_FIELD;
  return kind == OPERAND_TOKEN || kind == (is_field ? OPERAND_FIELD : OPERAND_METHOD);
}

static const char *check_operand(const Checker *checker, const IlOp *op) {
  if (opcode_has_token(op->opcode) && !il_planned_token_fits(checker->plan, op->opcode, (Token)op->operand))
    return "the operand is not of the kind that the instruction takes";
  switch (op->opcode) {
  case OP_LDARG:
  case OP_LDARGA:
  case OP_STARG: return (uint64_t)op->operand < checker->own.pops ? NULL : "the method has no such argument";
  case OP_LDLOC:
  case OP_LDLOCA:
  case OP_STLOC: return (uint64_t)op->operand < checker->local_count ? NULL : "there is no such local";
  case OP_CALLVIRT:
  case OP_LDVIRTFTN:
  case OP_NEWOBJ: {
    Cursor signature = cursor_over(planned_signature(checker->plan, (Token)op->operand));
    return cursor_peek(&signature) & SIGNATURE_HAS_THIS ? NULL : "the method is static";
  }
  default: return NULL;
  }
}

static StackEffect effect_of(const Checker *checker, const IlOp *op) {
  const OpcodeInfo *info = &opcode_infos[op->opcode];
  if (op->opcode == OP_RET) return (StackEffect){checker->own.pushes, 0};
  if (info->pops == VARIES) return call_effect(planned_signature(checker->plan, (Token)op->operand), op->opcode);
  return (StackEffect){info->pops, info->pushes};
}

static const char *arrive(Checker *checker, uint32_t from, uint32_t to, uint32_t depth) {
  if (to >= checker->source->count) return "control runs past the end of the body";
  if (checker->depths[to] == UNKNOWN_DEPTH) checker->depths[to] = depth;
  const char *cause = il_regions_check_edge(checker->source, from, to, depth);
  if (cause || checker->depths[to] == depth) return cause;
  return "the stack's depth after it differs from that on another path to the same place";
}

static const char *jump(Checker *checker, uint32_t from, uint32_t to, uint32_t depth) {
  if (to && opcode_infos[checker->source->ops[to - 1].opcode].flow == FLOW_PREFIX)
    return "the branch lands between a prefix and its instruction";
  return arrive(checker, from, to, depth);
}

static const char *check_op(Checker *checker, uint32_t index, IlVerdict *verdict) {
  const IlOp *op = &checker->source->ops[index];
  const char *cause = check_operand(checker, op);
  if (cause) return cause;
  if (checker->refuses_task && returns_task(checker, index))
    return "the method is runtime-async, so it returns the task's result and not a task";
  StackEffect effect = effect_of(checker, op);
  if (verdict->depth < effect.pops) return "the stack holds too few values";
  uint32_t depth = op->opcode == OP_LEAVE ? 0 : verdict->depth - effect.pops + effect.pushes;
  if (depth > UINT16_MAX) return "the stack holds more than 65,535 values";
  if (depth > verdict->max_stack) verdict->max_stack = (uint16_t)depth;
  bool must_be_empty = op->opcode == OP_RET || op->opcode == OP_JMP || op->opcode == OP_ENDFILTER;
  if (depth > (op->opcode == OP_LOCALLOC) && (must_be_empty || op->opcode == OP_LOCALLOC))
    return "values are left on the stack";
  if (opcode_infos[op->opcode].flow == FLOW_EXIT) return il_regions_check_exit(checker->source, index);
  if (opcode_has_target(op->opcode)) cause = jump(checker, index, (uint32_t)op->operand, depth);
  for (uint32_t i = 0; !cause && op->opcode == OP_SWITCH && i < op->operand; i++)
    cause = jump(checker, index, op->targets[i], depth);
  return cause || !opcode_falls_through(op->opcode) ? cause : arrive(checker, index, index + 1, depth);
}

static const char *enter_regions(Checker *checker, IlVerdict *verdict) {
  for (uint32_t i = 0; i < checker->source->region_count; i++) {
    const IlRegion *region = &checker->source->regions[i];
    const char *cause = il_regions_check_bounds(checker->source, i);
    if (region->kind == REGION_CATCH && !il_planned_token_fits(checker->plan, OP_CASTCLASS, region->catch_type))
      cause = "the handler catches no type";
    verdict->index = i;
    if (cause) return cause;
    bool gets_exception = region->kind == REGION_CATCH || region->kind == REGION_FILTER;
    checker->depths[region->handler_start] = gets_exception;
    if (region->kind == REGION_FILTER) checker->depths[region->filter_start] = 1;
    verdict->max_stack |= gets_exception;
  }
  return NULL;
}

// One forward pass, as III.1.7.5 allows: where no earlier instruction leads, the stack is empty.
IlVerdict il_check(const ModulePlan *plan, Token method, const IlSource *source, Arena *arena) {
  if (!source->count) return (IlVerdict){.cause = "the body has no instructions"};
  Checker checker = {plan,
                     source,
                     call_effect(planned_signature(plan, method), OP_CALL),
                     false,
                     il_local_count(&(IlBody){.locals = source->locals}),
                     ARENA_UNSET(arena, uint32_t, source->count)};
  expect_result(&checker, method);
  for (uint32_t i = 0; i < source->count; i++) checker.depths[i] = UNKNOWN_DEPTH;
  IlVerdict verdict = {0};
  verdict.cause = enter_regions(&checker, &verdict);
  verdict.in_region = verdict.cause != NULL;
  for (uint32_t i = 0; !verdict.cause && i < source->count; i++) {
    if (checker.depths[i] == UNKNOWN_DEPTH) checker.depths[i] = 0;
    verdict.index = i;
    verdict.depth = checker.depths[i];
    verdict.cause = check_op(&checker, i, &verdict);
  }
  return verdict;
}

IlVerdict il_assemble(ModulePlan *plan, Token method, const IlSource *source, Arena *arena) {
  IlVerdict verdict = il_check(plan, method, source, arena);
  if (verdict.cause) return verdict;
  uint32_t *offsets = ARENA_UNSET(arena, uint32_t, source->count + 1);
  Bytes code = il_encode(source->ops, source->count, offsets, arena);
  if (code.size > IL_BODY_LIMIT) return (IlVerdict){.cause = "the body is larger than the limit of 64 MiB"};
  IlRegion *regions = ARENA_UNSET(arena, IlRegion, source->region_count);
  for (uint32_t i = 0; i < source->region_count; i++) {
    IlRegion at = source->regions[i];
    regions[i] = (IlRegion){at.kind,
                            offsets[at.try_start],
                            offsets[at.try_end],
                            offsets[at.handler_start],
                            offsets[at.handler_end],
                            at.kind == REGION_FILTER ? offsets[at.filter_start] : 0,
                            at.kind == REGION_CATCH ? at.catch_type : 0};
  }
  il_body_install(plan, method,
                  &(IlBody){.code = code,
                            .regions = regions,
                            .region_count = source->region_count,
                            .max_stack = verdict.max_stack,
                            .init_locals = source->init_locals,
                            .locals = source->locals});
  return verdict;
}
