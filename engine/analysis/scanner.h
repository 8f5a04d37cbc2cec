// The abstract scanner: what each operand of a method's calls, stores and returns may be. Values belong to the
// scanner, which can serve several methods in turn; all else lives in the arena of one run.
#pragma once

#include "analysis/values.h"

typedef enum { SITE_CALL, SITE_STORE, SITE_RETURN } SiteKind;

typedef struct {
  SiteKind kind;
  const IlInstruction *instruction;
  const Possibility *place; // of a store: a field, a parameter, or a result that is a byref
  Value *operands;          // a call's, with `this` first unless it is `newobj`; else the one value, if there is one
  uint32_t count;
} Site;

typedef struct Scanner {
  Values values;
  Plan *plan; // for the strings of folded bodies; may be null

  // The view that trim warnings are defined on: one pass down the method, so that nothing flows back along a loop. An
  // argument always reads as its parameter, a local as anything stored in it further up, and `ldind` as unknown.
  bool is_coarse;
  bool sees_through_byrefs; // an operand that is an address is given as the value behind it
  bool keeps_spellings;     // values tell List<int> from List<string>, and a result's `number` is its call's offset
  // What a call gives, where `result` is all that the scanner knows. It must depend on its arguments alone.
  Value (*call)(struct Scanner *scanner, Item method, const Site *site, Value result);
  void *context;

  // Follows the fields that a compiler made of locals, without regard to order: each holds whatever any run stored.
  bool follows_hoisted;
  bool hoisted_are_final, hoisted_changed;
  Map hoisted; // a Value + 1 by Field token
} Scanner;

// `sites` are in the order of the code, and leave out what is never reached.
typedef struct {
  const Site *const *sites;
  uint32_t count;
  bool may_have_missed; // the coarse view passed over a store that the exact one follows
  const char *failure;  // why the IL could not be followed
  uint32_t failure_offset;
} Scan;

// Its values live in `arena`.
Scanner scanner_new(Arena *arena);
void scanner_free(Scanner *scanner);
Scan scanner_run(Scanner *scanner, const IlFlowgraph *graph, Arena *arena);
// Whether a call passes a parameter, counted from 1, as `out`, `in` or `ref`: PARAM_OUT, PARAM_IN or zero.
uint32_t scanner_parameter_direction(Item method, uint32_t sequence);
