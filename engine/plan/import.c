#include "plan/import.h"

#include "os/hash.h"

enum { KEY_TOKEN_SIZE = 8 };

// ECMA-335 II.6.2.1.3: the last eight bytes of the key's SHA-1, reversed.
static uint32_t add_key_token(ModulePlan *plan, Bytes key) {
  if (!key.size) return 0;
  uint8_t digest[SHA1_DIGEST_LENGTH], token[KEY_TOKEN_SIZE];
  hash_sha1(key, digest);
  for (size_t i = 0; i < sizeof token; i++) token[i] = digest[sizeof digest - 1 - i];
  return plan_add_blob(plan, (Bytes){token, sizeof token});
}

static Token find_or_add_assembly(ModulePlan *plan, const Module *target) {
  FOR_EACH_ROW (reference, module_rows(plan->module, TABLE_ASSEMBLYREF))
    if (strcmp(module_text(plan->module, ASSEMBLYREF_NAME, reference), target->name) == 0) return reference;
  uint32_t key = add_key_token(plan, module_blob(target, ASSEMBLY_PUBLIC_KEY, 1));
  uint32_t name = plan_add_string(plan, target->name);
  uint32_t culture = plan_add_string(plan, module_text(target, ASSEMBLY_CULTURE, 1));
  AddedRow row = {.cells = {module_cell(target, ASSEMBLY_MAJOR, 1), module_cell(target, ASSEMBLY_MINOR, 1),
                            module_cell(target, ASSEMBLY_BUILD, 1), module_cell(target, ASSEMBLY_REVISION, 1), 0, key,
                            name, culture}};
  return plan_add_row(plan, TABLE_ASSEMBLYREF, row);
}

Token plan_import_assembly(ModulePlan *plan, const Module *target) {
  uint64_t *known = map_at(&plan->imports, (uint64_t)target->index + 1);
  if (!*known) *known = find_or_add_assembly(plan, target);
  return (Token)*known;
}

static Token core_scope(const Module *module) {
  static const char *const names[] = {"System.Runtime", "netstandard", "mscorlib", "System.Private.CoreLib"};
  FOR_EACH_ROW (type, module_rows(module, TABLE_TYPEREF))
    if (module_type_is(module, type, "System", "Object")) return module_token(module, TYPEREF_SCOPE, type);
  FOR_EACH_ROW (reference, module_rows(module, TABLE_ASSEMBLYREF))
    for (size_t i = 0; i < COUNT_OF(names); i++)
      if (strcmp(module_text(module, ASSEMBLYREF_NAME, reference), names[i]) == 0) return reference;
  return 0;
}

static Token find_or_add_core_type(ModulePlan *plan, TypeName name) {
  Module *module = plan->module;
  if (token_table(module_find_type(module, 0, (TypeName){"System", "Object"})) == TABLE_TYPEDEF)
    return module_find_type(module, 0, name);
  FOR_EACH_ROW (type, module_rows(module, TABLE_TYPEREF))
    if (module_type_is(module, type, name.space, name.name)) return type;
  Token scope = core_scope(module);
  if (!scope) return 0;
  uint32_t space = plan_add_string(plan, name.space);
  return plan_add_row(plan, TABLE_TYPEREF, (AddedRow){.cells = {scope, plan_add_string(plan, name.name), space}});
}

Token plan_import_core_type(ModulePlan *plan, TypeName name) {
  uint64_t key = hash_bytes(bytes_of_text(name.name), hash_bytes(bytes_of_text(name.space), 0)) | UINT64_C(1) << 63;
  uint64_t *known = map_at(&plan->imports, key);
  if (!*known) *known = find_or_add_core_type(plan, name);
  return (Token)*known;
}

Token plan_import_member(ModulePlan *plan, Token parent, const char *name, Bytes signature) {
  AddedRow row = {.cells = {parent, plan_add_string(plan, name), plan_add_blob(plan, signature)}};
  return plan_add_row(plan, TABLE_MEMBERREF, row);
}
