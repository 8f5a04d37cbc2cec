// minizip reads and writes the archive's structure; libdeflate, which is several times faster, does the compression.
#include "base/zip.h"

#include "base/inflate.h"
#include "base/memory.h"

#include <libdeflate.h>
#include <minizip/unzip.h>
#include <minizip/zip.h>

enum { DEFLATE_LEVEL = 1, ZIP_EPOCH = 1980, ZIP_ENCRYPTED = 0x1, ZIP_UTF8_NAME = 0x800 };

typedef struct {
  Bytes input;
  Buffer *output;
  size_t at;
  bool ran_out; // minizip forgives a directory whose last bytes are missing
} Stream;

static size_t stream_size(const Stream *stream) { return stream->output ? stream->output->size : stream->input.size; }

static void *stream_open(void *stream, const void *name, int mode) {
  (void)name, (void)mode;
  return stream;
}

static uLong stream_read(void *context, void *handle, void *out, uLong size) {
  (void)context;
  Stream *stream = handle;
  Bytes rest = bytes_from(stream->input, stream->at);
  stream->ran_out |= size > rest.size;
  if (size > rest.size) size = rest.size;
  if (size) memcpy(out, rest.data, size);
  stream->at += size;
  return size;
}

static uLong stream_write(void *context, void *handle, const void *data, uLong size) {
  (void)context;
  Stream *stream = handle;
  if (stream->at + size > stream->output->size) buffer_extend(stream->output, stream->at + size - stream->output->size);
  if (size) memcpy(stream->output->data + stream->at, data, size);
  stream->at += size;
  return size;
}

static ZPOS64_T stream_tell(void *context, void *handle) {
  (void)context;
  return ((Stream *)handle)->at;
}

static long stream_seek(void *context, void *handle, ZPOS64_T offset, int origin) {
  (void)context;
  Stream *stream = handle;
  offset += origin == ZLIB_FILEFUNC_SEEK_CUR ? stream->at : origin == ZLIB_FILEFUNC_SEEK_END ? stream_size(stream) : 0;
  if (offset > stream_size(stream)) return -1;
  stream->at = offset;
  return 0;
}

static int stream_is_fine(void *context, void *handle) {
  (void)context, (void)handle;
  return 0;
}

static zlib_filefunc64_def functions_of(Stream *stream) {
  return (zlib_filefunc64_def){stream_open, stream_read,    stream_write,   stream_tell,
                               stream_seek, stream_is_fine, stream_is_fine, stream};
}

bool zip_expand(const ZipMember *member, Buffer *contents) {
  if (!member->packed.data || !inflate_can_fill(member->packed, member->size)) return false;
  if (!member->is_deflated) buffer_append(contents, member->packed);
  bool whole = member->is_deflated ? inflate_into(member->packed, buffer_extend(contents, member->size), member->size)
                                   : member->packed.size == member->size;
  return whole && (!member->has_crc || libdeflate_crc32(0, contents->data, contents->size) == member->crc);
}

// The name is left out unless there is an arena for it.
static bool read_current(const char *path, Bytes archive, unzFile zip, Arena *names, ZipMember *member, Error *error) {
  unz_file_info64 info;
  if (unzGetCurrentFileInfo64(zip, &info, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK ||
      unzOpenCurrentFile2(zip, NULL, NULL, true) != UNZ_OK || info.flag & ZIP_ENCRYPTED)
    return error_at(error, path, NO_OFFSET, "the zip member is damaged, encrypted, or packed by an unknown method");
  *member = (ZipMember){.packed = bytes_slice(archive, unzGetCurrentFileZStreamPos64(zip), info.compressed_size),
                        .size = info.uncompressed_size,
                        .is_deflated = info.compression_method == Z_DEFLATED,
                        .has_crc = true,
                        .crc = (uint32_t)info.crc};
  if (!names) return true;
  char *name = ARENA_NEW(names, char, info.size_filename + 1);
  unzGetCurrentFileInfo64(zip, NULL, name, info.size_filename, NULL, 0, NULL, 0);
  member->name = bytes_of_text(name);
  return true;
}

static bool unpack_current(const char *path, Bytes archive, unzFile zip, Buffer *contents, Error *error) {
  ZipMember member;
  if (!read_current(path, archive, zip, NULL, &member, error)) return false;
  size_t start = unzGetCurrentFileZStreamPos64(zip);
  if (member.size > ZIP_MEMBER_LIMIT)
    return error_at(error, path, start, "the zip member unpacks to %llu bytes, past the limit of %u MiB",
                    (unsigned long long)member.size, ZIP_MEMBER_LIMIT >> 20);
  return zip_expand(&member, contents) ||
         error_at(error, path, start, "the zip member is damaged: it does not unpack to its stated size and checksum");
}

static bool refuse_directory(const char *path, Bytes archive, Error *error) {
  return error_at(error, path, archive.size, "the zip archive is truncated or damaged: its directory is not whole");
}

static unzFile open_archive(const char *path, Stream *stream, Error *error) {
  zlib_filefunc64_def functions = functions_of(stream);
  unzFile zip = unzOpen2_64(path, &functions);
  if (zip && !stream->ran_out) return zip;
  unzClose(zip);
  refuse_directory(path, stream->input, error);
  return NULL;
}

bool zip_list(const char *path, Bytes archive, uint32_t most, Arena *names, ZipMembers *members, Error *error) {
  Stream stream = {.input = archive};
  unzFile zip = open_archive(path, &stream, error);
  if (!zip) return false;
  int status = unzGoToFirstFile(zip);
  ZipMember member;
  for (; status == UNZ_OK && members->count < most && read_current(path, archive, zip, names, &member, error);
       status = unzGoToNextFile(zip))
    if (member.size || !bytes_are(bytes_from(member.name, member.name.size - 1), "/")) VECTOR_PUSH(*members, member);
  unzClose(zip);
  return status == UNZ_OK || status == UNZ_END_OF_LIST_OF_FILE ? !error_failed(error)
                                                               : refuse_directory(path, archive, error);
}

bool zip_unpack(const char *path, Bytes archive, const char *name, Buffer *member, Error *error) {
  Stream stream = {.input = archive};
  unzFile zip = open_archive(path, &stream, error);
  if (!zip) return false;
  unz_global_info64 all = {0};
  unzGetGlobalInfo64(zip, &all);
  bool is_named = unzLocateFile(zip, name, 1) == UNZ_OK;
  bool unpacked = is_named || (all.number_entry == 1 && unzGoToFirstFile(zip) == UNZ_OK)
                      ? unpack_current(path, archive, zip, member, error)
                      : error_at(error, path, NO_OFFSET, "the zip archive has no member named %s", name);
  unzClose(zip);
  return unpacked;
}

bool zip_pack(const char *name, Bytes member, Buffer *archive, Error *error) {
  struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);
  size_t room = libdeflate_deflate_compress_bound(compressor, member.size);
  uint8_t *packed = memory_resize(NULL, room, 1);
  size_t size = compressor ? libdeflate_deflate_compress(compressor, member.data, member.size, packed, room) : 0;
  libdeflate_free_compressor(compressor);

  Stream stream = {.output = archive};
  zlib_filefunc64_def functions = functions_of(&stream);
  zipFile zip = zipOpen2_64(name, APPEND_STATUS_CREATE, NULL, &functions);
  zip_fileinfo info = {.tmz_date = {.tm_mday = 1, .tm_year = ZIP_EPOCH}};
  bool written = size && zip &&
                 zipOpenNewFileInZip4(zip, name, &info, NULL, 0, NULL, 0, NULL, Z_DEFLATED, DEFLATE_LEVEL, true, 0, 0,
                                      0, NULL, 0, 0, ZIP_UTF8_NAME) == ZIP_OK &&
                 zipWriteInFileInZip(zip, packed, (unsigned)size) == ZIP_OK &&
                 zipCloseFileInZipRaw(zip, member.size, libdeflate_crc32(0, member.data, member.size)) == ZIP_OK;
  written = zipClose(zip, NULL) == ZIP_OK && written;
  free(packed);
  return written || error_at(error, name, NO_OFFSET, "the zip archive could not be made");
}
