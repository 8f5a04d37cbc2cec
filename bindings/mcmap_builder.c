// The builder through which a script makes a map. A call that is refused leaves the builder usable.
#include "bindings/mcmap.h"

#include "base/map.h"
#include "bindings/owner.h"
#include "native/mcbuilder.h"
#include "native/mcpacking.h"

#define BUILDER_CLASS "pgolua.mcbuilder"

// Its user value lists the methods, by their nodes' numbers.
typedef struct {
  Owner owner;
  McBuilder builder;
  Map slot_numbers;
  U32Vector live, words;
} BuilderHandle;

static BuilderHandle *self(lua_State *L) { return owner_check(L, 1, BUILDER_CLASS); }

static void release(Owner *owner) {
  BuilderHandle *handle = (BuilderHandle *)owner;
  mcbuilder_free(&handle->builder);
  map_free(&handle->slot_numbers);
  VECTOR_FREE(handle->live);
  VECTOR_FREE(handle->words);
}

static void raise_problem(lua_State *L, McBuilder *builder) {
  const char *problem = builder->problem;
  builder->problem = NULL;
  if (problem) luaL_error(L, "%s", problem);
}

static void require_fact(lua_State *L, const BuilderHandle *handle, uint32_t fact) {
  if (!(handle->builder.facts & fact))
    luaL_error(L, "this map does not record '%s'", mcmap_fact_names[__builtin_ctz(fact)]);
}

// These two pop the value.
static lua_Integer pop_integer(lua_State *L, const char *what, lua_Integer low, lua_Integer high) {
  int is_integer = 0;
  lua_Integer value = lua_type(L, -1) == LUA_TNUMBER ? lua_tointegerx(L, -1, &is_integer) : 0;
  if (!is_integer || value < low || value > high)
    luaL_error(L, "%s must be a whole number from %I to %I, not %s", what, low, high, luaL_tolstring(L, -1, NULL));
  lua_pop(L, 1);
  return value;
}

static int pop_choice(lua_State *L, const char *what, const char *const *names) {
  for (int i = 0; names[i] && lua_type(L, -1) == LUA_TSTRING; i++) {
    if (strcmp(names[i], lua_tostring(L, -1)) != 0) continue;
    lua_pop(L, 1);
    return i;
  }
  return luaL_error(L, "%s is no %s", luaL_tolstring(L, -1, NULL), what);
}

static McSlot check_slot(lua_State *L) {
  McSlot slot = {.flags = (get_boolean(L, -1, "interior") ? MC_INTERIOR : 0) |
                          (get_boolean(L, -1, "pinned") ? MC_PINNED : 0)};
  if (get_field(L, -1, "register") != LUA_TNIL) {
    slot.offset = (int32_t)pop_integer(L, "a register", 0, MC_MAX_SLOT_OFFSET);
    return slot;
  }
  lua_pop(L, 1);
  get_field(L, -1, "base");
  slot.base = MC_CALLER_STACK + pop_choice(L, "base of a slot", mcmap_base_names + MC_CALLER_STACK);
  get_field(L, -1, "offset");
  slot.offset = (int32_t)pop_integer(L, "a slot's offset", -MC_MAX_SLOT_OFFSET - 1, MC_MAX_SLOT_OFFSET);
  return slot;
}

// From a list of slots, or nil, which it pops.
static uint32_t pop_gc_map(lua_State *L, BuilderHandle *handle) {
  uint32_t gc_map = MC_NO_GC_MAP;
  if (!lua_isnil(L, -1)) {
    require_fact(L, handle, MC_RECORDS_GC);
    if (!lua_istable(L, -1)) luaL_error(L, "'live' must be a list of slots, not %s", luaL_typename(L, -1));
    handle->live.count = 0;
    for (lua_Integer i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
      McSlot slot = check_slot(L);
      uint64_t *known = map_at(&handle->slot_numbers, (uint64_t)mc_pack_slot(slot) + 1);
      if (!*known) *known = mcbuilder_add_slot(&handle->builder, slot) + 1;
      uint32_t number = (uint32_t)*known - 1;
      while (handle->live.count <= number / 32) VECTOR_PUSH(handle->live, 0);
      handle->live.items[number / 32] |= 1U << number % 32;
    }
    lua_pop(L, 1);
    gc_map = mcbuilder_add_gc_map(&handle->builder, handle->live.items, handle->live.count);
    raise_problem(L, &handle->builder);
  }
  lua_pop(L, 1);
  return gc_map;
}

static int add(lua_State *L) {
  BuilderHandle *handle = self(L);
  luaL_checktype(L, 2, LUA_TTABLE);
  get_field(L, 2, "offset");
  McEntry entry = {.offset = (uint32_t)pop_integer(L, "a code offset", 0, MC_MAX_OFFSET)};
  get_field(L, 2, "il_offset");
  entry.il_offset = mcmap_pop_il(L);
  if (entry.il_offset != MC_IL_UNKNOWN) require_fact(L, handle, MC_RECORDS_IL);
  if (get_field(L, 2, "node") != LUA_TNIL)
    entry.node = (uint32_t)pop_integer(L, "a node", 0, handle->builder.nodes.count);
  if (get_field(L, 2, "call") != LUA_TNIL) {
    require_fact(L, handle, MC_RECORDS_CALLS);
    entry.call = pop_choice(L, "kind of call", mcmap_call_names);
  }
  get_field(L, 2, "live");
  entry.gc_map = pop_gc_map(L, handle);
  mcbuilder_add_entry(&handle->builder, entry);
  raise_problem(L, &handle->builder);
  return 0;
}

static int add_span(lua_State *L) {
  BuilderHandle *handle = self(L);
  lua_settop(L, 3);
  lua_pushvalue(L, 2);
  uint32_t offset = (uint32_t)pop_integer(L, "a code offset", 0, MC_MAX_OFFSET);
  mcbuilder_add_span(&handle->builder, offset, pop_gc_map(L, handle));
  raise_problem(L, &handle->builder);
  return 0;
}

static int add_node(lua_State *L) {
  BuilderHandle *handle = self(L);
  require_fact(L, handle, MC_RECORDS_INLINING);
  luaL_argexpected(L, !lua_isnoneornil(L, 4), 4, "method");
  lua_pushvalue(L, 2);
  McNode node = {.parent = (uint32_t)pop_integer(L, "a node", 0, handle->builder.nodes.count)};
  lua_pushvalue(L, 3);
  node.il_offset = mcmap_pop_il(L);
  node.method = handle->builder.nodes.count + 1;
  lua_getiuservalue(L, 1, 1);
  lua_pushvalue(L, 4);
  lua_rawseti(L, -2, node.method);
  return push_integer(L, mcbuilder_add_node(&handle->builder, node));
}

static int finish(lua_State *L) {
  BuilderHandle *handle = self(L);
  lua_settop(L, 2);
  uint32_t code_size = (uint32_t)pop_integer(L, "the size of the code", 0, MC_MAX_OFFSET);
  if (!mcbuilder_finish(&handle->builder, code_size, &handle->words)) raise_problem(L, &handle->builder);
  handle->owner.closed = true; // before anything can run a finalizer that adds to it
  memcpy(mcmap_new(L, handle->words.count), handle->words.items, handle->words.count * sizeof(uint32_t));
  mcmap_seal(L, 0);
  lua_getiuservalue(L, 1, 1);
  lua_setiuservalue(L, -2, 1);
  owner_close(L, &handle->owner);
  return 1;
}

static int new_builder(lua_State *L) {
  luaL_argexpected(L, !lua_isnoneornil(L, 1), 1, "method");
  uint32_t facts = lua_isnoneornil(L, 2) ? MC_RECORDS_ALL : 0;
  if (!facts) luaL_checktype(L, 2, LUA_TTABLE);
  for (lua_Integer i = 1; lua_istable(L, 2) && i <= (lua_Integer)lua_rawlen(L, 2); i++) {
    lua_rawgeti(L, 2, i);
    facts |= 1U << pop_choice(L, "fact that a map records", mcmap_fact_names);
  }
  BuilderHandle *handle = owner_new(L, BUILDER_CLASS, sizeof *handle, 0, release);
  handle->builder.facts = facts;
  lua_newtable(L);
  lua_pushvalue(L, 1);
  lua_rawseti(L, -2, 0);
  lua_setiuservalue(L, -2, 1);
  return 1;
}

static int describe(lua_State *L) {
  BuilderHandle *handle = luaL_checkudata(L, 1, BUILDER_CLASS);
  if (handle->owner.closed) return push_text(L, "MC map builder (closed)");
  lua_pushfstring(L, "MC map builder (%I entries)", (lua_Integer)handle->builder.entries.count);
  return 1;
}

void bind_mcmap_builder(lua_State *L) {
  static const luaL_Reg methods[] = {{"add", add},       {"span", add_span},       {"inline", add_node},
                                     {"finish", finish}, {"__tostring", describe}, {NULL, NULL}};
  owner_define(L, BUILDER_CLASS);
  class_extend(L, BUILDER_CLASS, NULL, methods);
  lua_pushcfunction(L, new_builder);
  set_field(L, "mcmap_builder");
}
