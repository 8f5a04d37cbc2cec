// Retained sizes: the bytes of a trim's output that would go if one method, type, assembly or package did.
// The result owns its memory until retained_free.
#pragma once

#include "mark/implications.h"

// What a kept assembly takes in the output.
typedef struct {
  Module *module;
  uint64_t bytes;        // with its symbols
  uint64_t native_bytes; // the part of those that is carried code
  uint32_t package;      // from 1, or 0
  bool is_rewritten;
} WrittenAssembly;

// A file that ships as long as any of some rows stays. Each of them is an entry, with the same `file`.
typedef struct {
  uint32_t file; // from 1
  uint64_t bytes;
  Item row;
} DependentFile;

typedef struct {
  VECTOR(WrittenAssembly) assemblies;
  VECTOR(DependentFile) files;
  VECTOR(CauseCondition) conditions;
  uint32_t package_count;
} RetainedInput;

// For a method it is what its body retains, which is what a stub in its place would save.
typedef struct {
  Item item;
  uint64_t bytes;
} RetainedItem;

typedef struct {
  VECTOR(RetainedItem) items; // the largest first
  uint64_t *packages;         // by their numbers
} Retained;

// For a marker that is done, and had `records_implications`.
void retained_measure(Retained *retained, const Marker *marker, const RetainedInput *input);
void retained_free(Retained *retained);
