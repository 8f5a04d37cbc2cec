// IBC data as a module's Win32 resource.
#include "profile_files/ibc.h"

#include "profile/carry.h"
#include "profile/merge.h"
#include "profile_files/ibc_format.h"

static const uint8_t type_name[] = "I\0B\0C", resource_name[] = "P\0R\0O\0F\0I\0L\0E\0_\0D\0A\0T\0A";

static Win32Resource resource_of(Bytes data) {
  return (Win32Resource){.keys = {[WIN32_TYPE] = {.name = {type_name, sizeof type_name}},
                                  [WIN32_NAME] = {.name = {resource_name, sizeof resource_name}}},
                         .data = data};
}

bool ibc_find(const Module *module, Bytes *data, Error *error) {
  Win32Resources resources = {0};
  bool whole = win32_resources_read(&module->image, &resources, error);
  *data = win32_resources_find(&resources, resource_of((Bytes){0}).keys);
  VECTOR_FREE(resources);
  return whole;
}

void ibc_embed(ModulePlan *plan, Bytes data) {
  plan->changed = true;
  plan->win32_resource = resource_of(data.data ? arena_copy(&plan->arena, data) : data);
  plan->win32_mvid_at = data.size >= IBC_MVID_AT + GUID_SIZE ? IBC_MVID_AT : 0;
}

// Of data that has been read.
static bool is_minified(Bytes data) {
  return load_u32(data.data) >= IBC_HEADER_SIZE && data.data[IBC_MAJOR_AT] == 3 &&
         data.data[IBC_FLAGS_AT] & IBC_MINIFIED;
}

// Data for another build is stale already, and by its MVID stays recognizably so.
static bool revise(const Plan *plan, const Layout *layout, Bytes old, Buffer *data, Error *warning) {
  Module *module = layout->plan->module;
  Profile *stored = profile_new(), *named = profile_new();
  Error error = {0};
  bool is_revised = ibc_read(stored, module->path, (size_t)(old.data - module->image.file.data), old, module, &error) &&
                    bytes_equal(bytes_slice(old, IBC_MVID_AT, GUID_SIZE), module_guid(module, MODULE_MVID, 1));
  if (is_revised) {
    profile_merge(named, stored, (MergeOptions){.program = module->program});
    profile_carry(named, (CarriedThrough){module->program, plan, layout->plan});
    is_revised = ibc_write(named, module->path, module, layout, data, &error);
  }
  if (is_revised && is_minified(old)) ibc_minify(data);
  if (error_failed(&error))
    error_set(warning, module->path, error.offset, "its IBC data keeps the old tokens, since %s", error.cause);
  else if (is_revised && stored->passed_over)
    error_set(warning, module->path, NO_OFFSET, "rewriting it loses " PASSED_OVER " (%u)", stored->passed_over);
  error_clear(&error);
  profile_free(named);
  profile_free(stored);
  return is_revised;
}

ResourceReviser ibc_reviser(const Plan *plan) {
  return (ResourceReviser){resource_of((Bytes){0}), IBC_MVID_AT, revise, plan};
}
