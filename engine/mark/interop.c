// What native code reads and makes, where no IL shows it.
#include "mark/marker.h"

static const char marshals[] = "marshals";

// The class behind any byref, pointer or array. COM objects have no managed state to keep.
static Item marshalled_type(Module *module, Bytes type, bool *is_byref) {
  Cursor cursor = cursor_over(type);
  *is_byref = signature_peek(&cursor) == ELEMENT_BYREF;
  for (Element element; (element = signature_peek(&cursor)) == ELEMENT_BYREF || element == ELEMENT_PTR ||
                        element == ELEMENT_SZARRAY || element == ELEMENT_ARRAY;)
    cursor_u8(&cursor);
  Item found = resolve_signature_type(module, cursor_rest(&cursor));
  return found.module && module_cell(found.module, TYPEDEF_FLAGS, found.token) & TYPE_IMPORT ? (Item){0} : found;
}

// The marshaller makes an object of a class with a layout without running a constructor.
void interop_mark_layout_class(Marker *marker, Item type) {
  if (type.module && module_cell(type.module, TYPEDEF_FLAGS, type.token) & TYPE_LAYOUT)
    mark(marker, type, INSTANTIATED, marshals);
}

static bool is_handle(Item type) {
  static const char space[] = "System.Runtime.InteropServices";
  for (uint32_t depth = 0; type.module && depth < INHERITANCE_LIMIT; depth++, type = resolve_base(type))
    if (module_type_is(type.module, type.token, space, "SafeHandle") ||
        module_type_is(type.module, type.token, space, "CriticalHandle"))
      return true;
  return false;
}

// Most such signatures never meet native code, so only the two kinds of class that exist to be marshalled count.
void interop_mark_indirect(Marker *marker, Module *module, Bytes signature) {
  Cursor cursor = cursor_over(signature);
  uint32_t count = signature_method_header(&cursor).parameter_count;
  for (uint32_t i = 0; i <= count; i++) {
    bool is_byref;
    Item type = marshalled_type(module, signature_type(&cursor), &is_byref);
    interop_mark_layout_class(marker, type);
    if ((i == 0 || is_byref) && is_handle(type)) mark(marker, types_default_constructor(type), KEPT, marshals);
  }
}

void interop_mark_signature(Marker *marker, Item method) {
  Module *module = method.module;
  Token import = rows_first(module_rows_of(module, IMPLMAP_MEMBER, method.token));
  Item library = item_in_module(method, module_token(module, IMPLMAP_SCOPE, import));
  if (library.token && !(marked_bits(marker, library) & KEPT)) VECTOR_PUSH(marker->native_imports, item_key(library));
  mark(marker, library, KEPT, "imports from");
  Cursor signature = cursor_over(signature_of(module, method.token));
  MethodHeader header = signature_method_header(&signature);
  if (header.convention & SIGNATURE_HAS_THIS &&
      !(module_cell(module, TYPEDEF_FLAGS, module_owner(module, method.token)) & TYPE_IMPORT))
    types_mark_instance_fields(marker, item_owner(method), marshals);
  for (uint32_t i = 0; i <= header.parameter_count; i++) {
    bool is_byref;
    Item type = marshalled_type(module, signature_type(&signature), &is_byref);
    types_mark_instance_fields(marker, type, marshals);
    if (i > 0 && !is_byref) continue;
    mark(marker, types_default_constructor(type), KEPT, marshals);
    interop_mark_layout_class(marker, type);
  }
}

// ECMA-335 II.23.4, and the runtime's own forms: two unused strings come before a custom marshaler's name.
void interop_mark_marshaler(Marker *marker, Item parent) {
  enum { NATIVE_SAFE_ARRAY = 0x1D, NATIVE_CUSTOM = 0x2C };
  Module *module = parent.module;
  Cursor cursor = cursor_over(
      module_blob(module, MARSHAL_NATIVE_TYPE, rows_first(module_rows_of(module, MARSHAL_PARENT, parent.token))));
  uint8_t native = cursor_u8(&cursor);
  if (native == NATIVE_SAFE_ARRAY && cursor_compressed(&cursor))
    references_mark_name(marker, module, cursor_blob(&cursor), false, VISIBLE, marshals);
  if (native != NATIVE_CUSTOM) return;
  cursor_blob(&cursor);
  cursor_blob(&cursor);
  Bytes text = cursor_blob(&cursor);
  references_mark_name(marker, module, text, false, INSTANTIATED, "is marshalled by");
  const ParsedTypeName *name = type_name_parse(text, &marker->scratch);
  Item type = name ? type_name_resolve(name, module) : (Item){0};
  for (uint32_t depth = 0; type.module && depth < INHERITANCE_LIMIT; depth++, type = resolve_base(type)) {
    MemberSearch search = module_find_member(type.module, type.token, TABLE_METHOD, "GetInstance");
    for (Token method; (method = member_search_next(&search)) != 0;)
      mark(marker, item_in_module(type, method), KEPT, "is marshalled by");
  }
  mark(marker, resolve_core_type(module, "System.Runtime.InteropServices", "ICustomMarshaler"), ALL_METHODS,
       "is marshalled by");
}
