// XML, through Expat.
#include "bindings/core.h"

#include "base/buffer.h"
#include "bindings/class.h"

#include <expat.h>

// No Lua error may pass through Expat, so events wait in a buffer. Each is a letter, and then words that end in a zero.
// An element's line and column follow its tag.
enum { OPENS = '<', HAS = '=', CLOSES = '>', SAYS = '"' };

// Past any caller's own limit. Each open element takes far more memory than its few bytes of text.
enum { DEPTH_LIMIT = 1024 };

typedef struct {
  Buffer events;
  uint32_t depth;
  size_t text_end; // of the last text among the events
} Reading;

static Reading *reading_of(XML_Parser parser) { return XML_GetUserData(parser); }
static Buffer *events_of(XML_Parser parser) { return &reading_of(parser)->events; }

static void append_word(Buffer *events, const char *word) {
  buffer_append(events, (Bytes){(const uint8_t *)word, strlen(word) + 1});
}

static void on_start(void *parser, const char *tag, const char **attributes) {
  Buffer *events = events_of(parser);
  buffer_u8(events, OPENS);
  append_word(events, tag);
  buffer_u32(events, (uint32_t)XML_GetCurrentLineNumber(parser));
  buffer_u32(events, (uint32_t)XML_GetCurrentColumnNumber(parser) + 1);
  for (; *attributes; attributes += 2) {
    buffer_u8(events, HAS);
    append_word(events, attributes[0]);
    append_word(events, attributes[1]);
  }
  if (++reading_of(parser)->depth > DEPTH_LIMIT) XML_StopParser(parser, false);
}

static void on_end(void *parser, const char *tag) {
  (void)tag;
  reading_of(parser)->depth--;
  buffer_u8(events_of(parser), CLOSES);
}

// Expat gives a text in pieces, one for each entity, and there may be millions. They become one event.
static void on_text(void *parser, const char *text, int size) {
  Reading *reading = reading_of(parser);
  Buffer *events = &reading->events;
  if (events->size && events->size == reading->text_end)
    events->size--;
  else
    buffer_u8(events, SAYS);
  buffer_append(events, (Bytes){(const uint8_t *)text, (size_t)size});
  buffer_u8(events, 0);
  reading->text_end = events->size;
}

static const char *take_word(const char **at) {
  const char *word = *at;
  *at += strlen(word) + 1;
  return word;
}

static uint32_t take_number(const char **at) {
  *at += sizeof(uint32_t);
  return load_u32((const uint8_t *)*at - sizeof(uint32_t));
}

static void push_element(lua_State *L, const char **at) {
  lua_createtable(L, 0, 5);
  set_text(L, "tag", take_word(at));
  set_integer(L, "line", take_number(at));
  set_integer(L, "column", take_number(at));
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
  Reading reading = {0};
  XML_SetUserData(parser, &reading);
  XML_UseParserAsHandlerArg(parser);
  XML_SetElementHandler(parser, on_start, on_end);
  XML_SetCharacterDataHandler(parser, with_text ? on_text : NULL);
  const char *problem = XML_Parse(parser, text, (int)size, true) ? NULL : XML_ErrorString(XML_GetErrorCode(parser));
  if (XML_GetErrorCode(parser) == XML_ERROR_ABORTED) problem = "elements nest too deep";
  lua_Integer line = (lua_Integer)XML_GetCurrentLineNumber(parser);
  XML_ParserFree(parser);
  const char *held = lua_pushlstring(L, buffer_text(&reading.events), reading.events.size);
  buffer_free(&reading.events);
  push_events(L, held);
  return 1 + (problem ? push_text(L, problem) + push_integer(L, line) : 0);
}

void bind_xml(lua_State *L) {
  lua_pushcfunction(L, read_xml);
  set_field(L, "read_xml");
}
