// Where machine code names an address outside itself, and the changing of such an address. The caller owns the list.
#pragma once

#include "base/bytes.h"
#include "base/vector.h"

typedef struct {
  uint32_t offset; // in the code: of an x64 displacement, of an arm64 `adrp`, or of an absolute address
  uint32_t target;
  uint8_t width; // the most bytes that the instruction reads there; 0 when it only takes the address
} Reference;

typedef VECTOR(Reference) References;

// Each appends to the list, and is false at an unknown instruction, or at a branch that leaves the code.
bool x64_find_references(Bytes code, uint32_t rva, References *references);
// `size` is that of the code with the constants behind it.
bool arm64_find_references(Bytes code, uint32_t rva, uint32_t size, References *references);
bool arm64_is_page_address(uint32_t instruction);
// `at` is the `adrp`, which is to be loaded at `rva`.
void arm64_set_target(uint8_t *at, uint32_t rva, uint32_t target);
