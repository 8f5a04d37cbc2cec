#include "metadata/compare.h"

#include "base/map.h"
#include "metadata/lookup.h"
#include "metadata/resolve.h"

// Substitution can double a type's size at each level of inheritance, so the work has a limit as well as the depth.
enum { STEP_LIMIT = 1 << 20 };

typedef struct {
  Module *module;
  Cursor cursor;
  const Instantiation *generics;
} Side;

typedef struct {
  CompareMode mode;
  uint32_t steps;
} Comparison;

Instantiation instantiation_of(Module *module, Token token, const Instantiation *outer) {
  Instantiation instantiation = {.module = module, .outer = outer};
  Cursor cursor = {0};
  if (token_table(token) == TABLE_METHODSPEC) {
    cursor = cursor_over(module_blob(module, METHODSPEC_INSTANTIATION, token));
    cursor_u8(&cursor);
  } else if (token_table(token) == TABLE_TYPESPEC) {
    cursor = cursor_over(module_blob(module, TYPESPEC_SIGNATURE, token));
    if (signature_peek(&cursor) != ELEMENT_GENERICINST) return instantiation;
    cursor_u8(&cursor);
    signature_type(&cursor);
  }
  uint32_t count = cursor_compressed(&cursor);
  instantiation.arguments = cursor_rest(&cursor);
  instantiation.count = count <= instantiation.arguments.size ? count : 0;
  return instantiation;
}

Signature instantiation_argument(const Instantiation *instantiation, uint32_t index) {
  if (!instantiation || index >= instantiation->count) return (Signature){0};
  Cursor cursor = cursor_over(instantiation->arguments);
  for (; index; index--) signature_type(&cursor);
  return (Signature){instantiation->module, signature_type(&cursor), instantiation->outer};
}

static Side side_of(Signature signature) {
  return (Side){signature.module, cursor_over(signature.bytes), signature.generics};
}

static bool same_names(const Module *left, Token left_type, const Module *right, Token right_type) {
  for (uint32_t depth = 0; depth <= TYPE_NESTING_LIMIT; depth++) {
    TypeName name = module_type_name(left, left_type);
    if (!module_type_is(right, right_type, name.space, name.name)) return false;
    left_type = module_enclosing(left, left_type);
    right_type = module_enclosing(right, right_type);
    if (!left_type || !right_type) return left_type == right_type;
  }
  return false;
}

static bool same_type(Comparison *comparison, Side *left, Side *right, uint32_t depth);

static bool same_token(Comparison *comparison, Side *left, Side *right, uint32_t depth) {
  Token left_type = signature_token(&left->cursor), right_type = signature_token(&right->cursor);
  if (token_table(left_type) == TABLE_TYPESPEC || token_table(right_type) == TABLE_TYPESPEC) {
    Side a = {left->module, cursor_over(module_blob(left->module, TYPESPEC_SIGNATURE, left_type)), left->generics};
    Side b = {right->module, cursor_over(module_blob(right->module, TYPESPEC_SIGNATURE, right_type)), right->generics};
    return token_table(left_type) == token_table(right_type) && same_type(comparison, &a, &b, depth + 1);
  }
  if (left->module == right->module && left_type == right_type) return true;
  if (!same_names(left->module, left_type, right->module, right_type)) return false;
  if (!(comparison->mode & COMPARE_DEFINITIONS)) return true;
  Item a = resolve_type(left->module, left_type), b = resolve_type(right->module, right_type);
  return !a.module || !b.module || item_equal(a, b);
}

static bool same_number(Side *left, Side *right, uint32_t *number) {
  *number = cursor_compressed(&left->cursor);
  return *number == cursor_compressed(&right->cursor) && !left->cursor.failed && !right->cursor.failed;
}

static bool same_types(Comparison *comparison, Side *left, Side *right, uint32_t count, uint32_t depth) {
  for (; count; count--)
    if (!same_type(comparison, left, right, depth)) return false;
  return true;
}

// The runtime tells arrays apart by rank alone.
static bool same_shape(Side *left, Side *right) {
  uint32_t rank;
  if (!same_number(left, right, &rank)) return false;
  signature_skip_bounds(&left->cursor);
  signature_skip_bounds(&right->cursor);
  return true;
}

static uint32_t fixed_parameters(Cursor cursor, MethodHeader header) {
  if ((header.convention & SIGNATURE_KIND) != SIGNATURE_VARARG) return header.parameter_count;
  uint32_t count = 0;
  for (signature_type(&cursor); count < header.parameter_count && cursor_peek(&cursor) != ELEMENT_SENTINEL; count++)
    signature_type(&cursor);
  return count;
}

static bool same_method(Comparison *comparison, Side *left, Side *right, uint32_t depth) {
  MethodHeader a = signature_method_header(&left->cursor), b = signature_method_header(&right->cursor);
  uint32_t count = fixed_parameters(left->cursor, a);
  return a.convention == b.convention && a.generic_count == b.generic_count &&
         count == fixed_parameters(right->cursor, b) && same_types(comparison, left, right, count + 1, depth);
}

// Reads a generic parameter that has an argument, and gives that argument.
static bool substitute(Side *side, Side *argument) {
  if (!side->generics || cursor_peek(&side->cursor) != ELEMENT_VAR) return false;
  Cursor after = side->cursor;
  cursor_u8(&after);
  Signature found = instantiation_argument(side->generics, cursor_compressed(&after));
  if (!found.bytes.data) return false;
  side->cursor = after;
  *argument = side_of(found);
  return true;
}

static bool same_type(Comparison *comparison, Side *left, Side *right, uint32_t depth) {
  if (++depth > 2 * SIGNATURE_DEPTH_LIMIT || ++comparison->steps > STEP_LIMIT) return false;
  Side argument;
  if (substitute(left, &argument)) return same_type(comparison, &argument, right, depth);
  if (substitute(right, &argument)) return same_type(comparison, left, &argument, depth);
  Element element = cursor_u8(&left->cursor);
  if (element != cursor_u8(&right->cursor)) return false;
  uint32_t number;
  switch (element) {
  case ELEMENT_CMOD_REQD:
  case ELEMENT_CMOD_OPT: return same_token(comparison, left, right, depth) && same_type(comparison, left, right, depth);
  case ELEMENT_PTR:
  case ELEMENT_BYREF:
  case ELEMENT_SZARRAY:
  case ELEMENT_PINNED: return same_type(comparison, left, right, depth);
  case ELEMENT_VALUETYPE:
  case ELEMENT_CLASS: return same_token(comparison, left, right, depth);
  case ELEMENT_VAR:
  case ELEMENT_MVAR: return same_number(left, right, &number);
  case ELEMENT_ARRAY: return same_type(comparison, left, right, depth) && same_shape(left, right);
  case ELEMENT_GENERICINST:
    return same_type(comparison, left, right, depth) && same_number(left, right, &number) &&
           same_types(comparison, left, right, number, depth);
  case ELEMENT_FNPTR: return same_method(comparison, left, right, depth);
  default: return element_type_name(element) != NULL;
  }
}

bool signatures_equal(Signature left, Signature right, CompareMode mode) {
  Comparison comparison = {.mode = mode};
  Side a = side_of(left), b = side_of(right);
  if ((cursor_peek(&a.cursor) & SIGNATURE_KIND) != SIGNATURE_FIELD) return same_method(&comparison, &a, &b, 0);
  return cursor_u8(&a.cursor) == cursor_u8(&b.cursor) && same_type(&comparison, &a, &b, 0);
}

bool types_equal(Signature left, Signature right, CompareMode mode) {
  Side a = side_of(left), b = side_of(right);
  return same_type(&(Comparison){.mode = mode}, &a, &b, 0);
}

// Only the outer levels of a type count, which bounds the work.
static uint64_t hash_type(Side *side, uint64_t hash, uint32_t levels, bool *is_open) {
  Side argument;
  Element element = signature_peek(&side->cursor);
  if (substitute(side, &argument)) return hash_type(&argument, hash, levels, is_open);
  Cursor inside = cursor_over(bytes_from(signature_type(&side->cursor), 1));
  Side inner = {side->module, inside, side->generics};
  *is_open |= element == ELEMENT_VAR;
  hash = hash_mix(hash + element);
  if (element == ELEMENT_CLASS || element == ELEMENT_VALUETYPE)
    return hash_bytes(bytes_of_text(module_type_name(side->module, signature_token(&inside)).name), hash);
  bool wraps = element == ELEMENT_PTR || element == ELEMENT_BYREF || element == ELEMENT_SZARRAY ||
               element == ELEMENT_GENERICINST;
  if (!levels || !wraps) return hash;
  hash = hash_type(&inner, hash, levels - 1, is_open);
  for (uint32_t count = element == ELEMENT_GENERICINST ? cursor_compressed(&inner.cursor) : 0;
       count && !inner.cursor.failed; count--)
    hash = hash_type(&inner, hash, levels - 1, is_open);
  return hash;
}

uint32_t signature_hash(Signature signature, bool *is_open) {
  enum { LEVELS = 3 };
  Side side = side_of(signature);
  MethodHeader header = signature_method_header(&side.cursor);
  uint64_t hash = header.generic_count;
  *is_open = false;
  for (uint32_t count = fixed_parameters(side.cursor, header) + 1; count; count--)
    hash = hash_type(&side, hash, LEVELS, is_open);
  return (uint32_t)hash | 1;
}
