#include "metadata/spelling.h"

#include "base/memory.h"
#include "metadata/resolve.h"

enum { MOST_PARAMETERS = 32 };

// IL text quotes a few more names than a selector does.
static bool is_usual_name(const char *name) {
  static const char *const reserved[] = {"class", "valuetype", "instance", "typespec", "ref", "out", "in"};
  size_t size = names_stem(name).size;
  for (size_t i = 0; i < COUNT_OF(reserved); i++)
    if (name[0] == reserved[i][0] && bytes_are((Bytes){(const uint8_t *)name, size}, reserved[i])) return false;
  return strncmp(name, "...", 3) != 0 && !strstr(name, "\xC2\xA0");
}

static bool is_generic(Item method) {
  return rows_count(module_rows_of(method.module, GENERICPARAM_OWNER, method.token)) ||
         rows_count(module_rows_of(method.module, GENERICPARAM_OWNER, item_owner(method).token));
}

bool spelling_is_usual_scope(Item method) {
  const Token owners[] = {item_owner(method).token, method.token};
  const char *names[MOST_PARAMETERS];
  uint32_t count = 0;
  for (size_t i = 0; i < COUNT_OF(owners); i++) {
    uint32_t number = 0;
    FOR_EACH_ROW (row, module_rows_of(method.module, GENERICPARAM_OWNER, owners[i])) {
      const char *name = module_text(method.module, GENERICPARAM_NAME, row);
      bool is_usual = count < MOST_PARAMETERS && is_usual_name(name) && !strpbrk(name, "./") &&
                      module_cell(method.module, GENERICPARAM_NUMBER, row) == number++;
      for (uint32_t earlier = 0; is_usual && earlier < count; earlier++) is_usual = strcmp(names[earlier], name) != 0;
      if (!is_usual) return false;
      names[count++] = name;
    }
  }
  return true;
}

// In a member's parameters a name only chooses among overloads, so it is `brief`: it need not be the only one like it.
static bool is_usual_named(const SpellingScope *scope, Token type, bool is_brief) {
  const Module *module = scope->method.module;
  if (!module_has(module, type) || (token_table(type) != TABLE_TYPEDEF && token_table(type) != TABLE_TYPEREF))
    return false;
  Token level = type;
  for (uint32_t depth = 0; level && depth < TYPE_NESTING_LIMIT; depth++, level = module_enclosing(module, level)) {
    TypeName name = module_type_name(module, level);
    if (!is_usual_name(name.name) || !is_usual_name(name.space)) return false;
  }
  if (is_brief) return true;
  for (uint32_t i = 0; i < scope->shadowed_count; i++)
    if (scope->shadowed[i] == type) return false;
  // A generic parameter may have its name.
  return module_type_name(module, type).space[0] || module_enclosing(module, type) || !is_generic(scope->method);
}

static bool are_usual(const SpellingScope *scope, Cursor *cursor, uint32_t count, bool is_brief);

static bool is_usual_type(const SpellingScope *scope, Bytes type, bool is_brief) {
  Cursor cursor = cursor_over(type);
  Element element = is_brief ? signature_peek(&cursor) : cursor_peek(&cursor);
  cursor_u8(&cursor);
  switch (element) {
  case ELEMENT_PTR:
  case ELEMENT_BYREF:
  case ELEMENT_SZARRAY: return are_usual(scope, &cursor, 1, is_brief);
  case ELEMENT_CLASS:
  case ELEMENT_VALUETYPE: {
    Token named = signature_token(&cursor);
    return is_usual_named(scope, named, is_brief) && (is_brief || resolve_type(scope->method.module, named).module);
  }
  case ELEMENT_GENERICINST: {
    Element head = cursor_peek(&cursor);
    bool is_named = (head == ELEMENT_CLASS || head == ELEMENT_VALUETYPE) && are_usual(scope, &cursor, 1, is_brief);
    uint32_t count = cursor_compressed(&cursor);
    return is_named && count && are_usual(scope, &cursor, count, is_brief);
  }
  default: return element == ELEMENT_VAR || element == ELEMENT_MVAR || names_keyword(element);
  }
}

// signature_type refuses a type that is too deep, which bounds this recursion.
static bool are_usual(const SpellingScope *scope, Cursor *cursor, uint32_t count, bool is_brief) {
  for (; count; count--) {
    Bytes type = signature_type(cursor);
    if (cursor->failed || !is_usual_type(scope, type, is_brief)) return false;
  }
  return true;
}

bool spelling_type(Buffer *out, const SpellingScope *scope, Bytes type) {
  if (!type.size || !is_usual_type(scope, type, false)) return false;
  names_type(out, scope->method, type);
  return true;
}

static void print_list(Buffer *out, Item context, Cursor cursor, uint32_t count, const char brackets[2]) {
  buffer_u8(out, brackets[0]);
  for (uint32_t i = 0; i < count && !cursor.failed; i++) {
    if (i) buffer_u8(out, ',');
    names_type(out, context, signature_type(&cursor));
  }
  buffer_u8(out, brackets[1]);
}

// With no method for a context, generic parameters print as their numbers.
static void print_parameters(Buffer *out, Item method) {
  Cursor cursor = cursor_over(signature_of(method.module, method.token));
  uint32_t count = signature_method_header(&cursor).parameter_count;
  signature_type(&cursor);
  print_list(out, (Item){method.module, 0}, cursor, count, "()");
}

static MethodHeader header_of(Item method) {
  Cursor cursor = cursor_over(signature_of(method.module, method.token));
  return signature_method_header(&cursor);
}

// Whether another member of its type prints as it does. `out` ends in its parameters, which begin at `start`.
static bool has_rival(Buffer *out, size_t start, Item member) {
  MemberSearch search = module_find_member(member.module, item_owner(member).token, token_table(member.token),
                                           module_member_name(member.module, member.token));
  size_t end = out->size;
  MethodHeader header = header_of(member);
  for (Item rival = member; (rival.token = member_search_next(&search)) != 0;) {
    if (rival.token == member.token) continue;
    if (token_table(member.token) == TABLE_FIELD) return true;
    MethodHeader other = header_of(rival);
    if (other.parameter_count != header.parameter_count || other.generic_count != header.generic_count) continue;
    print_parameters(out, rival);
    bool is_alike = bytes_equal(bytes_slice(buffer_view(out), start, end - start), bytes_from(buffer_view(out), end));
    out->size = end;
    if (is_alike) return true;
  }
  return false;
}

static bool spell_arguments(Buffer *out, const SpellingScope *scope, Token instance) {
  Cursor cursor = cursor_over(module_blob(scope->method.module, METHODSPEC_INSTANTIATION, instance));
  bool is_instantiation = cursor_u8(&cursor) == SIGNATURE_INSTANTIATION;
  uint32_t count = cursor_compressed(&cursor);
  print_list(out, scope->method, cursor, count, "<>");
  return is_instantiation && are_usual(scope, &cursor, count, false);
}

static bool spell_member(Buffer *out, const SpellingScope *scope, Token token) {
  Module *module = scope->method.module;
  Item member = {module,
                 token_table(token) == TABLE_METHODSPEC ? module_token(module, METHODSPEC_METHOD, token) : token};
  Item target = resolve_member(module, token);
  Token parent = member_parent(module, token);
  const char *name = module_member_name(module, member.token);
  if (!target.module || !item_equal(item_owner(target), resolve_type(module, parent)) || !is_usual_name(name) ||
      !spelling_token(out, scope, parent))
    return false;
  buffer_append_text(out, "::");
  names_dotted(out, (Bytes){0}, bytes_of_text(name));
  Cursor cursor = cursor_over(signature_of(module, member.token));
  if (token_table(target.token) == TABLE_FIELD)
    return member.token == token && cursor_u8(&cursor) == SIGNATURE_FIELD && are_usual(scope, &cursor, 1, true) &&
           !has_rival(out, out->size, target);
  if (cursor_peek(&cursor) & SIGNATURE_KIND) return false; // a vararg call, or no method's signature
  MethodHeader header = signature_method_header(&cursor);
  if (!are_usual(scope, &cursor, header.parameter_count + 1, true)) return false;
  if (member.token == token ? header.generic_count != 0 : !spell_arguments(out, scope, token)) return false;
  size_t start = out->size;
  print_parameters(out, member);
  return !has_rival(out, start, target);
}

bool spelling_token(Buffer *out, const SpellingScope *scope, Token token) {
  Module *module = scope->method.module;
  switch (module_has(module, token) ? token_table(token) : TABLE_NONE) {
  case TABLE_TYPEDEF:
  case TABLE_TYPEREF: names_named_type(out, scope->method, token); return is_usual_named(scope, token, false);
  case TABLE_TYPESPEC: {
    Cursor cursor = cursor_over(module_blob(module, TYPESPEC_SIGNATURE, token));
    Element element = cursor_peek(&cursor);
    bool is_name_alone = element == ELEMENT_CLASS || element == ELEMENT_VALUETYPE || names_keyword(element);
    return !is_name_alone && spelling_type(out, scope, signature_type(&cursor));
  }
  case TABLE_FIELD:
  case TABLE_METHOD:
  case TABLE_MEMBERREF:
  case TABLE_METHODSPEC: return spell_member(out, scope, token);
  default: return false;
  }
}
