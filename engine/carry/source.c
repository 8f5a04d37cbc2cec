// The parts of the old image that its bodies share: thunks, unwind data and exception clauses.
#include "carry/carrier.h"

#include "base/bitset.h"
#include "native/r2r_names.h"

enum { EXCEPTION_ROW_SIZE = 8, UNWIND_ALIGNMENT = 4 };

static int compare_u32(const void *left, const void *right) {
  return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void list_structures(Carrier *carrier) {
  const R2rImage *image = carrier->image;
  const CliHeader *cli = &image->pe.cli;
  const PeRange managed[] = {cli->metadata, cli->resources, cli->strong_name, cli->native_header};
  U32Vector *starts = &carrier->structures;
  for (size_t i = 0; i < COUNT_OF(managed); i++) VECTOR_PUSH(*starts, managed[i].rva);
  for (uint32_t i = 0; i < PE_DIRECTORY_COUNT; i++)
    if (i != PE_CERTIFICATES) VECTOR_PUSH(*starts, image->pe.directories[i].rva); // that one is an offset in the file
  for (size_t at = 0; at < image->header.sections.size; at += R2R_SECTION_ROW_SIZE)
    if (load_u32(image->header.sections.data + at + 8))
      VECTOR_PUSH(*starts, load_u32(image->header.sections.data + at + 4));
  for (uint32_t i = 0; i < carrier->renumbering.field_count; i++)
    VECTOR_PUSH(*starts, carrier->renumbering.fields[i].old_rva);
  if (image->function_count) VECTOR_PUSH(*starts, r2r_function(image, 0).rva);
  VECTOR_SORT(*starts, compare_u32);
}

uint32_t source_room(const Carrier *carrier, uint32_t rva) {
  const uint32_t *next = carrier->structures.items, *end = next + carrier->structures.count;
  for (const uint32_t *last = end; next < last;) {
    const uint32_t *middle = next + (last - next) / 2;
    if (*middle <= rva)
      next = middle + 1;
    else
      last = middle;
  }
  uint32_t room = (uint32_t)pe_bytes_from(&carrier->image->pe, rva).size;
  return next < end && *next - rva < room ? *next - rva : room;
}

// No image ends with code.
MachineCode source_code(const Carrier *carrier, PeRange range) {
  const PeImage *pe = &carrier->image->pe;
  Bytes bytes = pe_bytes(pe, range);
  bool is_inside = bytes.data && pe_offset_of(pe, bytes.data) + bytes.size + LOOKAHEAD <= pe->file.size;
  return (MachineCode){.bytes = is_inside ? bytes : (Bytes){0}, .rva = range.rva, .extent = range.size};
}

// On arm64 the data of a simple function may be packed into its row, in the place of an address.
static bool index_unwind_data(Carrier *carrier) {
  const R2rImage *image = carrier->image;
  uint32_t first = UINT32_MAX, last = 0;
  for (uint32_t i = 0; i < image->function_count; i++) {
    uint32_t rva = r2r_unwind_rva(image, i);
    if (rva % UNWIND_ALIGNMENT) continue;
    if (rva < first) first = rva;
    if (rva > last) last = rva;
  }
  if (first > last || last - first > image->pe.file.size) return false;
  carrier->first_unwind = first;
  carrier->unwind_words = (last - first) / UNWIND_ALIGNMENT + 1;
  carrier->unwind_starts = ARENA_NEW(&carrier->arena, uint64_t, BITSET_WORDS(carrier->unwind_words));
  for (uint32_t i = 0; i < image->function_count; i++)
    if (r2r_unwind_rva(image, i) % UNWIND_ALIGNMENT == 0)
      bitset_add(carrier->unwind_starts, (r2r_unwind_rva(image, i) - first) / UNWIND_ALIGNMENT);
  return true;
}

Bytes source_unwind(const Carrier *carrier, uint32_t function, uint32_t *thunk_at) {
  enum { X64_HAS_HANDLER = 0x18, X64_FLAGS = 0xF8, ARM64_HAS_HANDLER = 1 << 20 };
  const R2rImage *image = carrier->image;
  uint32_t rva = r2r_unwind_rva(image, function);
  if (rva % UNWIND_ALIGNMENT) return (Bytes){0};
  size_t word = (rva - carrier->first_unwind) / UNWIND_ALIGNMENT;
  size_t next = bitset_next(carrier->unwind_starts, word + 1, carrier->unwind_words);
  uint32_t size = next < carrier->unwind_words ? (uint32_t)(next - word) * UNWIND_ALIGNMENT : source_room(carrier, rva);
  Bytes data = pe_bytes(&image->pe, (PeRange){rva, size});
  *thunk_at = r2r_unwind_size(image, function);
  if (!bytes_slice(data, *thunk_at, sizeof(uint32_t)).data || *thunk_at < sizeof(uint32_t)) return (Bytes){0};
  uint32_t header = load_u32(data.data);
  bool has_handler = carrier->is_arm64 ? header & ARM64_HAS_HANDLER : (header & X64_FLAGS) == X64_HAS_HANDLER;
  return has_handler && range_has(carrier->thunks, load_u32(data.data + *thunk_at)) ? data : (Bytes){0};
}

// Each row is the address of a body and of its first clause. One more row says where the last clauses end.
bool source_clauses(const Carrier *carrier, uint32_t code_rva, Bytes *clauses) {
  const uint8_t *row = carrier->exceptions.data;
  size_t count = carrier->exceptions.size / EXCEPTION_ROW_SIZE;
  *clauses = (Bytes){0};
  if (count-- < 2) return true;
  for (; count > 1; count -= count / 2)
    if (load_u32(row + count / 2 * EXCEPTION_ROW_SIZE) <= code_rva) row += count / 2 * EXCEPTION_ROW_SIZE;
  if (load_u32(row) != code_rva) return true;
  uint32_t first = load_u32(row + 4), end = load_u32(row + EXCEPTION_ROW_SIZE + 4);
  *clauses = pe_bytes(&carrier->image->pe, (PeRange){first, end - first});
  return clauses->data && clauses->size % CLAUSE_SIZE == 0;
}

// Only cells and resume points hold absolute addresses, and on arm64 the thunks may.
static bool read_relocation(Carrier *carrier, uint32_t rva) {
  if (cell_at(carrier, rva) != NO_CELL || resumption_has_point(carrier, rva)) return true;
  Bytes address = pe_bytes(&carrier->image->pe, (PeRange){rva, sizeof(uint64_t)});
  if (!carrier->is_arm64 || !address.data || !range_has(carrier->thunks, rva) ||
      !range_has(carrier->thunks, rva + (uint32_t)sizeof(uint64_t) - 1))
    return false;
  uint32_t target = (uint32_t)(load_u64(address.data) - carrier->image->pe.base);
  VECTOR_PUSH(carrier->thunk_references, (Reference){.offset = rva - carrier->thunks.rva, .target = target});
  return true;
}

static bool read_relocations(Carrier *carrier) {
  const PeImage *pe = &carrier->image->pe;
  Cursor blocks = cursor_over(pe_bytes(pe, pe->directories[PE_RELOCATIONS]));
  while (cursor_left(&blocks)) {
    uint32_t page = cursor_u32(&blocks);
    Cursor entries = cursor_over(cursor_bytes(&blocks, cursor_u32(&blocks) - PE_RELOCATION_HEADER_SIZE));
    while (cursor_left(&entries)) {
      uint32_t entry = cursor_u16(&entries), kind = entry / PE_PAGE_SIZE;
      if (kind && (kind != PE_RELOCATION_64 || !read_relocation(carrier, page + entry % PE_PAGE_SIZE))) return false;
    }
  }
  return !blocks.failed;
}

static bool read_thunks(Carrier *carrier) {
  enum { SIZE_LIMIT = 1 << 12 };
  MachineCode thunks = source_code(carrier, carrier->thunks);
  Bytes code = thunks.bytes;
  if (!code.data || code.size > SIZE_LIMIT) return false;
  carrier->has_absolute_thunks = carrier->thunk_references.count;
  if (!carrier->has_absolute_thunks) {
    (carrier->is_arm64 ? arm64_find_references : x64_find_references)(&thunks, 1, &carrier->thunk_references);
    return thunks.is_read;
  }
  bool is_address[SIZE_LIMIT / 4] = {0};
  FOR_EACH (reference, carrier->thunk_references) is_address[reference->offset / 4] = true;
  for (size_t at = 0; at + 4 <= code.size; at += 4)
    if (!is_address[at / 4] && arm64_is_page_address(load_u32(code.data + at))) return false;
  return true;
}

const char *source_read(Carrier *carrier) {
  const R2rImage *image = carrier->image;
  carrier->is_arm64 = image->target.machine == PE_MACHINE_ARM64;
  carrier->thunks = r2r_section_range(image->header, R2R_SECTION_THUNKS);
  carrier->exceptions = r2r_section(&image->pe, R2R_SECTION_EXCEPTIONS);
  carrier->entry_points = sparse_open(r2r_section(&image->pe, R2R_SECTION_ENTRY_POINTS));
  carrier->allowance = 2 * image->pe.file.size;
  list_structures(carrier);
  resumption_list_stubs(carrier);
  if (r2r_il_body_table(image) != UINT32_MAX) return "it holds code of other assemblies, as in a version bubble";
  const char *obstacle = cells_read(carrier);
  if (obstacle) return obstacle;
  if (r2r_section_range(image->header, R2R_SECTION_EXCEPTIONS).size != carrier->exceptions.size)
    return "its table of exception clauses is malformed";
  if (!read_relocations(carrier)) return "it holds absolute addresses in places that are not understood";
  if (!read_thunks(carrier)) return "its thunks are not understood";
  if (!index_unwind_data(carrier)) return "its unwind data is not understood";
  return cells_keep_required(carrier) ? NULL : "it asks for something at load that is not understood";
}
