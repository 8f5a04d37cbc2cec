// What kept declarations need and warn of, apart from any body: members, overrides, attributes and hierarchies.
#include "analysis/inquiry.h"

#include "analysis/lineage.h"

static const char *misuse_text(uint16_t code) {
  switch (code) {
  case 2027: return "It has [RequiresUnreferencedCode] more than once.";
  case 2028: return "Its [DynamicallyAccessedMembers] does not have exactly one argument.";
  case 2041: return "[DynamicallyAccessedMembers] belongs on a method's result or parameters, and is ignored here.";
  case 2043: return "Both this accessor and its property have [DynamicallyAccessedMembers]; the accessor's counts.";
  case 2056: return "This field and its property differ in [DynamicallyAccessedMembers]; the field's counts.";
  case 2108: return "An [UnconditionalSuppressMessage] is ignored: its Scope must be module, type or member.";
  case 2127: return "[DynamicallyAccessedMembers] is ignored on an extension property.";
  default: return "[DynamicallyAccessedMembers] is ignored on what is neither a System.Type nor a string.";
  }
}

static void follow_notes(const Inquiry *inquiry) {
  Item member = inquiry->origin;
  for (const Note *note = notes_of_item(inquiry->reflection, member); note; note = note->next) {
    if (note->kind == NOTE_DEPENDENCY) inquiry_follow_dependency(inquiry, note);
    if (note->kind == NOTE_OLD_DEPENDENCY) inquiry_follow_old_dependency(inquiry, note);
    if (note->kind == NOTE_MISUSE)
      reflection_warn(inquiry->reflection, inquiry->findings, note->code, (Item){member.module, note->culprit}, "%s",
                      misuse_text(note->code));
  }
}

// Nothing calls these two, so no caller would be warned.
static void examine_uncalled_requirement(const Inquiry *inquiry) {
  Item method = inquiry->origin;
  bool is_entry = method.token == method.module->image.cli.entry_point;
  if ((!is_entry && strcmp(module_member_name(method.module, method.token), ".cctor") != 0) ||
      !note_find(notes_of_item(inquiry->reflection, method), NOTE_REQUIRES))
    return;
  reflection_warn(inquiry->reflection, inquiry->findings, is_entry ? 2123 : 2116, method,
                  "[RequiresUnreferencedCode] on %s warns nobody, since only the runtime calls it.",
                  is_entry ? "an entry point" : "a static constructor");
}

static void examine_constraints(const Inquiry *inquiry, const Knowledge *knowledge) {
  Item owner = inquiry->origin;
  FOR_EACH_ROW (parameter, module_rows_of(owner.module, GENERICPARAM_OWNER, owner.token))
    FOR_EACH_ROW (row, module_rows_of(owner.module, CONSTRAINT_OWNER, parameter)) {
      Token type = module_token(owner.module, CONSTRAINT_TYPE, row);
      if (interest_in(inquiry->reflection, knowledge, type)) inquiry_instantiate_token(inquiry, owner, type);
    }
}

void reflection_examine_member(Reflection *reflection, Item member, Arena *scratch, ReflectionFindings *findings) {
  Module *module = member.module;
  const Knowledge *knowledge = knowledge_of(reflection, module);
  Inquiry inquiry = {reflection, findings, scratch, member, .offset = NO_IL_OFFSET};
  uint32_t table = token_table(member.token), traits = annotations_traits(&knowledge->annotations, member.token);
  if (traits & TRAIT_DECLARES || table == TABLE_ASSEMBLY) follow_notes(&inquiry);
  if (table == TABLE_METHOD || table == TABLE_FIELD) {
    Bytes signature = signature_of(module, member.token);
    inquiry_instantiate_signature(&inquiry, member, signature);
    if (signature.size && signature.data[0] & SIGNATURE_GENERIC) examine_constraints(&inquiry, knowledge);
    if (traits & TRAIT_REQUIRES) examine_uncalled_requirement(&inquiry);
    if (traits & TRAIT_PINVOKE) inquiry_warn_of_marshalling(&inquiry);
  } else if (table == TABLE_TYPEDEF) {
    inquiry_instantiate_token(&inquiry, member, module_token(module, TYPEDEF_EXTENDS, member.token));
    examine_constraints(&inquiry, knowledge);
  } else if (table == TABLE_INTERFACEIMPL) {
    inquiry.origin.token = module_token(module, INTERFACEIMPL_CLASS, member.token);
    inquiry_instantiate_token(&inquiry, inquiry.origin, module_token(module, INTERFACEIMPL_INTERFACE, member.token));
  }
}

static void compare_places(const Inquiry *inquiry, uint16_t code, Possibility own, Item base) {
  Possibility other = own;
  other.item = base;
  if (inquiry_promised(inquiry, &own) == inquiry_promised(inquiry, &other)) return;
  reflection_warn(inquiry->reflection, inquiry->findings, code, inquiry->origin,
                  "[DynamicallyAccessedMembers] on %s must be the same as on %s.", inquiry_place_name(inquiry, &own),
                  inquiry_place_name(inquiry, &other));
}

static void compare_requirements(const Inquiry *inquiry, Item base) {
  Item method = inquiry->origin;
  bool base_requires = requirement_for_users(inquiry, base) != NULL;
  if (base_requires ? requirement_around(inquiry, method) != NULL : !requirement_for_users(inquiry, method)) return;
  reflection_warn(inquiry->reflection, inquiry->findings, 2046, method,
                  "It %s [RequiresUnreferencedCode] and '%s', which it stands in for, %s.",
                  base_requires ? "lacks" : "has", inquiry_name(inquiry, base), base_requires ? "has it" : "does not");
}

void reflection_examine_override(Reflection *reflection, Item method, Item base, Arena *scratch,
                                 ReflectionFindings *findings) {
  uint32_t traits = traits_of_item(reflection, method) | traits_of_item(reflection, base);
  if (!(traits & (TRAIT_ANNOTATED | TRAIT_ANNOTATED_RESULT | TRAIT_ANNOTATED_GENERICS | TRAIT_REQUIRES))) return;
  Inquiry inquiry = {reflection, findings, scratch, method, .offset = NO_IL_OFFSET};
  if (traits & TRAIT_REQUIRES) compare_requirements(&inquiry, base);
  compare_places(&inquiry, 2093, (Possibility){.kind = POSSIBLY_RESULT, .item = method}, base);
  Cursor signature = cursor_over(signature_of(method.module, method.token));
  MethodHeader header = signature_method_header(&signature);
  for (uint32_t i = 0; i <= header.parameter_count && i < SLOT_RESULT; i++)
    compare_places(&inquiry, i ? 2092 : 2094, (Possibility){.kind = POSSIBLY_PARAMETER, .item = method, .number = i},
                   base);
  FOR_EACH_ROW (own, module_rows_of(method.module, GENERICPARAM_OWNER, method.token)) {
    Item other = {base.module, generic_parameter_at(base, module_cell(method.module, GENERICPARAM_NUMBER, own))};
    Possibility place = {.kind = POSSIBLY_GENERIC_PARAMETER, .item = {method.module, own}};
    if (other.token) compare_places(&inquiry, 2095, place, other);
  }
}

static void require_argument(const Inquiry *inquiry, const AttributeValue *argument, Item member, uint32_t slot) {
  uint32_t members = slot_of_item(inquiry->reflection, member, slot);
  if (!members || !argument->text.data) return;
  if (argument->element == ELEMENT_STRING) {
    inquiry_require_named(inquiry, argument->text, members);
    return;
  }
  Item type = inquiry_find_named_type(inquiry, argument->text);
  Possibility place = {.kind = slot ? POSSIBLY_PARAMETER : POSSIBLY_FIELD, .item = member, .number = slot};
  inquiry_require(inquiry, &(Possibility){.kind = type.module ? POSSIBLY_TYPE : POSSIBLY_UNKNOWN, .item = type}, &place,
                  members);
}

static void examine_named_argument(const Inquiry *inquiry, Item type, const AttributeValue *argument) {
  MemberQuery query = {argument->is_field ? SORT_FIELD : SORT_PROPERTY, .in_every_base = true,
                       .name = (const char *)arena_copy(inquiry->scratch, argument->name).data};
  ItemVector found = {0};
  members_find(type, query, &found);
  Item member = found.count ? found.items[0] : (Item){0};
  VECTOR_FREE(found);
  if (!member.module) return;
  if (argument->is_field) require_argument(inquiry, argument, member, SLOT_ITSELF);
  FOR_EACH_ROW (row, module_rows_of(member.module, SEMANTICS_ASSOCIATION, argument->is_field ? 0 : member.token)) {
    if (module_cell(member.module, SEMANTICS_KIND, row) != SEMANTICS_SETTER) continue;
    Item setter = {member.module, module_token(member.module, SEMANTICS_METHOD, row)};
    inquiry_warn_of_requirement(inquiry, setter, requirement_for_users(inquiry, setter));
    require_argument(inquiry, argument, setter, 1);
  }
}

// The member or assembly that an attribute's warnings are given on.
static Token attribute_origin(const Module *module, Token attribute) {
  Token parent = module_token(module, ATTRIBUTE_PARENT, attribute);
  if (token_table(parent) == TABLE_CONSTRAINT) parent = module_token(module, CONSTRAINT_OWNER, parent);
  switch (token_table(parent)) {
  case TABLE_PARAM: return module_owner(module, parent);
  case TABLE_GENERICPARAM: return module_token(module, GENERICPARAM_OWNER, parent);
  case TABLE_INTERFACEIMPL: return module_token(module, INTERFACEIMPL_CLASS, parent);
  case TABLE_MODULE: return token_make(TABLE_ASSEMBLY, 1);
  default: return parent;
  }
}

static bool has_sensitive_members(Reflection *reflection, Item type) {
  for (uint32_t level = 0; type.module && level < INHERITANCE_LIMIT; level++, type = resolve_base(type))
    if (traits_of_item(reflection, type) & TRAIT_SENSITIVE_MEMBERS) return true;
  return false;
}

// Nearly every attribute has one of a few constructors, so each that proves harmless is remembered.
static bool is_harmless(Reflection *reflection, Module *module, Token reference) {
  Knowledge *knowledge = knowledge_of(reflection, module);
  _Atomic(Token) *remembered = &knowledge->harmless_constructors[hash_mix(reference) % HARMLESS_CACHE_SIZE];
  if (atomic_load_explicit(remembered, memory_order_relaxed) == reference) return true;
  Item constructor = resolve_member(module, reference);
  if (constructor.module &&
      (interest_in(reflection, knowledge, reference) || has_sensitive_members(reflection, item_owner(constructor))))
    return false;
  atomic_store_explicit(remembered, reference, memory_order_relaxed);
  return true;
}

void reflection_examine_attribute(Reflection *reflection, Item attribute, Arena *scratch,
                                  ReflectionFindings *findings) {
  Module *module = attribute.module;
  Token reference = module_token(module, ATTRIBUTE_CONSTRUCTOR, attribute.token);
  if (is_harmless(reflection, module, reference)) return;
  Item constructor = resolve_member(module, reference);
  Inquiry inquiry = {
      reflection, findings, scratch, {module, attribute_origin(module, attribute.token)}, .offset = NO_IL_OFFSET};
  inquiry_instantiate_token(&inquiry, inquiry.origin, reference);
  TypeName name = module_type_name(constructor.module, item_owner(constructor).token);
  bool is_type_map = !strcmp(name.space, "System.Runtime.InteropServices") && !strncmp(name.name, "TypeMap", 7);
  if (!is_type_map) inquiry_warn_of_requirement(&inquiry, constructor, requirement_for_users(&inquiry, constructor));
  AttributeArguments arguments;
  if (!attribute_decode(module, attribute.token, scratch, &arguments)) return;
  for (uint32_t i = 0; i < arguments.count; i++) {
    if (i < arguments.fixed_count)
      require_argument(&inquiry, &arguments.values[i], constructor, i + 1);
    else
      examine_named_argument(&inquiry, item_owner(constructor), &arguments.values[i]);
  }
}

// Members that a base's or interface's own annotation covers are kept, and warned of, in that type's name.
static void apply_annotation(const Inquiry *inquiry, uint32_t members, Lineage *annotated) {
  Item type = inquiry->origin, base = resolve_base(type);
  uint32_t inherited = inquiry_hierarchy_members(inquiry, base);
  if (inherited) lineage_add(annotated, base);
  inquiry_keep_members(inquiry, base, members_missing(members, inherited), false);
  inquiry_keep_members(inquiry, type, members, true);
  if (!(members & MEMBERS_INTERFACES)) return;
  uint32_t wanted = members == MEMBERS_ALL ? members : MEMBERS_INTERFACES;
  FOR_EACH_ROW (row, module_rows_of(type.module, INTERFACEIMPL_CLASS, type.token)) {
    Item interface = resolve_type(type.module, module_token(type.module, INTERFACEIMPL_INTERFACE, row));
    if (members_missing(wanted, inquiry_hierarchy_members(inquiry, interface)))
      inquiry_keep_members(inquiry, interface, wanted, false);
    else
      lineage_add(annotated, interface);
  }
}

void reflection_examine_hierarchy(Reflection *reflection, Item type, Arena *scratch, ReflectionFindings *findings) {
  Inquiry inquiry = {reflection, findings, scratch, .offset = NO_IL_OFFSET, .applies_hierarchy = true};
  Lineage annotated = {0};
  lineage_add(&annotated, type);
  while (lineage_next(&annotated, &inquiry.origin)) {
    uint32_t members = inquiry_hierarchy_members(&inquiry, inquiry.origin);
    if (members) apply_annotation(&inquiry, members, &annotated);
  }
  lineage_free(&annotated);
}

bool reflection_annotates_hierarchy(Reflection *reflection, Item type) {
  return inquiry_hierarchy_members(&(Inquiry){.reflection = reflection}, type) != 0;
}
