// What marshalling does behind the back of the analysis: it calls COM interfaces, sets fields and constructs objects.
#include "reflection/context.h"

#include "reflection/lineage.h"

// ECMA-335 II.23.4, and the values that Windows adds to it.
enum { NATIVE_IUNKNOWN = 0x19, NATIVE_IDISPATCH = 0x1A, NATIVE_INTERFACE = 0x1C };

static bool is_com_by_default(Module *module, Bytes signature) {
  Cursor cursor = cursor_over(signature);
  Element element = signature_peek(&cursor);
  for (; element == ELEMENT_BYREF || element == ELEMENT_SZARRAY || element == ELEMENT_ARRAY;
       element = signature_peek(&cursor))
    cursor_u8(&cursor);
  if (element != ELEMENT_CLASS && element != ELEMENT_GENERICINST && element != ELEMENT_OBJECT) return false;
  Item type = resolve_signature_type(module, cursor_rest(&cursor));
  if (!type.module || type_is_value_type(type)) return false;
  uint32_t flags = module_cell(type.module, TYPEDEF_FLAGS, type.token);
  if (flags & TYPE_INTERFACE) return true;
  return !(flags & TYPE_LAYOUT) && !module_type_is(type.module, type.token, "System.Text", "StringBuilder") &&
         !module_type_is(type.module, module_token(type.module, TYPEDEF_EXTENDS, type.token), "System",
                         "MulticastDelegate") &&
         !lineage_includes(type, "System.Runtime.InteropServices", "SafeHandle") &&
         !lineage_includes(type, "System.Runtime.InteropServices", "CriticalHandle");
}

// Null when the parameter, or the result, does not say how it is marshalled.
static Bytes native_type_of(Item method, uint32_t sequence) {
  Module *module = method.module;
  FOR_EACH_ROW (parameter, module_members(module, METHOD_PARAMS, method.token)) {
    if (module_cell(module, PARAM_SEQUENCE, parameter) != sequence) continue;
    Token row = rows_first(module_rows_of(module, MARSHAL_PARENT, parameter));
    if (row) return module_blob(module, MARSHAL_NATIVE_TYPE, row);
  }
  return (Bytes){0};
}

bool pinvoke_uses_com(Item method) {
  Cursor cursor = cursor_over(signature_of(method.module, method.token));
  uint32_t count = signature_method_header(&cursor).parameter_count;
  for (uint32_t sequence = 0; sequence <= count; sequence++) {
    Bytes type = signature_type(&cursor), native = native_type_of(method, sequence);
    uint8_t kind = native.size ? native.data[0] : 0;
    if (kind == NATIVE_IUNKNOWN || kind == NATIVE_IDISPATCH || kind == NATIVE_INTERFACE) return true;
    if (!kind && is_com_by_default(method.module, type)) return true;
  }
  return false;
}

void context_warn_of_marshalling(const ReflectionContext *context) {
  Item method = context->origin;
  Cursor cursor = cursor_over(signature_of(method.module, method.token));
  uint32_t count = signature_method_header(&cursor).parameter_count;
  for (uint32_t sequence = 0; sequence <= count; sequence++) {
    bool is_returned = !sequence || signature_peek(&cursor) == ELEMENT_BYREF;
    Possibility type = possible_type(method, signature_type(&cursor));
    if (type.kind != POSSIBLY_TYPE || !(traits_of_item(context->reflection, type.item) & TRAIT_SENSITIVE_MEMBERS))
      continue;
    if (is_returned) context_warn_of_construction(context, type.item);
    FOR_EACH_ROW (field, module_members(type.item.module, TYPEDEF_FIELDS, type.item.token))
      if (!(module_cell(type.item.module, FIELD_FLAGS, field) & MEMBER_STATIC))
        context_warn_of_access(context, (Item){type.item.module, field}, false);
  }
}
