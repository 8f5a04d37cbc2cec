#include "metadata/resolve.h"

#include "metadata/program.h"

// A cache entry is 0 before the first answer; an answer with no module is unknown.
enum { CACHED_UNKNOWN = 1 };

static bool cache_get(const Module *module, Token token, Item *item) {
  uint64_t key = atomic_load_explicit(&module->resolved[token_table(token)][token_row(token)], memory_order_acquire);
  *item = program_item(module->program, key);
  return key != 0;
}

static Item cache_put(Module *module, Token token, Item item) {
  atomic_store_explicit(&module->resolved[token_table(token)][token_row(token)],
                        item.module ? item_key(item) : CACHED_UNKNOWN, memory_order_release);
  return item;
}

Module *resolve_scope(Module *module, Token scope) {
  if (!module->program || !module_has(module, scope)) return NULL;
  if (token_table(scope) == TABLE_ASSEMBLYREF) {
    Item found;
    if (cache_get(module, scope, &found)) return found.module;
    found.module = program_find_module(module->program, bytes_of_text(module_text(module, ASSEMBLYREF_NAME, scope)));
    return cache_put(module, scope, found).module;
  }
  if (token_table(scope) != TABLE_MODULEREF && token_table(scope) != TABLE_FILE) return NULL;
  const char *file = module_text(module, token_table(scope) == TABLE_FILE ? FILE_NAME : MODULEREF_NAME, scope);
  return program_find_module(module->program, bytes_of_text(file));
}

Item resolve_type_name(Module *module, TypeName name) {
  for (uint32_t hops = 0; module && hops < TYPE_NESTING_LIMIT; hops++) {
    Token type = module_find_type(module, 0, name);
    if (token_table(type) == TABLE_TYPEDEF) return (Item){module, type};
    module = resolve_scope(module, module_token(module, EXPORTEDTYPE_IMPLEMENTATION, type));
  }
  return (Item){0};
}

Item resolve_core_type(Module *module, const char *space, const char *name) {
  return resolve_type_name(module->program ? program_core_library(module->program) : NULL, (TypeName){space, name});
}

static Item resolve_named(Module *module, Token type, uint32_t depth) {
  TypeName name = module_type_name(module, type);
  Token enclosing = module_enclosing(module, type);
  if (enclosing) {
    Item outer = depth < TYPE_NESTING_LIMIT ? resolve_named(module, enclosing, depth + 1) : (Item){0};
    Token nested = outer.module ? module_find_type(outer.module, outer.token, name) : 0;
    return nested ? (Item){outer.module, nested} : (Item){0};
  }
  Token scope =
      module_token(module, token_table(type) == TABLE_TYPEREF ? TYPEREF_SCOPE : EXPORTEDTYPE_IMPLEMENTATION, type);
  return resolve_type_name(token_table(scope) == TABLE_MODULE ? module : resolve_scope(module, scope), name);
}

Item resolve_signature_type(Module *module, Bytes type) {
  Cursor cursor = cursor_over(type);
  const char *primitive = element_type_name(signature_peek(&cursor));
  if (primitive) return resolve_core_type(module, "System", primitive);
  Token head = signature_head(type);
  return token_table(head) == TABLE_TYPESPEC ? (Item){0} : resolve_type(module, head);
}

Item resolve_type(Module *module, Token type) {
  COUNT_CALL(module->counters, resolve_type);
  Item found = {0};
  if (!module_has(module, type)) return found;
  switch (token_table(type)) {
  case TABLE_TYPEDEF: return (Item){module, type};
  case TABLE_EXPORTEDTYPE: return resolve_named(module, type, 0);
  case TABLE_TYPEREF:
    return cache_get(module, type, &found) ? found : cache_put(module, type, resolve_named(module, type, 0));
  case TABLE_TYPESPEC:
    if (cache_get(module, type, &found)) return found;
    return cache_put(module, type, resolve_signature_type(module, module_blob(module, TYPESPEC_SIGNATURE, type)));
  default: return found;
  }
}

Item resolve_base(Item type) {
  return resolve_type(type.module, module_token(type.module, TYPEDEF_EXTENDS, type.token));
}

// Names nearly always decide, and need no other assembly opened. Only a tie asks where each type is defined.
static Token find_declared(Item type, const char *name, Signature wanted, const Instantiation *generics) {
  Table table =
      wanted.bytes.size && (wanted.bytes.data[0] & SIGNATURE_KIND) == SIGNATURE_FIELD ? TABLE_FIELD : TABLE_METHOD;
  MemberSearch search = table == TABLE_FIELD ? module_find_member(type.module, type.token, table, name)
                                             : module_find_overloads(type.module, type.token, name, wanted, generics);
  Token found = 0;
  for (Token member; (member = member_search_next(&search)) != 0;) {
    if (!signatures_equal(wanted, (Signature){type.module, signature_of(type.module, member), generics}, COMPARE_NAMES))
      continue;
    Signature rival = {type.module, signature_of(type.module, found), generics};
    if (!found || !signatures_equal(wanted, rival, COMPARE_DEFINITIONS)) found = member;
  }
  return found;
}

static Item find_inherited(Item type, const char *name, Signature wanted, const Instantiation *generics,
                           uint32_t depth) {
  if (!type.module || depth > INHERITANCE_LIMIT) return (Item){0};
  Token member = find_declared(type, name, wanted, generics);
  if (member) return (Item){type.module, member};
  if (strcmp(name, ".ctor") == 0) return (Item){0};
  Instantiation base = instantiation_of(type.module, module_token(type.module, TYPEDEF_EXTENDS, type.token), generics);
  return find_inherited(resolve_base(type), name, wanted, &base, depth + 1);
}

static Item resolve_reference(Module *module, Token member) {
  Token parent = module_token(module, MEMBERREF_PARENT, member);
  if (token_table(parent) == TABLE_METHOD) return (Item){module, parent}; // a vararg call site
  Item type = resolve_type(module, parent);
  if (token_table(parent) == TABLE_MODULEREF)
    type = (Item){resolve_scope(module, parent), token_make(TABLE_TYPEDEF, 1)};
  Signature wanted = {module, module_blob(module, MEMBERREF_SIGNATURE, member), NULL};
  return find_inherited(type, module_text(module, MEMBERREF_NAME, member), wanted, NULL, 0);
}

Item resolve_member(Module *module, Token member) {
  COUNT_CALL(module->counters, resolve_member);
  if (token_table(member) == TABLE_METHODSPEC) member = module_token(module, METHODSPEC_METHOD, member);
  Item found = {0};
  if (!module_has(module, member)) return found;
  if (token_table(member) == TABLE_METHOD || token_table(member) == TABLE_FIELD) return (Item){module, member};
  if (token_table(member) != TABLE_MEMBERREF || cache_get(module, member, &found)) return found;
  return cache_put(module, member, resolve_reference(module, member));
}

Token member_parent(const Module *module, Token member) {
  if (token_table(member) == TABLE_METHODSPEC) member = module_token(module, METHODSPEC_METHOD, member);
  if (token_table(member) != TABLE_MEMBERREF) return module_owner(module, member);
  Token parent = module_token(module, MEMBERREF_PARENT, member);
  return token_table(parent) == TABLE_METHOD ? module_owner(module, parent) : parent;
}

static bool extends(Item type, const char *name) {
  return type.module &&
         module_type_is(type.module, module_token(type.module, TYPEDEF_EXTENDS, type.token), "System", name);
}

bool type_is_enum(Item type) { return extends(type, "Enum"); }

bool type_is_value_type(Item type) {
  return type_is_enum(type) ||
         (extends(type, "ValueType") && !module_type_is(type.module, type.token, "System", "Enum"));
}

Element enum_element(Item type) {
  if (!type_is_enum(type)) return ELEMENT_VALUETYPE;
  FOR_EACH_ROW (field, module_members(type.module, TYPEDEF_FIELDS, type.token)) {
    if (module_cell(type.module, FIELD_FLAGS, field) & MEMBER_STATIC) continue;
    Cursor cursor = cursor_over(signature_result(signature_of(type.module, field)));
    Element element = signature_peek(&cursor);
    if (element_size(element)) return element;
  }
  return ELEMENT_VALUETYPE;
}

Element resolve_element(Module *module, Bytes type) {
  Cursor cursor = cursor_over(type);
  Element element = signature_peek(&cursor);
  if (element == ELEMENT_GENERICINST) {
    cursor_u8(&cursor);
    element = cursor_peek(&cursor);
  }
  return element == ELEMENT_VALUETYPE ? enum_element(resolve_signature_type(module, type)) : element;
}
