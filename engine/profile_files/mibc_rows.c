#include "profile_files/mibc_rows.h"

#include "emit/emit.h"
#include "il/body.h"
#include "os/text.h"
#include "profile_files/mibc.h"

#define CORE_LIBRARY "System.Private.CoreLib"
#define CANON_LIBRARY "System.Private.Canon"

static const uint8_t void_signature[] = {0, 0, ELEMENT_VOID};

static Token add_row(MibcRows *rows, Table table, AddedRow row) {
  if (plan_row_count(rows->module, table) == TOKEN_MAX_ROW)
    rows->obstacle = "a table would pass the limit of 16,777,215 rows";
  return rows->obstacle ? 0 : plan_add_row(rows->module, table, row);
}

static Token assembly_named(MibcRows *rows, const char *name) {
  return mibc_token(rows, id_text(rows->ids, bytes_of_text(name)));
}

static Token add_type_ref(MibcRows *rows, Token scope, const char *space, const char *name) {
  uint32_t name_offset = plan_add_string(rows->module, name);
  return add_row(rows, TABLE_TYPEREF, (AddedRow){.cells = {scope, name_offset, plan_add_string(rows->module, space)}});
}

static void write_named(Encoder *encoder, Buffer *out, Id type, Element element) {
  encode_element(encoder, out, type, element);
  signature_write_token(out, mibc_token((MibcRows *)encoder, type));
}

// Takes what was encoded from `start` on.
static uint32_t add_blob(MibcRows *rows, size_t start) {
  uint32_t offset = plan_add_blob(rows->module, bytes_from(buffer_view(&rows->encoded), start));
  rows->encoded.size = start;
  return offset;
}

static uint32_t add_signature(MibcRows *rows, Id id) {
  if (rows->blobs.items[id]) return rows->blobs.items[id];
  size_t start = rows->encoded.size;
  encode_identity(&rows->encoder, &rows->encoded, id);
  uint32_t offset = add_blob(rows, start);
  return rows->blobs.items[id] = offset;
}

static Token add_member_ref(MibcRows *rows, Token owner, Id name, uint32_t signature) {
  uint32_t text = plan_add_string(rows->module, id_string(rows->ids, name));
  return add_row(rows, TABLE_MEMBERREF, (AddedRow){.cells = {owner, text, signature}});
}

static Token add_method(MibcRows *rows, const Identity *method) {
  const Id *parts = method->parts;
  if (method->count == PART_ARGUMENTS) {
    Token owner = mibc_token(rows, parts[PART_OWNER]);
    if (!id_is(rows->ids, parts[PART_NAME], ID_TEXT)) return mibc_token(rows, parts[PART_NAME]);
    return add_member_ref(rows, owner, parts[PART_NAME], add_signature(rows, parts[PART_SIGNATURE]));
  }
  Token definition = mibc_token(rows, id_make(rows->ids, ID_METHOD, 0, parts, PART_ARGUMENTS));
  Buffer *blob = &rows->encoded;
  size_t start = blob->size;
  buffer_u8(blob, SIGNATURE_INSTANTIATION);
  buffer_compressed(blob, method->count - PART_ARGUMENTS);
  for (uint32_t i = PART_ARGUMENTS; i < method->count; i++) encode_identity(&rows->encoder, blob, parts[i]);
  return add_row(rows, TABLE_METHODSPEC, (AddedRow){.cells = {definition, add_blob(rows, start)}});
}

static Token add_label(MibcRows *rows, Id text) {
  Id labels =
      id_named(rows->ids, id_text(rows->ids, bytes_of_text(MIBC_OWN)), bytes_of_text(""), bytes_of_text(MIBC_LABELS));
  Token owner = mibc_token(rows, labels);
  return add_member_ref(rows, owner, text, plan_add_blob(rows->module, (Bytes){void_signature, sizeof void_signature}));
}

static Token add_reference(MibcRows *rows, Id id) {
  const Identity *identity = id_get(rows->ids, id);
  AddedRow assembly = {0};
  switch (identity->kind) {
  case ID_TEXT:
    assembly.cells[ASSEMBLYREF_NAME - ASSEMBLYREF_MAJOR] = plan_add_string(rows->module, id_string(rows->ids, id));
    return add_row(rows, TABLE_ASSEMBLYREF, assembly);
  case ID_NAMED:
    return add_type_ref(rows, mibc_token(rows, identity->parts[PART_SCOPE]),
                        id_string(rows->ids, identity->parts[PART_SPACE]),
                        id_string(rows->ids, identity->parts[PART_TYPE_NAME]));
  case ID_CANON: return add_type_ref(rows, assembly_named(rows, CANON_LIBRARY), "System", "__Canon");
  case ID_PRIMITIVE:
    return add_type_ref(rows, assembly_named(rows, CORE_LIBRARY), "System", element_type_name(identity->number));
  case ID_METHOD: return add_method(rows, identity);
  case ID_LABEL: return add_label(rows, identity->parts[0]);
  case ID_ROW:
  case ID_SLOT:
    rows->obstacle = "MIBC names its methods, and some are known only by token; give their assembly";
    return 0;
  default: return add_row(rows, TABLE_TYPESPEC, (AddedRow){.cells = {add_signature(rows, id)}});
  }
}

Token mibc_token(MibcRows *rows, Id id) {
  while (rows->tokens.count <= rows->ids->all.count) {
    VECTOR_PUSH(rows->tokens, 0);
    VECTOR_PUSH(rows->blobs, 0);
  }
  if (rows->tokens.items[id]) return rows->tokens.items[id];
  Token token = add_reference(rows, id);
  return rows->tokens.items[id] = token;
}

Token mibc_string(MibcRows *rows, Bytes utf8) {
  Id text = id_text(rows->ids, utf8);
  Token token = text ? (Token)map_get(&rows->strings, text) : 0;
  if (token) return token;
  Buffer utf16 = {0};
  if (text && text_to_utf16(utf8, &utf16))
    *map_at(&rows->strings, text) = token = plan_add_user_string(rows->module, buffer_view(&utf16));
  buffer_free(&utf16);
  if (!token) rows->obstacle = "a name is not UTF-8, or the names pass the format's limit of 16 MiB";
  return token;
}

Token mibc_add_method(MibcRows *rows, const char *name, Buffer *code) {
  enum { MAX_STACK = 8 };
  AddedRow row = {.owner = token_make(TABLE_TYPEDEF, 1)};
  row.cells[METHOD_FLAGS - METHOD_RVA] = MEMBER_PUBLIC | MEMBER_STATIC;
  row.cells[METHOD_NAME - METHOD_RVA] = plan_add_string(rows->module, name);
  row.cells[METHOD_SIGNATURE - METHOD_RVA] =
      plan_add_blob(rows->module, (Bytes){void_signature, sizeof void_signature});
  Token method = add_row(rows, TABLE_METHOD, row);
  if (method) il_body_install(rows->module, method, &(IlBody){.code = buffer_view(code), .max_stack = MAX_STACK});
  code->size = 0;
  return method;
}

void mibc_rows_start(MibcRows *rows, Identities *ids, const char *path) {
  enum { SHA1 = 0x8004 };
  *rows = (MibcRows){.encoder = {ids, write_named}, .ids = ids, .module = module_plan_new(module_empty(path))};
  ModulePlan *plan = rows->module;
  // The file's own name stays out of it, so that a bare file is the same wherever it is written.
  AddedRow assembly = {.cells = {SHA1}};
  assembly.cells[ASSEMBLY_NAME - ASSEMBLY_HASH_ALGORITHM] = plan_add_string(plan, "Profile");
  add_row(rows, TABLE_ASSEMBLY, assembly);
  add_row(rows, TABLE_MODULE, (AddedRow){.cells = {0, plan_add_string(plan, "Profile.dll")}});
  add_row(rows, TABLE_TYPEDEF, (AddedRow){.cells = {0, plan_add_string(plan, "<Module>")}});
  assembly_named(rows, CORE_LIBRARY);
}

bool mibc_rows_finish(MibcRows *rows, Buffer *assembly, Error *error) {
  Module *module = rows->module->module;
  Arena scratch = {0};
  Emitted emitted = {0};
  bool written = rows->obstacle ? error_at(error, module->path, NO_OFFSET, "cannot be written: %s", rows->obstacle)
                                : emit_module(rows->module, (EmitOptions){0}, &scratch, &emitted, error);
  buffer_append(assembly, buffer_view(&emitted.image));
  emitted_free(&emitted);
  arena_free(&scratch);
  module_plan_free(rows->module);
  module_close(module);
  VECTOR_FREE(rows->tokens);
  VECTOR_FREE(rows->blobs);
  buffer_free(&rows->encoded);
  map_free(&rows->strings);
  return written;
}

Id mibc_home(Identities *ids, Id method) {
  Id assembly = id_assembly(ids, method);
  return assembly ? assembly : id_text(ids, bytes_of_text(id_is(ids, method, ID_LABEL) ? MIBC_OWN : CORE_LIBRARY));
}
