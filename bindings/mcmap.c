#include "bindings/mcmap.h"

#define MAP_CLASS "pgolua.mcmap"

enum { WORD_SIZE = sizeof(uint32_t) };

typedef struct {
  McMap map;
  uint32_t words[];
} MapHandle;

const char *const mcmap_fact_names[] = {"il", "inlining", "calls", "gc", NULL};
const char *const mcmap_call_names[] = {"none", "call", "fallback", NULL};
const char *const mcmap_base_names[] = {"register", "caller", "stack", "frame", NULL};
static const char *const marker_names[] = {"none", "prolog", "epilog", "unknown", NULL};
static const char *const size_names[] = {"small", "medium", "large"};

uint32_t *mcmap_new(lua_State *L, uint32_t word_count) {
  return ((MapHandle *)class_new(L, MAP_CLASS, sizeof(MapHandle) + word_count * sizeof(uint32_t), 1))->words;
}

const McMap *mcmap_seal(lua_State *L, uint32_t root_method) {
  MapHandle *handle = lua_touserdata(L, -1);
  handle->map = mcmap_view(handle->words, root_method);
  return &handle->map;
}

int mcmap_push_il(lua_State *L, int32_t il_offset) {
  return il_offset >= 0 ? push_integer(L, il_offset) : push_text(L, marker_names[-il_offset - 1]);
}

int32_t mcmap_pop_il(lua_State *L) {
  lua_Integer il_offset = MC_IL_UNKNOWN;
  if (lua_type(L, -1) == LUA_TSTRING) {
    for (il_offset = MC_NO_MAPPING; strcmp(marker_names[-il_offset - 1], lua_tostring(L, -1)) != 0; il_offset--)
      if (il_offset == MC_IL_UNKNOWN) return luaL_error(L, "'%s' is no IL offset or marker", lua_tostring(L, -1));
  } else if (!lua_isnil(L, -1)) {
    int is_integer;
    il_offset = lua_tointegerx(L, -1, &is_integer);
    if (!is_integer || il_offset < 0 || il_offset > MC_MAX_IL)
      luaL_error(L, "an IL offset must be a whole number from 0 to %d, not %s", MC_MAX_IL, luaL_tolstring(L, -1, NULL));
  }
  lua_pop(L, 1);
  return (int32_t)il_offset;
}

static const McMap *self(lua_State *L) { return &((MapHandle *)luaL_checkudata(L, 1, MAP_CLASS))->map; }
static int refuse(lua_State *L, const char *reason) { return push_text(L, NULL) + push_text(L, reason); }

static uint32_t check_offset(lua_State *L) {
  lua_Integer offset = luaL_checkinteger(L, 2);
  return offset >= 0 && offset <= MC_MAX_OFFSET ? (uint32_t)offset : UINT32_MAX;
}

static int push_method(lua_State *L, uint32_t method) {
  lua_getiuservalue(L, 1, 1);
  lua_rawgeti(L, -1, method);
  lua_remove(L, -2);
  return 1;
}

static void push_site(lua_State *L, uint32_t method, int32_t il_offset) {
  lua_createtable(L, 0, 3);
  push_method(L, method);
  set_field(L, "method");
  mcmap_push_il(L, il_offset);
  set_field(L, "il_offset");
}

static int push_entry(lua_State *L, const McMap *map, McEntry entry) {
  push_site(L, mcmap_node(map, entry.node).method, entry.il_offset);
  set_integer(L, "offset", entry.offset);
  if (map->facts & MC_RECORDS_INLINING)
    push_integer(L, entry.node);
  else
    push_text(L, "unknown");
  set_field(L, "node");
  set_text(L, "call", map->facts & MC_RECORDS_CALLS ? mcmap_call_names[entry.call] : "unknown");
  if (entry.gc_map) set_integer(L, "gc_map", entry.gc_map);
  return 1;
}

static int find(lua_State *L) {
  McEntry entry;
  return mcmap_find(self(L), check_offset(L), &entry) ? push_entry(L, self(L), entry) : refuse(L, "no entry");
}

static int find_exact(lua_State *L) {
  McEntry entry;
  return mcmap_find_exact(self(L), check_offset(L), &entry) ? push_entry(L, self(L), entry) : refuse(L, "no entry");
}

static int entries(lua_State *L) {
  const McMap *map = self(L);
  McEntry entry;
  lua_newtable(L);
  for (uint32_t before = 0, at = 0; mcmap_next(map->entries, &at, &entry); before = at) {
    push_entry(L, map, entry);
    set_integer(L, "bytes", (lua_Integer)(at - before) * WORD_SIZE);
    list_append(L);
  }
  return push_iterator(L);
}

static int spans(lua_State *L) {
  const McMap *map = self(L);
  if (!(map->facts & MC_RECORDS_GC)) return refuse(L, "unknown");
  McEntry span, next;
  lua_newtable(L);
  for (uint32_t at = 0; mcmap_next(map->spans, &at, &span);) {
    uint32_t peek = at, end = mcmap_next(map->spans, &peek, &next) ? next.offset : map->code_size;
    if (!span.gc_map || end == span.offset) continue;
    lua_createtable(L, 0, 3);
    set_integer(L, "offset", span.offset);
    set_integer(L, "size", end - span.offset);
    set_integer(L, "gc_map", span.gc_map);
    list_append(L);
  }
  return 1;
}

static int method_at(lua_State *L) {
  const McMap *map = self(L);
  McEntry entry;
  bool found = mcmap_find(map, check_offset(L), &entry);
  if (!(map->facts & MC_RECORDS_INLINING)) return refuse(L, "unknown");
  return found ? push_method(L, mcmap_node(map, entry.node).method) : refuse(L, "no entry");
}

static int chain_at(lua_State *L) {
  const McMap *map = self(L);
  McEntry entry;
  bool found = mcmap_find(map, check_offset(L), &entry);
  if (!(map->facts & MC_RECORDS_INLINING)) return refuse(L, "unknown");
  if (!found) return refuse(L, "no entry");
  lua_newtable(L);
  for (McNode site = {.parent = entry.node, .il_offset = entry.il_offset};;) {
    McNode node = mcmap_node(map, site.parent);
    push_site(L, node.method, site.il_offset);
    list_append(L);
    if (site.parent == MC_ROOT) return 1;
    site = node;
  }
}

static int nodes(lua_State *L) {
  const McMap *map = self(L);
  if (!(map->facts & MC_RECORDS_INLINING)) return refuse(L, "unknown");
  lua_newtable(L);
  for (uint32_t i = 1; i < map->node_count; i++) {
    McNode node = mcmap_node(map, i);
    push_site(L, node.method, node.il_offset);
    set_integer(L, "parent", node.parent);
    list_append(L);
  }
  return 1;
}

static void push_slot(lua_State *L, McSlot slot) {
  lua_createtable(L, 0, 4);
  set_integer(L, slot.base == MC_REGISTER ? "register" : "offset", slot.offset);
  set_text(L, "base", slot.base == MC_REGISTER ? NULL : mcmap_base_names[slot.base]);
  set_boolean(L, "interior", slot.flags & MC_INTERIOR);
  set_boolean(L, "pinned", slot.flags & MC_PINNED);
}

static int live_at(lua_State *L) {
  const McMap *map = self(L);
  uint32_t gc_map;
  McAnswer answer = mcmap_gc_map_at(map, check_offset(L), &gc_map);
  if (answer != MC_YES) return refuse(L, answer == MC_NO ? "not a GC point" : "unknown");
  lua_newtable(L);
  for (uint32_t slot = 0; slot < map->slot_count; slot++) {
    if (!mcmap_is_live(map, gc_map, slot)) continue;
    push_slot(L, mcmap_slot(map, slot));
    list_append(L);
  }
  return 1;
}

static int call_sites(lua_State *L) {
  const McMap *map = self(L);
  if (!(map->facts & MC_RECORDS_CALLS)) return refuse(L, "unknown");
  McEntry entry;
  lua_newtable(L);
  for (uint32_t at = 0; mcmap_next(map->entries, &at, &entry);) {
    if (entry.call != MC_CALL) continue;
    push_entry(L, map, entry);
    list_append(L);
  }
  return 1;
}

// A method of compiled code also answers to its definition.
static bool is_method(lua_State *L, uint32_t method, int index) {
  int top = lua_gettop(L);
  push_method(L, method);
  bool same = lua_rawequal(L, -1, index) ||
              (lua_istable(L, -1) && get_field(L, -1, "definition") == LUA_TUSERDATA && lua_rawequal(L, -1, index));
  lua_settop(L, top);
  return same;
}

static int was_inlined(lua_State *L) {
  const McMap *map = self(L);
  luaL_checkany(L, 4);
  luaL_checkinteger(L, 3);
  lua_pushvalue(L, 3);
  int32_t il_offset = mcmap_pop_il(L);
  McAnswer answer = map->facts & MC_RECORDS_INLINING ? MC_NO : MC_UNKNOWN;
  for (uint32_t i = 1; i < map->node_count && answer != MC_YES; i++) {
    McNode node = mcmap_node(map, i);
    if (!is_method(L, node.method, 4) || !is_method(L, mcmap_node(map, node.parent).method, 2)) continue;
    McAnswer here = mcnode_was_called_at(node, il_offset);
    if (here != MC_NO) answer = here;
  }
  return answer == MC_UNKNOWN ? refuse(L, "unknown") : push_boolean(L, answer == MC_YES);
}

int mcmap_push_sizes(lua_State *L, const McSizes *sizes) {
  lua_newtable(L);
  for (int size = 0; size < MC_SIZE_COUNT; size++) {
    lua_createtable(L, 0, 2);
    set_integer(L, "entries", (lua_Integer)sizes->entries[size]);
    set_integer(L, "bytes", (lua_Integer)sizes->entries[size] * (WORD_SIZE << size));
    set_field(L, size_names[size]);
  }
  uint64_t count = sizes->entries[MC_SMALL] + sizes->entries[MC_MEDIUM] + sizes->entries[MC_LARGE];
  set_integer(L, "entries", (lua_Integer)count);
  set_integer(L, "entry_bytes", (lua_Integer)sizes->entry_bytes);
  set_integer(L, "index_bytes", (lua_Integer)sizes->header_bytes);
  set_integer(L, "nodes", (lua_Integer)sizes->nodes);
  set_integer(L, "tree_bytes", (lua_Integer)sizes->tree_bytes);
  set_integer(L, "gc_maps", (lua_Integer)sizes->gc_maps);
  set_integer(L, "gc_bytes", (lua_Integer)sizes->gc_bytes);
  return 1;
}

static int sizes(lua_State *L) {
  McSizes totals = {0};
  mcmap_measure(self(L), &totals);
  return mcmap_push_sizes(L, &totals);
}

static int get_method(lua_State *L) { return push_method(L, self(L)->root_method); }
static int get_code_size(lua_State *L) { return push_integer(L, self(L)->code_size); }

static int get_records(lua_State *L) {
  uint32_t facts = self(L)->facts;
  lua_createtable(L, 0, 4);
  for (int bit = 0; mcmap_fact_names[bit]; bit++) {
    set_boolean(L, mcmap_fact_names[bit], facts >> bit & 1);
  }
  return 1;
}

static int describe(lua_State *L) {
  lua_pushfstring(L, "MC map (%I bytes of code)", (lua_Integer)self(L)->code_size);
  return 1;
}

void bind_mcmap(lua_State *L) {
  static const luaL_Reg getters[] = {
      {"method", get_method}, {"code_size", get_code_size}, {"records", get_records}, {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"find", find},
      {"find_exact", find_exact},
      {"entries", entries},
      {"spans", spans},
      {"method_at", method_at},
      {"chain_at", chain_at},
      {"nodes", nodes},
      {"live_at", live_at},
      {"sizes", sizes},
      {"call_sites", call_sites},
      {"was_inlined", was_inlined},
      {"__tostring", describe},
      {NULL, NULL},
  };
  class_extend(L, MAP_CLASS, getters, methods);
}
