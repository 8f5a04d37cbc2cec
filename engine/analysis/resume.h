// Where an async method's or iterator's MoveNext can resume. The compiler stores a state before each `await` or
// `yield`, and switches on it at the top; a state whose store is never reached is never resumed.
// All memory is the caller's arena.
#pragma once

#include "il/flowgraph.h"

typedef struct {
  Token field; // the state field; 0 when the method is no such MoveNext
  int32_t lowest;
  uint32_t count;
  bool *unreached; // by state - lowest: only MoveNext stores it, and no such store has been reached
} ResumeStates;

ResumeStates resume_states_of(const IlFlowgraph *graph, Arena *arena);
bool resume_is_state_field(const ResumeStates *states, Module *module, Token field);
// Whether the state can never be any of these.
bool resume_rules_out(const ResumeStates *states, int64_t first, int64_t last);
// Notes a store of a state, or of any when null. True when that is news.
bool resume_reach(ResumeStates *states, const int64_t *state);
