// The console edits a line and keeps the history itself. It cannot complete names.
#include "host/platform.h"

#include "bindings/class.h"
#include "host/windows/shared.h"

enum { LINE_LIMIT = 8192, END_OF_INPUT = 0x1A };

int line_reader_read(lua_State *L, const char *prompt, int completer) {
  (void)completer;
  fputs(prompt, stdout);
  fflush(stdout);
  wchar_t typed[LINE_LIMIT];
  char line[3 * LINE_LIMIT];
  DWORD count = 0;
  SetLastError(0);
  bool is_read = ReadConsoleW(uv_get_osfhandle(0), typed, LINE_LIMIT, &count, NULL);
  if (!is_read || !count || typed[0] == END_OF_INPUT)
    return push_text(L, NULL) + push_boolean(L, !count && GetLastError() == ERROR_OPERATION_ABORTED);
  while (count && (typed[count - 1] == '\n' || typed[count - 1] == '\r')) count--;
  int size = count ? WideCharToMultiByte(CP_UTF8, 0, typed, (int)count, line, sizeof line, NULL, NULL) : 0;
  return push_bytes(L, (Bytes){(const uint8_t *)line, (size_t)size});
}

void line_reader_remember(lua_State *L, const char *line) { (void)L, (void)line; }
void line_reader_restore_terminal(void) {}
