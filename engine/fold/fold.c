// The fold pass's life, its reports, and the pass that folds a whole program.
#include "fold/pass.h"

#include "metadata/attribute.h"
#include "metadata/lookup.h"

enum { METHODS_PER_GRAIN = 8 };

FoldPass *fold_pass_new(Plan *plan, FoldOptions options) {
  FoldPass *pass = NEW(FoldPass, 1);
  pass->plan = plan;
  pass->options = options;
  pass->modules = NEW(ModuleFold, plan->file_count);
  pass->findings = NEW(Findings, pool_size(plan->program->pool));
  effects_init(&pass->effects, plan->file_count);
  return pass;
}

static void findings_free(Findings *findings) {
  VECTOR_FREE(findings->dependencies);
  VECTOR_FREE(findings->modules);
  VECTOR_FREE(findings->questions);
  VECTOR_FREE(findings->changes);
  VECTOR_FREE(findings->notes);
  arena_free(&findings->arena);
  error_clear(&findings->error);
}

void fold_pass_free(FoldPass *pass) {
  if (!pass) return;
  for (ModuleFold *state = pass->modules; state < pass->modules + pass->plan->file_count; state++) {
    free(state->methods);
    VECTOR_FREE(state->fields);
    map_free(&state->field_indexes);
  }
  for (uint32_t i = 0; i < pool_size(pass->plan->program->pool); i++) findings_free(&pass->findings[i]);
  VECTOR_FREE(pass->known);
  VECTOR_FREE(pass->waiters);
  VECTOR_FREE(pass->queue);
  VECTOR_FREE(pass->large);
  VECTOR_FREE(pass->blocked);
  VECTOR_FREE(pass->requested_modules);
  VECTOR_FREE(pass->requested_questions);
  VECTOR_FREE(pass->questions);
  map_free(&pass->question_indexes);
  map_free(&pass->removals);
  map_free(&pass->emptied_types);
  VECTOR_FREE(pass->ruled_calls);
  effects_free(&pass->effects);
  arena_free(&pass->arena);
  free(pass->findings);
  free(pass->modules);
  free(pass);
}

ModuleFold *fold_module(FoldPass *pass, Module *module) {
  ModuleFold *state = &pass->modules[module->index];
  if (state->plan) return state;
  state->plan = plan_of(pass->plan, module);
  state->methods = NEW(MethodState, module->row_counts[TABLE_METHOD] + 1);
  state->is_rewritten = module->ships && !plan_obstacle(module) && !state->plan->is_copied;
  state->has_initializer = module_first_member(module, token_make(TABLE_TYPEDEF, 1), TABLE_METHOD, ".cctor");
  // The bodies of a module that is not rewritten run as they are, not as the rules would have them.
  state->lends_constants = pass->options.infer && state->is_rewritten &&
                           !attribute_find(module, token_make(TABLE_ASSEMBLY, 1), "System.Runtime.CompilerServices",
                                           "ReferenceAssemblyAttribute");
  return state;
}

const KnownMethod *fold_known_method(const FoldPass *pass, Item method) {
  const MethodState *methods = pass->modules[method.module->index].methods;
  uint32_t index = methods ? methods[token_row(method.token)].known : 0;
  return index ? &pass->known.items[index - 1] : NULL;
}

const KnownField *fold_known_field(const FoldPass *pass, Item field) {
  const ModuleFold *state = &pass->modules[field.module->index];
  uint64_t index = map_get(&state->field_indexes, field.token);
  return index ? &state->fields.items[index - 1] : NULL;
}

void fold_note_error(FoldPass *pass, Item method, Worker *worker, Error *error) {
  Findings *findings = &pass->findings[worker->index];
  if (item_key(method) < findings->error_method) error_clear(&findings->error);
  if (!error_failed(&findings->error)) findings->error_method = item_key(method);
  error_move(&findings->error, error);
}

bool fold_collect_errors(FoldPass *pass, Error *error) {
  const Findings *first = NULL;
  for (const Findings *findings = pass->findings; findings < pass->findings + pool_size(pass->plan->program->pool);
       findings++)
    if (error_failed(&findings->error) && (!first || findings->error_method < first->error_method)) first = findings;
  return !first || error_at(error, NULL, NO_OFFSET, "%s", first->error.message);
}

// A module's methods are wanted once its rules are known.
static void want_program(FoldPass *pass) {
  Program *program = pass->plan->program;
  program_open_shipping(program);
  for (uint32_t i = 0; i < pass->plan->file_count; i++) {
    Module *module = program->files.items[i]->ships ? program_module(program, i) : NULL;
    if (!module || !fold_require(pass, module) || !pass->modules[i].is_rewritten) continue;
    FOR_EACH_ROW (method, module_rows(module, TABLE_METHOD)) fold_want(pass, (Item){module, method});
  }
}

typedef struct {
  FoldPass *pass;
  MethodQueue methods;
} Rewrites;

static void rewrite_one(void *context, uint32_t index, Worker *worker) {
  const Rewrites *rewrites = context;
  fold_rewrite(rewrites->pass, program_item(rewrites->pass->plan->program, rewrites->methods.items[index]), worker);
}

static void rewrite_program(FoldPass *pass) {
  Rewrites rewrites = {.pass = pass};
  for (const ModuleFold *state = pass->modules; state < pass->modules + pass->plan->file_count; state++) {
    if (!state->is_rewritten) continue;
    FOR_EACH_ROW (method, module_rows(state->plan->module, TABLE_METHOD))
      if (state->methods[token_row(method)].flags & METHOD_CHANGES)
        VECTOR_PUSH(rewrites.methods, item_key((Item){state->plan->module, method}));
  }
  pool_run(pass->plan->program->pool, rewrites.methods.count, METHODS_PER_GRAIN, rewrite_one, &rewrites);
  VECTOR_FREE(rewrites.methods);
}

PassStatus fold_program(FoldPass *pass, Error *error) {
  if (pass->rewrote_all) return PASS_DONE;
  PassStatus status = fold_settle(pass, error);
  if (status != PASS_DONE) return status;
  want_program(pass);
  status = fold_settle(pass, error);
  if (status != PASS_DONE) return status;
  VECTOR_FREE(pass->queue); // writing can use the room

  rewrite_program(pass);
  pass->rewrote_all = true;
  return fold_collect_errors(pass, error) ? PASS_DONE : PASS_FAILED;
}

static int by_method_then_size(const void *left, const void *right) {
  const FoldChange *a = left, *b = right;
  if (!item_equal(a->method, b->method)) return COMPARE(item_key(a->method), item_key(b->method));
  return a->old_size != b->old_size ? COMPARE(b->old_size, a->old_size) : COMPARE(a->cause, b->cause);
}

static int by_method_then_offset(const void *left, const void *right) {
  const FoldNote *a = left, *b = right;
  return item_equal(a->method, b->method) ? COMPARE(a->offset, b->offset)
                                          : COMPARE(item_key(a->method), item_key(b->method));
}

// The first worker's lists take in the others'.
static Findings *gather(FoldPass *pass) {
  Findings *all = pass->findings;
  for (Findings *findings = all + 1; findings < all + pool_size(pass->plan->program->pool); findings++) {
    FOR_EACH (change, findings->changes) VECTOR_PUSH(all->changes, *change);
    FOR_EACH (note, findings->notes) VECTOR_PUSH(all->notes, *note);
    findings->changes.count = findings->notes.count = 0;
  }
  return all;
}

void fold_report_edit(FoldPass *pass, Item method, Cause cause) {
  bool is_new = module_edited_body(method.module, method.token).is_new;
  VECTOR_PUSH(pass->findings[0].changes, (FoldChange){.method = method, .cause = cause, .replaced = is_new});
}

static bool is_edited(Item method) { return module_edited_body(method.module, method.token).body; }

// From the body in the file to the one that is written. A rule may replace a body that cannot be read.
static void measure_edited(FoldPass *pass, FoldChange *change) {
  Item method = change->method;
  IlBody old = {0}, now = {0};
  Error ignored = {0};
  ArenaMark mark = arena_mark(&pass->arena);
  il_stored_body(method.module, method.token, &pass->arena, &old, &ignored);
  il_planned_body(plan_of(pass->plan, method.module), method.token, &pass->arena, &now, &ignored);
  arena_release(&pass->arena, mark);
  error_clear(&ignored);
  change->old_size = (uint32_t)old.code.size;
  change->new_size = (uint32_t)now.code.size;
}

const FoldChange *fold_changes(FoldPass *pass, uint32_t *count) {
  Findings *all = gather(pass);
  uint32_t kept = 0;
  FOR_EACH (change, all->changes) {
    const ModulePlan *plan = plan_of(pass->plan, change->method.module);
    if (is_edited(change->method)) change->old_size = change->new_size = 0;
    if (!plan_deletes(pass->plan, plan->module) && !plan_is_removed(plan, change->method.token))
      all->changes.items[kept++] = *change;
  }
  *count = all->changes.count = kept;
  VECTOR_SORT(all->changes, by_method_then_size);
  FOR_EACH (change, all->changes)
    if (is_edited(change->method) && (change == all->changes.items || !item_equal(change[-1].method, change->method)))
      measure_edited(pass, change);
  return all->changes.items;
}

const FoldNote *fold_notes(FoldPass *pass, uint32_t *count) {
  Findings *all = gather(pass);
  VECTOR_SORT(all->notes, by_method_then_offset);
  *count = all->notes.count;
  return all->notes.items;
}
