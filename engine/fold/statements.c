// Where the code for a call's operands starts.
#include "fold/prune.h"

#include "metadata/lookup.h"

// An interpolated string and a `params` span are built in a local, before anything is on the stack.
static bool is_builder(const Draft *draft, int64_t local) {
  const char *name = module_type_name(draft->plan->module, signature_head(draft->local_types[local])).name;
  return strstr(name, "InterpolatedStringHandler") || strstr(name, "InlineArray");
}

// The nearest `ldloca` at or before this one whose address goes to what starts the local anew.
static uint32_t builder_start(const Webs *webs, uint32_t use) {
  const Draft *draft = webs->draft;
  for (uint32_t index = use + 1; index--;) {
    const Step *step = &draft->steps[index];
    if (step->is_deleted || step->op.opcode != OP_LDLOCA || step->op.operand != draft->steps[use].op.operand) continue;
    uint32_t taker = web_only_taker(web_made(webs, index, 0));
    const IlOp *op = taker == NO_STEP ? NULL : &draft->steps[taker].op;
    if (op &&
        (op->opcode == OP_INITOBJ ||
         (op->opcode == OP_CALL && strcmp(module_member_name(draft->plan->module, (Token)op->operand), ".ctor") == 0)))
      return index;
  }
  return use;
}

StepRange statements_find_operands(const Webs *webs, uint32_t call) {
  const Draft *draft = webs->draft;
  uint32_t first = call;
  for (uint32_t index = call + 1; index-- > first;) {
    const Step *step = &draft->steps[index];
    bool lends_copy = step->op.opcode == OP_DUP && web_made(webs, index, 0)->last_taker > call;
    if (step->is_deleted || lends_copy) continue;
    for (uint32_t i = 0; i < step->pops; i++)
      if (web_taken(webs, index, i)->first_maker < first) first = web_taken(webs, index, i)->first_maker;
    if (index == first && step->op.opcode == OP_LDLOCA && is_builder(draft, step->op.operand))
      first = builder_start(webs, index);
  }
  return (StepRange){first, call};
}

// An `await` leaves, and is entered again from outside. So are the arms of a switch expression, each a statement to a
// PDB.
static bool is_self_contained(const IlFlowgraph *graph, uint32_t first, uint32_t last) {
  for (uint32_t block = first; block <= last; block++) {
    Opcode end = il_block_last(graph, block)->opcode;
    if (block < last && (end == OP_LEAVE || (opcode_infos[end].flow == FLOW_EXIT && end != OP_THROW))) return false;
    for (uint32_t i = 0; block > first && i < graph->blocks[block].predecessor_count; i++)
      if (graph->blocks[block].predecessors[i] < first || graph->blocks[block].predecessors[i] > last) return false;
  }
  return true;
}

static bool ends_statement(const IlFlowgraph *graph, uint32_t call, const Fact *fact) {
  for (uint32_t i = call + fact->swallows + 1;
       i < graph->instruction_count && graph->instructions[i].offset < fact->statement->end; i++) {
    Opcode opcode = graph->instructions[i].opcode;
    if (fact->gives_task || opcode_infos[opcode].flow > FLOW_BRANCH) return true;
    if (opcode != OP_NOP) return false;
  }
  return true;
}

// In `a ? B() : C()` and `a?.B()`, only the call's own arm is its statement.
static uint32_t own_arm_start(const IlFlowgraph *graph, uint32_t start, uint32_t last) {
  for (uint32_t block = il_flowgraph_block_at(graph, start); block < last; block++)
    for (uint32_t i = 0; i < graph->blocks[block].successor_count; i++)
      if (graph->blocks[block].successors[i] > last) start = graph->blocks[block + 1].offset;
  return start;
}

uint32_t statements_first_step(const Draft *draft, uint32_t call, uint32_t offset) {
  while (call && draft->graph->instructions[draft->steps[call - 1].origin].offset >= offset) call--;
  return call;
}

bool statements_find(const Webs *webs, const RemovedCall *call, StepRange operands, StepRange *statement) {
  const Draft *draft = webs->draft;
  const IlFlowgraph *graph = draft->graph;
  const Fact *fact = draft->facts->facts[call->origin];
  if (!fact->statement || !ends_statement(graph, call->origin, fact)) return false;
  uint32_t last = il_flowgraph_block_at(graph, graph->instructions[call->origin].offset);
  uint32_t start = own_arm_start(graph, fact->statement->start, last);
  *statement = (StepRange){statements_first_step(draft, call->step, start), call->step};
  if (fact->statement->has_hidden_part && statement->first < operands.first) return false;
  return is_self_contained(graph, il_flowgraph_block_at(graph, start), last);
}

static bool names_local(const Step *step, int64_t local) {
  return !step->is_deleted && step->op.opcode >= OP_LDLOC && step->op.opcode <= OP_STLOC && step->op.operand == local;
}

// The compiler starts a temporary of its own anew before it reads it again.
static bool is_read_next(const Draft *draft, uint32_t from, int64_t local) {
  const Step *step = draft->steps + from, *end = draft->steps + draft->step_count;
  while (step < end && !names_local(step, local)) step++;
  return step + 1 < end && step->op.opcode != OP_STLOC && step[1].op.opcode != OP_INITOBJ && !is_builder(draft, local);
}

bool statements_declares_local(const Webs *webs, StepRange statement) {
  const Draft *draft = webs->draft;
  for (uint32_t index = statement.first; index < statement.call; index++) {
    const IlOp *op = &draft->steps[index].op;
    if (op->opcode != OP_STLOC && op->opcode != OP_LDLOCA) continue;
    uint32_t first = 0;
    while (first < index && !names_local(&draft->steps[first], op->operand)) first++;
    if (first == index && is_read_next(draft, statement.call, op->operand)) return true;
  }
  return false;
}
