// The blob stream of IBC data that is being written, and the tokens by which its lists name methods.
#pragma once

#include "emit/layout.h"
#include "identity/encode.h"
#include "profile/locate.h"

typedef struct {
  Encoder encoder;
  Identities *ids;
  Locator locator;
  Module *module;       // may be null
  const Layout *layout; // if set, the tokens are those that it gives
  Id mvid;
  Buffer stream;
  Map tokens;          // of external namespaces, types and methods, by Id
  uint32_t counts[16]; // by type of blob
  bool failed;         // the signature in hand names something that the module cannot
} IbcBlobs;

void ibc_blobs_start(IbcBlobs *blobs, Profile *profile, Module *module, Id mvid);
// The module's own row for a method with no type arguments, or 0.
Token ibc_own_token(IbcBlobs *blobs, Id method);
// Adds a blob for a method, or a stub of some `kind`. 0 when the module has no way to name it.
Token ibc_add_method(IbcBlobs *blobs, Id method, uint32_t kind);
// Appends the stream, and frees it.
void ibc_blobs_finish(IbcBlobs *blobs, Buffer *out);
