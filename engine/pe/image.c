#include "pe/image.h"

#include "base/cursor.h"

static PeRange read_range(Cursor *cursor) {
  uint32_t rva = cursor_u32(cursor);
  return (PeRange){rva, cursor_u32(cursor)};
}

static uint64_t read_word(const PeImage *image, Cursor *cursor) {
  return image->is_64 ? cursor_u64(cursor) : cursor_u32(cursor);
}

// II.25.2.3
static bool read_optional_header(PeImage *image, Bytes bytes, Error *error) {
  enum { MAGIC_TO_BASE_64 = 22, MAGIC_TO_BASE_32 = 26, BASE_TO_SUBSYSTEM_VERSION = 16, VERSION_TO_SUBSYSTEM = 16 };
  Cursor header = cursor_over(bytes);
  uint16_t magic = cursor_u16(&header);
  if (magic != PE_MAGIC_32 && magic != PE_MAGIC_64)
    return error_at(error, image->path, pe_offset_of(image, bytes.data), "the PE header is neither PE32 nor PE32+");
  image->is_64 = magic == PE_MAGIC_64;
  cursor_skip(&header, image->is_64 ? MAGIC_TO_BASE_64 : MAGIC_TO_BASE_32);
  image->base = read_word(image, &header);
  cursor_skip(&header, BASE_TO_SUBSYSTEM_VERSION);
  image->subsystem_version = cursor_u32(&header);
  cursor_skip(&header, VERSION_TO_SUBSYSTEM);
  image->subsystem = cursor_u16(&header);
  image->dll_characteristics = cursor_u16(&header);
  image->stack_reserve = read_word(image, &header);
  image->stack_commit = read_word(image, &header);
  image->heap_reserve = read_word(image, &header);
  image->heap_commit = read_word(image, &header);
  cursor_u32(&header); // loader flags
  uint32_t count = cursor_u32(&header);
  for (uint32_t i = 0; i < count && i < PE_DIRECTORY_COUNT; i++) image->directories[i] = read_range(&header);
  return !header.failed ||
         error_at(error, image->path, pe_offset_of(image, bytes.data), "the PE optional header is too short");
}

// II.25.3
static PeSection section_by_index(const PeImage *image, uint32_t index) {
  enum { VIRTUAL_SIZE = 8, RVA = 12, FILE_SIZE = 16, FILE_OFFSET = 20, FLAGS = 36 };
  const uint8_t *header = image->section_headers.data + (size_t)index * PE_SECTION_HEADER_SIZE;
  Bytes data = bytes_slice(image->file, load_u32(header + FILE_OFFSET), load_u32(header + FILE_SIZE));
  return (PeSection){load_u32(header + RVA), load_u32(header + VIRTUAL_SIZE), load_u32(header + FLAGS), data};
}

static bool check_sections(const PeImage *image, Error *error) {
  for (uint32_t i = 0; i < image->section_count; i++)
    if (!section_by_index(image, i).data.data)
      return error_at(error, image->path, image->file.size, "the file is truncated: it ends before section %u does",
                      i + 1);
  return true;
}

// II.25.3.3
static bool read_cli_header(PeImage *image, Error *error) {
  Cursor header = cursor_over(pe_bytes(image, (PeRange){image->directories[PE_CLI].rva, PE_CLI_HEADER_SIZE}));
  CliHeader *cli = &image->cli;
  cursor_u32(&header); // size
  cli->major = cursor_u16(&header);
  cli->minor = cursor_u16(&header);
  cli->metadata = read_range(&header);
  cli->flags = cursor_u32(&header);
  cli->entry_point = cursor_u32(&header);
  cli->resources = read_range(&header);
  cli->strong_name = read_range(&header);
  read_range(&header); // code manager table
  cli->vtable_fixups = read_range(&header);
  read_range(&header); // export address table jumps
  cli->native_header = read_range(&header);
  return !header.failed || error_at(error, image->path, NO_OFFSET, "the CLI header (RVA 0x%X) lies in no section",
                                    image->directories[PE_CLI].rva);
}

bool pe_read(PeImage *image, const char *path, Bytes file, Error *error) {
  enum { TIME_AND_SYMBOLS = 12 };
  *image = (PeImage){.path = path, .file = file};
  if (file.size == 0) return error_at(error, path, NO_OFFSET, "the file is empty");
  Cursor dos = cursor_over(file);
  if (cursor_u16(&dos) != PE_DOS_MAGIC)
    return error_at(error, path, 0, "not a .NET assembly: the file does not start with \"MZ\"");
  cursor_skip(&dos, PE_DOS_HEADER_POINTER - 2);
  uint32_t start = cursor_u32(&dos);
  Cursor header = cursor_over(bytes_from(file, start));
  uint32_t signature = cursor_u32(&header);
  if (!dos.failed && !header.failed && signature != PE_SIGNATURE)
    return error_at(error, path, start, "not a .NET assembly: the PE signature is missing");
  image->machine = cursor_u16(&header);
  image->section_count = cursor_u16(&header);
  cursor_skip(&header, TIME_AND_SYMBOLS);
  uint16_t optional_size = cursor_u16(&header);
  image->characteristics = cursor_u16(&header);
  Bytes optional = cursor_bytes(&header, optional_size);
  if (!dos.failed && image->section_count > PE_MAX_SECTIONS)
    return error_at(error, path, start, "%u sections, past the limit of %d", image->section_count, PE_MAX_SECTIONS);
  image->section_headers = cursor_bytes(&header, (size_t)image->section_count * PE_SECTION_HEADER_SIZE);
  if (dos.failed || header.failed)
    return error_at(error, path, file.size, "the file is truncated: it ends inside the PE headers");
  return read_optional_header(image, optional, error) && check_sections(image, error) &&
         (!pe_is_managed(image) || read_cli_header(image, error));
}

PeSection pe_section_at(const PeImage *image, uint32_t rva) {
  for (uint32_t i = 0; i < image->section_count; i++) {
    PeSection section = section_by_index(image, i);
    size_t extent = section.virtual_size > section.data.size ? section.virtual_size : section.data.size;
    if (rva >= section.rva && rva - section.rva < extent) return section;
  }
  return (PeSection){0};
}

Bytes pe_bytes_from(const PeImage *image, uint32_t rva) {
  PeSection section = pe_section_at(image, rva);
  return bytes_from(section.data, rva - section.rva);
}

Bytes pe_bytes(const PeImage *image, PeRange range) {
  return bytes_slice(pe_bytes_from(image, range.rva), 0, range.size);
}

uint32_t pe_rva_of(const PeImage *image, size_t offset) {
  for (uint32_t i = 0; i < image->section_count; i++) {
    PeSection section = section_by_index(image, i);
    size_t distance = offset - (size_t)(section.data.data - image->file.data);
    if (distance < section.data.size) return section.rva + (uint32_t)distance;
  }
  return 0;
}

size_t pe_offset_of(const PeImage *image, const void *at) {
  uintptr_t offset = (uintptr_t)at - (uintptr_t)image->file.data;
  return at && offset <= image->file.size ? offset : NO_OFFSET;
}

bool pe_is_signed(const PeImage *image) {
  Bytes strong_name = pe_bytes(image, image->cli.strong_name);
  for (size_t i = 0; i < strong_name.size; i++)
    if (strong_name.data[i]) return true;
  return image->directories[PE_CERTIFICATES].size != 0;
}
