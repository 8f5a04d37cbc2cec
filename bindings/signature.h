// A type as a signature uses it: `int[]`, `List<T>`. The handle holds a copy of the bytes and keeps the program alive.
// `context` is the item whose module and generic parameters give those bytes their meaning.
#pragma once

#include "bindings/item.h"
#include "metadata/signature.h"

int signature_push(lua_State *L, ItemHandle context, Bytes type);
// For a TypeDef, TypeRef or TypeSpec; nil for 0.
int signature_push_token(lua_State *L, ItemHandle context, Token type);
// A field's or property's type, or a method's return type.
int signature_push_result(lua_State *L, ItemHandle member);
// A list of {type = ...} for a method or a property.
int signature_push_parameters(lua_State *L, ItemHandle member);
// A list of the next `count` types.
int signature_push_list(lua_State *L, ItemHandle context, Cursor *cursor, uint32_t count);
