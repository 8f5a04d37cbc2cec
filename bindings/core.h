// The module "pgolua.core". Each bind_ function defines its classes, and may add to the table on top of the stack.
#pragma once

#include <lua.h>

#define PGOLUA_VERSION "0.1.0"
#ifdef _WIN32
#define EXPORTED
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

EXPORTED int luaopen_pgolua(lua_State *L);
EXPORTED int luaopen_pgolua_core(lua_State *L);

void bind_value(lua_State *L);
void bind_program(lua_State *L);
void bind_module(lua_State *L);
void bind_type(lua_State *L);
void bind_field(lua_State *L);
void bind_method(lua_State *L);
void bind_property(lua_State *L);
void bind_signature(lua_State *L);
void bind_body(lua_State *L);
void bind_body_listing(lua_State *L);
void bind_block(lua_State *L);
void bind_instruction(lua_State *L);
void bind_scanner(lua_State *L);
void bind_plan(lua_State *L);
void bind_fold_pass(lua_State *L);
void bind_marker(lua_State *L);
void bind_marker_attributes(lua_State *L);
void bind_marker_reports(lua_State *L);
void bind_marker_causes(lua_State *L);
void bind_program_search(lua_State *L);
void bind_share(lua_State *L);
void bind_marker_watches(lua_State *L);
void bind_source(lua_State *L);
void bind_embedded(lua_State *L);
void bind_output(lua_State *L);
void bind_edit(lua_State *L);
void bind_profile(lua_State *L);
void bind_trace(lua_State *L);
void bind_native(lua_State *L);
void bind_counters(lua_State *L);
void bind_size(lua_State *L);
void bind_json(lua_State *L);
void bind_system(lua_State *L);
void bind_spawn(lua_State *L);
void bind_graph(lua_State *L);
void bind_visibility(lua_State *L);
void bind_iterators(lua_State *L);
void bind_text(lua_State *L);
void bind_xml(lua_State *L);
