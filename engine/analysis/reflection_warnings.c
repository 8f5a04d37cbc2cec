// Which warnings are given: suppressions, and the reach of [RequiresUnreferencedCode].
#include "analysis/inquiry.h"

#include "metadata/resolve.h"

#include <stdarg.h>
#include <stdio.h>

// The method that generated code stands in for: a state machine's is the one that starts it, and a lambda's or local
// function's is the user's.
static Item written_in(const Inquiry *inquiry, Item member) {
  Module *module = member.module;
  Token type = token_table(member.token) == TABLE_TYPEDEF ? member.token : module_owner(module, member.token);
  bool in_machine = generated_is_state_machine(module, type);
  if (!in_machine && !generated_is_member(member)) return (Item){0};
  const GeneratedCode *code = inquiry_generated_code(inquiry, member);
  Token method = (Token)(in_machine ? map_get(&code->creators, type) : map_get(&code->users, member.token));
  return method ? (Item){module, method} : (Item){0};
}

static bool names_code(Bytes check, uint16_t code) {
  enum { CODE_SIZE = 6 };
  char wanted[16];
  snprintf(wanted, sizeof wanted, "IL%04u", code);
  return bytes_are(bytes_slice(check, 0, CODE_SIZE), wanted) &&
         (check.size == CODE_SIZE || check.data[CODE_SIZE] == ':');
}

static bool suppresses(const Inquiry *inquiry, Item item, uint16_t code) {
  AttributeArguments arguments;
  for (const Note *note = notes_of_item(inquiry->reflection, item); note; note = note->next)
    if (note->kind == NOTE_SUPPRESSION && note_arguments(item.module, note, inquiry->scratch, &arguments) &&
        arguments.fixed_count > 1 && names_code(arguments.values[1].text, code))
      return true;
  return false;
}

static bool is_suppressed(const Inquiry *inquiry, uint16_t code) {
  Module *module = inquiry->origin.module;
  for (Item member = inquiry->origin; member.module; member = written_in(inquiry, member))
    for (Token token = member.token; token;) {
      if (suppresses(inquiry, (Item){module, token}, code)) return true;
      Token association = module_association(module, token);
      token = association ? association : module_owner(module, token);
    }
  return module && suppresses(inquiry, (Item){module, token_make(TABLE_MODULE, 1)}, code);
}

static bool is_static(Item member) {
  Column flags = token_table(member.token) == TABLE_FIELD ? FIELD_FLAGS : METHOD_FLAGS;
  return module_cell(member.module, flags, member.token) & MEMBER_STATIC;
}

static bool is_named(Item member, const char *name) {
  return strcmp(module_member_name(member.module, member.token), name) == 0;
}

static bool excludes_statics(const Inquiry *inquiry, Module *module, const Note *requirement) {
  AttributeArguments arguments;
  if (!note_arguments(module, requirement, inquiry->scratch, &arguments)) return false;
  const AttributeValue *value = attribute_named(&arguments, "ExcludeStatics");
  return value && value->integer;
}

// On a type, the attribute covers all its code; but only static members and constructors warn their users.
static const Note *requirement_on(const Inquiry *inquiry, Item member, bool for_users) {
  uint32_t table = token_table(member.token);
  if (table == TABLE_TYPEDEF || !(traits_of_item(inquiry->reflection, member) & TRAIT_REQUIRES)) return NULL;
  const Note *note = note_find(notes_of_item(inquiry->reflection, member), NOTE_REQUIRES);
  if (note && !is_named(member, ".cctor")) return note;
  note = note_find(notes_of_item(inquiry->reflection, item_owner(member)), NOTE_REQUIRES);
  if (!note) return NULL;
  if (is_static(member)) return excludes_statics(inquiry, member.module, note) ? NULL : note;
  return table == TABLE_METHOD && (!for_users || is_named(member, ".ctor")) ? note : NULL;
}

const Note *requirement_for_users(const Inquiry *inquiry, Item member) { return requirement_on(inquiry, member, true); }

const Note *requirement_around(const Inquiry *inquiry, Item member) {
  for (; member.module; member = written_in(inquiry, member)) {
    const Note *note = requirement_on(inquiry, member, false);
    if (note) return note;
  }
  return NULL;
}

bool inquiry_wants_warning(const Inquiry *inquiry, uint16_t code) {
  Item origin = inquiry->origin;
  if (!inquiry->findings || inquiry->is_silent || requirement_around(inquiry, origin) || is_suppressed(inquiry, code))
    return false;
  return !inquiry->needs_caller || !generated_is_member(origin) || written_in(inquiry, origin).module;
}

static void __attribute__((format(printf, 3, 0)))
add_warning(const Inquiry *inquiry, uint16_t code, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  size_t size = length < 0 ? 1 : (size_t)length + 1;
  char *message = arena_zeroed(&inquiry->findings->arena, size);
  vsnprintf(message, size, format, arguments);
  VECTOR_PUSH(inquiry->findings->warnings, (TrimWarning){code, inquiry->origin, inquiry->offset, message});
}

void inquiry_add_warning(const Inquiry *inquiry, uint16_t code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_warning(inquiry, code, format, arguments);
  va_end(arguments);
}

void reflection_warn(Reflection *reflection, ReflectionFindings *findings, uint16_t code, Item origin,
                     const char *format, ...) {
  Arena scratch = {0};
  Inquiry inquiry = {reflection, findings, &scratch, origin, .offset = NO_IL_OFFSET};
  va_list arguments;
  va_start(arguments, format);
  if (!is_suppressed(&inquiry, code)) add_warning(&inquiry, code, format, arguments);
  va_end(arguments);
  arena_free(&scratch);
}

// The attribute's own message and address, to follow a sentence.
static const char *reason_of(const Inquiry *inquiry, Module *module, const Note *requirement) {
  AttributeArguments arguments;
  if (!note_arguments(module, requirement, inquiry->scratch, &arguments) || !arguments.fixed_count) return "";
  const AttributeValue *url = attribute_named(&arguments, "Url");
  const Bytes parts[] = {arguments.values[0].text, url ? url->text : (Bytes){0}};
  Buffer reason = {0};
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    for (size_t at = 0; at < parts[i].size; at++) {
      if (!at) buffer_u8(&reason, ' ');
      buffer_u8(&reason, parts[i].data[at] < ' ' ? ' ' : parts[i].data[at]); // a warning is one line
    }
  const char *text = (const char *)arena_copy(inquiry->scratch, buffer_view(&reason)).data;
  buffer_free(&reason);
  return text;
}

void inquiry_warn_of_requirement(const Inquiry *inquiry, Item member, const Note *requirement) {
  if (!requirement) return;
  INQUIRY_WARN(inquiry, 2026, "'%s' is marked [RequiresUnreferencedCode], so trimming may break it.%s",
               inquiry_name(inquiry, member), reason_of(inquiry, member.module, requirement));
}

static bool is_inside(Item member, Item type) {
  Token owner = member.module == type.module ? module_owner(member.module, member.token) : 0;
  while (owner && owner != type.token) owner = module_owner(member.module, owner);
  return owner != 0;
}

static void warn_of_hierarchy(const Inquiry *inquiry, Item member, const Note *requirement, bool is_annotated) {
  bool is_own = is_inside(member, inquiry->origin);
  Inquiry at = *inquiry;
  if (is_own) at.origin = member;
  if (requirement && !is_suppressed(&at, is_own ? 2112 : 2113))
    inquiry_add_warning(&at, is_own ? 2112 : 2113,
                        "[DynamicallyAccessedMembers] on '%s' or what it derives from lets reflection reach '%s', "
                        "which is marked [RequiresUnreferencedCode].%s",
                        inquiry_name(inquiry, inquiry->origin), inquiry_name(inquiry, member),
                        reason_of(inquiry, member.module, requirement));
  if (is_annotated && !is_suppressed(&at, is_own ? 2114 : 2115))
    inquiry_add_warning(&at, is_own ? 2114 : 2115,
                        "[DynamicallyAccessedMembers] on '%s' or what it derives from lets reflection reach '%s', "
                        "whose own annotations can't be checked there.",
                        inquiry_name(inquiry, inquiry->origin), inquiry_name(inquiry, member));
}

void inquiry_warn_of_access(const Inquiry *inquiry, Item member, bool is_named_by_code) {
  uint32_t traits = traits_of_item(inquiry->reflection, member);
  bool is_method = token_table(member.token) == TABLE_METHOD;
  if (!(traits & (TRAIT_ANNOTATED | TRAIT_ANNOTATED_RESULT | TRAIT_REQUIRES))) return;
  if (!is_named_by_code && generated_is_member(member)) return;
  // Reflection can only harm an annotated result by overriding the method.
  bool is_annotated =
      traits & TRAIT_ANNOTATED ||
      (traits & TRAIT_ANNOTATED_RESULT && module_cell(member.module, METHOD_FLAGS, member.token) & METHOD_VIRTUAL);
  const Note *requirement = requirement_on(inquiry, member, false);
  if (inquiry->applies_hierarchy) {
    warn_of_hierarchy(inquiry, member, requirement, is_annotated);
    return;
  }
  inquiry_warn_of_requirement(inquiry, member, requirement);
  if (!is_annotated) return;
  INQUIRY_WARN(inquiry, is_method ? 2111 : 2110,
               "'%s' is reached by reflection%s, where its [DynamicallyAccessedMembers] can't be checked.",
               inquiry_name(inquiry, member), is_method ? " or a delegate" : "");
}
