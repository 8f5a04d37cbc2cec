#include "pe/apphost.h"

#include "base/buffer.h"
#include "base/cursor.h"
#include "os/file.h"
#include "pe/image.h"

// The launcher has room for a path of 1,024 bytes, and zeros fill what its program's path leaves.
enum { PATH_ROOM = 1024, LEAST_ZEROS = 256 };

bool executable_is(Bytes file) {
  Bytes magic = bytes_slice(file, 0, 4);
  Cursor pointer = cursor_over(bytes_from(file, PE_DOS_HEADER_POINTER));
  Cursor header = cursor_over(bytes_from(file, cursor_u32(&pointer)));
  bool is_mach_o = bytes_are(magic, "\xCF\xFA\xED\xFE") || bytes_are(magic, "\xCA\xFE\xBA\xBE"); // 64-bit, universal
  bool is_pe = magic.data && load_u16(magic.data) == PE_DOS_MAGIC && cursor_u32(&header) == PE_SIGNATURE;
  return bytes_are(magic, "\177ELF") || is_mach_o || is_pe;
}

// The signature of a launcher. The offset of its bundle's directory comes just before it.
static const uint8_t *find_signature(Bytes file) {
  static const uint8_t signature[] = {0x8B, 0x12, 0x02, 0xB9, 0x6A, 0x61, 0x20, 0x38, 0x72, 0x7B, 0x93,
                                      0x02, 0x14, 0xD7, 0xA0, 0x32, 0x13, 0xF5, 0xB9, 0xE6, 0xEF, 0xAE,
                                      0x33, 0x18, 0xEE, 0x3B, 0x2D, 0xCE, 0x24, 0xB3, 0x6A, 0xAE};
  Bytes rest = executable_is(file) ? bytes_from(file, sizeof(uint64_t)) : (Bytes){0};
  return system_find(rest, (Bytes){signature, sizeof signature});
}

uint64_t apphost_bundle_offset(Bytes file) {
  const uint8_t *signature = find_signature(file);
  return signature ? load_u64(signature - sizeof(uint64_t)) : 0;
}

// Nothing marks where the path starts, so the text may begin with other data.
static const char *find_program_path(Bytes file) {
  static const uint8_t ending[sizeof ".dll" + LEAST_ZEROS] = ".dll";
  const uint8_t *end = system_find(file, (Bytes){ending, sizeof ending}), *start = end;
  while (start && start > file.data && start[-1] && end - start < PATH_ROOM) start--;
  return (const char *)start;
}

// The longest end of the text that names a file in the launcher's folder.
static const char *locate_program(const char *launcher, const char *text, Buffer *path) {
  for (; text && *text; text++) {
    path->size = 0;
    buffer_format(path, "%.*s%s", (int)(system_file_name(launcher) - launcher), launcher, text);
    if (file_exists(buffer_text(path))) return buffer_text(path);
  }
  return NULL;
}

void apphost_explain(const char *path, Bytes file, Error *error) {
  if (!find_signature(file)) return;
  if (apphost_bundle_offset(file)) {
    error_set(error, path, NO_OFFSET,
              "not a .NET assembly, but a single-file application; give the .dll of a build without PublishSingleFile");
    return;
  }
  Buffer program = {0};
  const char *found = locate_program(path, find_program_path(file), &program);
  error_set(error, path, NO_OFFSET, "not a .NET assembly, but the launcher of one; give %s instead",
            found ? found : "the application's .dll");
  buffer_free(&program);
}
