// The bits of each row, and the conditional marks that wait on them.
#include "mark/marker.h"

#include "base/bitset.h"

static void add_bits(ModuleMarks *marks, Token row, uint32_t bits) {
  atomic_store_explicit(&marks->bits[token_table(row)][token_row(row)], (uint16_t)(row_bits(marks, row) | bits),
                        memory_order_relaxed);
}

static void flag_parents(ModuleMarks *marks, Column column, uint32_t bit) {
  FOR_EACH_ROW (row, module_rows(marks->module, column_schemas[column].table))
    add_bits(marks, module_token(marks->module, column, row), bit);
}

void marks_init(ModuleMarks *marks, Module *module) {
  static const Table awaited[] = {TABLE_MODULE, TABLE_TYPEDEF, TABLE_METHOD};
  marks->module = module;
  if (plan_obstacle(module)) marks->action = ACTION_COPY;
  size_t rows = TABLE_COUNT;
  for (uint32_t table = 0; table < TABLE_COUNT; table++) rows += module->row_counts[table];
  _Atomic(uint16_t) *bits = NEW(_Atomic(uint16_t), rows);
  for (uint32_t table = 0; table < TABLE_COUNT; bits += module->row_counts[table++] + 1) marks->bits[table] = bits;
  for (size_t i = 0; i < COUNT_OF(awaited); i++)
    marks->waiting[awaited[i]] = NEW(uint32_t, module->row_counts[awaited[i]] + 1);
  marks->row_total = (uint32_t)rows;
  marks->stack_notes = NEW(_Atomic(uint8_t), rows);
  marks->marked_signatures = NEW(uint64_t, BITSET_WORDS(module->blobs.size));
  flag_parents(marks, ATTRIBUTE_PARENT, HAS_ATTRIBUTES);
  flag_parents(marks, GENERICPARAM_OWNER, HAS_GENERICS);
  marks->has_bits = true;
}

void marks_free_work(ModuleMarks *marks) {
  for (uint32_t table = 0; table < TABLE_COUNT; table++) free(marks->waiting[table]);
  memset(marks->waiting, 0, sizeof marks->waiting);
  free(marks->searched);
  free(marks->reached);
  free(marks->held);
  marks->searched = marks->reached = NULL;
  marks->held = NULL;
  free(marks->stack_notes);
  marks->stack_notes = NULL;
  map_free(&marks->attribute_fates);
  map_free(&marks->plain_attributes);
}

void marks_free(ModuleMarks *marks) {
  free(marks->bits[0]);
  free(marks->marked_signatures);
  free(marks->likely);
  VECTOR_FREE(marks->renamed_attributes);
}

static void record_edges(Marker *marker, Item item, uint32_t bits, const char *reason) {
  if (marker->options.records_implications) imply_bits(marker, item, bits);
  if (bits & (KEPT | CONSIDERED) && marker->current != item_key(item))
    VECTOR_PUSH(marker->edges, (Edge){marker->current, item_key(item), reason});
  if (bits & INSTANTIATED && token_table(item.token) == TABLE_TYPEDEF)
    VECTOR_PUSH(marker->edges, (Edge){marker->current, item_key(item) | AS_INSTANTIATED, reason});
}

void mark(Marker *marker, Item item, uint32_t bits, const char *reason) {
  if (!item.module || !item.module->ships || !module_has(item.module, item.token)) return;
  if (bits & IMPLIES_KEPT) bits |= KEPT;
  if (marker->options.records_reasons) record_edges(marker, item, bits, marker->wording ? marker->wording : reason);
  ModuleMarks *marks = marks_of(marker, item.module);
  uint32_t fresh = bits & ~row_bits(marks, item.token);
  if (!fresh) return;
  add_bits(marks, item.token, fresh);
  // An implication has one bit for its premise, so each is then followed alone.
  for (; marker->options.records_implications && fresh & (fresh - 1); fresh &= fresh - 1)
    VECTOR_PUSH(marker->queue, row_mark(item, fresh & -fresh));
  VECTOR_PUSH(marker->queue, row_mark(item, fresh));
}

void gather(const Marker *marker, WorkerOutput *output, Item item, uint32_t bits, const char *reason) {
  if (item.module && ((marked_bits(marker, item) & bits) != bits || marker->options.records_reasons))
    VECTOR_PUSH(output->uses, (Use){row_mark(item, bits), reason});
}

void mark_row(Marker *marker, RowMark marked, const char *reason) {
  mark(marker, row_mark_item(marker, marked), row_mark_bits(marked), reason);
}

// The list of the first need that does not hold, or null.
static uint32_t *list_to_wait_on(Marker *marker, const ConditionalMark *conditional) {
  for (size_t i = 0; i < COUNT_OF(conditional->needs); i++) {
    Item item = row_mark_item(marker, conditional->needs[i]);
    if (item.module && !(marked_bits(marker, item) & row_mark_bits(conditional->needs[i])))
      return &marks_of(marker, item.module)->waiting[token_table(item.token)][token_row(item.token)];
  }
  return NULL;
}

// In a chain, a conditional mark's reason is the need that was met last, which is the item being followed.
static void fire(Marker *marker, const ConditionalMark *conditional) {
  uint64_t followed = marker->current;
  const char *wording = marker->wording;
  MarkFact premise = marker->premise;
  marker->premise = fact_of(FACT_JOINT, conditional->joint);
  for (size_t i = 0; marker->options.records_reasons && i < COUNT_OF(conditional->needs); i++) {
    if (!conditional->needs[i] || row_mark_key(conditional->needs[i]) != followed) continue;
    bool by_instance = row_mark_bits(conditional->needs[i]) & (INSTANTIATED | IMPLEMENTS) &&
                       marked_bits(marker, row_mark_item(marker, followed)) & INSTANTIATED;
    if (by_instance) marker->current |= AS_INSTANTIATED;
    if (i) marker->wording = by_instance ? "has instances, which need" : "brings in";
  }
  if (conditional->action)
    conditional->action(marker, conditional);
  else
    mark_row(marker, conditional->then, conditional->reason);
  marker->current = followed;
  marker->wording = wording;
  marker->premise = premise;
}

void mark_when(Marker *marker, ConditionalMark conditional) {
  if (marker->options.records_implications)
    conditional.joint = add_joint(marker, conditional.needs, COUNT_OF(conditional.needs));
  uint32_t *list = list_to_wait_on(marker, &conditional);
  if (!list) {
    fire(marker, &conditional);
    return;
  }
  conditional.next = *list;
  if (marker->spent_conditional) {
    *list = marker->spent_conditional;
    marker->spent_conditional = marker->conditionals.items[*list - 1].next;
    marker->conditionals.items[*list - 1] = conditional;
  } else {
    VECTOR_PUSH(marker->conditionals, conditional);
    *list = marker->conditionals.count;
  }
}

void conditionals_wake(Marker *marker, Item item) {
  uint32_t *lists = marker->modules[item.module->index].waiting[token_table(item.token)];
  uint32_t next = lists ? lists[token_row(item.token)] : 0;
  if (next) lists[token_row(item.token)] = 0;
  while (next) {
    uint32_t index = next;
    ConditionalMark conditional = marker->conditionals.items[index - 1];
    uint32_t *list = list_to_wait_on(marker, &conditional);
    next = conditional.next;
    uint32_t *home = list ? list : &marker->spent_conditional;
    marker->conditionals.items[index - 1].next = *home;
    *home = index;
    if (!list) fire(marker, &conditional);
  }
}

void add_task(Marker *marker, TaskKind kind, Item item) { VECTOR_PUSH(marker->tasks, row_mark(item, kind)); }

void add_override_task(Marker *marker, Item method, Item base) {
  VECTOR_PUSH(marker->overrides, item_key(method));
  VECTOR_PUSH(marker->overrides, item_key(base));
}
