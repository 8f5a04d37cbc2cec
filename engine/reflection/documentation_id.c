#include "reflection/documentation_id.h"

#include "metadata/resolve.h"

// Ids are read as leniently as ILLink reads them, since libraries were tested against nothing else: a closing bracket
// may be missing, and whatever follows a complete id is ignored. A space is part of a name.
static const char DELIMITERS[] = ":.(){}[],'@*`~", DIGITS[] = "0123456789";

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
  write_list(out, module, arguments, (uint32_t)strtoull(arity + 1, NULL, 10), depth);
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

static bool accept(const char **text, char wanted) {
  if (**text != wanted) return false;
  ++*text;
  return true;
}

// What follows a generic name's or parameter's backticks. No digits mean 0.
static uint32_t read_number(const char **text) {
  uint32_t number = 0;
  for (; **text >= '0' && **text <= '9'; ++*text) number = number * 10 + (uint32_t)(**text - '0');
  return number;
}

static void copy_type(Buffer *out, const char **text, uint32_t depth);

// The rest of a list whose opening bracket has been read.
static void copy_list(Buffer *out, const char **text, const char brackets[2], uint32_t depth) {
  buffer_u8(out, (uint8_t)brackets[0]);
  for (copy_type(out, text, depth + 1); accept(text, ','); copy_type(out, text, depth + 1)) buffer_u8(out, ',');
  accept(text, brackets[1]);
  buffer_u8(out, (uint8_t)brackets[1]);
}

static void copy_dotted_name(Buffer *out, const char **text, uint32_t depth) {
  for (;;) {
    for (; !strchr(DELIMITERS, **text); ++*text) buffer_u8(out, (uint8_t)(**text == '#' ? '.' : **text));
    if (accept(text, '{')) copy_list(out, text, "{}", depth);
    if (!accept(text, '.')) return;
    buffer_u8(out, '.');
  }
}

// Copies the type at the start of `*text`, spelled as `write_type` would spell it.
static void copy_type(Buffer *out, const char **text, uint32_t depth) {
  if (depth > SIGNATURE_DEPTH_LIMIT) return;
  if (accept(text, '`')) {
    buffer_append_text(out, accept(text, '`') ? "``" : "`");
    buffer_format(out, "%u", read_number(text));
  } else {
    copy_dotted_name(out, text, depth);
  }
  const char *suffixes = *text;
  while (**text == '[' || **text == '*') {
    if (*(*text)++ == '*') continue;
    *text += strspn(*text, "0123456789:,");
    accept(text, ']');
  }
  accept(text, '@');
  buffer_append(out, (Bytes){(const uint8_t *)suffixes, (size_t)(*text - suffixes)});
}

// Whether `text` is a method's or property's arity, parameters and conversion type, as far as it gives them.
static bool signature_matches(Item member, const char *text, bool takes_any_overload) {
  Cursor cursor = cursor_over(signature_of(member.module, member.token));
  MethodHeader header = signature_method_header(&cursor);
  uint32_t arity = 0;
  if (accept(&text, '`')) {
    accept(&text, '`');
    arity = read_number(&text);
  }
  bool is_method = token_table(member.token) == TABLE_METHOD;
  if (is_method && arity != header.generic_count) return false;
  if (text[0] != '(' && text[0] != '~') return takes_any_overload || !header.parameter_count;
  Buffer own = {0}, wanted = {0};
  Cursor result = cursor_over(signature_type(&cursor));
  buffer_u8(&own, '(');
  write_list(&own, member.module, &cursor, header.parameter_count, 0);
  buffer_u8(&own, ')');
  if (accept(&text, '('))
    copy_list(&wanted, &text, "()", 0);
  else
    buffer_append_text(&wanted, "()");
  if (is_method && accept(&text, '~')) {
    write_type(&own, member.module, &result, 0);
    copy_type(&wanted, &text, 0);
  }
  bool matches = bytes_equal(buffer_view(&own), buffer_view(&wanted));
  buffer_free(&own);
  buffer_free(&wanted);
  return matches;
}

// Where a type's name ends, with its arity.
static const char *end_of_type_name(const char *text) {
  text += strcspn(text, DELIMITERS);
  return accept(&text, '`') ? text + strspn(text, DIGITS) : text;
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
      if (!rest || !strchr(DELIMITERS, rest[0]) || (prefix && rest[0] == '.')) continue;
      if (!has_signature || signature_matches((Item){module, member}, rest, !prefix)) VECTOR_PUSH(*found, member);
    }
  }
  for (Token nested = 0; (nested = module_next_nested(module, type.token, nested)) != 0;) {
    const char *rest = after_name(text, module_text(module, TYPEDEF_NAME, nested));
    if (!rest || (rest[0] && rest[0] != '.' && rest != end_of_type_name(text))) continue;
    if (!prefix || (prefix == 'T' && rest[0] != '.')) VECTOR_PUSH(*found, nested);
    if (rest[0] == '.') find_members((Item){module, nested}, rest + 1, prefix, found);
  }
}

// Nothing marks where a namespace ends, so each dot is tried. `*rest` is left at the end of the type's name.
static Token find_outermost(Module *module, const char *text, Arena *scratch, const char **rest) {
  size_t size = strlen(text) + 1;
  char *copy = memcpy(arena_take(scratch, size), text, size);
  for (char *hash = copy; (hash = strchr(hash, '#')) != NULL;) *hash = '.';
  for (char *name = copy, *end;; name = end + 1) {
    end = name + (end_of_type_name(name) - name);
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
  accept(&id, '~');
  char prefix = *id++;
  if (!prefix) return;
  accept(&id, ':');
  const char *rest;
  Token type = find_outermost(module, id, scratch, &rest);
  if (token_table(type) != TABLE_TYPEDEF) return;
  if (rest[0] == '.')
    find_members((Item){module, type}, rest + 1, prefix, found);
  else if (prefix == 'T')
    VECTOR_PUSH(*found, type);
}

Item documentation_id_type(Module *module, const char *name, Arena *scratch) {
  const char *rest;
  Item type = resolve_type(module, find_outermost(module, name, scratch, &rest));
  if (!type.module || rest[0] != '.') return type;
  U32Vector found = {0};
  find_members(type, rest + 1, 'T', &found);
  type = found.count ? (Item){type.module, found.items[0]} : (Item){0};
  VECTOR_FREE(found);
  return type;
}

void documentation_id_members(Item type, const char *signature, U32Vector *found) {
  find_members(type, signature, 0, found);
}
