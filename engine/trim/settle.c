// The rounds in which methods' results are found, and the requests that pause them.
#include "trim/folder.h"

#include "analysis/screen.h"
#include "base/sort.h"
#include "metadata/resolve.h"
#include "trim/draft.h"
#include "trim/lookahead.h"

// A body this large is analysed again only once the small ones have settled, so that a long chain of callees does
// not have it analysed once for each link.
enum { LARGE_BODY = 1024, METHODS_PER_CLAIM = 16 };
// What a round finds is held until it ends, so a huge one would take memory for nothing.
enum { ROUND_LIMIT = 4096 };

typedef struct {
  Constant result;
  bool is_pure, changes, is_blocked, is_large, is_sensitive, is_settled;
} Outcome;

typedef struct {
  Folder *folder;
  const uint64_t *methods;
  Outcome *outcomes;
  uint32_t count;
} Round;

static MethodState *method_state(const Folder *folder, uint64_t key) {
  return &folder->modules[(key >> 32) - 1].methods[token_row((Token)key)];
}

static void enqueue(Folder *folder, uint64_t key) {
  MethodState *state = method_state(folder, key);
  if (state->flags & METHOD_QUEUED) return;
  state->flags |= METHOD_WANTED | METHOD_QUEUED;
  MethodQueue *queue = state->flags & METHOD_LARGE ? &folder->large : &folder->queue;
  VECTOR_PUSH(*queue, key);
}

bool folder_require(Folder *folder, Module *module) {
  ModuleFold *state = folder_module(folder, module);
  if (!module->ships || state->is_ready) return true;
  if (!state->is_requested) VECTOR_PUSH(folder->requested_modules, module);
  state->is_requested = true;
  return false;
}

void folder_want(Folder *folder, Item method) {
  const MethodState *state = &folder->modules[method.module->index].methods[token_row(method.token)];
  if (state->flags & METHOD_WANTED || !il_has_body(method.module, method.token)) return;
  const KnownMethod *known = folder_known_method(folder, method);
  if (!known || known->kind == KNOWN_ASK || known->kind == KNOWN_TAG) enqueue(folder, item_key(method));
}

static bool needs_rewrite(const Folder *folder, const ConstantFacts *facts) {
  if (facts->decides) return true;
  for (uint32_t i = 0; i < facts->graph->instruction_count; i++) {
    const Fact *fact = facts->facts[i];
    if (fact && (fact->is_ruled || (folder->options.inline_constants && draft_replaces(facts->graph, i, fact))))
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
                      needs_rewrite(inference->folder, &facts);
  if (facts.result.kind && infer_is_candidate(inference->folder, method) && !infer_is_intrinsic(method)) {
    outcome->result = facts.result;
    outcome->is_pure = facts.is_pure;
  }
  return true;
}

static bool screen_and_solve(Inference *inference, Outcome *outcome, Error *error) {
  Item method = inference->root;
  IlBody body;
  IlOp *prologue;
  if (!il_body_read(method.module, method.token, inference->arena, &body, error)) return false;
  outcome->is_large = body.code.size > LARGE_BODY;
  outcome->changes = substitutions_prologue(&inference->folder->modules[method.module->index], method.token,
                                            inference->arena, &prologue);
  // What constant arguments would not show, unknown ones can't.
  uint32_t at_best = infer_screen_with_constants(inference, &body);
  outcome->is_sensitive = at_best != NOT_SCREENED && at_best & SCREEN_RESULT;
  if (!at_best) return true;
  uint32_t dependencies = inference->findings->dependencies.count,
           findings = screen_body(method, &body, 0, &inference->oracle);
  bool may_change = findings & SCREEN_BRANCH ||
                    (findings & SCREEN_FACT && (inference->saw_rule || inference->folder->options.inline_constants));
  if (inference->is_blocked ||
      !(may_change || (findings & SCREEN_RESULT && infer_is_candidate(inference->folder, method))))
    return true;
  inference->findings->dependencies.count = dependencies; // solving finds those of the code that can run
  return solve(inference, &body, outcome, error);
}

static void work_alongside(void *context, const atomic_bool *should_pause) {
  Folder *folder = ((const Round *)context)->folder;
  if (folder->alongside(folder->marker, should_pause)) folder->alongside = NULL;
}

static void analyse(void *context, uint32_t index, Worker *worker) {
  const Round *round = context;
  Item method = program_item(round->folder->plan->program, round->methods[index]);
  lookahead_analysis(round->folder, round->methods + index, round->count - index);
  Inference inference = inference_start(round->folder, method, worker, true);
  Outcome outcome = {0};
  Error error = {0};
  uint32_t dependencies = inference.findings->dependencies.count;
  if (!screen_and_solve(&inference, &outcome, &error)) folder_note_error(round->folder, method, worker, &error);
  outcome.is_blocked = inference.is_blocked;
  outcome.is_settled = !inference.is_blocked && inference.findings->dependencies.count == dependencies;
  round->outcomes[index] = outcome;
}

static void record_dependencies(Folder *folder, Findings *findings) {
  FOR_EACH (dependency, findings->dependencies) {
    bool passes_constants = dependency->callee & PASSES_CONSTANTS;
    dependency->callee &= ~PASSES_CONSTANTS;
    MethodState *callee = method_state(folder, dependency->callee);
    uint32_t last = callee->first_waiter;
    if (last && folder->waiters.items[last - 1].method == dependency->method) {
      folder->waiters.items[last - 1].passes_constants |= passes_constants;
      continue;
    }
    VECTOR_PUSH(folder->waiters, (Waiter){dependency->method, callee->first_waiter, passes_constants});
    callee->first_waiter = folder->waiters.count;
    if (!(callee->flags & METHOD_WANTED)) enqueue(folder, dependency->callee);
  }
  findings->dependencies.count = 0;
}

static void record_requests(Folder *folder, Findings *findings) {
  FOR_EACH (module, findings->modules) folder_require(folder, *module);
  FOR_EACH (question, findings->questions) {
    uint64_t *index = map_at(&folder->question_indexes, infer_question_key(folder, *question));
    if (*index) continue;
    VECTOR_PUSH(folder->questions, *question);
    VECTOR_PUSH(folder->requested_questions, *question);
    *index = folder->questions.count;
  }
  findings->modules.count = findings->questions.count = 0;
}

static void wake_waiters(Folder *folder, const MethodState *state, bool only_with_constants) {
  for (uint32_t next = state->first_waiter; next; next = folder->waiters.items[next - 1].next)
    if (!only_with_constants || folder->waiters.items[next - 1].passes_constants)
      enqueue(folder, folder->waiters.items[next - 1].method);
}

static void record_outcome(Folder *folder, uint64_t key, const Outcome *outcome) {
  MethodState *state = method_state(folder, key);
  state->flags = (state->flags & ~METHOD_CHANGES) | (outcome->changes ? METHOD_CHANGES : 0) |
                 (outcome->is_large ? METHOD_LARGE : 0);
  if (outcome->is_blocked) VECTOR_PUSH(folder->blocked, key);
  if (outcome->is_sensitive && !(state->flags & METHOD_SENSITIVE)) wake_waiters(folder, state, true);
  state->flags |= (outcome->is_sensitive ? METHOD_SENSITIVE : 0) | (outcome->is_settled ? METHOD_SETTLED : 0);
  if (!outcome->result.kind || outcome->is_blocked) return;
  if (!state->known) {
    VECTOR_PUSH(folder->known, (KnownMethod){.kind = KNOWN_INFERRED});
    state->known = folder->known.count;
  }
  KnownMethod *known = &folder->known.items[state->known - 1];
  if (known->kind != KNOWN_INFERRED || (known->value.kind && known->is_pure >= outcome->is_pure)) return;
  known->value = outcome->result;
  known->is_pure = outcome->is_pure;
  wake_waiters(folder, state, false);
  state->first_waiter = 0;
}

static void run_round(Folder *folder, MethodQueue *queue) {
  Pool *pool = folder->plan->program->pool;
  uint32_t count = queue->count < ROUND_LIMIT ? queue->count : ROUND_LIMIT,
           grain = pool_grain(pool, count, METHODS_PER_CLAIM);
  MethodQueue batch = {memory_resize(NULL, count, sizeof(uint64_t)), count, count};
  queue->count -= count;
  memcpy(batch.items, queue->items + queue->count, count * sizeof(uint64_t));
  sort_numbers(batch.items, count, UINT64_MAX);
  Round round = {.folder = folder,
                 .methods = batch.items,
                 .count = count,
                 .outcomes = memory_resize(NULL, count, sizeof(Outcome))};
  pool_run_beside(pool, count, grain, analyse, &round, folder->alongside ? work_alongside : NULL);
  FOR_EACH (key, batch) method_state(folder, *key)->flags &= ~METHOD_QUEUED;
  for (uint32_t worker = 0; worker < pool_size(pool); worker++) {
    record_dependencies(folder, &folder->findings[worker]);
    record_requests(folder, &folder->findings[worker]);
  }
  for (uint32_t i = 0; i < batch.count; i++) record_outcome(folder, batch.items[i], &round.outcomes[i]);
  free(round.outcomes);
  VECTOR_FREE(batch);
}

static bool take_answers(Folder *folder, Error *error) {
  if (!folder->is_waiting) return true;
  bool applied = true;
  FOR_EACH (module, folder->requested_modules) {
    ModuleFold *state = folder_module(folder, *module);
    applied = applied && substitutions_apply(folder, state, error);
    state->is_ready = true;
  }
  folder->is_waiting = false;
  folder->requested_modules.count = folder->requested_questions.count = 0;
  FOR_EACH (key, folder->blocked) enqueue(folder, *key);
  folder->blocked.count = 0;
  return applied;
}

static int by_file(const void *left, const void *right) {
  return COMPARE((*(Module *const *)left)->index, (*(Module *const *)right)->index);
}

static int compare_constants(const Constant *a, const Constant *b) {
  if (a->kind != b->kind || constant_equal(a, b)) return COMPARE(a->kind, b->kind);
  if (a->kind != CONSTANT_STRING) return COMPARE(a->integer, b->integer);
  return a->text.size != b->text.size ? COMPARE(a->text.size, b->text.size)
                                      : memcmp(a->text.data, b->text.data, a->text.size);
}

static int by_call(const void *left, const void *right) {
  const Question *a = *(Question *const *)left, *b = *(Question *const *)right;
  int order = item_equal(a->method, b->method) ? COMPARE(a->argument_count, b->argument_count)
                                               : COMPARE(item_key(a->method), item_key(b->method));
  for (uint32_t i = 0; !order && i < a->argument_count; i++)
    order = compare_constants(&a->arguments[i], &b->arguments[i]);
  return order;
}

PassStatus folder_settle(Folder *folder, Error *error) {
  bool has_company = folder->alongside;
  if (!take_answers(folder, error)) {
    folder->alongside = NULL;
    return PASS_FAILED;
  }
  while (folder->queue.count || folder->large.count)
    run_round(folder, folder->queue.count ? &folder->queue : &folder->large);
  bool waits = folder->blocked.count || (!has_company && folder->requested_modules.count);
  if (waits && folder->alongside) folder->alongside(folder->marker, NULL);
  folder->alongside = NULL;
  if (!folder_collect_errors(folder, error)) return PASS_FAILED;
  if (!waits) return PASS_DONE;
  VECTOR_SORT(folder->requested_modules, by_file);
  VECTOR_SORT(folder->requested_questions, by_call);
  folder->is_waiting = true;
  return PASS_WAITING;
}

Requests folder_requests(Folder *folder) {
  return (Requests){folder->requested_modules.count, folder->requested_questions.count, folder->requested_modules.items,
                    folder->requested_questions.items};
}

bool folder_answer(Folder *folder, Question *question, Constant answer) {
  Item method = question->method;
  question->answer = constant_stored_as(
      answer, resolve_element(method.module, signature_result(signature_of(method.module, method.token))));
  if (question->answer.kind == CONSTANT_STRING) question->answer.text = arena_copy(&folder->arena, answer.text);
  return question->answer.kind || !answer.kind;
}
