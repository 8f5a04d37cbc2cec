// XML, through Expat.
#include "bindings/core.h"

#include "base/buffer.h"
#include "bindings/class.h"

#include <expat.h>

// No Lua error may pass through Expat, so events wait in a buffer. Each is a letter, and then words that end in a zero.
enum { OPENS = '<', HAS = '=', CLOSES = '>', SAYS = '"' };

static Buffer *events_of(XML_Parser parser) { return XML_GetUserData(parser); }

static void on_start(void *parser, const char *tag, const char **attributes) {
  buffer_format(events_of(parser), "%c%s%c%u%c%u%c", OPENS, tag, 0, (unsigned)XML_GetCurrentLineNumber(parser), 0,
                (unsigned)XML_GetCurrentColumnNumber(parser) + 1, 0);
  for (; *attributes; attributes += 2)
    buffer_format(events_of(parser), "%c%s%c%s%c", HAS, attributes[0], 0, attributes[1], 0);
}

static void on_end(void *parser, const char *tag) {
  (void)tag;
  buffer_u8(events_of(parser), CLOSES);
}

static void on_text(void *parser, const char *text, int size) {
  buffer_format(events_of(parser), "%c%.*s%c", SAYS, size, text, 0);
}

static const char *take_word(const char **at) {
  const char *word = *at;
  *at += strlen(word) + 1;
  return word;
}

static void push_element(lua_State *L, const char **at) {
  lua_createtable(L, 0, 5);
  set_text(L, "tag", take_word(at));
  set_integer(L, "line", strtoll(take_word(at), NULL, 10));
  set_integer(L, "column", strtoll(take_word(at), NULL, 10));
  lua_newtable(L);
  while (**at == HAS) {
    ++*at;
    const char *name = take_word(at);
    set_text(L, name, take_word(at));
  }
  set_field(L, "attributes");
}

static void push_events(lua_State *L, const char *at) {
  lua_newtable(L);
  for (char kind; (kind = *at++) != 0; list_append(L))
    if (kind == OPENS)
      push_element(L, &at);
    else if (kind == SAYS)
      push_text(L, take_word(&at));
    else
      push_boolean(L, false);
}

// core.read_xml(text, {is_utf8, with_text}) gives the events, and then any problem and its line.
static int read_xml(lua_State *L) {
  size_t size;
  const char *text = luaL_checklstring(L, 1, &size);
  luaL_argcheck(L, size <= INT32_MAX, 1, "the text is too long");
  bool with_text = get_boolean(L, 2, "with_text");
  XML_Parser parser = XML_ParserCreate(get_boolean(L, 2, "is_utf8") ? "UTF-8" : NULL);
  if (!parser) return luaL_error(L, "not enough memory");
  Buffer events = {0};
  XML_SetUserData(parser, &events);
  XML_UseParserAsHandlerArg(parser);
  XML_SetElementHandler(parser, on_start, on_end);
  XML_SetCharacterDataHandler(parser, with_text ? on_text : NULL);
  const char *problem = XML_Parse(parser, text, (int)size, true) ? NULL : XML_ErrorString(XML_GetErrorCode(parser));
  lua_Integer line = (lua_Integer)XML_GetCurrentLineNumber(parser);
  XML_ParserFree(parser);
  const char *held = lua_pushlstring(L, buffer_text(&events), events.size);
  buffer_free(&events);
  push_events(L, held);
  return 1 + (problem ? push_text(L, problem) + push_integer(L, line) : 0);
}

void bind_xml(lua_State *L) {
  lua_pushcfunction(L, read_xml);
  set_field(L, "read_xml");
}
