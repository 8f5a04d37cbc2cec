// IBC data as a module's Win32 resource.
#include "profile/ibc.h"
#include "profile/ibc_format.h"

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
