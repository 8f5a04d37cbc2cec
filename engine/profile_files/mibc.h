// MIBC: an assembly whose global methods hold records in the shape of IL. crossgen2 skips the keys that it does not
// know, so ours carry what the format has no field for. The 1 in them is the version of that extension.
#pragma once

#include "metadata/module.h"
#include "os/pool.h"
#include "profile/profile.h"

#define MIBC_DICTIONARY "AssemblyDictionary"
#define MIBC_CONFIG "MibcConfig"
#define MIBC_OWN "pgolua.1"

// In the config. A scenario's key ends in its mask as eight hex digits, and its value is its name.
#define MIBC_PARTIAL MIBC_OWN ".Partial"
#define MIBC_RUNS MIBC_OWN ".Runs"
#define MIBC_SCENARIO MIBC_OWN ".Scenario."
// A label is the name of a method of this type, in the assembly MIBC_OWN, whose group no compiler reads.
#define MIBC_LABELS "Labels"

// In a record. Each of ours takes one integer, except where noted.
#define MIBC_KEYS(KEY)                                                                                                 \
  KEY(WEIGHT, "ExclusiveWeight")                                                                                       \
  KEY(CALLS, "WeightedCallData")                                                                                       \
  KEY(PROBES, "InstrumentationDataStart")                                                                              \
  KEY(PROBES_END, "InstrumentationDataEnd")                                                                            \
  KEY(MASK, MIBC_OWN ".Mask")                                                                                          \
  KEY(FLAGS, MIBC_OWN ".Flags")                                                                                        \
  KEY(ORDER, MIBC_OWN ".Order")                                                                                        \
  KEY(IL_SIZE, MIBC_OWN ".ILSize")                                                                                     \
  KEY(UNRESOLVED, MIBC_OWN ".Unresolved")                                                                              \
  KEY(ORIGIN, MIBC_OWN ".Origin") /* the token, then the MVID as four integers */                                      \
  KEY(NAME, MIBC_OWN ".Name")     /* a string: the origin's name, where the reference alone prints differently */

typedef enum {
#define KEY(id, text) MIBC_##id,
  MIBC_KEYS(KEY)
#undef KEY
      MIBC_UNKNOWN_KEY,
} MibcKey;

// The fields that an element of instrumentation data restates.
enum { MIBC_HAS_OFFSET = 1, MIBC_HAS_KIND = 2, MIBC_HAS_COUNT = 4, MIBC_HAS_OTHER = 8, MIBC_HAS_ALL = 15 };

const char *mibc_key_text(MibcKey key);

bool mibc_is(Module *module);
// Adds to the profile. After a failure it holds part of the file.
bool mibc_read(Profile *profile, Module *module, const Pool *pool, Error *error);
// Appends the bare assembly, the same for the same contents in any order. Notes in the profile what is lost.
bool mibc_write(Profile *profile, const char *path, const Pool *pool, Buffer *assembly, Error *error);
