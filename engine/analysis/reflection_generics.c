// Generic arguments flow into annotated generic parameters, wherever a token or a signature spells them.
#include "analysis/inquiry.h"

#include "metadata/resolve.h"

typedef struct {
  Reflection *reflection;
  const Inquiry *inquiry; // null when the question is only whether there is such an argument
  Item context;
  bool found;
} Walk;

static void walk_type(Walk *walk, Cursor *cursor, uint32_t depth);

static void walk_arguments(Walk *walk, Item generic, Cursor *cursor, uint32_t depth) {
  bool is_annotated = traits_of_item(walk->reflection, generic) & TRAIT_ANNOTATED_GENERICS;
  walk->found |= is_annotated;
  for (uint32_t i = 0, count = cursor_compressed(cursor); i < count && !cursor->failed; i++) {
    if (is_annotated && walk->inquiry) {
      Possibility place = {.kind = POSSIBLY_GENERIC_PARAMETER,
                           .item = {generic.module, generic_parameter_at(generic, i)}};
      uint32_t members = place.item.token ? slot_of_item(walk->reflection, place.item, SLOT_ITSELF) : 0;
      Possibility argument = possible_type(walk->context, cursor_rest(cursor));
      inquiry_require(walk->inquiry, &argument, &place, members);
      if (argument.kind == POSSIBLY_TYPE &&
          module_cell(generic.module, GENERICPARAM_FLAGS, place.item.token) & GENERIC_DEFAULT_CONSTRUCTOR)
        inquiry_warn_of_construction(walk->inquiry, argument.item);
    }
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
    walk_arguments(walk, resolve_type(walk->context.module, head), cursor, depth);
  } else if (element == ELEMENT_FNPTR) {
    cursor_u8(cursor);
    for (uint32_t left = signature_method_header(cursor).parameter_count + 1; left && !cursor->failed; left--)
      walk_type(walk, cursor, depth + 1);
  } else {
    Cursor inner = cursor_over(bytes_from(signature_type(cursor), 1));
    if (element == ELEMENT_ARRAY) walk_type(walk, &inner, depth + 1);
  }
}

static void walk_token(Walk *walk, Token token) {
  Module *module = walk->context.module;
  if (token_table(token) == TABLE_METHODSPEC) {
    Cursor cursor = cursor_over(bytes_from(module_blob(module, METHODSPEC_INSTANTIATION, token), 1));
    walk_arguments(walk, resolve_member(module, token), &cursor, 0);
  }
  Token type = token_table(token) == TABLE_TYPESPEC ? token : member_parent(module, token);
  if (token_table(type) != TABLE_TYPESPEC) return;
  if (type != token && !walk->inquiry) {
    walk->found |= interest_in(walk->reflection, knowledge_of(walk->reflection, module), type) != 0;
    return;
  }
  Cursor cursor = cursor_over(module_blob(module, TYPESPEC_SIGNATURE, type));
  walk_type(walk, &cursor, 0);
}

uint32_t interest_work_out(Reflection *reflection, Module *module, Token token) {
  Walk walk = {.reflection = reflection, .context = {module, 0}};
  walk_token(&walk, token);
  uint32_t interest = INTEREST_KNOWN | (walk.found ? INTEREST_INSTANTIATES : 0);
  if (token_table(token) != TABLE_TYPESPEC) interest |= traits_of_item(reflection, resolve_member(module, token));
  atomic_store_explicit(&knowledge_of(reflection, module)->interests[token_table(token)][token_row(token)],
                        (uint16_t)interest, memory_order_relaxed);
  return interest;
}

void inquiry_instantiate_token(const Inquiry *inquiry, Item context, Token token) {
  Reflection *reflection = inquiry->reflection;
  if (interest_in(reflection, knowledge_of(reflection, context.module), token) & INTEREST_INSTANTIATES)
    walk_token(&(Walk){reflection, inquiry, context, false}, token);
}

void inquiry_instantiate_signature(const Inquiry *inquiry, Item context, Bytes signature) {
  if (!signature.size || !memchr(signature.data, ELEMENT_GENERICINST, signature.size)) return;
  Cursor cursor = cursor_over(signature);
  uint32_t kind = cursor_peek(&cursor) & SIGNATURE_KIND, count = 1;
  if (kind == SIGNATURE_FIELD || kind == SIGNATURE_LOCALS)
    cursor_u8(&cursor);
  else
    count += signature_method_header(&cursor).parameter_count;
  if (kind == SIGNATURE_LOCALS) count = cursor_compressed(&cursor);
  Walk walk = {inquiry->reflection, inquiry, context, false};
  for (; count && !cursor.failed; count--) walk_type(&walk, &cursor, 0);
}
