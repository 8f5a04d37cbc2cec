// The marker's life, and what it is told of each module.
#include "mark/marker.h"

#include "metadata/preresolve.h"

Marker *marker_new(FoldPass *fold_pass, MarkOptions options) {
  Marker *marker = NEW(Marker, 1);
  Plan *plan = fold_pass->plan;
  *marker = (Marker){.fold_pass = fold_pass, .plan = plan, .program = plan->program, .options = options};
  marker->defers = true;
  marker->reaches.enters_runtime = !options.notes_unlikely;
  marker->reflection = reflection_new(plan, options.is_cautious);
  fold_pass->hook_context = marker;
  marker->modules = NEW(ModuleMarks, plan->file_count);
  marker->outputs = NEW(WorkerOutput, pool_size(plan->program->pool));
  for (uint32_t i = 0; i < plan->file_count; i++) marker->modules[i].optimizations = options.optimizations;
  return marker;
}

void marker_free_work(Marker *marker) {
  for (uint32_t i = 0; i < pool_size(marker->program->pool); i++) VECTOR_FREE(marker->outputs[i].uses);
  RowMarks *lists[] = {&marker->queue,      &marker->batch,         &marker->stalled,  &marker->bodies,
                       &marker->tasks,      &marker->overrides,     &marker->admitted, &marker->admitted_overrides,
                       &marker->wave.tasks, &marker->wave.overrides};
  for (size_t i = 0; i < COUNT_OF(lists); i++) VECTOR_FREE(*lists[i]);
  free(marker->wave.results);
  marker->wave.results = NULL;
  VECTOR_FREE(marker->conditionals);
  marker->spent_conditional = 0;
  VECTOR_FREE(marker->implemented);
  VECTOR_FREE(marker->kept_types);
  map_free(&marker->reaches.named);
  map_free(&marker->joints_of_two);
  map_free(&marker->watches.numbers);
  VECTOR_FREE(marker->watches.types);
  VECTOR_FREE(marker->demands.queue);
  map_free(&marker->demands.indexes);
  VECTOR_FREE(marker->demands.types);
  VECTOR_FREE(marker->demands.children);
  for (uint32_t i = 0; i < marker->plan->file_count; i++) marks_free_work(&marker->modules[i]);
}

void marker_free(Marker *marker) {
  if (!marker) return;
  marker_free_work(marker);
  for (uint32_t i = 0; i < marker->plan->file_count; i++) marks_free(&marker->modules[i]);
  for (WorkerOutput *output = marker->outputs; output < marker->outputs + pool_size(marker->program->pool); output++) {
    VECTOR_FREE(output->deferred);
    VECTOR_FREE(output->stack_rows);
    VECTOR_FREE(output->views);
    VECTOR_FREE(output->findings.needs);
    VECTOR_FREE(output->findings.warnings);
    VECTOR_FREE(output->findings.sites);
    arena_free(&output->findings.arena);
  }
  reflection_free(marker->reflection);
  VECTOR_FREE(marker->roles);
  map_free(&marker->role_indexes);
  VECTOR_FREE(marker->events.sites);
  VECTOR_FREE(marker->events.uses);
  VECTOR_FREE(marker->events.types);
  VECTOR_FREE(marker->events.open_demands);
  VECTOR_FREE(marker->removals);
  VECTOR_FREE(marker->type_checks);
  VECTOR_FREE(marker->unresolved);
  VECTOR_FREE(marker->native_imports);
  VECTOR_FREE(marker->edges);
  VECTOR_FREE(marker->implications);
  chains_free(&marker->chains);
  map_free(&marker->noted_unresolved);
  arena_free(&marker->arena);
  arena_free(&marker->scratch);
  free(marker->outputs);
  free(marker->modules);
  free(marker);
}

Plan *marker_plan(const Marker *marker) { return marker->plan; }

Reflection *marker_reflection(Marker *marker) { return marker->reflection; }

void marker_set_module(Marker *marker, Module *module, Action action, uint32_t optimizations) {
  ModuleMarks *marks = &marker->modules[module->index];
  ModuleFold *fold = fold_module(marker->fold_pass, module);
  if (fold->is_ready) return;
  preresolve_add(module);
  marks->action = plan_obstacle(module) ? ACTION_COPY : action;
  marks->optimizations = marks->is_library ? marks->optimizations & optimizations : optimizations;
  fold->plan->is_copied = marks->action != ACTION_LINK;
  fold->is_rewritten &= !fold->plan->is_copied;
  fold->lends_constants &= fold->is_rewritten && optimizations & OPTIMIZE_CONSTANTS;
}

void marker_keep_layouts(Marker *marker, Module *module) {
  if (!fold_module(marker->fold_pass, module)->is_ready) marker->modules[module->index].carries_code = true;
}

Action marker_action(const Marker *marker, const Module *module) {
  return plan_obstacle(module) ? ACTION_COPY : marker->modules[module->index].action;
}
