#include "analysis/dataflow.h"

#include "base/bitset.h"
#include "metadata/signature.h"
#include "metadata/tasks.h"

// Every block holds a copy of the carried variables. Past these budgets the rest are followed without regard to order,
// which keeps a huge method's cost in proportion to its size.
enum { ALWAYS_CARRIED = 32, CARRIED_CELLS = 1 << 18, CELL_LIMIT = 1 << 28 };

static bool fail(Dataflow *flow, uint32_t offset, const char *cause) {
  if (flow->failure) return false;
  flow->failure = cause;
  flow->failure_offset = offset;
  return false;
}

// Regions are listed inner first, so painting them from the last gives each block its innermost try.
static bool index_regions(Dataflow *flow, bool *runs_out_of_order) {
  const IlFlowgraph *graph = flow->graph;
  const uint32_t *block_at = graph->block_starting;
  uint32_t count = graph->body.region_count;
  size_t painted = 0;
  flow->innermost_try = ARENA_NEW(flow->arena, uint32_t, graph->block_count);
  flow->filter_of = ARENA_NEW(flow->arena, uint32_t, graph->block_count);
  flow->next_try = ARENA_NEW(flow->arena, uint32_t, count);
  for (uint32_t index = count; index--;) {
    const IlRegion *region = &graph->body.regions[index];
    uint32_t first = block_at[region->try_start], handler = block_at[region->handler_start];
    flow->next_try[index] = flow->innermost_try[first];
    for (uint32_t block = first; block < block_at[region->try_end]; block++, painted++) {
      if (flow->innermost_try[block] != flow->next_try[index])
        return fail(flow, region->try_start, "its exception regions do not nest");
      flow->innermost_try[block] = index + 1;
    }
    if (region->kind == REGION_FILTER) flow->filter_of[handler - 1] = index + 1;
    uint32_t start = region->kind == REGION_FILTER ? block_at[region->filter_start] : handler;
    uint32_t end = region->kind >= REGION_FINALLY ? block_at[region->handler_end] : handler;
    for (uint32_t block = start; block < end; block++, painted++) runs_out_of_order[block] = true;
    if (painted > (size_t)2 * IL_REGION_NESTING_LIMIT * graph->block_count)
      return fail(flow, region->try_start, "its exception regions nest more than 1,024 deep");
  }
  return true;
}

// No edge leads on from a filter, finally or fault block, so what they store may be seen anywhere.
static bool survey_variables(Dataflow *flow, const bool *runs_out_of_order) {
  const IlFlowgraph *graph = flow->graph;
  for (uint32_t block = 0; block < graph->block_count; block++) {
    flow->run++;
    for (uint32_t i = graph->blocks[block].first; i < graph->blocks[block].end; i++) {
      const IlInstruction *instruction = &graph->instructions[i];
      Opcode opcode = instruction->opcode;
      if (opcode < OP_LDARG || opcode > OP_STLOC) continue;
      uint32_t index = dataflow_variable(flow, instruction);
      if (index >= (opcode < OP_LDLOC ? flow->argument_count : flow->variable_count))
        return fail(flow, instruction->offset, "an instruction names a variable that does not exist");
      Variable *variable = &flow->variables[index];
      if (opcode == OP_LDARG || opcode == OP_LDLOC) {
        variable->crosses_blocks |= variable->stored_in_run != flow->run;
        continue;
      }
      variable->is_stored = true;
      variable->stores_are_ambient |= runs_out_of_order && runs_out_of_order[block];
      if (opcode == OP_STARG || opcode == OP_STLOC)
        variable->stored_in_run = flow->run;
      else
        variable->is_addressed = variable->crosses_blocks = true;
    }
  }
  return true;
}

static bool is_opaque(const Dataflow *flow, const Variable *variable) {
  return variable->is_addressed && !flow->domain->follows_addresses;
}

static void choose_carried(Dataflow *flow) {
  uint32_t budget = ALWAYS_CARRIED + CARRIED_CELLS / flow->graph->block_count;
  flow->carried = ARENA_UNSET(flow->arena, uint32_t, flow->variable_count);
  for (uint32_t index = 0; index < flow->variable_count; index++) {
    Variable *variable = &flow->variables[index];
    if (is_opaque(flow, variable) || !variable->crosses_blocks) continue;
    variable->value = flow->domain->initial(flow, index);
    if (!variable->is_stored) continue;
    if (flow->carried_count < budget) {
      flow->carried[flow->carried_count++] = index;
      variable->carried_as = flow->carried_count;
    } else {
      variable->ambient = variable->value;
      variable->has_ambient = variable->stores_are_ambient = true;
    }
  }
}

void dataflow_revisit(Dataflow *flow, uint32_t block) {
  if (!flow->entries[block]) return;
  bitset_add(flow->pending, block);
  if (block < flow->first_pending) flow->first_pending = block;
}

static void merge(Dataflow *flow, uint32_t block, Value *known, Value arriving) {
  if (*known == arriving) return;
  Value joined = flow->domain->join(flow, *known, arriving);
  if (joined == *known) return;
  *known = joined;
  dataflow_revisit(flow, block);
}

static void enter(Dataflow *flow, uint32_t block, const Value *stack, uint32_t depth) {
  Value *entry = flow->entries[block];
  uint32_t count = flow->carried_count, offset = flow->graph->blocks[block].offset;
  if (entry && flow->depths[block] != depth) {
    fail(flow, offset, "paths meet with stacks of different depths");
  } else if (entry) {
    for (uint32_t i = 0; i < count; i++) merge(flow, block, &entry[i], flow->variables[flow->carried[i]].value);
    for (uint32_t i = 0; i < depth; i++) merge(flow, block, &entry[count + i], stack[i]);
  } else if ((flow->cells += count + depth) > CELL_LIMIT) {
    fail(flow, offset, "it is too large to analyse");
  } else {
    entry = flow->entries[block] = ARENA_UNSET(flow->arena, Value, count + depth);
    for (uint32_t i = 0; i < count; i++) entry[i] = flow->variables[flow->carried[i]].value;
    for (uint32_t i = 0; i < depth; i++) entry[count + i] = stack[i];
    flow->depths[block] = depth;
    dataflow_revisit(flow, block);
  }
}

void dataflow_follow(Dataflow *flow, uint32_t block) { enter(flow, block, flow->stack, flow->depth); }

uint32_t dataflow_filtered_handler(const Dataflow *flow) { return flow->block + 1; }

// Any instruction may throw, so handlers see the variables as they are at each point of their try.
static void enter_handlers(Dataflow *flow) {
  static const Value exception = VALUE_UNKNOWN;
  if (!flow->innermost_try) return;
  for (uint32_t index = flow->innermost_try[flow->block]; index; index = flow->next_try[index - 1]) {
    const IlRegion *region = &flow->graph->body.regions[index - 1];
    uint32_t start = region->kind == REGION_FILTER ? region->filter_start : region->handler_start;
    enter(flow, flow->graph->block_starting[start], &exception, region->kind < REGION_FINALLY);
  }
}

Value dataflow_load(Dataflow *flow, uint32_t index) {
  const Variable *variable = &flow->variables[index];
  if (!variable->has_ambient || variable->stored_in_run == flow->run) return variable->value;
  return variable->carried_as ? flow->domain->join(flow, variable->value, variable->ambient) : variable->ambient;
}

void dataflow_assign(Dataflow *flow, uint32_t index, Value value) {
  Variable *variable = &flow->variables[index];
  if (is_opaque(flow, variable)) return;
  if (flow->domain->store) value = flow->domain->store(flow, index, value);
  variable->value = value;
  variable->stored_in_run = flow->run;
  if (variable->carried_as) enter_handlers(flow);
  if (!variable->stores_are_ambient || !variable->crosses_blocks) return;
  Value ambient = variable->has_ambient ? flow->domain->join(flow, variable->ambient, value) : value;
  flow->ambient_changed |= !variable->has_ambient || ambient != variable->ambient;
  variable->ambient = ambient;
  variable->has_ambient = true;
}

static bool effect_of(const Dataflow *flow, const IlInstruction *instruction, StackEffect *effect) {
  const OpcodeInfo *info = &opcode_infos[instruction->opcode];
  *effect = (StackEffect){info->pops, info->pushes};
  if (info->pops != VARIES) return true;
  if (instruction->opcode == OP_RET) {
    effect->pops = flow->returns_value;
    return true;
  }
  return il_call_effect(flow->graph->method.module, instruction, effect);
}

static void leave_block(Dataflow *flow, const IlInstruction *last, const Value *operands) {
  const IlBlock *block = &flow->graph->blocks[flow->block];
  bool ends_filter = last->opcode == OP_ENDFILTER;
  if (opcode_falls_through(last->opcode) && flow->block + 1 == flow->graph->block_count) {
    fail(flow, last->offset, "its last instruction falls through");
    return;
  }
  if (ends_filter && (!flow->filter_of || !flow->filter_of[flow->block] || flow->depth)) {
    fail(flow, last->offset, "an endfilter does not end a filter");
    return;
  }
  Value held[2] = {operands[0], operands[1]};
  if (last->opcode == OP_LEAVE) flow->depth = 0;
  if (ends_filter) flow->stack[flow->depth++] = VALUE_UNKNOWN;
  bool chooses = ends_filter || opcode_infos[last->opcode].flow == FLOW_BRANCH;
  if (chooses && flow->domain->branch && flow->domain->branch(flow, last, held)) return;
  if (ends_filter) dataflow_follow(flow, dataflow_filtered_handler(flow));
  for (uint32_t i = 0; i < block->successor_count; i++) dataflow_follow(flow, block->successors[i]);
}

static bool run_instruction(Dataflow *flow, const IlInstruction *instruction) {
  StackEffect effect;
  if (!effect_of(flow, instruction, &effect)) return fail(flow, instruction->offset, "a call's signature is malformed");
  if (effect.pops > flow->depth || flow->depth - effect.pops + effect.pushes > flow->graph->body.max_stack)
    return fail(flow, instruction->offset, "the stack underflows, or passes its stated size");
  flow->depth -= effect.pops;
  flow->instruction = instruction;
  Value *top = flow->stack + flow->depth;
  switch (instruction->opcode) {
  case OP_LDARG:
  case OP_LDLOC:
    *top = dataflow_load(flow, dataflow_variable(flow, instruction));
    if (flow->domain->load) *top = flow->domain->load(flow, dataflow_variable(flow, instruction), *top);
    break;
  case OP_STARG:
  case OP_STLOC: dataflow_assign(flow, dataflow_variable(flow, instruction), *top); break;
  case OP_DUP: top[1] = top[0]; break;
  case OP_POP:
  case OP_NOP:
  case OP_ENDFILTER: break;
  default:
    if (opcode_has_target(instruction->opcode) || instruction->opcode == OP_SWITCH) break;
    Value pushed = flow->domain->step(flow, instruction, top, effect.pops);
    if (effect.pushes) *top = pushed;
  }
  flow->depth += effect.pushes;
  return true;
}

static void run_block(Dataflow *flow, uint32_t index) {
  const IlBlock *block = &flow->graph->blocks[index];
  const Value *entry = flow->entries[index];
  flow->block = index;
  flow->run++;
  flow->depth = flow->depths[index];
  for (uint32_t i = 0; i < flow->carried_count; i++) flow->variables[flow->carried[i]].value = entry[i];
  for (uint32_t i = 0; i < flow->depth; i++) flow->stack[i] = entry[flow->carried_count + i];
  enter_handlers(flow);
  for (uint32_t i = block->first; i < block->end; i++)
    if (!run_instruction(flow, &flow->graph->instructions[i])) return;
  leave_block(flow, il_block_last(flow->graph, index), flow->stack + flow->depth);
}

static bool prepare(Dataflow *flow) {
  const IlFlowgraph *graph = flow->graph;
  Cursor signature = cursor_over(signature_of(graph->method.module, graph->method.token));
  MethodHeader header = signature_method_header(&signature);
  Element result = signature_peek(&signature);
  flow->returns_value = task_is_made_by_runtime(graph->method.module, graph->method.token)
                            ? result == ELEMENT_GENERICINST
                            : result != ELEMENT_VOID;
  flow->argument_count = header.parameter_count + signature_implies_this(header.convention);
  flow->variable_count = flow->argument_count + il_local_count(&graph->body);
  uint32_t own_count = flow->domain->count_own ? flow->domain->count_own(flow) : 0;
  flow->variables = ARENA_NEW(flow->arena, Variable, flow->variable_count + own_count);
  flow->entries = ARENA_NEW(flow->arena, Value *, graph->block_count);
  flow->depths = ARENA_NEW(flow->arena, uint32_t, graph->block_count);
  flow->pending = ARENA_NEW(flow->arena, uint64_t, BITSET_WORDS(graph->block_count));
  flow->stack = ARENA_NEW(flow->arena, Value, graph->body.max_stack + 3);
  if (signature.failed || !graph->block_count) return fail(flow, 0, "its signature is malformed, or its body is empty");
  bool *runs_out_of_order = graph->body.region_count ? ARENA_NEW(flow->arena, bool, graph->block_count) : NULL;
  if ((runs_out_of_order && !index_regions(flow, runs_out_of_order)) || !survey_variables(flow, runs_out_of_order))
    return false;
  for (; own_count; own_count--)
    flow->variables[flow->variable_count++] = (Variable){.is_stored = true, .crosses_blocks = true};
  if (!flow->domain->goes_straight_down) choose_carried(flow);
  return true;
}

// A block that no earlier one leads to starts with an empty stack (ECMA-335 III.1.7.5).
static bool go_straight_down(Dataflow *flow) {
  for (uint32_t block = 0; block < flow->graph->block_count && !flow->failure; block++) {
    if (!flow->entries[block]) enter(flow, block, flow->stack, 0);
    if (flow->entries[block]) run_block(flow, block);
  }
  return !flow->failure;
}

bool dataflow_solve(Dataflow *flow, const IlFlowgraph *graph, const Domain *domain, Arena *arena) {
  *flow = (Dataflow){.graph = graph, .domain = domain, .arena = arena};
  if (!prepare(flow)) return false;
  if (domain->goes_straight_down) return go_straight_down(flow);
  dataflow_follow(flow, 0);
  // Sweeping forward, and only then going back for loops, keeps many small loops from each restarting the whole walk.
  for (uint32_t count = graph->block_count; flow->first_pending < count && !flow->failure;) {
    uint32_t block = flow->first_pending;
    for (; (block = (uint32_t)bitset_next(flow->pending, block, count)) < count && !flow->failure; block++) {
      bitset_remove(flow->pending, block);
      if (flow->first_pending >= block) flow->first_pending = count;
      run_block(flow, block);
      if (flow->first_pending > block) flow->first_pending = count;
    }
    for (block = 0; flow->ambient_changed && block < count; block++) dataflow_revisit(flow, block);
    flow->ambient_changed = false;
  }
  return !flow->failure;
}
