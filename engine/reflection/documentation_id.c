#include "reflection/documentation_id.h"

#include "metadata/resolve.h"

static void write_type(Buffer *out, const Module *module, Cursor *cursor, uint32_t depth);

static void write_list(Buffer *out, const Module *module, Cursor *cursor, uint32_t count, uint32_t depth) {
  for (uint32_t i = 0; i < count && !cursor->failed; i++) {
    if (i) buffer_u8(out, ',');
    write_type(out, module, cursor, depth + 1);
  }
}

// With `arguments`, each part of a nested name takes as many of them as its arity says.
static void write_name(Buffer *out, const Module *module, Token type, Cursor *arguments, uint32_t depth) {
  TypeName name = module_type_name(module, type);
  Token enclosing = depth < SIGNATURE_DEPTH_LIMIT ? module_enclosing(module, type) : 0;
  if (enclosing) write_name(out, module, enclosing, arguments, depth + 1);
  buffer_format(out, "%s%s", enclosing ? "" : name.space, enclosing || name.space[0] ? "." : "");
  const char *arity = arguments ? strrchr(name.name, '`') : NULL;
  buffer_append(out, (Bytes){(const uint8_t *)name.name, arity ? (size_t)(arity - name.name) : strlen(name.name)});
  if (!arity) return;
  buffer_u8(out, '{');
  write_list(out, module, arguments, (uint32_t)strtoul(arity + 1, NULL, 10), depth);
  buffer_u8(out, '}');
}

static void write_shape(Buffer *out, Cursor *cursor) {
  enum { RANK_LIMIT = 32 };
  uint32_t rank = cursor_compressed(cursor);
  for (uint32_t i = 0; i < rank && i < RANK_LIMIT; i++) buffer_append_text(out, i ? ",0:" : "[0:");
  buffer_u8(out, ']');
}

static void write_type(Buffer *out, const Module *module, Cursor *outer, uint32_t depth) {
  Cursor cursor = cursor_over(signature_type(outer));
  Element element = signature_peek(&cursor);
  cursor_u8(&cursor);
  if (depth > SIGNATURE_DEPTH_LIMIT || cursor.failed) return;
  if (element_type_name(element)) {
    buffer_format(out, "System.%s", element_type_name(element));
  } else if (element == ELEMENT_VAR || element == ELEMENT_MVAR) {
    buffer_format(out, "%s%u", element == ELEMENT_VAR ? "`" : "``", cursor_compressed(&cursor));
  } else if (element == ELEMENT_CLASS || element == ELEMENT_VALUETYPE) {
    write_name(out, module, signature_token(&cursor), NULL, depth);
  } else if (element == ELEMENT_GENERICINST) {
    Token head = signature_head(signature_type(&cursor));
    cursor_compressed(&cursor);
    write_name(out, module, head, &cursor, depth);
  } else if (element != ELEMENT_FNPTR) {
    write_type(out, module, &cursor, depth + 1);
    if (element == ELEMENT_ARRAY)
      write_shape(out, &cursor);
    else
      buffer_append_text(out, element == ELEMENT_SZARRAY ? "[]" : element == ELEMENT_PTR ? "*" : "@");
  }
}

// An id writes the dots and brackets of a member's own name as `#`, `{` and `}`.
static const char *after_name(const char *text, const char *name) {
  if (!text) return NULL;
  for (; *name; name++, text++)
    if (*text != *name && *text != (*name == '.' ? '#' : *name == '<' ? '{' : *name == '>' ? '}' : *name)) return NULL;
  return text;
}

// Whether `text` is a method's or property's arity, parameters and conversion type, as far as it gives them.
static bool signature_matches(Item member, const char *text, bool takes_any_overload) {
  Cursor cursor = cursor_over(signature_of(member.module, member.token));
  MethodHeader header = signature_method_header(&cursor);
  uint32_t arity = 0;
  if (text[0] == '`') {
    char *end;
    arity = (uint32_t)strtoul(text + (text[1] == '`' ? 2 : 1), &end, 10);
    text = end;
  }
  if (arity != header.generic_count) return false;
  if (!text[0]) return takes_any_overload || !header.parameter_count;
  Buffer own = {0};
  Cursor result = cursor_over(signature_type(&cursor));
  buffer_u8(&own, '(');
  write_list(&own, member.module, &cursor, header.parameter_count, 0);
  buffer_u8(&own, ')');
  if (strchr(text, '~')) {
    buffer_u8(&own, '~');
    write_type(&own, member.module, &result, 0);
  }
  // The last parenthesis is sometimes left off.
  bool matches = bytes_are(buffer_view(&own), text) ||
                 (!strchr(text, ')') && bytes_are(bytes_slice(buffer_view(&own), 0, own.size - 1), text));
  buffer_free(&own);
  return matches;
}

// `prefix` is an id's first letter, or 0 for members of any kind and overload.
static void find_members(Item type, const char *text, char prefix, U32Vector *found) {
  Module *module = type.module;
  const Rows lists[] = {module_members(module, TYPEDEF_METHODS, type.token), module_properties(module, type.token),
                        module_members(module, TYPEDEF_FIELDS, type.token), module_events(module, type.token)};
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    if (prefix && prefix != "MPFE"[i]) continue;
    bool has_signature = lists[i].table == TABLE_METHOD || lists[i].table == TABLE_PROPERTY;
    FOR_EACH_ROW (member, lists[i]) {
      const char *rest = after_name(text, module_member_name(module, member));
      if (!rest) continue;
      if (has_signature ? signature_matches((Item){module, member}, rest, !prefix) : !rest[0])
        VECTOR_PUSH(*found, member);
    }
  }
  for (Token nested = 0; (nested = module_next_nested(module, type.token, nested)) != 0;) {
    const char *rest = after_name(text, module_text(module, TYPEDEF_NAME, nested));
    if (!rest) continue;
    if (!rest[0] && (!prefix || prefix == 'T')) VECTOR_PUSH(*found, nested);
    if (rest[0] == '.') find_members((Item){module, nested}, rest + 1, prefix, found);
  }
}

// Nothing marks where a namespace ends, so each dot is tried. `*rest` is left at the end of the type's name.
static Token find_outermost(Module *module, const char *text, Arena *scratch, const char **rest) {
  size_t size = strlen(text) + 1;
  char *copy = memcpy(arena_take(scratch, size), text, size);
  for (char *name = copy, *end;; name = end + 1) {
    end = name + strcspn(name, ".(");
    char ending = *end;
    *end = 0;
    if (name > copy) name[-1] = 0;
    Token type = module_find_type(module, 0, (TypeName){name > copy ? copy : "", name});
    *rest = text + (end - copy);
    if (type || ending != '.') return type;
    if (name > copy) name[-1] = '.';
  }
}

void documentation_id_find(Module *module, const char *id, Arena *scratch, U32Vector *found) {
  if (id[0] == '~') id++;
  if (!id[0] || id[1] != ':') return;
  const char *rest;
  Token type = find_outermost(module, id + 2, scratch, &rest);
  if (token_table(type) != TABLE_TYPEDEF) return;
  if (!rest[0] && id[0] == 'T') VECTOR_PUSH(*found, type);
  if (rest[0] == '.') find_members((Item){module, type}, rest + 1, id[0], found);
}

Item documentation_id_type(Module *module, const char *name, Arena *scratch) {
  const char *rest;
  Item type = resolve_type(module, find_outermost(module, name, scratch, &rest));
  if (!type.module || !rest[0]) return type;
  U32Vector found = {0};
  find_members(type, rest + 1, 'T', &found);
  type = found.count ? (Item){type.module, found.items[0]} : (Item){0};
  VECTOR_FREE(found);
  return type;
}

void documentation_id_members(Item type, const char *signature, U32Vector *found) {
  find_members(type, signature, 0, found);
}
