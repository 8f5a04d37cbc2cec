// The methods and types that the script watches. Marking pays nothing for them while it runs. When it comes to rest,
// the kept bodies of the modules that refer to a watched item are searched, each only for the watches that are new to
// it.
#include "mark/marker.h"

void marker_watch_uses(Marker *marker, Item item) {
  Watches *watches = &marker->watches;
  uint64_t *number = map_at(&watches->numbers, item_key(item));
  if (!*number) *number = watches->numbers.count;
  watches->has_generic_types |= token_table(item.token) == TABLE_TYPEDEF;
  marker->owes_events = true;
}

void marker_watch_type(Marker *marker, Item type, bool is_instantiated) {
  VECTOR_PUSH(marker->watches.types, (TypeEvent){type, is_instantiated});
  marker->owes_events = true;
}

typedef struct {
  const Watches *watches;
  Module *module;
  uint32_t searched; // watches up to this number are passed over
  uint32_t newest;   // of the watches that were met
  UseEvent use;      // what those that are found have in common
  UseEvents *found;  // null when only `newest` is wanted
} Search;

static void meet(Search *search, Item target, Bytes instance) {
  uint32_t number = target.module ? (uint32_t)map_get(&search->watches->numbers, item_key(target)) : 0;
  if (number <= search->searched) return;
  if (number > search->newest) search->newest = number;
  search->use.target = target;
  search->use.instance = instance;
  if (search->found) VECTOR_PUSH(*search->found, search->use);
}

static void search_types(Search *search, Cursor *cursor, uint32_t count, uint32_t depth) {
  for (; count && !cursor->failed && depth < SIGNATURE_DEPTH_LIMIT; count--) {
    Bytes type = signature_type(cursor);
    Cursor inside = cursor_over(type);
    Element element = signature_peek(&inside);
    cursor_u8(&inside);
    if (element == ELEMENT_SZARRAY || element == ELEMENT_ARRAY) search_types(search, &inside, 1, depth + 1);
    if (element != ELEMENT_GENERICINST) continue;
    meet(search, resolve_type(search->module, signature_head(signature_type(&inside))), type);
    search_types(search, &inside, cursor_compressed(&inside), depth + 1);
  }
}

static void search_token(Search *search, Token token) {
  Module *module = search->module;
  uint32_t table = token_table(token);
  bool is_member = table == TABLE_METHOD || table == TABLE_MEMBERREF || table == TABLE_METHODSPEC;
  if (is_member) meet(search, resolve_member(module, token), (Bytes){0});
  if (!search->watches->has_generic_types) return;
  Token type = is_member ? member_parent(module, token) : token;
  if (table == TABLE_TYPEDEF || table == TABLE_TYPEREF) meet(search, resolve_type(module, token), (Bytes){0});
  if (token_table(type) == TABLE_TYPESPEC) {
    Cursor cursor = cursor_over(module_blob(module, TYPESPEC_SIGNATURE, type));
    search_types(search, &cursor, 1, 0);
  }
  if (table == TABLE_METHODSPEC) {
    Cursor cursor = cursor_over(bytes_from(module_blob(module, METHODSPEC_INSTANTIATION, token), 1));
    search_types(search, &cursor, cursor_compressed(&cursor), 0);
  }
}

// The newest watch that any kept code of the module may use.
static uint32_t newest_watch_in(const Marker *marker, const ModuleMarks *marks) {
  static const Table references[] = {TABLE_TYPEREF, TABLE_MEMBERREF};
  Search search = {.watches = &marker->watches, .module = marks->module};
  const Map *numbers = &marker->watches.numbers;
  for (uint32_t i = 0; i < numbers->capacity; i++)
    if (numbers->slots[i].key >> 32 == marks->module->index + 1 && numbers->slots[i].value > search.newest &&
        marked_bits(marker, program_item(marker->program, numbers->slots[i].key)) & KEPT)
      search.newest = (uint32_t)numbers->slots[i].value;
  for (size_t i = 0; i < COUNT_OF(references); i++)
    FOR_EACH_ROW (row, module_rows(marks->module, references[i]))
      if (row_bits(marks, row) & KEPT)
        meet(&search, (i ? resolve_member : resolve_type)(marks->module, row), (Bytes){0});
  return search.newest;
}

static void search_body(Marker *marker, Search *search, Item method, Arena *scratch) {
  IlBody body;
  Error error = {0};
  bool is_read = il_planned_body(plan_of(marker->plan, method.module), method.token, scratch, &body, &error);
  error_clear(&error); // marking has reported it
  Opcode opcode;
  for (uint32_t offset = 0, next; is_read && offset < body.code.size; offset = next) {
    if (!(next = il_skip(body.code, offset, &opcode))) return;
    if (!opcode_has_token(opcode) || opcode == OP_LDSTR) continue;
    Token token = load_u32(body.code.data + next - sizeof(Token));
    uint32_t before = search->found->count;
    search->use = (UseEvent){method, .reference = token,
                             .is_call = opcode == OP_CALL || opcode == OP_CALLVIRT || opcode == OP_NEWOBJ};
    search_token(search, token);
    for (; before < search->found->count; before++)
      search->found->items[before].offset = reflection_original_offset(&body, offset);
  }
}

static void search_module(void *context, uint32_t index, Worker *worker) {
  Marker *marker = context;
  ModuleMarks *marks = &marker->modules[index];
  uint32_t newest = marks->module ? newest_watch_in(marker, marks) : 0;
  if (!newest) return;
  if (!marks->searched) marks->searched = NEW(uint32_t, marks->module->row_counts[TABLE_METHOD] + 1);
  FOR_EACH_ROW (method, module_rows(marks->module, TABLE_METHOD)) {
    uint32_t *searched = &marks->searched[token_row(method)];
    if (!(row_bits(marks, method) & BODY) || *searched >= newest) continue;
    ArenaMark before = arena_mark(&worker->scratch);
    Search search = {&marker->watches, marks->module, *searched, .found = &marks->uses};
    search_body(marker, &search, (Item){marks->module, method}, &worker->scratch);
    arena_release(&worker->scratch, before);
    *searched = marker->watches.numbers.count;
  }
}

void watches_collect(Marker *marker) {
  Watches *watches = &marker->watches;
  uint32_t waiting = 0;
  FOR_EACH (watch, watches->types) {
    if (marked_bits(marker, watch->type) & (watch->is_instantiated ? INSTANTIATED : KEPT))
      VECTOR_PUSH(marker->events.types, *watch);
    else
      watches->types.items[waiting++] = *watch;
  }
  watches->types.count = waiting;
  if (!watches->numbers.count) return;
  pool_run(marker->program->pool, marker->plan->file_count, 1, search_module, marker);
  for (uint32_t i = 0; i < marker->plan->file_count; i++) {
    FOR_EACH (use, marker->modules[i].uses) VECTOR_PUSH(marker->events.uses, *use);
    VECTOR_FREE(marker->modules[i].uses);
  }
}
