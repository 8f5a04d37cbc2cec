// The handle of a machine-code map. It holds its own copy of the words, so it outlives whatever made it.
#pragma once

#include "bindings/class.h"
#include "native/mcmap.h"

// In the order of the MC_RECORDS_ bits, of McCall and of McBase. Each list ends with null.
extern const char *const mcmap_fact_names[], *const mcmap_call_names[], *const mcmap_base_names[];

// Pushes a map with room for its words, which the caller copies in before mcmap_seal.
uint32_t *mcmap_new(lua_State *L, uint32_t word_count);
// Finishes the map on top of the stack. The caller gives it one user value: a table from method numbers to values.
const McMap *mcmap_seal(lua_State *L, uint32_t root_method);

// An IL offset, or the name of a marker.
int mcmap_push_il(lua_State *L, int32_t il_offset);
// The same, from the top of the stack, which it pops. Nil is unknown.
int32_t mcmap_pop_il(lua_State *L);
int mcmap_push_sizes(lua_State *L, const McSizes *sizes);

void bind_mcmap(lua_State *L);
void bind_mcmap_builder(lua_State *L);
