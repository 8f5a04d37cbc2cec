// Bytes into text, and text into addresses, where Lua's own library is lacking or too slow.
#include "bindings/core.h"

#include "bindings/class.h"
#include "os/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

// Gives nil for bytes that are not UTF-16. The byte-order mark decides the order, and goes.
static int from_utf16(lua_State *L) {
  size_t size;
  const uint8_t *given = (const uint8_t *)luaL_checklstring(L, 1, &size);
  uint8_t *room = lua_newuserdatauv(L, size / 2 * 3 + size, 0), *units = room + size / 2 * 3;
  bool is_big_endian = size >= 2 && given[0] == 0xFE && given[1] == 0xFF;
  for (size_t i = 0; i < size; i++) units[i] = given[is_big_endian && (i ^ 1) < size ? i ^ 1 : i];
  Buffer text = {0};
  bool is_whole = text_to_utf8(bytes_from((Bytes){units, size}, size >= 2 && load_u16(units) == 0xFEFF ? 2 : 0), &text);
  size = text.size;
  if (size) memcpy(room, text.data, size);
  buffer_free(&text);
  return is_whole ? push_bytes(L, (Bytes){room, size}) : push_text(L, NULL);
}

static int printable(lua_State *L) {
  size_t size;
  const char *text = luaL_checklstring(L, 1, &size);
  push_printable(L, (Bytes){(const uint8_t *)text, size}, lua_toboolean(L, 2));
  return 1;
}

static bool ends_address(unsigned char letter) { return isspace(letter) || letter == ','; }

static int parse_addresses(lua_State *L) {
  size_t size;
  const char *start = luaL_checklstring(L, 1, &size), *end = start + size;
  lua_newtable(L);
  lua_Integer count = 0;
  for (const char *at = start; at < end; at++) {
    if (ends_address(*at)) continue;
    char *after;
    errno = 0;
    uint64_t address = strtoull(at, &after, 16);
    if (!isxdigit((unsigned char)*at) || errno || (after < end && !ends_address(*after)))
      return 1 + push_integer(L, at - start + 1);
    push_integer(L, (lua_Integer)address);
    lua_rawseti(L, -2, ++count);
    at = after;
  }
  return 1;
}

void bind_text(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"from_utf16", from_utf16}, {"printable", printable}, {"parse_addresses", parse_addresses}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
