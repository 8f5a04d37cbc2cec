#include "size/archive.h"

#include "base/cursor.h"
#include "pe/image.h"

enum { FIRST_WITH_FLAGS = 2, FIRST_WITH_COMPRESSION = 6, NEWEST_BUNDLE = 6, LOCATIONS_AND_FLAGS_SIZE = 40 };

bool executable_is(Bytes file) {
  Bytes magic = bytes_slice(file, 0, 4);
  Cursor pointer = cursor_over(bytes_from(file, PE_DOS_HEADER_POINTER));
  Cursor header = cursor_over(bytes_from(file, cursor_u32(&pointer)));
  bool is_mach_o = bytes_are(magic, "\xCF\xFA\xED\xFE") || bytes_are(magic, "\xCA\xFE\xBA\xBE"); // 64-bit, universal
  bool is_pe = magic.data && load_u16(magic.data) == PE_DOS_MAGIC && cursor_u32(&header) == PE_SIGNATURE;
  return bytes_are(magic, "\177ELF") || is_mach_o || is_pe;
}

// The host holds the directory's offset just before a signature. It is zero in a host that has nothing bundled.
static uint64_t directory_offset(Bytes file) {
  static const uint8_t signature[] = {0x8B, 0x12, 0x02, 0xB9, 0x6A, 0x61, 0x20, 0x38, 0x72, 0x7B, 0x93,
                                      0x02, 0x14, 0xD7, 0xA0, 0x32, 0x13, 0xF5, 0xB9, 0xE6, 0xEF, 0xAE,
                                      0x33, 0x18, 0xEE, 0x3B, 0x2D, 0xCE, 0x24, 0xB3, 0x6A, 0xAE};
  Bytes rest = executable_is(file) ? bytes_from(file, sizeof(uint64_t)) : (Bytes){0};
  const uint8_t *found = rest.data ? memmem(rest.data, rest.size, signature, sizeof signature) : NULL;
  return found ? load_u64(found - sizeof(uint64_t)) : 0;
}

bool bundle_is(Bytes file) { return directory_offset(file) != 0; }

// As BinaryWriter stores it; the host allows two bytes of length.
static Bytes read_string(Cursor *cursor) {
  uint32_t size = cursor_u8(cursor);
  if (size & 0x80) size = (size & 0x7F) | (uint32_t)cursor_u8(cursor) << 7;
  return cursor_bytes(cursor, size);
}

static bool list_bundle(Archive *archive, const char *path, Bytes file, size_t offset, Error *error) {
  Cursor cursor = cursor_over(bytes_from(file, offset));
  uint32_t major = cursor_u32(&cursor);
  cursor_u32(&cursor); // minor
  uint32_t count = cursor_u32(&cursor);
  if (!cursor.failed && (major == 0 || major > NEWEST_BUNDLE))
    return error_at(error, path, offset, "bundle version %u is not supported, only 1 to %d", major, NEWEST_BUNDLE);
  read_string(&cursor); // id
  cursor_skip(&cursor, major >= FIRST_WITH_FLAGS ? LOCATIONS_AND_FLAGS_SIZE : 0);
  for (; count && !cursor.failed && archive->members.count <= ARCHIVE_MEMBER_LIMIT; count--) {
    uint64_t start = cursor_u64(&cursor), size = cursor_u64(&cursor);
    uint64_t packed_size = major >= FIRST_WITH_COMPRESSION ? cursor_u64(&cursor) : 0;
    cursor_u8(&cursor); // type
    ZipMember member = {.name = arena_copy(&archive->names, read_string(&cursor)),
                        .packed = bytes_slice(file, start, packed_size ? packed_size : size),
                        .size = size,
                        .is_deflated = packed_size != 0};
    VECTOR_PUSH(archive->members, member);
  }
  return !cursor.failed ||
         error_at(error, path, file.size, "the bundle is truncated or damaged: its directory is not whole");
}

static bool check_members(const Archive *archive, const char *path, Bytes file, size_t room, Error *error) {
  if (archive->members.count > ARCHIVE_MEMBER_LIMIT)
    return error_at(error, path, NO_OFFSET, "it has more members than the limit of %d", ARCHIVE_MEMBER_LIMIT);
  size_t packed = 0;
  FOR_EACH (member, archive->members) {
    if (!member->packed.data)
      return error_at(error, path, NO_OFFSET, "the member %s lies outside the file", (const char *)member->name.data);
    packed += member->packed.size;
    if (packed > file.size) return error_at(error, path, NO_OFFSET, "the archive is damaged: its members overlap");
    if (member->size > room)
      return error_at(error, path, NO_OFFSET, "with the member %s, archives unpack to more than the limit of 2 GiB",
                      (const char *)member->name.data);
    room -= member->size;
  }
  return true;
}

bool archive_list(Archive *archive, const char *path, Bytes file, size_t room, Error *error) {
  uint64_t offset = directory_offset(file);
  bool listed = offset ? list_bundle(archive, path, file, offset, error)
                       : zip_list(path, file, ARCHIVE_MEMBER_LIMIT + 1, &archive->names, &archive->members, error);
  return listed && check_members(archive, path, file, room, error);
}

// A member that does not unpack is left with null contents.
static void unpack_member(void *context, uint32_t index, Worker *worker) {
  (void)worker;
  Archive *archive = context;
  buffer_extend(&archive->contents[index], 0);
  if (!zip_expand(&archive->members.items[index], &archive->contents[index])) buffer_free(&archive->contents[index]);
}

bool archive_unpack(Archive *archive, const char *path, Bytes file, Pool *pool, Error *error) {
  archive->contents = NEW(Buffer, archive->members.count + 1);
  pool_run(pool, archive->members.count, 1, unpack_member, archive);
  FOR_EACH (member, archive->members)
    if (!archive->contents[member - archive->members.items].data)
      return error_at(error, path, (size_t)(member->packed.data - file.data),
                      "the member %s is damaged: it does not unpack to its stated size and checksum",
                      (const char *)member->name.data);
  return true;
}

void archive_free(Archive *archive) {
  for (uint32_t i = 0; archive->contents && i < archive->members.count; i++) buffer_free(&archive->contents[i]);
  free(archive->contents);
  VECTOR_FREE(archive->members);
  arena_free(&archive->names);
}
