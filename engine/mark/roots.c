// Where marking starts: the script's roots, the runtime's own, and what a kept module brings with it.
#include "mark/marker.h"

static const char is_root[] = "is a root";

// The runtime makes objects of some types without running a constructor, and calls finalizers.
void roots_start(Marker *marker) {
  Module *core = program_core_library(marker->program);
  mark_from(marker, 0, 0);
  if (core) fold_require(marker->fold_pass, core);
  FOR_EACH (named, marker->roles) {
    Item type = core && named->role == ROLE_MADE_BY_RUNTIME ? resolve_type_name(core, named->name) : (Item){0};
    if (type.module)
      mark_when(marker, (ConditionalMark){
                            .needs = {row_mark(type, KEPT)}, .then = row_mark(type, INSTANTIATED), .reason = is_root});
  }
  for (Element element = 0; element < COUNT_OF(marker->primitives); element++)
    if (element_type_name(element))
      marker->primitives[element] = resolve_type_name(core, (TypeName){"System", element_type_name(element)});
  Item object = marker->primitives[ELEMENT_OBJECT];
  if (object.module)
    mark(marker, item_in_module(object, module_first_member(core, object.token, TABLE_METHOD, "Finalize")), KEPT,
         "is called by the runtime");
  Module *expressions = marker->options.keep_operators
                            ? program_find_module(marker->program, bytes_of_text("System.Linq.Expressions"))
                            : NULL;
  marker->expression_type = resolve_type_name(expressions, (TypeName){"System.Linq.Expressions", "Expression"});
}

static void mark_whole_module(Marker *marker, Module *module, const char *reason) {
  static const Table described[] = {TABLE_PROPERTY, TABLE_EVENT, TABLE_EXPORTEDTYPE};
  marks_of(marker, module)->is_whole = true;
  FOR_EACH_ROW (type, module_rows(module, TABLE_TYPEDEF))
    mark(marker, (Item){module, type}, VISIBLE | ALL_FIELDS | ALL_METHODS, reason);
  for (size_t i = 0; i < COUNT_OF(described); i++)
    FOR_EACH_ROW (row, module_rows(module, described[i])) mark(marker, (Item){module, row}, KEPT, reason);
}

// Nothing refers to such an interface: the runtime asks an object for it by way of one that it extends.
static void index_dynamic_interfaces(Marker *marker, Module *module) {
  FOR_EACH_ROW (token, module_rows(module, TABLE_TYPEDEF)) {
    Item type = {module, token};
    if (!is_interface(type) || !interfaces_is_dynamic(type)) continue;
    FOR_EACH_ROW (row, module_rows_of(module, INTERFACEIMPL_CLASS, token))
      mark_when(marker,
                (ConditionalMark){
                    .needs = {row_mark(resolve_type(module, module_token(module, INTERFACEIMPL_INTERFACE, row)), KEPT)},
                    .then = row_mark(type, KEPT),
                    .reason = "is implemented dynamically by"});
  }
}

// They may be in any assembly, so all are opened, but only once some type answers such casts.
void roots_follow_dynamic_casts(Marker *marker) {
  if (marker->has_dynamic_casts) return;
  marker->has_dynamic_casts = true;
  for (uint32_t i = 0; i < marker->plan->file_count; i++) {
    Module *module = marker->program->files.items[i]->ships ? program_module(marker->program, i) : NULL;
    if (module) index_dynamic_interfaces(marker, module);
  }
}

void roots_follow_module(Marker *marker, Module *module) {
  Item assembly = {module, token_make(TABLE_ASSEMBLY, 1)}, globals = {module, token_make(TABLE_TYPEDEF, 1)};
  if (!is_linked(marker, module)) {
    mark_whole_module(marker, module, "is copied whole, with");
    FOR_EACH_ROW (type, module_rows(module, TABLE_TYPEREF)) references_mark_forwarder(marker, (Item){module, type});
  }
  if (module_first_member(module, globals.token, TABLE_METHOD, ".cctor"))
    types_mark_static_constructor(marker, globals);
  attributes_consider(marker, module_row(module));
  if (module_has(module, assembly.token)) {
    attributes_consider(marker, assembly);
    attributes_mark_security(marker, assembly);
    add_task(marker, EXAMINE_MEMBER, assembly);
  }
  FOR_EACH_ROW (file, module_rows(module, TABLE_FILE))
    mark(marker, module_row(resolve_scope(module, file)), KEPT, "is made of");
  placeholders_follow_module(marker, module);
  typemaps_index_module(marker, module);
  resources_index_module(marker, module);
}

// Folding has hidden some references from marking, and others were to be pointed past their facades.
void marker_keep_module_whole(Marker *marker, Module *module, Cause cause) {
  static const Table referring[] = {TABLE_TYPEREF,    TABLE_MEMBERREF,     TABLE_TYPESPEC,
                                    TABLE_METHODSPEC, TABLE_STANDALONESIG, TABLE_ATTRIBUTE};
  static const Table forwarded[] = {TABLE_TYPEREF, TABLE_EXPORTEDTYPE};
  ModuleMarks *marks = marks_of(marker, module);
  mark_from(marker, cause, 0);
  mark(marker, module_row(module), KEPT, is_root);
  imply(marker, row_mark(module_row(module), IS_WHOLE));
  if (!is_linked(marker, module)) return;
  marks->action = ACTION_COPY;
  marks->was_linked = true;
  mark_from(marker, item_key(module_row(module)), IS_WHOLE);
  mark_whole_module(marker, module, "is kept whole, with");
  for (size_t i = 0; i < COUNT_OF(referring); i++)
    FOR_EACH_ROW (row, module_rows(module, referring[i])) mark(marker, (Item){module, row}, KEPT, "refers to");
  for (size_t i = 0; i < COUNT_OF(forwarded); i++)
    FOR_EACH_ROW (row, module_rows(module, forwarded[i])) references_mark_forwarder(marker, (Item){module, row});
  placeholders_follow_module(marker, module);
  FOR_EACH (attribute, marks->renamed_attributes)
    VECTOR_PUSH(marker->queue, row_mark((Item){module, *attribute}, KEPT));
}

static bool type_is_exposed(const Module *module, Token type, bool has_friends) {
  for (; type; type = module_owner(module, type)) {
    uint32_t visibility = module_cell(module, TYPEDEF_FLAGS, type) & TYPE_VISIBILITY;
    bool is_open = visibility == TYPE_PUBLIC || visibility == TYPE_NESTED_PUBLIC || visibility == TYPE_NESTED_FAMILY ||
                   visibility == TYPE_NESTED_FAMILY_OR_ASSEMBLY;
    if (!is_open && (!has_friends || visibility == TYPE_NESTED_PRIVATE)) return false;
  }
  return true;
}

static void mark_exposed_members(Marker *marker, Item type, bool has_friends) {
  static const Column lists[] = {TYPEDEF_FIELDS, TYPEDEF_METHODS}, flags[] = {FIELD_FLAGS, METHOD_FLAGS};
  mark(marker, type, VISIBLE, is_root);
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    FOR_EACH_ROW (member, module_members(type.module, lists[i], type.token)) {
      uint32_t access = module_cell(type.module, flags[i], member) & MEMBER_ACCESS;
      if (access > MEMBER_PRIVATE && (has_friends || access >= MEMBER_FAMILY))
        mark(marker, item_in_module(type, member), VISIBLE, is_root);
    }
  }
}

static void mark_surface(Marker *marker, Module *module, bool is_library) {
  bool has_friends = attribute_find(module, token_make(TABLE_ASSEMBLY, 1), "System.Runtime.CompilerServices",
                                    "InternalsVisibleToAttribute");
  FOR_EACH_ROW (type, module_rows(module, TABLE_TYPEDEF)) {
    if (token_row(type) > 1 && type_is_exposed(module, type, has_friends))
      mark_exposed_members(marker, (Item){module, type}, has_friends);
    else if (is_library && module_cell(module, TYPEDEF_FLAGS, type) & TYPE_INTERFACE)
      mark(marker, (Item){module, type}, VISIBLE | ALL_FIELDS | ALL_METHODS, is_root);
  }
  FOR_EACH_ROW (forwarder, module_rows(module, TABLE_EXPORTEDTYPE)) {
    Item type = resolve_type(module, forwarder);
    mark(marker, (Item){module, forwarder}, KEPT, is_root);
    if (type.module && type.module->ships) mark_exposed_members(marker, type, false);
  }
}

bool marker_root_module(Marker *marker, Module *module, RootMode mode, Cause cause) {
  Token entry = module->image.cli.entry_point;
  bool has_entry = token_table(entry) == TABLE_METHOD && module_has(module, entry);
  if (mode == ROOT_ENTRY_POINT && !has_entry) return false;
  if (!module->ships) return true;
  ModuleMarks *marks = marks_of(marker, module);
  mark_from(marker, cause, 0);
  mark(marker, module_row(module), KEPT, is_root);
  if (has_entry) mark(marker, (Item){module, entry}, mode == ROOT_ENTRY_POINT ? VISIBLE : KEPT, "is the entry point");
  if (mode == ROOT_LIBRARY) {
    marks->is_library = true;
    marks->optimizations &= OPTIMIZE_BEFORE_FIELD_INIT | OPTIMIZE_CONSTANTS;
  }
  if (mode == ROOT_ALL) mark_whole_module(marker, module, is_root);
  if (mode == ROOT_VISIBLE || mode == ROOT_LIBRARY) mark_surface(marker, module, mode == ROOT_LIBRARY);
  return true;
}

void marker_keep(Marker *marker, Item item, uint32_t members, Item when, Cause cause) {
  COUNT_CALL(marker->program->counters, marker_keep);
  uint32_t table = token_table(item.token),
           bits = table == TABLE_MODULE || table == TABLE_EXPORTEDTYPE ? KEPT : VISIBLE;
  if (table == TABLE_EXPORTEDTYPE) {
    Item type = resolve_type(item.module, item.token);
    if (type.module) marker_keep(marker, type, members, when, cause);
  }
  if (table == TABLE_TYPEDEF)
    bits |= (members & KEEP_FIELDS ? ALL_FIELDS : 0) | (members & KEEP_METHODS ? ALL_METHODS : 0) |
            (members & KEEP_NESTED ? ALL_NESTED : 0);
  mark_from(marker, cause, 0);
  mark_when(marker, (ConditionalMark){.needs = {row_mark(when, KEPT)},
                                      .then = row_mark(item, bits),
                                      .reason = when.module ? "has a rule that keeps" : is_root});
}
