// Points a linked module's type references, and the type names in its attributes, past the facades that go.
#include "mark/marker.h"

#include "plan/import.h"

typedef struct {
  Marker *marker;
  Module *module;
  Arena *arena;
  Buffer *out;
  const uint8_t *copied; // the old bytes before this are in `out`
} Splice;

static void copy_until(Splice *splice, const uint8_t *at) {
  buffer_append(splice->out, (Bytes){splice->copied, (size_t)(at - splice->copied)});
  splice->copied = at;
}

// A name's arguments come before its own assembly. The runtime binds by simple name, so that is all that is written.
static void splice_name(Splice *splice, const ParsedTypeName *name) {
  for (const ParsedTypeName *argument = name->arguments; argument; argument = argument->next)
    splice_name(splice, argument);
  Module *scope = name->assembly.data ? type_name_scope(name, splice->module) : NULL;
  Module *target = references_bypass_facades(splice->marker, scope, name->outermost.name);
  if (target == scope) return;
  copy_until(splice, name->qualifier.data);
  buffer_append_text(splice->out, target->name);
  splice->copied += name->qualifier.size;
}

// `length_size` steps back over the text's own length, as the blob has it.
static void splice_text(Splice *blob, Bytes text) {
  const ParsedTypeName *name = type_name_parse(text, blob->arena);
  size_t length_size = text.size < 0x80 ? 1 : text.size < 0x4000 ? 2 : 4;
  if (!name || text.data - length_size < blob->copied) return;
  Buffer renamed = {0};
  Splice splice = {blob->marker, blob->module, blob->arena, &renamed, text.data};
  splice_name(&splice, name);
  copy_until(&splice, text.data + text.size);
  copy_until(blob, text.data - length_size);
  buffer_blob(blob->out, buffer_view(&renamed));
  blob->copied = text.data + text.size;
  buffer_free(&renamed);
}

static void splice_value(Splice *blob, const AttributeValue *value) {
  splice_text(blob, value->enum_name);
  if (value->element == ELEMENT_SYSTEM_TYPE) splice_text(blob, value->text);
  for (uint32_t i = 0; i < value->count; i++) splice_value(blob, &value->items[i]);
}

static void rename_in_attribute(Marker *marker, ModulePlan *plan, Token attribute, Arena *arena) {
  Bytes old = module_blob(plan->module, ATTRIBUTE_VALUE, attribute);
  AttributeArguments arguments;
  Buffer renamed = {0};
  Splice blob = {marker, plan->module, arena, &renamed, old.data};
  attribute_decode(plan->module, attribute, arena, &arguments);
  for (uint32_t i = 0; i < arguments.count; i++) splice_value(&blob, &arguments.values[i]);
  copy_until(&blob, old.data + old.size);
  plan_set_cell(plan, ATTRIBUTE_VALUE, attribute, plan_add_blob(plan, buffer_view(&renamed)));
  buffer_free(&renamed);
}

static void retarget_row(Marker *marker, ModulePlan *plan, Column column, Token row, TypeName name) {
  Token named = plan_cell(plan, column, row);
  Module *scope = token_table(named) == TABLE_ASSEMBLYREF ? resolve_scope(plan->module, named) : NULL;
  Module *target = references_bypass_facades(marker, scope, name);
  if (target == scope) return;
  if (target != plan->module)
    plan_set_cell(plan, column, row, plan_import_assembly(plan, target));
  else if (column == TYPEREF_SCOPE)
    plan_set_cell(plan, column, row, token_make(TABLE_MODULE, 1));
}

void retarget_module(Marker *marker, const ModuleMarks *marks, ModulePlan *plan, Arena *scratch) {
  Module *module = plan->module;
  for (uint32_t row = 1; row <= plan_row_count(plan, TABLE_TYPEREF); row++) {
    Token type = token_make(TABLE_TYPEREF, row);
    TypeName name = {plan_string(plan, plan_cell(plan, TYPEREF_NAMESPACE, type)),
                     plan_string(plan, plan_cell(plan, TYPEREF_NAME, type))};
    // A stub may have added a reference, or taken up one that nothing else kept.
    if (!module_has(module, type) || marks->bits[TABLE_TYPEREF][row] & KEPT ||
        strcmp(name.name, "NotSupportedException") == 0)
      retarget_row(marker, plan, TYPEREF_SCOPE, type, name);
  }
  FOR_EACH_ROW (forwarder, module_rows(module, TABLE_EXPORTEDTYPE))
    if (marks->bits[TABLE_EXPORTEDTYPE][token_row(forwarder)] & KEPT)
      retarget_row(marker, plan, EXPORTEDTYPE_IMPLEMENTATION, forwarder, module_type_name(module, forwarder));
  FOR_EACH (attribute, marks->renamed_attributes) rename_in_attribute(marker, plan, *attribute, scratch);
}
