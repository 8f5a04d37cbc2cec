// A set of assembly files that resolve against each other. Files are listed first, and each is opened when first
// needed, from any thread. The program owns its modules and its worker pool.
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"
#include "metadata/module.h"
#include "os/pool.h"

typedef struct {
  char *path;
  char *key;       // the name that references use; null when none can reach the file
  bool ships;      // it is part of the output, not only resolved against
  Buffer contents; // read in place of the file, unless null; set it before the file is opened
  bool is_preresolved;
  atomic_bool tried;
  Module *module;
  bool is_native; // why there is no module: the file is no assembly, or else `error`
  Error error;
  pthread_mutex_t lock;
} ProgramFile;

typedef struct Program {
  VECTOR(ProgramFile *) files;
  Map by_key;
  Pool *pool;
  Counters *counters;
  _Atomic(Module *) core_library;
  struct Preresolver *preresolver;
  _Atomic(uint64_t) namesakes[8192]; // names.c remembers here whether other assemblies have a type of some name
} Program;

// Zero jobs: one for each core. The counters may be null, and else must outlive the program.
Program *program_new(uint32_t jobs, Counters *counters);
void program_free(Program *program);

// Lists a file, and gives its index. References to `name` (in any letter case) reach the first file listed under it;
// a null name suits satellites and other files that nothing resolves to. List every file before making a plan.
uint32_t program_add(Program *program, const char *path, const char *name, bool ships);
// Null when the file does not open; program->files.items[index] then says why.
Module *program_module(Program *program, uint32_t index);
// The same without opening it.
static inline Module *program_module_if_open(const Program *program, uint32_t index) {
  const ProgramFile *file = program->files.items[index];
  return file->tried ? file->module : NULL;
}
// Opens every shipping file, in parallel.
void program_open_shipping(Program *program);
// UINT32_MAX when no file has the name. Opens nothing.
uint32_t program_find_file(const Program *program, Bytes name);
Module *program_find_module(Program *program, Bytes name);
// Fails if the file of an open module has shrunk.
bool program_is_whole(const Program *program, Error *error);
// The module that defines System.Object, or null.
Module *program_core_library(Program *program);

// An item as one non-zero number, ordered by file and then by token.
static inline uint64_t item_key(Item item) { return (uint64_t)(item.module->index + 1) << 32 | item.token; }

static inline Item program_item(const Program *program, uint64_t key) {
  return key >> 32 ? (Item){program->files.items[(key >> 32) - 1]->module, (Token)key} : (Item){0};
}
