// From a module's tokens and signatures to a profile's identities. A reference that resolves in the module's program is
// named after its definition, past any facade; one that does not keeps the name it has. What is malformed gives 0.
#pragma once

#include "identity/decode.h"
#include "profile/profile.h"

// One module's way into one profile; it remembers each token's answer. Start it as {profile, module}.
typedef struct {
  Profile *profile;
  Module *module;
  Map known;
  Id *by_row[TABLE_COUNT]; // in its place, after interner_expect_all
  SignatureReader signatures;
  Id mvid;
  bool leaves_names; // the caller gives each new origin its name
} Interner;

// A TypeDef, TypeRef or TypeSpec.
Id intern_type(Interner *interner, Token type);
// A MethodDef, a MethodSpec, or a MemberRef to a method.
Id intern_method(Interner *interner, Token method);
Id intern_signature(Interner *interner, Bytes signature);
// For a caller that will ask about most of the module's references. It interns every MemberRef at once.
void interner_expect_all(Interner *interner);
void interner_free(Interner *interner);

// The same for one item. Build other types from these with id_instance, id_wrapped, id_primitive and id_canon.
Id profile_intern_type(Profile *profile, Item type);
// A MethodDef with the arguments of its type and its own; either list may be empty. With both empty, any method token.
Id profile_intern_method(Profile *profile, Item method, IdList type_arguments, IdList method_arguments);
