// Which warnings are given: suppressions, and the reach of [RequiresUnreferencedCode].
#include "reflection/context.h"

#include "metadata/resolve.h"

#include <stdarg.h>
#include <stdio.h>

// The method that generated code stands in for: a state machine's is the one that starts it, and a lambda's or local
// function's is the user's.
static Item written_in(const ReflectionContext *context, Item member) {
  Module *module = member.module;
  Token type = token_table(member.token) == TABLE_TYPEDEF ? member.token : module_owner(module, member.token);
  bool in_machine = generated_is_state_machine(module, type);
  if (!in_machine && !generated_is_member(member)) return (Item){0};
  const GeneratedCode *code = context_generated_code(context, member);
  Token method = (Token)(in_machine ? map_get(&code->creators, type) : map_get(&code->users, member.token));
  return method ? (Item){module, method} : (Item){0};
}

Item reflection_user_method(Reflection *reflection, Item member, Arena *scratch) {
  ReflectionContext context = {reflection, .scratch = scratch};
  Item user = {0};
  for (uint32_t depth = 0; depth < TYPE_NESTING_LIMIT && (member = written_in(&context, member)).module; depth++)
    user = member;
  return user;
}

static bool names_code(Bytes check, uint16_t code) {
  enum { CODE_SIZE = 6 };
  char wanted[16];
  snprintf(wanted, sizeof wanted, "IL%04u", code);
  return bytes_are(bytes_slice(check, 0, CODE_SIZE), wanted) &&
         (check.size == CODE_SIZE || check.data[CODE_SIZE] == ':');
}

static bool suppresses(const ReflectionContext *context, Item item, uint16_t code) {
  AttributeArguments arguments;
  for (const Note *note = notes_of_item(context->reflection, item); note; note = note->next)
    if (note->kind == NOTE_SUPPRESSION && note_arguments(item.module, note, context->scratch, &arguments) &&
        arguments.fixed_count > 1 && names_code(arguments.values[1].text, code))
      return true;
  return false;
}

static bool is_suppressed(const ReflectionContext *context, uint16_t code) {
  Module *module = context->origin.module;
  for (Item member = context->origin; member.module; member = written_in(context, member))
    for (Token token = member.token; token;) {
      if (suppresses(context, (Item){module, token}, code)) return true;
      Token association = module_association(module, token);
      token = association ? association : module_owner(module, token);
    }
  return module && suppresses(context, (Item){module, token_make(TABLE_MODULE, 1)}, code);
}

static bool is_static(Item member) {
  Column flags = token_table(member.token) == TABLE_FIELD ? FIELD_FLAGS : METHOD_FLAGS;
  return module_cell(member.module, flags, member.token) & MEMBER_STATIC;
}

static bool is_named(Item member, const char *name) {
  return strcmp(module_member_name(member.module, member.token), name) == 0;
}

static bool excludes_statics(const ReflectionContext *context, Module *module, const Note *requirement) {
  AttributeArguments arguments;
  if (!note_arguments(module, requirement, context->scratch, &arguments)) return false;
  const AttributeValue *value = attribute_named(&arguments, "ExcludeStatics");
  return value && value->integer;
}

// On a type, the attribute covers all its code; but only static members and constructors warn their users.
static const Note *requirement_on(const ReflectionContext *context, Item member, bool for_users) {
  uint32_t table = token_table(member.token);
  if (table == TABLE_TYPEDEF || !(traits_of_item(context->reflection, member) & TRAIT_REQUIRES)) return NULL;
  const Note *note = note_find(notes_of_item(context->reflection, member), NOTE_REQUIRES);
  if (note && !is_named(member, ".cctor")) return note;
  note = note_find(notes_of_item(context->reflection, item_owner(member)), NOTE_REQUIRES);
  if (!note) return NULL;
  if (is_static(member)) return excludes_statics(context, member.module, note) ? NULL : note;
  return table == TABLE_METHOD && (!for_users || is_named(member, ".ctor")) ? note : NULL;
}

const Note *requirement_for_users(const ReflectionContext *context, Item member) {
  return requirement_on(context, member, true);
}

const Note *requirement_around(const ReflectionContext *context, Item member) {
  for (; member.module; member = written_in(context, member)) {
    const Note *note = requirement_on(context, member, false);
    if (note) return note;
  }
  return NULL;
}

static bool is_due(const ReflectionContext *context, uint16_t code) {
  Item origin = context->origin;
  if (requirement_around(context, origin) || is_suppressed(context, code)) return false;
  return !context->needs_caller || !generated_is_member(origin) || written_in(context, origin).module;
}

static void add_site(const ReflectionContext *context, uint16_t code) {
  Wanted wanted = context->wanted;
  if (wanted.name) wanted.name = (const char *)arena_copy(&context->findings->arena, bytes_of_text(wanted.name)).data;
  VECTOR_PUSH(context->findings->sites, (UnprovedSite){code, context->origin, context->offset, wanted});
}

bool context_notice(const ReflectionContext *context, uint16_t code) {
  if (!context->findings || context->is_silent || !(context_is_cautious(context) || is_due(context, code)))
    return false;
  if (context->reflection->is_cautious) add_site(context, code);
  return !context->reflection->is_cautious;
}

static void LIKE_PRINTF(3, 0)
    add_warning(const ReflectionContext *context, uint16_t code, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  size_t size = length < 0 ? 1 : (size_t)length + 1;
  char *message = arena_zeroed(&context->findings->arena, size);
  vsnprintf(message, size, format, arguments);
  VECTOR_PUSH(context->findings->warnings, (TrimWarning){code, context->origin, context->offset, message});
}

void context_add_warning(const ReflectionContext *context, uint16_t code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_warning(context, code, format, arguments);
  va_end(arguments);
}

void reflection_warn(Reflection *reflection, ReflectionFindings *findings, uint16_t code, Item origin,
                     const char *format, ...) {
  Arena scratch = {0};
  ReflectionContext context = {reflection, findings, &scratch, origin, .offset = NO_IL_OFFSET};
  va_list arguments;
  va_start(arguments, format);
  if (!is_suppressed(&context, code)) add_warning(&context, code, format, arguments);
  va_end(arguments);
  arena_free(&scratch);
}

// The attribute's own message and address, to follow a sentence.
static const char *reason_of(const ReflectionContext *context, Module *module, const Note *requirement) {
  AttributeArguments arguments;
  if (!note_arguments(module, requirement, context->scratch, &arguments) || !arguments.fixed_count) return "";
  const AttributeValue *url = attribute_named(&arguments, "Url");
  const Bytes parts[] = {arguments.values[0].text, url ? url->text : (Bytes){0}};
  Buffer reason = {0};
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    for (size_t at = 0; at < parts[i].size; at++) {
      if (!at) buffer_u8(&reason, ' ');
      buffer_u8(&reason, parts[i].data[at] < ' ' ? ' ' : parts[i].data[at]); // a warning is one line
    }
  const char *text = (const char *)arena_copy(context->scratch, buffer_view(&reason)).data;
  buffer_free(&reason);
  return text;
}

void context_warn_of_requirement(const ReflectionContext *context, Item member, const Note *requirement) {
  // A cautious analysis reads the member's code, and finds its sites there.
  if (!requirement || !reflection_trusts(context->reflection, member.module)) return;
  ReflectionContext use = *context;
  use.wanted = (Wanted){.callee = member};
  CONTEXT_WARN(&use, 2026, "'%s' is marked [RequiresUnreferencedCode], so trimming may break it.%s",
               context_name(context, member), reason_of(context, member.module, requirement));
}

static bool is_inside(Item member, Item type) {
  Token owner = member.module == type.module ? module_owner(member.module, member.token) : 0;
  while (owner && owner != type.token) owner = module_owner(member.module, owner);
  return owner != 0;
}

static void warn_of_hierarchy(const ReflectionContext *context, Item member, const Note *requirement,
                              bool is_annotated) {
  bool is_own = is_inside(member, context->origin);
  ReflectionContext at = *context;
  if (is_own) at.origin = member;
  if (requirement && !is_suppressed(&at, is_own ? 2112 : 2113))
    context_add_warning(&at, is_own ? 2112 : 2113,
                        "[DynamicallyAccessedMembers] on '%s' or what it derives from lets reflection reach '%s', "
                        "which is marked [RequiresUnreferencedCode].%s",
                        context_name(context, context->origin), context_name(context, member),
                        reason_of(context, member.module, requirement));
  if (is_annotated && !is_suppressed(&at, is_own ? 2114 : 2115))
    context_add_warning(&at, is_own ? 2114 : 2115,
                        "[DynamicallyAccessedMembers] on '%s' or what it derives from lets reflection reach '%s', "
                        "whose own annotations can't be checked there.",
                        context_name(context, context->origin), context_name(context, member));
}

// Reflection can make an object of any type in the signature.
static void warn_of_signature(const ReflectionContext *context, Item member) {
  ReflectionContext at = {context->reflection,    context->findings,
                          context->scratch,       member,
                          .offset = NO_IL_OFFSET, .is_silent = context->is_silent};
  context_instantiate_signature(&at, member, signature_of(member.module, member.token));
}

void context_warn_of_access(const ReflectionContext *context, Item member, bool is_named_by_code) {
  if (context->reflection->warns_of_uses_only && !context->reflection->is_cautious) warn_of_signature(context, member);
  uint32_t traits = traits_of_item(context->reflection, member);
  bool is_method = token_table(member.token) == TABLE_METHOD;
  if (!(traits & (TRAIT_ANNOTATED | TRAIT_ANNOTATED_RESULT | TRAIT_REQUIRES))) return;
  if (!is_named_by_code && generated_is_member(member)) return;
  // Reflection can only harm an annotated result by overriding the method.
  bool is_annotated =
      traits & TRAIT_ANNOTATED ||
      (traits & TRAIT_ANNOTATED_RESULT && module_cell(member.module, METHOD_FLAGS, member.token) & METHOD_VIRTUAL);
  const Note *requirement = requirement_on(context, member, false);
  if (context->applies_hierarchy && !context->reflection->is_cautious) {
    warn_of_hierarchy(context, member, requirement, is_annotated);
    return;
  }
  // The runtime's annotated base classes, such as EventSource, reflect only on what derived classes add.
  if (context->applies_hierarchy && reflection_trusts(context->reflection, member.module)) return;
  context_warn_of_requirement(context, member, requirement);
  if (!is_annotated) return;
  ReflectionContext use = *context;
  use.wanted = (Wanted){.members = reflection_members_asked(context->reflection, member)};
  CONTEXT_WARN(&use, is_method ? 2111 : 2110,
               "'%s' is reached by reflection%s, where its [DynamicallyAccessedMembers] can't be checked.",
               context_name(context, member), is_method ? " or a delegate" : "");
}
