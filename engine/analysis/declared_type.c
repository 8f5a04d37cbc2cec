#include "analysis/declared_type.h"

#include "metadata/resolve.h"

typedef struct {
  Instantiation of_type, of_method;
  Buffer *out;
} Substitution;

static void write_substituted(const Substitution *substitution, Bytes type, uint32_t depth) {
  Cursor cursor = cursor_over(type);
  Element element = signature_peek(&cursor);
  cursor_u8(&cursor);
  bool wraps = element == ELEMENT_SZARRAY || element == ELEMENT_ARRAY || element == ELEMENT_BYREF;
  if (element == ELEMENT_VAR || element == ELEMENT_MVAR) {
    const Instantiation *given = element == ELEMENT_VAR ? &substitution->of_type : &substitution->of_method;
    Bytes argument = instantiation_argument(given, cursor_compressed(&cursor)).bytes;
    buffer_append(substitution->out, argument.data ? argument : type);
    return;
  }
  uint32_t count = wraps;
  if (element == ELEMENT_GENERICINST) {
    signature_type(&cursor);
    count = cursor_compressed(&cursor);
  }
  buffer_append(substitution->out, bytes_slice(type, 0, type.size - cursor_left(&cursor)));
  for (; count && !cursor.failed && depth < SIGNATURE_DEPTH_LIMIT; count--)
    write_substituted(substitution, signature_type(&cursor), depth + 1);
  buffer_append(substitution->out, cursor_rest(&cursor));
}

// With `is_own`, a generic type has its own parameters as arguments, as `this` does.
static void write_token(Module *module, Token type, bool is_own, Buffer *out) {
  if (token_table(type) == TABLE_TYPESPEC) {
    buffer_append(out, module_blob(module, TYPESPEC_SIGNATURE, type));
    return;
  }
  if (token_table(type) != TABLE_TYPEDEF && token_table(type) != TABLE_TYPEREF) return;
  uint32_t count = is_own ? rows_count(module_rows_of(module, GENERICPARAM_OWNER, type)) : 0;
  if (count) buffer_u8(out, ELEMENT_GENERICINST);
  buffer_u8(out, type_is_value_type(resolve_type(module, type)) ? ELEMENT_VALUETYPE : ELEMENT_CLASS);
  signature_write_token(out, type);
  if (count) buffer_compressed(out, count);
  for (uint32_t i = 0; i < count; i++) {
    buffer_u8(out, ELEMENT_VAR);
    buffer_compressed(out, i);
  }
}

static void write_place(Module *module, const Possibility *place, Buffer *out) {
  Token reference = place->item.token, parent = member_parent(module, reference);
  if (place->is_new || (place->kind == POSSIBLY_PARAMETER && !place->number)) {
    write_token(module, parent, true, out);
    return;
  }
  Cursor cursor = cursor_over(signature_result(signature_of(module, reference)));
  if (place->kind == POSSIBLY_PARAMETER) {
    cursor = cursor_over(signature_of(module, reference));
    signature_method_header(&cursor);
    for (int64_t i = 0; i < place->number; i++) signature_type(&cursor);
  }
  if (signature_peek(&cursor) == ELEMENT_BYREF) cursor_u8(&cursor);
  Substitution substitution = {instantiation_of(module, parent, NULL), instantiation_of(module, reference, NULL), out};
  write_substituted(&substitution, signature_type(&cursor), 0);
}

void declared_type_of_call(Module *module, Token callee, uint32_t position, Buffer *type) {
  Cursor cursor = cursor_over(signature_of(module, callee));
  signature_method_header(&cursor);
  for (; position; position--) signature_type(&cursor);
  Substitution substitution = {instantiation_of(module, member_parent(module, callee), NULL),
                               instantiation_of(module, callee, NULL), type};
  write_substituted(&substitution, signature_type(&cursor), 0);
}

void declared_type_write(Item method, const Possibility *value, Buffer *type) {
  if (value->spelling)
    write_token(method.module, value->spelling, false, type);
  else if (value->kind == POSSIBLY_PARAMETER || value->kind == POSSIBLY_FIELD || value->kind == POSSIBLY_RESULT)
    write_place(method.module, value, type);
}
