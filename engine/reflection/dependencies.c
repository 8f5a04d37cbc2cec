// [DynamicDependency], and the older [PreserveDependency]: members that a method or field says it needs.
#include "reflection/context.h"

#include "metadata/resolve.h"
#include "metadata/type_name.h"
#include "reflection/documentation_id.h"

#define WARN(context, code, ...)                                                                                       \
  reflection_warn((context)->reflection, (context)->findings, code, (context)->origin, __VA_ARGS__)

// A copy of the argument, or null unless it is a string.
static char *text_at(const ReflectionContext *context, const AttributeArguments *arguments, uint32_t index) {
  const AttributeValue *value = index < arguments->fixed_count ? &arguments->values[index] : NULL;
  if (!value || value->element != ELEMENT_STRING || !value->text.data) return NULL;
  return (char *)arena_copy(context->scratch, value->text).data;
}

static Module *find_assembly(const ReflectionContext *context, const char *name, uint16_t code) {
  Module *module =
      program_find_module(context->reflection->plan->program, (Bytes){(const uint8_t *)name, strcspn(name, ",")});
  if (!module) WARN(context, code, "It depends on the assembly '%s', which is not found.", name);
  return module;
}

static Item type_depended_on(const ReflectionContext *context, const AttributeArguments *arguments) {
  if (arguments->fixed_count == 1) return item_owner(context->origin);
  Bytes name = arguments->values[1].text;
  Item type;
  if (arguments->fixed_count == 2) {
    // An array or a pointer stands for its element type.
    const ParsedTypeName *parsed = type_name_parse(name, context->scratch);
    type = parsed ? type_name_resolve(parsed, context->origin.module) : (Item){0};
  } else {
    Module *scope = find_assembly(context, text_at(context, arguments, 2), 2035);
    if (!scope) return (Item){0};
    type = documentation_id_type(scope, text_at(context, arguments, 1), context->scratch);
    if (type.module) context_keep_forwarders(context, scope, type);
  }
  if (!type.module)
    WARN(context, 2036, "It depends on the type '%.*s', which is not found.", (int)name.size, name.data);
  return type;
}

static bool is_well_formed(const ReflectionContext *context, const AttributeArguments *arguments) {
  uint32_t count = arguments->fixed_count;
  if (!count || count > 3) return false;
  if (!text_at(context, arguments, 0) && (count == 1 || arguments->values[0].element != ELEMENT_I4)) return false;
  if (count == 2) return arguments->values[1].text.data != NULL;
  return count == 1 || (text_at(context, arguments, 1) && text_at(context, arguments, 2));
}

void context_follow_dependency(const ReflectionContext *context, const Note *note) {
  AttributeArguments arguments;
  if (!note_arguments(context->origin.module, note, context->scratch, &arguments) ||
      !is_well_formed(context, &arguments)) {
    WARN(context, 2034, "Its [DynamicDependency] has arguments that can't be understood, and is ignored.");
    return;
  }
  Item type = type_depended_on(context, &arguments);
  if (!type.module) return;
  const char *signature = text_at(context, &arguments, 0);
  uint32_t members = (uint32_t)arguments.values[0].integer, needs_before = context->findings->needs.count;
  if (signature) {
    U32Vector found = {0};
    documentation_id_members(type, signature, &found);
    FOR_EACH (member, found) context_keep(context, (Item){type.module, *member});
    VECTOR_FREE(found);
  } else {
    context_keep_members(context, type, members, false);
  }
  if (context->findings->needs.count == needs_before)
    WARN(context, 2037, "It depends on '%s' of '%s', which has no such member.",
         signature ? signature : context_members_name(context, members), context_name(context, type));
}

static Item old_type_depended_on(const ReflectionContext *context, const AttributeArguments *arguments) {
  const char *name = text_at(context, arguments, 1), *assembly = text_at(context, arguments, 2);
  Module *scope = assembly ? find_assembly(context, assembly, 2003) : context->origin.module;
  if (!scope || !name) return scope ? item_owner(context->origin) : (Item){0};
  Item type = context_keep_named_type(context, bytes_of_text(name), scope);
  if (!type.module) WARN(context, 2004, "It depends on the type '%s', which is not found.", name);
  return type;
}

static const char *without_spaces(char *text) {
  char *out = text;
  for (const char *in = text; in && *in; in++)
    if (*in != ' ') *out++ = *in;
  if (out) *out = 0;
  return text;
}

// -1 when the signature has no parameter list.
static int64_t count_parameters(const char *signature) {
  const char *list = strchr(signature, '(');
  if (!list) return -1;
  int64_t count = list[1] != ')', depth = 0;
  for (; *list; list++) {
    depth += (*list == '<' || *list == '[') - (*list == '>' || *list == ']');
    count += *list == ',' && !depth;
  }
  return count;
}

// Overloads are told apart by their number of parameters alone, which keeps no less than was asked for.
static bool keep_old_members(const ReflectionContext *context, Item type, const char *signature) {
  static const MemberSort sorts[] = {SORT_CONSTRUCTOR, SORT_METHOD, SORT_FIELD};
  Bytes name = arena_copy(context->scratch, (Bytes){(const uint8_t *)signature, strcspn(signature, "(`")});
  uint32_t needs_before = context->findings->needs.count;
  for (size_t i = 0; i < COUNT_OF(sorts); i++) {
    MemberQuery query = {sorts[i], BIND_DECLARED_ONLY, (const char *)name.data,
                         .parameter_count = count_parameters(signature)};
    query.counts_parameters = sorts[i] != SORT_FIELD && query.parameter_count >= 0;
    context_keep_matching(context, type, query);
  }
  return context->findings->needs.count > needs_before;
}

void context_follow_old_dependency(const ReflectionContext *context, const Note *note) {
  WARN(context, 2033, "[PreserveDependency] is obsolete; use [DynamicDependency].");
  AttributeArguments arguments;
  if (!note_arguments(context->origin.module, note, context->scratch, &arguments)) return;
  const AttributeValue *condition = attribute_named(&arguments, "Condition");
  if (condition && condition->text.size && !bytes_are(condition->text, "DEBUG")) return;
  Item type = old_type_depended_on(context, &arguments);
  const char *signature = without_spaces(text_at(context, &arguments, 0));
  if (!type.module) return;
  if (signature && strcmp(signature, "*") == 0)
    context_keep_members(context, type, MEMBERS_ALL, true);
  else if (!signature || !keep_old_members(context, type, signature))
    WARN(context, 2005, "It depends on '%s' of '%s', which has no such member.", signature ? signature : "",
         context_name(context, type));
}
