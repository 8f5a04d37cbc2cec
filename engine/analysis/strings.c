#include "analysis/strings.h"

#include "metadata/program.h"
#include "metadata/resolve.h"

// A program may define a System.String of its own; the real one has no base but a System.Object beside it.
bool strings_owns(Module *module, Token method) {
  Token type = member_parent(module, method);
  if (!module_type_is(module, type, "System", "String")) return false;
  Item definition = resolve_type(module, type);
  return !definition.module ||
         token_table(module_token(definition.module, TYPEDEF_EXTENDS, definition.token)) == TABLE_TYPEDEF;
}

static bool takes_only_strings(Module *module, Token method) {
  Cursor cursor = cursor_over(signature_of(module, method));
  uint32_t count = signature_method_header(&cursor).parameter_count;
  for (signature_type(&cursor); count; count--)
    if (cursor_u8(&cursor) != ELEMENT_STRING) return false;
  return true;
}

static Bytes text_of(const Constant *value) { return value->kind == CONSTANT_STRING ? value->text : (Bytes){0}; }

static Constant on_two(const char *name, bool is_instance, const Constant *left, const Constant *right) {
  if (is_instance && left->kind == CONSTANT_NULL) return (Constant){0};
  if (strcmp(name, "op_Equality") == 0 || strcmp(name, "Equals") == 0) return constant_i4(constant_equal(left, right));
  return strcmp(name, "op_Inequality") == 0 ? constant_i4(!constant_equal(left, right)) : (Constant){0};
}

static Constant evaluate(Module *module, Token method, const Constant *operands, uint32_t count) {
  const char *name = module_member_name(module, method);
  Bytes text = text_of(operands);
  if (count == 1 && strcmp(name, "IsNullOrEmpty") == 0) return constant_i4(text.size == 0);
  if (count == 1)
    return text.data && strcmp(name, "get_Length") == 0 ? constant_i4((int64_t)text.size / 2) : (Constant){0};
  if (operands[1].kind == CONSTANT_I4 && strcmp(name, "get_Chars") == 0) {
    Bytes unit = bytes_slice(text, (size_t)2 * (uint32_t)operands[1].integer, 2);
    return unit.data ? constant_i4(load_u16(unit.data)) : (Constant){0};
  }
  bool is_instance = signature_of(module, method).data[0] & SIGNATURE_HAS_THIS;
  return takes_only_strings(module, method) ? on_two(name, is_instance, &operands[0], &operands[1]) : (Constant){0};
}

Constant strings_call(Module *module, Token method, const Constant *operands, uint32_t count) {
  if (count == 0 || count > 2 || operands[0].kind < CONSTANT_NULL || !operands[count - 1].kind ||
      !strings_owns(module, method))
    return (Constant){0};
  Constant result = evaluate(module, method, operands, count);
  if (result.kind) result.cause = operands[0].cause ? operands[0].cause : operands[count - 1].cause;
  return result;
}
