// .NET 10 type maps (dotnet/runtime, docs/design/features/typemap.md). An entry is an assembly attribute, which stays
// once its group's map is asked for and the type that it depends on is in use.
#include "mark/marker.h"

static const char space[] = "System.Runtime.InteropServices";

static Item type_argument(Marker *marker, Module *module, const AttributeArguments *arguments, uint32_t index) {
  const ParsedTypeName *name =
      index < arguments->fixed_count ? type_name_parse(arguments->values[index].text, &marker->scratch) : NULL;
  return name ? type_name_resolve(name, module) : (Item){0};
}

static void keep_entry(Marker *marker, Item attribute, RowMark group, RowMark trigger, Item target) {
  RowMark consequences[] = {row_mark(attribute, KEPT),
                            row_mark(item_in_module(attribute, token_make(TABLE_MODULE, 1)), KEPT),
                            row_mark(target, INSTANTIATED)};
  for (size_t i = 0; i < COUNT_OF(consequences); i++)
    mark_when(marker,
              (ConditionalMark){.needs = {trigger, group}, .then = consequences[i], .reason = "has in a type map"});
}

static void index_target(Marker *marker, Item attribute, Item group, Bytes assembly) {
  const uint8_t *comma = assembly.size ? memchr(assembly.data, ',', assembly.size) : NULL;
  Module *target = program_find_module(marker->program,
                                       (Bytes){assembly.data, comma ? (size_t)(comma - assembly.data) : assembly.size});
  RowMark asked = row_mark(group, EXTERNAL_MAP_GROUP | PROXY_MAP_GROUP);
  keep_entry(marker, attribute, asked, 0, (Item){0});
  // The runtime loads the assembly to read it, whether or not an entry in it stays.
  if (target)
    mark_when(marker, (ConditionalMark){.needs = {asked},
                                        .then = row_mark((Item){target, token_make(TABLE_MODULE, 1)}, KEPT),
                                        .reason = "has a type map in"});
}

void typemaps_index_module(Marker *marker, Module *module) {
  FOR_EACH_ROW (token, module_rows_of(module, ATTRIBUTE_PARENT, token_make(TABLE_ASSEMBLY, 1))) {
    Item attribute = {module, token};
    Instantiation generics =
        instantiation_of(module, member_parent(module, module_token(module, ATTRIBUTE_CONSTRUCTOR, token)), NULL);
    AttributeArguments arguments;
    if (generics.count != 1 || !attribute_decode(module, token, &marker->scratch, &arguments) || !arguments.fixed_count)
      continue;
    Item group = resolve_signature_type(module, instantiation_argument(&generics, 0).bytes);
    Item target = type_argument(marker, module, &arguments, 1);
    if (attribute_is(module, token, space, "TypeMapAttribute`1"))
      keep_entry(marker, attribute, row_mark(group, EXTERNAL_MAP_GROUP),
                 row_mark(type_argument(marker, module, &arguments, 2), KEPT | TYPE_CHECKED), target);
    else if (attribute_is(module, token, space, "TypeMapAssociationAttribute`1"))
      keep_entry(marker, attribute, row_mark(group, PROXY_MAP_GROUP),
                 row_mark(type_argument(marker, module, &arguments, 0), INSTANTIATED | VARIANT), target);
    else if (attribute_is(module, token, space, "TypeMapAssemblyTargetAttribute`1"))
      index_target(marker, attribute, group, arguments.values[0].text);
  }
}
