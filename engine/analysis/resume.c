#include "analysis/resume.h"

#include "metadata/resolve.h"

// Roslyn's states for "running", "finished" and "not started", which the method that makes the machine may pass.
enum { FIRST_FIXED_STATE = -3, LAST_FIXED_STATE = -1 };

bool resume_is_state_field(const ResumeStates *states, Module *module, Token field) {
  return states->field && item_equal(resolve_member(module, field), (Item){module, states->field});
}

// `ldc; stfld`, or `ldc; dup; stloc; stfld` where a local caches the state.
static const IlInstruction *stored_constant(const IlFlowgraph *graph, uint32_t store) {
  const IlInstruction *at = &graph->instructions[store];
  if (store >= 3 && at[-1].opcode == OP_STLOC && at[-2].opcode == OP_DUP) at -= 2;
  return at > graph->instructions && at[-1].opcode == OP_LDC_I4 ? at - 1 : NULL;
}

static bool *slot_of(const ResumeStates *states, int64_t state) {
  return state >= states->lowest && state - states->lowest < states->count ? &states->unreached[state - states->lowest]
                                                                           : NULL;
}

// An iterator's other methods store states too, as they leave try blocks.
static void reach_from_siblings(ResumeStates *states, Item move_next, Arena *arena) {
  Module *module = move_next.module;
  FOR_EACH_ROW (method, module_members(module, TYPEDEF_METHODS, module_owner(module, move_next.token))) {
    if (method == move_next.token || !il_has_body(module, method)) continue;
    IlFlowgraph graph = {0};
    Error error = {0};
    if (!il_flowgraph_read((Item){module, method}, arena, &graph, &error)) resume_reach(states, NULL);
    for (uint32_t i = 0; !error_failed(&error) && i < graph.instruction_count; i++) {
      const IlInstruction *instruction = &graph.instructions[i];
      if (instruction->opcode != OP_STFLD || !resume_is_state_field(states, module, (Token)instruction->operand))
        continue;
      const IlInstruction *constant = stored_constant(&graph, i);
      if (constant || strcmp(module_member_name(module, method), ".ctor") != 0)
        resume_reach(states, constant ? &constant->operand : NULL);
    }
    error_clear(&error);
  }
}

ResumeStates resume_states_of(const IlFlowgraph *graph, Arena *arena) {
  Module *module = graph->method.module;
  if (strcmp(module_member_name(module, graph->method.token), "MoveNext") != 0) return (ResumeStates){0};
  Token type = module_owner(module, graph->method.token);
  ResumeStates states = {.field = module_first_member(module, type, TABLE_FIELD, "<>1__state")};
  if (!states.field) return states;
  states.lowest = -(int32_t)graph->block_count;
  states.count = 2 * graph->block_count;
  states.unreached = ARENA_NEW(arena, bool, states.count);
  for (uint32_t i = 0; i < graph->instruction_count; i++) {
    const IlInstruction *instruction = &graph->instructions[i];
    if (instruction->opcode != OP_STFLD || !resume_is_state_field(&states, module, (Token)instruction->operand))
      continue;
    const IlInstruction *constant = stored_constant(graph, i);
    bool *slot = constant ? slot_of(&states, constant->operand) : NULL;
    if (slot) *slot = true;
  }
  bool is_async = module_first_member(module, type, TABLE_FIELD, "<>t__builder");
  for (int64_t state = FIRST_FIXED_STATE; state <= (is_async ? LAST_FIXED_STATE : 0); state++)
    resume_reach(&states, &state);
  reach_from_siblings(&states, graph->method, arena);
  return states;
}

bool resume_rules_out(const ResumeStates *states, int64_t first, int64_t last) {
  for (int64_t state = first; state <= last; state++)
    if (!slot_of(states, state) || !*slot_of(states, state)) return false;
  return true;
}

bool resume_reach(ResumeStates *states, const int64_t *state) {
  if (!state) {
    bool news = states->count != 0;
    states->count = 0;
    return news;
  }
  bool *slot = slot_of(states, *state), news = slot && *slot;
  if (news) *slot = false;
  return news;
}
