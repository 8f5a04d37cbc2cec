// Bytes into text, and text into addresses, where Lua's own library is lacking or too slow.
#include "bindings/core.h"

#include "bindings/class.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

// Gives nil for bytes that are not UTF-16. The byte-order mark decides the order, and goes.
static int from_utf16(lua_State *L) {
  size_t left;
  char *in = (char *)luaL_checklstring(L, 1, &left);
  size_t room = left / 2 * 3;
  luaL_Buffer text;
  char *start = luaL_buffinitsize(L, &text, room), *out = start;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)converter == -1) return luaL_error(L, "this system cannot convert UTF-16");
  bool is_whole = iconv(converter, &in, &left, &out, &room) != SIZE_MAX;
  iconv_close(converter);
  if (!is_whole) return push_text(L, NULL);
  luaL_pushresultsize(&text, (size_t)(out - start));
  return 1;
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
