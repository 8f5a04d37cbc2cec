// The IL of a MIBC assembly as records that still hold the file's tokens, so that it can be read while another thread
// names what the tokens stand for. Private to this folder. Start it as {module, arena, error}.
#pragma once

#include "metadata/module.h"
#include "profile/profile.h"

// An instruction, for messages.
typedef struct {
  Token method;
  uint32_t offset;
} MibcPlace;

typedef struct {
  Token token, name; // the name is a string, or 0
  uint32_t mvid[GUID_SIZE / sizeof(uint32_t)];
} MibcOrigin;

typedef struct {
  MibcPlace place;
  ProfileEntry *entry;      // with a token for its method and for each callee
  const MibcOrigin *origin; // or null
} MibcRecord;

// The values of a histogram, which several probes may share. One that is positive has a token in its low half.
typedef struct {
  MibcPlace place;
  int64_t *values;
  uint32_t count;
  bool are_methods;
} MibcHandles;

typedef struct {
  MibcPlace place;
  Token key, value;
} MibcSetting;

typedef struct {
  Module *module;
  Arena *arena; // of the entries and their values
  Error *error;
  VECTOR(MibcSetting) settings;
  VECTOR(MibcRecord) records;
  VECTOR(MibcHandles) histograms;
} MibcRecords;

#define MIBC_NO_STRING "a well-formed string was expected"
#define MIBC_NO_METHOD "a well-formed reference to a method was expected"

// `config` may be 0.
bool mibc_records_read(MibcRecords *read, Token config, Token dictionary);
// Also frees the callees and probes of each entry that a record still points to.
void mibc_records_free(MibcRecords *read);
