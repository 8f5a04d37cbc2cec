// The rounds in which methods' results are found, and the requests that pause them.
#include "fold/pass.h"

#include "analysis/screen.h"
#include "base/sort.h"
#include "fold/draft.h"
#include "metadata/attribute.h"

// A body this large is analysed again only once the small ones have settled, so that a long chain of callees does
// not have it analysed once for each link.
enum { LARGE_BODY = 1024, METHODS_PER_GRAIN = 16 };
// What a round finds is held until it ends, so a huge one would take memory for nothing.
enum { ROUND_LIMIT = 4096 };

typedef struct {
  Constant result;
  bool is_pure, rests_on_rule, changes, is_blocked, is_large, is_sensitive, is_settled;
} Outcome;

typedef struct {
  FoldPass *pass;
  const uint64_t *methods;
  Outcome *outcomes;
  uint32_t count;
} Round;

static MethodState *method_state(const FoldPass *pass, uint64_t key) {
  return &pass->modules[(key >> 32) - 1].methods[token_row((Token)key)];
}

static void enqueue(FoldPass *pass, uint64_t key) {
  MethodState *state = method_state(pass, key);
  if (state->flags & METHOD_QUEUED) return;
  state->flags |= METHOD_WANTED | METHOD_QUEUED;
  MethodQueue *queue = state->flags & METHOD_LARGE ? &pass->large : &pass->queue;
  VECTOR_PUSH(*queue, key);
}

bool fold_require(FoldPass *pass, Module *module) {
  ModuleFold *state = fold_module(pass, module);
  if (!module->ships || state->is_ready) return true;
  if (!state->is_requested) VECTOR_PUSH(pass->requested_modules, module);
  state->is_requested = true;
  return false;
}

void fold_want(FoldPass *pass, Item method) {
  const MethodState *state = &pass->modules[method.module->index].methods[token_row(method.token)];
  if (state->flags & METHOD_WANTED || !il_has_body(method.module, method.token)) return;
  const KnownMethod *known = fold_known_method(pass, method);
  if (!known || known->kind == KNOWN_ASK || known->kind == KNOWN_TAG) enqueue(pass, item_key(method));
}

static bool needs_rewrite(const FoldPass *pass, const ConstantFacts *facts) {
  if (facts->decides) return true;
  for (uint32_t i = 0; i < facts->graph->instruction_count; i++) {
    const Fact *fact = facts->facts[i];
    if (fact && (fact->is_ruled || (pass->options.inline_constants && draft_replaces(facts->graph, i, fact))))
      return true;
  }
  return false;
}

static bool solve(Inference *inference, const IlBody *body, Outcome *outcome, Error *error) {
  Item method = inference->root;
  IlFlowgraph graph;
  ConstantFacts facts;
  if (!il_flowgraph_build(method, body, inference->arena, &graph, error)) return false;
  outcome->changes |= !constants_solve(&graph, NULL, &inference->oracle, inference->arena, &facts) ||
                      needs_rewrite(inference->pass, &facts);
  if (facts.result.kind && infer_is_candidate(inference->pass, method) && !attribute_marks_intrinsic(method)) {
    outcome->result = facts.result;
    outcome->is_pure = facts.is_pure;
    outcome->rests_on_rule = inference->rests_on_rule;
  }
  return true;
}

static bool screen_and_solve(Inference *inference, Outcome *outcome, Error *error) {
  Item method = inference->root;
  IlBody body;
  IlOp *prologue;
  if (!il_body_read(method.module, method.token, inference->arena, &body, error)) return false;
  outcome->is_large = body.code.size > LARGE_BODY;
  outcome->changes = substitutions_prologue(&inference->pass->modules[method.module->index], method.token,
                                            inference->arena, &prologue);
  // What constant arguments would not show, unknown ones can't.
  uint32_t at_best = infer_screen_with_constants(inference, &body);
  outcome->is_sensitive = at_best != NOT_SCREENED && at_best & SCREEN_RESULT;
  if (!at_best) return true;
  uint32_t dependencies = inference->findings->dependencies.count,
           findings = screen_body(method, &body, 0, &inference->oracle);
  bool may_change = findings & SCREEN_BRANCH ||
                    (findings & SCREEN_FACT && (inference->saw_rule || inference->pass->options.inline_constants));
  if (inference->is_blocked ||
      !(may_change || (findings & SCREEN_RESULT && infer_is_candidate(inference->pass, method))))
    return true;
  inference->findings->dependencies.count = dependencies; // solving finds those of the code that can run
  return solve(inference, &body, outcome, error);
}

static void work_alongside(void *context, const atomic_bool *should_pause) {
  FoldPass *pass = ((const Round *)context)->pass;
  if (pass->alongside(pass->hook_context, should_pause)) pass->alongside = NULL;
}

static void analyse(void *context, uint32_t index, Worker *worker) {
  const Round *round = context;
  Item method = program_item(round->pass->plan->program, round->methods[index]);
  Inference inference = inference_start(round->pass, method, worker, true);
  Outcome outcome = {0};
  Error error = {0};
  uint32_t dependencies = inference.findings->dependencies.count;
  if (!screen_and_solve(&inference, &outcome, &error)) fold_note_error(round->pass, method, worker, &error);
  outcome.is_blocked = inference.is_blocked;
  outcome.is_settled = !inference.is_blocked && inference.findings->dependencies.count == dependencies;
  round->outcomes[index] = outcome;
}

static void record_dependencies(FoldPass *pass, Findings *findings) {
  FOR_EACH (dependency, findings->dependencies) {
    bool passes_constants = dependency->callee & PASSES_CONSTANTS;
    dependency->callee &= ~PASSES_CONSTANTS;
    MethodState *callee = method_state(pass, dependency->callee);
    uint32_t last = callee->first_waiter;
    if (last && pass->waiters.items[last - 1].method == dependency->method) {
      pass->waiters.items[last - 1].passes_constants |= passes_constants;
      continue;
    }
    VECTOR_PUSH(pass->waiters, (Waiter){dependency->method, callee->first_waiter, passes_constants});
    callee->first_waiter = pass->waiters.count;
    if (!(callee->flags & METHOD_WANTED)) enqueue(pass, dependency->callee);
  }
  findings->dependencies.count = 0;
}

static void record_requests(FoldPass *pass, Findings *findings) {
  FOR_EACH (module, findings->modules) fold_require(pass, *module);
  FOR_EACH (question, findings->questions) {
    uint64_t *index = map_at(&pass->question_indexes, questions_key(pass, *question));
    if (*index) continue;
    VECTOR_PUSH(pass->questions, *question);
    VECTOR_PUSH(pass->requested_questions, *question);
    *index = pass->questions.count;
  }
  findings->modules.count = findings->questions.count = 0;
}

static void wake_waiters(FoldPass *pass, const MethodState *state, bool only_with_constants) {
  for (uint32_t next = state->first_waiter; next; next = pass->waiters.items[next - 1].next)
    if (!only_with_constants || pass->waiters.items[next - 1].passes_constants)
      enqueue(pass, pass->waiters.items[next - 1].method);
}

static void record_outcome(FoldPass *pass, uint64_t key, const Outcome *outcome) {
  MethodState *state = method_state(pass, key);
  state->flags = (state->flags & ~METHOD_CHANGES) | (outcome->changes ? METHOD_CHANGES : 0) |
                 (outcome->is_large ? METHOD_LARGE : 0);
  if (outcome->is_blocked) VECTOR_PUSH(pass->blocked, key);
  if (outcome->is_sensitive && !(state->flags & METHOD_SENSITIVE)) wake_waiters(pass, state, true);
  state->flags |= (outcome->is_sensitive ? METHOD_SENSITIVE : 0) | (outcome->is_settled ? METHOD_SETTLED : 0);
  if (!outcome->result.kind || outcome->is_blocked) return;
  if (!state->known) {
    VECTOR_PUSH(pass->known, (KnownMethod){.kind = KNOWN_INFERRED});
    state->known = pass->known.count;
  }
  KnownMethod *known = &pass->known.items[state->known - 1];
  if (known->kind != KNOWN_INFERRED || (known->value.kind && known->is_pure >= outcome->is_pure)) return;
  known->value = outcome->result;
  known->is_pure = outcome->is_pure;
  known->rests_on_rule |= outcome->rests_on_rule;
  wake_waiters(pass, state, false);
  state->first_waiter = 0;
}

static void run_round(FoldPass *pass, MethodQueue *queue) {
  Pool *pool = pass->plan->program->pool;
  uint32_t count = queue->count < ROUND_LIMIT ? queue->count : ROUND_LIMIT,
           grain = pool_grain(pool, count, METHODS_PER_GRAIN);
  MethodQueue batch = {memory_resize(NULL, count, sizeof(uint64_t)), count, count};
  queue->count -= count;
  memcpy(batch.items, queue->items + queue->count, count * sizeof(uint64_t));
  sort_numbers(batch.items, count, UINT64_MAX);
  Round round = {
      .pass = pass, .methods = batch.items, .count = count, .outcomes = memory_resize(NULL, count, sizeof(Outcome))};
  pool_run_beside(pool, count, grain, analyse, &round, pass->alongside ? work_alongside : NULL);
  FOR_EACH (key, batch) method_state(pass, *key)->flags &= ~METHOD_QUEUED;
  for (uint32_t worker = 0; worker < pool_size(pool); worker++) {
    record_dependencies(pass, &pass->findings[worker]);
    record_requests(pass, &pass->findings[worker]);
  }
  for (uint32_t i = 0; i < batch.count; i++) record_outcome(pass, batch.items[i], &round.outcomes[i]);
  free(round.outcomes);
  VECTOR_FREE(batch);
}

static bool take_answers(FoldPass *pass, Error *error) {
  if (!pass->is_waiting) return true;
  bool applied = true;
  FOR_EACH (module, pass->requested_modules) {
    ModuleFold *state = fold_module(pass, *module);
    applied = applied && substitutions_apply(pass, state, error);
    state->is_ready = true;
  }
  pass->is_waiting = false;
  pass->requested_modules.count = pass->requested_questions.count = 0;
  FOR_EACH (key, pass->blocked) enqueue(pass, *key);
  pass->blocked.count = 0;
  return applied;
}

static int by_file(const void *left, const void *right) {
  return COMPARE((*(Module *const *)left)->index, (*(Module *const *)right)->index);
}

static int by_call(const void *left, const void *right) {
  return questions_compare(*(Question *const *)left, *(Question *const *)right);
}

PassStatus fold_settle(FoldPass *pass, Error *error) {
  bool marker_runs_alongside = pass->alongside;
  if (!take_answers(pass, error)) {
    pass->alongside = NULL;
    return PASS_FAILED;
  }
  while (pass->queue.count || pass->large.count) run_round(pass, pass->queue.count ? &pass->queue : &pass->large);
  bool waits = pass->blocked.count || (!marker_runs_alongside && pass->requested_modules.count);
  if (waits && pass->alongside) pass->alongside(pass->hook_context, NULL);
  pass->alongside = NULL;
  if (!fold_collect_errors(pass, error)) return PASS_FAILED;
  if (!waits) return PASS_DONE;
  VECTOR_SORT(pass->requested_modules, by_file);
  VECTOR_SORT(pass->requested_questions, by_call);
  pass->is_waiting = true;
  return PASS_WAITING;
}

Requests fold_requests(FoldPass *pass) {
  return (Requests){pass->requested_modules.count, pass->requested_questions.count, pass->requested_modules.items,
                    pass->requested_questions.items};
}
