// From a reference to its definition, across a program's assemblies. What does not resolve is an item with a null
// module. Answers are cached in the referring module; any thread may ask.
#pragma once

#include "metadata/compare.h"
#include "metadata/lookup.h"

enum { INHERITANCE_LIMIT = 1024 };

// The module that an AssemblyRef, ModuleRef or File row names, or null.
Module *resolve_scope(Module *module, Token scope);
// The TypeDef behind a TypeDef, TypeRef or ExportedType, or behind a TypeSpec of a class or generic instance.
Item resolve_type(Module *module, Token type);
// A top-level type by name, following forwarders.
Item resolve_type_name(Module *module, TypeName name);
// A type of the core library, by name.
Item resolve_core_type(Module *module, const char *space, const char *name);
// The definition of a type in a signature: primitives too. Unknown for arrays, pointers and generic parameters.
Item resolve_signature_type(Module *module, Bytes type);
// The Field or MethodDef behind a Field, MethodDef, MemberRef or MethodSpec.
Item resolve_member(Module *module, Token member);
Item resolve_base(Item type);

// The type that a member token names, in the referring module: a TypeDef, TypeRef or TypeSpec.
Token member_parent(const Module *module, Token member);
static inline Item item_owner(Item item) { return (Item){item.module, module_owner(item.module, item.token)}; }

bool type_is_enum(Item type);
bool type_is_value_type(Item type);
// A type's element, with an enum's underlying type in its place. ELEMENT_VALUETYPE is a struct, or unresolved.
// A generic instance gives ELEMENT_CLASS or ELEMENT_VALUETYPE.
Element resolve_element(Module *module, Bytes type);
// ELEMENT_VALUETYPE for what is no enum.
Element enum_element(Item type);
