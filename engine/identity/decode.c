#include "identity/decode.h"

IdList signature_read_types(SignatureReader *reader, Cursor *cursor, uint32_t count) {
  uint32_t start = reader->stack.count;
  for (; count && !cursor->failed; count--) {
    Id type = signature_read_type(reader, cursor);
    VECTOR_PUSH(reader->stack, type);
  }
  IdList list = {reader->stack.count ? reader->stack.items + start : NULL, reader->stack.count - start};
  reader->stack.count = start;
  return list;
}

Id signature_read_method(SignatureReader *reader, Cursor *cursor) {
  if ((cursor_peek(cursor) & SIGNATURE_KIND) == SIGNATURE_FIELD) return cursor_fail(cursor);
  MethodHeader header = signature_method_header(cursor);
  IdList types = signature_read_types(reader, cursor, header.parameter_count + 1);
  if (cursor->failed || header.generic_count > UINT16_MAX) return cursor_fail(cursor);
  return id_make(reader->ids, ID_SIGNATURE, header.convention | header.generic_count << 8, types.items, types.count);
}

static Id read_array(SignatureReader *reader, Cursor *cursor) {
  Id element = signature_read_type(reader, cursor);
  uint32_t rank = cursor_compressed(cursor);
  signature_skip_bounds(cursor);
  return id_array(reader->ids, element, rank);
}

static Id read_element(SignatureReader *reader, Cursor *cursor) {
  Identities *ids = reader->ids;
  Element element = cursor_u8(cursor);
  switch (element) {
  case ELEMENT_CLASS:
  case ELEMENT_VALUETYPE: {
    Id type = reader->read_named(reader, cursor);
    if (element == ELEMENT_VALUETYPE && type && !id_is(ids, type, ID_CANON)) id_get(ids, type)->is_value_type = true;
    return type;
  }
  case ELEMENT_GENERICINST: {
    Id definition = signature_read_type(reader, cursor);
    IdList arguments = signature_read_types(reader, cursor, cursor_compressed(cursor));
    return id_instance(ids, definition, arguments.items, arguments.count);
  }
  case ELEMENT_CMOD_REQD:
  case ELEMENT_CMOD_OPT: {
    Id parts[2] = {reader->read_named(reader, cursor)};
    parts[1] = signature_read_type(reader, cursor);
    return id_make(ids, ID_MODIFIED, element, parts, 2);
  }
  case ELEMENT_PTR:
  case ELEMENT_BYREF:
  case ELEMENT_SZARRAY: return id_wrapped(ids, element, signature_read_type(reader, cursor));
  case ELEMENT_ARRAY: return read_array(reader, cursor);
  case ELEMENT_VAR: return id_make(ids, ID_VAR, cursor_compressed(cursor), NULL, 0);
  case ELEMENT_MVAR: return id_make(ids, ID_MVAR, cursor_compressed(cursor), NULL, 0);
  case ELEMENT_FNPTR: return id_make(ids, ID_FUNCTION, 0, &(Id){signature_read_method(reader, cursor)}, 1);
  case ELEMENT_SENTINEL: return signature_read_type(reader, cursor);
  default:
    if (element_type_name(element)) return id_primitive(ids, element);
    return reader->read_extension ? reader->read_extension(reader, cursor, element) : 0;
  }
}

Id signature_read_owner(SignatureReader *reader, Cursor *cursor) {
  Id type = ++reader->depth <= IDENTITY_DEPTH_LIMIT ? read_element(reader, cursor) : id_past_limit(reader->ids);
  reader->depth--;
  return type && !cursor->failed ? type : cursor_fail(cursor);
}

Id signature_read_type(SignatureReader *reader, Cursor *cursor) {
  return id_as_argument(reader->ids, signature_read_owner(reader, cursor));
}
