// Types and members by the names that XML documentation gives them (ECMA-334 D.4.2), such as
//   M:Ns.Outer`1.Inner.Name``1(System.Int32,``0[])
// Results are tokens of the type's module, appended to the caller's vector.
#pragma once

#include "base/vector.h"
#include "metadata/module.h"

// A whole id, with its prefix. Only the module's own definitions are found.
void documentation_id_find(Module *module, const char *id, Arena *scratch, U32Vector *found);
// A type's name alone, without `T:`, following forwarders.
Item documentation_id_type(Module *module, const char *name, Arena *scratch);
// What follows a type's name. A name without a parameter list stands for every overload.
void documentation_id_members(Item type, const char *signature, U32Vector *found);
