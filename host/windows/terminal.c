// Progress goes in the console's title, where no output has to erase it.
#include "host/terminal.h"

#include "host/windows/shared.h"

#include <io.h>

enum { TITLE_SIZE = 1024 };

static struct {
  UINT code_page;
  DWORD modes[3]; // by descriptor; zero where there is no console
  wchar_t title[TITLE_SIZE];
  bool allows_progress, has_new_title;
} found;

static HANDLE handle_of(int descriptor) { return uv_get_osfhandle(descriptor); }

static DWORD mode_of(int descriptor) {
  DWORD mode;
  return GetConsoleMode(handle_of(descriptor), &mode) ? mode : 0;
}

bool terminal_is(int descriptor) { return GetConsoleMode(handle_of(descriptor), &(DWORD){0}); }

bool terminal_has_colour(int descriptor) {
  const char *refusal = getenv("NO_COLOR");
  return !(refusal && *refusal) && descriptor && mode_of(descriptor) & ENABLE_VIRTUAL_TERMINAL_PROCESSING;
}

void windows_prepare_console(void) {
  for (int stream = 1; stream <= 2; stream++) found.modes[stream] = mode_of(stream);
  for (int stream = 1; stream <= 2; stream++)
    if (found.modes[stream])
      SetConsoleMode(handle_of(stream), found.modes[stream] | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  found.code_page = found.modes[1] || found.modes[2] ? GetConsoleOutputCP() : 0;
  if (found.code_page) SetConsoleOutputCP(CP_UTF8);
}

void windows_restore_console(void) {
  terminal_end_progress();
  if (found.code_page) SetConsoleOutputCP(found.code_page);
  for (int stream = 1; stream <= 2; stream++)
    if (found.modes[stream]) SetConsoleMode(handle_of(stream), found.modes[stream]);
}

void terminal_allow_progress(void) {
  found.allows_progress = terminal_is(2) && GetConsoleTitleW(found.title, TITLE_SIZE);
}

void terminal_show_progress(const char *activity) {
  if (!found.allows_progress) return;
  char title[TITLE_SIZE];
  snprintf(title, sizeof title, *activity ? "pgolua: %s" : "pgolua%s", activity);
  found.has_new_title = true;
  SetConsoleTitleA(title);
}

void terminal_end_progress(void) {
  found.allows_progress = false;
  if (found.has_new_title) SetConsoleTitleW(found.title);
}
