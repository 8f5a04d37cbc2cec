// Turns the reached blocks into steps, with decided branches and known calls replaced.
#include "fold/draft.h"

#include "metadata/resolve.h"

enum { STEPS_PER_INSTRUCTION = 3 };

bool draft_constant(ModulePlan *plan, const Constant *value, Element element, IlOp *op) {
  static const Opcode opcodes[] = {[CONSTANT_I4] = OP_LDC_I4,
                                   [CONSTANT_I8] = OP_LDC_I8,
                                   [CONSTANT_REAL] = OP_LDC_R8,
                                   [CONSTANT_NULL] = OP_LDNULL,
                                   [CONSTANT_STRING] = OP_LDSTR};
  *op = (IlOp){.opcode = opcodes[value->kind], .operand = value->integer};
  if (element == ELEMENT_R4) {
    float single = (float)value->real;
    *op = (IlOp){.opcode = OP_LDC_R4, .operand = load_u32((const uint8_t *)&single)};
  }
  if (value->kind != CONSTANT_STRING) return true;
  pthread_mutex_lock(&plan->lock);
  op->operand = plan_add_user_string(plan, value->text);
  pthread_mutex_unlock(&plan->lock);
  return op->operand != 0;
}

static bool has_prefix(const IlFlowgraph *graph, uint32_t instruction) {
  return instruction && opcode_infos[graph->instructions[instruction - 1].opcode].flow == FLOW_PREFIX;
}

bool draft_replaces(const IlFlowgraph *graph, uint32_t instruction, const Fact *fact) {
  Opcode opcode = graph->instructions[instruction].opcode;
  return fact && fact->value.kind != CONSTANT_TAG &&
         (fact->must_change || (fact->is_pure && (opcode == OP_CALL || opcode == OP_CALLVIRT)));
}

static Step *add(Draft *draft, uint32_t origin, IlOp op) {
  const OpcodeInfo *info = &opcode_infos[op.opcode];
  Step *step = &draft->steps[draft->step_count++];
  *step = (Step){.op = op,
                 .origin = origin,
                 .pops = info->pops,
                 .pushes = info->pushes,
                 .is_pure = constants_is_harmless(op.opcode)};
  return step;
}

static void add_pops(Draft *draft, uint32_t origin, uint32_t count) {
  Step *step = add(draft, origin, (IlOp){.opcode = OP_POP, .operand = count});
  step->pops = count;
  step->is_deleted = count == 0;
}

static StackEffect effect_of(const Draft *draft, const IlInstruction *instruction) {
  StackEffect effect = {opcode_infos[instruction->opcode].pops, opcode_infos[instruction->opcode].pushes};
  if (instruction->opcode == OP_RET)
    effect.pops = draft->facts->flow->returns_value;
  else if (effect.pops == VARIES)
    il_call_effect(draft->plan->module, instruction, &effect);
  return effect;
}

static void add_unchanged(Draft *draft, uint32_t origin) {
  const IlInstruction *instruction = &draft->graph->instructions[origin];
  const Fact *fact = draft->facts->facts[origin];
  StackEffect effect = effect_of(draft, instruction);
  Step *step = add(draft, origin, (IlOp){.opcode = instruction->opcode, .operand = instruction->operand});
  step->pops = effect.pops;
  step->pushes = (uint8_t)effect.pushes;
  step->is_pure |= fact && fact->is_pure && !has_prefix(draft->graph, origin);
  if (instruction->opcode == OP_POP) step->op.operand = 1;
  if (opcode_has_target(instruction->opcode)) step->op.operand = draft->graph->block_starting[instruction->operand];
}

// A call that has an effect still runs, and its result makes way for the constant. A store is given the constant.
static bool add_replaced(Draft *draft, uint32_t origin, const Fact *fact) {
  const IlInstruction *instruction = &draft->graph->instructions[origin];
  Module *module = draft->plan->module;
  StackEffect effect = effect_of(draft, instruction);
  bool stores = instruction->opcode == OP_STSFLD;
  for (uint32_t i = 0; has_prefix(draft->graph, origin - i) && i < draft->step_count; i++)
    draft->steps[draft->step_count - 1 - i].is_deleted = true;
  if (!fact->is_pure && !stores) add_unchanged(draft, origin);
  add_pops(draft, origin, fact->is_spared ? 0 : fact->is_pure || stores ? effect.pops : effect.pushes);
  if (fact->discards && (fact->is_pure || stores)) {
    draft->steps[draft->step_count - 1].discards = true;
    draft->removed[draft->removed_count++] = (RemovedCall){.step = draft->step_count - 1, .origin = origin};
  }
  if (!fact->value.kind) return true;
  IlOp constant;
  Bytes type = signature_result(signature_of(module, (Token)instruction->operand));
  if (!draft_constant(draft->plan, &fact->value, fact->element ? fact->element : resolve_element(module, type),
                      &constant))
    return false;
  add(draft, origin, constant);
  if (stores) add_unchanged(draft, origin);
  return true;
}

// An entry whose block never runs is never chosen, and goes the default way.
static void add_switch(Draft *draft, uint32_t origin, uint32_t block) {
  const IlFlowgraph *graph = draft->graph;
  const IlInstruction *instruction = &graph->instructions[origin];
  uint32_t *targets = ARENA_UNSET(draft->arena, uint32_t, instruction->operand), count = 0;
  for (uint32_t entry = 0; entry < instruction->operand; entry++) {
    targets[entry] = graph->block_starting[il_switch_target(graph->body.code, instruction, entry)];
    if (!draft->blocks[targets[entry]].is_kept) targets[entry] = block + 1;
    if (targets[entry] != block + 1) count = entry + 1;
  }
  if (count)
    add(draft, origin, (IlOp){.opcode = OP_SWITCH, .operand = count, .targets = targets});
  else
    add_pops(draft, origin, 1);
}

static bool add_block(Draft *draft, uint32_t block) {
  const IlFlowgraph *graph = draft->graph;
  uint32_t decided = draft->facts->decisions[block].target;
  for (uint32_t i = graph->blocks[block].first; i < graph->blocks[block].end; i++) {
    Opcode opcode = graph->instructions[i].opcode;
    if (i + 1 == graph->blocks[block].end && decided != UNDECIDED) {
      add_pops(draft, i, opcode_infos[opcode].pops);
      add(draft, i, (IlOp){.opcode = OP_BR, .operand = decided});
    } else if (opcode == OP_SWITCH) {
      add_switch(draft, i, block);
    } else if (!draft_replaces(graph, i, draft->facts->facts[i])) {
      add_unchanged(draft, i);
    } else if (add_replaced(draft, i, draft->facts->facts[i])) {
      for (uint32_t last = i + draft->facts->facts[i]->swallows; i < last;) add_pops(draft, ++i, 0);
    } else {
      return false;
    }
  }
  return true;
}

// A filter must end in `endfilter` even if it always throws, and must have a handler even if it never accepts.
static void add_stub(Draft *draft, uint32_t block) {
  uint32_t origin = draft->graph->blocks[block].first;
  if (draft->facts->flow->filter_of[block]) {
    add(draft, origin, (IlOp){.opcode = OP_LDC_I4})->is_stub = true;
    add(draft, origin, (IlOp){.opcode = OP_ENDFILTER})->is_stub = true;
  } else {
    add(draft, origin, (IlOp){.opcode = OP_THROW})->is_stub = true;
  }
}

static bool keep_region(Draft *draft, const IlRegion *region) {
  const uint32_t *block_at = draft->graph->block_starting;
  DraftBlock *handler = &draft->blocks[block_at[region->handler_start]];
  if (!draft_keeps_region(draft, region)) return !handler->is_kept;
  draft->blocks[block_at[region->try_start]].opens_try = draft->blocks[block_at[region->try_start]].opens_region = true;
  handler->opens_region = true;
  if (region->kind != REGION_FILTER) return true;
  draft->blocks[block_at[region->filter_start]].opens_region = true;
  for (DraftBlock *needed = handler - 1; needed <= handler; needed++) {
    needed->is_stub |= !needed->is_kept;
    needed->is_kept = true;
  }
  return true;
}

static bool read_local_types(Draft *draft) {
  Cursor cursor = cursor_over(bytes_from(draft->graph->body.locals, 1));
  draft->local_count = il_local_count(&draft->graph->body);
  draft->local_types = ARENA_UNSET(draft->arena, Bytes, draft->local_count);
  cursor_compressed(&cursor);
  for (uint32_t i = 0; i < draft->local_count; i++) draft->local_types[i] = signature_type(&cursor);
  return !cursor.failed || !draft->local_count;
}

const char *draft_build(Draft *draft, const ConstantFacts *facts, ModulePlan *plan, Arena *arena) {
  const IlFlowgraph *graph = facts->graph;
  *draft = (Draft){.facts = facts, .graph = graph, .plan = plan, .arena = arena};
  draft->steps = ARENA_UNSET(arena, Step, (size_t)STEPS_PER_INSTRUCTION * graph->instruction_count);
  draft->blocks = ARENA_NEW(arena, DraftBlock, graph->block_count);
  draft->removed = ARENA_UNSET(arena, RemovedCall, graph->token_count);
  if (!read_local_types(draft)) return "its local signature is malformed";
  for (uint32_t block = 0; block < graph->block_count; block++)
    draft->blocks[block].is_kept = dataflow_reached(facts->flow, block);
  for (uint32_t i = 0; i < graph->body.region_count; i++)
    if (!keep_region(draft, &graph->body.regions[i])) return "a branch leads into the middle of a try block";
  for (uint32_t block = 0; block < graph->block_count; block++) {
    draft->blocks[block].first = draft->step_count;
    if (draft->blocks[block].is_stub)
      add_stub(draft, block);
    else if (draft->blocks[block].is_kept && !add_block(draft, block))
      return "a string would take the #US heap past its limit of 16 MiB";
    draft->blocks[block].end = draft->step_count;
  }
  return NULL;
}
