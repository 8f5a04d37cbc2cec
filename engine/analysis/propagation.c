#include "analysis/propagation.h"

#include "analysis/await.h"
#include "analysis/hoisted.h"
#include "analysis/resume.h"
#include "analysis/strings.h"
#include "metadata/resolve.h"

// One more kind of value: a state machine's state plus `integer`. Only branches learn anything from it.
#define RESUME_STATE ((ConstantKind)(CONSTANT_STRING + 1))

typedef struct {
  Dataflow flow;
  Oracle *oracle;
  const Constant *arguments;
  Constant *values; // by Value
  uint32_t value_count, value_capacity;
  Decision *decisions;
  const Fact **facts;
  Fact **awaited; // by instruction: what follows from the fact of the call that gave the task
  Bytes *variable_types;
  ResumeStates states;
  uint32_t *state_readers, state_reader_count; // blocks that branch on the state
  bool *reads_state;
  HoistedLocals hoisted; // they are variables too
  Value *ever_stored;    // for each, what all its stores have in common: it holds that when the method is entered again
  bool *was_stored;
} Solver;

static const Constant nothing_known = {0};

static Value intern(Solver *solver, Constant constant) {
  if (!constant.kind) return VALUE_UNKNOWN;
  if (solver->value_count == solver->value_capacity) {
    Constant *larger = ARENA_UNSET(solver->flow.arena, Constant, solver->value_capacity *= 2);
    solver->values = memcpy(larger, solver->values, solver->value_count * sizeof *larger);
  }
  solver->values[solver->value_count] = constant;
  return solver->value_count++;
}

static const Constant *constant_of(const Solver *solver, Value value) {
  return solver->values[value].kind == RESUME_STATE ? &nothing_known : &solver->values[value];
}

static Element variable_element(Solver *solver, uint32_t variable) {
  const Dataflow *flow = &solver->flow;
  Item method = flow->graph->method;
  if (!solver->variable_types) {
    Bytes *types = solver->variable_types = ARENA_NEW(flow->arena, Bytes, flow->variable_count);
    Cursor cursor = cursor_over(signature_of(method.module, method.token));
    uint32_t index = flow->argument_count - signature_method_header(&cursor).parameter_count;
    for (signature_type(&cursor); index < flow->argument_count; index++) types[index] = signature_type(&cursor);
    cursor = cursor_over(bytes_from(flow->graph->body.locals, 1));
    for (cursor_compressed(&cursor); index < flow->variable_count - solver->hoisted.count; index++)
      types[index] = signature_type(&cursor);
    for (uint32_t i = 0; i < solver->hoisted.count; i++)
      types[index + i] = signature_result(signature_of(method.module, solver->hoisted.fields[i]));
  }
  return resolve_element(method.module, solver->variable_types[variable]);
}

static Value store(Dataflow *flow, uint32_t variable, Value value) {
  if (value == VALUE_UNKNOWN) return value;
  Solver *solver = (Solver *)flow;
  Element element = variable_element(solver, variable);
  if (solver->values[value].kind == RESUME_STATE) return element == ELEMENT_I4 ? value : VALUE_UNKNOWN;
  Constant stored = constant_stored_as(solver->values[value], element);
  return constant_equal(&stored, &solver->values[value]) ? value : intern(solver, stored);
}

static Value initial(Dataflow *flow, uint32_t variable) {
  Solver *solver = (Solver *)flow;
  Value value = solver->arguments && variable < flow->argument_count ? intern(solver, solver->arguments[variable])
                                                                     : VALUE_UNKNOWN;
  return store(flow, variable, value);
}

static void reach_state(Solver *solver, const Constant *state) {
  if (!resume_reach(&solver->states, state->kind == CONSTANT_I4 ? &state->integer : NULL)) return;
  for (uint32_t i = 0; i < solver->state_reader_count; i++) dataflow_revisit(&solver->flow, solver->state_readers[i]);
}

static Value join(Dataflow *flow, Value known, Value arriving) {
  Solver *solver = (Solver *)flow;
  const Constant *a = &solver->values[known], *b = &solver->values[arriving];
  if (constant_equal(a, b)) return known;
  // The local that caches the state is also given constants, which then count as states.
  Value state = a->kind == RESUME_STATE ? known : arriving;
  const Constant *other = a->kind == RESUME_STATE ? b : a;
  if (solver->values[state].kind != RESUME_STATE || solver->values[state].integer || other->kind != CONSTANT_I4)
    return VALUE_UNKNOWN;
  reach_state(solver, other);
  return state;
}

static uint32_t count_hoisted(Dataflow *flow) { return ((Solver *)flow)->hoisted.count; }

static uint32_t hoisted_variable(const Solver *solver, uint32_t index) {
  return solver->flow.variable_count - solver->hoisted.count + index;
}

static Value load_hoisted(Solver *solver, Token field) {
  uint32_t index = hoisted_index(&solver->hoisted, solver->flow.graph->method.module, field);
  if (index == NOT_HOISTED) return VALUE_UNKNOWN;
  Value value = dataflow_load(&solver->flow, hoisted_variable(solver, index));
  return value ? value : solver->ever_stored[index];
}

static void store_hoisted(Solver *solver, Token field, Value value) {
  Dataflow *flow = &solver->flow;
  uint32_t index = hoisted_index(&solver->hoisted, flow->graph->method.module, field);
  if (index == NOT_HOISTED) return;
  value = store(flow, hoisted_variable(solver, index), constant_of(solver, value)->kind ? value : VALUE_UNKNOWN);
  dataflow_assign(flow, hoisted_variable(solver, index), value);
  Value *common = &solver->ever_stored[index], before = *common;
  *common = solver->was_stored[index] ? join(flow, before, value) : value;
  solver->was_stored[index] = true;
  for (uint32_t block = 0; *common != before && block < flow->graph->block_count; block++)
    dataflow_revisit(flow, block);
}

static Value record(Solver *solver, const IlInstruction *instruction, Fact fact) {
  const Fact **slot = &solver->facts[instruction - solver->flow.graph->instructions];
  bool says_something = fact.value.kind || fact.is_pure || fact.is_ruled;
  *slot = says_something ? memcpy(ARENA_UNSET(solver->flow.arena, Fact, 1), &fact, sizeof fact) : NULL;
  return fact.is_opaque ? VALUE_UNKNOWN : intern(solver, fact.value);
}

// A later run of the call may know less, and then takes this back.
static void foretell(Solver *solver, uint32_t index, Fact fact) {
  Dataflow *flow = &solver->flow;
  if (!solver->awaited) solver->awaited = ARENA_NEW(flow->arena, Fact *, flow->graph->instruction_count);
  Fact **known = &solver->awaited[index];
  if (!*known) *known = ARENA_NEW(flow->arena, Fact, 1);
  bool is_news = (*known)->must_change != fact.must_change || !constant_equal(&(*known)->value, &fact.value);
  uint32_t block = il_flowgraph_block_at(flow->graph, flow->graph->instructions[index].offset);
  **known = fact;
  if (is_news && block != flow->block && dataflow_reached(flow, block)) dataflow_revisit(flow, block);
}

static Fact left_alone(const Fact *fact, const char *obstacle) {
  return (Fact){.value.cause = fact->value.cause, .is_ruled = true, .obstacle = fact->must_change ? obstacle : NULL};
}

// The task is complete from the start, so its `await` never leaves the method.
static Fact follow_task(Solver *solver, uint32_t call, Fact fact) {
  const IlFlowgraph *graph = solver->flow.graph;
  Await await;
  StackEffect result = {0};
  bool is_awaited = await_find(graph, call, &await) &&
                    il_call_effect(graph->method.module, &graph->instructions[await.result], &result);
  bool is_known = fact.gives_task && (fact.value.kind || !result.pushes);
  Fact outcome = {
      .value = fact.value, .is_pure = true, .must_change = is_known, .is_awaited = true, .element = fact.element};
  if (is_awaited) {
    Fact complete = {constant_i4(true), .is_pure = true, .must_change = is_known, .is_awaited = true,
                     .is_spared = true};
    complete.value.cause = fact.value.cause;
    outcome.is_spared = await.last == await.result;
    if (!outcome.is_spared) foretell(solver, await.last, complete);
    foretell(solver, await.result, outcome);
  }
  if (!fact.gives_task) return fact;
  if (!is_awaited) return left_alone(&fact, "its task is not awaited at once");
  if (!is_known) return left_alone(&fact, "its result is used");
  fact.value.kind = CONSTANT_UNKNOWN;
  fact.swallows = (uint8_t)(await.last - call - 1);
  fact.must_change = true;
  return fact;
}

// What a rule says of a call may depend on what becomes of the result.
static Fact follow_result(Solver *solver, const IlInstruction *call, Fact fact) {
  const IlFlowgraph *graph = solver->flow.graph;
  uint32_t index = (uint32_t)(call - graph->instructions);
  StackEffect effect = {0};
  il_call_effect(graph->method.module, call, &effect);
  if (!fact.is_removal || !effect.pushes)
    return fact.gives_task || solver->awaited ? follow_task(solver, index, fact) : fact;
  bool is_popped = index + 1 < graph->blocks[solver->flow.block].end && call[1].opcode == OP_POP;
  if (!is_popped) return fact.gives_task ? follow_task(solver, index, fact) : left_alone(&fact, "its result is used");
  fact.swallows = 1;
  return fact;
}

static Value ask(Solver *solver, const IlInstruction *instruction, const Value *operands, uint32_t count) {
  enum { USUAL_COUNT = 16 };
  const IlFlowgraph *graph = solver->flow.graph;
  const Fact *foretold = solver->awaited ? solver->awaited[instruction - graph->instructions] : NULL;
  if (foretold && foretold->must_change) return record(solver, instruction, *foretold);
  Constant usual[USUAL_COUNT],
      *constants = count <= USUAL_COUNT ? usual : ARENA_UNSET(solver->flow.arena, Constant, count);
  for (uint32_t i = 0; i < count; i++) constants[i] = *constant_of(solver, operands[i]);
  Fact fact = {.is_pure = true};
  if (count && operands[0] && opcode_infos[instruction->opcode].operand == OPERAND_METHOD)
    fact.value = strings_call(graph->method.module, (Token)instruction->operand, constants, count);
  if (!fact.value.kind) fact = solver->oracle->ask(solver->oracle, graph->method, instruction, constants, count);
  // Only a rule for the call itself holds whichever method the constrained type has.
  if (instruction > graph->instructions && instruction[-1].opcode == OP_CONSTRAINED && !fact.discards && !fact.obstacle)
    fact = (Fact){0};
  if (fact.is_ruled && opcode_infos[instruction->opcode].operand == OPERAND_METHOD)
    fact = follow_result(solver, instruction, fact);
  return record(solver, instruction, fact);
}

// With an unknown operand, a zero still decides `and`. An int32 zero may be meeting a native int, so it stays an int32
// only as far as branches can tell, and is not recorded as a fact.
static Value calculate(Solver *solver, const IlInstruction *instruction, const Value *operands, uint32_t count) {
  Opcode opcode = instruction->opcode;
  const Constant *left = constant_of(solver, operands[0]), *right = constant_of(solver, operands[count - 1]);
  const Constant *state = &solver->values[operands[0]];
  if (state->kind == RESUME_STATE && count == 2 && right->kind == CONSTANT_I4 && (opcode == OP_SUB || opcode == OP_ADD))
    return intern(solver,
                  (Constant){.kind = RESUME_STATE,
                             .integer = state->integer + (opcode == OP_ADD ? right->integer : -right->integer)});
  Constant result = count == 1 ? constant_unary(opcode, left) : constant_binary(opcode, left, right);
  Value value = record(solver, instruction, (Fact){.value = result, .is_pure = result.kind != CONSTANT_UNKNOWN});
  for (uint32_t i = 0; !value && opcode == OP_AND && i < count; i++) {
    const Constant *operand = constant_of(solver, operands[i]);
    if ((operand->kind == CONSTANT_I4 || operand->kind == CONSTANT_I8) && !operand->integer) value = operands[i];
  }
  return value;
}

static bool is_arithmetic(Opcode opcode) {
  return (opcode >= OP_ADD && opcode <= OP_CONV_U8) || opcode == OP_CONV_R_UN ||
         (opcode >= OP_CEQ && opcode <= OP_CLT_UN) || (opcode >= OP_CONV_OVF_I1_UN && opcode <= OP_CONV_OVF_U_UN) ||
         (opcode >= OP_CONV_OVF_I1 && opcode <= OP_CONV_OVF_U8) || (opcode >= OP_CONV_U2 && opcode <= OP_SUB_OVF_UN);
}

bool constants_is_harmless(Opcode opcode) {
  return (opcode >= OP_LDNULL && opcode <= OP_LDC_R8) || opcode == OP_LDSTR || (opcode >= OP_ADD && opcode <= OP_MUL) ||
         (opcode >= OP_AND && opcode <= OP_CONV_U8) || opcode == OP_CONV_R_UN ||
         (opcode >= OP_CONV_U2 && opcode <= OP_CONV_I) || opcode == OP_CONV_U ||
         (opcode >= OP_CEQ && opcode <= OP_CLT_UN) || opcode == OP_LDARG || opcode == OP_LDARGA || opcode == OP_LDLOC ||
         opcode == OP_LDLOCA;
}

static Value step(Dataflow *flow, const IlInstruction *instruction, const Value *operands, uint32_t count) {
  Solver *solver = (Solver *)flow;
  Module *module = flow->graph->method.module;
  Token token = (Token)instruction->operand;
  switch (instruction->opcode) {
  case OP_LDC_I4: return intern(solver, constant_i4(instruction->operand));
  case OP_LDC_I8: return intern(solver, (Constant){.kind = CONSTANT_I8, .integer = instruction->operand});
  case OP_LDC_R4:
  case OP_LDC_R8: return intern(solver, (Constant){.kind = CONSTANT_REAL, .real = il_real_operand(instruction)});
  case OP_LDNULL: return intern(solver, (Constant){.kind = CONSTANT_NULL});
  case OP_LDSTR: {
    Bytes text = module_user_string(module, token);
    return text.data ? intern(solver, (Constant){.kind = CONSTANT_STRING, .text = text}) : VALUE_UNKNOWN;
  }
  case OP_CALL:
  case OP_CALLVIRT:
  case OP_LDSFLD:
  case OP_STSFLD:
  case OP_ISINST:
  case OP_SIZEOF: return ask(solver, instruction, operands, count);
  case OP_LDFLD:
    return resume_is_state_field(&solver->states, module, token) ? intern(solver, (Constant){.kind = RESUME_STATE})
                                                                 : load_hoisted(solver, token);
  case OP_STFLD:
  case OP_LDFLDA:
    if (resume_is_state_field(&solver->states, module, token))
      reach_state(solver, count == 2 ? constant_of(solver, operands[1]) : &nothing_known);
    else if (count == 2)
      store_hoisted(solver, token, operands[1]);
    return VALUE_UNKNOWN;
  case OP_RET:
    return record(solver, instruction,
                  (Fact){.value = count ? *constant_of(solver, operands[0]) : nothing_known, .is_opaque = true});
  default: return is_arithmetic(instruction->opcode) ? calculate(solver, instruction, operands, count) : VALUE_UNKNOWN;
  }
}

static bool decide(Solver *solver, uint32_t target, Cause cause) {
  solver->decisions[solver->flow.block] = (Decision){target, cause};
  dataflow_follow(&solver->flow, target);
  return true;
}

static uint32_t switch_block(const IlFlowgraph *graph, const IlInstruction *instruction, uint32_t entry) {
  return graph->block_starting[il_switch_target(graph->body.code, instruction, entry)];
}

// The compiler tests the state with `switch`, for equality, and for a range after subtracting its start.
static bool branch_on_state(Solver *solver, const IlInstruction *instruction, int64_t bias, const Constant *other) {
  Dataflow *flow = &solver->flow;
  Opcode opcode = instruction->opcode;
  if (!solver->reads_state[flow->block]) solver->state_readers[solver->state_reader_count++] = flow->block;
  solver->reads_state[flow->block] = true;
  if (opcode == OP_SWITCH) {
    for (uint32_t entry = 0; entry < instruction->operand; entry++)
      if (!resume_rules_out(&solver->states, entry - bias, entry - bias))
        dataflow_follow(flow, switch_block(flow->graph, instruction, entry));
    dataflow_follow(flow, flow->block + 1);
    return true;
  }
  bool tests_zero = opcode == OP_BRTRUE || opcode == OP_BRFALSE,
       tests_range = opcode == OP_BLE_UN || opcode == OP_BGT_UN;
  if (!tests_zero && (other->kind != CONSTANT_I4 || (!tests_range && opcode != OP_BEQ && opcode != OP_BNE_UN)))
    return false;
  int64_t last = tests_zero ? 0 : tests_range ? (uint32_t)other->integer : other->integer;
  if (!resume_rules_out(&solver->states, (tests_range ? 0 : last) - bias, last - bias)) return false;
  bool taken = opcode == OP_BRTRUE || opcode == OP_BNE_UN || opcode == OP_BGT_UN;
  return decide(solver, taken ? flow->graph->block_starting[instruction->operand] : flow->block + 1, 0);
}

// `a && await b` becomes `x = a; if (x) x = await b; if (x)`, so it matters that `x` is false on the way round.
static bool branch_on_variable(Solver *solver, const IlInstruction *instruction) {
  Dataflow *flow = &solver->flow;
  const IlFlowgraph *graph = flow->graph;
  if ((instruction->opcode != OP_BRTRUE && instruction->opcode != OP_BRFALSE) ||
      instruction == graph->instructions + graph->blocks[flow->block].first)
    return false;
  const IlInstruction *load = instruction - 1;
  uint32_t index = load->opcode == OP_LDFLD
                       ? hoisted_index(&solver->hoisted, graph->method.module, (Token)load->operand)
                       : NOT_HOISTED;
  if (load->opcode != OP_LDLOC && index == NOT_HOISTED) return false;
  uint32_t variable = load->opcode == OP_LDLOC ? dataflow_variable(flow, load) : hoisted_variable(solver, index);
  if (variable_element(solver, variable) != ELEMENT_BOOLEAN) return false;
  uint32_t target = graph->block_starting[instruction->operand], next = flow->block + 1;
  dataflow_assign(flow, variable, intern(solver, constant_i4(false)));
  dataflow_follow(flow, instruction->opcode == OP_BRFALSE ? target : next);
  dataflow_assign(flow, variable, VALUE_UNKNOWN);
  dataflow_follow(flow, instruction->opcode == OP_BRFALSE ? next : target);
  return true;
}

static bool branch(Dataflow *flow, const IlInstruction *instruction, const Value *operands) {
  Solver *solver = (Solver *)flow;
  solver->decisions[flow->block].target = UNDECIDED;
  if (!operands[0]) return solver->states.field && branch_on_variable(solver, instruction);
  Opcode opcode = instruction->opcode;
  Constant values[] = {*constant_of(solver, operands[0]),
                       opcode_infos[opcode].pops == 2 ? *constant_of(solver, operands[1]) : nothing_known};
  if (opcode == OP_ENDFILTER) {
    solver->decisions[flow->block].cause = values[0].cause;
    return values[0].kind == CONSTANT_I4 && values[0].integer == 0;
  }
  if (solver->values[operands[0]].kind == RESUME_STATE)
    return branch_on_state(solver, instruction, solver->values[operands[0]].integer, &values[1]);
  if (opcode == OP_SWITCH) {
    if (values[0].kind != CONSTANT_I4) return false;
    uint32_t entry = (uint32_t)values[0].integer;
    return decide(solver,
                  entry < instruction->operand ? switch_block(flow->graph, instruction, entry) : flow->block + 1,
                  values[0].cause);
  }
  int taken = constant_branches(opcode, values);
  return taken >= 0 && decide(solver, taken ? flow->graph->block_starting[instruction->operand] : flow->block + 1,
                              values[0].cause ? values[0].cause : values[1].cause);
}

static bool is_pure_block(const Solver *solver, uint32_t index) {
  const IlFlowgraph *graph = solver->flow.graph;
  const IlBlock *block = &graph->blocks[index];
  uint32_t decided = solver->decisions[index].target;
  for (uint32_t i = 0; i < block->successor_count; i++)
    if (block->successors[i] <= index && (decided == UNDECIDED || decided == block->successors[i]))
      return false; // may never end
  for (uint32_t i = block->first; i < block->end; i++) {
    Opcode opcode = graph->instructions[i].opcode;
    bool is_plumbing = opcode == OP_NOP || opcode == OP_DUP || opcode == OP_POP || opcode == OP_STLOC ||
                       opcode == OP_STARG || opcode == OP_RET || (opcode >= OP_BR && opcode <= OP_SWITCH);
    if (!is_plumbing && !constants_is_harmless(opcode) && !(solver->facts[i] && solver->facts[i]->is_pure))
      return false;
  }
  return true;
}

static bool skips_a_successor(const Dataflow *flow, uint32_t index) {
  const IlBlock *block = &flow->graph->blocks[index];
  if (il_block_last(flow->graph, index)->opcode == OP_ENDFILTER) return !dataflow_reached(flow, index + 1);
  for (uint32_t i = 0; i < block->successor_count; i++)
    if (!dataflow_reached(flow, block->successors[i])) return true;
  return false;
}

static void conclude(const Solver *solver, ConstantFacts *facts) {
  const IlFlowgraph *graph = facts->graph;
  const Constant *result = NULL;
  Cause cause = 0;
  for (uint32_t block = 0; block < graph->block_count; block++) {
    if (!dataflow_reached(&solver->flow, block)) continue;
    const IlInstruction *last = il_block_last(graph, block);
    const Fact *fact = solver->facts[last - graph->instructions];
    if (solver->decisions[block].target != UNDECIDED || skips_a_successor(&solver->flow, block)) {
      facts->decides = true;
      if (!cause) cause = solver->decisions[block].cause;
    }
    if (last->opcode == OP_RET || last->opcode == OP_JMP)
      result = fact && (!result || constant_equal(result, &fact->value)) ? &fact->value : &nothing_known;
  }
  if (!result || !result->kind) return;
  Bytes type = signature_result(signature_of(graph->method.module, graph->method.token));
  facts->result = constant_stored_as(*result, resolve_element(graph->method.module, type));
  if (!facts->result.cause) facts->result.cause = cause;
  facts->is_pure = facts->result.kind != CONSTANT_UNKNOWN;
  for (uint32_t block = 0; facts->is_pure && block < graph->block_count; block++)
    facts->is_pure = !dataflow_reached(&solver->flow, block) || is_pure_block(solver, block);
}

bool constants_solve(const IlFlowgraph *graph, const Constant *arguments, Oracle *oracle, Arena *arena,
                     ConstantFacts *facts) {
  static const Domain domain = {
      .step = step, .branch = branch, .store = store, .join = join, .initial = initial, .count_own = count_hoisted};
  Solver *solver = ARENA_NEW(arena, Solver, 1);
  solver->oracle = oracle;
  solver->arguments = arguments;
  solver->value_capacity = graph->instruction_count / 2 + 8;
  solver->values = ARENA_UNSET(arena, Constant, solver->value_capacity);
  solver->values[solver->value_count++] = nothing_known;
  solver->facts = ARENA_NEW(arena, const Fact *, graph->instruction_count);
  solver->decisions = ARENA_UNSET(arena, Decision, graph->block_count);
  for (uint32_t block = 0; block < graph->block_count; block++)
    solver->decisions[block] = (Decision){.target = UNDECIDED};
  solver->states = resume_states_of(graph, arena);
  if (solver->states.field) {
    solver->state_readers = ARENA_UNSET(arena, uint32_t, graph->block_count);
    solver->reads_state = ARENA_NEW(arena, bool, graph->block_count);
    solver->hoisted = hoisted_locals_of(graph, arena);
    solver->ever_stored = ARENA_NEW(arena, Value, solver->hoisted.count);
    solver->was_stored = ARENA_NEW(arena, bool, solver->hoisted.count);
  }
  *facts =
      (ConstantFacts){.graph = graph, .flow = &solver->flow, .decisions = solver->decisions, .facts = solver->facts};
  if (!dataflow_solve(&solver->flow, graph, &domain, arena)) return false;
  conclude(solver, facts);
  return true;
}
