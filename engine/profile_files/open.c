#include "profile_files/open.h"

#include "base/zip.h"
#include "os/system.h"
#include "profile_files/ibc.h"
#include "profile_files/mibc.h"

#include <strings.h>

static bool read_zipped(Profile *profile, const char *path, Bytes file, const Pool *pool, Error *error) {
  Buffer name = {0}, member = {0};
  buffer_format(&name, "%s.dll", system_file_name(path));
  Module *module = zip_unpack(path, file, buffer_text(&name), &member, error)
                       ? module_open_bytes(path, buffer_view(&member), error)
                       : NULL;
  bool whole = module && mibc_read(profile, module, pool, error);
  module_close(module);
  buffer_free(&member);
  buffer_free(&name);
  return whole;
}

static const char *read_assembly(Profile *profile, Module *module, const Pool *pool, Error *error) {
  const char *extension = strrchr(module->path, '.');
  if (mibc_is(module) || (extension && strcasecmp(extension, ".mibc") == 0))
    return mibc_read(profile, module, pool, error) ? "mibc" : NULL;
  Bytes data;
  if (!ibc_find(module, &data, error)) return NULL;
  size_t offset = pe_offset_of(&module->image, data.data);
  return !data.data || ibc_read(profile, module->path, offset, data, module, error) ? "ibc" : NULL;
}

const char *profile_read(Profile *profile, const char *path, Bytes file, const Pool *pool, Error *error) {
  if (ibc_is(file)) return ibc_read(profile, path, 0, file, NULL, error) ? "ibc" : NULL;
  if (zip_is(file)) return read_zipped(profile, path, file, pool, error) ? "mibc" : NULL;
  if (!bytes_are(bytes_slice(file, 0, 2), "MZ")) {
    error_set(error, path, 0, "%s: neither MIBC, IBC data, an assembly nor a trace",
              file.size < sizeof(uint64_t) ? "the file is empty or truncated" : "not a profile");
    return NULL;
  }
  Module *module = module_open_bytes(path, file, error);
  const char *format = module ? read_assembly(profile, module, pool, error) : NULL;
  module_close(module);
  return format;
}
