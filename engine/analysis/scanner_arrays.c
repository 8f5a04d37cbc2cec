// What the scanner knows of arrays' elements, and when it must forget that.
#include "analysis/scanner_run.h"

typedef enum { STORE_ELEMENT, LOSE_ELEMENTS, FORGET_ARRAY } ChangeKind;

typedef struct {
  ChangeKind kind;
  int64_t identity;
  uint32_t index;
  Value element;
  bool is_certain; // the instruction can reach no other array
} Change;

static Value changed_array(Values *values, Possibility array, const Change *change) {
  if (change->kind == FORGET_ARRAY) return VALUE_UNKNOWN;
  if (change->kind == LOSE_ELEMENTS) {
    array.contents = (Bytes){0};
    array.rest = VALUE_UNKNOWN;
    return values_one(values, array);
  }
  Value elements[ARRAY_ELEMENT_LIMIT];
  uint32_t known = array.contents.size / sizeof(Value), count = change->index < known ? known : change->index + 1;
  for (uint32_t i = 0; i < count; i++)
    elements[i] = i < known ? load_u32(array.contents.data + i * sizeof(Value)) : array.rest;
  Value *element = &elements[change->index];
  *element = change->is_certain ? change->element : values_join(values, *element, change->element);
  array.contents = (Bytes){(const uint8_t *)elements, count * sizeof(Value)};
  return values_one(values, array);
}

static Value changed_value(Values *values, Value value, const Change *change) {
  if (!values_set(values, value).has_arrays) return value;
  Value changed = VALUE_NONE;
  FOR_EACH_POSSIBILITY (it, values, value) {
    bool is_hit = it->kind == POSSIBLY_ARRAY && it->number == change->identity;
    values_add(values, &changed, is_hit ? changed_array(values, *it, change) : it->alone);
  }
  return changed;
}

static void change_hoisted(Scanner *scanner, const Change *change) {
  for (uint32_t i = 0; i < scanner->hoisted.capacity; i++) {
    MapSlot *slot = &scanner->hoisted.slots[i];
    if (!slot->value) continue;
    Value known = (Value)(slot->value - 1);
    Value joined = values_join(&scanner->values, known, changed_value(&scanner->values, known, change));
    scanner->hoisted_changed |= joined != known;
    slot->value = (uint64_t)joined + 1;
  }
}

static void change_everywhere(ScannerRun *run, const Change *change) {
  Dataflow *flow = &run->flow;
  for (uint32_t i = 0; i < flow->depth; i++) flow->stack[i] = changed_value(run->values, flow->stack[i], change);
  for (uint32_t i = 0; i < run->holder_count; i++) {
    uint32_t holder = run->holders[i];
    Value held = scanner_load_variable(run, holder), changed = changed_value(run->values, held, change);
    if (run->scanner->is_coarse)
      run->trails[holder].value = changed;
    else if (changed != held)
      dataflow_assign(flow, holder, changed);
  }
  if (flow->instruction->opcode >= OP_STELEM_I && flow->instruction->opcode <= OP_STELEM &&
      !run->scanner->hoisted_are_final)
    change_hoisted(run->scanner, change);
}

Value scanner_new_array(ScannerRun *run, Value length) {
  int64_t identity = (int64_t)run->method.token << 32 | run->flow.instruction->offset;
  // An array from an earlier turn of a loop would be taken for this one.
  change_everywhere(run, &(Change){.kind = FORGET_ARRAY, .identity = identity});
  if (!values_only(run->values, length, POSSIBLY_INTEGER)) length = VALUE_UNKNOWN;
  return values_one(run->values,
                    (Possibility){.kind = POSSIBLY_ARRAY, .number = identity, .length = length, .rest = VALUE_NONE});
}

Value scanner_lose_elements(ScannerRun *run, Value value) {
  if (!values_set(run->values, value).has_arrays) return value;
  FOR_EACH_POSSIBILITY (it, run->values, value) {
    if (it->kind != POSSIBLY_ARRAY || (!it->contents.size && it->rest == VALUE_UNKNOWN)) continue;
    Change change = {.kind = LOSE_ELEMENTS, .identity = it->number};
    change_everywhere(run, &change);
    value = changed_value(run->values, value, &change);
  }
  return value;
}

void scanner_store_element(ScannerRun *run, Value arrays, Value index, Value element) {
  // An array inside another could change without that one's value changing.
  if (values_set(run->values, element).has_arrays) {
    scanner_lose_elements(run, element);
    element = VALUE_UNKNOWN;
  }
  const Possibility *at = values_only(run->values, index, POSSIBLY_INTEGER);
  if (!at || at->number < 0) {
    scanner_lose_elements(run, arrays);
    return;
  }
  if (at->number >= ARRAY_ELEMENT_LIMIT) return;
  if (element == VALUE_NONE) element = values_null(run->values); // to differ from an element that is never set
  ValueSet set = values_set(run->values, arrays);
  Change change = {.kind = STORE_ELEMENT, .index = at->number, .element = element, .is_certain = true};
  for (uint32_t i = 0; i < set.count; i++)
    change.is_certain &= set.items[i]->kind == POSSIBLY_ARRAY && set.items[i]->number == set.items[0]->number;
  uint32_t count = change.is_certain && set.count ? 1 : set.count;
  for (uint32_t i = 0; i < count; i++) {
    change.identity = set.items[i]->number;
    // The coarse view keeps one copy for all paths, and only one of them may lead through here.
    if (run->scanner->is_coarse && (uint32_t)change.identity < run->flow.graph->blocks[run->flow.block].offset)
      change.is_certain = false;
    if (set.items[i]->kind == POSSIBLY_ARRAY) change_everywhere(run, &change);
  }
}

Value scanner_hold_arrays(ScannerRun *run, uint32_t variable, Value value) {
  if (!values_set(run->values, value).has_arrays) return value;
  for (uint32_t i = 0; i < run->holder_count; i++)
    if (run->holders[i] == variable) return value;
  if (run->holder_count == ARRAY_HOLDER_LIMIT) {
    scanner_lose_elements(run, value);
    return VALUE_UNKNOWN;
  }
  run->holders[run->holder_count++] = variable;
  return value;
}
