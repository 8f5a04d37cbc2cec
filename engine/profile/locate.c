#include "profile/locate.h"

#include "identity/encode.h"
#include "metadata/names.h"
#include "metadata/resolve.h"
#include "profile/intern.h"

enum { NOT_THERE = 1 }; // no item's key

static Item remember(Locator *locator, Id id, Item item) {
  *map_at(&locator->known, id) = item.module ? item_key(item) : NOT_THERE;
  return item;
}

// Remembered under the text of its MVID or its name. A shipping file may have been renamed.
static Module *find_module(Locator *locator, Id text, bool is_mvid) {
  Program *program = locator->program;
  uint64_t known = map_get(&locator->known, text);
  if (known) return program_item(program, known).module;
  Bytes wanted = id_bytes(&locator->profile->ids, text);
  Module *found = NULL;
  for (uint32_t i = 0; i < program->files.count && !found; i++) {
    Module *module = is_mvid || program->files.items[i]->ships ? program_module(program, i) : NULL;
    if (module && bytes_equal(is_mvid ? module_guid(module, MODULE_MVID, 1) : bytes_of_text(module->name), wanted))
      found = module;
  }
  return remember(locator, text, (Item){found || is_mvid ? found : program_find_module(program, wanted), 0}).module;
}

Item locate_row(Locator *locator, Id row) {
  const Identity *identity = id_get(&locator->profile->ids, row);
  Module *module = find_module(locator, identity->parts[0], true);
  return module && module_has(module, identity->number) ? (Item){module, identity->number} : (Item){0};
}

static Item find_named(Locator *locator, const Identity *type) {
  const Identities *ids = &locator->profile->ids;
  TypeName name = {id_string(ids, type->parts[PART_SPACE]), id_string(ids, type->parts[PART_TYPE_NAME])};
  Id scope = type->parts[PART_SCOPE];
  if (id_is(ids, scope, ID_TEXT)) return resolve_type_name(find_module(locator, scope, false), name);
  if (id_is(ids, scope, ID_ROW)) {
    Item reference = locate_row(locator, scope);
    return resolve_type_name(reference.module ? resolve_scope(reference.module, reference.token) : NULL, name);
  }
  Item outer = locate_type(locator, scope);
  Token nested = outer.module ? module_find_type(outer.module, outer.token, name) : 0;
  return nested ? (Item){outer.module, nested} : (Item){0};
}

static Item find_type(Locator *locator, Id id) {
  const Identity *type = id_get(&locator->profile->ids, id);
  switch (type->kind) {
  case ID_NAMED: return find_named(locator, type);
  case ID_INSTANCE: return locate_type(locator, type->parts[0]);
  case ID_PRIMITIVE:
    return resolve_type_name(program_core_library(locator->program),
                             (TypeName){"System", element_type_name(type->number)});
  case ID_ROW: {
    Item row = locate_row(locator, id);
    return row.module ? resolve_type(row.module, row.token) : row;
  }
  default: return (Item){0};
  }
}

Item locate_type(Locator *locator, Id type) {
  uint64_t known = map_get(&locator->known, type);
  if (known) return program_item(locator->program, known);
  return remember(locator, type, find_type(locator, type));
}

// Equal but for the assemblies that they name. A foreign type on the right is like any named one of its kind.
static bool alike(const Identities *ids, Id left, Id right) {
  if (left == right) return true;
  const Identity *a = id_get(ids, left), *b = id_get(ids, right);
  if (id_foreign_token(ids, right)) return a->kind == ID_NAMED && a->is_value_type == b->is_value_type;
  if (a->kind == ID_TEXT || a->kind != b->kind || a->number != b->number || a->count != b->count) return false;
  bool top_level =
      a->kind == ID_NAMED && !id_is(ids, a->parts[PART_SCOPE], ID_NAMED) && !id_is(ids, b->parts[PART_SCOPE], ID_NAMED);
  for (uint32_t i = top_level ? PART_SPACE : 0; i < a->count; i++)
    if (!alike(ids, a->parts[i], b->parts[i])) return false;
  return true;
}

static Item find_declared(Locator *locator, const Identity *method) {
  const Identities *ids = &locator->profile->ids;
  Item owner = locate_type(locator, method->parts[PART_OWNER]), found = {0};
  Id name = method->parts[PART_NAME], wanted = method->parts[PART_SIGNATURE];
  if (!owner.module || !id_is(ids, name, ID_TEXT) || !id_is(ids, wanted, ID_SIGNATURE)) return found;
  Interner interner = {.profile = locator->profile, .module = owner.module};
  Buffer foreign = {0}; // the very bytes, if this is the build that they came from
  if (id_get(ids, wanted)->has_foreign) encode_foreign(ids, &foreign, wanted);
  MemberSearch search = module_find_member(owner.module, owner.token, TABLE_METHOD, id_string(ids, name));
  uint32_t matches = 0;
  bool is_exact = false;
  for (Token token; !is_exact && (token = member_search_next(&search)) != 0;) {
    if (signature_shape(owner.module, token).parameter_count != id_get(ids, wanted)->count - 1) continue;
    Bytes bytes = signature_of(owner.module, token);
    Id signature = intern_signature(&interner, bytes);
    if (!signature || !alike(ids, signature, wanted)) continue;
    is_exact = signature == wanted || bytes_equal(bytes, buffer_view(&foreign));
    found = (Item){owner.module, token};
    matches++;
  }
  buffer_free(&foreign);
  interner_free(&interner);
  return is_exact || matches == 1 ? found : (Item){0};
}

// Every label at once, since each method's name has to be printed.
static void find_labels(Locator *locator) {
  const Identities *ids = &locator->profile->ids;
  Buffer name = {0};
  for (uint32_t i = 0; i < locator->program->files.count; i++) {
    Module *module = locator->program->files.items[i]->ships ? program_module(locator->program, i) : NULL;
    if (!module) continue;
    FOR_EACH_ROW (method, module_rows(module, TABLE_METHOD)) {
      name.size = 0;
      names_member(&name, (Item){module, method});
      Id label = id_find(ids, ID_LABEL, 0, &(Id){id_find_text(ids, buffer_view(&name))}, 1);
      if (label && !map_get(&locator->known, label)) remember(locator, label, (Item){module, method});
    }
  }
  buffer_free(&name);
  locator->labels_tried = true;
}

Item locate_method(Locator *locator, Id method) {
  const Identities *ids = &locator->profile->ids;
  const Identity *identity = id_get(ids, method);
  if (identity->kind == ID_LABEL && !locator->labels_tried) find_labels(locator);
  uint64_t known = map_get(&locator->known, method);
  if (known) return program_item(locator->program, known);
  Id name = identity->kind == ID_METHOD ? identity->parts[PART_NAME] : method;
  Item found = {0};
  if (id_is(ids, name, ID_ROW)) {
    Item row = locate_row(locator, name);
    if (row.module) found = resolve_member(row.module, row.token);
  } else if (identity->kind == ID_METHOD) {
    found = find_declared(locator, identity);
  }
  return remember(locator, method, token_table(found.token) == TABLE_METHOD ? found : (Item){0});
}

void locator_free(Locator *locator) { map_free(&locator->known); }
