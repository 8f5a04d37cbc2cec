#include "bindings/signature.h"

#include "bindings/core.h"
#include "metadata/names.h"
#include "metadata/resolve.h"

#define SIGNATURE_CLASS "pgolua.signature"

typedef struct {
  ItemHandle context;
  size_t size;
  uint8_t bytes[];
} SignatureHandle;

// A checked handle, with a cursor just after its element.
typedef struct {
  ItemHandle context;
  Module *module;
  Bytes bytes;
  Element element;
  Cursor rest;
} Reading;

int signature_push(lua_State *L, ItemHandle context, Bytes type) {
  SignatureHandle *handle = class_new(L, SIGNATURE_CLASS, sizeof *handle + type.size, 1);
  handle->context = context;
  handle->size = type.size;
  if (type.size) memcpy(handle->bytes, type.data, type.size);
  program_push(L, context.program);
  lua_setiuservalue(L, -2, 1);
  return 1;
}

int signature_push_token(lua_State *L, ItemHandle context, Token type) {
  if (!type) return push_text(L, NULL);
  if (token_table(type) == TABLE_TYPESPEC)
    return signature_push(L, context, module_blob(context.item.module, TYPESPEC_SIGNATURE, type));
  uint8_t bytes[1 + sizeof(Token)];
  Buffer *encoded = program_text(context.program);
  buffer_u8(encoded, type_is_value_type(resolve_type(context.item.module, type)) ? ELEMENT_VALUETYPE : ELEMENT_CLASS);
  signature_write_token(encoded, type);
  return signature_push(L, context, (Bytes){memcpy(bytes, encoded->data, encoded->size), encoded->size});
}

int signature_push_result(lua_State *L, ItemHandle member) {
  return signature_push(L, member, signature_result(signature_of(member.item.module, member.item.token)));
}

int signature_push_parameters(lua_State *L, ItemHandle member) {
  Cursor cursor = cursor_over(signature_of(member.item.module, member.item.token));
  uint32_t count = signature_method_header(&cursor).parameter_count;
  signature_type(&cursor);
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count && !cursor.failed; i++) {
    lua_createtable(L, 0, 3);
    signature_push(L, member, signature_type(&cursor));
    set_field(L, "type");
    list_append(L);
  }
  return 1;
}

int signature_push_list(lua_State *L, ItemHandle context, Cursor *cursor, uint32_t count) {
  lua_newtable(L);
  for (uint32_t i = 0; i < count && !cursor->failed; i++) {
    signature_push(L, context, signature_type(cursor));
    list_append(L);
  }
  return 1;
}

static Reading read_at(lua_State *L, int index) {
  SignatureHandle *handle = luaL_checkudata(L, index, SIGNATURE_CLASS);
  if (handle->context.program->owner.closed) luaL_error(L, "attempt to use a closed program");
  Reading type = {.context = handle->context, .module = handle->context.item.module};
  type.bytes = (Bytes){handle->bytes, handle->size};
  type.rest = cursor_over(type.bytes);
  type.element = signature_peek(&type.rest);
  cursor_u8(&type.rest);
  return type;
}

static const char *kind_of(Element element) {
  switch (element) {
  case ELEMENT_CLASS: return "class";
  case ELEMENT_VALUETYPE: return "struct";
  case ELEMENT_GENERICINST: return "instance";
  case ELEMENT_SZARRAY:
  case ELEMENT_ARRAY: return "array";
  case ELEMENT_PTR: return "pointer";
  case ELEMENT_BYREF: return "byref";
  case ELEMENT_VAR:
  case ELEMENT_MVAR: return "parameter";
  case ELEMENT_FNPTR: return "function";
  default: return element_type_name(element) ? "primitive" : "malformed";
  }
}

static int get_kind(lua_State *L) { return push_text(L, kind_of(read_at(L, 1).element)); }

static int get_storage(lua_State *L) {
  Reading type = read_at(L, 1);
  Element element = resolve_element(type.module, type.bytes);
  return push_text(L, names_keyword(element) ? names_keyword(element) : kind_of(element));
}

static int get_name(lua_State *L) {
  Reading type = read_at(L, 1);
  names_type(program_text(type.context.program), type.context.item, type.bytes);
  return program_push_text(L, type.context.program);
}

static int get_full_name(lua_State *L) {
  Reading type = read_at(L, 1);
  Buffer *text = program_text(type.context.program);
  if (type.element == ELEMENT_VAR || type.element == ELEMENT_MVAR)
    return push_text(L, names_generic_parameter(type.context.item, type.element, cursor_compressed(&type.rest)));
  if (element_type_name(type.element))
    buffer_format(text, "System.%s", element_type_name(type.element));
  else
    names_full(text, type.module, signature_head(type.bytes));
  return text->size ? program_push_text(L, type.context.program) : push_text(L, NULL);
}

static int get_definition(lua_State *L) {
  Reading type = read_at(L, 1);
  return item_push(L, type.context.program, resolve_signature_type(type.module, type.bytes));
}

static int get_element(lua_State *L) {
  Reading type = read_at(L, 1);
  bool wraps = type.element == ELEMENT_SZARRAY || type.element == ELEMENT_ARRAY || type.element == ELEMENT_PTR ||
               type.element == ELEMENT_BYREF;
  return wraps ? signature_push(L, type.context, signature_type(&type.rest)) : push_text(L, NULL);
}

static int get_rank(lua_State *L) {
  Reading type = read_at(L, 1);
  if (type.element != ELEMENT_ARRAY) return push_text(L, NULL);
  signature_type(&type.rest);
  return push_integer(L, cursor_compressed(&type.rest));
}

static int get_arguments(lua_State *L) {
  Reading type = read_at(L, 1);
  uint32_t count = 0;
  if (type.element == ELEMENT_FNPTR) count = signature_method_header(&type.rest).parameter_count + 1;
  if (type.element == ELEMENT_GENERICINST) {
    signature_type(&type.rest);
    count = cursor_compressed(&type.rest);
  }
  return signature_push_list(L, type.context, &type.rest, count);
}

static int get_position(lua_State *L) {
  Reading type = read_at(L, 1);
  if (type.element != ELEMENT_VAR && type.element != ELEMENT_MVAR) return push_text(L, NULL);
  return push_integer(L, (lua_Integer)cursor_compressed(&type.rest) + 1);
}

static int get_owner(lua_State *L) {
  Reading type = read_at(L, 1);
  Item user = type.context.item;
  if (type.element == ELEMENT_VAR && token_table(user.token) != TABLE_TYPEDEF) user = item_owner(user);
  return item_push(L, type.context.program,
                   type.element == ELEMENT_VAR || type.element == ELEMENT_MVAR ? user : (Item){0});
}

static int get_modifiers(lua_State *L) {
  Reading type = read_at(L, 1);
  Cursor cursor = cursor_over(type.bytes);
  lua_newtable(L);
  while (cursor_peek(&cursor) == ELEMENT_CMOD_REQD || cursor_peek(&cursor) == ELEMENT_CMOD_OPT) {
    lua_createtable(L, 0, 2);
    set_boolean(L, "required", cursor_u8(&cursor) == ELEMENT_CMOD_REQD);
    names_full(program_text(type.context.program), type.module, signature_token(&cursor));
    program_push_text(L, type.context.program);
    set_field(L, "full_name");
    list_append(L);
  }
  return 1;
}

static int equal(lua_State *L) {
  if (!luaL_testudata(L, 1, SIGNATURE_CLASS) || !luaL_testudata(L, 2, SIGNATURE_CLASS)) return push_boolean(L, false);
  Reading left = read_at(L, 1), right = read_at(L, 2);
  return push_boolean(L, left.context.program == right.context.program &&
                             types_equal((Signature){left.module, left.bytes, NULL},
                                         (Signature){right.module, right.bytes, NULL}, COMPARE_DEFINITIONS));
}

void bind_signature(lua_State *L) {
  static const luaL_Reg getters[] = {
      {"kind", get_kind},           {"storage", get_storage},       {"name", get_name},
      {"full_name", get_full_name}, {"definition", get_definition}, {"element", get_element},
      {"rank", get_rank},           {"arguments", get_arguments},   {"position", get_position},
      {"owner", get_owner},         {"modifiers", get_modifiers},   {NULL, NULL},
  };
  static const luaL_Reg methods[] = {{"__tostring", get_name}, {"__eq", equal}, {NULL, NULL}};
  class_extend(L, SIGNATURE_CLASS, getters, methods);
}
