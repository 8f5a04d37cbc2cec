// The types and attributes that mean something special to marking. The script says which they are.
#include "mark/marker.h"

static uint64_t key_of(TypeName name) {
  return hash_bytes(bytes_of_text(name.name), hash_bytes(bytes_of_text(name.space), 0)) | 1;
}

void marker_set_role(Marker *marker, TypeName name, Role role) {
  name.space = (const char *)arena_copy(&marker->arena, bytes_of_text(name.space)).data;
  name.name = (const char *)arena_copy(&marker->arena, bytes_of_text(name.name)).data;
  uint64_t *first = map_at(&marker->role_indexes, key_of(name));
  VECTOR_PUSH(marker->roles, (NamedRole){name, role, (uint32_t)*first});
  *first = marker->roles.count;
}

bool role_is(const Marker *marker, TypeName name, Role role) {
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
