// A null of a class that is never instantiated can still be passed as one of its interfaces, and that must type-check.
// So a class keeps its interfaces when it meets one of them among the types that a body's stack may hold.
// This runs on the workers.
#include "mark/marker.h"

typedef struct {
  const Marker *marker;
  Module *module;
  RowMarks classes; // only those that may yet lose their interfaces
  RowMarks interfaces;
} StackTypes;

static void note_definition(StackTypes *types, Item type) {
  if (!type.module) return;
  if (is_interface(type))
    VECTOR_PUSH(types->interfaces, item_key(type));
  else if (!(marked_bits(types->marker, type) & IMPLEMENTS))
    VECTOR_PUSH(types->classes, item_key(type));
}

static Token note_type(void *context, Token token) {
  StackTypes *types = context;
  note_definition(types, resolve_type(types->module, token));
  return token;
}

static void note_arguments(StackTypes *types, Token instance) {
  Instantiation generics = instantiation_of(types->module, instance, NULL);
  Cursor cursor = cursor_over(generics.arguments);
  for (uint32_t i = 0; i < generics.count; i++)
    signature_translate(signature_type(&cursor), true, note_type, types, NULL);
}

static void note_constraints(StackTypes *types, Item method) {
  if (!method.module) return;
  FOR_EACH_ROW (parameter, module_rows_of(method.module, GENERICPARAM_OWNER, method.token))
    FOR_EACH_ROW (constraint, module_rows_of(method.module, CONSTRAINT_OWNER, parameter))
      note_definition(types, resolve_type(method.module, module_token(method.module, CONSTRAINT_TYPE, constraint)));
}

static void note_member(StackTypes *types, Token member, uint8_t skipped) {
  Module *module = types->module;
  const ModuleMarks *marks = &types->marker->modules[module->index];
  if (!module_has(module, member)) return;
  _Atomic(uint8_t) *notes = &marks->stack_notes[row_place(marks, member)];
  if (atomic_load_explicit(notes, memory_order_relaxed) & skipped) return;
  uint32_t classes = types->classes.count, interfaces = types->interfaces.count;
  signature_translate(signature_of(module, member), false, note_type, types, NULL);
  if (token_table(member) == TABLE_METHODSPEC) {
    note_arguments(types, member);
    note_constraints(types, resolve_member(module, member));
  }
  if (token_table(member) == TABLE_METHODSPEC || token_table(member) == TABLE_MEMBERREF)
    note_arguments(types, member_parent(module, member));
  uint8_t seen = (types->classes.count == classes ? STACK_NO_CLASSES : 0) |
                 (types->interfaces.count == interfaces ? STACK_NO_INTERFACES : 0);
  atomic_store_explicit(notes, seen, memory_order_relaxed);
}

static void note_operands(StackTypes *types, const IlFlowgraph *graph, uint8_t skipped) {
  note_member(types, graph->method.token, skipped);
  for (uint32_t i = 0; i < graph->token_count; i++) {
    const IlInstruction *instruction = &graph->instructions[graph->token_users[i]];
    OperandKind kind = opcode_infos[instruction->opcode].operand;
    if (kind == OPERAND_METHOD || kind == OPERAND_FIELD) note_member(types, (Token)instruction->operand, skipped);
  }
}

static bool has_one_of(const StackTypes *types, Item type) {
  for (uint32_t depth = 0; type.module && depth < INHERITANCE_LIMIT; depth++, type = resolve_base(type)) {
    FOR_EACH_ROW (row, module_rows_of(type.module, INTERFACEIMPL_CLASS, type.token)) {
      Item interface = resolve_type(type.module, module_token(type.module, INTERFACEIMPL_INTERFACE, row));
      uint64_t key = interface.module ? item_key(interface) : 0;
      if (bsearch(&key, types->interfaces.items, types->interfaces.count, sizeof key, compare_u64)) return true;
    }
  }
  return false;
}

void stack_gather_interfaces(const Marker *marker, const IlFlowgraph *graph, WorkerOutput *output) {
  StackTypes types = {.marker = marker, .module = graph->method.module};
  if (!(module_cell(types.module, METHOD_FLAGS, graph->method.token) & MEMBER_STATIC))
    note_definition(&types, item_owner(graph->method));
  if (graph->body.locals.data) signature_translate(graph->body.locals, false, note_type, &types, NULL);
  for (uint32_t i = 0; i < graph->body.region_count; i++) note_type(&types, graph->body.regions[i].catch_type);
  note_operands(&types, graph, STACK_NO_CLASSES);
  if (types.classes.count) note_operands(&types, graph, STACK_NO_INTERFACES);
  if (types.classes.count && types.interfaces.count) {
    VECTOR_SORT(types.interfaces, compare_u64);
    FOR_EACH (key, types.classes) {
      Item type = row_mark_item(marker, *key);
      if (has_one_of(&types, type)) gather(marker, output, type, IMPLEMENTS, "may pass as an interface");
    }
  }
  VECTOR_FREE(types.classes);
  VECTOR_FREE(types.interfaces);
}
