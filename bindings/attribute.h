// Custom attributes as plain tables. Both are Lua methods that give an iterator.
#pragma once

#include <lua.h>

// item:attributes([full name]). A module gives those of its assembly too.
int attributes_of_item(lua_State *L);
// module:attribute_uses(namespace, name)
int attributes_in_module(lua_State *L);
