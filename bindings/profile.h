// The profile handle and its entries. It also owns the bindings' working memory, so a Lua error can leak nothing.
#pragma once

#include "bindings/item.h"
#include "profile/profile.h"

#define PROFILE_CLASS "pgolua.profile"
#define ENTRY_CLASS "pgolua.entry"

typedef struct {
  Owner owner;
  Profile *profile;
  const char *format; // of the file that it came from; null for a new one
  Buffer text;
  Error error;
} ProfileHandle;

// An entry's first user value is its profile, and it is the only handle for its method, so it can be a table's key.
typedef struct {
  ProfileHandle *owner;
  ProfileEntry *entry;
} EntryHandle;

// Pushes an empty profile.
ProfileHandle *profile_push_new(lua_State *L);
// As program_abandon_all.
void profile_abandon_all(lua_State *L);
ProfileHandle *profile_check(lua_State *L, int index);
// Raises the error that was set in the handle.
int profile_raise(lua_State *L, ProfileHandle *handle);
// Pushes the name of a type or method.
int profile_push_name(lua_State *L, ProfileHandle *handle, Id id);

// Pushes the handle of an entry that is not removed, or nil for null. `profile` is the stack index of its profile.
int entry_push(lua_State *L, int profile, ProfileEntry *entry);
// A closed profile or a removed entry is an error.
EntryHandle *entry_check(lua_State *L, int index);
// The method that a value stands for: a method handle, an entry of the same profile, or a name.
Id profile_check_method(lua_State *L, int index, ProfileHandle *handle);
uint32_t check_u32(lua_State *L, int index, const char *what);

void bind_profile_entry(lua_State *L);
void bind_profile_counts(lua_State *L);
void bind_profile_files(lua_State *L);
void bind_profile_flow(lua_State *L);
void bind_profile_carry(lua_State *L);
