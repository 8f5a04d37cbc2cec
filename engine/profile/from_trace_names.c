#include "profile/from_trace_names.h"

// Answers are stored plus one, so that "none" is remembered too.
static Id remember(Map *answers, uint64_t key, Id id) {
  *map_at(answers, key) = (uint64_t)id + 1;
  return id;
}

static Interner *interner_of(TraceNames *names, Module *module) {
  while (names->interners.count <= module->index) VECTOR_PUSH(names->interners, (Interner){.profile = names->profile});
  Interner *interner = &names->interners.items[module->index];
  interner->module = module;
  interner->leaves_names = names->leaves_names;
  return interner;
}

static Id name_type(TraceNames *names, uint64_t id, uint32_t depth);

// Leaves the types on the stack. False when one does not resolve.
static bool push_types(TraceNames *names, Bytes ids, uint32_t depth) {
  for (Cursor cursor = cursor_over(ids); cursor_left(&cursor);) {
    Id type = name_type(names, cursor_u64(&cursor), depth);
    if (!type) return false;
    VECTOR_PUSH(names->stack, type);
  }
  return true;
}

static IdList stacked(const TraceNames *names, uint32_t start, uint32_t end) {
  return (IdList){start < end ? names->stack.items + start : NULL, end - start};
}

static uint32_t arity_of(Item definition) {
  return rows_count(module_rows_of(definition.module, GENERICPARAM_OWNER, definition.token));
}

static Id build_type(TraceNames *names, const TypeEvent *type, IdList arguments) {
  Identities *ids = &names->profile->ids;
  Id held = arguments.items && arguments.count == 1 ? arguments.items[0] : 0;
  switch (type->element) {
  case ELEMENT_SZARRAY:
  case ELEMENT_PTR:
  case ELEMENT_BYREF: return id_wrapped(ids, type->element, held);
  case ELEMENT_ARRAY: return id_array(ids, held, trace_array_rank(type->flags));
  case ELEMENT_VAR:
  case ELEMENT_MVAR:
  case ELEMENT_FNPTR: return 0;
  default: break;
  }
  // The element does not tell a primitive from an enum, so both go by their tokens.
  Item definition = trace_type_definition(names->catalog, type);
  if (!definition.module || arity_of(definition) != arguments.count) return 0;
  return id_instance(ids, intern_type(interner_of(names, definition.module), definition.token), arguments.items,
                     arguments.count);
}

static Id name_type(TraceNames *names, uint64_t id, uint32_t depth) {
  const TypeEvent *type = trace_find_type(names->catalog, id);
  if (!type || depth > IDENTITY_DEPTH_LIMIT) return 0;
  uint64_t known = map_get(&names->types, id);
  if (known) return (Id)(known - 1);
  remember(&names->types, id, 0); // for a type that holds itself
  uint32_t start = names->stack.count;
  bool resolved = push_types(names, type->arguments, depth + 1);
  Id named = resolved ? build_type(names, type, stacked(names, start, names->stack.count)) : 0;
  names->stack.count = start;
  return remember(&names->types, id, named);
}

Id trace_name_type(TraceNames *names, uint64_t type) { return name_type(names, type, 0); }

// 0 unless there are arguments, and the trace gives them all.
static Id name_instantiation(TraceNames *names, const TraceMethod *method, Item definition, Id open) {
  Item type = {definition.module, module_owner(definition.module, definition.token)};
  uint32_t type_arity = arity_of(type), own_arity = arity_of(definition);
  const TypeEvent *owner =
      method->reused || !(type_arity + own_arity) ? NULL : trace_find_type(names->catalog, method->type);
  names->stack.count = 0;
  if (!owner || !push_types(names, owner->arguments, 0)) return 0;
  uint32_t middle = names->stack.count;
  if (!push_types(names, method->arguments, 0)) return 0;
  if (middle != type_arity || names->stack.count - middle != own_arity) return 0;
  Identities *ids = &names->profile->ids;
  IdList of_type = stacked(names, 0, middle), own = stacked(names, middle, names->stack.count);
  Id instance = id_instance(ids, id_part(ids, open, PART_OWNER), of_type.items, of_type.count);
  return id_method(ids, instance, id_part(ids, open, PART_NAME), id_part(ids, open, PART_SIGNATURE), own.items,
                   own.count);
}

Id trace_name_definition(TraceNames *names, Item method) {
  return method.module ? intern_method(interner_of(names, method.module), method.token) : 0;
}

Id trace_name_resolved(TraceNames *names, const TraceMethod *method, Item definition) {
  Id open = trace_name_definition(names, definition);
  Id instantiation = open ? name_instantiation(names, method, definition, open) : 0;
  return instantiation ? instantiation : open;
}

static Id name_method(TraceNames *names, const TraceMethod *method) {
  if (trace_method_is_dynamic(names->catalog, method)) return 0;
  Id resolved = trace_name_resolved(names, method, trace_method_definition(names->catalog, method));
  if (resolved) return resolved;
  Buffer label = {0};
  Id id = trace_method_label(&label, method) ? id_label(&names->profile->ids, buffer_view(&label)) : 0;
  buffer_free(&label);
  return id;
}

Id trace_name_method(TraceNames *names, const TraceMethod *method) {
  if (!method) return 0;
  uint64_t key = (uint64_t)(method - names->catalog->methods.items) + 1, known = map_get(&names->methods, key);
  return known ? (Id)(known - 1) : remember(&names->methods, key, name_method(names, method));
}

void trace_names_free(TraceNames *names) {
  map_free(&names->types);
  map_free(&names->methods);
  VECTOR_FREE(names->stack);
  FOR_EACH (interner, names->interners) interner_free(interner);
  VECTOR_FREE(names->interners);
}
