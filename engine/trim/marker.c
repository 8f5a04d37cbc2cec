// The marker's life, and what it is told of each module.
#include "trim/marker.h"

#include "metadata/foresight.h"

Marker *marker_new(Folder *folder, MarkOptions options) {
  Marker *marker = NEW(Marker, 1);
  Plan *plan = folder->plan;
  *marker = (Marker){.folder = folder, .plan = plan, .program = plan->program, .options = options};
  marker->puts_off = !options.records_reasons;
  marker->reflection = reflection_new(plan);
  folder->marker = marker;
  marker->modules = NEW(ModuleMarks, plan->file_count);
  marker->gathered = NEW(Gathered, pool_size(plan->program->pool));
  for (uint32_t i = 0; i < plan->file_count; i++) marker->modules[i].optimizations = options.optimizations;
  return marker;
}

void marker_free_work(Marker *marker) {
  for (uint32_t i = 0; i < pool_size(marker->program->pool); i++) VECTOR_FREE(marker->gathered[i].uses);
  Claims *lists[] = {&marker->queue,      &marker->batch,         &marker->stalled,  &marker->bodies,
                     &marker->tasks,      &marker->overrides,     &marker->admitted, &marker->admitted_overrides,
                     &marker->wave.tasks, &marker->wave.overrides};
  for (size_t i = 0; i < COUNT_OF(lists); i++) VECTOR_FREE(*lists[i]);
  free(marker->wave.harvests);
  marker->wave.harvests = NULL;
  VECTOR_FREE(marker->rules);
  marker->spent_rule = 0;
  VECTOR_FREE(marker->implemented);
  for (uint32_t i = 0; i < marker->plan->file_count; i++) marks_free_work(&marker->modules[i]);
}

void marker_free(Marker *marker) {
  if (!marker) return;
  marker_free_work(marker);
  for (uint32_t i = 0; i < marker->plan->file_count; i++) marks_free(&marker->modules[i]);
  for (Gathered *gathered = marker->gathered; gathered < marker->gathered + pool_size(marker->program->pool);
       gathered++) {
    VECTOR_FREE(gathered->put_off);
    VECTOR_FREE(gathered->stack_rows);
    VECTOR_FREE(gathered->findings.needs);
    VECTOR_FREE(gathered->findings.warnings);
    arena_free(&gathered->findings.arena);
  }
  reflection_free(marker->reflection);
  VECTOR_FREE(marker->removals);
  VECTOR_FREE(marker->type_checks);
  VECTOR_FREE(marker->unresolved);
  VECTOR_FREE(marker->native_imports);
  VECTOR_FREE(marker->edges);
  VECTOR_FREE(marker->chain);
  map_free(&marker->noted_unresolved);
  arena_free(&marker->arena);
  arena_free(&marker->scratch);
  free(marker->gathered);
  free(marker->modules);
  free(marker);
}

Reflection *marker_reflection(Marker *marker) { return marker->reflection; }

void marker_set_module(Marker *marker, Module *module, Action action, uint32_t optimizations) {
  ModuleMarks *marks = &marker->modules[module->index];
  ModuleFold *fold = folder_module(marker->folder, module);
  if (fold->is_ready) return;
  foresight_add(module);
  marks->action = plan_obstacle(module) ? ACTION_COPY : action;
  marks->optimizations = marks->is_library ? marks->optimizations & optimizations : optimizations;
  fold->plan->is_copied = marks->action != ACTION_LINK;
  fold->is_rewritten &= !fold->plan->is_copied;
  fold->lends_constants &= fold->is_rewritten && optimizations & OPTIMIZE_CONSTANTS;
}

Action marker_action(const Marker *marker, const Module *module) {
  return plan_obstacle(module) ? ACTION_COPY : marker->modules[module->index].action;
}
