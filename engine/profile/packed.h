// Instrumentation data in the runtime's packed form (dotnet/runtime, pgo_formatprocessing.h), as traces and ReadyToRun
// images hold it: elements of a field mask, the fields that it names, and values. It views the caller's bytes.
#pragma once

#include "profile/profile.h"

// Start it with a cursor alone. Every field and value is stored as a difference from the one before.
typedef struct {
  Cursor cursor;
  uint32_t il_offset, kind, count, other;
  uint64_t number, type, method;
} PackedElements;

// False after the last, and when the cursor fails. An element's values must be read before the next.
bool packed_next_element(PackedElements *at);
// A number, or the source's own handle for a type or method.
uint64_t packed_next_value(PackedElements *at);
