// The hashes that .NET's formats prescribe.
#pragma once

#include "base/bytes.h"

#include <md5.h>
#include <sha1.h>
#include <sha2.h>

static inline void hash_md5(Bytes bytes, uint8_t digest[MD5_DIGEST_LENGTH]) {
  MD5_CTX state;
  MD5Init(&state);
  MD5Update(&state, bytes.data, bytes.size);
  MD5Final(digest, &state);
}

static inline void hash_sha1(Bytes bytes, uint8_t digest[SHA1_DIGEST_LENGTH]) {
  SHA1_CTX state;
  SHA1Init(&state);
  SHA1Update(&state, bytes.data, bytes.size);
  SHA1Final(digest, &state);
}

static inline void hash_sha256(Bytes bytes, uint8_t digest[SHA256_DIGEST_LENGTH]) {
  SHA2_CTX state;
  SHA256Init(&state);
  SHA256Update(&state, bytes.data, bytes.size);
  SHA256Final(digest, &state);
}
