#include "host/temporary.h"

#include "bindings/class.h"
#include "host/platform.h"
#include "os/system.h"

#include <errno.h>
#include <pthread.h>

#define TEMPORARY_CLASS "pgolua.temporary"

typedef struct Temporary {
  struct Temporary *older;
  bool is_listed;
  Folder folder;
} Temporary;

// Changed only with endings held.
static Temporary *newest;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

void temporary_remove_all(void) {
  for (Temporary *listed = newest; listed; listed = listed->older) folder_remove(&listed->folder);
}

void temporary_forget_all(void) {
  for (; newest; newest = newest->older) newest->is_listed = false;
}

static int push_folder(lua_State *L, size_t longest_name, bool (*make)(Folder *, const char *, const char *)) {
  const char *parent = check_text(L, 1), *name = check_text(L, 2);
  luaL_argcheck(L, system_file_name(name) == name, 2, "a name was expected, not a path");
  Temporary *made = class_new(L, TEMPORARY_CLASS, sizeof *made, 0);
  endings_hold();
  errno = ENAMETOOLONG;
  made->is_listed = strlen(name) <= longest_name && make(&made->folder, parent, name);
  int failure = errno;
  if (made->is_listed) {
    pthread_mutex_lock(&list_lock);
    made->older = newest;
    newest = made;
    pthread_mutex_unlock(&list_lock);
  }
  endings_release();
  errno = failure;
  return made->is_listed ? 1 : luaL_fileresult(L, 0, NULL);
}

static int temporary_folder(lua_State *L) {
  luaL_argcheck(L, *check_text(L, 2), 2, "the prefix is empty");
  return push_folder(L, FOLDER_NAME_LIMIT - FOLDER_RANDOM_DIGITS, folder_make_locked);
}

static int provisional_folder(lua_State *L) { return push_folder(L, FOLDER_NAME_LIMIT, folder_make_provisional); }

static int end_folder(lua_State *L, bool removes) {
  Temporary *listed = luaL_checkudata(L, 1, TEMPORARY_CLASS);
  if (!listed->is_listed) return 0;
  endings_hold();
  if (removes) folder_remove(&listed->folder);
  pthread_mutex_lock(&list_lock);
  Temporary **link = &newest;
  while (*link != listed) link = &(*link)->older;
  *link = listed->older;
  pthread_mutex_unlock(&list_lock);
  listed->is_listed = false;
  folder_close(&listed->folder);
  endings_release();
  return 0;
}

static int close_folder(lua_State *L) { return end_folder(L, true); }
static int keep_folder(lua_State *L) { return end_folder(L, false); }

static int get_name(lua_State *L) {
  return push_text(L, ((Temporary *)luaL_checkudata(L, 1, TEMPORARY_CLASS))->folder.name);
}

static int uninterrupted(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  endings_hold();
  int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
  endings_release();
  return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

void bind_temporary(lua_State *L) {
  static const luaL_Reg functions[] = {{"temporary_folder", temporary_folder},
                                       {"provisional_folder", provisional_folder},
                                       {"uninterrupted", uninterrupted},
                                       {NULL, NULL}};
  static const luaL_Reg getters[] = {{"name", get_name}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"close", close_folder}, {"keep", keep_folder},    {"__close", close_folder},
                                     {"__gc", close_folder},  {"__tostring", get_name}, {NULL, NULL}};
  class_extend(L, TEMPORARY_CLASS, getters, methods);
  luaL_setfuncs(L, functions, 0);
}
