#include "host/line_editor.h"

#include "bindings/class.h"
#include "host/signals.h"

#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

enum { HISTORY_SIZE = 1000, PROMPT_ARGUMENT = 1, COMPLETER_ARGUMENT = 2 };

// A process has one terminal, and signals' handlers need to reach it.
static struct {
  EditLine *line;
  History *history;
  locale_t utf8; // in force only inside libedit, so that Lua's patterns and sorting never depend on a locale
  struct termios ordinary, editing;
  const char *prompt;
  lua_State *volatile reading, *volatile running;
  volatile sig_atomic_t is_interrupted;
} editor;

static void raise_interruption(lua_State *L, lua_Debug *where) {
  (void)where;
  lua_sethook(L, NULL, 0, 0);
  lua_pushliteral(L, "interrupted");
  lua_error(L);
}

static void interrupt(void) {
  editor.is_interrupted = true;
  if (editor.running) lua_sethook(editor.running, raise_interruption, LUA_MASKRET | LUA_MASKCOUNT, 1);
}

static void restore_terminal(void) {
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
  lua_pushvalue(L, COMPLETER_ARGUMENT);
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

static int read_line(lua_State *L) {
  luaL_argcheck(L, !editor.reading, PROMPT_ARGUMENT, "a line is being read already");
  editor.prompt = check_text(L, PROMPT_ARGUMENT);
  luaL_checktype(L, COMPLETER_ARGUMENT, LUA_TFUNCTION);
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

static int remember(lua_State *L) {
  const char *text = check_text(L, 1);
  start(L);
  locale_t outer = uselocale(editor.utf8);
  history(editor.history, &(HistEvent){0}, H_ENTER, text);
  uselocale(outer);
  return 0;
}

static int call(lua_State *L) {
  luaL_checkany(L, 1);
  lua_State *outer = editor.running;
  editor.running = L;
  int status = lua_pcall(L, lua_gettop(L) - 1, 0, 0);
  editor.running = outer;
  if (lua_gethook(L) == raise_interruption) lua_sethook(L, NULL, 0, 0);
  push_boolean(L, status == LUA_OK);
  lua_insert(L, 1);
  return lua_gettop(L);
}

int luaopen_pgolua_line_editor(lua_State *L) {
  static const luaL_Reg functions[] = {{"read", read_line}, {"remember", remember}, {"call", call}, {NULL, NULL}};
  signals_divert(interrupt, restore_terminal);
  lua_newtable(L);
  luaL_setfuncs(L, functions, 0);
  return 1;
}
