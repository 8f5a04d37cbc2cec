// Generic arguments flow into annotated generic parameters, wherever a token or a signature spells them.
#include "reflection/context.h"

#include "metadata/resolve.h"

typedef struct {
  const ReflectionContext *context;
  Item user;
} Walk;

static void walk_type(Walk *walk, Cursor *cursor, uint32_t depth);

static void flow_argument(const Walk *walk, Item parameter, Bytes type) {
  Possibility place = {.kind = POSSIBLY_GENERIC_PARAMETER, .item = parameter};
  Possibility argument = possible_type(walk->user, type);
  context_require(walk->context, &argument, &place, slot_of_item(walk->context->reflection, parameter, SLOT_ITSELF));
  if (argument.kind == POSSIBLY_TYPE &&
      module_cell(parameter.module, GENERICPARAM_FLAGS, parameter.token) & GENERIC_DEFAULT_CONSTRUCTOR)
    context_warn_of_construction(walk->context, argument.item);
}

static void walk_arguments(Walk *walk, Item generic, Cursor *cursor, uint32_t depth) {
  bool is_annotated = traits_of_item(walk->context->reflection, generic) & TRAIT_ANNOTATED_GENERICS;
  for (uint32_t i = 0, count = cursor_compressed(cursor); i < count && !cursor->failed; i++) {
    Token parameter = is_annotated ? generic_parameter_at(generic, i) : 0;
    if (parameter) flow_argument(walk, (Item){generic.module, parameter}, cursor_rest(cursor));
    walk_type(walk, cursor, depth + 1);
  }
}

static void walk_type(Walk *walk, Cursor *cursor, uint32_t depth) {
  Element element = signature_peek(cursor);
  for (; element == ELEMENT_PTR || element == ELEMENT_BYREF || element == ELEMENT_SZARRAY;
       element = signature_peek(cursor))
    cursor_u8(cursor);
  if (depth > SIGNATURE_DEPTH_LIMIT) {
    cursor_fail(cursor);
  } else if (element == ELEMENT_GENERICINST) {
    cursor_skip(cursor, 2);
    Token head = signature_token(cursor);
    walk_arguments(walk, resolve_type(walk->user.module, head), cursor, depth);
  } else if (element == ELEMENT_FNPTR) {
    cursor_u8(cursor);
    for (uint32_t left = signature_method_header(cursor).parameter_count + 1; left && !cursor->failed; left--)
      walk_type(walk, cursor, depth + 1);
  } else {
    Cursor inner = cursor_over(bytes_from(signature_type(cursor), 1));
    if (element == ELEMENT_ARRAY) walk_type(walk, &inner, depth + 1);
  }
}

// Looks at each byte that could start a generic instance, which is far quicker than parsing. It may say yes wrongly.
static bool may_instantiate(Reflection *reflection, Module *module, Bytes signature) {
  for (size_t i = 0; i + 2 < signature.size; i++) {
    if (signature.data[i] != ELEMENT_GENERICINST) continue;
    Cursor cursor = cursor_over(bytes_from(signature, i + 2));
    if (traits_of_item(reflection, resolve_type(module, signature_token(&cursor))) & TRAIT_ANNOTATED_GENERICS)
      return true;
  }
  return false;
}

uint32_t interest_work_out(Reflection *reflection, Module *module, Token token) {
  ModuleCache *cache = module_cache(reflection, module);
  uint32_t table = token_table(token), interest = INTEREST_KNOWN;
  if (table == TABLE_MEMBERREF) {
    Token parent = module_token(module, MEMBERREF_PARENT, token);
    interest |= traits_of_item(reflection, resolve_member(module, token));
    if (token_table(parent) == TABLE_TYPESPEC) interest |= interest_in(reflection, cache, parent);
  } else {
    if (table == TABLE_METHODSPEC)
      interest |= interest_in(reflection, cache, module_token(module, METHODSPEC_METHOD, token));
    Bytes types = module_blob(module, table == TABLE_METHODSPEC ? METHODSPEC_INSTANTIATION : TYPESPEC_SIGNATURE, token);
    if (interest & TRAIT_ANNOTATED_GENERICS || may_instantiate(reflection, module, types))
      interest |= INTEREST_INSTANTIATES;
  }
  atomic_store_explicit(&cache->interests[table][token_row(token)], (uint16_t)interest, memory_order_relaxed);
  return interest;
}

void context_instantiate_token(const ReflectionContext *context, Item user, Token token) {
  Module *module = user.module;
  if (!(interest_in(context->reflection, module_cache(context->reflection, module), token) & INTEREST_INSTANTIATES))
    return;
  Walk walk = {context, user};
  if (token_table(token) == TABLE_METHODSPEC) {
    Cursor cursor = cursor_over(bytes_from(module_blob(module, METHODSPEC_INSTANTIATION, token), 1));
    walk_arguments(&walk, resolve_member(module, token), &cursor, 0);
  }
  Token type = token_table(token) == TABLE_TYPESPEC ? token : member_parent(module, token);
  if (token_table(type) != TABLE_TYPESPEC) return;
  Cursor cursor = cursor_over(module_blob(module, TYPESPEC_SIGNATURE, type));
  walk_type(&walk, &cursor, 0);
}

void context_instantiate_signature(const ReflectionContext *context, Item user, Bytes signature) {
  if (!may_instantiate(context->reflection, user.module, signature)) return;
  Cursor cursor = cursor_over(signature);
  uint32_t kind = cursor_peek(&cursor) & SIGNATURE_KIND, count = 1;
  if (kind == SIGNATURE_FIELD || kind == SIGNATURE_LOCALS)
    cursor_u8(&cursor);
  else
    count += signature_method_header(&cursor).parameter_count;
  if (kind == SIGNATURE_LOCALS) count = cursor_compressed(&cursor);
  Walk walk = {context, user};
  for (; count && !cursor.failed; count--) walk_type(&walk, &cursor, 0);
}
