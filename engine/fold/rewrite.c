// Gives one method its folded body, and reports what changed it.
#include "fold/pass.h"

#include "fold/prune.h"

typedef struct {
  Findings *findings;
  Item method;
  uint32_t first; // the method's first entry among the worker's changes
} Tally;

static FoldChange *change_for(Tally *tally, Cause cause) {
  for (uint32_t i = tally->first; i < tally->findings->changes.count; i++)
    if (tally->findings->changes.items[i].cause == cause) return &tally->findings->changes.items[i];
  VECTOR_PUSH(tally->findings->changes, (FoldChange){.method = tally->method, .cause = cause});
  return &tally->findings->changes.items[tally->findings->changes.count - 1];
}

// A branch on a literal that follows a rule's branch was nearly always led there by it, as in a Debug build's `&&`.
// A dead block is put down to the branch that passes it by.
static void tally_blocks(Tally *tally, const ConstantFacts *facts) {
  const IlFlowgraph *graph = facts->graph;
  Cause recent = 0;
  for (uint32_t index = 0; index < graph->block_count; index++) {
    const IlBlock *block = &graph->blocks[index];
    if (dataflow_reached(facts->flow, index)) {
      if (facts->decisions[index].target == UNDECIDED && !facts->decisions[index].cause) continue;
      if (facts->decisions[index].cause) recent = facts->decisions[index].cause;
      change_for(tally, recent)->branches += facts->decisions[index].target != UNDECIDED;
      continue;
    }
    Cause cause = recent;
    for (uint32_t i = 0; i < block->predecessor_count; i++)
      if (facts->decisions[block->predecessors[i]].cause) cause = facts->decisions[block->predecessors[i]].cause;
    change_for(tally, cause)->blocks++;
  }
}

static void note_kept_effects(Tally *tally, const Draft *draft) {
  for (const RemovedCall *call = draft->removed; call < draft->removed + draft->removed_count; call++) {
    const Fact *fact = draft->facts->facts[call->origin];
    if (!call->effect || !fact->is_removal) continue;
    FoldNote note = {NOTE_EFFECT_KEPT, tally->method, draft->graph->instructions[call->origin].offset,
                     fact->value.cause, .effect = *call->effect};
    VECTOR_PUSH(tally->findings->notes, note);
  }
}

// Gives whether a call or store is reason enough to change the method.
static bool tally_calls(const FoldPass *pass, Tally *tally, const ConstantFacts *facts, bool counts) {
  const IlFlowgraph *graph = facts->graph;
  bool changes = false;
  for (uint32_t block = 0; block < graph->block_count; block++) {
    for (uint32_t i = graph->blocks[block].first; dataflow_reached(facts->flow, block) && i < graph->blocks[block].end;
         i++) {
      const Fact *fact = facts->facts[i];
      if (!fact) continue;
      if (!counts && fact->obstacle)
        VECTOR_PUSH(tally->findings->notes, (FoldNote){NOTE_CALL_LEFT, tally->method, graph->instructions[i].offset,
                                                       fact->value.cause, .reason = fact->obstacle});
      if (!draft_replaces(graph, i, fact)) continue;
      changes |= fact->is_ruled || fact->must_change || pass->options.inline_constants;
      if (counts && !fact->is_awaited) change_for(tally, fact->value.cause)->calls++;
    }
  }
  return changes;
}

static Cause prologue_cause(const ModuleFold *state, Token method) {
  const Module *module = state->plan->module;
  FOR_EACH (known, state->fields)
    if (known->kind != FIELD_ASSUMED && module_owner(module, known->field) == module_owner(module, method))
      return known->value.cause;
  return 0;
}

// Gives why the method stays as it is, though it could have changed.
static const char *rewrite(const Inference *inference, Tally *tally, const ConstantFacts *facts) {
  const FoldPass *pass = inference->pass;
  Arena *arena = inference->arena;
  const ModuleFold *state = &pass->modules[tally->method.module->index];
  IlOp *prologue;
  uint32_t prologue_count = substitutions_prologue(state, tally->method.token, arena, &prologue);
  if (!tally_calls(pass, tally, facts, false) && !facts->decides && !prologue_count) return NULL;
  Draft draft;
  const char *obstacle = draft_build(&draft, facts, state->plan, arena);
  if (obstacle) return obstacle;
  if (draft.removed_count) draft_prune(&draft, &pass->effects);
  note_kept_effects(tally, &draft);
  draft_tidy(&draft);
  IlBody body = draft_encode(&draft, prologue, prologue_count);
  body.rests_on_rule = inference->rests_on_rule || prologue_count;
  il_body_install(state->plan, tally->method.token, &body);
  tally_blocks(tally, facts);
  tally_calls(pass, tally, facts, true);
  if (prologue_count) change_for(tally, prologue_cause(state, tally->method.token));
  FoldChange *first = tally->findings->changes.count > tally->first ? &tally->findings->changes.items[tally->first]
                                                                    : change_for(tally, 0);
  first->old_size = (uint32_t)facts->graph->body.code.size;
  first->new_size = (uint32_t)body.code.size;
  return NULL;
}

bool fold_can_rewrite(FoldPass *pass, Item method, Worker *worker) {
  const ModuleFold *state = &pass->modules[method.module->index];
  if (!state->is_rewritten || !(state->methods[token_row(method.token)].flags & METHOD_WANTED)) return false;
  Inference inference = inference_start(pass, method, worker, false);
  IlFlowgraph graph;
  ConstantFacts facts;
  Draft draft;
  Error error = {0};
  bool can = il_flowgraph_read(method, &worker->scratch, &graph, &error) &&
             constants_solve(&graph, NULL, &inference.oracle, &worker->scratch, &facts) &&
             !draft_build(&draft, &facts, state->plan, &worker->scratch);
  error_clear(&error);
  return can;
}

void fold_rewrite(FoldPass *pass, Item method, Worker *worker) {
  const ModuleFold *state = &pass->modules[method.module->index];
  bool is_again = pass->never_instantiated != NULL;
  if (!state->is_rewritten ||
      !(state->methods[token_row(method.token)].flags & (is_again ? METHOD_WANTED : METHOD_CHANGES)))
    return;
  Inference inference = inference_start(pass, method, worker, false);
  Tally tally = {inference.findings, method, inference.findings->changes.count};
  uint32_t note_count = tally.findings->notes.count;
  IlFlowgraph graph;
  ConstantFacts facts;
  Error error = {0};
  if (!il_flowgraph_read(method, &worker->scratch, &graph, &error)) {
    fold_note_error(pass, method, worker, &error);
    return;
  }
  bool solved = constants_solve(&graph, NULL, &inference.oracle, &worker->scratch, &facts);
  const char *obstacle = solved ? rewrite(&inference, &tally, &facts) : facts.flow->failure;
  if (obstacle)
    VECTOR_PUSH(tally.findings->notes,
                (FoldNote){NOTE_METHOD_KEPT, method, facts.flow->failure_offset, .reason = obstacle});
  if (!is_again) return;
  tally.findings->changes.count = tally.first; // the first rewrite has reported it
  tally.findings->notes.count = note_count;
}
