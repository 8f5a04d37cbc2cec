// Array.Initialize runs the parameterless constructor of an array's struct, which no IL names.
#include "mark/marker.h"

void arrays_follow_element(Marker *marker, Item type) {
  if (!marker->initializes_arrays || !type_is_value_type(type)) return;
  mark(marker, types_default_constructor(type), KEPT, "may be initialized in an array by");
}

void arrays_follow_call(Marker *marker, Item method) {
  if (marker->initializes_arrays || strcmp(module_member_name(method.module, method.token), "Initialize") != 0 ||
      !module_type_is(method.module, module_owner(method.module, method.token), "System", "Array"))
    return;
  marker->initializes_arrays = true;
  MarkFact call = marker->premise;
  FOR_EACH (key, marker->kept_types) {
    Item type = row_mark_item(marker, *key);
    if (!(marked_bits(marker, type) & VARIANT)) continue;
    add_premise(marker, row_mark(type, VARIANT));
    arrays_follow_element(marker, type);
    marker->premise = call;
  }
}
