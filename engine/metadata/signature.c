#include "metadata/signature.h"

#include "base/memory.h"

typedef struct {
  Cursor *cursor;
  TokenMapper *map;
  void *context;
  Buffer *copy;
  const uint8_t *copied; // the bytes before this are in `copy`
} Walk;

Token signature_token(Cursor *cursor) {
  uint32_t coded = cursor_compressed(cursor);
  if ((coded & 3) == 3 || coded >> 2 > TOKEN_MAX_ROW) return cursor_fail(cursor);
  return coding_decode(CODING_TYPE_DEF_OR_REF, coded);
}

void signature_write_token(Buffer *buffer, Token token) {
  buffer_compressed(buffer, coding_encode(CODING_TYPE_DEF_OR_REF, token));
}

Element signature_peek(Cursor *cursor) {
  for (;;) {
    Element element = cursor_peek(cursor);
    if (element < ELEMENT_CMOD_REQD) return element;
    cursor_u8(cursor);
    if (element <= ELEMENT_CMOD_OPT)
      signature_token(cursor);
    else if (element != ELEMENT_PINNED && element != ELEMENT_SENTINEL)
      cursor_fail(cursor);
  }
}

static void walk_token(Walk *walk) {
  const uint8_t *start = walk->cursor->at;
  Token token = signature_token(walk->cursor);
  if (!walk->map || walk->cursor->failed) return;
  Token mapped = walk->map(walk->context, token);
  if (!walk->copy || mapped == token) return;
  buffer_append(walk->copy, (Bytes){walk->copied, (size_t)(start - walk->copied)});
  signature_write_token(walk->copy, mapped);
  walk->copied = walk->cursor->at;
}

static void walk_type(Walk *walk, uint32_t depth);

static void walk_types(Walk *walk, uint32_t count, uint32_t depth) {
  for (; count && !walk->cursor->failed; count--) walk_type(walk, depth);
}

void signature_skip_bounds(Cursor *cursor) {
  for (int list = 0; list < 2; list++)
    for (uint32_t count = cursor_compressed(cursor); count && !cursor->failed; count--) cursor_compressed(cursor);
}

static void walk_type(Walk *walk, uint32_t depth) {
  Cursor *cursor = walk->cursor;
  for (; depth < SIGNATURE_DEPTH_LIMIT; depth++) {
    Element element = cursor_u8(cursor);
    switch (element) {
    case ELEMENT_CMOD_REQD:
    case ELEMENT_CMOD_OPT: walk_token(walk); continue;
    case ELEMENT_PTR:
    case ELEMENT_BYREF:
    case ELEMENT_SZARRAY:
    case ELEMENT_SENTINEL:
    case ELEMENT_PINNED: continue;
    case ELEMENT_VALUETYPE:
    case ELEMENT_CLASS: walk_token(walk); return;
    case ELEMENT_VAR:
    case ELEMENT_MVAR: cursor_compressed(cursor); return;
    case ELEMENT_ARRAY:
      walk_type(walk, depth + 1);
      cursor_compressed(cursor);
      signature_skip_bounds(cursor);
      return;
    case ELEMENT_GENERICINST:
      walk_type(walk, depth + 1);
      walk_types(walk, cursor_compressed(cursor), depth + 1);
      return;
    case ELEMENT_FNPTR: walk_types(walk, signature_method_header(cursor).parameter_count + 1, depth + 1); return;
    default:
      if (!element_type_name(element)) cursor_fail(cursor);
      return;
    }
  }
  cursor_fail(cursor);
}

static void walk_signature(Walk *walk) {
  uint32_t kind = cursor_peek(walk->cursor) & SIGNATURE_KIND, count = 1;
  if (kind == SIGNATURE_FIELD || kind == SIGNATURE_LOCALS || kind == SIGNATURE_INSTANTIATION) {
    cursor_u8(walk->cursor);
    if (kind != SIGNATURE_FIELD) count = cursor_compressed(walk->cursor);
  } else {
    count += signature_method_header(walk->cursor).parameter_count;
  }
  walk_types(walk, count, 0);
}

bool signature_translate(Bytes signature, bool is_type, TokenMapper *map, void *context, Buffer *copy) {
  Cursor cursor = cursor_over(signature);
  Walk walk = {&cursor, map, context, copy, cursor.at};
  if (is_type)
    walk_type(&walk, 0);
  else
    walk_signature(&walk);
  if (copy && !cursor.failed) buffer_append(copy, (Bytes){walk.copied, (size_t)(cursor.end - walk.copied)});
  return !cursor.failed;
}

Bytes signature_type(Cursor *cursor) {
  const uint8_t *start = cursor->at;
  walk_type(&(Walk){.cursor = cursor}, 0);
  return cursor->failed ? (Bytes){0} : (Bytes){start, (size_t)(cursor->at - start)};
}

Token signature_head(Bytes type) {
  Cursor cursor = cursor_over(type);
  if (signature_peek(&cursor) == ELEMENT_GENERICINST) cursor_u8(&cursor);
  Element element = cursor_u8(&cursor);
  return element == ELEMENT_CLASS || element == ELEMENT_VALUETYPE ? signature_token(&cursor) : 0;
}

uint32_t element_size(Element element) {
  static const uint8_t sizes[] = {0, 0, 1, 2, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return element < COUNT_OF(sizes) ? sizes[element] : 0;
}

const char *element_type_name(Element element) {
  static const char *const names[] = {
      [ELEMENT_VOID] = "Void", [ELEMENT_BOOLEAN] = "Boolean", [ELEMENT_CHAR] = "Char",
      [ELEMENT_I1] = "SByte",  [ELEMENT_U1] = "Byte",         [ELEMENT_I2] = "Int16",
      [ELEMENT_U2] = "UInt16", [ELEMENT_I4] = "Int32",        [ELEMENT_U4] = "UInt32",
      [ELEMENT_I8] = "Int64",  [ELEMENT_U8] = "UInt64",       [ELEMENT_R4] = "Single",
      [ELEMENT_R8] = "Double", [ELEMENT_STRING] = "String",   [ELEMENT_TYPEDBYREF] = "TypedReference",
      [ELEMENT_I] = "IntPtr",  [ELEMENT_U] = "UIntPtr",       [ELEMENT_OBJECT] = "Object",
  };
  return element < COUNT_OF(names) ? names[element] : NULL;
}

Bytes signature_of(const Module *module, Token token) {
  if (token_table(token) == TABLE_METHODSPEC) token = module_token(module, METHODSPEC_METHOD, token);
  switch (token_table(token)) {
  case TABLE_FIELD: return module_blob(module, FIELD_SIGNATURE, token);
  case TABLE_METHOD: return module_blob(module, METHOD_SIGNATURE, token);
  case TABLE_MEMBERREF: return module_blob(module, MEMBERREF_SIGNATURE, token);
  case TABLE_PROPERTY: return module_blob(module, PROPERTY_SIGNATURE, token);
  case TABLE_STANDALONESIG: return module_blob(module, STANDALONESIG_SIGNATURE, token);
  default: return (Bytes){0};
  }
}

Bytes signature_first_argument(Bytes type) {
  Cursor cursor = cursor_over(type);
  if (signature_peek(&cursor) != ELEMENT_GENERICINST) return (Bytes){0};
  cursor_u8(&cursor);
  signature_type(&cursor);
  cursor_compressed(&cursor);
  return signature_type(&cursor);
}

Bytes signature_result(Bytes signature) {
  Cursor cursor = cursor_over(signature);
  if ((cursor_peek(&cursor) & SIGNATURE_KIND) == SIGNATURE_FIELD)
    cursor_u8(&cursor);
  else
    signature_method_header(&cursor);
  return signature_type(&cursor);
}

static CallShape read_shape(Bytes signature) {
  Cursor cursor = cursor_over(signature);
  MethodHeader header = signature_method_header(&cursor);
  Element result = signature_peek(&cursor);
  if (result == ELEMENT_GENERICINST && cursor_u8(&cursor) && cursor_peek(&cursor) == ELEMENT_CLASS)
    result = ELEMENT_CLASS;
  if (cursor.failed || header.parameter_count > UINT16_MAX || (header.convention & SIGNATURE_KIND) == SIGNATURE_FIELD)
    return (CallShape){0};
  return (CallShape){(uint16_t)header.parameter_count, header.convention, result};
}

CallShape signature_shape(const Module *module, Token token) {
  _Atomic(uint32_t) *shapes = module_has(module, token) ? module->call_shapes[token_table(token)] : NULL;
  union {
    uint32_t bits;
    CallShape shape;
  } known = {shapes ? atomic_load_explicit(&shapes[token_row(token)], memory_order_relaxed) : 0};
  if (known.bits || !shapes) return known.shape;
  known.shape = read_shape(signature_of(module, token));
  atomic_store_explicit(&shapes[token_row(token)], known.bits, memory_order_relaxed);
  return known.shape;
}
