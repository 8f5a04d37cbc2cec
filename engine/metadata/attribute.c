#include "metadata/attribute.h"

#include "metadata/resolve.h"
#include "metadata/type_name.h"

enum { PROLOG = 0x0001, NULL_STRING = 0xFF, NAMED_FIELD = 0x53, NAMED_PROPERTY = 0x54, BOXING_LIMIT = 16 };

typedef struct {
  Module *module;
  Cursor cursor;
  Arena *arena;
} Decoder;

// What to read: `element` alone, or an array of it.
typedef struct {
  uint8_t element;
  bool is_array;
  Bytes enum_name;
} ValueType;

Token attribute_type(const Module *module, Token attribute) {
  Token type = member_parent(module, module_token(module, ATTRIBUTE_CONSTRUCTOR, attribute));
  return token_table(type) == TABLE_TYPESPEC ? signature_head(module_blob(module, TYPESPEC_SIGNATURE, type)) : type;
}

bool attribute_is(const Module *module, Token attribute, const char *space, const char *name) {
  return module_type_is(module, attribute_type(module, attribute), space, name);
}

Token attribute_find(const Module *module, Token parent, const char *space, const char *name) {
  COUNT_CALL(module->counters, attribute_find);
  FOR_EACH_ROW (attribute, module_rows_of(module, ATTRIBUTE_PARENT, parent))
    if (attribute_is(module, attribute, space, name)) return attribute;
  return 0;
}

bool attribute_marks_intrinsic(Item method) {
  for (Token token = method.token; token; token = module_owner(method.module, token))
    if (attribute_find(method.module, token, "System.Runtime.CompilerServices", "IntrinsicAttribute")) return true;
  return false;
}

static Bytes read_text(Cursor *cursor) {
  if (cursor_peek(cursor) != NULL_STRING) return cursor_blob(cursor);
  cursor_u8(cursor);
  return (Bytes){0};
}

static ValueType read_tagged_type(Decoder *decoder) {
  ValueType type = {.element = cursor_u8(&decoder->cursor)};
  if (type.element == ELEMENT_SZARRAY) type = (ValueType){.element = cursor_u8(&decoder->cursor), .is_array = true};
  if (type.element != ELEMENT_ENUM) return type;
  type.enum_name = read_text(&decoder->cursor);
  const ParsedTypeName *name = type_name_parse(type.enum_name, decoder->arena);
  type.element = name ? enum_element(type_name_resolve(name, decoder->module)) : ELEMENT_END;
  return type;
}

static ValueType parameter_type(Module *module, Bytes parameter, const Instantiation *generics, bool in_array) {
  Cursor cursor = cursor_over(parameter);
  Element element = signature_peek(&cursor);
  cursor_u8(&cursor);
  if (element == ELEMENT_VAR) {
    Signature argument = instantiation_argument(generics, cursor_compressed(&cursor));
    return parameter_type(module, argument.bytes, NULL, in_array);
  }
  if (element == ELEMENT_SZARRAY && !in_array) return parameter_type(module, cursor_rest(&cursor), generics, true);
  uint8_t tag = element == ELEMENT_CLASS    ? ELEMENT_SYSTEM_TYPE
                : element == ELEMENT_OBJECT ? ELEMENT_BOXED
                                            : (uint8_t)resolve_element(module, parameter);
  return (ValueType){.element = tag, .is_array = in_array};
}

static void read_number(Cursor *cursor, AttributeValue *value) {
  uint32_t size = element_size(value->element);
  Bytes bytes = cursor_bytes(cursor, size ? size : SIZE_MAX);
  if (!bytes.data) return;
  memcpy(&value->integer, bytes.data, bytes.size);
  float single;
  switch (value->element) {
  case ELEMENT_I1: value->integer = (int64_t)(value->integer ^ 0x80) - 0x80; break;
  case ELEMENT_I2: value->integer = (int16_t)value->integer; break;
  case ELEMENT_I4: value->integer = (int32_t)value->integer; break;
  case ELEMENT_R4: value->real = *(float *)memcpy(&single, bytes.data, sizeof single); break;
  case ELEMENT_R8: memcpy(&value->real, bytes.data, sizeof value->real); break;
  default: break;
  }
}

static AttributeValue read_value(Decoder *decoder, ValueType type, uint32_t depth);

static AttributeValue read_array(Decoder *decoder, ValueType type, uint32_t depth) {
  uint32_t count = cursor_u32(&decoder->cursor);
  AttributeValue array = {.element = ELEMENT_SZARRAY, .is_null = count == UINT32_MAX, .enum_name = type.enum_name};
  if (array.is_null || (count > cursor_left(&decoder->cursor) && !cursor_fail(&decoder->cursor))) return array;
  AttributeValue *items = ARENA_UNSET(decoder->arena, AttributeValue, count);
  for (uint32_t i = 0; i < count; i++) items[i] = read_value(decoder, (ValueType){.element = type.element}, depth);
  array.count = count;
  array.items = items;
  return array;
}

static AttributeValue read_value(Decoder *decoder, ValueType type, uint32_t depth) {
  if (type.is_array) return read_array(decoder, type, depth);
  if (type.element == ELEMENT_BOXED && depth < BOXING_LIMIT)
    return read_value(decoder, read_tagged_type(decoder), depth + 1);
  AttributeValue value = {.element = type.element, .enum_name = type.enum_name};
  if (type.element == ELEMENT_STRING || type.element == ELEMENT_SYSTEM_TYPE) {
    value.text = read_text(&decoder->cursor);
    value.is_null = !value.text.data;
  } else {
    read_number(&decoder->cursor, &value);
  }
  return value;
}

static AttributeValue read_named(Decoder *decoder) {
  uint8_t kind = cursor_u8(&decoder->cursor);
  if (kind != NAMED_FIELD && kind != NAMED_PROPERTY) cursor_fail(&decoder->cursor);
  ValueType type = read_tagged_type(decoder);
  Bytes name = cursor_blob(&decoder->cursor);
  AttributeValue value = read_value(decoder, type, 0);
  value.name = name;
  value.is_field = kind == NAMED_FIELD;
  return value;
}

bool attribute_decode_blob(Module *module, Token constructor, Bytes blob, Arena *arena, AttributeArguments *arguments) {
  COUNT_CALL(module->counters, attribute_decode);
  Cursor signature = cursor_over(signature_of(module, constructor));
  uint32_t fixed = signature_method_header(&signature).parameter_count;
  signature_type(&signature);
  *arguments = (AttributeArguments){0};
  if (blob.data && blob.size == 0) return fixed == 0;
  Decoder decoder = {module, cursor_over(blob), arena};
  if (cursor_u16(&decoder.cursor) != PROLOG) return false;
  Instantiation generics = instantiation_of(module, member_parent(module, constructor), NULL);
  AttributeValue *values = ARENA_UNSET(arena, AttributeValue, fixed);
  for (uint32_t i = 0; i < fixed; i++)
    values[i] = read_value(&decoder, parameter_type(module, signature_type(&signature), &generics, false), 0);
  uint32_t named = cursor_u16(&decoder.cursor);
  if (named > cursor_left(&decoder.cursor)) return false;
  if (named) values = memcpy(ARENA_UNSET(arena, AttributeValue, fixed + named), values, fixed * sizeof *values);
  for (uint32_t i = 0; i < named; i++) values[fixed + i] = read_named(&decoder);
  if (decoder.cursor.failed) return false;
  *arguments = (AttributeArguments){fixed, fixed + named, values};
  return true;
}

bool attribute_decode(Module *module, Token attribute, Arena *arena, AttributeArguments *arguments) {
  return attribute_decode_blob(module, module_token(module, ATTRIBUTE_CONSTRUCTOR, attribute),
                               module_blob(module, ATTRIBUTE_VALUE, attribute), arena, arguments);
}

const AttributeValue *attribute_named(const AttributeArguments *arguments, const char *name) {
  for (uint32_t i = arguments->fixed_count; i < arguments->count; i++)
    if (bytes_are(arguments->values[i].name, name)) return &arguments->values[i];
  return NULL;
}
