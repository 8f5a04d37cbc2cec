// Type names as reflection writes them, in attribute blobs and for Type.GetType:
//   Ns.Outer`1+Inner[[Argument, Assembly]][], Assembly, Version=1.0.0.0
// A parsed name lives in the caller's arena and views the caller's text.
#pragma once

#include "metadata/lookup.h"

typedef struct TypeNamePart {
  TypeName name;
  const struct TypeNamePart *nested;
} TypeNamePart;

typedef struct ParsedTypeName {
  TypeNamePart outermost;
  const struct ParsedTypeName *arguments, *next; // the first generic argument, and this one's sibling
  bool is_array, is_pointer;                     // a pointer or a byref
  Bytes assembly;                                // the simple name; null when the text gives none
  Bytes qualifier;                               // all of the text that names the assembly
} ParsedTypeName;

// Null when the text is no type name.
const ParsedTypeName *type_name_parse(Bytes text, Arena *arena);
// Where the search starts: the named assembly; else `context` if it has the type; else the core library.
Module *type_name_scope(const ParsedTypeName *name, Module *context);
// The definition, without generic arguments, array ranks and pointers.
Item type_name_resolve(const ParsedTypeName *name, Module *context);
Item type_name_resolve_in(const ParsedTypeName *name, Module *scope);
