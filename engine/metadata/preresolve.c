// Without this, a large trim takes 4 to 7% longer on two cores.
#include "metadata/preresolve.h"

#include "metadata/resolve.h"

// Few enough that the worker soon notices a run.
enum { REFERENCES_PER_STEP = 16 };

// A place among the rows of one table, module after module.
typedef struct {
  uint32_t module, row;
} Place;

typedef struct Preresolver {
  atomic_bool is_stopped;
  atomic_uint count;
  Place next_assembly, next_member; // the worker's own
  Module *modules[];
} Preresolver;

// Gives the next row and moves past it, or gives an unknown item.
static Item take_row(Preresolver *preresolver, Place *place, Table table) {
  for (; place->module < preresolver->count; *place = (Place){place->module + 1, 0}) {
    Module *module = preresolver->modules[place->module];
    if (place->row < module->row_counts[table]) return (Item){module, token_make(table, ++place->row)};
  }
  return (Item){0};
}

// Files come first: a pass that opens one keeps the other workers waiting.
static bool resolve_some(void *context) {
  Preresolver *preresolver = context;
  if (preresolver->is_stopped) return false;
  Item assembly = take_row(preresolver, &preresolver->next_assembly, TABLE_ASSEMBLYREF);
  if (assembly.module) {
    resolve_scope(assembly.module, assembly.token);
    return true;
  }
  for (uint32_t i = 0; i < REFERENCES_PER_STEP; i++) {
    Item member = take_row(preresolver, &preresolver->next_member, TABLE_MEMBERREF);
    if (!member.module) return false;
    resolve_member(member.module, member.token);
    signature_shape(member.module, member.token);
  }
  return true;
}

void preresolve_add(Module *module) {
  Program *program = module->program;
  if (!program->preresolver)
    program->preresolver = memory_zeroed(1, sizeof(Preresolver) + program->files.count * sizeof(Module *));
  Preresolver *preresolver = program->preresolver;
  if (program->files.items[module->index]->is_preresolved) return;
  program->files.items[module->index]->is_preresolved = true;
  preresolver->modules[preresolver->count] = module;
  preresolver->count++;
  pool_set_idle_task(program->pool, resolve_some, preresolver);
}

void preresolve_stop(Program *program) {
  if (program->preresolver) program->preresolver->is_stopped = true;
}
