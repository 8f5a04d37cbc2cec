// Which custom attributes stay, and what their constructors and blobs name.
#include "mark/marker.h"

#include "reflection/lineage.h"

typedef enum {
  FATE_UNKNOWN,
  FATE_PLAIN,
  FATE_ESSENTIAL,
  FATE_REMOVED,
  FATE_MAYBE_REMOVED,
  FATE_DEPENDENCY,
  FATE_STATE_MACHINE,
  FATE_TYPE_MAP
} Fate;

static const char has_attribute[] = "has the attribute", names_in_blob[] = "names";

void marker_remove_attribute(Marker *marker, const Module *definer, const char *space, const char *name,
                             const AttributeValue *arguments, uint32_t argument_count) {
  Arena *arena = &marker->arena;
  AttributeValue *copies = ARENA_NEW(arena, AttributeValue, argument_count);
  for (uint32_t i = 0; i < argument_count; i++)
    copies[i] = (AttributeValue){.integer = arguments[i].integer,
                                 .text = arguments[i].text.data ? arena_copy(arena, arguments[i].text) : (Bytes){0}};
  const char *kept_space = (const char *)arena_copy(arena, bytes_of_text(space)).data;
  VECTOR_PUSH(marker->removals,
              (AttributeRemoval){definer, kept_space, (const char *)arena_copy(arena, bytes_of_text(name)).data, copies,
                                 argument_count});
}

static bool removal_names(const AttributeRemoval *removal, TypeName name, Item type) {
  return strcmp(removal->name, name.name) == 0 && strcmp(removal->space, name.space) == 0 &&
         (!removal->definer || removal->definer == type.module);
}

static Fate fate_of(const Marker *marker, TypeName name, Item type) {
  if (role_is(marker, name, ROLE_TYPE_MAP)) return FATE_TYPE_MAP;
  Fate fate = FATE_UNKNOWN;
  FOR_EACH (removal, marker->removals)
    if (fate != FATE_REMOVED && removal_names(removal, name, type))
      fate = removal->argument_count ? FATE_MAYBE_REMOVED : FATE_REMOVED;
  if (fate) return fate;
  if (marker->options.strip_security && role_is(marker, name, ROLE_SECURITY)) return FATE_REMOVED;
  if (role_is(marker, name, ROLE_DEPENDENCY)) return FATE_DEPENDENCY;
  if (role_is(marker, name, ROLE_STATE_MACHINE)) return FATE_STATE_MACHINE;
  return role_is(marker, name, ROLE_ESSENTIAL) ? FATE_ESSENTIAL : FATE_PLAIN;
}

typedef struct {
  Marker *marker;
  Item method;
  ReflectionFindings *findings;
} Mentions;

static Token warn_if_removed(void *context, Token token) {
  const Mentions *mentions = context;
  Module *module = mentions->method.module;
  TypeName name = module_type_name(module, token);
  if (!strstr(name.name, "Attribute")) return token;
  FOR_EACH (removal, mentions->marker->removals) {
    if (removal->argument_count || !removal_names(removal, name, resolve_type(module, token))) continue;
    reflection_warn(mentions->marker->reflection, mentions->findings, 2045, mentions->method,
                    "The code names '%s%s%s', but a rule removes that attribute's uses, so it will find none.",
                    name.space, *name.space ? "." : "", name.name);
    break;
  }
  return token;
}

void attributes_warn_of_removed(Marker *marker, const IlFlowgraph *sketch, ReflectionFindings *findings) {
  Mentions mentions = {marker, sketch->method, findings};
  for (uint32_t i = 0; marker->removals.count && i < sketch->token_count; i++) {
    const IlInstruction *instruction = &sketch->instructions[sketch->token_users[i]];
    Token token = (Token)instruction->operand;
    if (instruction->opcode == OP_LDTOKEN || instruction->opcode == OP_ISINST)
      warn_if_removed(&mentions, token);
    else if (token_table(token) == TABLE_METHODSPEC)
      signature_translate(module_blob(sketch->method.module, METHODSPEC_INSTANTIATION, token), false, warn_if_removed,
                          &mentions, NULL);
  }
}

static bool arguments_remove(Marker *marker, Item attribute, TypeName name, Item type) {
  AttributeArguments given;
  if (!attribute_decode(attribute.module, attribute.token, &marker->scratch, &given)) return false;
  FOR_EACH (removal, marker->removals) {
    bool matches = removal_names(removal, name, type) && removal->argument_count <= given.fixed_count;
    for (uint32_t i = 0; matches && i < removal->argument_count; i++)
      matches = given.values[i].text.data ? bytes_equal(given.values[i].text, removal->arguments[i].text)
                                          : given.values[i].integer == removal->arguments[i].integer;
    if (matches) return true;
  }
  return false;
}

void attributes_consider(Marker *marker, Item parent) {
  if (!(marked_bits(marker, parent) & HAS_ATTRIBUTES)) return;
  FOR_EACH_ROW (attribute, module_rows_of(parent.module, ATTRIBUTE_PARENT, parent.token))
    mark(marker, item_in_module(parent, attribute), CONSIDERED, has_attribute);
}

// A debugger attribute on the assembly is about the type that it targets.
static Item target_of(Marker *marker, Item attribute, TypeName name) {
  AttributeArguments arguments;
  if ((!role_is(marker, name, ROLE_DISPLAY_STRING) && !role_is(marker, name, ROLE_TYPE_PROXY)) ||
      !attribute_decode(attribute.module, attribute.token, &marker->scratch, &arguments))
    return (Item){0};
  return named_debugger_target(marker, attribute, &arguments);
}

// Code can ask for an attribute by a base class or an interface, and so never name its assembly.
static void keep_with_ancestors(Marker *marker, Item type, ConditionalMark conditional) {
  Lineage ancestors = {0};
  lineage_add(&ancestors, type);
  for (Item ancestor; lineage_next(&ancestors, &ancestor);) {
    if (module_type_is(ancestor.module, ancestor.token, "System", "Attribute")) continue;
    lineage_add(&ancestors, resolve_base(ancestor));
    lineage_add_interfaces(&ancestors, ancestor);
    conditional.needs[1] = row_mark(ancestor, KEPT);
    if (ancestor.module != type.module) mark_when(marker, conditional);
  }
  lineage_free(&ancestors);
}

// The attribute that names its state machine would keep all of such a method's old code.
static bool is_on_replaced_method(const Marker *marker, Item attribute) {
  Item method = item_in_module(attribute, module_token(attribute.module, ATTRIBUTE_PARENT, attribute.token));
  if (token_table(method.token) != TABLE_METHOD) return false;
  const KnownMethod *known = fold_known_method(marker->fold_pass, method);
  return module_edited_body(method.module, method.token).is_new || (known && fold_replaces_body(known));
}

bool attributes_decide(Marker *marker, Item attribute) {
  Module *module = attribute.module;
  ModuleMarks *marks = &marker->modules[module->index];
  Token named = attribute_type(module, attribute.token);
  Item type = resolve_type(module, named);
  if (type.module && !fold_require(marker->fold_pass, type.module)) return false;
  TypeName name = module_type_name(module, named);
  uint64_t *fate = map_at(&marks->attribute_fates, (uint64_t)named + 1);
  if (!*fate) *fate = fate_of(marker, name, type);
  ConditionalMark conditional = {.then = row_mark(attribute, KEPT), .reason = has_attribute};
  if (is_linked(marker, module)) {
    if (*fate == FATE_REMOVED || (*fate == FATE_TYPE_MAP && !marks->is_library) ||
        (*fate == FATE_MAYBE_REMOVED && arguments_remove(marker, attribute, name, type)) ||
        (*fate == FATE_STATE_MACHINE && is_on_replaced_method(marker, attribute)) ||
        (*fate == FATE_DEPENDENCY && !marks->is_library && !marker->options.keep_dependency_attributes))
      return true;
    uint32_t parent = token_table(module_token(module, ATTRIBUTE_PARENT, attribute.token));
    if (*fate == FATE_STATE_MACHINE && parent == TABLE_METHOD) {
      MarkFact unstubbed =
          row_mark((Item){module, module_token(module, ATTRIBUTE_PARENT, attribute.token)}, IS_UNSTUBBED);
      imply(marker, unstubbed);
      add_premise(marker, unstubbed);
    }
    // An assembly's own attributes are no reason to ship another assembly.
    if ((parent == TABLE_ASSEMBLY || parent == TABLE_MODULE) && !marks->is_whole && !marks->is_library &&
        reflection_trusts(marker->reflection, module) && *fate != FATE_ESSENTIAL) {
      if (type.module && is_linked(marker, type.module))
        conditional.needs[1] = row_mark(item_in_module(type, token_make(TABLE_MODULE, 1)), KEPT);
      conditional.needs[2] = row_mark(target_of(marker, attribute, name), KEPT);
      if (conditional.needs[1] && !marker->options.used_attributes_only) keep_with_ancestors(marker, type, conditional);
    }
    if (marker->options.used_attributes_only && *fate != FATE_ESSENTIAL && type.module && type.module->ships)
      conditional.needs[1] = row_mark(type, KEPT);
  }
  mark_when(marker, conditional);
  return true;
}

static bool mark_value(Marker *marker, Module *module, const AttributeValue *value) {
  bool can_change = is_linked(marker, module);
  bool changes = references_mark_name(marker, module, value->enum_name, can_change, KEPT, names_in_blob);
  if (value->element == ELEMENT_SYSTEM_TYPE)
    changes |= references_mark_name(marker, module, value->text, can_change, VARIANT, names_in_blob);
  for (uint32_t i = 0; i < value->count; i++) changes |= mark_value(marker, module, &value->items[i]);
  return changes;
}

static void mark_setter(Marker *marker, Item type, const AttributeValue *argument) {
  const char *name = (const char *)arena_copy(&marker->scratch, argument->name).data;
  for (uint32_t depth = 0; type.module && type.module->ships && depth < INHERITANCE_LIMIT;
       depth++, type = resolve_base(type)) {
    Token member = argument->is_field ? module_first_member(type.module, type.token, TABLE_FIELD, name)
                                      : named_accessor(type, name, SEMANTICS_SETTER);
    mark(marker, item_in_module(type, member), marker->options.is_cautious ? VISIBLE : KEPT, "sets");
    if (member) return;
  }
}

// With an argument that we can't read, any setter may be named.
static void mark_unreadable(Marker *marker, Item type) {
  for (uint32_t depth = 0;
       type.module && depth < INHERITANCE_LIMIT && !module_type_is(type.module, type.token, "System", "Attribute");
       depth++, type = resolve_base(type))
    mark(marker, type, ALL_FIELDS | ALL_METHODS, "has unreadable arguments for");
}

static bool are_numbers(const AttributeValue *values, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    if (values[i].text.data || values[i].enum_name.data || !are_numbers(values[i].items, values[i].count)) return false;
  return true;
}

void attributes_follow(Marker *marker, Item attribute) {
  enum { EMPTY_BLOB_SIZE = 4 };
  Module *module = attribute.module;
  ModuleMarks *marks = &marker->modules[module->index];
  Token constructor = module_token(module, ATTRIBUTE_CONSTRUCTOR, attribute.token);
  mark(marker, item_in_module(attribute, constructor), KEPT, NULL);
  add_task(marker, EXAMINE_ATTRIBUTE, attribute);
  uint64_t key = (uint64_t)constructor << 32 | module_cell(module, ATTRIBUTE_VALUE, attribute.token);
  if (map_get(&marks->plain_attributes, key) ||
      module_blob(module, ATTRIBUTE_VALUE, attribute.token).size <= EMPTY_BLOB_SIZE)
    return;
  Item type = resolve_type(module, attribute_type(module, attribute.token));
  AttributeArguments arguments;
  if (!attribute_decode(module, attribute.token, &marker->scratch, &arguments)) {
    mark_unreadable(marker, type);
    return;
  }
  if (arguments.count == arguments.fixed_count && are_numbers(arguments.values, arguments.count)) {
    *map_at(&marks->plain_attributes, key) = true;
    return;
  }
  bool changes = false;
  for (uint32_t i = 0; i < arguments.count; i++) {
    changes |= mark_value(marker, module, &arguments.values[i]);
    if (i >= arguments.fixed_count) mark_setter(marker, type, &arguments.values[i]);
  }
  if (changes) VECTOR_PUSH(marks->renamed_attributes, attribute.token);
  named_follow_attribute(marker, attribute, &arguments);
}

// ECMA-335 II.22.11: a dot, a count, and for each attribute its type's name and a blob of named arguments.
void attributes_mark_security(Marker *marker, Item parent) {
  if (marker->options.strip_security && is_linked(marker, parent.module)) return;
  FOR_EACH_ROW (row, module_rows_of(parent.module, SECURITY_PARENT, parent.token)) {
    Cursor cursor = cursor_over(module_blob(parent.module, SECURITY_PERMISSIONS, row));
    for (uint32_t count = cursor_u8(&cursor) == '.' ? cursor_compressed(&cursor) : 0; count && !cursor.failed;
         count--) {
      references_mark_name(marker, parent.module, cursor_blob(&cursor), false, ALL_METHODS, has_attribute);
      cursor_blob(&cursor);
    }
  }
}
