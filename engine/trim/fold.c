// The folder's life, its reports, and the pass that folds a whole program.
#include "trim/folder.h"

#include "metadata/attribute.h"
#include "metadata/lookup.h"

enum { METHODS_PER_CLAIM = 8 };

Folder *folder_new(Plan *plan, FoldOptions options) {
  Folder *folder = NEW(Folder, 1);
  folder->plan = plan;
  folder->options = options;
  folder->modules = NEW(ModuleFold, plan->file_count);
  folder->findings = NEW(Findings, pool_size(plan->program->pool));
  return folder;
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

void folder_free(Folder *folder) {
  if (!folder) return;
  for (ModuleFold *state = folder->modules; state < folder->modules + folder->plan->file_count; state++) {
    free(state->methods);
    VECTOR_FREE(state->fields);
    map_free(&state->field_indexes);
  }
  for (uint32_t i = 0; i < pool_size(folder->plan->program->pool); i++) findings_free(&folder->findings[i]);
  VECTOR_FREE(folder->known);
  VECTOR_FREE(folder->waiters);
  VECTOR_FREE(folder->queue);
  VECTOR_FREE(folder->large);
  VECTOR_FREE(folder->blocked);
  VECTOR_FREE(folder->requested_modules);
  VECTOR_FREE(folder->requested_questions);
  VECTOR_FREE(folder->questions);
  map_free(&folder->question_indexes);
  arena_free(&folder->arena);
  free(folder->findings);
  free(folder->modules);
  free(folder);
}

ModuleFold *folder_module(Folder *folder, Module *module) {
  ModuleFold *state = &folder->modules[module->index];
  if (state->plan) return state;
  state->plan = plan_of(folder->plan, module);
  state->methods = NEW(MethodState, module->row_counts[TABLE_METHOD] + 1);
  state->is_rewritten = module->ships && !plan_obstacle(module) && !state->plan->is_copied;
  state->has_initializer = module_first_member(module, token_make(TABLE_TYPEDEF, 1), TABLE_METHOD, ".cctor");
  // The bodies of a module that is not rewritten run as they are, not as the rules would have them.
  state->lends_constants = folder->options.infer && state->is_rewritten &&
                           !attribute_find(module, token_make(TABLE_ASSEMBLY, 1), "System.Runtime.CompilerServices",
                                           "ReferenceAssemblyAttribute");
  return state;
}

const KnownMethod *folder_known_method(const Folder *folder, Item method) {
  const MethodState *methods = folder->modules[method.module->index].methods;
  uint32_t index = methods ? methods[token_row(method.token)].known : 0;
  return index ? &folder->known.items[index - 1] : NULL;
}

const KnownField *folder_known_field(const Folder *folder, Item field) {
  const ModuleFold *state = &folder->modules[field.module->index];
  uint64_t index = map_get(&state->field_indexes, field.token);
  return index ? &state->fields.items[index - 1] : NULL;
}

void folder_note_error(Folder *folder, Item method, Worker *worker, Error *error) {
  Findings *findings = &folder->findings[worker->index];
  if (item_key(method) < findings->error_method) error_clear(&findings->error);
  if (!error_failed(&findings->error)) findings->error_method = item_key(method);
  error_move(&findings->error, error);
}

bool folder_collect_errors(Folder *folder, Error *error) {
  const Findings *first = NULL;
  for (const Findings *findings = folder->findings;
       findings < folder->findings + pool_size(folder->plan->program->pool); findings++)
    if (error_failed(&findings->error) && (!first || findings->error_method < first->error_method)) first = findings;
  return !first || error_at(error, NULL, NO_OFFSET, "%s", first->error.message);
}

// A module's methods are wanted once its rules are known.
static void want_program(Folder *folder) {
  Program *program = folder->plan->program;
  program_open_shipping(program);
  for (uint32_t i = 0; i < folder->plan->file_count; i++) {
    Module *module = program->files.items[i]->ships ? program_module(program, i) : NULL;
    if (!module || !folder_require(folder, module) || !folder->modules[i].is_rewritten) continue;
    FOR_EACH_ROW (method, module_rows(module, TABLE_METHOD)) folder_want(folder, (Item){module, method});
  }
}

typedef struct {
  Folder *folder;
  MethodQueue methods;
} Rewrites;

static void rewrite_one(void *context, uint32_t index, Worker *worker) {
  const Rewrites *rewrites = context;
  folder_rewrite(rewrites->folder, program_item(rewrites->folder->plan->program, rewrites->methods.items[index]),
                 worker);
}

static void rewrite_program(Folder *folder) {
  Rewrites rewrites = {.folder = folder};
  for (const ModuleFold *state = folder->modules; state < folder->modules + folder->plan->file_count; state++) {
    if (!state->is_rewritten) continue;
    FOR_EACH_ROW (method, module_rows(state->plan->module, TABLE_METHOD))
      if (state->methods[token_row(method)].flags & METHOD_CHANGES)
        VECTOR_PUSH(rewrites.methods, item_key((Item){state->plan->module, method}));
  }
  pool_run(folder->plan->program->pool, rewrites.methods.count, METHODS_PER_CLAIM, rewrite_one, &rewrites);
  VECTOR_FREE(rewrites.methods);
}

PassStatus fold_program(Folder *folder, Error *error) {
  if (folder->rewrote_all) return PASS_DONE;
  PassStatus status = folder_settle(folder, error);
  if (status != PASS_DONE) return status;
  want_program(folder);
  status = folder_settle(folder, error);
  if (status != PASS_DONE) return status;
  VECTOR_FREE(folder->queue); // writing can use the room

  rewrite_program(folder);
  folder->rewrote_all = true;
  return folder_collect_errors(folder, error) ? PASS_DONE : PASS_FAILED;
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
static Findings *gather(Folder *folder) {
  Findings *all = folder->findings;
  for (Findings *findings = all + 1; findings < all + pool_size(folder->plan->program->pool); findings++) {
    FOR_EACH (change, findings->changes) VECTOR_PUSH(all->changes, *change);
    FOR_EACH (note, findings->notes) VECTOR_PUSH(all->notes, *note);
    findings->changes.count = findings->notes.count = 0;
  }
  return all;
}

const FoldChange *folder_changes(Folder *folder, uint32_t *count) {
  Findings *all = gather(folder);
  uint32_t kept = 0;
  FOR_EACH (change, all->changes) {
    const ModulePlan *plan = folder->modules[change->method.module->index].plan;
    if (!plan_deletes(folder->plan, plan->module) && !plan_is_removed(plan, change->method.token))
      all->changes.items[kept++] = *change;
  }
  *count = all->changes.count = kept;
  VECTOR_SORT(all->changes, by_method_then_size);
  return all->changes.items;
}

const FoldNote *folder_notes(Folder *folder, uint32_t *count) {
  Findings *all = gather(folder);
  VECTOR_SORT(all->notes, by_method_then_offset);
  *count = all->notes.count;
  return all->notes.items;
}
