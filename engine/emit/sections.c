// The PE file around the managed parts: headers, sections, and the start-up stub of .NET Framework (ECMA-335 II.25).
#include "emit/emitter.h"

#include "pe/readytorun.h"

enum { DOS_SIZE = 0x80, ADDRESS_TABLE_SIZE = 8, SECTION_LIMIT = 4, SECTION_ALIGNMENT = 0x2000 };
// Outside Windows the runtime maps native code itself, and only from a file whose offsets equal their addresses within
// a page. Sections are kept apart by two of the largest pages, as a bundle may shift them all.
enum { LARGEST_PAGE = 0x10000, SECTION_GAP = 2 * LARGEST_PAGE };
#define SECTION_CODE 0x60000020U
#define SECTION_WRITABLE_DATA 0xC0000040U
#define SECTION_READ_ONLY 0x40000040U
#define SECTION_DISCARDABLE 0x42000040U

typedef struct {
  const char *name;
  uint32_t flags, rva, size, offset;
} Section;

typedef struct {
  PeImage pe; // the source's headers, changed to describe the new file
  uint64_t base;
  uint32_t entry_stub, count, next_rva, alignment, gap;
  Section sections[SECTION_LIMIT];
} Headers;

// What a compiler would choose, for a module that was built from nothing.
static PeImage default_headers(void) {
  enum { CONSOLE = 3, SAFE_DLL = 0x8540 /* ASLR, NX, no SEH, terminal server aware */ };
  return (PeImage){.machine = PE_MACHINE_I386,
                   .characteristics = PE_FILE_EXECUTABLE | PE_FILE_LARGE_ADDRESS | PE_FILE_DLL,
                   .subsystem = CONSOLE,
                   .subsystem_version = 4,
                   .dll_characteristics = SAFE_DLL,
                   .stack_reserve = 0x100000,
                   .stack_commit = 0x1000,
                   .heap_reserve = 0x100000,
                   .heap_commit = 0x1000};
}

static bool is_mapped_by_runtime(const Emitter *emitter) {
  return emitter->carry && r2r_target(&emitter->module->image).system != R2R_WINDOWS;
}

static Headers headers_for(const Emitter *emitter) {
  const PeImage *source = &emitter->module->image;
  Headers headers = {.pe = source->file.data ? *source : default_headers(), .next_rva = emitter->text_rva};
  PeImage *pe = &headers.pe;
  headers.alignment = is_mapped_by_runtime(emitter) ? FILE_ALIGNMENT : SECTION_ALIGNMENT;
  headers.gap = is_mapped_by_runtime(emitter) ? SECTION_GAP : 0;
  if (r2r_header(source).present && !emitter->carry) {
    pe->machine = r2r_source_machine(source);
    pe->is_64 = pe->machine != PE_MACHINE_I386 && pe->machine != PE_MACHINE_ARM;
  }
  bool is_dll = pe->characteristics & PE_FILE_DLL;
  headers.base = pe->is_64 ? (is_dll ? 0x180000000 : 0x140000000) : (is_dll ? 0x10000000 : 0x400000);
  memset(pe->directories, 0, sizeof pe->directories);
  return headers;
}

// Only .NET Framework needs it, and that runs no ReadyToRun image.
static bool needs_stub(const Emitter *emitter) {
  const PeImage *source = &emitter->module->image;
  return !source->is_64 && source->directories[PE_IMPORTS].rva && source->machine == PE_MACHINE_I386 &&
         !r2r_header(source).present;
}

void sections_begin(Emitter *emitter) {
  emitter->header_size = emitter->carry || data_has_writable_fields(emitter) ? 2 * FILE_ALIGNMENT : FILE_ALIGNMENT;
  emitter->text_rva = is_mapped_by_runtime(emitter) ? LARGEST_PAGE + (uint32_t)emitter->header_size : SECTION_ALIGNMENT;
  buffer_zeros(&emitter->image, emitter->header_size + ADDRESS_TABLE_SIZE + PE_CLI_HEADER_SIZE);
}

static void write_stub(Emitter *emitter, Headers *headers) {
  enum { DESCRIPTORS_SIZE = 40, LOOKUP_SIZE = 8, HINT_SIZE = 14, JUMP_INDIRECT = 0x25FF };
  Buffer *image = &emitter->image;
  buffer_align(image, 4);
  uint32_t start = emitter_rva(emitter), lookup = start + DESCRIPTORS_SIZE, hint = lookup + LOOKUP_SIZE;
  buffer_u32(image, lookup);
  buffer_u64(image, 0);
  buffer_u32(image, hint + HINT_SIZE);
  buffer_u32(image, emitter->text_rva);
  buffer_zeros(image, DESCRIPTORS_SIZE / 2);
  buffer_u64(image, hint);
  buffer_u16(image, 0);
  buffer_format(image, "_Cor%sMain%cmscoree.dll%c", headers->pe.characteristics & PE_FILE_DLL ? "Dll" : "Exe", 0, 0);
  store_u32(image->data + emitter->header_size, hint);
  headers->pe.directories[PE_IMPORTS] = (PeRange){start, emitter_rva(emitter) - start};
  headers->pe.directories[PE_IMPORT_ADDRESSES] = (PeRange){emitter->text_rva, ADDRESS_TABLE_SIZE};
  buffer_align(image, 4);
  buffer_u16(image, 0); // so that the address after the opcode is aligned
  headers->entry_stub = emitter_rva(emitter);
  buffer_u16(image, JUMP_INDIRECT);
  buffer_u32(image, (uint32_t)headers->base + emitter->text_rva);
}

// Ends the section that began at `offset` in the image.
static PeRange close_section(Emitter *emitter, Headers *headers, const char *name, uint32_t flags, size_t offset) {
  PeRange range = {headers->next_rva, (uint32_t)(emitter->image.size - offset)};
  headers->sections[headers->count++] = (Section){name, flags, range.rva, range.size, (uint32_t)offset};
  headers->next_rva += (uint32_t)align_up(range.size, headers->alignment) + headers->gap;
  buffer_align(&emitter->image, FILE_ALIGNMENT);
  return range;
}

static PeRange add_section(Emitter *emitter, Headers *headers, const char *name, uint32_t flags, Buffer *contents) {
  size_t offset = emitter->image.size;
  buffer_append(&emitter->image, buffer_view(contents));
  contents->size = 0;
  return close_section(emitter, headers, name, flags, offset);
}

// The metadata is written by now, so its FieldRVA cells are mended in place.
static void place_writable_data(Emitter *emitter, Headers *headers) {
  uint32_t rva = add_section(emitter, headers, ".sdata", SECTION_WRITABLE_DATA, &emitter->writable_data).rva;
  TablePlace table = emitter->streams.places[TABLE_FIELDRVA];
  for (uint32_t i = 0; i < emitter->layout.old_rows[TABLE_FIELDRVA].count; i++)
    if (emitter->field_rvas[i] & IN_WRITABLE_DATA)
      store_u32(emitter->image.data + table.offset + (size_t)i * table.stride,
                rva + (emitter->field_rvas[i] & ~IN_WRITABLE_DATA));
}

static void write_relocation(uint32_t rva, Buffer *out) {
  buffer_u32(out, rva / PE_PAGE_SIZE * PE_PAGE_SIZE);
  buffer_u32(out, PE_RELOCATION_HEADER_SIZE + sizeof(uint32_t));
  buffer_u32(out, PE_RELOCATION_32 * PE_PAGE_SIZE + rva % PE_PAGE_SIZE);
}

// Of the section that began at `offset` in the image.
static Destination destination(Emitter *emitter, const Headers *headers, size_t offset) {
  return (Destination){&emitter->image, headers->next_rva - (uint32_t)offset, headers->base};
}

// The code ends the first section, and its cells are the second.
static void write_native_sections(Emitter *emitter, Headers *headers) {
  size_t start = emitter->image.size;
  NativeDirectories native = carrier_write_code(emitter->carrier, destination(emitter, headers, emitter->header_size));
  emitter->cli.native_header = native.header;
  headers->pe.directories[PE_EXCEPTIONS] = native.functions;
  close_section(emitter, headers, ".text", SECTION_CODE, emitter->header_size);
  size_t cells = emitter->image.size;
  carrier_write_cells(emitter->carrier, destination(emitter, headers, cells));
  close_section(emitter, headers, ".data", SECTION_WRITABLE_DATA, cells);
  emitter->carried_size = emitter->image.size - start;
}

static void write_range(Buffer *out, PeRange range) {
  buffer_u32(out, range.rva);
  buffer_u32(out, range.size);
}

static void write_word(Buffer *out, const PeImage *pe, uint64_t value) {
  if (pe->is_64)
    buffer_u64(out, value);
  else
    buffer_u32(out, (uint32_t)value);
}

// II.25.2.3
static void write_optional_header(const Emitter *emitter, const Headers *headers, Buffer *out) {
  enum { LINKER_VERSION = 48, OS_VERSION = 4 };
  const PeImage *pe = &headers->pe;
  uint32_t code_size = (uint32_t)align_up(headers->sections[0].size, FILE_ALIGNMENT);
  buffer_u16(out, pe->is_64 ? PE_MAGIC_64 : PE_MAGIC_32);
  buffer_u16(out, LINKER_VERSION);
  buffer_u32(out, code_size);
  buffer_u64(out, emitter->image.size - emitter->header_size - code_size); // data, initialized and not
  buffer_u32(out, headers->entry_stub);
  buffer_u32(out, emitter->text_rva);
  if (!pe->is_64) buffer_u32(out, headers->count > 1 ? headers->sections[1].rva : 0);
  write_word(out, pe, headers->base);
  buffer_u32(out, headers->alignment);
  buffer_u32(out, FILE_ALIGNMENT);
  buffer_u64(out, OS_VERSION);
  buffer_u64(out, pe->subsystem_version);
  buffer_u32(out, headers->next_rva - headers->gap);
  buffer_u64(out, emitter->header_size); // and no checksum
  buffer_u16(out, pe->subsystem);
  buffer_u16(out, pe->dll_characteristics);
  write_word(out, pe, pe->stack_reserve);
  write_word(out, pe, pe->stack_commit);
  write_word(out, pe, pe->heap_reserve);
  write_word(out, pe, pe->heap_commit);
  buffer_u32(out, 0);
  buffer_u32(out, PE_DIRECTORY_COUNT);
  for (size_t i = 0; i < PE_DIRECTORY_COUNT; i++) write_range(out, pe->directories[i]);
}

// II.25.2.1: the fixed MS-DOS header, whose program prints a sentence and exits.
static void write_dos_header(Buffer *out) {
  static const uint16_t fields[] = {PE_DOS_MAGIC, 0x90, 3, 0, 4, 0, 0xFFFF, 0, 0xB8, 0, 0, 0, 0x40};
  static const uint8_t program[] = {0x0E, 0x1F, 0xBA, 0x0E, 0x00, 0xB4, 0x09, 0xCD, 0x21, 0xB8, 0x01, 0x4C, 0xCD, 0x21};
  for (size_t i = 0; i < COUNT_OF(fields); i++) buffer_u16(out, fields[i]);
  buffer_zeros(out, PE_DOS_HEADER_POINTER - out->size);
  buffer_u32(out, DOS_SIZE);
  buffer_append(out, (Bytes){program, sizeof program});
  buffer_append_text(out, "This program cannot be run in DOS mode.\r\r\n$");
  buffer_align(out, DOS_SIZE);
}

static void write_headers(const Emitter *emitter, const Headers *headers, Buffer *out) {
  enum { OPTIONAL_SIZE_32 = 224, OPTIONAL_SIZE_64 = 240, NAME_SIZE = 8, UNUSED_SECTION_FIELDS = 12 };
  write_dos_header(out);
  buffer_u32(out, PE_SIGNATURE);
  buffer_u16(out, headers->pe.machine);
  buffer_u16(out, headers->count);
  buffer_zeros(out, 12); // the time stamp, and no symbol table
  buffer_u16(out, headers->pe.is_64 ? OPTIONAL_SIZE_64 : OPTIONAL_SIZE_32);
  buffer_u16(out, headers->pe.characteristics);
  write_optional_header(emitter, headers, out);
  for (const Section *section = headers->sections; section < headers->sections + headers->count; section++) {
    buffer_append_text(out, section->name);
    buffer_zeros(out, NAME_SIZE - strlen(section->name));
    buffer_u32(out, section->size);
    buffer_u32(out, section->rva);
    buffer_u32(out, (uint32_t)align_up(section->size, FILE_ALIGNMENT));
    buffer_u32(out, section->offset);
    buffer_zeros(out, UNUSED_SECTION_FIELDS);
    buffer_u32(out, section->flags);
  }
}

// II.25.3.3
static void write_cli_header(const CliHeader *cli, bool has_native_code, Buffer *out) {
  enum { UNUSED_DIRECTORIES = 24 };
  buffer_u32(out, PE_CLI_HEADER_SIZE);
  buffer_u16(out, cli->major ? cli->major : 2);
  buffer_u16(out, cli->major ? cli->minor : 5);
  write_range(out, cli->metadata);
  buffer_u32(out, (cli->flags & ~(uint32_t)(CLI_IL_ONLY | CLI_IL_LIBRARY)) |
                      (has_native_code ? CLI_IL_LIBRARY : CLI_IL_ONLY));
  buffer_u32(out, cli->entry_point);
  write_range(out, cli->resources);
  write_range(out, cli->strong_name);
  buffer_zeros(out, UNUSED_DIRECTORIES);
  write_range(out, has_native_code ? cli->native_header : (PeRange){0});
}

size_t sections_finish(Emitter *emitter, const Win32Resources *resources) {
  Headers headers = headers_for(emitter);
  PeRange *directories = headers.pe.directories;
  Buffer *scratch = &emitter->scratch;
  scratch->size = 0;
  if (needs_stub(emitter)) write_stub(emitter, &headers);
  if (emitter->carrier)
    write_native_sections(emitter, &headers);
  else
    close_section(emitter, &headers, ".text", SECTION_CODE, emitter->header_size);
  if (emitter->writable_data.size) place_writable_data(emitter, &headers);
  if (resources->count) {
    win32_resources_write(resources, headers.next_rva, scratch);
    directories[PE_RESOURCES] = add_section(emitter, &headers, ".rsrc", SECTION_READ_ONLY, scratch);
  }
  if (headers.entry_stub) write_relocation(headers.entry_stub + 2, scratch);
  if (emitter->carrier) carrier_write_relocations(emitter->carrier, scratch);
  if (emitter->carrier) emitter->carried_size += scratch->size;
  if (scratch->size)
    directories[PE_RELOCATIONS] = add_section(emitter, &headers, ".reloc", SECTION_DISCARDABLE, scratch);
  directories[PE_DEBUG] = emitter->debug_directory;
  directories[PE_CLI] = (PeRange){emitter->text_rva + ADDRESS_TABLE_SIZE, PE_CLI_HEADER_SIZE};
  write_headers(emitter, &headers, scratch);
  memcpy(emitter->image.data, scratch->data, scratch->size);
  scratch->size = 0;
  write_cli_header(&emitter->cli, emitter->carrier, scratch);
  memcpy(emitter->image.data + emitter->header_size + ADDRESS_TABLE_SIZE, scratch->data, scratch->size);
  enum { STAMP_OFFSET = 8 }; // ECMA-335 II.25.2.2: after the signature, the machine and the count of sections
  return DOS_SIZE + STAMP_OFFSET;
}
