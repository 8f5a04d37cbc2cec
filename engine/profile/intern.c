#include "profile/intern.h"

#include "metadata/names.h"
#include "metadata/resolve.h"

static Identities *ids_of(const Interner *interner) { return &interner->profile->ids; }

static Id remember(Interner *interner, Token token, Id id) {
  *map_at(&interner->known, token) = id;
  return id;
}

// A TypeDef or TypeRef, by the names in its own module.
static Id name_type(Identities *ids, Item type, uint32_t depth) {
  const Module *module = type.module;
  Token enclosing = module_enclosing(module, type.token);
  Token scope = token_table(type.token) == TABLE_TYPEREF ? module_token(module, TYPEREF_SCOPE, type.token) : 0;
  const char *home =
      token_table(scope) == TABLE_ASSEMBLYREF ? module_text(module, ASSEMBLYREF_NAME, scope) : module->name;
  if (depth > IDENTITY_DEPTH_LIMIT) return 0;
  Id outer = enclosing ? name_type(ids, (Item){type.module, enclosing}, depth + 1) : id_text(ids, bytes_of_text(home));
  TypeName name = module_type_name(module, type.token);
  Id named = id_named(ids, outer, bytes_of_text(name.space), bytes_of_text(name.name));
  if (named && token_table(type.token) == TABLE_TYPEDEF && type_is_value_type(type))
    id_get(ids, named)->is_value_type = true;
  return named;
}

static Id read_type(Interner *interner, Cursor *cursor);

// Leaves them on the stack, and gives where they start.
static uint32_t push_types(Interner *interner, Cursor *cursor, uint32_t count) {
  uint32_t start = interner->stack.count;
  for (; count && !cursor->failed; count--) {
    Id type = read_type(interner, cursor);
    VECTOR_PUSH(interner->stack, type);
  }
  return start;
}

static IdList pop_types(Interner *interner, uint32_t start) {
  IdList list = {interner->stack.count ? interner->stack.items + start : NULL, interner->stack.count - start};
  interner->stack.count = start;
  return list;
}

static Id read_signature(Interner *interner, Cursor *cursor) {
  if ((cursor_peek(cursor) & SIGNATURE_KIND) == SIGNATURE_FIELD) return 0;
  MethodHeader header = signature_method_header(cursor);
  IdList types = pop_types(interner, push_types(interner, cursor, header.parameter_count + 1));
  if (cursor->failed || header.generic_count > UINT16_MAX) return 0;
  uint32_t number = header.convention | header.generic_count << 8;
  return id_make(ids_of(interner), ID_SIGNATURE, number, types.items, types.count);
}

static Id read_array(Interner *interner, Cursor *cursor) {
  Id element = read_type(interner, cursor);
  uint32_t rank = cursor_compressed(cursor);
  for (int list = 0; list < 2; list++) // sizes and lower bounds, which are no part of a type
    for (uint32_t count = cursor_compressed(cursor); count && !cursor->failed; count--) cursor_compressed(cursor);
  return id_array(ids_of(interner), element, rank);
}

static Id read_element(Interner *interner, Cursor *cursor) {
  Identities *ids = ids_of(interner);
  Element element = cursor_u8(cursor);
  switch (element) {
  case ELEMENT_CLASS:
  case ELEMENT_VALUETYPE: {
    Id type = intern_type(interner, signature_token(cursor));
    if (element == ELEMENT_VALUETYPE && id_is(ids, type, ID_NAMED)) id_get(ids, type)->is_value_type = true;
    return id_as_argument(ids, type);
  }
  case ELEMENT_GENERICINST: {
    Id definition = read_type(interner, cursor);
    IdList arguments = pop_types(interner, push_types(interner, cursor, cursor_compressed(cursor)));
    return id_instance(ids, definition, arguments.items, arguments.count);
  }
  case ELEMENT_CMOD_REQD:
  case ELEMENT_CMOD_OPT: {
    Id parts[2] = {intern_type(interner, signature_token(cursor))};
    parts[1] = read_type(interner, cursor);
    return id_make(ids, ID_MODIFIED, element, parts, 2);
  }
  case ELEMENT_PTR:
  case ELEMENT_BYREF:
  case ELEMENT_SZARRAY: return id_wrapped(ids, element, read_type(interner, cursor));
  case ELEMENT_ARRAY: return read_array(interner, cursor);
  case ELEMENT_VAR: return id_make(ids, ID_VAR, cursor_compressed(cursor), NULL, 0);
  case ELEMENT_MVAR: return id_make(ids, ID_MVAR, cursor_compressed(cursor), NULL, 0);
  case ELEMENT_FNPTR: return id_make(ids, ID_FUNCTION, 0, &(Id){read_signature(interner, cursor)}, 1);
  case ELEMENT_SENTINEL: return read_type(interner, cursor);
  default: return id_primitive(ids, element);
  }
}

static Id read_type(Interner *interner, Cursor *cursor) {
  Id type = ++interner->depth <= IDENTITY_DEPTH_LIMIT ? read_element(interner, cursor) : 0;
  interner->depth--;
  return type && !cursor->failed ? type : cursor_fail(cursor);
}

Id intern_type(Interner *interner, Token type) {
  Module *module = interner->module;
  Table table = token_table(type);
  if ((table != TABLE_TYPEDEF && table != TABLE_TYPEREF && table != TABLE_TYPESPEC) || !module_has(module, type))
    return 0;
  Id known = (Id)map_get(&interner->known, type);
  if (known) return known;
  if (table == TABLE_TYPESPEC) {
    Cursor cursor = cursor_over(module_blob(module, TYPESPEC_SIGNATURE, type));
    return remember(interner, type, read_type(interner, &cursor));
  }
  Item definition = module->program ? resolve_type(module, type) : (Item){0};
  return remember(interner, type,
                  name_type(ids_of(interner), definition.module ? definition : (Item){module, type}, 0));
}

static Id with_arguments(Identities *ids, Id method, Id owner, IdList arguments) {
  return id_method(ids, owner, id_part(ids, method, PART_NAME), id_part(ids, method, PART_SIGNATURE), arguments.items,
                   arguments.count);
}

static Id read_method_spec(Interner *interner, Token spec) {
  Id method = intern_method(interner, module_token(interner->module, METHODSPEC_METHOD, spec));
  Cursor cursor = cursor_over(module_blob(interner->module, METHODSPEC_INSTANTIATION, spec));
  cursor_u8(&cursor);
  IdList arguments = pop_types(interner, push_types(interner, &cursor, cursor_compressed(&cursor)));
  if (!method || cursor.failed) return 0;
  return with_arguments(ids_of(interner), method, id_part(ids_of(interner), method, PART_OWNER), arguments);
}

static void record_origin(Profile *profile, Id method, Item definition) {
  if (profile_origin(profile, method).token) return;
  Buffer name = {0};
  names_member(&name, definition);
  MethodOrigin origin = {definition.token, id_text(&profile->ids, module_guid(definition.module, MODULE_MVID, 1)), 0};
  origin.name = id_text(&profile->ids, buffer_view(&name));
  profile_set_origin(profile, method, origin);
  buffer_free(&name);
}

static Id read_member(Interner *interner, Token member) {
  Module *module = interner->module;
  Identities *ids = ids_of(interner);
  Id owner = intern_type(interner, member_parent(module, member));
  Id name = id_text(ids, bytes_of_text(module_member_name(module, member)));
  Cursor cursor = cursor_over(signature_of(module, member));
  Id method = id_method(ids, owner, name, read_signature(interner, &cursor), NULL, 0);
  if (method && token_table(member) == TABLE_METHOD) record_origin(interner->profile, method, (Item){module, member});
  return method;
}

Id intern_method(Interner *interner, Token method) {
  Table table = token_table(method);
  if ((table != TABLE_METHOD && table != TABLE_MEMBERREF && table != TABLE_METHODSPEC) ||
      !module_has(interner->module, method))
    return 0;
  Id known = (Id)map_get(&interner->known, method);
  if (known) return known;
  return remember(interner, method,
                  table == TABLE_METHODSPEC ? read_method_spec(interner, method) : read_member(interner, method));
}

Id intern_signature(Interner *interner, Bytes signature) {
  Cursor cursor = cursor_over(signature);
  return read_signature(interner, &cursor);
}

void interner_free(Interner *interner) {
  map_free(&interner->known);
  VECTOR_FREE(interner->stack);
}

Id profile_intern_type(Profile *profile, Item type) {
  Interner interner = {.profile = profile, .module = type.module};
  Id id = intern_type(&interner, type.token);
  interner_free(&interner);
  return id;
}

Id profile_intern_method(Profile *profile, Item method, IdList type_arguments, IdList method_arguments) {
  Interner interner = {.profile = profile, .module = method.module};
  Identities *ids = &profile->ids;
  Id id = intern_method(&interner, method.token);
  interner_free(&interner);
  if (!id || (!type_arguments.count && !method_arguments.count)) return id;
  Id owner = id_instance(ids, id_part(ids, id, PART_OWNER), type_arguments.items, type_arguments.count);
  return with_arguments(ids, id, owner, method_arguments);
}
