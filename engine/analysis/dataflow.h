// The one dataflow solver: it carries values through a method's stack and variables, across branches, loops and
// handlers, to a fixed point. A domain says what the values are. All memory is the caller's arena.
#pragma once

#include "il/flowgraph.h"

// A number that means something to the domain. Zero is a value of which nothing is known.
typedef uint32_t Value;

enum { VALUE_UNKNOWN = 0 };

typedef struct Dataflow Dataflow;

// Variables are numbered with the arguments first (`this` is 0), then the locals.
typedef struct {
  // An instruction that is no branch, load, store, `dup` or `pop`. Gives what it pushes, if it pushes.
  Value (*step)(Dataflow *flow, const IlInstruction *instruction, const Value *operands, uint32_t count);
  // A conditional branch, `switch` or `endfilter`: calls dataflow_follow for each block that it may lead to, or gives
  // false to have them all followed. May be null.
  bool (*branch)(Dataflow *flow, const IlInstruction *instruction, const Value *operands);
  // What `ldarg` or `ldloc` gives, where the variable holds the value. May be null.
  Value (*load)(Dataflow *flow, uint32_t variable, Value value);
  // What a variable reads as after the value is stored in it. May be null.
  Value (*store)(Dataflow *flow, uint32_t variable, Value value);
  // Must give `known` itself when that already covers `arriving`, and must stop changing at some point.
  Value (*join)(Dataflow *flow, Value known, Value arriving);
  Value (*initial)(Dataflow *flow, uint32_t variable);
  // How many variables of its own the domain has, after the locals. It loads and assigns them itself. May be null.
  uint32_t (*count_own)(Dataflow *flow);
  // The domain reports writes through addresses with dataflow_assign. Otherwise such variables are unknown.
  bool follows_addresses;
  // Every block runs once, from the first to the last, and only the stack is carried. There is no fixed point.
  bool goes_straight_down;
} Domain;

typedef struct {
  Value value;   // in the block being run
  Value ambient; // from stores whose order is not followed
  uint32_t carried_as, stored_in_run;
  bool is_stored, crosses_blocks, is_addressed, has_ambient, stores_are_ambient;
} Variable;

struct Dataflow {
  const IlFlowgraph *graph;
  const Domain *domain;
  Arena *arena;
  uint32_t argument_count, variable_count;
  Variable *variables;
  const IlInstruction *instruction;
  uint32_t block;      // the one being run, which holds `instruction`
  Value **entries;     // by block: the carried variables, then the stack. Null for a block that is never reached
  uint32_t *depths;    // by block: the stack's depth at entry
  const char *failure; // why the method could not be solved
  uint32_t failure_offset;

  uint32_t *carried, carried_count;
  uint32_t *innermost_try, *next_try; // by block and by region: a region's index + 1
  uint32_t *filter_of;                // by block, for a filter's last: its region's index + 1
  uint64_t *pending;
  uint32_t first_pending, run;
  size_t cells;
  bool returns_value, ambient_changed;
  Value *stack;
  uint32_t depth;
};

// False when the IL is not valid, or too large to follow. A domain keeps its state in a struct that starts with `flow`.
bool dataflow_solve(Dataflow *flow, const IlFlowgraph *graph, const Domain *domain, Arena *arena);

void dataflow_follow(Dataflow *flow, uint32_t block);
// The block that `endfilter` leads to when it accepts.
uint32_t dataflow_filtered_handler(const Dataflow *flow);
Value dataflow_load(Dataflow *flow, uint32_t variable);
void dataflow_assign(Dataflow *flow, uint32_t variable, Value value);
// Runs a reached block again, because something that the domain keeps for itself has changed.
void dataflow_revisit(Dataflow *flow, uint32_t block);

static inline bool dataflow_reached(const Dataflow *flow, uint32_t block) { return flow->entries[block] != NULL; }

// The variable of an instruction that loads, stores or takes the address of one.
static inline uint32_t dataflow_variable(const Dataflow *flow, const IlInstruction *instruction) {
  return (uint32_t)instruction->operand + (instruction->opcode >= OP_LDLOC ? flow->argument_count : 0);
}
