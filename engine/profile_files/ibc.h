// IBC data, as a bare file or as the Win32 resource IBC/PROFILE_DATA/0 of the module whose tokens it uses.
#pragma once

#include "emit/emit.h"
#include "profile/profile.h"

// Whether a file starts as IBC data does.
bool ibc_is(Bytes file);
// The module's resource; null when it has none.
bool ibc_find(const Module *module, Bytes *data, Error *error);
// Adds to the profile. `module` is the one that holds the data; without it, methods are known by their rows alone.
// `path` and `offset` say where the data lies, for messages.
bool ibc_read(Profile *profile, const char *path, size_t offset, Bytes data, Module *module, Error *error);
// Appends plain data of version 3.0, which alone holds both masks and the partial flag. With a null module it holds
// only the methods whose tokens are known. Notes in the profile what is lost. With a layout of the module, the
// tokens are its new ones.
bool ibc_write(Profile *profile, const char *path, Module *module, const Layout *layout, Buffer *data, Error *error);
// For data from ibc_write whose masks say nothing. It stays plain if a method's counts lack that of its first block.
void ibc_minify(Buffer *data);
// Makes the data the module's resource, or removes that for null data. Its tokens must be those of the new file.
void ibc_embed(ModulePlan *plan, Bytes data);
// Carries a module's resource through its rewriting, as profile_carry does. The plan may be null.
ResourceReviser ibc_reviser(const Plan *plan);
