// Members that attributes name in strings: for debuggers, XML serializers and [UnsafeAccessor].
#include "mark/marker.h"

static const char names[] = "names";

Token named_accessor(Item type, const char *property, uint32_t semantics) {
  Module *module = type.module;
  FOR_EACH_ROW (candidate, module_properties(module, type.token)) {
    if (strcmp(module_member_name(module, candidate), property) != 0) continue;
    FOR_EACH_ROW (row, module_rows_of(module, SEMANTICS_ASSOCIATION, candidate))
      if (module_cell(module, SEMANTICS_KIND, row) & semantics) return module_token(module, SEMANTICS_METHOD, row);
  }
  return 0;
}

static const char *text_of(Marker *marker, Bytes text) { return (const char *)arena_copy(&marker->scratch, text).data; }

static Item type_named(Marker *marker, Module *context, Bytes text) {
  const ParsedTypeName *name = type_name_parse(text, &marker->scratch);
  return name ? type_name_resolve(name, context) : (Item){0};
}

// `flags_wanted` is compared under `mask`. Gives whether there was one.
static bool mark_members(Marker *marker, Item type, Table table, const char *name, uint32_t mask,
                         uint32_t flags_wanted) {
  bool any = false;
  MemberSearch search = module_find_member(type.module, type.token, table, name);
  for (Token member; (member = member_search_next(&search)) != 0;) {
    if ((module_cell(type.module, table == TABLE_FIELD ? FIELD_FLAGS : METHOD_FLAGS, member) & mask) != flags_wanted)
      continue;
    mark(marker, item_in_module(type, member), VISIBLE, names);
    any = true;
  }
  return any;
}

static bool mark_data_member(Marker *marker, Item type, const char *name) {
  Token getter = named_accessor(type, name, SEMANTICS_GETTER), setter = named_accessor(type, name, SEMANTICS_SETTER);
  mark(marker, item_in_module(type, getter), KEPT, names);
  mark(marker, item_in_module(type, setter), KEPT, names);
  return getter || setter || mark_members(marker, type, TABLE_FIELD, name, 0, 0);
}

static bool mark_parameterless(Marker *marker, Item type, const char *name) {
  MemberSearch search = module_find_member(type.module, type.token, TABLE_METHOD, name);
  for (Token method; (method = member_search_next(&search)) != 0;) {
    Cursor signature = cursor_over(signature_of(type.module, method));
    if (signature_method_header(&signature).parameter_count) continue;
    mark(marker, item_in_module(type, method), KEPT, names);
    return true;
  }
  return false;
}

// An expression is a member's name or a call with no arguments. Anything else may use any member.
static void mark_displayed(Marker *marker, Item type, Bytes expression) {
  const uint8_t *comma = memchr(expression.data, ',', expression.size);
  if (comma && bytes_are(bytes_from(expression, expression.size - 2), "nq"))
    expression.size = (size_t)(comma - expression.data);
  while (expression.size && expression.data[expression.size - 1] == ' ') expression.size--;
  bool is_call = bytes_are(bytes_from(expression, expression.size - 2), "()");
  const char *name = text_of(marker, (Bytes){expression.data, expression.size - (is_call ? 2 : 0)});
  if (is_call && strchr(name, '.')) return;
  Item holder = type;
  for (uint32_t depth = 0; holder.module && depth < INHERITANCE_LIMIT; depth++, holder = resolve_base(holder))
    if (is_call ? mark_parameterless(marker, holder, name) : mark_data_member(marker, holder, name)) return;
  for (uint32_t depth = 0; type.module && depth < INHERITANCE_LIMIT; depth++, type = resolve_base(type)) {
    FOR_EACH_ROW (field, module_members(type.module, TYPEDEF_FIELDS, type.token))
      mark(marker, item_in_module(type, field), KEPT, "may display");
    FOR_EACH_ROW (method, module_members(type.module, TYPEDEF_METHODS, type.token))
      mark(marker, item_in_module(type, method), KEPT, "may display");
  }
}

static void mark_display_string(Marker *marker, Item type, Bytes text) {
  for (size_t at = 0, start = 0; at < text.size; at++) {
    if (text.data[at] == '{') start = at + 1;
    if (text.data[at] == '}' && start && at > start) mark_displayed(marker, type, bytes_slice(text, start, at - start));
    if (text.data[at] == '}') start = 0;
  }
}

Item named_debugger_target(Marker *marker, Item attribute, const AttributeArguments *arguments) {
  const AttributeValue *target = attribute_named(arguments, "Target");
  if (!target) target = attribute_named(arguments, "TargetTypeName");
  return target ? type_named(marker, attribute.module, target->text) : (Item){0};
}

void named_follow_attribute(Marker *marker, Item attribute, const AttributeArguments *arguments) {
  Module *module = attribute.module;
  TypeName type = module_type_name(module, attribute_type(module, attribute.token));
  Item parent = item_in_module(attribute, module_token(module, ATTRIBUTE_PARENT, attribute.token));
  Bytes first = arguments->fixed_count ? arguments->values[0].text : (Bytes){0};
  if (!first.data) return;
  if (role_is(marker, type, ROLE_DISPLAY_STRING)) {
    Item shown =
        token_table(parent.token) == TABLE_TYPEDEF ? parent : named_debugger_target(marker, attribute, arguments);
    for (uint32_t i = 0; shown.module && i < arguments->count; i++)
      if (!i || bytes_are(arguments->values[i].name, "Name") || bytes_are(arguments->values[i].name, "Type"))
        mark_display_string(marker, shown, arguments->values[i].text);
  } else if (role_is(marker, type, ROLE_TYPE_PROXY)) {
    mark(marker, type_named(marker, module, first), ALL_FIELDS | ALL_METHODS, "is shown through");
  } else if (role_is(marker, type, ROLE_NAMES_METHOD) && token_table(parent.token) == TABLE_TYPEDEF) {
    mark_members(marker, parent, TABLE_METHOD, text_of(marker, first), 0, 0);
  } else if (role_is(marker, type, ROLE_NAMES_DATA_MEMBER) && token_table(parent.token) == TABLE_METHOD) {
    mark_data_member(marker, item_owner(parent), text_of(marker, first));
  } else if (role_is(marker, type, ROLE_NAMES_TYPE)) {
    references_mark_name(marker, module, first, false, VARIANT, names);
  }
}

// The type in the signature, unless [UnsafeAccessorType] names one that the caller can't.
static Item accessed_type(Marker *marker, Item method, uint32_t sequence, Bytes declared) {
  Module *module = method.module;
  FOR_EACH_ROW (parameter, module_members(module, METHOD_PARAMS, method.token)) {
    if (module_cell(module, PARAM_SEQUENCE, parameter) != sequence) continue;
    Token attribute =
        attribute_find(module, parameter, "System.Runtime.CompilerServices", "UnsafeAccessorTypeAttribute");
    AttributeArguments arguments;
    if (attribute && attribute_decode(module, attribute, &marker->scratch, &arguments) && arguments.fixed_count)
      return type_named(marker, module, arguments.values[0].text);
  }
  Cursor cursor = cursor_over(declared);
  if (signature_peek(&cursor) == ELEMENT_BYREF) cursor_u8(&cursor);
  return resolve_signature_type(module, cursor_rest(&cursor));
}

// Every overload stays: the runtime's choice among them turns on modifiers and generic constraints.
void named_mark_unsafe_accessor(Marker *marker, Item method) {
  enum { CONSTRUCTOR, METHOD, STATIC_METHOD, FIELD, STATIC_FIELD }; // UnsafeAccessorKind
  Token attribute =
      attribute_find(method.module, method.token, "System.Runtime.CompilerServices", "UnsafeAccessorAttribute");
  AttributeArguments arguments;
  if (!attribute || !attribute_decode(method.module, attribute, &marker->scratch, &arguments) || !arguments.fixed_count)
    return;
  int64_t kind = arguments.values[0].integer;
  const AttributeValue *given = attribute_named(&arguments, "Name");
  const char *name = given && given->text.data ? text_of(marker, given->text)
                     : kind == CONSTRUCTOR     ? ".ctor"
                                               : module_member_name(method.module, method.token);
  Cursor signature = cursor_over(signature_of(method.module, method.token));
  signature_method_header(&signature);
  if (kind != CONSTRUCTOR) signature_type(&signature);
  Item type = accessed_type(marker, method, kind != CONSTRUCTOR, signature_type(&signature));
  if (type.module)
    mark_members(marker, type, kind >= FIELD ? TABLE_FIELD : TABLE_METHOD, name, MEMBER_STATIC,
                 kind == STATIC_METHOD || kind == STATIC_FIELD ? MEMBER_STATIC : 0);
}
