#include "native/r2r_names.h"

#include "metadata/names.h"
#include "metadata/resolve.h"

static void skip_types(Cursor *cursor, uint64_t count, uint32_t depth) {
  // No identity could hold more, and the bound keeps a table of long signatures from taking quadratic time.
  for (uint32_t steps = 0; count && !cursor->failed; count--, steps++) {
    uint8_t element = cursor_u8(cursor);
    if (steps > IDENTITY_SIZE_LIMIT || depth > IDENTITY_DEPTH_LIMIT) cursor_fail(cursor);
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUETYPE:
    case ELEMENT_VAR:
    case ELEMENT_MVAR: cursor_compressed(cursor); break;
    case ELEMENT_MODULE: cursor_compressed(cursor); // fall through
    case ELEMENT_PTR:
    case ELEMENT_BYREF:
    case ELEMENT_SZARRAY: count++; break;
    case ELEMENT_GENERICINST:
      skip_types(cursor, 1, depth + 1);
      count += cursor_compressed(cursor);
      break;
    case ELEMENT_ARRAY:
      skip_types(cursor, 1, depth + 1);
      if (cursor_compressed(cursor)) signature_skip_bounds(cursor);
      break;
    case ELEMENT_FNPTR: count += signature_method_header(cursor).parameter_count + 1; break;
    default: break;
    }
  }
}

void r2r_skip_method(Cursor *cursor) {
  uint32_t flags = cursor_compressed(cursor);
  if (flags & HAS_MODULE) cursor_compressed(cursor);
  if (flags & HAS_OWNER) skip_types(cursor, 1, 0);
  cursor_compressed(cursor);
  if (flags & HAS_ARGUMENTS) skip_types(cursor, cursor_compressed(cursor), 0);
  if (flags & HAS_CONSTRAINT) skip_types(cursor, 1, 0);
}

Token r2r_own_method(const R2rImage *image, uint32_t index) {
  const R2rBody *body = &image->bodies.items[index];
  if (body->component != R2R_INSTANCE) return token_make(TABLE_METHOD, body->method);
  Cursor cursor = cursor_over(bytes_from(image->instances, body->method));
  uint32_t flags = cursor_compressed(&cursor);
  if (flags & HAS_OWNER) skip_types(&cursor, 1, 0);
  uint32_t row = cursor_compressed(&cursor);
  bool is_own = !(flags & (HAS_MODULE | IS_MEMBERREF)) && row - 1 < image->module->row_counts[TABLE_METHOD];
  return is_own ? token_make(TABLE_METHOD, row) : 0;
}

// The pointer lasts until the next call.
static Interner *interner_for(R2rNames *names, Module *module) {
  uint64_t *place = map_at(&names->interner_of, (uintptr_t)module);
  if (!*place) {
    VECTOR_PUSH(names->interners, (Interner){.profile = names->profile, .module = module});
    *place = names->interners.count;
  }
  return &names->interners.items[*place - 1];
}

// The manifest belongs to no program, and scopes a type by a ModuleRef: Assembly, #Assembly:referrer or #:index.
static Item resolve_in_manifest(const R2rImage *image, Token type, uint32_t depth) {
  const Module *manifest = image->manifest;
  Token scope = module_token(manifest, TYPEREF_SCOPE, type);
  TypeName name = module_type_name(manifest, type);
  if (token_table(scope) == TABLE_TYPEREF) {
    Item outer = depth < TYPE_NESTING_LIMIT ? resolve_in_manifest(image, scope, depth + 1) : (Item){0};
    Token nested = outer.module ? module_find_type(outer.module, outer.token, name) : 0;
    return nested ? (Item){outer.module, nested} : (Item){0};
  }
  const char *home =
      module_text(manifest, token_table(scope) == TABLE_MODULEREF ? MODULEREF_NAME : ASSEMBLYREF_NAME, scope);
  if (strncmp(home, "#:", 2) == 0) {
    Module *module = r2r_module(image, (uint32_t)strtoull(home + 2, NULL, 10));
    return module == manifest ? (Item){0} : resolve_type_name(module, name);
  }
  home += home[0] == '#';
  return resolve_type_name(r2r_module_named(image, (Bytes){(const uint8_t *)home, strcspn(home, ":")}), name);
}

static Id named_type(R2rNames *names, Module *module, Token token) {
  if (!module) return 0;
  bool is_loose = module == names->image->manifest && token_table(token) == TABLE_TYPEREF;
  Item found = is_loose ? resolve_in_manifest(names->image, token, 0) : (Item){0};
  return intern_type(interner_for(names, found.module ? found.module : module), found.module ? found.token : token);
}

static Id read_type(R2rNames *names, Module *context, Cursor *cursor, uint32_t depth);

// The list lasts until the next one is read.
static IdList read_types(R2rNames *names, Module *context, Cursor *cursor, uint32_t count, uint32_t depth) {
  uint32_t start = names->stack.count;
  for (; count && !cursor->failed; count--) {
    Id type = read_type(names, context, cursor, depth + 1);
    VECTOR_PUSH(names->stack, type);
  }
  IdList list = {names->stack.count ? names->stack.items + start : NULL, names->stack.count - start};
  names->stack.count = start;
  return list;
}

// Type arguments start again from the image's own module.
static Id read_type(R2rNames *names, Module *context, Cursor *cursor, uint32_t depth) {
  Identities *ids = &names->profile->ids;
  uint8_t element = cursor_u8(cursor);
  if (depth++ > IDENTITY_DEPTH_LIMIT) return cursor_fail(cursor);
  switch (element) {
  case ELEMENT_CANON: return id_canon(ids);
  case ELEMENT_MODULE: return read_type(names, r2r_module(names->image, cursor_compressed(cursor)), cursor, depth);
  case ELEMENT_CLASS:
  case ELEMENT_VALUETYPE: return id_as_argument(ids, named_type(names, context, signature_token(cursor)));
  case ELEMENT_VAR: return id_make(ids, ID_VAR, cursor_compressed(cursor), NULL, 0);
  case ELEMENT_MVAR: return id_make(ids, ID_MVAR, cursor_compressed(cursor), NULL, 0);
  case ELEMENT_PTR:
  case ELEMENT_BYREF:
  case ELEMENT_SZARRAY: return id_wrapped(ids, element, read_type(names, context, cursor, depth));
  case ELEMENT_GENERICINST: {
    Id definition = read_type(names, context, cursor, depth);
    IdList arguments = read_types(names, names->image->module, cursor, cursor_compressed(cursor), depth);
    return id_instance(ids, definition, arguments.items, arguments.count);
  }
  case ELEMENT_ARRAY: {
    Id type = read_type(names, context, cursor, depth);
    uint32_t rank = cursor_compressed(cursor);
    if (rank) signature_skip_bounds(cursor);
    return id_array(ids, type, rank);
  }
  case ELEMENT_FNPTR: {
    MethodHeader header = signature_method_header(cursor);
    IdList types = read_types(names, context, cursor, header.parameter_count + 1, depth);
    Id signature = cursor->failed ? 0 : id_make(ids, ID_SIGNATURE, header.convention, types.items, types.count);
    return id_make(ids, ID_FUNCTION, 0, &signature, 1);
  }
  default: return id_primitive(ids, element);
  }
}

Id r2r_read_type(R2rNames *names, Module *context, Cursor *cursor) {
  Id type = read_type(names, context, cursor, 0);
  return cursor->failed ? 0 : type;
}

static Module *module_of_type(const R2rNames *names, Id type) {
  const Identities *ids = &names->profile->ids;
  Id assembly = id_assembly(ids, type);
  if (assembly) return r2r_module_named(names->image, id_bytes(ids, assembly));
  return names->image->program ? program_core_library(names->image->program) : NULL;
}

static Item locate(R2rNames *names, Id method) {
  names->locator.profile = names->profile;
  names->locator.program = names->image->program;
  return method && names->image->program ? locate_method(&names->locator, method) : (Item){0};
}

R2rMethod r2r_read_method(R2rNames *names, Module *context, Cursor *cursor) {
  Identities *ids = &names->profile->ids;
  uint32_t flags = cursor_compressed(cursor);
  Module *outer = context;
  if (flags & HAS_MODULE) context = r2r_module(names->image, cursor_compressed(cursor));
  Id owner = flags & HAS_OWNER ? r2r_read_type(names, context, cursor) : 0;
  uint32_t row = cursor_compressed(cursor);
  IdList arguments = {0};
  // From .NET 11 on, the module that a method names does not hold for its arguments.
  Module *of_arguments = names->image->header.major >= R2R_MAJOR_OF_NET_11 ? outer : context;
  if (flags & HAS_ARGUMENTS) arguments = read_types(names, of_arguments, cursor, cursor_compressed(cursor), 0);
  if (cursor->failed || row > TOKEN_MAX_ROW || (flags & HAS_OWNER && !owner)) return (R2rMethod){0};

  // A MethodDef's row counts in the module that defines its type.
  Item item = {context, token_make(flags & IS_MEMBERREF ? TABLE_MEMBERREF : TABLE_METHOD, row)};
  if (owner && !(flags & (IS_MEMBERREF | HAS_MODULE))) item.module = module_of_type(names, owner);
  Id plain = item.module ? intern_method(interner_for(names, item.module), item.token) : 0;
  if (!plain) return (R2rMethod){0};
  if (!id_is(ids, owner, ID_INSTANCE)) owner = named_type(names, item.module, member_parent(item.module, item.token));
  Id method = id_method(ids, owner, id_part(ids, plain, PART_NAME), id_part(ids, plain, PART_SIGNATURE),
                        arguments.items, arguments.count);
  return (R2rMethod){method, flags & IS_MEMBERREF ? locate(names, method) : item};
}

static Item definition_of(const R2rImage *image, const R2rBody *body) {
  return (Item){image->components.items[body->component].module, token_make(TABLE_METHOD, body->method)};
}

R2rMethod r2r_method_of_body(R2rNames *names, uint32_t index) {
  const R2rBody *body = &names->image->bodies.items[index];
  if (body->component != R2R_INSTANCE) {
    Item item = definition_of(names->image, body);
    return (R2rMethod){intern_method(interner_for(names, item.module), item.token), item};
  }
  Cursor cursor = cursor_over(bytes_from(names->image->instances, body->method));
  return r2r_read_method(names, names->image->module, &cursor);
}

CodeMethod r2r_describe(R2rImage *image, uint32_t index, Buffer *name) {
  const R2rBody *body = &image->bodies.items[index];
  R2rMethod method = body->component == R2R_INSTANCE ? r2r_method_of_body(r2r_own_names(image), index)
                                                     : (R2rMethod){0, definition_of(image, body)};
  if (method.id && (!method.definition.module || id_is_instantiated(&image->names->profile->ids, method.id)))
    id_print(name, &image->names->profile->ids, method.id);
  else if (method.definition.module)
    names_member(name, method.definition);
  else
    buffer_u8(name, '?');
  if (r2r_is_async_variant(image, index)) buffer_append_text(name, " [async]");
  if (r2r_is_resumption(image, index)) buffer_append_text(name, " [resume]");
  Module *module = method.definition.module;
  return (CodeMethod){method.definition, method.definition.token, module ? module->name : NULL};
}

Cursor r2r_import_signature(const R2rImage *image, uint32_t table, uint32_t cell) {
  Bytes row = bytes_slice(r2r_section(&image->pe, R2R_SECTION_IMPORTS), (size_t)table * R2R_IMPORT_TABLE_SIZE,
                          R2R_IMPORT_TABLE_SIZE);
  if (!row.data || (uint64_t)cell * row.data[R2R_IMPORT_CELL_SIZE_AT] >= load_u32(row.data + sizeof(uint32_t)))
    return (Cursor){.failed = true};
  Bytes signatures = pe_bytes_from(&image->pe, load_u32(row.data + R2R_IMPORT_SIGNATURES_AT));
  Cursor address = cursor_over(bytes_from(signatures, cell * sizeof(uint32_t)));
  return cursor_over(pe_bytes_from(&image->pe, cursor_u32(&address)));
}

R2rImport r2r_import(const R2rImage *image, uint32_t table, uint32_t cell) {
  R2rImport import = {.context = image->module, .cursor = r2r_import_signature(image, table, cell)};
  import.kind = cursor_u8(&import.cursor);
  if (import.kind & FIXUP_HAS_MODULE) import.context = r2r_module(image, cursor_compressed(&import.cursor));
  import.kind &= ~FIXUP_HAS_MODULE;
  return import;
}

// Not every version gives the table a type of its own, so its first fixup tells.
uint32_t r2r_il_body_table(const R2rImage *image) {
  enum { CHECK_IL_BODY = 0x35, VERIFY_IL_BODY = 0x36, MOST_TABLES = 16 };
  for (uint32_t table = 0; table < MOST_TABLES; table++) {
    uint8_t kind = r2r_import(image, table, 0).kind;
    if (kind == CHECK_IL_BODY || kind == VERIFY_IL_BODY) return table;
  }
  return UINT32_MAX;
}

R2rNames *r2r_own_names(R2rImage *image) {
  if (!image->names) {
    image->names = NEW(R2rNames, 1);
    *image->names = (R2rNames){.image = image, .profile = profile_new()};
  }
  return image->names;
}

void r2r_names_free(R2rNames *names) {
  FOR_EACH (interner, names->interners) interner_free(interner);
  VECTOR_FREE(names->interners);
  map_free(&names->interner_of);
  locator_free(&names->locator);
  VECTOR_FREE(names->stack);
}
