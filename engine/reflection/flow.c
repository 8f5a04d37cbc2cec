// A value flows into a place with [DynamicallyAccessedMembers]: a known type keeps those members, and any other
// value must promise them.
#include "reflection/context.h"

#include "metadata/type_name.h"
#include "reflection/lineage.h"

bool possibility_is_place(const Possibility *it) {
  return !it->is_handle && !it->is_address &&
         (it->kind == POSSIBLY_PARAMETER || it->kind == POSSIBLY_FIELD || it->kind == POSSIBLY_RESULT ||
          it->kind == POSSIBLY_GENERIC_PARAMETER);
}

static Token parameter_named(Module *module, Token owner, const char *name) {
  FOR_EACH_ROW (parameter, module_rows_of(module, GENERICPARAM_OWNER, owner))
    if (strcmp(module_text(module, GENERICPARAM_NAME, parameter), name) == 0) return parameter;
  return 0;
}

// A generated type repeats its enclosing type's generic parameters, then those in scope where it is created.
static Token original_parameter(const ReflectionContext *context, Module *module, Token parameter) {
  Token type = module_token(module, GENERICPARAM_OWNER, parameter);
  if (!generated_is_type(module, type)) return 0;
  Token original =
      generic_parameter_at(item_owner((Item){module, type}), module_cell(module, GENERICPARAM_NUMBER, parameter));
  if (original) return original;
  const char *name = module_text(module, GENERICPARAM_NAME, parameter);
  Token creator = (Token)map_get(&context_generated_code(context, (Item){module, type})->creators, type);
  original = parameter_named(module, creator, name);
  return original ? original : parameter_named(module, module_owner(module, creator), name);
}

static uint32_t generic_members(const ReflectionContext *context, Item parameter) {
  for (uint32_t hops = 0; parameter.token && hops < TYPE_NESTING_LIMIT; hops++) {
    uint32_t members = slot_of_item(context->reflection, parameter, SLOT_ITSELF);
    if (members) return members;
    parameter.token = original_parameter(context, parameter.module, parameter.token);
  }
  return 0;
}

uint32_t context_promised(const ReflectionContext *context, const Possibility *place) {
  if (!possibility_is_place(place)) return 0;
  if (place->has_members) return place->members;
  if (place->kind == POSSIBLY_GENERIC_PARAMETER) return generic_members(context, place->item);
  Item member = resolve_member(place->item.module, place->item.token);
  if (!(traits_of_item(context->reflection, member) & (TRAIT_ANNOTATED | TRAIT_ANNOTATED_RESULT))) return 0;
  return slot_of_item(context->reflection, member, place->kind == POSSIBLY_RESULT ? SLOT_RESULT : place->number);
}

uint32_t context_hierarchy_members(const ReflectionContext *context, Item type) {
  Lineage lineage = lineage_of(type);
  uint32_t members = 0;
  FOR_EACH (each, lineage.types)
    if (traits_of_item(context->reflection, *each) & TRAIT_ANNOTATED)
      members |= slot_of_item(context->reflection, *each, SLOT_ITSELF);
  lineage_free(&lineage);
  return members;
}

// The row by which a module defines or forwards a type, or 0. Forwarders are kept, those of enclosing types too.
static Token keep_forwarder(const ReflectionContext *context, Module *scope, Item type) {
  Item outer = item_owner(type);
  Token enclosing = outer.token ? keep_forwarder(context, scope, outer) : 0;
  if (outer.token && !enclosing) return 0;
  Token row = module_find_type(scope, enclosing, module_type_name(type.module, type.token));
  if (token_table(row) == TABLE_EXPORTEDTYPE) context_need(context, NEED_ROW, (Item){scope, row});
  return row ? row : enclosing;
}

void context_keep_forwarders(const ReflectionContext *context, Module *scope, Item type) {
  for (uint32_t hops = 0; scope && scope != type.module && hops < TYPE_NESTING_LIMIT; hops++) {
    Token row = keep_forwarder(context, scope, type);
    for (uint32_t depth = 0; depth < TYPE_NESTING_LIMIT && module_enclosing(scope, row); depth++)
      row = module_enclosing(scope, row);
    scope = resolve_scope(scope, module_token(scope, EXPORTEDTYPE_IMPLEMENTATION, row));
  }
}

static Item keep_parsed_type(const ReflectionContext *context, const ParsedTypeName *name, Module *user) {
  Module *scope = type_name_scope(name, user);
  Item type = type_name_resolve_in(name, scope);
  if (!type.module) return type;
  context_keep(context, type);
  context_keep_forwarders(context, scope, type);
  uint32_t number = 0;
  for (const ParsedTypeName *argument = name->arguments; argument; argument = argument->next) {
    Item given = keep_parsed_type(context, argument, user);
    Item parameter = {type.module, generic_parameter_at(type, number++)};
    if (!parameter.token) continue;
    bool is_created = module_cell(type.module, GENERICPARAM_FLAGS, parameter.token) & GENERIC_DEFAULT_CONSTRUCTOR;
    context_keep_members(context, given,
                         slot_of_item(context->reflection, parameter, SLOT_ITSELF) |
                             (is_created ? MEMBERS_DEFAULT_CONSTRUCTOR : 0),
                         false);
  }
  return name->is_array ? resolve_core_type(user, "System", "Array") : type;
}

static bool is_qualified(const ParsedTypeName *name) {
  for (const ParsedTypeName *argument = name->arguments; argument; argument = argument->next)
    if (!is_qualified(argument)) return false;
  return name->assembly.data != NULL;
}

// Older code has `/` before a nested type, as IL does.
static const ParsedTypeName *parse_name(const ReflectionContext *context, Bytes text) {
  if (!text.size || !memchr(text.data, '/', text.size)) return type_name_parse(text, context->scratch);
  uint8_t *spelled = arena_take(context->scratch, text.size);
  for (size_t i = 0; i < text.size; i++) spelled[i] = text.data[i] == '/' ? '+' : text.data[i];
  return type_name_parse((Bytes){spelled, text.size}, context->scratch);
}

Item context_keep_named_type(const ReflectionContext *context, Bytes text, Module *scope) {
  const ParsedTypeName *name = parse_name(context, text);
  if (!name) return (Item){0};
  if (scope || is_qualified(name)) return keep_parsed_type(context, name, scope ? scope : context->origin.module);
  CONTEXT_WARN(context, 2122, "The type name '%.*s' lacks an assembly, so what it finds depends on who looks it up.",
               (int)text.size, text.data);
  return (Item){0};
}

Item context_find_named_type(const ReflectionContext *context, Bytes name) {
  ReflectionContext values_only = *context;
  values_only.findings = NULL;
  return context_keep_named_type(&values_only, name, context->origin.module);
}

void context_require_named(const ReflectionContext *context, Bytes type_name, uint32_t members) {
  context_keep_members(context, context_keep_named_type(context, type_name, NULL), members, false);
}

bool generic_parameter_is_enum(Item parameter) {
  FOR_EACH_ROW (row, module_rows_of(parameter.module, CONSTRAINT_OWNER, parameter.token))
    if (module_type_is(parameter.module, module_token(parameter.module, CONSTRAINT_TYPE, row), "System", "Enum"))
      return true;
  return false;
}

static bool constraints_promise(const Possibility *value, uint32_t members) {
  if (value->kind != POSSIBLY_GENERIC_PARAMETER || value->is_nullable) return false;
  if (members == MEMBERS_PUBLIC_FIELDS) return generic_parameter_is_enum(value->item);
  return members == MEMBERS_DEFAULT_CONSTRUCTOR &&
         module_cell(value->item.module, GENERICPARAM_FLAGS, value->item.token) & GENERIC_DEFAULT_CONSTRUCTOR;
}

// The codes for one mistake run through the kinds of place in this order.
static uint16_t rank_of(const Possibility *place) {
  switch (place->kind) {
  case POSSIBLY_PARAMETER: return place->number ? 0 : 3;
  case POSSIBLY_RESULT: return 1;
  case POSSIBLY_FIELD: return 2;
  default: return 4;
  }
}

static void require_of_place(const ReflectionContext *context, const Possibility *value, const Possibility *place,
                             uint32_t members) {
  enum { FIRST_CODE = 2067, RANKS = 5 };
  if (constraints_promise(value, members)) return;
  uint32_t promised = context_promised(context, value), missing = members_missing(members, promised);
  if (value->is_nullable)
    context_keep_members(context, resolve_core_type(value->item.module, "System", "Nullable`1"), promised, false);
  // The result of GetType() holds the type whose annotation it rests on.
  if (value->kind == POSSIBLY_RESULT && value->number)
    context_need(context, NEED_HIERARCHY, program_item(context->reflection->plan->program, value->number));
  if (!missing) return;
  ReflectionContext wanting = context_wanting(context, missing);
  CONTEXT_WARN(
      &wanting, FIRST_CODE + RANKS * rank_of(value) + rank_of(place),
      "The type in %s needs %s kept, but it comes from %s, which has no [DynamicallyAccessedMembers] for that.",
      context_place_name(context, place), context_members_name(context, missing), context_place_name(context, value));
}

// No annotation could speak for the result of a method that is missing, or for a newly made System.Type.
static bool can_be_annotated(const Possibility *place) {
  if (place->kind != POSSIBLY_RESULT) return true;
  Item method = resolve_member(place->item.module, place->item.token);
  return method.module && !(place->is_new && lineage_includes(item_owner(method), "System", "Type"));
}

void context_require(const ReflectionContext *context, const Possibility *value, const Possibility *place,
                     uint32_t members) {
  enum { FIRST_CODE = 2062 };
  if (!members || !context->findings || value->kind == POSSIBLY_NULL) return;
  if (possibility_is_place(value) && can_be_annotated(value)) {
    require_of_place(context, value, place, members);
  } else if (value->kind == POSSIBLY_TYPE && !value->is_handle) {
    context_keep_members(context, value->item, members, false);
    if (value->is_nullable)
      context_keep_members(context, resolve_core_type(value->item.module, "System", "Nullable`1"), members, false);
  } else if (value->kind == POSSIBLY_STRING) {
    const char *name = context_text(context, value);
    if (name) context_require_named(context, bytes_of_text(name), members);
  } else {
    ReflectionContext wanting = context_wanting(context, members);
    CONTEXT_WARN(&wanting, FIRST_CODE + rank_of(place), "The type in %s needs %s kept, but nothing is known of it.",
                 context_place_name(context, place), context_members_name(context, members));
  }
}

void context_require_all(const ReflectionContext *context, const Values *values, Value value, const Possibility *place,
                         uint32_t members) {
  if (!members) return;
  FOR_EACH_POSSIBILITY (it, values, value) context_require(context, it, place, members);
}
