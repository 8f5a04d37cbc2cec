// Names as people read them, appended to the caller's buffer. A definition's name is a selector for exactly that item:
//   [Assembly]Ns.Outer<T>/Inner::Name<U>(int,T[]):Result#2
// The assembly, the result and the ordinal appear only where the rest is ambiguous. What is malformed prints as `?`.
#pragma once

#include "metadata/signature.h"

// Of a TypeDef, Field, MethodDef, Property or Event.
void names_definition(Buffer *out, Item item);
// The same for a member, and never with its assembly.
void names_member(Buffer *out, Item member);
// The end of that, which tells a field or method from others that print as it does. For most it is empty.
void names_distinction(Buffer *out, Item member);
// A type in a signature. `context` is the type or member whose generic parameters it may use.
void names_type(Buffer *out, Item context, Bytes type);
// A TypeDef or TypeRef as a signature has it, with no arguments.
void names_named_type(Buffer *out, Item context, Token type);
// What an instruction's token refers to, as the module of `context` spells it. Nothing is resolved.
void names_token(Buffer *out, Item context, Token token);
// A TypeDef or TypeRef as metadata has it, unquoted: Ns.Outer`1/Inner
void names_full(Buffer *out, const Module *module, Token type);
// The declared name of an ELEMENT_VAR or ELEMENT_MVAR, or null.
const char *names_generic_parameter(Item context, Element element, uint32_t number);
// C#'s word for a primitive, or null.
const char *names_keyword(Element element);
// A name with its namespace, if any, in quotes where a selector needs them.
void names_dotted(Buffer *out, Bytes space, Bytes name);

// A name such as List`1, split into the length of its stem and its arity.
typedef struct {
  size_t size;
  uint32_t arity;
} Stem;

Stem names_stem(const char *name);
