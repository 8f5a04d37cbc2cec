#include "metadata/module.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "metadata/streams.h"
#include "os/file.h"
#include "pe/apphost.h"

Module *module_empty(const char *path) {
  static const uint8_t empty_heap[1] = {0};
  Module *module = NEW(Module, 1);
  module->path = module->image.path = (const char *)arena_copy(&module->arena, bytes_of_text(path)).data;
  module->name = "";
  module->version = bytes_of_text("v4.0.30319");
  module->strings = module->blobs = module->user_strings = (Bytes){empty_heap, sizeof empty_heap};
  pthread_mutex_init(&module->lock, NULL);
  return module;
}

static bool read_metadata(Module *module, Error *error) {
  return streams_read(module, error) && cells_validate(module, error) && relations_build(module, error);
}

void module_reset_caches(Module *module) {
  static const Table callable[] = {TABLE_METHOD, TABLE_MEMBERREF, TABLE_METHODSPEC, TABLE_STANDALONESIG};
  static const Table references[] = {TABLE_TYPEREF, TABLE_MEMBERREF, TABLE_ASSEMBLYREF, TABLE_TYPESPEC};
  for (size_t i = 0; i < COUNT_OF(references); i++)
    module->resolved[references[i]] =
        ARENA_NEW(&module->arena, _Atomic(uint64_t), module->row_counts[references[i]] + 1);
  for (size_t i = 0; i < COUNT_OF(callable); i++)
    module->call_shapes[callable[i]] =
        ARENA_NEW(&module->arena, _Atomic(uint32_t), module->row_counts[callable[i]] + 1);
  module->member_names =
      ARENA_NEW(&module->arena, _Atomic(const struct NameTable *), module->row_counts[TABLE_TYPEDEF] + 1);
}

// The first error is the one that is kept. A library is no launcher, and searching each would take time.
static bool refuse_native(const char *path, Bytes file, Error *cause, Error *error) {
  const char *extension = strrchr(path, '.');
  if (!extension || strcmp(extension, ".dll") != 0) apphost_explain(path, file, error);
  error_move(error, cause);
  return error_at(error, path, NO_OFFSET, "not a .NET assembly: a native PE file, with no CLI header");
}

static bool read_assembly(Module *module, Bytes file, bool *is_native, Error *error) {
  const char *path = module->path;
  Error not_pe = {0};
  bool is_pe = pe_read(&module->image, path, file, &not_pe);
  *is_native = is_pe ? !pe_is_managed(&module->image) : file.size < 2 || load_u16(file.data) != PE_DOS_MAGIC;
  if (*is_native) return refuse_native(path, file, &not_pe, error);
  error_move(error, &not_pe);
  if (!is_pe) return false;
  module->metadata = pe_bytes(&module->image, module->image.cli.metadata);
  if (!module->metadata.data)
    return error_at(error, path, NO_OFFSET, "the metadata (RVA 0x%X) lies in no section",
                    module->image.cli.metadata.rva);
  if (!read_metadata(module, error)) return false;
  if (module->pdb_stream.data || module->row_counts[TABLE_MODULE] != 1 || module->row_counts[TABLE_ASSEMBLY] > 1)
    return error_at(error, path, pe_offset_of(&module->image, module->metadata.data),
                    "the metadata does not describe exactly one module");
  if (!entry_point_validate(module, error) || !cycles_validate(module, error)) return false;
  module->name = module_text(module, module->row_counts[TABLE_ASSEMBLY] ? ASSEMBLY_NAME : MODULE_NAME, 1);
  module_reset_caches(module);
  return true;
}

Module *module_open(const char *path, bool *is_native, Error *error) {
  Module *module = module_empty(path);
  Bytes file;
  module->owns_mapping = file_map(path, &file, error);
  bool native = false, opened = module->owns_mapping && read_assembly(module, file, &native, error);
  if (is_native) *is_native = native;
  if (opened) return module;
  module_close(module);
  return NULL;
}

Module *module_open_contents(const char *path, Bytes file, bool *is_native, Error *error) {
  Module *module = module_empty(path);
  if (read_assembly(module, file, is_native, error)) return module;
  module_close(module);
  return NULL;
}

Module *module_open_bytes(const char *path, Bytes file, Error *error) {
  bool is_native;
  return module_open_contents(path, file, &is_native, error);
}

Module *module_open_metadata(const char *path, Bytes metadata, Error *error) {
  Module *module = module_empty(path);
  module->metadata = module->image.file = metadata;
  if (read_metadata(module, error)) return module;
  module_close(module);
  return NULL;
}

void module_close(Module *module) {
  if (!module) return;
  if (module->owns_mapping) file_unmap(&module->image.file);
  pthread_mutex_destroy(&module->lock);
  arena_free(&module->arena);
  free(module);
}

Bytes module_guid(const Module *module, Column column, Token token) {
  uint32_t index = module_cell(module, column, token);
  return index ? bytes_slice(module->guids, (size_t)(index - 1) * GUID_SIZE, GUID_SIZE) : (Bytes){0};
}

Bytes module_user_string(const Module *module, Token token) {
  if (token_table(token) != TOKEN_USER_STRING) return (Bytes){0};
  Cursor cursor = cursor_over(bytes_from(module->user_strings, token_row(token)));
  Bytes text = cursor_blob(&cursor);
  text.size &= ~(size_t)1; // II.24.2.4: one flag byte follows the characters
  return text;
}

Bytes module_resource(const Module *module, Token resource) {
  COUNT_CALL(module->counters, module_resource);
  if (!module_has(module, resource) || module_token(module, RESOURCE_IMPLEMENTATION, resource)) return (Bytes){0};
  Bytes all = pe_bytes(&module->image, module->image.cli.resources);
  Cursor cursor = cursor_over(bytes_from(all, module_cell(module, RESOURCE_OFFSET, resource)));
  uint32_t size = cursor_u32(&cursor);
  return cursor.failed ? (Bytes){0} : cursor_bytes(&cursor, size);
}

size_t module_offset_of(const Module *module, Token token) {
  if (!module_has(module, token)) return NO_OFFSET;
  const ColumnView *view = module_stored_column(module, schema_columns(token_table(token)).first);
  return view->first && token_row(token) <= view->rows
             ? pe_offset_of(&module->image, view->first + (size_t)(token_row(token) - 1) * view->stride)
             : NO_OFFSET;
}
