#include "pe/readytorun.h"

#include "base/cursor.h"
#include "base/memory.h"

enum { MAGIC = 0x00525452 /* "RTR" */, SECTION_SIZE = 12 };

ReadyToRun r2r_header(const PeImage *image) {
  if (!image->cli.native_header.rva) return (ReadyToRun){0};
  Cursor cursor = cursor_over(pe_bytes_from(image, image->cli.native_header.rva));
  ReadyToRun header = {.present = cursor_u32(&cursor) == MAGIC};
  header.major = cursor_u16(&cursor);
  header.minor = cursor_u16(&cursor);
  header.flags = cursor_u32(&cursor);
  header.sections = cursor_bytes(&cursor, (size_t)cursor_u32(&cursor) * SECTION_SIZE);
  return header.present && !cursor.failed ? header : (ReadyToRun){0};
}

Bytes r2r_section(const PeImage *image, uint32_t type) {
  for (Cursor cursor = cursor_over(r2r_header(image).sections); cursor_left(&cursor);) {
    uint32_t found = cursor_u32(&cursor), rva = cursor_u32(&cursor), size = cursor_u32(&cursor);
    if (found == type) return pe_bytes(image, (PeRange){rva, size});
  }
  return (Bytes){0};
}

uint16_t r2r_source_machine(const PeImage *image) {
  // Windows, Linux, Apple, FreeBSD, NetBSD and SunOS, each of which is XORed into the machine.
  static const uint16_t systems[] = {0, 0x7B79, 0x4644, 0xADC4, 0x1993, 0x1992};
  // The last two are LoongArch64 and RISC-V 64.
  static const uint16_t machines[] = {PE_MACHINE_I386, PE_MACHINE_AMD64, PE_MACHINE_ARM64,
                                      PE_MACHINE_ARM,  0x6264,           0x5064};
  if (r2r_header(image).flags & R2R_PLATFORM_NEUTRAL) return PE_MACHINE_I386;
  for (size_t system = 0; system < COUNT_OF(systems); system++)
    for (size_t machine = 0; machine < COUNT_OF(machines); machine++)
      if ((image->machine ^ systems[system]) == machines[machine]) return machines[machine];
  return 0;
}

Bytes r2r_composite_name(const PeImage *image) {
  Bytes name = r2r_section(image, R2R_SECTION_OWNER_COMPOSITE);
  if (name.data) name.size = strnlen((const char *)name.data, name.size);
  return name;
}

Bytes r2r_bubble_mvids(const PeImage *image) { return r2r_section(image, R2R_SECTION_ASSEMBLY_MVIDS); }
