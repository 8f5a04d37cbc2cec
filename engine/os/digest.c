#include "os/digest.h"

#include "os/file.h"

#include <inttypes.h>
#include <stdio.h>
#define XXH_STATIC_LINKING_ONLY // for a state on the stack
#include <xxhash.h>

enum { PIECE_SIZE = 64 << 10 };

static Digest make_digest(size_t size, mode_t mode, XXH128_hash_t hash) {
  Digest digest = {.size = size, .mode = mode & PERMISSION_BITS};
  snprintf(digest.hash, sizeof digest.hash, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
  return digest;
}

Digest digest_of_bytes(Bytes contents, mode_t mode) {
  return make_digest(contents.size, mode, XXH3_128bits(contents.data, contents.size));
}

bool digest_of_file(const char *path, Digest *digest, Error *error) {
  struct stat status;
  int file = file_open_regular(path, &status, error);
  if (file < 0) return false;
  XXH3_state_t state = {0};
  XXH3_128bits_reset(&state);
  uint8_t piece[PIECE_SIZE];
  size_t total = 0;
  int64_t size;
  while ((size = system_read_at(file, piece, sizeof piece, total)) > 0) {
    XXH3_128bits_update(&state, piece, (size_t)size);
    total += (size_t)size;
  }
  if (size < 0) file_refused(error, path, "read");
  file_close(file);
  *digest = make_digest(total, status.st_mode, XXH3_128bits_digest(&state));
  return size == 0;
}

bool digest_matches_file(const Digest *digest, const char *path) {
  struct stat status;
  if (system_is_link(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
  if ((size_t)status.st_size != digest->size || (status.st_mode & PERMISSION_BITS) != digest->mode) return false;
  Digest present;
  Error ignored = {0};
  bool matches = digest_of_file(path, &present, &ignored) && strcmp(present.hash, digest->hash) == 0;
  error_clear(&ignored);
  return matches;
}
