// What kept declarations need and warn of, apart from any body: members, overrides, attributes and hierarchies.
#include "reflection/context.h"

#include "reflection/lineage.h"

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

static void follow_notes(const ReflectionContext *context) {
  Item member = context->origin;
  for (const Note *note = notes_of_item(context->reflection, member); note; note = note->next) {
    if (note->kind == NOTE_DEPENDENCY) context_follow_dependency(context, note);
    if (note->kind == NOTE_OLD_DEPENDENCY) context_follow_old_dependency(context, note);
    if (note->kind == NOTE_MISUSE)
      reflection_warn(context->reflection, context->findings, note->code, (Item){member.module, note->culprit}, "%s",
                      misuse_text(note->code));
  }
}

// Nothing calls these two, so no caller would be warned.
static void examine_uncalled_requirement(const ReflectionContext *context) {
  Item method = context->origin;
  bool is_entry = method.token == method.module->image.cli.entry_point;
  if ((!is_entry && strcmp(module_member_name(method.module, method.token), ".cctor") != 0) ||
      !note_find(notes_of_item(context->reflection, method), NOTE_REQUIRES))
    return;
  reflection_warn(context->reflection, context->findings, is_entry ? 2123 : 2116, method,
                  "[RequiresUnreferencedCode] on %s warns nobody, since only the runtime calls it.",
                  is_entry ? "an entry point" : "a static constructor");
}

static void examine_constraints(const ReflectionContext *context, const ModuleCache *cache) {
  Item owner = context->origin;
  ReflectionContext mention = context_for_mention(context);
  FOR_EACH_ROW (parameter, module_rows_of(owner.module, GENERICPARAM_OWNER, owner.token))
    FOR_EACH_ROW (row, module_rows_of(owner.module, CONSTRAINT_OWNER, parameter)) {
      Token type = module_token(owner.module, CONSTRAINT_TYPE, row);
      if (interest_in(context->reflection, cache, type)) context_instantiate_token(&mention, owner, type);
    }
}

void reflection_examine_member(Reflection *reflection, Item member, Arena *scratch, ReflectionFindings *findings) {
  Module *module = member.module;
  const ModuleCache *cache = module_cache(reflection, module);
  ReflectionContext context = {reflection, findings, scratch, member, .offset = NO_IL_OFFSET};
  uint32_t table = token_table(member.token), traits = annotations_traits(&cache->annotations, member.token);
  ReflectionContext mention = context_for_mention(&context);
  if (traits & TRAIT_DECLARES || table == TABLE_ASSEMBLY) follow_notes(&context);
  if (table == TABLE_METHOD || table == TABLE_FIELD) {
    Bytes signature = signature_of(module, member.token);
    context_instantiate_signature(&mention, member, signature);
    if (signature.size && signature.data[0] & SIGNATURE_GENERIC) examine_constraints(&context, cache);
    if (traits & TRAIT_REQUIRES) examine_uncalled_requirement(&context);
    if (traits & TRAIT_PINVOKE) context_warn_of_marshalling(&context);
  } else if (table == TABLE_TYPEDEF) {
    context_instantiate_token(&mention, member, module_token(module, TYPEDEF_EXTENDS, member.token));
    examine_constraints(&context, cache);
  } else if (table == TABLE_INTERFACEIMPL) {
    context.origin.token = module_token(module, INTERFACEIMPL_CLASS, member.token);
    context_instantiate_token(&context, context.origin, module_token(module, INTERFACEIMPL_INTERFACE, member.token));
  }
}

static void compare_places(const ReflectionContext *context, uint16_t code, Possibility own, Item base) {
  Possibility other = own;
  other.item = base;
  if (context_promised(context, &own) == context_promised(context, &other)) return;
  if (context->reflection->is_cautious) {
    ReflectionContext wanting =
        context_wanting(context, context_promised(context, &own) | context_promised(context, &other));
    context_notice(&wanting, code);
    return;
  }
  reflection_warn(context->reflection, context->findings, code, context->origin,
                  "[DynamicallyAccessedMembers] on %s must be the same as on %s.", context_place_name(context, &own),
                  context_place_name(context, &other));
}

static void compare_requirements(const ReflectionContext *context, Item base) {
  Item method = context->origin;
  bool base_requires = requirement_for_users(context, base) != NULL;
  if (base_requires ? requirement_around(context, method) != NULL : !requirement_for_users(context, method)) return;
  reflection_warn(context->reflection, context->findings, 2046, method,
                  "It %s [RequiresUnreferencedCode] and '%s', which it stands in for, %s.",
                  base_requires ? "lacks" : "has", context_name(context, base), base_requires ? "has it" : "does not");
}

void reflection_examine_override(Reflection *reflection, Item method, Item base, Arena *scratch,
                                 ReflectionFindings *findings) {
  uint32_t traits = traits_of_item(reflection, method) | traits_of_item(reflection, base);
  if (!(traits & (TRAIT_ANNOTATED | TRAIT_ANNOTATED_RESULT | TRAIT_ANNOTATED_GENERICS | TRAIT_REQUIRES))) return;
  ReflectionContext context = {reflection, findings, scratch, method, .offset = NO_IL_OFFSET};
  // A cautious analysis reads each body whatever it requires, so a mismatch hides nothing.
  if (traits & TRAIT_REQUIRES && !reflection->is_cautious) compare_requirements(&context, base);
  compare_places(&context, 2093, (Possibility){.kind = POSSIBLY_RESULT, .item = method}, base);
  Cursor signature = cursor_over(signature_of(method.module, method.token));
  MethodHeader header = signature_method_header(&signature);
  for (uint32_t i = 0; i <= header.parameter_count && i < SLOT_RESULT; i++)
    compare_places(&context, i ? 2092 : 2094, (Possibility){.kind = POSSIBLY_PARAMETER, .item = method, .number = i},
                   base);
  FOR_EACH_ROW (own, module_rows_of(method.module, GENERICPARAM_OWNER, method.token)) {
    Item other = {base.module, generic_parameter_at(base, module_cell(method.module, GENERICPARAM_NUMBER, own))};
    Possibility place = {.kind = POSSIBLY_GENERIC_PARAMETER, .item = {method.module, own}};
    if (other.token) compare_places(&context, 2095, place, other);
  }
}

static void require_argument(const ReflectionContext *context, const AttributeValue *argument, Item member,
                             uint32_t slot) {
  uint32_t members = slot_of_item(context->reflection, member, slot);
  if (!members || !argument->text.data) return;
  if (argument->element == ELEMENT_STRING) {
    context_require_named(context, argument->text, members);
    return;
  }
  Item type = context_find_named_type(context, argument->text);
  Possibility place = {.kind = slot ? POSSIBLY_PARAMETER : POSSIBLY_FIELD, .item = member, .number = slot};
  context_require(context, &(Possibility){.kind = type.module ? POSSIBLY_TYPE : POSSIBLY_UNKNOWN, .item = type}, &place,
                  members);
}

static void examine_named_argument(const ReflectionContext *context, Item type, const AttributeValue *argument) {
  MemberQuery query = {argument->is_field ? SORT_FIELD : SORT_PROPERTY, .in_every_base = true,
                       .name = (const char *)arena_copy(context->scratch, argument->name).data};
  ItemVector found = {0};
  members_find(type, query, &found);
  Item member = found.count ? found.items[0] : (Item){0};
  VECTOR_FREE(found);
  if (!member.module) return;
  if (argument->is_field) require_argument(context, argument, member, SLOT_ITSELF);
  FOR_EACH_ROW (row, module_rows_of(member.module, SEMANTICS_ASSOCIATION, argument->is_field ? 0 : member.token)) {
    if (module_cell(member.module, SEMANTICS_KIND, row) != SEMANTICS_SETTER) continue;
    Item setter = {member.module, module_token(member.module, SEMANTICS_METHOD, row)};
    context_warn_of_requirement(context, setter, requirement_for_users(context, setter));
    require_argument(context, argument, setter, 1);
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
  ModuleCache *cache = module_cache(reflection, module);
  _Atomic(Token) *remembered = &cache->harmless_constructors[hash_mix(reference) % HARMLESS_CACHE_SIZE];
  if (atomic_load_explicit(remembered, memory_order_relaxed) == reference) return true;
  Item constructor = resolve_member(module, reference);
  if (constructor.module &&
      (interest_in(reflection, cache, reference) || has_sensitive_members(reflection, item_owner(constructor))))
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
  ReflectionContext context = {
      reflection, findings, scratch, {module, attribute_origin(module, attribute.token)}, .offset = NO_IL_OFFSET};
  context_instantiate_token(&context, context.origin, reference);
  TypeName name = module_type_name(constructor.module, item_owner(constructor).token);
  bool is_type_map = !strcmp(name.space, "System.Runtime.InteropServices") && !strncmp(name.name, "TypeMap", 7);
  if (!is_type_map) context_warn_of_requirement(&context, constructor, requirement_for_users(&context, constructor));
  AttributeArguments arguments;
  if (!attribute_decode(module, attribute.token, scratch, &arguments)) return;
  for (uint32_t i = 0; i < arguments.count; i++) {
    if (i < arguments.fixed_count)
      require_argument(&context, &arguments.values[i], constructor, i + 1);
    else
      examine_named_argument(&context, item_owner(constructor), &arguments.values[i]);
  }
}

// Members that a base's or interface's own annotation covers are kept, and warned of, in that type's name.
static void apply_annotation(const ReflectionContext *context, uint32_t members, Lineage *annotated) {
  Item type = context->origin, base = resolve_base(type);
  uint32_t inherited = context_hierarchy_members(context, base);
  if (inherited) lineage_add(annotated, base);
  context_keep_members(context, base, members_missing(members, inherited), false);
  context_keep_members(context, type, members, true);
  if (!(members & MEMBERS_INTERFACES)) return;
  uint32_t wanted = members == MEMBERS_ALL ? members : MEMBERS_INTERFACES;
  FOR_EACH_ROW (row, module_rows_of(type.module, INTERFACEIMPL_CLASS, type.token)) {
    Item interface = resolve_type(type.module, module_token(type.module, INTERFACEIMPL_INTERFACE, row));
    if (members_missing(wanted, context_hierarchy_members(context, interface)))
      context_keep_members(context, interface, wanted, false);
    else
      lineage_add(annotated, interface);
  }
}

void reflection_examine_hierarchy(Reflection *reflection, Item type, Arena *scratch, ReflectionFindings *findings) {
  ReflectionContext context = {reflection, findings, scratch, .offset = NO_IL_OFFSET, .applies_hierarchy = true};
  Lineage annotated = {0};
  lineage_add(&annotated, type);
  while (lineage_next(&annotated, &context.origin)) {
    uint32_t members = context_hierarchy_members(&context, context.origin);
    if (members) apply_annotation(&context, members, &annotated);
  }
  lineage_free(&annotated);
}

bool reflection_annotates_hierarchy(Reflection *reflection, Item type) {
  return context_hierarchy_members(&(ReflectionContext){.reflection = reflection}, type) != 0;
}
