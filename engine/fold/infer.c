// What the constants of one method may assume of calls and static fields.
#include "fold/pass.h"

#include "analysis/screen.h"
#include "metadata/attribute.h"
#include "metadata/resolve.h"
#include "metadata/tasks.h"

// A callee is run with a call's own constant arguments only within these limits.
enum { SMALL_BODY = 128, CALL_DEPTH_LIMIT = 4, RUNS_PER_CALL = 64 };

static const Fact no_fact = {0};

static const ModuleFold *state_of(const FoldPass *pass, const Module *module) { return &pass->modules[module->index]; }

bool infer_is_candidate(const FoldPass *pass, Item method) {
  const Module *module = method.module;
  CallShape shape = signature_shape(module, method.token);
  return (shape.result == ELEMENT_VALUETYPE || constant_default(shape.result).kind) &&
         state_of(pass, module)->lends_constants && (shape.convention & SIGNATURE_KIND) != SIGNATURE_VARARG &&
         il_has_body(module, method.token) &&
         !(module_cell(module, METHOD_IMPL_FLAGS, method.token) & (IMPL_NO_INLINING | IMPL_INTERNAL_CALL | IMPL_ASYNC));
}

static bool is_ready(Inference *inference, Module *module) {
  if (!module->ships) return state_of(inference->pass, module)->has_rules;
  if (state_of(inference->pass, module)->is_ready) return true;
  inference->is_blocked = true;
  if (inference->records) VECTOR_PUSH(inference->findings->modules, module);
  return false;
}

enum { TRAITS_KNOWN = 1, IS_CANDIDATE = 2, CERTAIN_BY_CALL = 4, CERTAIN_BY_CALLVIRT = 8 };

static uint8_t work_out_traits(const FoldPass *pass, Item method) {
  uint32_t flags = module_cell(method.module, METHOD_FLAGS, method.token);
  uint8_t traits = TRAITS_KNOWN | (infer_is_candidate(pass, method) ? IS_CANDIDATE : 0);
  if (!(flags & METHOD_VIRTUAL)) return traits | CERTAIN_BY_CALL | CERTAIN_BY_CALLVIRT;
  if (flags & MEMBER_STATIC) return traits;
  uint32_t type_flags = module_cell(method.module, TYPEDEF_FLAGS, module_owner(method.module, method.token));
  bool is_last = !(type_flags & TYPE_INTERFACE) && (flags & METHOD_FINAL || type_flags & TYPE_SEALED);
  return traits | CERTAIN_BY_CALL | (is_last ? CERTAIN_BY_CALLVIRT : 0);
}

// The method that a call is certain to reach. Its `state` is null where nothing can be said of it, or not yet.
typedef struct {
  Item method;
  const MethodState *state;
  bool is_candidate, is_certain;
} Callee;

static Callee callee_of(Inference *inference, Item caller, const IlInstruction *call) {
  Item method = {caller.module, (Token)call->operand};
  if (token_table(method.token) != TABLE_METHOD) method = resolve_member(caller.module, method.token);
  if (!method.module || token_table(method.token) != TABLE_METHOD || !is_ready(inference, method.module))
    return (Callee){0};
  MethodState *state = &state_of(inference->pass, method.module)->methods[token_row(method.token)];
  uint8_t traits = atomic_load_explicit(&state->traits, memory_order_relaxed);
  if (!traits)
    atomic_store_explicit(&state->traits, traits = work_out_traits(inference->pass, method), memory_order_relaxed);
  bool is_certain = traits & (call->opcode == OP_CALL ? CERTAIN_BY_CALL : CERTAIN_BY_CALLVIRT);
  bool matters = is_certain || state->flags & METHOD_REMOVED ||
                 (state->known && inference->pass->known.items[state->known - 1].kind == KNOWN_ASK);
  return (Callee){method, matters ? state : NULL, is_certain && traits & IS_CANDIDATE, is_certain};
}

// Whether using a member from `caller` may be what starts its type's or its module's constructor. A call starts only
// a precise one; a field starts a `beforefieldinit` one too.
static bool may_initialize(const FoldPass *pass, Item caller, Item member) {
  Module *module = member.module;
  Token type = module_owner(module, member.token);
  if (module != caller.module && state_of(pass, module)->has_initializer) return true;
  if (token_row(type) == 1 || !module_first_member(module, type, TABLE_METHOD, ".cctor")) return false;
  if (module_cell(module, TYPEDEF_FLAGS, type) & TYPE_BEFORE_FIELD_INIT)
    return token_table(member.token) == TABLE_FIELD;
  return !item_equal(item_owner(caller), item_owner(member)) ||
         !(module_cell(module, METHOD_FLAGS, caller.token) & MEMBER_STATIC) ||
         rows_count(module_rows_of(module, GENERICPARAM_OWNER, type));
}

static bool call_is_pure(const Inference *inference, Item caller, const IlInstruction *call, Item callee) {
  return call->opcode == OP_CALL && // `callvirt` checks for null
         !(module_cell(callee.module, METHOD_IMPL_FLAGS, callee.token) & IMPL_SYNCHRONIZED) &&
         !may_initialize(inference->pass, caller, callee);
}

// Notes that the result may change with the callee's, and gives whether running it with constants may tell more.
static bool depends_on(Inference *inference, Callee callee, bool passes_constants) {
  if (!callee.state || !callee.is_candidate) return false;
  if (inference->records && !(callee.state->flags & METHOD_SETTLED))
    VECTOR_PUSH(
        inference->findings->dependencies,
        (Dependency){item_key(inference->root), item_key(callee.method) | (passes_constants ? PASSES_CONSTANTS : 0)});
  return passes_constants && callee.state->flags & METHOD_SENSITIVE;
}

uint32_t infer_screen_with_constants(Inference *inference, const IlBody *body) {
  Item method = inference->root;
  if (body->code.size > SMALL_BODY || !signature_shape(method.module, method.token).parameter_count ||
      !infer_is_candidate(inference->pass, method))
    return NOT_SCREENED;
  MaybeConstantMask arguments =
      module_cell(method.module, METHOD_FLAGS, method.token) & MEMBER_STATIC ? UINT64_MAX : UINT64_MAX - MAY_BE_ANY;
  inference->is_estimate = true;
  uint32_t findings = screen_body(method, body, arguments, &inference->oracle);
  inference->is_estimate = false;
  return findings;
}

// Counts against the call's budget, and reads the callee's body if these arguments may make it constant.
static bool may_run(Inference *inference, Item callee, MaybeConstantMask arguments, IlBody *body) {
  if (!inference->depth) inference->budget = RUNS_PER_CALL;
  if (inference->is_estimate) return true;
  if (inference->depth == CALL_DEPTH_LIMIT || !inference->budget) return false;
  Error ignored = {0}; // the callee's own analysis reports it
  bool is_read = il_body_read(callee.module, callee.token, inference->arena, body, &ignored);
  error_clear(&ignored);
  if (!is_read) return false;
  inference->budget--;
  inference->depth++;
  bool may_be_constant = screen_body(callee, body, arguments, &inference->oracle) & SCREEN_RESULT || !inference->budget;
  inference->depth--;
  if (may_be_constant && !inference->depth) inference->budget = RUNS_PER_CALL; // the run has a budget of its own
  return may_be_constant;
}

static MaybeConstantMask mask_of(const Constant *constant) {
  if (constant->kind == CONSTANT_NULL || constant->kind == CONSTANT_STRING)
    return constant->kind == CONSTANT_NULL ? MAY_BE_ZERO : MAY_BE_NONZERO;
  if (constant->kind != CONSTANT_I4) return constant->kind ? MAY_BE_ANY : 0;
  return constant->integer ? MAY_BE_NONZERO : MAY_BE_ZERO;
}

static Fact run_with_arguments(Inference *inference, Callee target, const Constant *operands, uint32_t count) {
  Item callee = target.method;
  Cause cause = 0;
  MaybeConstantMask constants = 0;
  for (uint32_t i = 0; i < count && i < MAYBE_CONSTANT_LIMIT; i++) {
    constants |= mask_of(&operands[i]) << 2 * i;
    if (!cause) cause = operands[i].cause;
  }
  IlBody body;
  if (!depends_on(inference, target, constants) || !may_run(inference, callee, constants, &body)) return no_fact;
  ArenaMark mark = arena_mark(inference->arena);
  IlFlowgraph graph;
  ConstantFacts facts;
  Error ignored = {0};
  StackEffect own;
  Fact fact = no_fact;
  inference->depth++;
  if (il_call_effect(callee.module, &(IlInstruction){.opcode = OP_CALL, .operand = callee.token}, &own) &&
      own.pops == count && il_flowgraph_build(callee, &body, inference->arena, &graph, &ignored) &&
      constants_solve(&graph, operands, &inference->oracle, inference->arena, &facts) && facts.result.kind &&
      !attribute_marks_intrinsic(callee))
    fact = (Fact){.value = facts.result, .is_pure = facts.is_pure};
  if (!fact.value.cause) fact.value.cause = cause;
  inference->depth--;
  error_clear(&ignored);
  arena_release(inference->arena, mark);
  return fact;
}

// Where the body stays as it is, only a change to the call makes the rule true.
static Fact ruled_call(Inference *inference, const CallSite *site, const KnownMethod *known) {
  Item callee = site->callee;
  Fact fact = {.value = known->value, .is_pure = known->is_pure, .is_ruled = true, .gives_task = known->gives_task};
  fact.value.cause = known->cause;
  if (known->gives_task) {
    Bytes result = task_result_type(callee.module, signature_result(signature_of(callee.module, callee.token)));
    fact.element = result.data ? (uint8_t)resolve_element(callee.module, result) : 0;
  }
  fact.must_change = (fact.value.kind || fact.gives_task) && !state_of(inference->pass, callee.module)->is_rewritten;
  return fact;
}

// A rule for a method that only overrides can give a meaning holds for them all.
static Fact asked_call(Inference *inference, const CallSite *site, bool is_certain, Cause cause) {
  Item callee = site->callee;
  Fact fact = questions_ask_value(inference, site, cause);
  if (fact.must_change && !is_certain && !(module_cell(callee.module, METHOD_FLAGS, callee.token) & METHOD_ABSTRACT) &&
      !(module_cell(callee.module, TYPEDEF_FLAGS, item_owner(callee).token) & TYPE_INTERFACE))
    return (Fact){.value.cause = cause, .is_ruled = true, .obstacle = "the call may reach an override"};
  fact.is_pure = fact.must_change && !(is_certain && may_initialize(inference->pass, site->caller, callee));
  return fact;
}

static void consult(Inference *inference, Item method, const KnownMethod *known) {
  inference->rests_on_rule |=
      known &&
      (known->rests_on_rule || plan_tags(state_of(inference->pass, method.module)->plan, method.token) & ROW_IS_RULED);
}

static Fact kept_call(Inference *inference, const CallSite *site, Callee target) {
  FoldPass *pass = inference->pass;
  const KnownMethod *known = fold_known_method(pass, site->callee);
  if (known && known->kind == KNOWN_ASK) return asked_call(inference, site, target.is_certain, known->cause);
  if (!target.is_certain) return no_fact;
  consult(inference, site->callee, known);
  Fact fact = known ? (Fact){.value = known->value, .is_pure = known->is_pure} : no_fact;
  if (known && known->kind != KNOWN_INFERRED) {
    fact = ruled_call(inference, site, known);
    // Without inference a sweep keeps what the source calls, as ILLink's does.
    if (pass->options.inline_constants && !state_of(pass, site->caller.module)->lends_constants && !fact.must_change)
      fact.is_pure = false;
  } else if (!fact.is_pure) {
    Fact special = run_with_arguments(inference, target, site->operands, site->count);
    if (special.value.kind) fact = special;
  }
  fact.is_pure = fact.is_pure && call_is_pure(inference, site->caller, site->call, site->callee);
  return fact;
}

static Fact ask_call(Inference *inference, Item caller, const IlInstruction *call, const Constant *operands,
                     uint32_t count) {
  Callee target = callee_of(inference, caller, call);
  if (!target.state) return no_fact;
  CallSite site = {caller, target.method, call, operands, count};
  if (!(target.state->flags & METHOD_REMOVED)) return kept_call(inference, &site, target);
  Fact removal = questions_ask_removal(inference, &site);
  if (removal.must_change) return removal;
  Fact fact = kept_call(inference, &site, target);
  return fact.is_ruled || fact.value.kind ? fact : removal;
}

static Fact ask_field(Inference *inference, Item caller, const IlInstruction *instruction) {
  Item field = resolve_member(caller.module, (Token)instruction->operand);
  const KnownField *known =
      field.module && is_ready(inference, field.module) ? fold_known_field(inference->pass, field) : NULL;
  if (!known) return no_fact;
  inference->rests_on_rule = true;
  if (instruction->opcode == OP_LDSFLD) {
    // A getter of a field that only branches assume must go on giving what the field really holds.
    bool may_go = !may_initialize(inference->pass, caller, field) &&
                  (known->kind != FIELD_ASSUMED || !inference->records) && !inference->depth;
    return (Fact){.value = known->value, .is_pure = may_go};
  }
  bool in_constructor = item_equal(item_owner(caller), item_owner(field)) &&
                        strcmp(module_member_name(caller.module, caller.token), ".cctor") == 0;
  bool replaced = known->kind == FIELD_HELD || (known->kind == FIELD_INITIALIZED && in_constructor);
  Fact store = {.value = known->value, .must_change = true, .is_ruled = true, .discards = known->kind == FIELD_HELD};
  return replaced ? store : no_fact;
}

// `sizeof(nint)` is IntPtr.Size, which a core library that ships gives by a substitution.
static Fact ask_size(Inference *inference, Module *module, Token type) {
  Item pointer = resolve_type(module, type);
  if (!pointer.module || pointer.module != program_core_library(module->program) ||
      !(module_type_is(pointer.module, pointer.token, "System", "IntPtr") ||
        module_type_is(pointer.module, pointer.token, "System", "UIntPtr")) ||
      !is_ready(inference, pointer.module))
    return no_fact;
  Item getter = {pointer.module, module_first_member(pointer.module, pointer.token, TABLE_METHOD, "get_Size")};
  const KnownMethod *known = getter.token ? fold_known_method(inference->pass, getter) : NULL;
  consult(inference, getter, known);
  return known && known->kind == KNOWN_VALUE ? (Fact){.value = known->value, .is_pure = true} : no_fact;
}

static Fact ask(Oracle *oracle, Item method, const IlInstruction *instruction, const Constant *operands,
                uint32_t count) {
  Inference *inference = (Inference *)oracle;
  FoldPass *pass = inference->pass;
  switch (instruction->opcode) {
  case OP_SIZEOF: return ask_size(inference, method.module, (Token)instruction->operand);
  case OP_LDSFLD:
  case OP_STSFLD: return ask_field(inference, method, instruction);
  case OP_ISINST:
    if (inference->depth || !pass->never_instantiated ||
        !pass->never_instantiated(pass->hook_context, method.module, (Token)instruction->operand))
      return no_fact;
    return (Fact){.value.kind = CONSTANT_NULL, .is_pure = true, .must_change = true, .is_opaque = true};
  default: return ask_call(inference, method, instruction, operands, count);
  }
}

static MaybeConstantMask may_know(Oracle *oracle, Item method, const IlInstruction *instruction,
                                  MaybeConstantMask constant_operands) {
  Inference *inference = (Inference *)oracle;
  if (opcode_infos[instruction->opcode].operand != OPERAND_METHOD) {
    Fact fact = ask(oracle, method, instruction, NULL, 0);
    inference->saw_rule |= fact.value.kind != CONSTANT_UNKNOWN;
    return mask_of(&fact.value);
  }
  Callee callee = callee_of(inference, method, instruction);
  if (callee.state && callee.state->flags & METHOD_REMOVED) {
    inference->saw_rule = true;
    return MAY_BE_ANY;
  }
  if (callee.state && callee.state->known) {
    const KnownMethod *known = fold_known_method(inference->pass, callee.method);
    inference->saw_rule |= known->kind != KNOWN_INFERRED;
    return known->value.kind && !known->gives_task ? mask_of(&known->value) : MAY_BE_ANY;
  }
  IlBody body;
  return depends_on(inference, callee, constant_operands) && may_run(inference, callee.method, constant_operands, &body)
             ? MAY_BE_ANY
             : 0;
}

Inference inference_start(FoldPass *pass, Item method, Worker *worker, bool records) {
  return (Inference){.oracle = {ask, may_know},
                     .pass = pass,
                     .findings = &pass->findings[worker->index],
                     .arena = &worker->scratch,
                     .root = method,
                     .records = records};
}
