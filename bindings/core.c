#include "bindings/core.h"

#include "base/memory.h"
#include "bindings/class.h"
#include "host/embedded.h"

int luaopen_pgolua_core(lua_State *L) {
  static void (*const binders[])(lua_State *) = {
      bind_value,          bind_program,       bind_module,         bind_type,
      bind_field,          bind_method,        bind_property,       bind_signature,
      bind_body,           bind_block,         bind_instruction,    bind_scanner,
      bind_plan,           bind_fold_pass,     bind_marker,         bind_marker_attributes,
      bind_marker_reports, bind_marker_causes, bind_program_search, bind_share,
      bind_marker_watches, bind_source,        bind_embedded,       bind_output,
      bind_edit,           bind_profile,       bind_trace,          bind_native,
      bind_counters,       bind_size,          bind_json,           bind_system,
      bind_spawn,          bind_body_listing,  bind_graph,          bind_visibility,
      bind_iterators,
  };
  lua_newtable(L);
  for (size_t i = 0; i < COUNT_OF(binders); i++) binders[i](L);
  lua_getfield(L, LUA_REGISTRYINDEX, CLASSES);
  set_field(L, "classes");
  set_text(L, "version", PGOLUA_VERSION);
  return 1;
}

// Where a stock interpreter enters the shared object. The rest of the library then comes from inside it.
int luaopen_pgolua(lua_State *L) {
  embedded_preload(L);
  lua_getfield(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_getfield(L, -1, "pgolua");
  lua_call(L, 0, 1);
  return 1;
}
