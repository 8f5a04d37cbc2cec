// The types and attributes that mean something special to marking. The script says which they are.
#include "mark/marker.h"

static uint64_t key_of(TypeName name) {
  return hash_bytes(bytes_of_text(name.name), hash_bytes(bytes_of_text(name.space), 0)) | 1;
}

// Most names that are asked about have no role, and this tells so without hashing them.
static uint64_t initials_of(TypeName name) {
  return UINT64_C(1) << (name.name[0] ? (uint8_t)name.name[0] * 7U + (uint8_t)name.name[1] : 0) % 64;
}

void marker_set_role(Marker *marker, TypeName name, Role role) {
  name.space = (const char *)arena_copy(&marker->arena, bytes_of_text(name.space)).data;
  name.name = (const char *)arena_copy(&marker->arena, bytes_of_text(name.name)).data;
  uint64_t *first = map_at(&marker->role_indexes, key_of(name));
  VECTOR_PUSH(marker->roles, (NamedRole){name, role, (uint32_t)*first});
  *first = marker->roles.count;
  marker->role_initials[role] |= initials_of(name);
}

bool role_is(const Marker *marker, TypeName name, Role role) {
  if (!(marker->role_initials[role] & initials_of(name))) return false;
  for (uint64_t index = map_get(&marker->role_indexes, key_of(name)); index;) {
    const NamedRole *named = &marker->roles.items[index - 1];
    if (named->role == role && !strcmp(named->name.name, name.name) && !strcmp(named->name.space, name.space))
      return true;
    index = named->next;
  }
  return false;
}

bool role_is_on(const Marker *marker, Item parent, Role role) {
  FOR_EACH_ROW (attribute, module_rows_of(parent.module, ATTRIBUTE_PARENT, parent.token))
    if (role_is(marker, module_type_name(parent.module, attribute_type(parent.module, attribute)), role)) return true;
  return false;
}
