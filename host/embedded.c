#include "host/embedded.h"

#include "bindings/class.h"
#include "bindings/core.h"

enum { NAME_LIMIT = 256 };

void embedded_load(lua_State *L, const EmbeddedScript *script) {
  if (luaL_loadbufferx(L, (const char *)script->code, script->size, script->path, "b") != LUA_OK) lua_error(L);
}

static int run_module(lua_State *L) {
  const EmbeddedScript *script = &embedded_scripts[lua_tointeger(L, lua_upvalueindex(1))];
  embedded_load(L, script);
  lua_pushstring(L, script->module);
  lua_call(L, 1, 1);
  return 1;
}

void embedded_preload(lua_State *L) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(L, luaopen_pgolua_core);
  set_field(L, "pgolua.core");
  for (lua_Integer i = 0; embedded_scripts[i].path; i++) {
    if (!embedded_scripts[i].module) continue;
    lua_pushinteger(L, i);
    lua_pushcclosure(L, run_module, 1);
    set_field(L, embedded_scripts[i].module);
  }
  lua_pop(L, 1);
}

int embedded_require(lua_State *L) {
  const char *name = check_text(L, 1);
  embedded_preload(L);
  lua_getfield(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_getfield(L, -1, name);
  lua_call(L, 0, 1);
  return 1;
}

const EmbeddedScript *embedded_named(const char *typed) {
  char spelled[NAME_LIMIT], *name = spelled;
  if (snprintf(spelled, sizeof spelled, "%s", typed) >= NAME_LIMIT) return NULL;
  for (char *slash; (slash = strchr(spelled, '\\')) != NULL;) *slash = '/';
  if (strncmp(name, "./", 2) == 0) name += 2;
  size_t size = strlen(name);
  for (const EmbeddedScript *script = embedded_scripts; script->path; script++) {
    if (script->module) continue;
    const char *file = strrchr(script->path, '/') + 1;
    bool named = strncmp(file, name, size) == 0 && (!file[size] || strcmp(file + size, ".lua") == 0);
    if (named || strcmp(script->path, name) == 0) return script;
  }
  return NULL;
}

// A file that is no command, such as a stock policy, answers to its path alone.
static int load_stock(lua_State *L) {
  const char *name = check_text(L, 1);
  const EmbeddedScript *script = embedded_named(name);
  for (const EmbeddedScript *other = embedded_scripts; !script && other->path; other++)
    if (strcmp(other->path, name) == 0) script = other;
  if (!script) return push_text(L, NULL);
  embedded_load(L, script);
  return 1;
}

static int list_stock(lua_State *L) {
  const char *folder = check_text(L, 1);
  lua_newtable(L);
  for (const EmbeddedScript *script = embedded_scripts; script->path; script++) {
    if (strncmp(script->path, folder, strlen(folder)) != 0) continue;
    push_text(L, script->path);
    list_append(L);
  }
  return 1;
}

void bind_embedded(lua_State *L) {
  lua_pushcfunction(L, list_stock);
  set_field(L, "stock_files");
  lua_pushcfunction(L, load_stock);
  set_field(L, "stock");
}
