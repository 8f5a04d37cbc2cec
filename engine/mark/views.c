// Unsafe.As and Unsafe.BitCast read an object through another type's fields, so no field of either type may move.
#include "mark/marker.h"

#include "reflection/annotations.h"
#include "reflection/lineage.h"

static const char reinterprets[] = "reinterprets";

typedef struct {
  Module *module;
  Lineage types; // whose instance fields all stay
} Overlay;

static bool is_reinterpretation(Module *module, Token instance) {
  Token method = module_token(module, METHODSPEC_METHOD, instance);
  const char *name = module_member_name(module, method);
  return (strcmp(name, "As") == 0 || strcmp(name, "BitCast") == 0) &&
         module_type_is(module, member_parent(module, method), "System.Runtime.CompilerServices", "Unsafe");
}

static bool is_in_core(const Marker *marker, Item item) {
  return item.module == marker->primitives[ELEMENT_OBJECT].module;
}

static bool is_class(Item type) { return type.module && !is_interface(type) && !type_is_value_type(type); }

static Item argument_at(const Instantiation *generics, uint32_t index) {
  return resolve_type(generics->module, signature_head(instantiation_argument(generics, index).bytes));
}

// The generic parameters of a method that may wrap Unsafe.As. The core library's do so only to skip a cast's check.
static Rows wrapper_parameters(const Marker *marker, Item method) {
  if (!method.module || is_in_core(marker, method)) return (Rows){0};
  return module_rows_of(method.module, GENERICPARAM_OWNER, method.token);
}

static Token add_type(void *context, Token token) {
  Overlay *overlay = context;
  lineage_add(&overlay->types, resolve_type(overlay->module, token));
  return token;
}

// Unsafe.As<T>(object) does not say what it is given. That may be of any type that the body loads.
static void add_sources(Overlay *overlay, const IlFlowgraph *sketch) {
  Module *module = overlay->module;
  if (!(module_cell(module, METHOD_FLAGS, sketch->method.token) & MEMBER_STATIC))
    lineage_add(&overlay->types, item_owner(sketch->method));
  signature_translate(signature_of(module, sketch->method.token), false, add_type, overlay, NULL);
  if (sketch->body.locals.data) signature_translate(sketch->body.locals, false, add_type, overlay, NULL);
  for (uint32_t i = 0; i < sketch->token_count; i++) {
    const IlInstruction *instruction = &sketch->instructions[sketch->token_users[i]];
    Token token = (Token)instruction->operand;
    OperandKind kind = opcode_infos[instruction->opcode].operand;
    if (instruction->opcode == OP_NEWOBJ)
      add_type(overlay, member_parent(module, token));
    else if (kind == OPERAND_METHOD || kind == OPERAND_FIELD)
      signature_translate(signature_result(signature_of(module, token)), true, add_type, overlay, NULL);
  }
}

// A struct in a field is part of the layout too.
static void gather_fields(const Marker *marker, Lineage *types, WorkerOutput *output) {
  for (Item type; lineage_next(types, &type);) {
    if (!type.module->ships) continue;
    lineage_add(types, resolve_base(type));
    FOR_EACH_ROW (field, module_members(type.module, TYPEDEF_FIELDS, type.token)) {
      if (module_cell(type.module, FIELD_FLAGS, field) & MEMBER_STATIC) continue;
      gather(marker, output, item_in_module(type, field), KEPT, reinterprets);
      Item held = resolve_type(type.module, signature_head(signature_result(signature_of(type.module, field))));
      if (held.module && type_is_value_type(held)) lineage_add(types, held);
    }
  }
}

static void gather_view(const Marker *marker, Item view, WorkerOutput *output) {
  // Its methods run on objects that none of its constructors made.
  gather(marker, output, view, INSTANTIATED, reinterprets);
  // The core library's own views show the runtime's header of an object, or its raw bytes.
  if (!is_in_core(marker, view)) VECTOR_PUSH(output->views, item_key(view));
}

static bool is_parameter(Bytes type) {
  Cursor cursor = cursor_over(type);
  uint8_t element = cursor_u8(&cursor);
  return element == ELEMENT_VAR || element == ELEMENT_MVAR;
}

// Not every wrapper can be followed to its callers, so a cautious marker takes any generic argument for a view.
static void gather_open_view(const Marker *marker, Item method, WorkerOutput *output) {
  if (reflection_trusts(marker->reflection, method.module)) return;
  if (item_key(method) > output->open_view) output->open_view = item_key(method);
  Wanted constructors = {.members = MEMBERS_PUBLIC_CONSTRUCTORS | MEMBERS_OTHER_CONSTRUCTORS};
  VECTOR_PUSH(output->findings.sites, ((UnprovedSite){.origin = method, .wanted = constructors}));
}

static void gather_reinterpreted(const Marker *marker, const IlFlowgraph *sketch, const Instantiation *generics,
                                 WorkerOutput *output) {
  Overlay overlay = {.module = generics->module};
  Item view = {0};
  for (uint32_t i = 0; i < generics->count; i++) {
    lineage_add(&overlay.types, view = argument_at(generics, i));
    if (is_parameter(instantiation_argument(generics, i).bytes)) gather_open_view(marker, sketch->method, output);
  }
  if (is_class(view)) gather_view(marker, view, output);
  if (is_class(view) && generics->count == 1) add_sources(&overlay, sketch);
  gather_fields(marker, &overlay.types, output);
  lineage_free(&overlay.types);
}

typedef struct {
  const Marker *marker;
  Arena *scratch;
  Map seen; // GenericParam rows
} WrapperSearch;

static bool is_method_parameter(Bytes type, uint32_t number) {
  Cursor cursor = cursor_over(type);
  return cursor_u8(&cursor) == ELEMENT_MVAR && cursor_compressed(&cursor) == number;
}

// Whether a generic method passes that parameter on, until it reaches Unsafe.As<T>. Each method on the way has to
// repeat its `class` constraint, so few bodies are read. They are read unfolded, as another worker may be folding them.
static bool makes_view(WrapperSearch *search, Item method, Token parameter, uint32_t depth) {
  enum { WRAPPER_LIMIT = 32 };
  Module *module = method.module;
  IlBody body;
  IlFlowgraph sketch;
  if (!(module_cell(module, GENERICPARAM_FLAGS, parameter) & GENERIC_REFERENCE_TYPE) || depth > WRAPPER_LIMIT ||
      (*map_at(&search->seen, item_key(item_in_module(method, parameter))))++ || !il_has_body(module, method.token))
    return false;
  Error error = {0};
  bool is_read = il_body_read(module, method.token, search->scratch, &body, &error) &&
                 il_flowgraph_sketch(method, &body, search->scratch, &sketch, &error);
  error_clear(&error);
  uint32_t number = module_cell(module, GENERICPARAM_NUMBER, parameter);
  for (uint32_t i = 0; is_read && i < sketch.token_count; i++) {
    Token instance = (Token)sketch.instructions[sketch.token_users[i]].operand;
    if (token_table(instance) != TABLE_METHODSPEC) continue;
    Instantiation generics = instantiation_of(module, instance, NULL);
    if (is_reinterpretation(module, instance) &&
        is_method_parameter(instantiation_argument(&generics, generics.count - 1).bytes, number))
      return true;
    Item callee = resolve_member(module, instance);
    uint32_t index = 0;
    FOR_EACH_ROW (inner, wrapper_parameters(search->marker, callee))
      if (is_method_parameter(instantiation_argument(&generics, index++).bytes, number) &&
          makes_view(search, callee, inner, depth + 1))
        return true;
  }
  return false;
}

void views_gather(const Marker *marker, const IlFlowgraph *sketch, Token instance, Arena *scratch,
                  WorkerOutput *output) {
  Module *module = sketch->method.module;
  Instantiation generics = instantiation_of(module, instance, NULL);
  if (is_reinterpretation(module, instance)) {
    gather_reinterpreted(marker, sketch, &generics, output);
    return;
  }
  Item callee = resolve_member(module, instance);
  uint32_t number = 0;
  FOR_EACH_ROW (parameter, wrapper_parameters(marker, callee)) {
    uint32_t index = number++;
    if (!(module_cell(callee.module, GENERICPARAM_FLAGS, parameter) & GENERIC_REFERENCE_TYPE)) continue;
    Item view = argument_at(&generics, index);
    WrapperSearch search = {.marker = marker, .scratch = scratch};
    if (is_class(view) && makes_view(&search, callee, parameter, 0)) {
      gather_view(marker, view, output);
      Lineage types = {0};
      lineage_add(&types, view);
      gather_fields(marker, &types, output);
      lineage_free(&types);
    }
    map_free(&search.seen);
  }
}

static bool is_constructed(const Marker *marker, Item type) {
  MemberSearch search = module_find_member(type.module, type.token, TABLE_METHOD, ".ctor");
  for (Token method; (method = member_search_next(&search)) != 0;)
    if (marked_bits(marker, item_in_module(type, method)) & KEPT) return true;
  return false;
}

// Nearly every Unsafe.As is only a cast without a check. One to a class that nothing constructs can't be, and what it
// is given may have come from anywhere.
void views_follow(Marker *marker) {
  RowMark found = 0;
  for (WorkerOutput *output = marker->outputs; output < marker->outputs + pool_size(marker->program->pool); output++) {
    FOR_EACH (view, output->views)
      if (*view > found && !is_constructed(marker, row_mark_item(marker, *view))) found = *view;
    output->views.count = 0;
    if (output->open_view > found) found = output->open_view;
  }
  if (!marker->pure_view) marker->pure_view = found;
  if (!marker->pure_view) return;
  FOR_EACH (key, marker->kept_types) {
    Item type = row_mark_item(marker, *key);
    if (!(marked_bits(marker, type) & INSTANTIATED)) continue;
    mark_from(marker, marker->pure_view, KEPT);
    add_premise(marker, row_mark(type, INSTANTIATED));
    types_mark_instance_fields(marker, type, "may be a view of");
  }
}
