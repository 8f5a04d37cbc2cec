// Writes the debug directory. An entry that names a PDB is kept only while that PDB describes the new file.
#include "emit/emitter.h"

#include "il/body.h"
#include "pe/debug.h"

#include <libdeflate.h>

enum { DEFLATE_LEVEL = 6, ENTRY_LIMIT = 16, PERF_MAP_SIGNATURE_AT = 4, PERF_MAP_RECORD_START = 20 };

typedef struct {
  PeDebugEntry entries[ENTRY_LIMIT];
  size_t offsets[ENTRY_LIMIT];
  uint32_t count;
} Directory;

// Lines stay right as long as every method keeps its token and its offsets.
static bool old_symbols_hold(const Emitter *emitter) {
  const U32Vector *methods = &emitter->layout.old_rows[TABLE_METHOD];
  for (uint32_t i = 0; i < methods->count; i++) {
    Token method = token_make(TABLE_METHOD, i + 1);
    if (methods->items[i] != i + 1 || plan_body(emitter->plan, method) || il_is_written_anew(emitter->plan, method))
      return false;
  }
  return methods->count == emitter->module->row_counts[TABLE_METHOD];
}

static void write_embedded(Buffer *image, Bytes pdb) {
  struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(DEFLATE_LEVEL);
  size_t bound = libdeflate_deflate_compress_bound(deflater, pdb.size);
  buffer_u32(image, PE_EMBEDDED_PDB_MAGIC);
  buffer_u32(image, (uint32_t)pdb.size);
  uint8_t *room = buffer_extend(image, bound);
  image->size -= bound - libdeflate_deflate_compress(deflater, pdb.data, pdb.size, room, bound);
  libdeflate_free_compressor(deflater);
}

// False for an entry that the new symbols leave no place for.
static bool write_renewed(Buffer *image, PeDebugEntry *entry, const Symbols *symbols) {
  static const char algorithm[] = "SHA256";
  size_t start = image->size;
  if (entry->type == PE_DEBUG_EMBEDDED_PDB) {
    write_embedded(image, buffer_view(&symbols->bytes));
  } else if (entry->type == PE_DEBUG_PDB_CHECKSUM) {
    buffer_append(image, (Bytes){(const uint8_t *)algorithm, sizeof algorithm});
    buffer_append(image, (Bytes){symbols->checksum, sizeof symbols->checksum});
  } else if (pe_codeview_of(*entry).portable) {
    buffer_append(image, entry->data);
    memcpy(image->data + start + 4, symbols->id, GUID_SIZE);
    entry->stamp = load_u32(symbols->id + GUID_SIZE);
  } else {
    return false;
  }
  return true;
}

static void write_entries(Emitter *emitter, const Directory *directory) {
  Buffer *image = &emitter->image;
  buffer_align(image, 4);
  emitter->debug_directory = (PeRange){emitter_rva(emitter), directory->count * PE_DEBUG_ENTRY_SIZE};
  for (uint32_t i = 0; i < directory->count; i++) {
    const PeDebugEntry *entry = &directory->entries[i];
    uint32_t offset = (uint32_t)directory->offsets[i];
    buffer_u32(image, 0);
    buffer_u32(image, entry->stamp);
    buffer_u16(image, entry->major);
    buffer_u16(image, entry->minor);
    buffer_u32(image, entry->type);
    buffer_u32(image, (uint32_t)entry->data.size);
    buffer_u32(image, entry->data.size ? offset - (uint32_t)emitter->header_size + emitter->text_rva : 0);
    buffer_u32(image, entry->data.size ? offset : 0);
  }
}

void debug_write(Emitter *emitter, const Pdb *pdb, const Symbols *symbols) {
  const PeImage *source = &emitter->module->image;
  Buffer *image = &emitter->image;
  bool keeps_old = !pdb->tables && old_symbols_hold(emitter);
  Directory directory = {0};
  for (uint32_t i = 0; i < pe_debug_count(source); i++) {
    PeDebugEntry entry = pe_debug_entry(source, i);
    bool is_codeview = entry.type == PE_DEBUG_CODEVIEW;
    bool names_pdb = is_codeview || entry.type == PE_DEBUG_EMBEDDED_PDB || entry.type == PE_DEBUG_PDB_CHECKSUM;
    bool is_perf_map = entry.type == PE_DEBUG_PERF_MAP;
    bool is_for_old_code = is_perf_map
                               ? !emitter->carrier || entry.data.size < PERF_MAP_RECORD_START
                               : is_codeview && pe_codeview_of(entry).guid.data != pe_codeview(source).guid.data;
    if (is_for_old_code || (names_pdb && !symbols && !keeps_old)) continue;
    if (directory.count == ENTRY_LIMIT) {
      error_set(emitter->error, emitter->module->path, NO_OFFSET,
                "the debug directory has more entries than the limit of 16");
      return;
    }
    buffer_align(image, 4);
    size_t start = image->size;
    if (!names_pdb || !symbols)
      buffer_append(image, entry.data);
    else if (!write_renewed(image, &entry, symbols))
      continue;
    if (is_perf_map) emitter->perf_map_signature = start + PERF_MAP_SIGNATURE_AT;
    entry.data.size = image->size - start;
    directory.offsets[directory.count] = start;
    directory.entries[directory.count++] = entry;
  }
  if (directory.count) write_entries(emitter, &directory);
}
