#include "reflection/lineage.h"

void lineage_add(Lineage *lineage, Item type) {
  if (type.module && !(*map_at(&lineage->seen, item_key(type)))++) VECTOR_PUSH(lineage->types, type);
}

void lineage_add_interfaces(Lineage *lineage, Item type) {
  FOR_EACH_ROW (row, module_rows_of(type.module, INTERFACEIMPL_CLASS, type.token))
    lineage_add(lineage, resolve_type(type.module, module_token(type.module, INTERFACEIMPL_INTERFACE, row)));
}

bool lineage_next(Lineage *lineage, Item *type) {
  if (lineage->taken == lineage->types.count) return false;
  *type = lineage->types.items[lineage->taken++];
  return true;
}

void lineage_free(Lineage *lineage) {
  VECTOR_FREE(lineage->types);
  map_free(&lineage->seen);
}

Lineage lineage_of(Item type) {
  Lineage lineage = {0};
  lineage_add(&lineage, type);
  while (lineage_next(&lineage, &type)) {
    lineage_add(&lineage, resolve_base(type));
    lineage_add_interfaces(&lineage, type);
  }
  return lineage;
}

bool lineage_includes(Item type, const char *space, const char *name) {
  if (type.module && module_type_is(type.module, type.token, space, name)) return true;
  Lineage lineage = lineage_of(type);
  bool found = false;
  FOR_EACH (each, lineage.types) found |= module_type_is(each->module, each->token, space, name);
  lineage_free(&lineage);
  return found;
}
