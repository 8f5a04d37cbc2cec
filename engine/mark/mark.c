// The marker's main loop. One thread follows the tables; bodies and reflection wait for the next wave, which all cores
// work on. Marks only accumulate, so the result does not depend on how the work falls into waves.
//
// That thread follows marks while the others fold a wave's bodies, and again while they scan them. On two cores a large
// trim takes 5 to 11% longer without the first, and 15 to 19% longer without both.
#include "mark/marker.h"

#include "base/sort.h"
#include "metadata/preresolve.h"

enum { TASKS_PER_GRAIN = 32, SMALL_WAVE = 128, MARKS_PER_BODY = 12 };
// Lists are sorted only so that rows near each other are read together, which the last bits of a row do not change.
#define NEIGHBOURHOOD (ROW_MARK_KEY_BITS & ~UINT64_C(0x3F))

// False when it must wait for some module's rules.
static bool marker_follow(Marker *marker, Item item, uint32_t bits) {
  COUNT_CALL(marker->program->counters, marker_follow);
  if (bits & ~(uint32_t)TYPE_CHECKED && !fold_require(marker->fold_pass, item.module)) return false;
  if (bits & CONSIDERED && !attributes_decide(marker, item)) return false;
  conditionals_wake(marker, item);
  if (!(bits & IMPLIES_KEPT)) return true;
  switch (token_table(item.token)) {
  case TABLE_MODULE: roots_follow_module(marker, item.module); break;
  case TABLE_TYPEDEF: types_follow(marker, item, bits); break;
  case TABLE_FIELD: members_follow_field(marker, item, bits); break;
  case TABLE_METHOD: members_follow_method(marker, item, bits); break;
  case TABLE_PROPERTY:
  case TABLE_EVENT: members_follow_association(marker, item, bits); break;
  case TABLE_INTERFACEIMPL: interfaces_follow_row(marker, item); break;
  case TABLE_METHODIMPL: dispatch_follow_explicit(marker, item); break;
  case TABLE_ATTRIBUTE: attributes_follow(marker, item); break;
  default: references_follow(marker, item, bits);
  }
  return true;
}

static Use use_of(const Need *need) {
  static const uint16_t bits[] = {[NEED_VISIBLE] = VISIBLE,
                                  [NEED_ROW] = KEPT,
                                  [NEED_STATIC_CONSTRUCTOR] = KEPT,
                                  [NEED_HIERARCHY] = HIERARCHY,
                                  [NEED_EXTERNAL_TYPE_MAP] = EXTERNAL_MAP_GROUP,
                                  [NEED_PROXY_TYPE_MAP] = PROXY_MAP_GROUP};
  Item item = need->item;
  Token constructor = item.module && need->kind == NEED_STATIC_CONSTRUCTOR
                          ? module_first_member(item.module, item.token, TABLE_METHOD, ".cctor")
                          : 0;
  return (Use){row_mark(constructor ? item_in_module(item, constructor) : item, bits[need->kind]),
               "reaches by reflection"};
}

static const RowMark *subject_of(const Wave *wave, uint32_t index) {
  return index < wave->tasks.count ? &wave->tasks.items[index]
                                   : &wave->overrides.items[2 * (size_t)(index - wave->tasks.count)];
}

static void run_task(void *context, uint32_t index, Worker *worker) {
  Marker *marker = context;
  const Wave *wave = &marker->wave;
  WorkerOutput *output = &marker->outputs[worker->index];
  ReflectionFindings *findings = &output->findings;
  const RowMark *subject = subject_of(wave, index);
  Item item = row_mark_item(marker, *subject);
  uint32_t first = output->uses.count;
  if (index >= wave->tasks.count)
    reflection_examine_override(marker->reflection, item, row_mark_item(marker, subject[1]), &worker->scratch,
                                findings);
  else if (row_mark_bits(*subject) == EXAMINE_BODY)
    bodies_gather(marker, item, worker, output);
  else if (row_mark_bits(*subject) == EXAMINE_DEFERRED)
    bodies_gather_deferred(marker, item, worker, output);
  else if (row_mark_bits(*subject) == EXAMINE_MEMBER)
    reflection_examine_member(marker->reflection, item, &worker->scratch, findings);
  else if (row_mark_bits(*subject) == EXAMINE_ATTRIBUTE)
    reflection_examine_attribute(marker->reflection, item, &worker->scratch, findings);
  else
    reflection_examine_hierarchy(marker->reflection, item, &worker->scratch, findings);
  FOR_EACH (need, findings->needs) VECTOR_PUSH(output->uses, use_of(need));
  findings->needs.count = 0;
  wave->results[index] = (TaskResult){worker->index, first, output->uses.count};
}

static uint32_t wave_size(const Wave *wave) { return wave->tasks.count + wave->overrides.count / 2; }

static void exchange(RowMarks *filled, RowMarks *spent) {
  RowMarks emptied = {spent->items, 0, spent->capacity};
  *spent = *filled;
  *filled = emptied;
}

static void mark_next_result(Marker *marker) {
  static const uint16_t examined[] = {[EXAMINE_BODY] = BODY,
                                      [EXAMINE_DEFERRED] = BODY,
                                      [EXAMINE_MEMBER] = KEPT,
                                      [EXAMINE_ATTRIBUTE] = KEPT,
                                      [EXAMINE_HIERARCHY] = HIERARCHY};
  uint32_t index = wave_size(&marker->wave) - marker->wave.results_left--;
  const TaskResult *result = &marker->wave.results[index];
  RowMark subject = *subject_of(&marker->wave, index);
  mark_from(marker, row_mark_key(subject), index < marker->wave.tasks.count ? examined[row_mark_bits(subject)] : KEPT);
  for (uint32_t i = result->first; i < result->end; i++) {
    const Use *use = &marker->outputs[result->worker].uses.items[i];
    if (row_mark_bits(use->marked) == TYPE_CHECKED)
      bodies_follow_type_check(marker, row_mark_item(marker, marker->current), row_mark_item(marker, use->marked));
    else
      mark_row(marker, use->marked, use->reason);
    if (row_mark_bits(use->marked) == VISIBLE)
      reaches_note_name(marker, row_mark_item(marker, marker->current).module, row_mark_item(marker, use->marked));
  }
}

static bool has_queued(const Marker *marker) { return marker->followed < marker->batch.count || marker->queue.count; }

static void follow_next(Marker *marker) {
  if (marker->followed == marker->batch.count) {
    exchange(&marker->queue, &marker->batch);
    marker->followed = 0;
    sort_numbers(marker->batch.items, marker->batch.count, NEIGHBOURHOOD);
  }
  RowMark next = marker->batch.items[marker->followed++];
  ArenaMark before = arena_mark(&marker->scratch);
  mark_from(marker, row_mark_key(next), row_mark_bits(next));
  if (!marker_follow(marker, row_mark_item(marker, next), row_mark_bits(next))) VECTOR_PUSH(marker->stalled, next);
  arena_release(&marker->scratch, before);
}

// Marks what the last wave found, and follows it for about as long as this wave takes. The allowance is counted and
// not timed, and pausing makes no difference, so the order in which it goes on is fixed.
static bool drain(void *context, const atomic_bool *should_pause) {
  Marker *marker = context;
  while (marker->wave.results_left) {
    if (should_pause && *should_pause) return false;
    mark_next_result(marker);
  }
  for (; has_queued(marker) && (marker->allowance > 0 || marker->bodies.count < SMALL_WAVE); marker->allowance--) {
    if (should_pause && *should_pause) return false;
    follow_next(marker);
  }
  return true;
}

static void drain_beside_wave(void *marker, const atomic_bool *should_pause) { drain(marker, should_pause); }

static void run_wave(Marker *marker) {
  Wave *wave = &marker->wave;
  Pool *pool = marker->program->pool;
  // With reasons a mark counts even if it adds no bit, so the bits must hold still.
  if (marker->options.records_reasons) drain(marker, NULL);
  while (wave->results_left) mark_next_result(marker);
  exchange(&marker->admitted, &wave->tasks);
  exchange(&marker->admitted_overrides, &wave->overrides);
  wave->results = memory_resize(wave->results, wave_size(wave), sizeof(TaskResult));
  for (uint32_t i = 0; i < pool_size(pool); i++) marker->outputs[i].uses.count = 0;
  pool_run_beside(pool, wave_size(wave), pool_grain(pool, wave_size(wave), TASKS_PER_GRAIN), run_task, marker,
                  drain_beside_wave);
  drain(marker, NULL);
  wave->results_left = wave_size(wave);
}

// Half of the bodies wait for the next wave, so that there are some to analyse while this one's marks are followed.
static void admit_bodies(Marker *marker) {
  uint32_t waiting = marker->bodies.count > SMALL_WAVE ? marker->bodies.count / 2 : 0;
  marker->allowance = (int64_t)(marker->bodies.count - waiting) * MARKS_PER_BODY;
  sort_numbers(marker->bodies.items, marker->bodies.count, NEIGHBOURHOOD);
  while (marker->bodies.count > waiting) {
    Item method = row_mark_item(marker, VECTOR_POP(marker->bodies));
    if (method.module && (is_linked(marker, method.module) || marker->modules[method.module->index].was_linked))
      fold_want(marker->fold_pass, method);
    add_task(marker, EXAMINE_BODY, method);
  }
  exchange(&marker->tasks, &marker->admitted);
  exchange(&marker->overrides, &marker->admitted_overrides);
}

static PassStatus settle_and_drain(Marker *marker, Error *error) {
  while (marker->stalled.count) VECTOR_PUSH(marker->queue, VECTOR_POP(marker->stalled));
  marker->fold_pass->alongside = drain;
  return fold_settle(marker->fold_pass, error);
}

static bool has_work(const Marker *marker) {
  return has_queued(marker) || marker->stalled.count || marker->bodies.count || marker->tasks.count ||
         marker->overrides.count || marker->wave.results_left;
}

// Two questions about a body matter only for classes that stay unused to the end, so they wait until then. Later bodies
// are asked at once.
static void run_deferred(Marker *marker) {
  marker->defers = false;
  stack_run_deferred(marker);
  const RowMark *checks = marker->type_checks.items;
  for (uint32_t i = 0; i < marker->type_checks.count; i += 2)
    if (!(marked_bits(marker, row_mark_item(marker, checks[i + 1])) & KEPT))
      add_task(marker, EXAMINE_DEFERRED, row_mark_item(marker, checks[i]));
  RowMarks *tasks = &marker->tasks;
  sort_numbers(tasks->items, tasks->count, ROW_MARK_KEY_BITS);
  uint32_t distinct = 0;
  FOR_EACH (task, *tasks)
    if (!distinct || tasks->items[distinct - 1] != *task) tasks->items[distinct++] = *task;
  tasks->count = distinct;
}

// False when the script must hear of something first.
static bool rest(Marker *marker) {
  const MarkEvents *events = &marker->events;
  demands_follow(marker);
  reaches_follow(marker);
  if (!has_work(marker)) views_follow(marker);
  if (has_work(marker)) return true;
  watches_collect(marker);
  reaches_collect_sites(marker);
  marker->is_at_rest = marker->owes_events || events->uses.count || events->types.count || events->open_demands.count ||
                       events->sites.count;
  marker->owes_events = false;
  if (!marker->is_at_rest && reaches_enter_runtime(marker)) return rest(marker);
  if (!marker->is_at_rest && marker->defers) run_deferred(marker);
  return !marker->is_at_rest;
}

const MarkEvents *marker_events(const Marker *marker) { return marker->is_at_rest ? &marker->events : NULL; }

PassStatus mark_program(Marker *marker, Error *error) {
  if (marker->swept) return PASS_DONE;
  if (marker->plan->file_count > ROW_MARK_FILE_LIMIT) {
    error_set(error, NULL, NO_OFFSET, "the program has %u files, past the limit of 65,534", marker->plan->file_count);
    return PASS_FAILED;
  }
  if (!marker->started) roots_start(marker);
  marker->started = true;
  if (marker->is_at_rest)
    marker->events.uses.count = marker->events.types.count = marker->events.open_demands.count =
        marker->events.sites.count = 0;
  marker->is_at_rest = false;
  do {
    if (!marker->is_admitted) {
      PassStatus status = fold_settle(marker->fold_pass, error); // what following asked for
      if (status != PASS_DONE) return status;
      admit_bodies(marker);
    }
    marker->is_admitted = true;
    PassStatus status = settle_and_drain(marker, error);
    if (status != PASS_DONE) return status;
    marker->is_admitted = false;
    run_wave(marker);
    if (!has_work(marker) && !rest(marker)) return PASS_WAITING;
  } while (has_work(marker));
  preresolve_stop(marker->program);
  marker_free_work(marker);
  marker->swept = fold_collect_errors(marker->fold_pass, error) && sweep_program(marker, error);
  return marker->swept ? PASS_DONE : PASS_FAILED;
}
