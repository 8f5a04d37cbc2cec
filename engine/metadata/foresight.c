#include "metadata/foresight.h"

#include "metadata/resolve.h"

// Few enough that the worker soon notices a run.
enum { REFERENCES_PER_STEP = 16 };

// A place among the rows of one table, module after module.
typedef struct {
  uint32_t module, row;
} Place;

typedef struct Foresight {
  atomic_bool is_stopped;
  atomic_uint count;
  Place next_assembly, next_member; // the worker's own
  Module *modules[];
} Foresight;

// Gives the next row and moves past it, or gives an unknown item.
static Item take_row(Foresight *foresight, Place *place, Table table) {
  for (; place->module < foresight->count; *place = (Place){place->module + 1, 0}) {
    Module *module = foresight->modules[place->module];
    if (place->row < module->row_counts[table]) return (Item){module, token_make(table, ++place->row)};
  }
  return (Item){0};
}

// Files come first: a pass that opens one keeps the other workers waiting.
static bool look_ahead(void *context) {
  Foresight *foresight = context;
  if (foresight->is_stopped) return false;
  Item assembly = take_row(foresight, &foresight->next_assembly, TABLE_ASSEMBLYREF);
  if (assembly.module) {
    resolve_scope(assembly.module, assembly.token);
    return true;
  }
  for (uint32_t i = 0; i < REFERENCES_PER_STEP; i++) {
    Item member = take_row(foresight, &foresight->next_member, TABLE_MEMBERREF);
    if (!member.module) return false;
    resolve_member(member.module, member.token);
    signature_shape(member.module, member.token);
  }
  return true;
}

void foresight_add(Module *module) {
  Program *program = module->program;
  if (!program->foresight)
    program->foresight = memory_zeroed(1, sizeof(Foresight) + program->files.count * sizeof(Module *));
  Foresight *foresight = program->foresight;
  if (program->files.items[module->index]->is_foreseen) return;
  program->files.items[module->index]->is_foreseen = true;
  foresight->modules[foresight->count] = module;
  foresight->count++;
  pool_give_chore(program->pool, look_ahead, foresight);
}

void foresight_stop(Program *program) {
  if (program->foresight) program->foresight->is_stopped = true;
}
