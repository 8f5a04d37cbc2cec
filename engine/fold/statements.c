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

bool statements_find(const Draft *draft, const RemovedCall *call, StepRange *statement) {
  const IlFlowgraph *graph = draft->graph;
  uint32_t origin = call->origin, end = graph->instructions[origin].offset;
  uint32_t start = draft->facts->facts[origin]->statement - 1;
  if (start >= end) return false;
  *statement = (StepRange){call->step, call->step};
  while (statement->first && graph->instructions[draft->steps[statement->first - 1].origin].offset >= start)
    statement->first--;
  return is_self_contained(graph, il_flowgraph_block_at(graph, start), il_flowgraph_block_at(graph, end));
}
