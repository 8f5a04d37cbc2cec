#include "host/platform.h"

#include "bindings/class.h"

#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

enum { HISTORY_SIZE = 1000 };

// A process has one terminal, and signals' handlers need to reach it.
static struct {
  EditLine *line;
  History *history;
  locale_t utf8; // in force only inside libedit, so that Lua's patterns and sorting never depend on a locale
  struct termios ordinary, editing;
  const char *prompt;
  int completer;
  lua_State *volatile reading;
  bool is_interrupted;
} editor;

void line_reader_restore_terminal(void) {
  if (editor.reading) tcsetattr(STDIN_FILENO, TCSANOW, &editor.ordinary);
}

// The shell has reset the terminal since Ctrl-Z.
static void resume(int number) {
  (void)number;
  if (editor.reading) tcsetattr(STDIN_FILENO, TCSANOW, &editor.editing);
}

static const char *give_prompt(EditLine *line) {
  (void)line;
  return editor.prompt;
}

static unsigned char apply_completion(EditLine *line, const char *addition, const char *choices) {
  if (addition && *addition) return el_insertstr(line, addition) == 0 ? CC_REFRESH : CC_ERROR;
  if (!choices) return CC_REFRESH_BEEP;
  printf("\n%s\n", choices);
  return CC_REDISPLAY;
}

static unsigned char complete(EditLine *line, int key) {
  (void)key;
  lua_State *L = editor.reading;
  const LineInfo *typed = el_line(line);
  int top = lua_gettop(L);
  lua_pushvalue(L, editor.completer);
  lua_pushlstring(L, typed->buffer, (size_t)(typed->cursor - typed->buffer));
  unsigned char outcome =
      lua_pcall(L, 1, 2, 0) == LUA_OK ? apply_completion(line, lua_tostring(L, -2), lua_tostring(L, -1)) : CC_ERROR;
  lua_settop(L, top);
  return outcome;
}

static unsigned char abandon(EditLine *line, int key) {
  (void)line, (void)key;
  editor.is_interrupted = true;
  return CC_EOF;
}

// While a line is typed, Ctrl-C is a key like any other: a signal that came between two reads would be missed.
static void enter_editing(lua_State *L) {
  tcgetattr(STDIN_FILENO, &editor.ordinary);
  editor.editing = editor.ordinary;
  editor.reading = L;
  el_resize(editor.line);
  el_set(editor.line, EL_PREP_TERM, 1);
  tcgetattr(STDIN_FILENO, &editor.editing);
  editor.editing.c_cc[VINTR] = _POSIX_VDISABLE;
  tcsetattr(STDIN_FILENO, TCSANOW, &editor.editing);
}

static void start(lua_State *L) {
  if (editor.line) return;
  editor.utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  locale_t outer = uselocale(editor.utf8);
  editor.history = history_init();
  editor.line = editor.history ? el_init("pgolua", stdin, stdout, stderr) : NULL;
  if (editor.line) {
    history(editor.history, &(HistEvent){0}, H_SETSIZE, HISTORY_SIZE);
    el_set(editor.line, EL_HIST, history, editor.history);
    el_set(editor.line, EL_PROMPT, give_prompt);
    el_set(editor.line, EL_EDITOR, "emacs");
    el_set(editor.line, EL_ADDFN, "complete", "Complete a name", complete);
    el_set(editor.line, EL_ADDFN, "abandon", "Drop the line", abandon);
    el_set(editor.line, EL_BIND, "^C", "abandon", NULL);
    el_set(editor.line, EL_BIND, "^I", "complete", NULL);
    el_set(editor.line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor.line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(editor.line, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_source(editor.line, NULL);
  }
  uselocale(outer);
  if (!editor.line) luaL_error(L, "cannot start the line editor");
  sigaction(SIGCONT, &(struct sigaction){.sa_handler = resume, .sa_flags = SA_RESTART}, NULL);
}

int line_reader_read(lua_State *L, const char *prompt, int completer) {
  luaL_argcheck(L, !editor.reading, 1, "a line is being read already");
  editor.prompt = prompt;
  editor.completer = completer;
  start(L);
  locale_t outer = uselocale(editor.utf8);
  editor.is_interrupted = false;
  enter_editing(L);
  int size;
  const char *text = el_gets(editor.line, &size);
  el_set(editor.line, EL_PREP_TERM, 0);
  editor.reading = NULL;
  uselocale(outer);
  if (!text) return push_text(L, NULL) + push_boolean(L, editor.is_interrupted);
  size_t length = strlen(text);
  lua_pushlstring(L, text, length - (length && text[length - 1] == '\n'));
  return 1;
}

void line_reader_remember(lua_State *L, const char *line) {
  start(L);
  locale_t outer = uselocale(editor.utf8);
  history(editor.history, &(HistEvent){0}, H_ENTER, line);
  uselocale(outer);
}
