#include "emit/emitter.h"

#include "il/body.h"
#include "os/file.h"
#include "pe/debug.h"
#include "pe/readytorun.h"

#include <xxhash.h>

enum { REMEMBERED_BLOB_LIMIT = 1 << 14, USUAL_BYTES_PER_METHOD = 200, METHODS_WORTH_A_THREAD = 8000 };

void content_id(const uint8_t *hash, uint8_t *guid, uint8_t *stamp) {
  memcpy(guid, hash, GUID_SIZE);
  guid[7] = (guid[7] & 0x0F) | 0x40; // RFC 4122: the version,
  guid[8] = (guid[8] & 0x3F) | 0x80; // and the variant
  store_u32(stamp, load_u32(hash) | 0x80000000U);
}

// crossgen2 keeps bodies together, so their span stands for their size and none needs reading but the last.
static size_t span_of_bodies(const Module *module, Arena *arena) {
  uint32_t lowest = UINT32_MAX, highest = 0;
  Token last = 0;
  FOR_EACH_ROW (method, module_rows(module, TABLE_METHOD)) {
    uint32_t rva = module_cell(module, METHOD_RVA, method);
    if (rva && rva < lowest) lowest = rva;
    if (rva > highest) highest = rva, last = method;
  }
  IlBody body = {0};
  Error ignored = {0};
  if (last) il_stored_body(module, last, arena, &body, &ignored);
  error_clear(&ignored);
  return last ? highest - lowest + body.stored_size : 0;
}

// What is left of a ReadyToRun file without the parts that an IL-only one has too.
static size_t native_size_of(const Emitter *emitter, size_t field_data_size) {
  const PeImage *image = &emitter->module->image;
  if (!r2r_header(image).present) return 0;
  size_t managed = emitter->header_size + PE_CLI_HEADER_SIZE + (size_t)image->cli.metadata.size +
                   image->cli.resources.size + image->cli.strong_name.size + image->directories[PE_RESOURCES].size +
                   image->directories[PE_CERTIFICATES].size + emitter->debug_directory.size + field_data_size +
                   span_of_bodies(emitter->module, emitter->arena) +
                   pe_debug_find(image, PE_DEBUG_EMBEDDED_PDB).data.size;
  return image->file.size > managed ? image->file.size - managed : 0;
}

static void start(Emitter *emitter) {
  const ModulePlan *plan = emitter->plan;
  layout_start(&emitter->layout, plan, emitter->error);
  string_heap_init(&emitter->streams.strings, plan->module->strings, buffer_view(&plan->strings));
  buffer_zeros(&emitter->streams.guids, GUID_SIZE); // the MVID, filled in last
  uint32_t remembered = 64;
  while (remembered < REMEMBERED_BLOB_LIMIT && remembered < emitter->layout.old_rows[TABLE_METHOD].count)
    remembered *= 2;
  emitter->remembered = ARENA_NEW(emitter->arena, RememberedBlob, remembered);
  map_reserve(&emitter->streams.blobs.offsets, emitter->layout.old_rows[TABLE_METHOD].count);
  emitter->remembered_mask = remembered - 1;
  emitter->cli = plan->module->image.cli;
  emitter->cli.entry_point = layout_find(&emitter->layout, plan->entry_point);
  // Pages that stay untouched cost nothing, and growing would copy the rest.
  size_t usual = (size_t)emitter->layout.old_rows[TABLE_METHOD].count * USUAL_BYTES_PER_METHOD;
  buffer_reserve(&emitter->image, emitter->carry ? plan->module->image.file.size : usual + emitter->cli.resources.size);
  sections_begin(emitter);
}

// The room stays, zeroed, so that the file can be signed again.
static void write_strong_name(Emitter *emitter) {
  size_t size = pe_bytes(&emitter->module->image, emitter->cli.strong_name).size;
  buffer_align(&emitter->image, 4);
  emitter->cli.strong_name = (PeRange){size ? emitter_rva(emitter) : 0, (uint32_t)size};
  buffer_zeros(&emitter->image, size);
}

// Null for a module so small that a second thread would not pay.
static const Pool *pool_for(const Emitter *emitter) {
  const Program *program = emitter->module->program;
  return program && emitter->layout.old_rows[TABLE_METHOD].count > METHODS_WORTH_A_THREAD ? program->pool : NULL;
}

static size_t write_metadata(Emitter *emitter) {
  buffer_align(&emitter->image, 4);
  uint32_t rva = emitter_rva(emitter);
  MetadataRoot root = {.version = emitter->module->version, .pool = pool_for(emitter)};
  size_t mvid = streams_write(&emitter->streams, root, &emitter->image);
  emitter->cli.metadata = (PeRange){rva, emitter_rva(emitter) - rva};
  return mvid;
}

static void *translate_rows(void *emitter) {
  layout_finish(&((Emitter *)emitter)->layout);
  rows_translate(emitter);
  return NULL;
}

static void *write_bodies(void *emitter) {
  bodies_write(emitter);
  return NULL;
}

static bool write_code_and_rows(Emitter *emitter) {
  uint32_t methods = emitter->layout.old_rows[TABLE_METHOD].count;
  emitter->method_rvas = ARENA_NEW(emitter->arena, uint32_t, methods);
  emitter->method_locals = ARENA_NEW(emitter->arena, Token, methods);
  pool_both(pool_for(emitter), translate_rows, write_bodies, emitter);
  return bodies_link(emitter);
}

static bool read_win32_resources(const ModulePlan *plan, Win32Resources *resources, Error *error) {
  if (!win32_resources_read(&plan->module->image, resources, error)) return false;
  if (plan->win32_resource.keys[WIN32_TYPE].name.data) win32_resources_set(resources, &plan->win32_resource);
  return true;
}

// Gives whether it did.
static bool revise_resource(Emitter *emitter, Win32Resources *resources, Error *warning) {
  const ResourceReviser *reviser = emitter->reviser;
  if (!reviser || emitter->plan->win32_resource.keys[WIN32_TYPE].name.data) return false;
  Win32Resource revised = reviser->resource;
  Bytes old = win32_resources_find(resources, revised.keys);
  Buffer data = {0};
  bool is_revised = old.data && reviser->revise(reviser->plan, &emitter->layout, old, &data, warning);
  if (is_revised) {
    revised.data = arena_copy(emitter->arena, buffer_view(&data));
    win32_resources_set(resources, &revised);
  }
  buffer_free(&data);
  return is_revised;
}

static void copy_mvid_to_resource(Emitter *emitter, size_t mvid, const Win32Key *keys, uint32_t mvid_at) {
  PeImage image;
  Win32Resources resources = {0};
  if (pe_read(&image, emitter->module->path, buffer_view(&emitter->image), emitter->error))
    win32_resources_read(&image, &resources, emitter->error);
  Bytes data = win32_resources_find(&resources, keys);
  uint8_t *file = emitter->image.data;
  if (data.data) memcpy(file + (data.data - file) + mvid_at, file + mvid, GUID_SIZE);
  VECTOR_FREE(resources);
}

static bool write_image(Emitter *emitter, const Pdb *pdb, Win32Resources *resources, Emitted *emitted) {
  if (!write_code_and_rows(emitter)) return false;
  size_t bodies_end = emitter->image.size;
  if (!data_write_fields(emitter)) return false;
  size_t field_data_size = emitter->image.size - bodies_end;
  if (!data_write_resources(emitter)) return false;
  write_strong_name(emitter);
  rows_translate(emitter);
  rows_place(emitter);
  if (emitter->carry && !native_choose(emitter, pdb && pdb->tables, &emitted->carried)) return false;
  Symbols symbols = {0};
  bool has_symbols = pdb && pdb->tables && symbols_write(emitter, pdb, &symbols, &emitted->warning);
  if (pdb) debug_write(emitter, pdb, has_symbols ? &symbols : NULL);
  if (has_symbols && !pdb->embedded)
    emitted->pdb = symbols.bytes;
  else
    buffer_free(&symbols.bytes);
  if (error_failed(emitter->error)) return false;
  bool is_revised = revise_resource(emitter, resources, &emitted->warning);
  size_t mvid = write_metadata(emitter), stamp = sections_finish(emitter, resources);
  if (emitter->image.size > FILE_SIZE_LIMIT)
    return error_at(emitter->error, emitter->module->path, NO_OFFSET, "the new file would pass the limit of 2 GiB");
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(emitter->image.data, emitter->image.size));
  content_id(hash.digest, emitter->image.data + mvid, emitter->image.data + stamp);
  const ModulePlan *plan = emitter->plan;
  if (plan->win32_mvid_at) copy_mvid_to_resource(emitter, mvid, plan->win32_resource.keys, plan->win32_mvid_at);
  if (is_revised) copy_mvid_to_resource(emitter, mvid, emitter->reviser->resource.keys, emitter->reviser->mvid_at);
  native_sign_perf_map(emitter, mvid);
  emitted->carried_size = emitter->carried_size;
  emitted->native_size = native_size_of(emitter, field_data_size);
  return true;
}

// False with no error when it was to carry native code, and none stays.
static bool write_file(const ModulePlan *plan, EmitOptions options, Arena *scratch, Emitted *emitted, Error *error) {
  Emitter emitter = {.plan = plan,
                     .module = plan->module,
                     .reviser = options.reviser,
                     .arena = scratch,
                     .error = error,
                     .carry = options.carry};
  Win32Resources resources = {0};
  start(&emitter);
  bool written =
      read_win32_resources(plan, &resources, error) && write_image(&emitter, options.pdb, &resources, emitted);
  emitted->image = emitter.image;
  VECTOR_FREE(resources);
  carrier_close(emitter.carrier);
  layout_free(&emitter.layout);
  streams_free(&emitter.streams);
  buffer_free(&emitter.scratch);
  buffer_free(&emitter.writable_data);
  map_free(&emitter.local_signatures);
  VECTOR_FREE(emitter.local_blobs);
  VECTOR_FREE(emitter.token_sites);
  VECTOR_FREE(emitter.locals_sites);
  if (!written) emitted_free(emitted);
  return written;
}

bool emit_module(const ModulePlan *plan, EmitOptions options, Arena *scratch, Emitted *emitted, Error *error) {
  COUNT_CALL(plan->module->counters, emit_module);
  *emitted = (Emitted){0};
  const char *obstacle = plan_obstacle(plan->module);
  if (obstacle) return error_at(error, plan->module->path, NO_OFFSET, "cannot be rewritten: %s", obstacle);
  if (options.carry && r2r_header(&plan->module->image).present) {
    emitted->carried.obstacle = carry_plan_obstacle(options.carry, plan);
    // Addresses depend on whether there is native code, which only the written rows can tell.
    if (!emitted->carried.obstacle && write_file(plan, options, scratch, emitted, error)) return true;
    if (error_failed(error)) return false;
  }
  options.carry = NULL;
  return write_file(plan, options, scratch, emitted, error);
}

void emitted_free(Emitted *emitted) {
  buffer_free(&emitted->image);
  buffer_free(&emitted->pdb);
  error_clear(&emitted->warning);
}
