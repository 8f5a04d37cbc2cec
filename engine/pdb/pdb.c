#include "pdb/pdb.h"

#include "base/cursor.h"
#include "base/inflate.h"
#include "base/memory.h"
#include "os/file.h"
#include "pe/debug.h"

static bool inflate_embedded(const Module *module, Bytes entry, Pdb *pdb, Bytes *bytes, Error *error) {
  Cursor cursor = cursor_over(entry);
  bool marked = cursor_u32(&cursor) == PE_EMBEDDED_PDB_MAGIC;
  size_t size = cursor_u32(&cursor), offset = pe_offset_of(&module->image, entry.data);
  if (marked && size > PDB_INFLATED_LIMIT)
    return error_at(error, module->path, offset, "the embedded PDB is larger than the limit of 1 GiB");
  if (!marked || !inflate_can_fill(cursor_rest(&cursor), size))
    return error_at(error, module->path, offset, "the embedded PDB has a malformed header");
  pdb->inflated = memory_resize(NULL, size, 1);
  *bytes = (Bytes){pdb->inflated, size};
  return inflate_into(cursor_rest(&cursor), pdb->inflated, size) ||
         error_at(error, module->path, offset, "the embedded PDB does not inflate");
}

static bool belongs_to(const Module *module, const Pdb *pdb) {
  PeCodeView view = pe_codeview(&module->image);
  Cursor id = cursor_over(pdb->tables->pdb_stream);
  bool same_id = bytes_equal(cursor_bytes(&id, GUID_SIZE), view.guid) && cursor_u32(&id) == view.stamp;
  uint32_t methods = pdb->tables->row_counts[TABLE_METHODDEBUG];
  return (same_id || pdb->embedded) && !id.failed && (!methods || methods == module->row_counts[TABLE_METHOD]);
}

static bool read_pdb(const Module *module, const char *path, Pdb *pdb, Error *error) {
  static const char windows_magic[] = "Microsoft C/C++";
  PeDebugEntry embedded = pe_debug_find(&module->image, PE_DEBUG_EMBEDDED_PDB);
  Bytes bytes;
  if (embedded.type) {
    pdb->embedded = true;
    path = module->path;
    if (!inflate_embedded(module, embedded.data, pdb, &bytes, error)) return false;
  } else {
    if (!path) return true;
    if (!file_map(path, &pdb->mapping, error)) return false;
    bytes = pdb->mapping;
  }
  if (bytes_are(bytes_slice(bytes, 0, sizeof windows_magic - 1), windows_magic))
    return error_at(error, path, NO_OFFSET, "it is a Windows PDB, and only portable ones can be rewritten");
  pdb->tables = module_open_metadata(path, bytes, error);
  return pdb->tables && (belongs_to(module, pdb) ||
                         error_at(error, path, NO_OFFSET, "the PDB is from another build of %s", module->name));
}

bool pdb_open(const Module *module, const char *path, Pdb *pdb, Error *error) {
  *pdb = (Pdb){0};
  if (read_pdb(module, path, pdb, error)) return true;
  pdb_close(pdb);
  return false;
}

void pdb_close(Pdb *pdb) {
  module_close(pdb->tables);
  file_unmap(&pdb->mapping);
  free(pdb->inflated);
  *pdb = (Pdb){0};
}

void pdb_document_name(const Pdb *pdb, uint32_t document, Buffer *name) {
  Cursor parts = cursor_over(module_blob(pdb->tables, DOCUMENT_NAME, document));
  uint8_t separator = cursor_u8(&parts);
  for (bool first = true; cursor_left(&parts); first = false) {
    if (!first && separator) buffer_u8(name, separator);
    buffer_append(name, module_blob_at(pdb->tables, cursor_compressed(&parts)));
  }
}
