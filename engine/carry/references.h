// Where machine code names an address outside itself, and the changing of such an address. The caller owns the list.
#pragma once

#include "base/bytes.h"
#include "base/vector.h"

typedef struct {
  uint32_t offset; // in the code: of an x64 displacement, of an arm64 `adrp`, or of an absolute address
  uint32_t target;
  uint8_t width;  // the most bytes that the instruction reads there; 0 when it only takes the address
  uint8_t to_end; // on x64: from the displacement to the end of its instruction, from which it counts
  bool is_cell;   // set by the caller, which has then put the cell's number in `target`
} Reference;

typedef VECTOR(Reference) References;

typedef struct {
  uint32_t first, end;
} Span;

enum { LOOKAHEAD = 32 };

typedef struct {
  Bytes bytes; // LOOKAHEAD more must be readable
  uint32_t rva;
  uint32_t extent; // on arm64: its size with the constants behind it
  Span data;       // on arm64: the offsets of constants that lie within `bytes`

  Span references;
  bool is_read; // false for an unknown instruction, or a branch that leaves the code
} MachineCode;

// Each appends to the list. On x64 it is quicker for many bodies at once.
void x64_find_references(MachineCode *codes, uint32_t count, References *references);
void arm64_find_references(MachineCode *codes, uint32_t count, References *references);
bool arm64_is_page_address(uint32_t instruction);
// `at` is the `adrp`, which is to be loaded at `rva`. The target of a reference with a width must be a multiple of it.
void arm64_set_target(uint8_t *at, uint32_t rva, uint32_t target);
