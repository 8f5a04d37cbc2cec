// Compiled code holds the offsets of fields as plain numbers. So where that code is carried or copied, a field that
// nothing uses still takes its room, as a placeholder that needs as little else as it can.
//
// Before .NET 9 the runtime gave all of an assembly's static fields one block, behind a byte for each type. There every
// type stays too, as a shell that holds nothing but such placeholders.
#include "mark/marker.h"

#include "metadata/attribute.h"
#include "pe/readytorun.h"

#include <inttypes.h>
#include <stdio.h>

static bool is_in_pool(const ModuleMarks *marks, Token type) {
  return marks->layouts == LAYOUTS_OF_POOL && !(row_bits(marks, type) & HAS_GENERICS);
}

static bool takes_room(const ModuleMarks *marks, Token field, bool in_pool, bool in_kept_type) {
  uint32_t flags = module_cell(marks->module, FIELD_FLAGS, field);
  if (flags & FIELD_LITERAL) return false;
  return (in_pool && flags & MEMBER_STATIC) || (in_kept_type && !(flags & FIELD_HAS_RVA));
}

// The element that can stand for a field's type, or ELEMENT_END when nothing can.
static Element stand_in(const Module *module, Token field) {
  Cursor type = cursor_over(signature_result(signature_of(module, field)));
  Element element = signature_peek(&type);
  if (element == ELEMENT_GENERICINST && cursor_u8(&type)) element = cursor_peek(&type);
  switch (element) {
  case ELEMENT_CLASS:
  case ELEMENT_STRING:
  case ELEMENT_OBJECT:
  case ELEMENT_SZARRAY:
  case ELEMENT_ARRAY: return ELEMENT_OBJECT;
  case ELEMENT_PTR:
  case ELEMENT_FNPTR: return ELEMENT_I;
  default: return element_size(element) ? element : ELEMENT_END;
  }
}

static void hold_room(Marker *marker, Item type, bool in_pool, bool in_kept_type) {
  static const char reason[] = "keeps room, for its native code, for a field of";
  const ModuleMarks *marks = &marker->modules[type.module->index];
  FOR_EACH_ROW (field, module_members(type.module, TYPEDEF_FIELDS, type.token)) {
    if (!takes_room(marks, field, in_pool, in_kept_type)) continue;
    if (!stand_in(type.module, field))
      references_mark_column(marker, item_in_module(type, field), FIELD_SIGNATURE, reason);
    if (row_bits(marks, field) & HAS_ATTRIBUTES)
      mark(marker, item_in_module(type, attribute_find(type.module, field, "System", "ThreadStaticAttribute")),
           CONSIDERED, reason);
  }
}

void placeholders_follow_type(Marker *marker, Item type) {
  if (is_linked(marker, type.module) && marker->modules[type.module->index].layouts)
    hold_room(marker, type, false, true);
}

// For the types that marking has already passed, and for those in a pool.
static void hold_room_in_module(Marker *marker, Module *module) {
  if (!is_linked(marker, module) || !(marked_bits(marker, module_row(module)) & KEPT)) return;
  const ModuleMarks *marks = &marker->modules[module->index];
  uint64_t current = marker->current;
  FOR_EACH_ROW (token, module_rows(module, TABLE_TYPEDEF)) {
    bool is_kept = row_bits(marks, token) & KEPT, in_pool = is_in_pool(marks, token);
    marker->current = item_key(is_kept ? (Item){module, token} : module_row(module));
    if (is_kept || in_pool) hold_room(marker, (Item){module, token}, in_pool, is_kept);
  }
  marker->current = current;
}

// An image that was compiled in a version bubble may hold another assembly's offsets, and show no sign of it.
static void spread_layouts(Marker *marker, Module *image, Layouts layouts) {
  U32Vector files = {0};
  VECTOR_PUSH(files, image->index);
  while (files.count) {
    Module *module = program_module(marker->program, VECTOR_POP(files));
    if (marker->modules[module->index].layouts >= layouts) continue;
    marker->modules[module->index].layouts = layouts;
    hold_room_in_module(marker, module);
    FOR_EACH_ROW (reference, module_rows(module, TABLE_ASSEMBLYREF)) {
      const Module *other = resolve_scope(module, reference);
      if (other) VECTOR_PUSH(files, other->index);
    }
  }
  VECTOR_FREE(files);
}

// A later runtime refuses the code of .NET 8. Only one that ships is sure to be the one that runs.
static bool pools_statics(const Marker *marker, ReadyToRun image) {
  const Module *core = program_core_library(marker->program);
  return image.major < R2R_MAJOR_OF_NET_9 &&
         !(core && core->ships && r2r_header(&core->image).major >= R2R_MAJOR_OF_NET_9);
}

void placeholders_follow_module(Marker *marker, Module *module) {
  const ModuleMarks *marks = &marker->modules[module->index];
  ReadyToRun header = r2r_header(&module->image);
  bool has_code =
      header.present && (header.flags & R2R_COMPONENT || r2r_section_range(header, R2R_SECTION_FUNCTIONS).size);
  if (marks->layouts == LAYOUTS_OF_POOL) hold_room_in_module(marker, module);
  if (marks->carries_code || (has_code && !is_linked(marker, module)))
    spread_layouts(marker, module, has_code && pools_statics(marker, header) ? LAYOUTS_OF_POOL : LAYOUTS_OF_TYPES);
}

enum { NAME_SIZE = sizeof "<>FFFFFFFFFFFFFFFF" };

// Each attempt gives another name, and none that another row of the table gets.
static const char *number_name(const Module *module, Token row, uint64_t attempt, char name[NAME_SIZE]) {
  snprintf(name, NAME_SIZE, "<>%" PRIX64, token_row(row) + attempt * module->row_counts[token_table(row)]);
  return name;
}

static bool has_namesake(Item field, const char *name) {
  Item type = item_owner(field);
  for (uint32_t depth = 0; type.module && depth < INHERITANCE_LIMIT; depth++, type = resolve_base(type)) {
    MemberSearch search = module_find_member(type.module, type.token, TABLE_FIELD, name);
    for (Token other; (other = member_search_next(&search)) != 0;)
      if (!item_equal(item_in_module(type, other), field)) return true;
  }
  return false;
}

// An obfuscator gives fields one name, so that with a new type the placeholder could capture references to another.
static void rename_apart(ModulePlan *plan, Token field) {
  char name[NAME_SIZE];
  uint64_t attempt = 0;
  if (!has_namesake((Item){plan->module, field}, module_member_name(plan->module, field))) return;
  while (has_namesake((Item){plan->module, field}, number_name(plan->module, field, attempt, name))) attempt++;
  plan_set_cell(plan, FIELD_NAME, field, plan_add_string(plan, name));
}

// Its flags stay. Any proved reflection that would find it by those has kept it as a field in full.
static void make_placeholder(ModulePlan *plan, Token field, uint32_t *signatures) {
  Element element = stand_in(plan->module, field);
  const uint8_t bytes[] = {SIGNATURE_FIELD, (uint8_t)element};
  Bytes signature = {bytes, sizeof bytes};
  plan_tag(plan, field, ROW_IS_PLACEHOLDER);
  if (!element || bytes_equal(signature, signature_of(plan->module, field))) return;
  if (!signatures[element]) signatures[element] = plan_add_blob(plan, signature);
  plan_set_cell(plan, FIELD_SIGNATURE, field, signatures[element]);
  rename_apart(plan, field);
}

// An interface needs no base type.
static void make_shell(ModulePlan *plan, Token type) {
  static const Column describing[] = {NESTEDCLASS_NESTED, CLASSLAYOUT_PARENT, GENERICPARAM_OWNER, SECURITY_PARENT};
  char name[NAME_SIZE];
  uint64_t attempt = 0;
  while (module_find_type(plan->module, 0, (TypeName){"", number_name(plan->module, type, attempt, name)})) attempt++;
  plan_set_cell(plan, TYPEDEF_FLAGS, type, TYPE_INTERFACE | TYPE_ABSTRACT);
  plan_set_cell(plan, TYPEDEF_NAME, type, plan_add_string(plan, name));
  plan_set_cell(plan, TYPEDEF_NAMESPACE, type, 0);
  plan_set_cell(plan, TYPEDEF_EXTENDS, type, 0);
  for (size_t i = 0; i < COUNT_OF(describing); i++)
    FOR_EACH_ROW (row, module_rows_of(plan->module, describing[i], type)) plan_remove(plan, row);
  plan_tag(plan, type, ROW_IS_PLACEHOLDER);
}

void placeholders_make(const ModuleMarks *marks, ModulePlan *plan) {
  uint32_t signatures[ELEMENT_OBJECT + 1] = {0};
  bool has_pool = marks->layouts == LAYOUTS_OF_POOL;
  FOR_EACH_ROW (type, module_rows(plan->module, TABLE_TYPEDEF)) {
    bool is_kept = row_bits(marks, type) & KEPT, in_pool = is_in_pool(marks, type);
    if (!is_kept && has_pool && token_row(type) > 1) make_shell(plan, type);
    if (!is_kept && !in_pool) continue;
    FOR_EACH_ROW (field, module_members(plan->module, TYPEDEF_FIELDS, type))
      if (!(row_bits(marks, field) & KEPT) && takes_room(marks, field, in_pool, is_kept))
        make_placeholder(plan, field, signatures);
  }
}
