// The methods behind IBC's tokens and blobs. A blob's signatures are ECMA's, with two more elements, and with types
// named by TypeDef rows or, after IBC_ELEMENT_EXTERNAL, by the rows of other blobs.
#include "profile_files/ibc_format.h"

static Id row_of(IbcReader *reader, Token token) {
  return token_row(token) ? id_make(&reader->profile->ids, ID_ROW, token, &reader->mvid, 1) : 0;
}

Id ibc_method_of_token(IbcReader *reader, Token token) {
  uint32_t table = token_table(token);
  if (table != TABLE_METHOD && table != TABLE_MEMBERREF && table != TABLE_METHODSPEC) return 0;
  return reader->interner.module ? intern_method(&reader->interner, token) : row_of(reader, token);
}

static const IbcBlob *find_blob(IbcReader *reader, const uint8_t *at, Token token, uint32_t type) {
  uint64_t number = map_get(&reader->blob_numbers, token);
  const IbcBlob *blob = number ? &reader->blobs.items[number - 1] : NULL;
  if (blob && blob->type == type) return blob;
  ibc_fail(reader, at, blob ? "the IBC blob 0x%08X is of the wrong kind" : "the IBC blob 0x%08X is missing", token);
  return NULL;
}

static Bytes name_of(const IbcBlob *blob) {
  return (Bytes){blob->bytes.data, strnlen((const char *)blob->bytes.data, blob->bytes.size)};
}

static Id assembly_of(IbcReader *reader, uint32_t row) {
  const Module *module = reader->interner.module;
  Token token = token_make(TABLE_ASSEMBLYREF, token_row(row));
  if (!module) return row_of(reader, token);
  if (!module_has(module, token)) return 0;
  return id_text(&reader->profile->ids, bytes_of_text(module_text(module, ASSEMBLYREF_NAME, token)));
}

static Id external_type(IbcReader *reader, const uint8_t *at, uint32_t row, uint32_t assembly, uint32_t depth) {
  const IbcBlob *type = find_blob(reader, at, token_make(IBC_TOKEN_TYPE, token_row(row)), IBC_TYPE), *space = NULL;
  if (!type || depth > IDENTITY_DEPTH_LIMIT) return 0;
  const Token *links = type->links;
  if (token_row(links[IBC_LINK_NAMESPACE])) space = find_blob(reader, at, links[IBC_LINK_NAMESPACE], IBC_NAMESPACE);
  if (token_row(links[IBC_LINK_ASSEMBLY])) assembly = links[IBC_LINK_ASSEMBLY];
  Id scope = token_row(links[IBC_LINK_ENCLOSING])
                 ? external_type(reader, at, links[IBC_LINK_ENCLOSING], assembly, depth + 1)
                 : assembly_of(reader, assembly);
  return id_named(&reader->profile->ids, scope, space ? name_of(space) : bytes_of_text(""), name_of(type));
}

typedef struct {
  SignatureReader signatures;
  IbcReader *reader;
  uint32_t assembly; // the AssemblyRef of the next type's head; 0 for this module
} BlobReader;

static Id read_named(SignatureReader *signatures, Cursor *cursor) {
  BlobReader *blob = (BlobReader *)signatures;
  IbcReader *reader = blob->reader;
  const uint8_t *at = cursor->at;
  Token token = signature_token(cursor);
  uint32_t assembly = blob->assembly;
  blob->assembly = 0;
  if (cursor->failed) return 0;
  if (assembly) return external_type(reader, at, token, assembly, 0);
  return reader->interner.module ? intern_type(&reader->interner, token) : row_of(reader, token);
}

static Id read_extension(SignatureReader *signatures, Cursor *cursor, uint32_t element) {
  BlobReader *blob = (BlobReader *)signatures;
  if (element != IBC_ELEMENT_EXTERNAL) return element == IBC_ELEMENT_CANON ? id_canon(signatures->ids) : 0;
  blob->assembly = cursor_compressed(cursor);
  Id type = signature_read_owner(signatures, cursor);
  blob->assembly = 0;
  return type;
}

// The signature of an external method is as its own module has it, tokens and all.
static Id read_foreign(SignatureReader *signatures, Cursor *cursor) {
  bool is_value_type = cursor->at[-1] == ELEMENT_VALUETYPE;
  return id_foreign(signatures->ids, signature_token(cursor), is_value_type);
}

// Fills in the name and signature of a method's parts.
static void read_member(BlobReader *blob, const uint8_t *at, uint32_t row, bool is_external, Id *parts) {
  IbcReader *reader = blob->reader;
  Identities *ids = &reader->profile->ids;
  if (!is_external) {
    Id method = parts[PART_NAME] = ibc_method_of_token(reader, token_make(TABLE_METHOD, row));
    if (id_is(ids, method, ID_METHOD))
      memcpy(parts + PART_NAME, id_get(ids, method)->parts + PART_NAME, 2 * sizeof(Id));
    return;
  }
  const IbcBlob *method = find_blob(reader, at, token_make(IBC_TOKEN_METHOD, row), IBC_METHOD);
  const IbcBlob *signature = method ? find_blob(reader, at, method->links[IBC_LINK_SIGNATURE], IBC_SIGNATURE) : NULL;
  if (!signature) return;
  Cursor cursor = cursor_over(signature->bytes);
  parts[PART_NAME] = id_text(ids, name_of(method));
  SignatureReader foreign = {.ids = ids, .read_named = read_foreign};
  parts[PART_SIGNATURE] = signature_read_method(&foreign, &cursor);
  VECTOR_FREE(foreign.stack);
}

static Id read_method(BlobReader *blob, Cursor *cursor, uint32_t *kind) {
  Identities *ids = blob->signatures.ids;
  const uint8_t *at = cursor->at;
  Id parts[PART_ARGUMENTS] = {[PART_SIGNATURE] = id_text(ids, bytes_of_text(""))};
  bool is_external = cursor_peek(cursor) == IBC_ELEMENT_EXTERNAL;
  parts[PART_OWNER] = signature_read_owner(&blob->signatures, cursor);
  uint32_t flags = cursor_compressed(cursor), row = cursor_compressed(cursor);
  if (cursor->failed || row > TOKEN_MAX_ROW) return 0;
  *kind = flags & (IBC_UNBOXING_STUB | IBC_INSTANTIATING_STUB | IBC_SLOT);
  if (flags & IBC_SLOT)
    parts[PART_NAME] = id_make(ids, ID_SLOT, row, NULL, 0);
  else
    read_member(blob, at, row, is_external, parts);
  U32Vector *arguments = &blob->reader->stack;
  for (arguments->count = 0; flags & IBC_HAS_ARGUMENTS && cursor_left(cursor);) {
    Id argument = signature_read_type(&blob->signatures, cursor);
    VECTOR_PUSH(*arguments, argument);
  }
  return id_method(ids, parts[PART_OWNER], parts[PART_NAME], parts[PART_SIGNATURE], arguments->items, arguments->count);
}

Id ibc_method_of_blob(IbcReader *reader, const uint8_t *at, Token token, uint32_t *kind) {
  const IbcBlob *found = find_blob(reader, at, token, IBC_METHOD_SPEC);
  if (!found) return 0;
  Cursor cursor = cursor_over(found->bytes);
  uint8_t first = cursor_peek(&cursor);
  if (first != IBC_ELEMENT_EXTERNAL && first != ELEMENT_GENERICINST && first != ELEMENT_CLASS &&
      first != ELEMENT_VALUETYPE)
    return 0;
  BlobReader blob = {
      .reader = reader,
      .signatures = {.ids = &reader->profile->ids, .read_named = read_named, .read_extension = read_extension}};
  Id method = read_method(&blob, &cursor, kind);
  VECTOR_FREE(blob.signatures.stack);
  // With no arguments, the blob only restates a MethodDef.
  Identities *ids = &reader->profile->ids;
  bool is_row =
      method && !*kind && !id_is_instantiated(ids, method) && id_is(ids, id_part(ids, method, PART_NAME), ID_ROW);
  return is_row ? id_part(ids, method, PART_NAME) : method;
}
