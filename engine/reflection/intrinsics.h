// The framework methods whose effect the reflection analysis works out from their operands, and does not take from
// their annotations. Nothing is allocated.
#pragma once

#include "metadata/module.h"

typedef enum {
  INTRINSIC_NONE,
  // These only pass values on, so a body that calls no others needs no scan.
  INTRINSIC_IDENTITY,
  INTRINSIC_TYPE_DELEGATOR,
  INTRINSIC_FROM_HANDLE,
  INTRINSIC_TO_HANDLE,
  INTRINSIC_EMPTY_ARRAY,
  INTRINSIC_ASSEMBLY_OF_TYPE,
  INTRINSIC_OBJECT_GET_TYPE,
  INTRINSIC_BASE_TYPE,
  INTRINSIC_QUALIFIED_NAME,
  INTRINSIC_NULLABLE_UNDERLYING,
  INTRINSIC_HARMLESS, // whatever its annotations say
  // These may need members, or warn.
  INTRINSIC_FIRST_DEMANDING,
  INTRINSIC_GET_TYPE = INTRINSIC_FIRST_DEMANDING,
  INTRINSIC_GET_TYPE_IN_ASSEMBLY,
  INTRINSIC_GET_CONSTRUCTOR,
  INTRINSIC_GET_BY_NAME, // the method's name tells the kind of member
  INTRINSIC_GET_ALL,     // the same
  INTRINSIC_GET_INTERFACE,
  INTRINSIC_GET_INTERFACES,
  INTRINSIC_MAKE_GENERIC_TYPE,
  INTRINSIC_MAKE_GENERIC_METHOD,
  INTRINSIC_RUN_CLASS_CONSTRUCTOR,
  INTRINSIC_CREATE_BY_TYPE,
  INTRINSIC_CREATE_BY_NAME,
  INTRINSIC_CREATE_IN_ASSEMBLY,
  INTRINSIC_EXPRESSION_NEW,
  INTRINSIC_EXPRESSION_CALL,
  INTRINSIC_EXPRESSION_MEMBER,
  INTRINSIC_EXPRESSION_ACCESSOR,
  INTRINSIC_EXTERNAL_TYPE_MAP,
  INTRINSIC_PROXY_TYPE_MAP,
  INTRINSIC_UNWARNED, // its annotations are obeyed where the type is known, and never draw a warning
} Intrinsic;

// A letter for each parameter: B bool, F BindingFlags, H a runtime handle, I int, M MethodInfo, S string, T Type, and
// `-` for any other type. A method with more parameters than fit has only its first ones here.
typedef struct {
  char letters[12];
} Shape;

Shape intrinsic_shape(Item method);
// Whether a core library is that of .NET 11 or later. Warnings are those of the ILLink that comes with it.
bool intrinsics_are_of_net_11(const Module *core);
// Calls `found` on each intrinsic that a module defines.
void intrinsics_find(Module *module, void (*found)(void *context, Token method, Intrinsic intrinsic), void *context);
