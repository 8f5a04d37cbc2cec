// Takes substitutions, and gives the substituted methods and fields their new bodies.
#include "fold/pass.h"

#include "fold/draft.h"
#include "fold/stub.h"
#include "metadata/attribute.h"
#include "metadata/resolve.h"
#include "metadata/tasks.h"
#include "plan/import.h"

static bool refuse(Item member, const char *cause, Error *error) {
  return error_at(error, member.module->path, NO_OFFSET, "%s", cause);
}

static Element element_of(Item member) {
  return resolve_element(member.module, signature_result(signature_of(member.module, member.token)));
}

static Constant kept_value(FoldPass *pass, Constant value, Element element, Cause cause) {
  value = constant_stored_as(value, element);
  if (value.kind == CONSTANT_STRING) value.text = arena_copy(&pass->arena, value.text);
  value.cause = cause;
  return value;
}

static bool has_out_parameter(Item method) {
  FOR_EACH_ROW (parameter, module_members(method.module, METHOD_PARAMS, method.token))
    if ((module_cell(method.module, PARAM_FLAGS, parameter) & (PARAM_IN | PARAM_OUT)) == PARAM_OUT) return true;
  return false;
}

// The type of what a caller has once it has awaited the method; void for a plain task.
static Element awaited_element(Item method) {
  Bytes type = signature_result(signature_of(method.module, method.token));
  Bytes result = task_result_type(method.module, type);
  return result.data                    ? resolve_element(method.module, result)
         : task_is(method.module, type) ? ELEMENT_VOID
                                        : element_of(method);
}

static const char *call_obstacle(Item method) {
  if (module_cell(method.module, METHOD_FLAGS, method.token) & METHOD_RUNTIME_SPECIAL_NAME)
    return "it is a constructor";
  return has_out_parameter(method) ? "it has an out parameter, which nothing would set" : NULL;
}

static const char *method_obstacle(Item method, MethodSubstitution kind, const Constant *value) {
  Element element = awaited_element(method);
  if (kind == SUBSTITUTE_ASK && !constant_default(element).kind && element != ELEMENT_VAR && element != ELEMENT_MVAR)
    return "its return type has no constants";
  if (kind == SUBSTITUTE_ASK || kind == SUBSTITUTE_REMOVE) return call_obstacle(method);
  if (kind == SUBSTITUTE_TAG) return value->kind ? NULL : "a tag is a number that stands for a struct";
  if (!il_has_body(method.module, method.token)) return "it has no IL body to replace";
  if (kind == SUBSTITUTE_THROW) return NULL;
  if (has_out_parameter(method)) return "it has an out parameter, which nothing would set";
  if (kind == SUBSTITUTE_VALUE && !value->kind) return "the value does not suit its return type";
  if (element == ELEMENT_BYREF) return "it returns a reference, which has no default";
  return kind == SUBSTITUTE_DEFAULT ? stub_constructor_obstacle(method) : NULL;
}

static Constant given_value(MethodSubstitution kind, Constant value, Element element) {
  if (kind == SUBSTITUTE_TAG && value.kind == CONSTANT_I4)
    return (Constant){.kind = CONSTANT_TAG, .integer = value.integer};
  return kind == SUBSTITUTE_VALUE ? value : kind == SUBSTITUTE_DEFAULT ? constant_default(element) : (Constant){0};
}

static bool remove_calls(FoldPass *pass, ModuleFold *state, Item method, Cause cause, Error *error) {
  const char *obstacle = method_obstacle(method, SUBSTITUTE_REMOVE, NULL);
  if (obstacle) return refuse(method, obstacle, error);
  uint64_t *first = map_at(&pass->removals, item_key(method));
  if (!*first) *first = cause;
  state->methods[token_row(method.token)].flags |= METHOD_REMOVED;
  state->has_rules = true;
  return true;
}

void fold_declare(FoldPass *pass, Item method, uint32_t flags) {
  uint64_t *first = map_at(&pass->effects.declared, item_key(method));
  if (!*first) *first = flags | DECLARED;
}

bool fold_substitute_method(FoldPass *pass, Item method, MethodSubstitution kind, Constant value, Cause cause,
                            Error *error) {
  ModuleFold *state = fold_module(pass, method.module);
  if (state->is_ready) return refuse(method, "its module has already been folded", error);
  MethodState *entry = &state->methods[token_row(method.token)];
  if (kind == SUBSTITUTE_REMOVE) return remove_calls(pass, state, method, cause, error);
  if (entry->known) return true;
  // Null stands for the task itself where its result cannot be null, unless the runtime makes that task.
  Element element = awaited_element(method);
  bool gives_task =
      (kind == SUBSTITUTE_DEFAULT || (kind == SUBSTITUTE_VALUE && constant_stored_as(value, element).kind)) &&
      task_is(method.module, signature_result(signature_of(method.module, method.token)));
  if (!gives_task && !task_is_made_by_runtime(method.module, method.token)) element = element_of(method);
  value = kept_value(pass, given_value(kind, value, element), element, cause);
  const char *obstacle = method_obstacle(method, kind, &value);
  if (obstacle) return refuse(method, obstacle, error);
  bool does_nothing = kind == SUBSTITUTE_DEFAULT && element == ELEMENT_VOID && state->is_rewritten &&
                      !(module_cell(method.module, METHOD_FLAGS, method.token) & METHOD_RUNTIME_SPECIAL_NAME);
  VECTOR_PUSH(pass->known,
              (KnownMethod){KNOWN_VALUE + kind, value, cause, .is_pure = value.kind || does_nothing || gives_task,
                            .gives_task = gives_task});
  entry->known = pass->known.count;
  if (kind != SUBSTITUTE_ASK && (!state->is_rewritten || kind == SUBSTITUTE_TAG))
    plan_tag(state->plan, method.token, ROW_IS_RULED);
  state->has_rules = true;
  return true;
}

static const char *field_obstacle(const ModuleFold *state, Item field, FieldSubstitution kind, const Constant *value) {
  uint32_t flags = module_cell(field.module, FIELD_FLAGS, field.token);
  if (!(flags & MEMBER_STATIC)) return "it is not static";
  if (flags & FIELD_LITERAL) return "it is a const, which the compiler has already put in its uses";
  if (!value->kind) return "the value does not suit its type";
  if (kind == FIELD_ASSUMED) return NULL;
  if (!state->is_rewritten) return "its module is not rewritten, so the field can't be given the value";
  if (flags & FIELD_HAS_RVA) return "its value is data in the file";
  return attribute_find(field.module, field.token, "System", "ThreadStaticAttribute") ? "each thread has its own"
                                                                                      : NULL;
}

bool fold_substitute_field(FoldPass *pass, Item field, FieldSubstitution kind, Constant value, Cause cause,
                           Error *error) {
  ModuleFold *state = fold_module(pass, field.module);
  if (state->is_ready) return refuse(field, "its module has already been folded", error);
  if (map_get(&state->field_indexes, field.token)) return true;
  value = kept_value(pass, value, element_of(field), cause);
  const char *obstacle = field_obstacle(state, field, kind, &value);
  if (obstacle) return refuse(field, obstacle, error);
  VECTOR_PUSH(state->fields, (KnownField){.field = field.token, .kind = kind, .value = value});
  *map_at(&state->field_indexes, field.token) = state->fields.count;
  plan_tag(state->plan, field.token, ROW_IS_RULED);
  state->has_rules = true;
  return true;
}

// Inside a generic type, its own field is named through its instance over its own parameters.
static Token own_field_token(ModulePlan *plan, Token field) {
  Module *module = plan->module;
  Token type = module_owner(module, field);
  uint32_t arity = rows_count(module_rows_of(module, GENERICPARAM_OWNER, type));
  if (!arity) return field;
  Buffer instance = {0};
  buffer_u8(&instance, ELEMENT_GENERICINST);
  buffer_u8(&instance, type_is_value_type((Item){module, type}) ? ELEMENT_VALUETYPE : ELEMENT_CLASS);
  signature_write_token(&instance, type);
  buffer_compressed(&instance, arity);
  for (uint32_t i = 0; i < arity; i++) {
    buffer_u8(&instance, ELEMENT_VAR);
    buffer_compressed(&instance, i);
  }
  Token spec = plan_add_row(plan, TABLE_TYPESPEC, (AddedRow){.cells = {plan_add_blob(plan, buffer_view(&instance))}});
  buffer_free(&instance);
  return plan_import_member(plan, spec, module_member_name(module, field), signature_of(module, field));
}

static uint32_t stores_of_type(const ModuleFold *state, Token type, Arena *arena, IlOp **ops) {
  uint32_t count = 0;
  *ops = ARENA_UNSET(arena, IlOp, 2 * (size_t)state->fields.count);
  FOR_EACH (known, state->fields) {
    if (known->kind == FIELD_ASSUMED || module_owner(state->plan->module, known->field) != type) continue;
    memcpy(*ops + count, known->store, sizeof known->store);
    count += COUNT_OF(known->store);
  }
  return count;
}

uint32_t substitutions_prologue(const ModuleFold *state, Token method, Arena *arena, IlOp **ops) {
  const Module *module = state->plan->module;
  *ops = NULL;
  if (!state->fields.count || strcmp(module_member_name(module, method), ".cctor") != 0) return 0;
  return stores_of_type(state, module_owner(module, method), arena, ops);
}

static void add_static_constructor(const ModuleFold *state, Token type, Arena *arena) {
  enum {
    FLAGS = MEMBER_PRIVATE | MEMBER_STATIC | METHOD_HIDE_BY_SIG | METHOD_SPECIAL_NAME | METHOD_RUNTIME_SPECIAL_NAME
  };
  static const uint8_t signature[] = {0, 0, ELEMENT_VOID};
  ModulePlan *plan = state->plan;
  FOR_EACH (added, plan->added[TABLE_METHOD])
    if (added->owner == type) return;
  uint32_t name = plan_add_string(plan, ".cctor"), blob = plan_add_blob(plan, (Bytes){signature, sizeof signature});
  Token method = plan_add_row(plan, TABLE_METHOD, (AddedRow){.cells = {0, 0, FLAGS, name, blob}, .owner = type});
  plan_set_cell(plan, TYPEDEF_FLAGS, type, plan_cell(plan, TYPEDEF_FLAGS, type) | TYPE_BEFORE_FIELD_INIT);
  IlOp *stores;
  uint32_t count = stores_of_type(state, type, arena, &stores);
  stub_stores(plan, method, stores, count, arena);
}

static bool apply_fields(ModuleFold *state, Arena *arena, Error *error) {
  Module *module = state->plan->module;
  FOR_EACH (known, state->fields) {
    Item field = {module, known->field};
    if (known->kind == FIELD_ASSUMED) continue;
    if (!draft_constant(state->plan, &known->value, element_of(field), &known->store[0]))
      return refuse(field, "its string would take the #US heap past its limit of 16 MiB", error);
    known->store[1] = (IlOp){.opcode = OP_STSFLD, .operand = own_field_token(state->plan, known->field)};
  }
  FOR_EACH (known, state->fields) {
    Token type = module_owner(module, known->field);
    if (known->kind != FIELD_ASSUMED && !module_first_member(module, type, TABLE_METHOD, ".cctor"))
      add_static_constructor(state, type, arena);
  }
  return true;
}

// One of the two has no branch.
static bool same_instructions(Bytes left, Bytes right) {
  IlInstruction a, b;
  uint32_t i = 0, k = 0;
  while (i < left.size && k < right.size)
    if (!(i = il_decode(left, i, &a)) || !(k = il_decode(right, k, &b)) || a.opcode != b.opcode ||
        a.operand != b.operand)
      return false;
  return i == left.size && k == right.size;
}

static bool apply_method(FoldPass *pass, ModuleFold *state, Item method, const KnownMethod *known, Arena *arena,
                         Error *error) {
  IlBody old;
  IlOp *prologue;
  uint32_t prologue_count = substitutions_prologue(state, method.token, arena, &prologue);
  if (!il_body_read(method.module, method.token, arena, &old, error)) return false;
  bool made = true;
  if (known->kind == KNOWN_THROW)
    made = stub_throw(state->plan, method.token, arena);
  else if (prologue_count)
    stub_stores(state->plan, method.token, prologue, prologue_count, arena);
  else if (known->gives_task && !task_is_made_by_runtime(method.module, method.token))
    made = stub_task(state->plan, method.token, &known->value, arena);
  else
    made = stub_return(state->plan, method.token, &known->value, arena);
  if (!made) return il_error(error, method, &old, 0, "the module can't name what its new body needs");
  FoldChange change = {.method = method, .cause = known->cause, .replaced = true, .old_size = (uint32_t)old.code.size};
  Bytes code = plan_body(state->plan, method.token)->code;
  change.new_size = (uint32_t)code.size;
  // The framework's own rules often give a method the body that it has.
  if (!same_instructions(code, old.code)) plan_tag(state->plan, method.token, ROW_IS_RULED);
  VECTOR_PUSH(pass->findings[0].changes, change);
  return true;
}

bool substitutions_apply(FoldPass *pass, ModuleFold *state, Error *error) {
  if (!state->is_rewritten || !state->has_rules) return true;
  Module *module = state->plan->module;
  Arena arena = {0};
  bool applied = apply_fields(state, &arena, error);
  FOR_EACH_ROW (method, module_rows(module, TABLE_METHOD)) {
    const KnownMethod *known = fold_known_method(pass, (Item){module, method});
    if (applied && known && fold_replaces_body(known))
      applied = apply_method(pass, state, (Item){module, method}, known, &arena, error);
  }
  arena_free(&arena);
  return applied;
}
