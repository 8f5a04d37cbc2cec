#include "pe/readytorun.h"

#include "base/cursor.h"
#include "base/memory.h"

static uint32_t u32_at(const PeImage *image, uint32_t rva) {
  Cursor cursor = cursor_over(pe_bytes_from(image, rva));
  return cursor_u32(&cursor);
}

// A composite exports its header, and need not have a CLI header.
static uint32_t exported_header(const PeImage *image) {
  enum { NAME_COUNT = 24, ADDRESSES = 28, NAMES = 32, ORDINALS = 36 };
  uint32_t exports = image->directories[PE_EXPORTS].rva, names = u32_at(image, exports + NAMES);
  uint32_t count = exports ? u32_at(image, exports + NAME_COUNT) : 0;
  for (uint32_t i = 0; i < count && i <= UINT16_MAX; i++) {
    Cursor name = cursor_over(bytes_slice(pe_bytes_from(image, u32_at(image, names + 4 * i)), 0, sizeof "RTR_HEADER"));
    if (!bytes_are(cursor_text(&name), "RTR_HEADER")) continue;
    Cursor ordinal = cursor_over(pe_bytes_from(image, u32_at(image, exports + ORDINALS) + 2 * i));
    return u32_at(image, u32_at(image, exports + ADDRESSES) + 4U * cursor_u16(&ordinal));
  }
  return 0;
}

static ReadyToRun read_sections(Cursor *cursor, ReadyToRun header) {
  header.flags = cursor_u32(cursor);
  header.sections = cursor_bytes(cursor, (size_t)cursor_u32(cursor) * R2R_SECTION_ROW_SIZE);
  return header.present && !cursor->failed ? header : (ReadyToRun){0};
}

ReadyToRun r2r_header(const PeImage *image) {
  uint32_t rva = image->cli.native_header.rva;
  if (!rva && !pe_is_managed(image)) rva = exported_header(image);
  if (!rva) return (ReadyToRun){0};
  Cursor cursor = cursor_over(pe_bytes_from(image, rva));
  ReadyToRun header = {.present = cursor_u32(&cursor) == R2R_MAGIC};
  header.major = cursor_u16(&cursor);
  header.minor = cursor_u16(&cursor);
  return read_sections(&cursor, header);
}

ReadyToRun r2r_component_header(const PeImage *image, uint32_t rva) {
  Cursor cursor = cursor_over(pe_bytes_from(image, rva));
  return read_sections(&cursor, (ReadyToRun){.present = true});
}

PeRange r2r_section_range(ReadyToRun header, uint32_t type) {
  for (Cursor cursor = cursor_over(header.sections); cursor_left(&cursor);) {
    uint32_t found = cursor_u32(&cursor), rva = cursor_u32(&cursor), size = cursor_u32(&cursor);
    if (found == type) return (PeRange){rva, size};
  }
  return (PeRange){0};
}

Bytes r2r_section(const PeImage *image, uint32_t type) {
  PeRange range = r2r_section_range(r2r_header(image), type);
  return range.rva ? pe_bytes(image, range) : (Bytes){0};
}

R2rTarget r2r_target(const PeImage *image) {
  // In the order of R2rSystem. Each is XORed into the machine.
  static const uint16_t systems[] = {0, 0x7B79, 0x4644, 0xADC4, 0x1993, 0x1992};
  // The last two are LoongArch64 and RISC-V 64.
  static const uint16_t machines[] = {PE_MACHINE_I386, PE_MACHINE_AMD64, PE_MACHINE_ARM64,
                                      PE_MACHINE_ARM,  0x6264,           0x5064};
  for (size_t system = 0; system < COUNT_OF(systems); system++)
    for (size_t machine = 0; machine < COUNT_OF(machines); machine++)
      if ((image->machine ^ systems[system]) == machines[machine])
        return (R2rTarget){machines[machine], (R2rSystem)(R2R_WINDOWS + system)};
  return (R2rTarget){0};
}

uint16_t r2r_source_machine(const PeImage *image) {
  return r2r_header(image).flags & R2R_PLATFORM_NEUTRAL ? PE_MACHINE_I386 : r2r_target(image).machine;
}

Bytes r2r_composite_name(const PeImage *image) {
  Bytes name = r2r_section(image, R2R_SECTION_OWNER_COMPOSITE);
  if (name.data) name.size = strnlen((const char *)name.data, name.size);
  return name;
}

Bytes r2r_bubble_mvids(const PeImage *image) { return r2r_section(image, R2R_SECTION_ASSEMBLY_MVIDS); }
