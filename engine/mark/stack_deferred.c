// The rule of stack.c concerns only classes that lack their interfaces, and by the end nearly all have them. So a
// body's tokens are only listed at first. Once nothing else is left to mark, one pass over the kept rows finds those
// that may name such a class, and only the bodies that use one are examined. Examining each body at once
// makes a large trim 3 to 6% slower.
#include "mark/marker.h"

// Looks at each byte that could start a class, which is far quicker than parsing. It may find more than is there.
static Token next_class(Bytes signature, size_t *at) {
  while (*at + 1 < signature.size) {
    uint8_t element = signature.data[(*at)++];
    if (element != ELEMENT_CLASS && element != ELEMENT_CMOD_REQD && element != ELEMENT_CMOD_OPT) continue;
    Cursor cursor = cursor_over(bytes_from(signature, *at));
    Token type = signature_token(&cursor);
    if (type) return type;
  }
  return 0;
}

static void list_token(const ModuleMarks *marks, Token token, WorkerOutput *output) {
  if (module_has(marks->module, token)) VECTOR_PUSH(output->stack_rows, row_place(marks, token));
}

void stack_defer(const Marker *marker, const IlFlowgraph *sketch, WorkerOutput *output) {
  Item method = sketch->method;
  const ModuleMarks *marks = &marker->modules[method.module->index];
  list_token(marks, method.token, output);
  list_token(marks, module_owner(method.module, method.token), output);
  size_t at = 0;
  for (Token type; (type = next_class(sketch->body.locals, &at)) != 0;) list_token(marks, type, output);
  for (uint32_t i = 0; i < sketch->body.region_count; i++)
    list_token(marks, sketch->body.regions[i].catch_type, output);
  for (uint32_t i = 0; i < sketch->token_count; i++) list_token(marks, (Token)sketch->instructions[i].operand, output);
  VECTOR_PUSH(output->deferred, (DeferredBody){method, output->stack_rows.count});
}

static bool is_suspect(const ModuleMarks *marks, Token token) {
  return module_has(marks->module, token) && marks->stack_notes[row_place(marks, token)] & STACK_SUSPECT;
}

static void suspect(const ModuleMarks *marks, Token token) {
  marks->stack_notes[row_place(marks, token)] = STACK_SUSPECT;
}

static bool lacks_its_interfaces(const Marker *marker, Item type) {
  if (!type.module || marked_bits(marker, type) & IMPLEMENTS) return false;
  for (uint32_t depth = 0; type.module && depth < INHERITANCE_LIMIT; depth++, type = resolve_base(type))
    if (rows_count(module_rows_of(type.module, INTERFACEIMPL_CLASS, type.token))) return true;
  return false;
}

static void suspect_by_signature(const ModuleMarks *marks, Column column) {
  FOR_EACH_ROW (row, module_rows(marks->module, column_schemas[column].table)) {
    if (!(row_bits(marks, row) & KEPT)) continue;
    Bytes signature = module_blob(marks->module, column, row);
    size_t at = 0;
    for (Token type; (type = next_class(signature, &at)) != 0;)
      if (is_suspect(marks, type)) suspect(marks, row);
  }
}

static void suspect_own_rows(void *context, uint32_t index, Worker *worker) {
  static const Table types[] = {TABLE_TYPEDEF, TABLE_TYPEREF};
  static const Column signatures[] = {TYPESPEC_SIGNATURE, FIELD_SIGNATURE, METHOD_SIGNATURE, MEMBERREF_SIGNATURE,
                                      METHODSPEC_INSTANTIATION};
  (void)worker;
  const Marker *marker = context;
  const ModuleMarks *marks = &marker->modules[index];
  Module *module = marks->module;
  if (!module) return;
  for (size_t i = 0; i < COUNT_OF(types); i++)
    FOR_EACH_ROW (type, module_rows(module, types[i]))
      if (row_bits(marks, type) & KEPT && lacks_its_interfaces(marker, resolve_type(module, type)))
        suspect(marks, type);
  for (size_t i = 0; i < COUNT_OF(signatures); i++) suspect_by_signature(marks, signatures[i]);
  FOR_EACH_ROW (row, module_rows(module, TABLE_CONSTRAINT))
    if (is_suspect(marks, module_token(module, CONSTRAINT_TYPE, row)))
      suspect(marks, module_token(module, GENERICPARAM_OWNER, module_token(module, CONSTRAINT_OWNER, row)));
  FOR_EACH_ROW (row, module_rows(module, TABLE_MEMBERREF))
    if (row_bits(marks, row) & KEPT && is_suspect(marks, module_token(module, MEMBERREF_PARENT, row)))
      suspect(marks, row);
}

// A generic method's constraints count too, and those are in its own module.
static void suspect_instances(void *context, uint32_t index, Worker *worker) {
  (void)worker;
  const Marker *marker = context;
  const ModuleMarks *marks = &marker->modules[index];
  if (!marks->module) return;
  FOR_EACH_ROW (row, module_rows(marks->module, TABLE_METHODSPEC)) {
    if (!(row_bits(marks, row) & KEPT)) continue;
    Item method = resolve_member(marks->module, row);
    const ModuleMarks *home = method.module ? &marker->modules[method.module->index] : NULL;
    if (is_suspect(marks, module_token(marks->module, METHODSPEC_METHOD, row)) ||
        (home && (!home->module || is_suspect(home, method.token))))
      suspect(marks, row);
  }
}

static void add_suspect_bodies(Marker *marker, WorkerOutput *output) {
  const uint32_t *row = output->stack_rows.items;
  FOR_EACH (body, output->deferred) {
    _Atomic(uint8_t) *notes = marker->modules[body->method.module->index].stack_notes;
    uint32_t found = 0;
    for (; row < output->stack_rows.items + body->end; row++) found |= notes[*row];
    if (found & STACK_SUSPECT) add_task(marker, EXAMINE_DEFERRED, body->method);
  }
  VECTOR_FREE(output->deferred);
  VECTOR_FREE(output->stack_rows);
}

void stack_run_deferred(Marker *marker) {
  Pool *pool = marker->program->pool;

  pool_run(pool, marker->plan->file_count, 1, suspect_own_rows, marker);
  pool_run(pool, marker->plan->file_count, 1, suspect_instances, marker);
  for (uint32_t i = 0; i < pool_size(pool); i++) add_suspect_bodies(marker, &marker->outputs[i]);
}
