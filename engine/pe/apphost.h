// The native launcher that the SDK puts beside an application, and to which a single-file application's files are
// added.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

// A PE, ELF or Mach-O file.
bool executable_is(Bytes file);
// Where the directory of a single-file application is; 0 in any other file.
uint64_t apphost_bundle_offset(Bytes file);
// If the file is a launcher, sets an error that says which file to give in its place.
void apphost_explain(const char *path, Bytes file, Error *error);
