// One method of a profile.
#include "bindings/profile.h"

#include "profile/intern.h"

#include <math.h>

int entry_push(lua_State *L, int profile, ProfileEntry *entry) {
  if (!entry) return push_text(L, NULL);
  profile = lua_absindex(L, profile);
  lua_getiuservalue(L, profile, 1);
  if (lua_rawgetp(L, -1, entry) == LUA_TNIL) {
    lua_pop(L, 1);
    *(EntryHandle *)class_new(L, ENTRY_CLASS, sizeof(EntryHandle), 1) =
        (EntryHandle){lua_touserdata(L, profile), entry};
    lua_pushvalue(L, profile);
    lua_setiuservalue(L, -2, 1);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, -3, entry);
  }
  lua_remove(L, -2);
  return 1;
}

EntryHandle *entry_check(lua_State *L, int index) {
  EntryHandle *handle = luaL_checkudata(L, index, ENTRY_CLASS);
  if (handle->owner->owner.closed) luaL_error(L, "attempt to use a closed profile");
  if (handle->entry->removed) luaL_error(L, "attempt to use a removed entry");
  return handle;
}

Id profile_check_method(lua_State *L, int index, ProfileHandle *handle) {
  Id method;
  if (lua_type(L, index) == LUA_TSTRING) {
    Bytes name = bytes_of_text(check_text(L, index));
    method = name.size ? id_label(&handle->profile->ids, name) : 0;
  } else if (luaL_testudata(L, index, ENTRY_CLASS)) {
    EntryHandle *entry = entry_check(L, index);
    luaL_argcheck(L, entry->owner == handle, index, "the entry is of another profile");
    method = entry->entry->method;
  } else {
    method = profile_intern_method(handle->profile, item_check(L, index, TABLE_METHOD)->item, (IdList){0}, (IdList){0});
  }
  luaL_argcheck(L, method, index, "the method's name or signature is empty, malformed, or past the limit of 64 KiB");
  return method;
}

static const ProfileEntry *self(lua_State *L) { return entry_check(L, 1)->entry; }
static int push_unless_zero(lua_State *L, uint32_t value) {
  return value ? push_integer(L, value) : push_text(L, NULL);
}

static int get_name(lua_State *L) { return profile_push_name(L, entry_check(L, 1)->owner, self(L)->method); }
static int get_flags(lua_State *L) { return push_integer(L, self(L)->flags); }
static int get_mask(lua_State *L) { return push_integer(L, self(L)->mask); }
static int get_order(lua_State *L) { return push_unless_zero(L, self(L)->order); }
static int get_il_size(lua_State *L) { return push_unless_zero(L, self(L)->il_size); }
static int get_executed(lua_State *L) { return push_boolean(L, entry_executed(self(L))); }
static int get_run_once(lua_State *L) { return push_boolean(L, self(L)->flags & PROFILE_RUN_ONCE); }
static int get_run_never(lua_State *L) { return push_boolean(L, self(L)->flags & PROFILE_RUN_NEVER); }
static int get_unresolved(lua_State *L) { return push_boolean(L, self(L)->unresolved); }

static int get_weight(lua_State *L) {
  double weight = self(L)->weight;
  lua_Integer whole;
  if (weight == floor(weight) && lua_numbertointeger(weight, &whole)) return push_integer(L, whole);
  lua_pushnumber(L, weight);
  return 1;
}

static MethodOrigin origin_of(lua_State *L) {
  return profile_origin(entry_check(L, 1)->owner->profile, self(L)->method);
}
static int get_token(lua_State *L) { return push_unless_zero(L, origin_of(L).token); }

static int get_mvid(lua_State *L) {
  ProfileHandle *handle = entry_check(L, 1)->owner;
  Id text = origin_of(L).mvid;
  Bytes mvid = text ? id_bytes(&handle->profile->ids, text) : (Bytes){0};
  if (mvid.size != GUID_SIZE) return push_text(L, NULL);
  handle->text.size = 0;
  buffer_format(&handle->text, "%08x-%04x-%04x", load_u32(mvid.data), load_u16(mvid.data + 4), load_u16(mvid.data + 6));
  for (size_t i = 8; i < GUID_SIZE; i++)
    buffer_format(&handle->text, i == 8 || i == 10 ? "-%02x" : "%02x", mvid.data[i]);
  return push_bytes(L, buffer_view(&handle->text));
}

static int get_key(lua_State *L) {
  ProfileHandle *handle = entry_check(L, 1)->owner;
  handle->text.size = 0;
  id_serialize(&handle->text, &handle->profile->ids, self(L)->method);
  return push_bytes(L, buffer_view(&handle->text));
}

static int get_assembly(lua_State *L) {
  const Identities *ids = &entry_check(L, 1)->owner->profile->ids;
  Id assembly = id_assembly(ids, self(L)->method);
  return push_text(L, assembly ? id_string(ids, assembly) : NULL);
}

static int get_is_instantiation(lua_State *L) {
  return push_boolean(L, id_is_instantiated(&entry_check(L, 1)->owner->profile->ids, self(L)->method));
}

static int get_profile(lua_State *L) {
  entry_check(L, 1);
  lua_getiuservalue(L, 1, 1);
  return 1;
}

static int set(lua_State *L) {
  enum { MASK, FLAGS, ORDER, IL_SIZE, WEIGHT };
  static const char *const fields[] = {"mask", "flags", "order", "il_size", "weight", NULL};
  ProfileEntry *entry = entry_check(L, 1)->entry;
  switch (luaL_checkoption(L, 2, NULL, fields)) {
  case MASK: entry->mask = check_u32(L, 3, "a mask"); break;
  case FLAGS: entry->flags = check_u32(L, 3, "flags"); break;
  case ORDER: entry->order = lua_isnil(L, 3) ? 0 : check_u32(L, 3, "an order"); break;
  case IL_SIZE: entry->il_size = lua_isnil(L, 3) ? 0 : check_u32(L, 3, "a size"); break;
  default:
    if (lua_type(L, 3) != LUA_TNUMBER || !isfinite(lua_tonumber(L, 3)) || lua_tonumber(L, 3) < 0)
      return luaL_error(L, "a weight must be a finite number, 0 or above");
    entry->weight = lua_tonumber(L, 3);
  }
  return 0;
}

static int describe(lua_State *L) {
  EntryHandle *handle = luaL_checkudata(L, 1, ENTRY_CLASS);
  if (handle->owner->owner.closed) return push_text(L, "entry (closed)");
  return handle->entry->removed ? push_text(L, "entry (removed)") : get_name(L);
}

void bind_profile_entry(lua_State *L) {
  static const luaL_Reg getters[] = {
      {"name", get_name},
      {"key", get_key},
      {"assembly", get_assembly},
      {"token", get_token},
      {"mvid", get_mvid},
      {"flags", get_flags},
      {"mask", get_mask},
      {"weight", get_weight},
      {"order", get_order},
      {"il_size", get_il_size},
      {"executed", get_executed},
      {"run_once", get_run_once},
      {"run_never", get_run_never},
      {"unresolved", get_unresolved},
      {"is_instantiation", get_is_instantiation},
      {"profile", get_profile},
      {NULL, NULL},
  };
  static const luaL_Reg methods[] = {{"__newindex", set}, {"__tostring", describe}, {NULL, NULL}};
  class_extend(L, ENTRY_CLASS, getters, methods);
}
