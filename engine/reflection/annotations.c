#include "reflection/annotations.h"

#include "il/decode.h"
#include "reflection/documentation_id.h"
#include "reflection/lineage.h"

#include <strings.h>

NoteKind note_kind(const char *space, const char *name) {
  if (strcmp(space, "System.Diagnostics.CodeAnalysis") != 0) {
    bool is_old =
        strcmp(name, "PreserveDependencyAttribute") == 0 && strcmp(space, "System.Runtime.CompilerServices") == 0;
    return is_old ? NOTE_OLD_DEPENDENCY : NOTE_NONE;
  }
  if (strcmp(name, "DynamicallyAccessedMembersAttribute") == 0) return NOTE_MEMBERS;
  if (strcmp(name, "RequiresUnreferencedCodeAttribute") == 0) return NOTE_REQUIRES;
  if (strcmp(name, "UnconditionalSuppressMessageAttribute") == 0) return NOTE_SUPPRESSION;
  return strcmp(name, "DynamicDependencyAttribute") == 0 ? NOTE_DEPENDENCY : NOTE_NONE;
}

bool note_arguments(Module *module, const Note *note, Arena *arena, AttributeArguments *arguments) {
  if (!note->arguments) return attribute_decode(module, note->attribute, arena, arguments);
  *arguments = *note->arguments;
  return true;
}

const Note *annotations_notes(const Annotations *annotations, Token token) {
  uint64_t first = map_get(&annotations->notes, token);
  const Note *note;
  memcpy(&note, &first, sizeof note);
  return note;
}

static void add_traits(Annotations *annotations, Token token, uint32_t traits) {
  uint32_t table = token_table(token);
  if (table > TABLE_METHOD || !annotations->traits[table] || !module_has(annotations->module, token)) return;
  annotations->traits[table][token_row(token)] |= traits;
  if (table != TABLE_TYPEDEF && traits & (TRAIT_ANNOTATED | TRAIT_REQUIRES))
    add_traits(annotations, module_owner(annotations->module, token), TRAIT_SENSITIVE_MEMBERS);
}

static void add_note(Annotations *annotations, Note note) {
  if (!note.target) return;
  Note *kept = ARENA_UNSET(&annotations->arena, Note, 1);
  *kept = note;
  kept->next = annotations_notes(annotations, note.target);
  *map_at(&annotations->notes, note.target) = (uintptr_t)kept;
  if (note.kind >= NOTE_DEPENDENCY) add_traits(annotations, note.target, TRAIT_DECLARES);
}

static void add_misuse(Annotations *annotations, uint16_t code, Token culprit) {
  Token owner = token_table(culprit) == TABLE_TYPEDEF ? 0 : module_owner(annotations->module, culprit);
  add_note(annotations,
           (Note){.kind = NOTE_MISUSE, .target = owner ? owner : culprit, .code = code, .culprit = culprit});
}

// The first attribute on a slot counts.
static void set_slot(Annotations *annotations, Token token, uint32_t slot, uint32_t value, uint32_t traits) {
  uint64_t *known = map_at(&annotations->slots, (uint64_t)slot << 32 | token);
  if (!*known) *known = value;
  add_traits(annotations, token, traits);
}

static bool is_reflection_type(Item type) {
  return type.module &&
         (lineage_includes(type, "System", "Type") || lineage_includes(type, "System.Reflection", "IReflect"));
}

// Only types, and strings that name them, can be annotated.
static bool can_name_type(Module *module, Bytes type) {
  Cursor cursor = cursor_over(type);
  if (signature_peek(&cursor) == ELEMENT_STRING) return true;
  if (signature_peek(&cursor) == ELEMENT_BYREF) cursor_u8(&cursor);
  Token head = signature_head(cursor_rest(&cursor));
  return module_type_is(module, head, "System", "Type") || is_reflection_type(resolve_type(module, head));
}

static void annotate_method(Annotations *annotations, Token method, int32_t parameter, uint32_t members) {
  Module *module = annotations->module;
  Cursor cursor = cursor_over(signature_of(module, method));
  MethodHeader header = signature_method_header(&cursor);
  if (parameter > (int32_t)header.parameter_count || parameter >= SLOT_RESULT) return;
  Bytes type = {0};
  for (int32_t i = 0; i <= parameter; i++) type = signature_type(&cursor);
  bool fits = parameter >= 0
                  ? can_name_type(module, type)
                  : header.convention & SIGNATURE_HAS_THIS && is_reflection_type(item_owner((Item){module, method}));
  if (!fits)
    add_misuse(annotations, parameter < 0 ? 2041 : parameter == 0 ? 2106 : 2098, method);
  else if (parameter == 0)
    set_slot(annotations, method, SLOT_RESULT, members, TRAIT_ANNOTATED_RESULT);
  else
    set_slot(annotations, method, parameter < 0 ? SLOT_ITSELF : parameter, members, TRAIT_ANNOTATED);
}

static bool is_compiler_generated(const Module *module, Token member) {
  return attribute_find(module, member, "System.Runtime.CompilerServices", "CompilerGeneratedAttribute") != 0;
}

// The one field that an automatic property's accessor reads, or writes; else 0.
static Token backing_field(Annotations *annotations, Token accessor, bool writes) {
  Module *module = annotations->module;
  IlBody body;
  Error error = {0};
  if (!il_has_body(module, accessor) || !is_compiler_generated(module, accessor) ||
      !il_body_read(module, accessor, &annotations->arena, &body, &error)) {
    error_clear(&error);
    return 0;
  }
  Item field = {0};
  IlInstruction instruction;
  for (uint32_t at = 0; at < body.code.size && (at = il_decode(body.code, at, &instruction)) != 0;) {
    if (instruction.opcode != (writes ? OP_STFLD : OP_LDFLD) && instruction.opcode != (writes ? OP_STSFLD : OP_LDSFLD))
      continue;
    if (field.module) return 0;
    field = resolve_member(module, (Token)instruction.operand);
  }
  bool is_own = field.module == module && module_owner(module, field.token) == module_owner(module, accessor);
  return is_own && token_table(field.token) == TABLE_FIELD && is_compiler_generated(module, field.token) ? field.token
                                                                                                         : 0;
}

static void annotate_accessors(Annotations *annotations, Token property, uint32_t members) {
  Module *module = annotations->module;
  Token field = 0;
  bool fields_agree = true;
  FOR_EACH_ROW (row, module_rows_of(module, SEMANTICS_ASSOCIATION, property)) {
    uint32_t kind = module_cell(module, SEMANTICS_KIND, row);
    Token accessor = module_token(module, SEMANTICS_METHOD, row);
    Cursor signature = cursor_over(signature_of(module, accessor));
    uint32_t slot = kind == SEMANTICS_GETTER ? SLOT_RESULT : signature_method_header(&signature).parameter_count;
    if ((kind != SEMANTICS_GETTER && kind != SEMANTICS_SETTER) || !slot) continue;
    if (annotations_slot(annotations, accessor, slot)) add_misuse(annotations, 2043, accessor);
    set_slot(annotations, accessor, slot, members, slot == SLOT_RESULT ? TRAIT_ANNOTATED_RESULT : TRAIT_ANNOTATED);
    Token own = backing_field(annotations, accessor, kind == SEMANTICS_SETTER);
    fields_agree &= !own || !field || own == field;
    if (own) field = own;
  }
  if (!field || !fields_agree) return;
  uint32_t declared = annotations_slot(annotations, field, SLOT_ITSELF);
  if (declared && declared != members) add_misuse(annotations, 2056, field);
  set_slot(annotations, field, SLOT_ITSELF, members, TRAIT_ANNOTATED);
}

static uint32_t members_of(Annotations *annotations, const Note *note) {
  enum { PROLOG_SIZE = 2, USUAL_SIZE = 8 }; // a prolog, one int32, and no named arguments
  Bytes blob = module_blob(annotations->module, ATTRIBUTE_VALUE, note->attribute);
  if (!note->arguments && blob.size == USUAL_SIZE) return load_u32(blob.data + PROLOG_SIZE);
  AttributeArguments arguments;
  if (note_arguments(annotations->module, note, &annotations->arena, &arguments) && arguments.fixed_count == 1)
    return (uint32_t)arguments.values[0].integer;
  add_misuse(annotations, 2028, note->target);
  return 0;
}

static void annotate(Annotations *annotations, const Note *note) {
  Module *module = annotations->module;
  Token target = note->target;
  uint32_t table = token_table(target), members = members_of(annotations, note);
  if (!members) return;
  if (table == TABLE_METHOD) {
    annotate_method(annotations, target, note->parameter, members);
  } else if (table == TABLE_GENERICPARAM) {
    set_slot(annotations, target, SLOT_ITSELF, members, 0);
    add_traits(annotations, module_token(module, GENERICPARAM_OWNER, target), TRAIT_ANNOTATED_GENERICS);
  } else if (table == TABLE_PROPERTY &&
             !strncmp(module_type_name(module, module_owner(module, target)).name, "<G>", 3)) {
    add_misuse(annotations, 2127, target);
  } else if (table != TABLE_TYPEDEF && !can_name_type(module, signature_result(signature_of(module, target)))) {
    if (table == TABLE_FIELD || table == TABLE_PROPERTY)
      add_misuse(annotations, table == TABLE_FIELD ? 2097 : 2099, target);
  } else if (table == TABLE_PROPERTY) {
    annotate_accessors(annotations, target, members);
  } else {
    set_slot(annotations, target, SLOT_ITSELF, members, TRAIT_ANNOTATED);
  }
}

static void add_requirement(Annotations *annotations, const Note *note) {
  Module *module = annotations->module;
  Token target = note->target;
  if (token_table(target) != TABLE_TYPEDEF && token_table(target) != TABLE_METHOD) return;
  if (note_find(annotations_notes(annotations, target), NOTE_REQUIRES)) {
    add_misuse(annotations, 2027, target);
    return;
  }
  add_note(annotations, *note);
  add_traits(annotations, target, TRAIT_REQUIRES);
  if (token_table(target) == TABLE_METHOD) return;
  FOR_EACH_ROW (field, module_members(module, TYPEDEF_FIELDS, target)) add_traits(annotations, field, TRAIT_REQUIRES);
  FOR_EACH_ROW (method, module_members(module, TYPEDEF_METHODS, target))
    add_traits(annotations, method, TRAIT_REQUIRES);
}

static const char *named_text(Arena *arena, const AttributeArguments *arguments, const char *name) {
  const AttributeValue *value = attribute_named(arguments, name);
  return value && value->text.data ? (const char *)arena_copy(arena, value->text).data : NULL;
}

// A suppression on an assembly or module covers all of it, or the types and members that its Target names.
static void add_global_suppression(Annotations *annotations, Note note) {
  AttributeArguments arguments;
  if (!note_arguments(annotations->module, &note, &annotations->arena, &arguments)) return;
  const char *scope = named_text(&annotations->arena, &arguments, "Scope");
  const char *target = named_text(&annotations->arena, &arguments, "Target");
  note.target = token_make(TABLE_MODULE, 1);
  if (scope ? strcasecmp(scope, "module") == 0 : !target) {
    add_note(annotations, note);
  } else if (!scope || (strcasecmp(scope, "type") != 0 && strcasecmp(scope, "member") != 0)) {
    bool is_ours = arguments.fixed_count > 1 && bytes_are(bytes_slice(arguments.values[1].text, 0, 2), "IL");
    if (is_ours) add_misuse(annotations, 2108, token_make(TABLE_ASSEMBLY, 1));
  } else if (target) {
    U32Vector found = {0};
    documentation_id_find(annotations->module, target, &annotations->arena, &found);
    FOR_EACH (token, found) {
      note.target = *token;
      add_note(annotations, note);
    }
    VECTOR_FREE(found);
  }
}

static void read_note(Annotations *annotations, Note note) {
  if (token_table(note.target) == TABLE_PARAM) {
    note.parameter = (int32_t)module_cell(annotations->module, PARAM_SEQUENCE, note.target);
    note.target = module_owner(annotations->module, note.target);
  }
  uint32_t table = token_table(note.target);
  if (!note.target || (note.kind != NOTE_MEMBERS && note.parameter >= 0)) return;
  if (note.kind == NOTE_MEMBERS)
    annotate(annotations, &note);
  else if (note.kind == NOTE_REQUIRES)
    add_requirement(annotations, &note);
  else if (note.kind == NOTE_SUPPRESSION && (table == TABLE_MODULE || table == TABLE_ASSEMBLY))
    add_global_suppression(annotations, note);
  else if (note.kind == NOTE_SUPPRESSION || table == TABLE_METHOD || table == TABLE_FIELD)
    add_note(annotations, note);
}

static void add_intrinsic(void *annotations, Token method, Intrinsic intrinsic) {
  set_slot(annotations, method, SLOT_INTRINSIC, intrinsic,
           TRAIT_INTRINSIC | (intrinsic >= INTRINSIC_FIRST_DEMANDING ? TRAIT_DEMANDING : 0));
}

typedef VECTOR(Note) NoteVector;

// A module has many attributes and few constructors, so each constructor's name is looked at once.
static void collect_notes(Module *module, NoteVector *notes) {
  enum { CACHE_SIZE = 256 };
  struct {
    uint32_t constructor;
    NoteKind kind;
  } cache[CACHE_SIZE] = {0};
  FOR_EACH_ROW (attribute, module_rows(module, TABLE_ATTRIBUTE)) {
    uint32_t constructor = module_cell(module, ATTRIBUTE_CONSTRUCTOR, attribute);
    uint32_t slot = hash_mix(constructor) % CACHE_SIZE;
    if (cache[slot].constructor != constructor) {
      TypeName name = module_type_name(module, attribute_type(module, attribute));
      cache[slot].constructor = constructor;
      cache[slot].kind = note_kind(name.space, name.name);
    }
    if (!cache[slot].kind) continue;
    Token target = module_token(module, ATTRIBUTE_PARENT, attribute);
    VECTOR_PUSH(*notes, (Note){.kind = cache[slot].kind, .target = target, .parameter = -1, .attribute = attribute});
  }
}

void annotations_read(Annotations *annotations, Module *module, const Note *added, uint32_t added_count) {
  static const Table tables[] = {TABLE_TYPEDEF, TABLE_FIELD, TABLE_METHOD};
  *annotations = (Annotations){.module = module};
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    annotations->traits[tables[i]] = NEW(uint8_t, module->row_counts[tables[i]] + 1);
  NoteVector notes = {0};
  collect_notes(module, &notes);
  for (uint32_t i = 0; i < added_count; i++) VECTOR_PUSH(notes, added[i]);
  // Properties go last, to be checked against their accessors and fields.
  for (int wants_properties = 0; wants_properties < 2; wants_properties++)
    FOR_EACH (note, notes)
      if ((token_table(note->target) == TABLE_PROPERTY) == wants_properties) read_note(annotations, *note);
  VECTOR_FREE(notes);
  intrinsics_find(module, add_intrinsic, annotations);
  FOR_EACH_ROW (row, module_rows(module, TABLE_GENERICPARAM)) {
    uint32_t flags = module_cell(module, GENERICPARAM_FLAGS, row);
    if (flags & GENERIC_DEFAULT_CONSTRUCTOR && !(flags & GENERIC_VALUE_TYPE))
      add_traits(annotations, module_token(module, GENERICPARAM_OWNER, row), TRAIT_ANNOTATED_GENERICS);
  }
  FOR_EACH_ROW (row, module_rows(module, TABLE_IMPLMAP))
    add_traits(annotations, module_token(module, IMPLMAP_MEMBER, row), TRAIT_PINVOKE);
}

void annotations_free(Annotations *annotations) {
  for (size_t i = 0; i < COUNT_OF(annotations->traits); i++) free(annotations->traits[i]);
  map_free(&annotations->slots);
  map_free(&annotations->notes);
  arena_free(&annotations->arena);
}
