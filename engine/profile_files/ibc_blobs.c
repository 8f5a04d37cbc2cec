#include "profile_files/ibc_blobs.h"

#include "metadata/resolve.h"
#include "profile_files/ibc_format.h"

#include <strings.h>

static Token add_blob(IbcBlobs *blobs, uint32_t type, uint32_t table, const Token *links, uint32_t count, Bytes bytes) {
  enum { FIXED_FIELDS = 4 }; // size, type, token and length
  Token token = token_make(table, ++blobs->counts[type]);
  Buffer *out = &blobs->stream;
  buffer_u32(out, (uint32_t)((FIXED_FIELDS + count) * sizeof(uint32_t) + bytes.size));
  buffer_u32(out, type);
  buffer_u32(out, token);
  for (uint32_t i = 0; i < count; i++) buffer_u32(out, links[i]);
  buffer_u32(out, (uint32_t)bytes.size);
  buffer_append(out, bytes);
  return token;
}

static Token remember(IbcBlobs *blobs, Id id, Token token) {
  if (!blobs->failed) *map_at(&blobs->tokens, id) = token;
  return token;
}

static Bytes with_nul(const IbcBlobs *blobs, Id text) {
  Bytes bytes = id_bytes(blobs->ids, text);
  return (Bytes){bytes.data, bytes.size + 1};
}

static Token as_written(const IbcBlobs *blobs, Token token) {
  return blobs->layout ? layout_find(blobs->layout, token) : token;
}

static Token own_row(const IbcBlobs *blobs, Id id) {
  return id_is(blobs->ids, id, ID_ROW) && id_part(blobs->ids, id, 0) == blobs->mvid
             ? as_written(blobs, id_get(blobs->ids, id)->number)
             : 0;
}

static Token own_type(IbcBlobs *blobs, Id type) {
  if (!blobs->module || !id_is(blobs->ids, type, ID_NAMED)) return own_row(blobs, type);
  Item found = locate_type(&blobs->locator, type);
  return found.module == blobs->module ? as_written(blobs, found.token) : 0;
}

static Token own_definition(IbcBlobs *blobs, Id method) {
  if (!blobs->module) {
    MethodOrigin origin = profile_origin(blobs->locator.profile, method);
    if (id_is(blobs->ids, method, ID_METHOD) && !origin.token)
      return own_row(blobs, id_part(blobs->ids, method, PART_NAME));
    return origin.mvid == blobs->mvid ? origin.token : 0;
  }
  Item found = locate_method(&blobs->locator, method);
  return found.module == blobs->module ? as_written(blobs, found.token) : 0;
}

Token ibc_own_token(IbcBlobs *blobs, Id method) {
  return id_is_instantiated(blobs->ids, method) ? 0 : own_definition(blobs, method);
}

// A plan may add references, and a layout leaves out those that nothing uses.
static Token assembly_ref_named(const IbcBlobs *blobs, const char *name) {
  const ModulePlan *plan = blobs->layout ? blobs->layout->plan : NULL;
  uint32_t count = plan ? plan_row_count(plan, TABLE_ASSEMBLYREF) : blobs->module->row_counts[TABLE_ASSEMBLYREF];
  for (uint32_t row = 1; row <= count; row++) {
    Token reference = token_make(TABLE_ASSEMBLYREF, row);
    const char *own = plan ? plan_string(plan, plan_cell(plan, ASSEMBLYREF_NAME, reference))
                           : module_text(blobs->module, ASSEMBLYREF_NAME, reference);
    if (strcasecmp(own, name) == 0 && as_written(blobs, reference)) return as_written(blobs, reference);
  }
  return 0;
}

// The AssemblyRef with the name of the type's assembly, or else one that forwards to it.
static Token assembly_ref_of(IbcBlobs *blobs, Id type) {
  const Identities *ids = blobs->ids;
  while (id_is(ids, id_part(ids, type, PART_SCOPE), ID_NAMED)) type = id_part(ids, type, PART_SCOPE);
  const Id *parts = id_get(ids, type)->parts;
  Module *module = blobs->module;
  if (!module || !id_is(ids, parts[PART_SCOPE], ID_TEXT)) return own_row(blobs, parts[PART_SCOPE]);
  Token named = assembly_ref_named(blobs, id_string(ids, parts[PART_SCOPE]));
  if (named) return named;
  Item definition = locate_type(&blobs->locator, type);
  TypeName name = {id_string(ids, parts[PART_SPACE]), id_string(ids, parts[PART_TYPE_NAME])};
  FOR_EACH_ROW (reference, module_rows(module, TABLE_ASSEMBLYREF))
    if (definition.module && as_written(blobs, reference) &&
        item_equal(resolve_type_name(resolve_scope(module, reference), name), definition))
      return as_written(blobs, reference);
  return 0;
}

static Token external_namespace(IbcBlobs *blobs, Id text) {
  Token token = (Token)map_get(&blobs->tokens, text);
  if (token || !id_bytes(blobs->ids, text).size) return token ? token : token_make(IBC_TOKEN_NAMESPACE, 0);
  return remember(blobs, text, add_blob(blobs, IBC_NAMESPACE, IBC_TOKEN_NAMESPACE, NULL, 0, with_nul(blobs, text)));
}

static Token external_type(IbcBlobs *blobs, Id type, Token assembly) {
  Token token = (Token)map_get(&blobs->tokens, type);
  if (token) return token;
  const Id *parts = id_get(blobs->ids, type)->parts;
  Token links[] = {[IBC_LINK_ASSEMBLY] = assembly,
                   [IBC_LINK_ENCLOSING] = token_make(IBC_TOKEN_TYPE, 0),
                   [IBC_LINK_NAMESPACE] = external_namespace(blobs, parts[PART_SPACE])};
  if (id_is(blobs->ids, parts[PART_SCOPE], ID_NAMED))
    links[IBC_LINK_ENCLOSING] = external_type(blobs, parts[PART_SCOPE], assembly);
  Bytes name = with_nul(blobs, parts[PART_TYPE_NAME]);
  return remember(blobs, type, add_blob(blobs, IBC_TYPE, IBC_TOKEN_TYPE, links, COUNT_OF(links), name));
}

static void write_named(Encoder *encoder, Buffer *out, Id type, Element element) {
  IbcBlobs *blobs = (IbcBlobs *)encoder;
  if (id_is(blobs->ids, type, ID_CANON) && element == ELEMENT_CLASS) {
    buffer_u8(out, IBC_ELEMENT_CANON);
    return;
  }
  Token token = own_type(blobs, type);
  Token assembly = !token && id_is(blobs->ids, type, ID_NAMED) ? assembly_ref_of(blobs, type) : 0;
  blobs->failed |= !token && !assembly;
  if (blobs->failed) return;
  if (assembly) {
    buffer_u8(out, IBC_ELEMENT_EXTERNAL);
    buffer_compressed(out, token_row(assembly));
    token = token_make(TABLE_TYPEDEF, token_row(external_type(blobs, type, assembly)));
  }
  encode_element(encoder, out, type, element);
  signature_write_token(out, token);
}

// As the method's own module has it.
static Token external_signature(IbcBlobs *blobs, Id method) {
  Item definition = blobs->module ? locate_method(&blobs->locator, method) : (Item){0};
  Buffer bytes = {0};
  if (definition.module)
    buffer_append(&bytes, signature_of(definition.module, definition.token));
  else
    blobs->failed |= !encode_foreign(blobs->ids, &bytes, id_part(blobs->ids, method, PART_SIGNATURE));
  Token token = blobs->failed ? 0 : add_blob(blobs, IBC_SIGNATURE, IBC_TOKEN_SIGNATURE, NULL, 0, buffer_view(&bytes));
  buffer_free(&bytes);
  return token;
}

static Token external_method(IbcBlobs *blobs, Id owner, Id name, Id signature) {
  Id method = id_method(blobs->ids, owner, name, signature, NULL, 0);
  if (!method || !id_is(blobs->ids, name, ID_TEXT) || !id_is(blobs->ids, signature, ID_SIGNATURE)) return 0;
  Token token = (Token)map_get(&blobs->tokens, method);
  if (token) return token;
  Token links[] = {[IBC_LINK_OWNER] = (Token)map_get(&blobs->tokens, owner),
                   [IBC_LINK_SIGNATURE] = external_signature(blobs, method)};
  if (blobs->failed) return 0;
  return remember(blobs, method,
                  add_blob(blobs, IBC_METHOD, IBC_TOKEN_METHOD, links, COUNT_OF(links), with_nul(blobs, name)));
}

static uint32_t row_of_method(IbcBlobs *blobs, Id method, Id head) {
  const Id *parts = id_get(blobs->ids, method)->parts;
  if (id_is(blobs->ids, parts[PART_NAME], ID_SLOT)) return id_get(blobs->ids, parts[PART_NAME])->number;
  Token token = own_type(blobs, head) ? own_definition(blobs, method)
                                      : external_method(blobs, head, parts[PART_NAME], parts[PART_SIGNATURE]);
  blobs->failed |= !token;
  return token_row(token);
}

Token ibc_add_method(IbcBlobs *blobs, Id method, uint32_t kind) {
  const Identity *identity = id_get(blobs->ids, method);
  Id head = identity->kind == ID_METHOD ? identity->parts[PART_OWNER] : 0;
  if (id_is(blobs->ids, head, ID_INSTANCE)) head = id_part(blobs->ids, head, 0);
  if (!id_is(blobs->ids, head, ID_NAMED) && !id_is(blobs->ids, head, ID_ROW)) return 0;
  Buffer bytes = {0};
  blobs->failed = false;
  encode_identity(&blobs->encoder, &bytes, identity->parts[PART_OWNER]);
  buffer_compressed(&bytes, kind | (identity->count > PART_ARGUMENTS ? IBC_HAS_ARGUMENTS : 0));
  buffer_compressed(&bytes, row_of_method(blobs, method, head));
  for (uint32_t i = PART_ARGUMENTS; i < identity->count; i++)
    encode_identity(&blobs->encoder, &bytes, identity->parts[i]);
  Token token =
      blobs->failed ? 0 : add_blob(blobs, IBC_METHOD_SPEC, IBC_TOKEN_METHOD_SPEC, NULL, 0, buffer_view(&bytes));
  buffer_free(&bytes);
  return token;
}

void ibc_blobs_start(IbcBlobs *blobs, Profile *profile, Module *module, Id mvid) {
  *blobs = (IbcBlobs){.encoder = {&profile->ids, write_named},
                      .ids = &profile->ids,
                      .module = module,
                      .mvid = mvid,
                      .locator = {.profile = profile, .program = module ? module->program : NULL}};
}

void ibc_blobs_finish(IbcBlobs *blobs, Buffer *out) {
  buffer_append(out, buffer_view(&blobs->stream));
  buffer_u32(out, 3 * sizeof(uint32_t));
  buffer_u32(out, IBC_BLOBS_END);
  buffer_u32(out, 0);
  buffer_free(&blobs->stream);
  map_free(&blobs->tokens);
  locator_free(&blobs->locator);
}
