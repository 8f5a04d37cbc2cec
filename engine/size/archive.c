#include "size/archive.h"

#include "base/cursor.h"
#include "pe/apphost.h"

enum { FIRST_WITH_FLAGS = 2, FIRST_WITH_COMPRESSION = 6, NEWEST_BUNDLE = 6, LOCATIONS_AND_FLAGS_SIZE = 40 };

bool bundle_is(Bytes file) { return apphost_bundle_offset(file) != 0; }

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
  uint64_t offset = apphost_bundle_offset(file);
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
