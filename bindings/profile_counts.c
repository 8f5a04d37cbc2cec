// An entry's callees, counts and histograms. A finalizer may edit the entry while a table is made, so each loop takes
// its next item by index, and by value.
#include "bindings/profile.h"

static int get_callees(lua_State *L) {
  EntryHandle *handle = entry_check(L, 1);
  lua_getiuservalue(L, 1, 1);
  int profile = lua_gettop(L);
  lua_newtable(L);
  for (uint32_t i = 0; i < handle->entry->callees.count; i++) {
    Callee callee = handle->entry->callees.items[i];
    lua_createtable(L, 0, 3);
    profile_push_name(L, handle->owner, callee.method);
    set_field(L, "name");
    set_integer(L, "weight", callee.weight);
    entry_push(L, profile, profile_find(handle->owner->profile, callee.method));
    set_field(L, "entry");
    list_append(L);
  }
  return 1;
}

static int push_counts(lua_State *L, uint32_t family) {
  const ProfileEntry *entry = entry_check(L, 1)->entry;
  lua_newtable(L);
  for (uint32_t i = 0; i < entry->probes.count; i++) {
    Probe probe = entry->probes.items[i];
    if (probe_family(&probe) != family || probe.count != 1) continue;
    lua_createtable(L, 0, 3);
    set_integer(L, "offset", probe.il_offset);
    if (family == PROBE_EDGE) set_integer(L, "target", probe.other);
    set_integer(L, "count", probe.values[0]);
    list_append(L);
  }
  return 1;
}

static int get_blocks(lua_State *L) { return push_counts(L, PROBE_BLOCK); }
static int get_edges(lua_State *L) { return push_counts(L, PROBE_EDGE); }

// Pushes the samples, without empty slots. Gives how many handles were unknown.
static uint32_t push_samples(lua_State *L, ProfileHandle *profile, Probe table, int64_t counter) {
  uint32_t unknown = 0;
  lua_newtable(L);
  for (uint32_t i = 0; i < table.count; i++) {
    int64_t value = table.values[i];
    if (!probe_has_handles(&table) && (value || i < counter))
      push_integer(L, value);
    else if (probe_has_handles(&table) && value > 0)
      profile_push_name(L, profile, (Id)value);
    else {
      unknown += value < 0;
      continue;
    }
    list_append(L);
  }
  return unknown;
}

static int get_histograms(lua_State *L) {
  EntryHandle *handle = entry_check(L, 1);
  int64_t counter = 0;
  lua_newtable(L);
  for (uint32_t i = 0; i < handle->entry->probes.count; i++) {
    Probe probe = handle->entry->probes.items[i];
    uint32_t family = probe_family(&probe), type = probe.kind & PROBE_VALUE_TYPE;
    if ((family == PROBE_HANDLE_COUNTER || family == PROBE_VALUE_COUNTER) && probe.count) counter = probe.values[0];
    if (family != PROBE_HANDLE_TABLE && family != PROBE_VALUE_TABLE && family != PROBE_LIKELY) continue;
    lua_createtable(L, 0, 5);
    set_text(L, "kind", type == PROBE_TYPES ? "type" : type == PROBE_METHODS ? "method" : "value");
    set_integer(L, "offset", probe.il_offset);
    set_integer(L, "count", counter);
    uint32_t unknown = push_samples(L, handle->owner, probe, counter);
    set_field(L, "samples");
    set_integer(L, "unknown", unknown);
    list_append(L);
  }
  return 1;
}

static int32_t check_offset(lua_State *L, int index) {
  lua_Integer offset = luaL_checkinteger(L, index);
  luaL_argcheck(L, offset >= 0 && offset <= INT32_MAX, index, "not an IL offset");
  return (int32_t)offset;
}

static int64_t check_count(lua_State *L, int index) {
  lua_Integer count = luaL_checkinteger(L, index);
  luaL_argcheck(L, count >= 0, index, "a count cannot be negative");
  return count;
}

static int add_count(lua_State *L, uint32_t family, int32_t offset, int32_t target, int64_t count) {
  EntryHandle *handle = entry_check(L, 1);
  FOR_EACH (probe, handle->entry->probes) {
    if (probe_family(probe) != family || probe->il_offset != offset || probe->other != target || probe->count != 1 ||
        probe_has_handles(probe))
      continue;
    probe->values[0] = count_add(probe->values[0], count);
    return 0;
  }
  *profile_add_probe(handle->owner->profile, handle->entry, family | PROBE_INT64, offset, target, 1) = count;
  return 0;
}

static int add_block(lua_State *L) { return add_count(L, PROBE_BLOCK, check_offset(L, 2), 0, check_count(L, 3)); }

static int add_edge(lua_State *L) {
  return add_count(L, PROBE_EDGE, check_offset(L, 2), check_offset(L, 3), check_count(L, 4));
}

static int add_callee(lua_State *L) {
  Id callee = profile_check_method(L, 2, entry_check(L, 1)->owner);
  profile_add_callee(entry_check(L, 1)->entry, callee, check_count(L, 3));
  return 0;
}

void bind_profile_counts(lua_State *L) {
  static const luaL_Reg getters[] = {{"callees", get_callees},
                                     {"blocks", get_blocks},
                                     {"edges", get_edges},
                                     {"histograms", get_histograms},
                                     {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"add_block", add_block}, {"add_edge", add_edge}, {"add_callee", add_callee}, {NULL, NULL}};
  class_extend(L, ENTRY_CLASS, getters, methods);
}
