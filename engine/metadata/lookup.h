// Finding a module's types and members by name. The hash tables are built on first use and belong to the module.
#pragma once

#include "metadata/compare.h"

typedef struct {
  const char *space, *name;
} TypeName;

// Of a TypeDef, TypeRef or ExportedType; empty for any other token.
TypeName module_type_name(const Module *module, Token type);
bool module_type_is(const Module *module, Token type, const char *space, const char *name);
// The TypeDef, TypeRef or ExportedType around a nested one, or 0.
Token module_enclosing(const Module *module, Token type);
// Of a field, method, MemberRef, property or event.
const char *module_member_name(const Module *module, Token member);

// A TypeDef, else an ExportedType, else 0. `enclosing` is 0 for a top-level type.
Token module_find_type(Module *module, Token enclosing, TypeName name);

// The fields or methods of a type that have one name, in the order of their declaration.
typedef struct {
  const Module *module;
  const char *name;
  Rows rows;
  const struct NameTable *names;
  uint32_t hash, slot;
  bool then_by_name;
} MemberSearch;

MemberSearch module_find_member(Module *module, Token type, Table table, const char *name);
// Those of a type's methods that may have a signature, given the type's own arguments: all that do, and few others
// however many overloads there are.
MemberSearch module_find_overloads(Module *module, Token type, const char *name, Signature wanted,
                                   const Instantiation *generics);
Token member_search_next(MemberSearch *search);
// The first of them, or 0.
Token module_first_member(Module *module, Token type, Table table, const char *name);
