#include "metadata/names.h"

#include "metadata/program.h"
#include "metadata/resolve.h"

// A type and those around it, innermost first.
typedef struct {
  Token levels[TYPE_NESTING_LIMIT];
  uint32_t count;
} Nesting;

enum { RANK_LIMIT = 32 };

const char *names_keyword(Element element) {
  static const char *const keywords[] = {
      [ELEMENT_VOID] = "void",     [ELEMENT_BOOLEAN] = "bool", [ELEMENT_CHAR] = "char", [ELEMENT_I1] = "sbyte",
      [ELEMENT_U1] = "byte",       [ELEMENT_I2] = "short",     [ELEMENT_U2] = "ushort", [ELEMENT_I4] = "int",
      [ELEMENT_U4] = "uint",       [ELEMENT_I8] = "long",      [ELEMENT_U8] = "ulong",  [ELEMENT_R4] = "float",
      [ELEMENT_R8] = "double",     [ELEMENT_I] = "nint",       [ELEMENT_U] = "nuint",   [ELEMENT_STRING] = "string",
      [ELEMENT_OBJECT] = "object",
  };
  return element < COUNT_OF(keywords) ? keywords[element] : NULL;
}

static const char *keyword_of(const Module *module, Token type) {
  TypeName name = module_type_name(module, type);
  if (strcmp(name.space, "System") != 0 || module_enclosing(module, type)) return NULL;
  for (Element element = ELEMENT_VOID; element <= ELEMENT_OBJECT; element++)
    if (names_keyword(element) && name.name[0] == element_type_name(element)[0] &&
        strcmp(name.name, element_type_name(element)) == 0)
      return names_keyword(element);
  return strcmp(name.name, "Decimal") == 0 ? "decimal" : NULL;
}

static bool is_keyword(Bytes name) {
  if (name.size >= sizeof "decimal" || name.data[0] < 'a') return false;
  for (Element element = ELEMENT_VOID; element <= ELEMENT_OBJECT; element++)
    if (names_keyword(element) && bytes_are(name, names_keyword(element))) return true;
  return bytes_are(name, "decimal");
}

// Letters, digits, any of _.$@- and all that is not ASCII.
static bool is_plain(Bytes name) {
  static const uint64_t plain[] = {0x03FF601000000000, 0x07FFFFFE87FFFFFF, UINT64_MAX, UINT64_MAX};
  uint64_t all = 1;
  for (size_t i = 0; i < name.size; i++) all &= plain[name.data[i] / 64] >> name.data[i] % 64;
  return all;
}

static void print_escaped(Buffer *out, Bytes text) {
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] == '\'' || text.data[i] == '\\') buffer_u8(out, '\\');
    buffer_u8(out, text.data[i]);
  }
}

void names_dotted(Buffer *out, Bytes space, Bytes name) {
  bool quoted = !is_plain(space) || !is_plain(name) || (!space.size && (!name.size || is_keyword(name)));
  void (*print)(Buffer *, Bytes) = quoted ? print_escaped : buffer_append;
  if (quoted) buffer_u8(out, '\'');
  print(out, space);
  if (space.size) buffer_u8(out, '.');
  print(out, name);
  if (quoted) buffer_u8(out, '\'');
}

static void print_name(Buffer *out, const char *name) { names_dotted(out, (Bytes){0}, bytes_of_text(name)); }

static void nesting_read(Nesting *nesting, const Module *module, Token type) {
  for (nesting->count = 0; type && nesting->count < TYPE_NESTING_LIMIT; type = module_enclosing(module, type))
    nesting->levels[nesting->count++] = type;
}

Stem names_stem(const char *name) {
  const char *tick = strrchr(name, '`');
  size_t digits = tick ? strspn(tick + 1, "0123456789") : 0;
  if (!digits || digits > 4 || tick[1] == '0' || tick[digits + 1]) return (Stem){strlen(name), 0};
  return (Stem){(size_t)(tick - name), (uint32_t)strtoull(tick + 1, NULL, 10)};
}

// Gives the arity that it left out of the name, which it does only if that is at most `available`.
static uint32_t print_level(Buffer *out, const Module *module, Token type, uint32_t available) {
  TypeName name = module_type_name(module, type);
  Stem stem = names_stem(name.name);
  if (stem.arity > available) stem = (Stem){strlen(name.name), 0};
  names_dotted(out, bytes_of_text(name.space), (Bytes){(const uint8_t *)name.name, stem.size});
  return stem.arity;
}

void names_full(Buffer *out, const Module *module, Token type) {
  Nesting nesting;
  nesting_read(&nesting, module, type);
  while (nesting.count--) {
    TypeName name = module_type_name(module, nesting.levels[nesting.count]);
    buffer_append_text(out, name.space);
    if (name.space[0]) buffer_u8(out, '.');
    buffer_append_text(out, name.name);
    if (nesting.count) buffer_u8(out, '/');
  }
}

const char *names_generic_parameter(Item context, Element element, uint32_t number) {
  Token owner = context.token;
  if (element == ELEMENT_VAR && token_table(owner) != TABLE_TYPEDEF) owner = module_owner(context.module, owner);
  if (token_table(owner) != (element == ELEMENT_VAR ? TABLE_TYPEDEF : TABLE_METHOD)) return NULL;
  FOR_EACH_ROW (row, module_rows_of(context.module, GENERICPARAM_OWNER, owner))
    if (module_cell(context.module, GENERICPARAM_NUMBER, row) == number)
      return module_text(context.module, GENERICPARAM_NAME, row);
  return NULL;
}

static void print_generic_parameter(Buffer *out, Item context, Element element, uint32_t number) {
  const char *name = names_generic_parameter(context, element, number);
  if (name)
    print_name(out, name);
  else
    buffer_format(out, "%s%u", element == ELEMENT_VAR ? "!" : "!!", number);
}

static void print_generic_parameters(Buffer *out, Item owner, Element element, uint32_t first, uint32_t end) {
  for (uint32_t number = first; number < end; number++) {
    buffer_u8(out, number == first ? '<' : ',');
    print_generic_parameter(out, owner, element, number);
  }
  if (first < end) buffer_u8(out, '>');
}

static void print_types(Buffer *out, Item context, Cursor *cursor, uint32_t count) {
  for (uint32_t i = 0; i < count && !cursor->failed; i++) {
    if (i) buffer_u8(out, ',');
    names_type(out, context, signature_type(cursor));
  }
}

static void print_arguments(Buffer *out, Item context, Cursor *cursor, uint32_t count) {
  if (!count) return;
  buffer_u8(out, '<');
  print_types(out, context, cursor, count);
  buffer_u8(out, '>');
}

// Each level takes as many of the `count` arguments as its name says, if the names add up to that.
static void print_instance(Buffer *out, Item context, Token type, Cursor *arguments, uint32_t count) {
  if (token_table(type) == TABLE_TYPESPEC || !module_has(context.module, type)) {
    buffer_u8(out, '?');
    return;
  }
  const char *keyword = count ? NULL : keyword_of(context.module, type);
  if (keyword) {
    buffer_append_text(out, keyword);
    return;
  }
  Nesting nesting;
  nesting_read(&nesting, context.module, type);
  uint32_t declared = 0;
  for (uint32_t i = 0; i < nesting.count; i++)
    declared += names_stem(module_type_name(context.module, nesting.levels[i]).name).arity;
  while (nesting.count--) {
    uint32_t arity = print_level(out, context.module, nesting.levels[nesting.count], declared == count ? count : 0);
    print_arguments(out, context, arguments, arity);
    if (nesting.count) buffer_u8(out, '/');
  }
  if (declared != count) print_arguments(out, context, arguments, count);
}

void names_named_type(Buffer *out, Item context, Token type) { print_instance(out, context, type, &(Cursor){0}, 0); }

static void print_function_pointer(Buffer *out, Item context, Cursor *cursor) {
  uint32_t count = signature_method_header(cursor).parameter_count;
  Bytes result = signature_type(cursor);
  buffer_append_text(out, "delegate*<");
  print_types(out, context, cursor, count);
  if (count) buffer_u8(out, ',');
  names_type(out, context, result);
  buffer_u8(out, '>');
}

static void print_rank(Buffer *out, uint32_t rank) {
  buffer_append_text(out, rank == 1 ? "[*" : "[");
  for (uint32_t i = 1; i < rank && i < RANK_LIMIT; i++) buffer_u8(out, ',');
  buffer_u8(out, ']');
}

// signature_type refuses a type that is too deep, which bounds this recursion.
void names_type(Buffer *out, Item context, Bytes type) {
  Cursor cursor = cursor_over(type);
  Element element = signature_peek(&cursor);
  cursor_u8(&cursor);
  switch (element) {
  case ELEMENT_PTR:
  case ELEMENT_BYREF:
  case ELEMENT_SZARRAY:
    names_type(out, context, signature_type(&cursor));
    buffer_append_text(out, element == ELEMENT_PTR ? "*" : element == ELEMENT_BYREF ? "&" : "[]");
    return;
  case ELEMENT_ARRAY:
    names_type(out, context, signature_type(&cursor));
    print_rank(out, cursor_compressed(&cursor));
    return;
  case ELEMENT_CLASS:
  case ELEMENT_VALUETYPE: print_instance(out, context, signature_token(&cursor), &cursor, 0); return;
  case ELEMENT_GENERICINST: {
    Token head = signature_head(signature_type(&cursor));
    print_instance(out, context, head, &cursor, cursor_compressed(&cursor));
    return;
  }
  case ELEMENT_VAR:
  case ELEMENT_MVAR: print_generic_parameter(out, context, element, cursor_compressed(&cursor)); return;
  case ELEMENT_FNPTR: print_function_pointer(out, context, &cursor); return;
  case ELEMENT_TYPEDBYREF: buffer_append_text(out, "System.TypedReference"); return;
  default: buffer_append_text(out, names_keyword(element) ? names_keyword(element) : "?");
  }
}

static void print_declared_type(Buffer *out, Item type) {
  Nesting nesting;
  nesting_read(&nesting, type.module, type.token);
  while (nesting.count--) {
    Item level = {type.module, nesting.levels[nesting.count]};
    uint32_t count = rows_count(module_rows_of(level.module, GENERICPARAM_OWNER, level.token));
    uint32_t arity = print_level(out, level.module, level.token, count);
    print_generic_parameters(out, level, ELEMENT_VAR, count - arity, count);
    if (nesting.count) buffer_u8(out, '/');
  }
}

static bool is_field_signature(Bytes signature) {
  return signature.size && (signature.data[0] & SIGNATURE_KIND) == SIGNATURE_FIELD;
}

static MethodHeader header_of(Item member) {
  Bytes signature = signature_of(member.module, member.token);
  Cursor cursor = cursor_over(signature);
  return is_field_signature(signature) ? (MethodHeader){0} : signature_method_header(&cursor);
}

static void print_parameters(Buffer *out, Item context, Bytes signature) {
  if (is_field_signature(signature)) return;
  Cursor cursor = cursor_over(signature);
  uint32_t count = signature_method_header(&cursor).parameter_count;
  signature_type(&cursor);
  buffer_u8(out, '(');
  print_types(out, context, &cursor, count);
  buffer_u8(out, ')');
}

static void print_own_parameters(Buffer *out, Item member) {
  print_parameters(out, member, signature_of(member.module, member.token));
}

static void print_result(Buffer *out, Item member) {
  names_type(out, member, signature_result(signature_of(member.module, member.token)));
}

// Whether the two texts at the end of `out`, which served as scratch, are the same.
static bool take_back_alike(Buffer *out, size_t start, size_t middle) {
  bool alike = bytes_equal(bytes_slice(buffer_view(out), start, middle - start), bytes_from(buffer_view(out), middle));
  out->size = start;
  return alike;
}

static bool print_alike(Buffer *out, void (*print)(Buffer *, Item), Item left, Item right) {
  size_t start = out->size;
  print(out, left);
  size_t middle = out->size;
  print(out, right);
  return take_back_alike(out, start, middle);
}

// A quick test, which stops at the first parameter that differs. Both have `count` of them.
static bool may_have_like_parameters(Buffer *out, Item left, Item right, uint32_t count) {
  Item members[] = {left, right};
  Cursor cursors[COUNT_OF(members)];
  for (size_t i = 0; i < COUNT_OF(members); i++) {
    cursors[i] = cursor_over(signature_of(members[i].module, members[i].token));
    signature_method_header(&cursors[i]);
    signature_type(&cursors[i]);
  }
  for (size_t start = out->size; count; count--) {
    Bytes one = signature_type(&cursors[0]), other = signature_type(&cursors[1]);
    if (cursors[0].failed || cursors[1].failed) break;
    if (bytes_equal(one, other)) continue;
    names_type(out, left, one);
    size_t middle = out->size;
    names_type(out, right, other);
    if (!take_back_alike(out, start, middle)) return false;
  }
  return true;
}

void names_distinction(Buffer *out, Item member) {
  MethodHeader header = header_of(member);
  MemberSearch search = module_find_member(member.module, item_owner(member).token, token_table(member.token),
                                           module_member_name(member.module, member.token));
  bool results_differ = false;
  uint32_t twins = 0, twins_before = 0;
  for (Item rival = member; (rival.token = member_search_next(&search)) != 0;) {
    MethodHeader other = header_of(rival);
    if (rival.token == member.token) {
      twins_before = twins;
    } else if (other.parameter_count == header.parameter_count && other.generic_count == header.generic_count &&
               may_have_like_parameters(out, member, rival, header.parameter_count) &&
               print_alike(out, print_own_parameters, member, rival)) {
      bool twin = print_alike(out, print_result, member, rival);
      twins += twin;
      results_differ |= !twin;
    }
  }
  if (results_differ) {
    buffer_u8(out, ':');
    print_result(out, member);
  }
  if (twins) buffer_format(out, "#%u", twins_before + 1);
}

static bool defines_the_like(Module *module, const Module *model, const Nesting *nesting) {
  Token found = 0;
  for (uint32_t level = nesting->count; level--;) {
    found = module_find_type(module, found, module_type_name(model, nesting->levels[level]));
    if (token_table(found) != TABLE_TYPEDEF) return false;
  }
  return true;
}

static bool has_namesake(Program *program, Item type) {
  Nesting nesting;
  nesting_read(&nesting, type.module, type.token);
  for (uint32_t i = 0; i < program->files.count; i++) {
    Module *other = program->files.items[i]->ships ? program_module(program, i) : NULL;
    if (other && other != type.module && defines_the_like(other, type.module, &nesting)) return true;
  }
  return false;
}

// A selector without an assembly searches the shipping modules. An answer holds until the program lists another file.
static bool needs_assembly(Item type) {
  Program *program = type.module->program;
  if (!program || !type.module->ships) return program != NULL;
  uint64_t question = hash_mix(hash_mix(item_key(type)) + program->files.count) | 2;
  _Atomic(uint64_t) *slot = &program->namesakes[(question >> 32) % COUNT_OF(program->namesakes)];
  uint64_t known = *slot;
  if ((known ^ question) >> 1) *slot = known = (question & ~UINT64_C(1)) | has_namesake(program, type);
  return known & 1;
}

static void print_member(Buffer *out, Item member) {
  print_declared_type(out, item_owner(member));
  buffer_append_text(out, "::");
  print_name(out, module_member_name(member.module, member.token));
  if (token_table(member.token) == TABLE_METHOD) {
    uint32_t arity = header_of(member).generic_count;
    print_generic_parameters(out, member, ELEMENT_MVAR, 0, arity < UINT16_MAX ? arity : UINT16_MAX);
  }
  if (token_table(member.token) == TABLE_METHOD || header_of(member).parameter_count) print_own_parameters(out, member);
}

void names_member(Buffer *out, Item member) {
  print_member(out, member);
  uint32_t table = token_table(member.token);
  if (table == TABLE_METHOD || table == TABLE_FIELD) names_distinction(out, member);
}

void names_definition(Buffer *out, Item item) {
  uint32_t table = token_table(item.token);
  if (needs_assembly(table == TABLE_TYPEDEF ? item : item_owner(item))) {
    buffer_u8(out, '[');
    print_name(out, item.module->name);
    buffer_u8(out, ']');
  }
  if (table == TABLE_TYPEDEF)
    print_declared_type(out, item);
  else
    names_member(out, item);
}

// A reference's signature speaks of its own target's generic parameters, not those of `context`.
static void print_reference(Buffer *out, Item context, Token token) {
  Module *module = context.module;
  Token member = token_table(token) == TABLE_METHODSPEC ? module_token(module, METHODSPEC_METHOD, token) : token;
  Token parent = member_parent(module, member);
  if (token_table(parent) == TABLE_MODULEREF)
    print_name(out, module_text(module, MODULEREF_NAME, parent));
  else
    names_token(out, context, parent);
  buffer_append_text(out, "::");
  print_name(out, module_member_name(module, member));
  if (member != token) {
    Cursor cursor = cursor_over(module_blob(module, METHODSPEC_INSTANTIATION, token));
    cursor_u8(&cursor);
    print_arguments(out, context, &cursor, cursor_compressed(&cursor));
  }
  print_parameters(out, (Item){module, token_table(member) == TABLE_METHOD ? member : 0}, signature_of(module, member));
}

void names_token(Buffer *out, Item context, Token token) {
  Module *module = context.module;
  switch (module_has(module, token) ? token_table(token) : TABLE_NONE) {
  case TABLE_TYPEDEF:
  case TABLE_TYPEREF: print_declared_type(out, (Item){module, token}); return;
  case TABLE_TYPESPEC: names_type(out, context, module_blob(module, TYPESPEC_SIGNATURE, token)); return;
  case TABLE_FIELD:
  case TABLE_METHOD: print_member(out, (Item){module, token}); return;
  case TABLE_MEMBERREF:
  case TABLE_METHODSPEC: print_reference(out, context, token); return;
  case TABLE_STANDALONESIG: {
    Cursor cursor = cursor_over(signature_of(module, token));
    print_function_pointer(out, context, &cursor);
    return;
  }
  default: buffer_u8(out, '?');
  }
}
