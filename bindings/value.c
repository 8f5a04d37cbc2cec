#include "bindings/value.h"

#include "bindings/core.h"
#include "os/text.h"

#define NULL_CLASS "pgolua.null"
#define NULL_VALUE "pgolua.null value"

int value_push_null(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, NULL_VALUE);
  return 1;
}

bool value_is_null(lua_State *L, int index) { return luaL_testudata(L, index, NULL_CLASS) != NULL; }

int value_push_integer(lua_State *L, ProgramHandle *program, int64_t integer, Element element) {
  uint16_t unit = (uint16_t)integer;
  switch (element) {
  case ELEMENT_BOOLEAN: return push_boolean(L, (uint8_t)integer != 0);
  case ELEMENT_CHAR: return program_push_utf16(L, program, (Bytes){(const uint8_t *)&unit, sizeof unit});
  case ELEMENT_I1: return push_integer(L, ((integer & UINT8_MAX) ^ 0x80) - 0x80);
  case ELEMENT_U1: return push_integer(L, (uint8_t)integer);
  case ELEMENT_I2: return push_integer(L, (int16_t)integer);
  case ELEMENT_U2: return push_integer(L, unit);
  case ELEMENT_I4: return push_integer(L, (int32_t)integer);
  case ELEMENT_U4: return push_integer(L, (uint32_t)integer);
  default: return push_integer(L, integer);
  }
}

int value_push(lua_State *L, ProgramHandle *program, const Constant *constant, Element element) {
  switch (constant->kind) {
  case CONSTANT_I4:
  case CONSTANT_TAG:
  case CONSTANT_I8: return value_push_integer(L, program, constant->integer, element);
  case CONSTANT_REAL: lua_pushnumber(L, constant->real); return 1;
  case CONSTANT_NULL: return value_push_null(L);
  case CONSTANT_STRING: return program_push_utf16(L, program, constant->text);
  default: return push_text(L, NULL);
  }
}

int value_push_stored(lua_State *L, ProgramHandle *program, Bytes stored, Element element) {
  if (element == ELEMENT_STRING) return program_push_utf16(L, program, stored);
  if (element == ELEMENT_CLASS) return value_push_null(L);
  if (!stored.size || stored.size != element_size(element)) return push_text(L, NULL);
  union {
    int64_t integer;
    float single;
    double real;
  } number = {0};
  memcpy(&number, stored.data, stored.size);
  if (element != ELEMENT_R4 && element != ELEMENT_R8) return value_push_integer(L, program, number.integer, element);
  lua_pushnumber(L, element == ELEMENT_R4 ? number.single : number.real);
  return 1;
}

static Constant check_string(lua_State *L, int index, ProgramHandle *program) {
  Bytes utf8;
  utf8.data = (const uint8_t *)lua_tolstring(L, index, &utf8.size);
  Buffer *utf16 = program_text(program);
  luaL_argcheck(L, text_to_utf16(utf8, utf16), index, "the string is not UTF-8");
  return (Constant){.kind = CONSTANT_STRING, .text = buffer_view(utf16)};
}

Constant value_check(lua_State *L, int index, ProgramHandle *program, Element element) {
  if (lua_isnoneornil(L, index)) return (Constant){0};
  if (value_is_null(L, index)) return (Constant){.kind = CONSTANT_NULL};
  if (lua_isboolean(L, index)) return constant_i4(lua_toboolean(L, index));
  if (lua_type(L, index) == LUA_TSTRING) return check_string(L, index, program);
  if (element == ELEMENT_R4 || element == ELEMENT_R8)
    return (Constant){.kind = CONSTANT_REAL, .real = luaL_checknumber(L, index)};
  lua_Integer integer = luaL_checkinteger(L, index);
  bool is_wide = element == ELEMENT_I8 || element == ELEMENT_U8;
  return is_wide ? (Constant){.kind = CONSTANT_I8, .integer = integer} : constant_i4(integer);
}

static int describe_null(lua_State *L) { return push_text(L, "null"); }

void bind_value(lua_State *L) {
  static const luaL_Reg methods[] = {{"__tostring", describe_null}, {NULL, NULL}};
  class_extend(L, NULL_CLASS, NULL, methods);
  if (lua_getfield(L, LUA_REGISTRYINDEX, NULL_VALUE) == LUA_TNIL) {
    class_new(L, NULL_CLASS, 1, 0);
    lua_setfield(L, LUA_REGISTRYINDEX, NULL_VALUE);
  }
  lua_pop(L, 1);
  value_push_null(L);
  set_field(L, "null");
}
