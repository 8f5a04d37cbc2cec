// Compiled code holds the offsets of its own assembly's fields as plain numbers. So where that code is to be carried,
// a field that nothing uses still takes its room, as a placeholder that needs as little else as it can.
//
// Before .NET 9 the runtime gave all of an assembly's static fields one block, behind a byte for each type. There every
// type stays too, as a shell that holds nothing but such placeholders.
#include "mark/marker.h"

#include "metadata/attribute.h"
#include "pe/readytorun.h"

#include <stdio.h>

static bool pools_statics(const Module *module) { return r2r_header(&module->image).major < R2R_MAJOR_OF_NET_9; }

static bool is_generic(const ModuleMarks *marks, Token type) { return row_bits(marks, type) & HAS_GENERICS; }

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

static bool keeps_layouts(const Marker *marker, Module *module) {
  return is_linked(marker, module) && plan_of(marker->plan, module)->keeps_layouts;
}

void placeholders_follow_type(Marker *marker, Item type) {
  if (keeps_layouts(marker, type.module)) hold_room(marker, type, false, true);
}

void placeholders_follow_module(Marker *marker, Module *module) {
  if (!keeps_layouts(marker, module) || !pools_statics(module)) return;
  FOR_EACH_ROW (type, module_rows(module, TABLE_TYPEDEF))
    if (!is_generic(marks_of(marker, module), type)) hold_room(marker, (Item){module, type}, true, false);
}

static void make_placeholder(ModulePlan *plan, Token field, uint32_t *signatures) {
  Element element = stand_in(plan->module, field);
  const uint8_t signature[] = {SIGNATURE_FIELD, (uint8_t)element};
  if (element && !signatures[element]) signatures[element] = plan_add_blob(plan, (Bytes){signature, sizeof signature});
  if (element) plan_set_cell(plan, FIELD_SIGNATURE, field, signatures[element]);
  // Private, so that a serializer passes it by as it would a field that is gone.
  uint32_t flags = module_cell(plan->module, FIELD_FLAGS, field) & ~(uint32_t)MEMBER_ACCESS;
  plan_set_cell(plan, FIELD_FLAGS, field, flags | MEMBER_PRIVATE);
  plan_tag(plan, field, ROW_IS_PLACEHOLDER);
}

// An interface needs no base type.
static void make_shell(ModulePlan *plan, Token type) {
  static const Column describing[] = {NESTEDCLASS_NESTED, CLASSLAYOUT_PARENT, GENERICPARAM_OWNER, SECURITY_PARENT};
  char name[sizeof "<>FFFFFFFF"];
  snprintf(name, sizeof name, "<>%X", token_row(type));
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
  bool has_pool = pools_statics(plan->module);
  FOR_EACH_ROW (type, module_rows(plan->module, TABLE_TYPEDEF)) {
    bool is_kept = row_bits(marks, type) & KEPT, in_pool = has_pool && !is_generic(marks, type);
    if (!is_kept && has_pool && token_row(type) > 1) make_shell(plan, type);
    if (!is_kept && !in_pool) continue;
    FOR_EACH_ROW (field, module_members(plan->module, TYPEDEF_FIELDS, type))
      if (!(row_bits(marks, field) & KEPT) && takes_room(marks, field, in_pool, is_kept))
        make_placeholder(plan, field, signatures);
  }
}
