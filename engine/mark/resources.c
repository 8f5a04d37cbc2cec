// The types that an embedded .resources file names as text: its reader, its resource set, and those of its values.
#include "mark/marker.h"

#include "reflection/lineage.h"

static const char names[] = "has a resource that names";

// As System.Resources.ResourceWriter writes it. The values are not read.
typedef struct {
  Bytes reader, set;
  uint32_t type_count;
  Cursor types;
} ResourceHeader;

// BinaryWriter's: the size comes first, seven bits at a time from the lowest.
static Bytes read_string(Cursor *cursor) {
  enum { MORE = 0x80, SIZE_BITS = 35 };
  uint64_t size = 0;
  uint8_t byte = MORE;
  for (uint32_t shift = 0; byte & MORE && shift < SIZE_BITS; shift += 7) {
    byte = cursor_u8(cursor);
    size |= (uint64_t)(byte & ~MORE) << shift;
  }
  return cursor_bytes(cursor, size);
}

// False for a resource of any other format.
static bool read_header(Item resource, ResourceHeader *header) {
  static const uint32_t magic = 0xBEEFCACE;
  Cursor cursor = cursor_over(module_resource(resource.module, resource.token));
  if (cursor_u32(&cursor) != magic) return false;
  uint32_t version = cursor_u32(&cursor), size = cursor_u32(&cursor);
  Cursor classes = cursor;
  header->reader = read_string(&classes);
  header->set = read_string(&classes);
  if (version > 1)
    cursor_skip(&cursor, size);
  else
    cursor = classes;
  cursor_skip(&cursor, 2 * sizeof(uint32_t)); // the reader's own version, and the number of values
  header->type_count = cursor_u32(&cursor);
  header->types = cursor;
  return !classes.failed;
}

static Item type_named(Marker *marker, Module *context, Bytes text) {
  const ParsedTypeName *name = type_name_parse(text, &marker->scratch);
  return name ? type_name_resolve(name, context) : (Item){0};
}

// The runtime knows its own two classes by name, and does not load the assembly that the name gives.
static bool is_standard(Marker *marker, Bytes text, const char *class_name) {
  const ParsedTypeName *name = type_name_parse(text, &marker->scratch);
  return name && strcmp(name->outermost.name.space, "System.Resources") == 0 &&
         strcmp(name->outermost.name.name, class_name) == 0;
}

static void mark_constructors(Marker *marker, Item type) {
  if (!type.module) return;
  MemberSearch search = module_find_member(type.module, type.token, TABLE_METHOD, ".ctor");
  for (Token method; (method = member_search_next(&search)) != 0;)
    mark(marker, item_in_module(type, method), VISIBLE, names);
}

typedef struct {
  Module *module;
  Lineage *types;
} Serialized;

static Token add_serialized(void *context, Token token) {
  const Serialized *serialized = context;
  lineage_add(serialized->types, resolve_type(serialized->module, token));
  return token;
}

// A value in BinaryFormatter's format is made without a constructor, and filled in by the names of its fields.
static void mark_serialized(Marker *marker, Lineage *types) {
  for (Item type; lineage_next(types, &type);) {
    if (!(module_cell(type.module, TYPEDEF_FLAGS, type.token) & TYPE_SERIALIZABLE)) continue;
    mark(marker, type, VISIBLE | INSTANTIATED, names);
    types_mark_serialization_methods(marker, type);
    lineage_add(types, resolve_base(type));
    FOR_EACH_ROW (field, module_members(type.module, TYPEDEF_FIELDS, type.token)) {
      if (module_cell(type.module, FIELD_FLAGS, field) & (MEMBER_STATIC | FIELD_NOT_SERIALIZED)) continue;
      mark(marker, item_in_module(type, field), VISIBLE, names);
      signature_translate(signature_of(type.module, field), false, add_serialized, &(Serialized){type.module, types},
                          NULL);
    }
  }
}

static void add_named(Lineage *types, Module *context, const ParsedTypeName *name) {
  for (; name; name = name->next) {
    lineage_add(types, type_name_resolve(name, context));
    add_named(types, context, name->arguments);
  }
}

// A value is made by its type's converter, which the type's attribute keeps; by a constructor; or by deserializing.
static void keep_value_types(Marker *marker, const ConditionalMark *conditional) {
  Item resource = row_mark_item(marker, conditional->then);
  ResourceHeader header;
  if (!read_header(resource, &header)) return;
  Lineage types = {0};
  for (uint32_t i = 0; i < header.type_count && !header.types.failed; i++) {
    Bytes text = read_string(&header.types);
    references_mark_name(marker, resource.module, text, false, VISIBLE, names);
    mark_constructors(marker, type_named(marker, resource.module, text));
    add_named(&types, resource.module, type_name_parse(text, &marker->scratch));
  }
  mark_serialized(marker, &types);
  lineage_free(&types);
}

static void keep_classes(Marker *marker, const ConditionalMark *conditional) {
  Item resource = row_mark_item(marker, conditional->then);
  ResourceHeader header;
  if (!read_header(resource, &header)) return;
  const Bytes classes[] = {header.reader, header.set};
  for (size_t i = 0; i < COUNT_OF(classes); i++) {
    references_mark_name(marker, resource.module, classes[i], false, VISIBLE, names);
    mark_constructors(marker, type_named(marker, resource.module, classes[i]));
  }
}

// The core library looks such names up in methods that go when AllowCustomResourceTypes is off. Where it has no method
// of that name, the condition holds.
static RowMark when_core_keeps(Module *module, const char *class_name, const char *method_name) {
  Item type = resolve_core_type(module, "System.Resources", class_name);
  Token method = type.module ? module_first_member(type.module, type.token, TABLE_METHOD, method_name) : 0;
  return method ? row_mark(item_in_module(type, method), KEPT) : 0;
}

static void index_resource(Marker *marker, Module *owner, Item resource, const ResourceHeader *header) {
  Module *module = resource.module;
  bool has_standard_reader = is_standard(marker, header->reader, "ResourceReader");
  ConditionalMark conditional = {.needs = {row_mark((Item){owner, token_make(TABLE_MODULE, 1)}, KEPT)},
                                 .then = row_mark(resource, KEPT)};
  if (!has_standard_reader || !is_standard(marker, header->set, "RuntimeResourceSet")) {
    conditional.needs[1] =
        when_core_keeps(module, "ManifestBasedResourceGroveler", "InternalGetResourceSetFromSerializedData");
    conditional.action = keep_classes;
    mark_when(marker, conditional);
  }
  if (!header->type_count) return;
  conditional.needs[1] = has_standard_reader ? when_core_keeps(module, "ResourceReader", "UseReflectionToGetType")
                                             : row_mark(type_named(marker, module, header->reader), INSTANTIATED);
  conditional.action = keep_value_types;
  mark_when(marker, conditional);
}

static void index_resources(Marker *marker, Module *owner, Module *holder) {
  FOR_EACH_ROW (row, module_rows(holder, TABLE_RESOURCE)) {
    ResourceHeader header;
    if (!plan_is_removed(plan_of(marker->plan, holder), row) && read_header((Item){holder, row}, &header))
      index_resource(marker, owner, (Item){holder, row}, &header);
  }
}

// A satellite is never marked, and ships with the assembly that it translates.
void resources_index_module(Marker *marker, Module *module) {
  size_t length = strlen(module->name);
  index_resources(marker, module, module);
  for (uint32_t i = 0; i < marker->plan->file_count; i++) {
    const ProgramFile *file = marker->program->files.items[i];
    Module *other = file->ships && !file->key ? program_module(marker->program, i) : NULL;
    if (other && strncmp(other->name, module->name, length) == 0 && strcmp(other->name + length, ".resources") == 0)
      index_resources(marker, module, other);
  }
}
