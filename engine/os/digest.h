// What tells one file from another: its size, its permission bits, and a hash of its bytes.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <sys/types.h>

enum { DIGEST_DIGITS = 32 };

typedef struct {
  size_t size;
  mode_t mode;
  char hash[DIGEST_DIGITS + 1]; // XXH3's 128 bits, in hexadecimal
} Digest;

Digest digest_of_bytes(Bytes contents, mode_t mode);
// The file may be of any size.
bool digest_of_file(const char *path, Digest *digest, Error *error);
// False for a link, and for a file that is missing or cannot be read.
bool digest_matches_file(const Digest *digest, const char *path);
