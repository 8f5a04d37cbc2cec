// The code that a C# compiler generates for lambdas, local functions, iterators and async methods, and the user's
// method that each piece came from. A GeneratedCode owns its tables until generated_free, and never changes.
#pragma once

#include "il/body.h"
#include "metadata/program.h"

bool generated_is_state_machine(const Module *module, Token type);
// A state machine, or a class that holds lambdas and what they capture.
bool generated_is_type(const Module *module, Token type);
// A lambda, a local function, or any member of a state machine.
bool generated_is_member(Item member);
// The Field row, when a Field or MemberRef token names a local that was moved into a generated type; else 0.
Token generated_hoisted_field(Module *module, Token field);
// The nearest type around a member or generated type that the user wrote.
Token generated_user_type(Item item);

// For one type of the user's, by the token of a generated method or type.
typedef struct {
  Map creators; // the first method that refers to it
  Map users;    // the user's method that leads to it
  Map next;     // from a user's method, a chain through all the generated methods that it leads to
} GeneratedCode;

GeneratedCode generated_read(Item user_type, Arena *scratch);
// The same for other bodies than the module's.
typedef bool BodySource(const ModulePlan *plan, Token method, Arena *arena, IlBody *body, Error *error);
GeneratedCode generated_read_from(const ModulePlan *plan, BodySource *source, Token user_type, Arena *scratch);
void generated_free(GeneratedCode *code);
