// Members, places and kinds of members, as warnings print them.
#include "reflection/context.h"

#include "metadata/names.h"
#include "metadata/resolve.h"
#include "os/text.h"

static void write_parameters(Buffer *out, Item owner, uint32_t first) {
  uint32_t written = 0;
  FOR_EACH_ROW (parameter, module_rows_of(owner.module, GENERICPARAM_OWNER, owner.token))
    if (module_cell(owner.module, GENERICPARAM_NUMBER, parameter) >= first)
      buffer_format(out, "%c%s", written++ ? ',' : '<', module_text(owner.module, GENERICPARAM_NAME, parameter));
  if (written) buffer_u8(out, '>');
}

static void write_type(Buffer *out, Item user, Bytes type, uint32_t depth);

// Without its namespace. Each part of a nested name takes its share of `arguments`, or shows its parameters.
static void write_name(Buffer *out, Item user, Token type, Cursor *arguments, uint32_t depth) {
  Module *module = user.module;
  Token enclosing = depth < SIGNATURE_DEPTH_LIMIT ? module_enclosing(module, type) : 0;
  if (enclosing) write_name(out, user, enclosing, arguments, depth + 1);
  const char *name = module_type_name(module, type).name, *arity = strrchr(name, '`');
  buffer_format(out, "%s%.*s", enclosing ? "." : "", (int)(arity ? (size_t)(arity - name) : strlen(name)), name);
  if (!arguments && token_table(type) == TABLE_TYPEDEF)
    write_parameters(out, (Item){module, type}, rows_count(module_rows_of(module, GENERICPARAM_OWNER, enclosing)));
  if (!arguments || !arity) return;
  for (uint64_t i = 0, count = strtoull(arity + 1, NULL, 10); i < count && cursor_left(arguments); i++) {
    buffer_u8(out, i ? ',' : '<');
    write_type(out, user, signature_type(arguments), depth + 1);
  }
  buffer_u8(out, '>');
}

static void write_type(Buffer *out, Item user, Bytes type, uint32_t depth) {
  Cursor cursor = cursor_over(type);
  Element element = signature_peek(&cursor);
  cursor_u8(&cursor);
  if (depth > SIGNATURE_DEPTH_LIMIT || cursor.failed) {
    buffer_u8(out, '?');
  } else if (element_type_name(element) || element == ELEMENT_FNPTR) {
    buffer_append_text(out, element == ELEMENT_FNPTR ? "delegate*" : element_type_name(element));
  } else if (element == ELEMENT_VAR || element == ELEMENT_MVAR) {
    const char *name = names_generic_parameter(user, element, cursor_compressed(&cursor));
    buffer_append_text(out, name ? name : "?");
  } else if (element == ELEMENT_CLASS || element == ELEMENT_VALUETYPE) {
    write_name(out, user, signature_token(&cursor), NULL, depth);
  } else if (element == ELEMENT_GENERICINST) {
    Token head = signature_head(signature_type(&cursor));
    cursor_compressed(&cursor);
    write_name(out, user, head, &cursor, depth);
  } else {
    write_type(out, user, signature_type(&cursor), depth + 1);
    uint32_t rank = element == ELEMENT_ARRAY ? cursor_compressed(&cursor) : 1;
    if (element == ELEMENT_PTR || element == ELEMENT_BYREF)
      buffer_u8(out, element == ELEMENT_PTR ? '*' : '&');
    else
      buffer_format(out, "[%.*s]", (int)(rank - 1), ",,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,");
  }
}

static void write_full_name(Buffer *out, Item type) {
  Token outermost = type.token;
  for (uint32_t depth = 0; depth < TYPE_NESTING_LIMIT && module_enclosing(type.module, outermost); depth++)
    outermost = module_enclosing(type.module, outermost);
  const char *space = module_type_name(type.module, outermost).space;
  if (space[0]) buffer_format(out, "%s.", space);
  write_name(out, type, type.token, NULL, 0);
}

static void write_method(Buffer *out, Item method) {
  const char *name = module_member_name(method.module, method.token), *word_end = strchr(name, '_');
  if (word_end && module_association(method.module, method.token) && !memchr(name, '.', (size_t)(word_end - name))) {
    buffer_format(out, "%s.%.*s", word_end + 1, (int)(word_end - name), name);
    return;
  }
  if (strcmp(name, ".ctor") == 0) name = module_type_name(method.module, item_owner(method).token).name;
  buffer_append_text(out, name);
  write_parameters(out, method, 0);
  Cursor cursor = cursor_over(signature_of(method.module, method.token));
  uint32_t count = signature_method_header(&cursor).parameter_count;
  signature_type(&cursor);
  buffer_u8(out, '(');
  for (uint32_t i = 0; i < count; i++) {
    if (i) buffer_append_text(out, ", ");
    write_type(out, method, signature_type(&cursor), 0);
  }
  buffer_u8(out, ')');
}

void reflection_display_name(Item member, Buffer *name) {
  uint32_t table = token_table(member.token);
  if (!member.module) {
    buffer_u8(name, '?');
  } else if (table == TABLE_TYPEDEF || table == TABLE_TYPEREF || table == TABLE_EXPORTEDTYPE) {
    write_full_name(name, member);
  } else if (table == TABLE_FIELD || table == TABLE_METHOD || table == TABLE_PROPERTY || table == TABLE_EVENT) {
    write_full_name(name, item_owner(member));
    buffer_u8(name, '.');
    if (table == TABLE_METHOD)
      write_method(name, member);
    else
      buffer_append_text(name, module_member_name(member.module, member.token));
  } else {
    buffer_append_text(name, member.module->name);
  }
}

static const char *finish(const ReflectionContext *context, Buffer *text) {
  const char *copy = (const char *)arena_copy(context->scratch, buffer_view(text)).data;
  buffer_free(text);
  return copy;
}

const char *context_name(const ReflectionContext *context, Item item) {
  Buffer text = {0};
  reflection_display_name(item, &text);
  return finish(context, &text);
}

static void write_parameter(Buffer *out, Item method, int64_t sequence) {
  const char *name = "";
  if (method.module && token_table(method.token) == TABLE_METHOD)
    FOR_EACH_ROW (row, module_members(method.module, METHOD_PARAMS, method.token))
      if (module_cell(method.module, PARAM_SEQUENCE, row) == sequence)
        name = module_text(method.module, PARAM_NAME, row);
  if (!sequence)
    buffer_append_text(out, "'this' of ");
  else if (name[0])
    buffer_format(out, "parameter '%s' of ", name);
  else
    buffer_format(out, "parameter %u of ", (unsigned)sequence);
}

const char *context_place_name(const ReflectionContext *context, const Possibility *place) {
  Buffer text = {0};
  Item member = resolve_member(place->item.module, place->item.token);
  if (place->kind == POSSIBLY_GENERIC_PARAMETER) {
    member = (Item){place->item.module, module_token(place->item.module, GENERICPARAM_OWNER, place->item.token)};
    buffer_format(&text, "generic parameter '%s' of ",
                  module_text(member.module, GENERICPARAM_NAME, place->item.token));
  } else if (place->kind == POSSIBLY_PARAMETER) {
    write_parameter(&text, member, place->number);
  } else {
    buffer_append_text(&text, place->kind == POSSIBLY_FIELD ? "field " : "the result of ");
  }
  buffer_format(&text, "'%s'", context_name(context, member));
  return finish(context, &text);
}

const char *context_members_name(const ReflectionContext *context, uint32_t members) {
  // By bit. A kind of two bits is named by its higher one.
  static const char *const names[] = {"PublicParameterlessConstructor",
                                      "PublicConstructors",
                                      "NonPublicConstructors",
                                      "PublicMethods",
                                      "NonPublicMethods",
                                      "PublicFields",
                                      "NonPublicFields",
                                      "PublicNestedTypes",
                                      "NonPublicNestedTypes",
                                      "PublicProperties",
                                      "NonPublicProperties",
                                      "PublicEvents",
                                      "NonPublicEvents",
                                      "Interfaces",
                                      "NonPublicConstructorsWithInherited",
                                      "NonPublicMethodsWithInherited",
                                      "NonPublicFieldsWithInherited",
                                      "NonPublicNestedTypesWithInherited",
                                      "NonPublicPropertiesWithInherited",
                                      "NonPublicEventsWithInherited",
                                      "PublicConstructorsWithInherited",
                                      "PublicNestedTypesWithInherited"};
  if (members == MEMBERS_ALL) return "All";
  if ((members & MEMBERS_PUBLIC_CONSTRUCTORS) == MEMBERS_PUBLIC_CONSTRUCTORS) members ^= MEMBERS_DEFAULT_CONSTRUCTOR;
  Buffer text = {0};
  for (size_t bit = 0; bit < COUNT_OF(names); bit++)
    if (members >> bit & 1) buffer_format(&text, "%s%s", text.size ? ", " : "", names[bit]);
  if (!text.size) buffer_append_text(&text, "None");
  return finish(context, &text);
}

const char *context_text(const ReflectionContext *context, const Possibility *string) {
  Buffer text = {0};
  bool is_well_formed = text_to_utf8(string->contents, &text);
  const char *copy = finish(context, &text);
  return is_well_formed ? copy : NULL;
}
