// The Lua library and the stock commands, which embed.lua compiles into the program as bytecode.
#pragma once

#include <lua.h>
#include <stdbool.h>

typedef struct {
  const char *path;   // in the project
  const char *module; // the name for `require`; null for a command or a rule set
  bool is_command;
  const unsigned char *code;
  size_t size;
} EmbeddedScript;

// Ends with a null path.
extern const EmbeddedScript embedded_scripts[];

// Lets `require` find the library.
void embedded_preload(lua_State *L);
// What `require` calls in the shared object for any module of the library, whose name is the first argument.
int embedded_require(lua_State *L);
// A command or a rule set, by its path, its file name or its bare name. Null when there is none.
const EmbeddedScript *embedded_named(const char *name);
// Pushes the script's function.
void embedded_load(lua_State *L, const EmbeddedScript *script);
