// Opening a ReadyToRun image as compiled code, and what only such code can be asked.
#include "bindings/native.h"

#include "bindings/item.h"
#include "bindings/profile.h"
#include "native/perfmap.h"
#include "native/r2r_profile.h"
#include "os/file.h"

#define KIND "readytorun"

R2rImage *code_image(const CodeHandle *handle) {
  return strcmp(handle->kind, KIND) == 0 ? handle->code->source.state : NULL;
}

R2rImage *code_check_image(lua_State *L, int index) {
  R2rImage *image = code_image(code_check(L, index));
  if (!image) luaL_argerror(L, index, "the code is no ReadyToRun image's");
  return image;
}

static ProgramHandle *program_of(lua_State *L) { return code_check(L, 1)->program; }

static int adopt(lua_State *L, CodeHandle *handle, R2rImage *image) {
  if (!image) {
    owner_close(L, &handle->owner);
    return program_raise(L, handle->program);
  }
  handle->code = codemap_new(r2r_source(image));
  return 1;
}

static int open_assembly(lua_State *L) {
  ItemHandle *module = item_check(L, 1, TABLE_MODULE);
  program_push(L, module->program);
  CodeHandle *handle = code_new(L, -1, KIND);
  return adopt(L, handle, r2r_open(module->item.module, program_error(module->program)));
}

static int open_composite(lua_State *L) {
  const char *path = check_text(L, 2);
  CodeHandle *handle = code_new(L, 1, KIND);
  Program *program = handle->program->program;
  Error *error = program_error(handle->program);
  FOR_EACH (member, program->files) // of a bundle
    if ((*member)->contents.data && strcmp((*member)->path, path) == 0)
      return adopt(L, handle, r2r_open_composite(program, path, buffer_view(&(*member)->contents), error));
  Bytes file;
  if (!file_map(path, &file, error)) return adopt(L, handle, NULL);
  R2rImage *image = r2r_open_composite(program, path, file, error);
  if (image)
    image->mapping = file;
  else
    file_unmap(&file);
  return adopt(L, handle, image);
}

static int get_image(lua_State *L) {
  static const char *const systems[] = {NULL, "windows", "linux", "osx", "freebsd", "netbsd", "sunos"};
  const R2rImage *image = code_image(code_check(L, 1));
  if (!image) return push_text(L, NULL);
  ProgramHandle *program = program_of(L);
  lua_newtable(L);
  set_integer(L, "major", image->header.major);
  set_integer(L, "minor", image->header.minor);
  set_integer(L, "flags", image->header.flags);
  set_text(L, "machine", image->target.machine == PE_MACHINE_ARM64 ? "arm64" : "x64");
  set_text(L, "os", systems[image->target.system]);
  set_boolean(L, "composite", !image->module);
  lua_newtable(L);
  FOR_EACH (component, image->components) {
    module_push(L, program, component->module);
    list_append(L);
  }
  set_field(L, "modules");
  return 1;
}

static int get_perfmap_header(lua_State *L) {
  const R2rImage *image = code_check_image(L, 1);
  PerfMapHeader header = perfmap_header(image);
  PerfMapRecord record = perfmap_record(image);
  lua_newtable(L);
  set_bytes(L, "signature", (Bytes){header.signature, sizeof header.signature});
  set_integer(L, "os", header.system);
  set_integer(L, "architecture", header.architecture);
  set_integer(L, "abi", header.abi);
  set_bytes(L, "stored_signature", record.signature);
  set_bytes(L, "stored_name", record.name);
  return 1;
}

static int name_in_perfmap(lua_State *L) {
  R2rImage *image = code_check_image(L, 1);
  uint32_t body = code_check_body(L, code_check(L, 1), 2);
  ProgramHandle *program = program_of(L);
  return perfmap_name(image, body, program_text(program)) ? program_push_text(L, program) : push_text(L, NULL);
}

static int rva_of(lua_State *L) {
  const R2rImage *image = code_check_image(L, 1);
  lua_Integer offset = luaL_checkinteger(L, 2);
  uint32_t rva = offset >= 0 ? pe_rva_of(&image->pe, (size_t)offset) : 0;
  return rva ? push_integer(L, rva) : push_text(L, NULL);
}

static int inlining(lua_State *L) {
  R2rImage *image = code_check_image(L, 1);
  ProgramHandle *program = program_of(L);
  if (!r2r_read_inlining(image, program_error(program))) return program_raise(L, program);
  lua_newtable(L);
  FOR_EACH (pair, image->inlined) {
    lua_createtable(L, 0, 2);
    item_push(L, program, pair->inlinee);
    set_field(L, "inlinee");
    item_push(L, program, pair->inliner);
    set_field(L, "inliner");
    list_append(L);
  }
  return 1;
}

static int embedded_profile(lua_State *L) {
  const R2rImage *image = code_check_image(L, 1);
  ProfileHandle *handle = profile_push_new(L);
  return r2r_read_profile(image, handle->profile, &handle->error) ? 1 : profile_raise(L, handle);
}

static int census(lua_State *L) {
  R2rImage *image = code_check_image(L, 1);
  ProgramHandle *program = program_of(L);
  R2rCensus counts = {0};
  if (!r2r_census(image, &counts, program_error(program))) return program_raise(L, program);
  lua_newtable(L);
  set_integer(L, "runtime_functions", image->function_count);
  set_integer(L, "bodies", image->bodies.count);
  set_integer(L, "instantiations", counts.instantiations);
  set_integer(L, "funclets", counts.funclets);
  set_integer(L, "code_bytes", counts.code_bytes);
  set_integer(L, "bodies_with_bounds", counts.bodies_with_bounds);
  set_integer(L, "il_bounds", counts.il_bounds);
  set_integer(L, "unmapped_bounds", counts.markers[-MC_NO_MAPPING]);
  set_integer(L, "prolog_bounds", counts.markers[-MC_PROLOG]);
  set_integer(L, "epilog_bounds", counts.markers[-MC_EPILOG]);
  return 1;
}

static int parts(lua_State *L) {
  const R2rImage *image = code_check_image(L, 1);
  uint32_t body = code_check_body(L, code_check(L, 1), 2);
  lua_newtable(L);
  for (R2rPart part = {0}; r2r_next_part(image, body, &part);) {
    lua_createtable(L, 0, 3);
    set_integer(L, "address", part.address);
    set_integer(L, "size", part.size);
    set_text(L, "kind", part.is_funclet ? "funclet" : "main");
    list_append(L);
  }
  return 1;
}

void bind_native_image(lua_State *L) {
  static const luaL_Reg getters[] = {{"image", get_image}, {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"perfmap_header", get_perfmap_header},
      {"perfmap_name", name_in_perfmap},
      {"rva_of", rva_of},
      {"inlining", inlining},
      {"census", census},
      {"embedded_profile", embedded_profile},
      {"parts", parts},
      {NULL, NULL},
  };
  static const luaL_Reg functions[] = {{"readytorun", open_assembly}, {"composite", open_composite}, {NULL, NULL}};
  class_extend(L, CODE_CLASS, getters, methods);
  luaL_setfuncs(L, functions, 0);
}
