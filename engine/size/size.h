// Attributes every byte of a program's files, on all cores. The results view the program's modules, and own the rest
// of their memory until size_file_free.
#pragma once

#include "size/tree.h"

typedef struct {
  uint32_t file; // its index in the program; set by the caller
  SizeTree tree;
  Error error;   // there is then no tree
  Error problem; // why native code was left unattributed
} SizeFile;

// A file that opens neither as an assembly nor as a composite image gets a root alone.
void size_measure(Program *program, SizeFile *files, uint32_t count, SizeKind depth);
void size_file_free(SizeFile *file);
