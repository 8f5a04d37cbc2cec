#include "native/r2r.h"

#include "native/r2r_names.h"
#include "os/file.h"
#include "pe/apphost.h"

enum { COMPONENT_SIZE = 16, FIRST_MANIFEST_REFERENCE = 2 };

bool r2r_malformed(const R2rImage *image, const void *at, const char *part, Error *error) {
  return error_at(error, image->pe.path, pe_offset_of(&image->pe, at), "malformed ReadyToRun %s", part);
}

Bytes r2r_read_section(const R2rImage *image, ReadyToRun header, uint32_t type, Error *error) {
  PeRange range = r2r_section_range(header, type);
  Bytes section = range.size ? pe_bytes(&image->pe, range) : (Bytes){0};
  if (range.size && !section.data)
    error_set(error, image->pe.path, pe_offset_of(&image->pe, header.sections.data),
              "ReadyToRun section %u (RVA 0x%X) lies outside the file", type, range.rva);
  return section;
}

static uint32_t reference_count(const Module *module) {
  return module ? module_stored_column(module, ASSEMBLYREF_NAME)->rows : 0;
}

static Bytes reference_name(const Module *module, uint32_t row) {
  return bytes_of_text(module_text(module, ASSEMBLYREF_NAME, row));
}

// The MVID is all zero for an assembly that the code does not depend on exactly.
static bool is_same_build(const R2rImage *image, uint32_t manifest_row, const Module *module) {
  static const uint8_t any[GUID_SIZE] = {0};
  Bytes mvid = bytes_slice(r2r_bubble_mvids(&image->pe), (size_t)(manifest_row - 1) * GUID_SIZE, GUID_SIZE);
  return !mvid.data || bytes_equal(mvid, (Bytes){any, sizeof any}) ||
         bytes_equal(mvid, module_guid(module, MODULE_MVID, 1));
}

Module *r2r_module_named(const R2rImage *image, Bytes name) {
  if (image->module && bytes_are(name, image->module->name)) return image->module;
  Module *module = image->program ? program_find_module(image->program, name) : NULL;
  // A composite's own assemblies were checked when it was opened.
  for (uint32_t row = image->module ? 1 : image->components.count + 1; row <= reference_count(image->manifest); row++)
    if (module && bytes_equal(name, reference_name(image->manifest, row)) && !is_same_build(image, row, module))
      return NULL;
  return module;
}

uint32_t r2r_manifest_index(const R2rImage *image) { return reference_count(image->module) + 1; }

Module *r2r_module(const R2rImage *image, uint32_t index) {
  uint32_t own = reference_count(image->module);
  if (index == 0) return image->module;
  if (index <= own) return r2r_module_named(image, reference_name(image->module, index));
  if (index == r2r_manifest_index(image)) return image->manifest;
  uint32_t row = index - own - FIRST_MANIFEST_REFERENCE + 1;
  if (!image->module && row <= image->components.count) return image->components.items[row - 1].module;
  return row <= reference_count(image->manifest) ? r2r_module_named(image, reference_name(image->manifest, row)) : NULL;
}

// GC information does not state its own version, which follows from the image's.
static uint32_t gc_info_version(uint16_t major, uint16_t minor) {
  if (major >= R2R_MAJOR_OF_NET_10) return 4; // version 5 differs only on x86
  return major == R2R_MAJOR_OF_NET_9 || minor >= 2 ? 3 : 2;
}

static bool read_header(R2rImage *image, Error *error) {
  const char *path = image->pe.path;
  image->header = r2r_header(&image->pe);
  image->target = r2r_target(&image->pe);
  uint16_t major = image->header.major;
  if (!image->header.present) return error_at(error, path, NO_OFFSET, "not a ReadyToRun image: it has no native code");
  if (!r2r_is_known_version(image->header))
    return error_at(error, path, NO_OFFSET,
                    "ReadyToRun major version %u is not supported, only 9, 10, 16 and 26 (.NET 8 to 11)", major);
  if (image->target.machine != PE_MACHINE_AMD64 && image->target.machine != PE_MACHINE_ARM64)
    return error_at(error, path, NO_OFFSET, "native code for machine 0x%X is not supported, only for x64 and arm64",
                    image->target.machine ? image->target.machine : image->pe.machine);
  if (image->module && image->header.flags & R2R_COMPONENT) {
    Bytes name = r2r_composite_name(&image->pe);
    return error_at(error, path, NO_OFFSET, "its native code is in the composite image %.*s", (int)name.size,
                    name.data ? (const char *)name.data : "");
  }
  image->gc.is_arm64 = image->target.machine == PE_MACHINE_ARM64;
  image->gc.version = gc_info_version(major, image->header.minor);
  return true;
}

static bool add_component(R2rImage *image, uint32_t row, uint32_t header_rva, Error *error) {
  const char *name = module_text(image->manifest, ASSEMBLYREF_NAME, row);
  uint32_t file = program_find_file(image->program, bytes_of_text(name));
  if (file == UINT32_MAX)
    return error_at(error, image->pe.path, NO_OFFSET, "the composite's assembly %s.dll is not beside it", name);
  R2rComponent component = {program_module(image->program, file), r2r_component_header(&image->pe, header_rva)};
  if (!component.module)
    return error_at(error, NULL, NO_OFFSET, "%s", image->program->files.items[file]->error.message);
  if (!is_same_build(image, row, component.module))
    return error_at(error, component.module->path, NO_OFFSET, "not the build that %s was compiled from",
                    image->pe.path);
  VECTOR_PUSH(image->components, component);
  return component.header.present || r2r_malformed(image, image->header.sections.data, "component header", error);
}

static bool read_components(R2rImage *image, Error *error) {
  if (image->module) {
    VECTOR_PUSH(image->components, (R2rComponent){image->module, image->header});
    return true;
  }
  Bytes table = r2r_read_section(image, image->header, R2R_SECTION_COMPONENTS, error);
  if (!table.size || table.size / COMPONENT_SIZE > reference_count(image->manifest))
    return r2r_malformed(image, table.data, "list of components", error);
  for (uint32_t i = 0; i < table.size / COMPONENT_SIZE; i++)
    if (!add_component(image, i + 1, load_u32(table.data + i * COMPONENT_SIZE + COMPONENT_SIZE / 2), error))
      return false;
  return true;
}

// It holds references alone. Definitions in it would belong to no program, in which to resolve or name them.
static bool read_manifest(R2rImage *image, Error *error) {
  Bytes bytes = r2r_read_section(image, image->header, R2R_SECTION_MANIFEST, error);
  const Module *manifest = image->manifest = bytes.size ? module_open_metadata(image->pe.path, bytes, error) : NULL;
  if (manifest && (manifest->row_counts[TABLE_METHOD] || manifest->row_counts[TABLE_TYPEDEF] > 1 ||
                   module_token(manifest, TYPEDEF_EXTENDS, 1)))
    return r2r_malformed(image, bytes.data, "manifest", error);
  return !error_failed(error);
}

static bool read_image(R2rImage *image, Error *error) {
  if (!read_header(image, error) || !read_manifest(image, error)) return false;
  Bytes debug_info = r2r_read_section(image, image->header, R2R_SECTION_DEBUG_INFO, error);
  image->debug_info = sparse_open(debug_info);
  if (image->debug_info.failed) return r2r_malformed(image, debug_info.data, "debug info", error);
  return !error_failed(error) && read_components(image, error) && r2r_list_bodies(image, error);
}

static R2rImage *finish_opening(R2rImage *image, bool has_pe, Error *error) {
  if (has_pe && read_image(image, error)) return image;
  r2r_close(image);
  return NULL;
}

R2rImage *r2r_open(Module *module, Error *error) {
  R2rImage *image = NEW(R2rImage, 1);
  // A composite may have a CLI header, which holds its manifest.
  bool is_composite = r2r_section(&module->image, R2R_SECTION_COMPONENTS).data && module->program;
  *image = (R2rImage){.program = module->program, .pe = module->image, .module = is_composite ? NULL : module};
  return finish_opening(image, true, error);
}

R2rImage *r2r_open_composite(Program *program, const char *path, Bytes file, Error *error) {
  R2rImage *image = NEW(R2rImage, 1);
  image->program = program;
  image->path = memory_copy_text(path);
  Error not_pe = {0};
  bool is_pe = pe_read(&image->pe, image->path, file, &not_pe);
  if (!is_pe || !r2r_header(&image->pe).present) apphost_explain(path, file, error);
  error_move(error, &not_pe);
  return finish_opening(image, !error_failed(error), error);
}

void r2r_close(R2rImage *image) {
  if (!image) return;
  if (image->names) {
    profile_free(image->names->profile);
    r2r_names_free(image->names);
    free(image->names);
  }
  if (image->manifest) module_close(image->manifest);
  if (image->mapping.data) file_unmap(&image->mapping);
  VECTOR_FREE(image->components);
  VECTOR_FREE(image->bodies);
  VECTOR_FREE(image->bounds);
  VECTOR_FREE(image->inlined);
  free(image->path);
  gcinfo_free(&image->gc);
  free(image);
}

static CodeBody source_body(void *image, uint32_t body) { return r2r_body(image, body); }
static CodeMethod source_method(void *image, uint32_t body, Buffer *name) { return r2r_describe(image, body, name); }
static void source_free(void *image) { r2r_close(image); }

static bool source_fill(void *image, uint32_t body, McBuilder *builder, Error *error) {
  return r2r_fill(image, body, builder, error);
}

static Id source_intern(void *image, uint32_t body, Profile *profile) {
  R2rNames names = {.image = image, .profile = profile};
  Id method = r2r_method_of_body(&names, body).id;
  r2r_names_free(&names);
  return method;
}

CodeSource r2r_source(R2rImage *image) {
  return (CodeSource){image,       image->pe.path, image->bodies.count, source_body,
                      source_fill, source_method,  source_intern,       source_free};
}
