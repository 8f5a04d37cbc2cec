// Bytes into text, and lines of a bounded length, which Lua's own io lacks.
#include "bindings/core.h"

#include "bindings/class.h"

#include <iconv.h>
#include <stdio.h>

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

static FILE *check_file(lua_State *L) {
  luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
  luaL_argcheck(L, stream->closef, 1, "the file is closed");
  return stream->f;
}

static int read_line(lua_State *L) {
  lua_Integer left = luaL_checkinteger(L, 2);
  luaL_Buffer line;
  luaL_buffinit(L, &line);
  int byte = 0;
  while (left > 0 && byte != '\n' && byte != EOF) {
    char *start = luaL_prepbuffer(&line), *at = start;
    FILE *file = check_file(L); // growing the buffer may run a finalizer that closes it
    for (; left > 0 && at < start + LUAL_BUFFERSIZE && byte != '\n' && (byte = getc_unlocked(file)) != EOF; left--)
      *at++ = (char)byte;
    luaL_addsize(&line, (size_t)(at - start));
    if (byte == EOF && ferror(file)) return luaL_fileresult(L, 0, NULL);
  }
  if (!luaL_bufflen(&line)) return push_text(L, NULL);
  if (byte == '\n') luaL_buffsub(&line, 1);
  luaL_pushresult(&line);
  return 1;
}

void bind_text(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"from_utf16", from_utf16}, {"printable", printable}, {"read_line", read_line}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
