// What keeps an image's code from being carried, or all images'.
#include "carry/carrier.h"

#include "metadata/attribute.h"
#include "metadata/lookup.h"
#include "metadata/names.h"

static bool is_known_section(uint32_t type) {
  enum { FIRST = 100, OLD_TYPES = 107, OLD_INLINING = 110, OLD_PROFILE = 111, LAST = 123 };
  return type >= FIRST && type <= LAST && type != OLD_TYPES && type != OLD_INLINING && type != OLD_PROFILE;
}

// From .NET 11 on, the code that the compiler adds to async methods names parts of the core library there.
static bool refers_to_others(const Module *module) {
  static const Table referring[] = {TABLE_ASSEMBLYREF, TABLE_MODULEREF, TABLE_TYPEREF, TABLE_MEMBERREF};
  Error ignored = {0};
  Module *manifest = module_open_metadata(module->path, r2r_section(&module->image, R2R_SECTION_MANIFEST), &ignored);
  bool refers = !manifest || r2r_bubble_mvids(&module->image).size;
  size_t tables = r2r_header(&module->image).major >= R2R_MAJOR_OF_NET_11 ? 1 : COUNT_OF(referring);
  for (size_t i = 0; manifest && i < tables; i++) refers |= manifest->row_counts[referring[i]] != 0;
  if (manifest) module_close(manifest);
  error_clear(&ignored);
  return refers;
}

const char *carry_obstacle(const Module *module) {
  enum { KNOWN_FLAGS = 0x4F };
  ReadyToRun header = r2r_header(&module->image);
  R2rTarget target = r2r_target(&module->image);
  if (!header.present) return "it has no native code";
  if (header.flags & R2R_COMPONENT || r2r_section_range(header, R2R_SECTION_COMPONENTS).rva)
    return "its code is in a composite image";
  if (!r2r_is_known_version(header)) return "it was not compiled for .NET 8 to 11";
  bool is_known_target = target.machine == PE_MACHINE_AMD64
                             ? target.system == R2R_LINUX || target.system == R2R_WINDOWS
                             : target.machine == PE_MACHINE_ARM64 && target.system == R2R_LINUX;
  if (!is_known_target) return "it was not compiled for linux-x64, linux-arm64 or win-x64";
  if (r2r_section_range(header, R2R_SECTION_HOT_COLD).size) return "its methods are split into hot and cold parts";
  if (!r2r_section_range(header, R2R_SECTION_FUNCTIONS).size) return "it holds no compiled method";
  for (size_t at = 0; at < header.sections.size; at += R2R_SECTION_ROW_SIZE)
    if (!is_known_section(load_u32(header.sections.data + at))) return "it has a section that is not understood";
  if (r2r_section_range(header, R2R_SECTION_COMPONENT_INLINING).rva || refers_to_others(module))
    return "it holds code of other assemblies, as in a version bubble";
  return header.flags & ~(uint32_t)KNOWN_FLAGS ? "it has a flag that is not understood" : NULL;
}

static void refuse(Carry *carry, Item item, const char *cause) {
  uint32_t table = token_table(item.token);
  if (carry->obstacle.size) return;
  buffer_append_text(&carry->obstacle, "a rule changed ");
  if (table != TABLE_TYPEDEF && table != TABLE_METHOD && table != TABLE_FIELD)
    buffer_append_text(&carry->obstacle, item.module->name);
  else
    names_definition(&carry->obstacle, item);
  buffer_format(&carry->obstacle, ", %s", cause);
}

typedef enum { KIND_UNSEEN, KIND_PLAIN, KIND_NON_VERSIONABLE, KIND_SHAPES_CODE, KIND_THREAD_STATIC } AttributeKind;

static AttributeKind kind_of(const Module *module, Token attribute) {
  // The runtime reads these for a layout or a calling convention, which compiled code has built in.
  static const char *const shaping[] = {
      "InlineArrayAttribute",           "IsByRefLikeAttribute",
      "FixedAddressValueTypeAttribute", "IntrinsicAttribute",
      "UnmanagedCallersOnlyAttribute",  "UnmanagedCallConvAttribute",
      "SuppressGCTransitionAttribute",  "DisableRuntimeMarshallingAttribute",
  };
  const char *name = module_type_name(module, attribute_type(module, attribute)).name;
  if (strcmp(name, "ThreadStaticAttribute") == 0) return KIND_THREAD_STATIC;
  for (size_t i = 0; i < COUNT_OF(shaping); i++)
    if (strcmp(name, shaping[i]) == 0) return KIND_SHAPES_CODE;
  return attribute_is(module, attribute, "System.Runtime.Versioning", "NonVersionableAttribute") ? KIND_NON_VERSIONABLE
                                                                                                 : KIND_PLAIN;
}

// A placeholder needs no attribute but the one that says which room it takes.
static bool needs_attribute(const ModulePlan *plan, Token parent, AttributeKind kind) {
  if (plan_is_removed(plan, parent) || plan_is_removed(plan, module_owner(plan->module, parent))) return false;
  return kind == KIND_THREAD_STATIC || !(plan_tags(plan, parent) & ROW_IS_PLACEHOLDER);
}

static void read_attributes(Carry *carry, const ModulePlan *plan) {
  Module *module = plan->module;
  Map kinds = {0};
  FOR_EACH_ROW (attribute, module_rows(module, TABLE_ATTRIBUTE)) {
    uint64_t *kind = map_at(&kinds, (uint64_t)module_cell(module, ATTRIBUTE_CONSTRUCTOR, attribute) + 1);
    if (!*kind) *kind = kind_of(module, attribute);
    if (*kind == KIND_PLAIN) continue;
    Item parent = {module, module_token(module, ATTRIBUTE_PARENT, attribute)};
    if (*kind == KIND_NON_VERSIONABLE && token_table(parent.token) == TABLE_METHOD)
      VECTOR_PUSH(carry->non_versionable, item_key(parent));
    else if (*kind != KIND_NON_VERSIONABLE && plan_is_removed(plan, attribute) &&
             needs_attribute(plan, parent.token, (AttributeKind)*kind))
      refuse(carry, parent, "by removing an attribute that decides a layout or a calling convention");
  }
  map_free(&kinds);
}

// A static property is the exception: it is named in the IL of each method that uses it, which was folded.
static bool is_expanded_unseen(Item method) {
  bool is_static = module_cell(method.module, METHOD_FLAGS, method.token) & MEMBER_STATIC;
  return (!is_static || signature_shape(method.module, method.token).parameter_count) &&
         attribute_marks_intrinsic(method);
}

static void check_intrinsics(Carry *carry, const ModulePlan *plan) {
  FOR_EACH_ROW (token, module_rows(plan->module, TABLE_METHOD))
    if (changes_is_ruled(carry->plan, (Item){plan->module, token}) && is_expanded_unseen((Item){plan->module, token}))
      refuse(carry, (Item){plan->module, token}, "which the compiler expands in place");
}

static bool has_rules(const ModulePlan *plan) { return plan->ruled_count || plan->module->edits; }

void obstacles_find(Carry *carry) {
  Plan *plan = carry->plan;
  for (uint32_t i = 0; i < plan->file_count; i++) {
    const ModulePlan *own = plan->modules[i];
    carry->has_rules |= own && has_rules(own);
    if (!own || !own->changed || plan_deletes(plan, own->module)) continue;
    read_attributes(carry, own);
    if (has_rules(own)) check_intrinsics(carry, own);
  }
  Arena arena = {0};
  FOR_EACH (key, carry->non_versionable) {
    Item method = program_item(plan->program, *key);
    Item ruled = changes_ruled_operand(plan, method, &arena);
    if (!ruled.module && changes_rest_on_rule(plan, method)) ruled = method;
    if (ruled.module) refuse(carry, ruled, "which any assembly may have inlined without a record");
  }
  arena_free(&arena);
}
