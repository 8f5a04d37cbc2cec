#include "trim/lookahead.h"

#include "base/prefetch.h"

// How many items ahead each step runs. The quicker an item, the further.
enum { BODY_AHEAD = 2, METHOD_AHEAD = 3 };
enum { TASK_BLOB_AHEAD = 3, TASK_AHEAD = 6, CLAIM_BLOB_AHEAD = 6, CLAIM_AHEAD = 12 };

// A pass lists only items that are known, by their keys or as claims.
static Item listed_item(const Program *program, Claim listed) {
  return (Item){program->files.items[(claim_key(listed) >> 32) - 1]->module, (Token)listed};
}

static void fetch_state(const Folder *folder, Item method) {
  prefetch(&folder->modules[method.module->index].methods[token_row(method.token)]);
}

void lookahead_analysis(const Folder *folder, const uint64_t *keys, size_t count) {
  const Program *program = folder->plan->program;
  if (count > METHOD_AHEAD) {
    Item method = listed_item(program, keys[METHOD_AHEAD]);
    module_prefetch_row(method.module, method.token);
    prefetch(&method.module->call_shapes[TABLE_METHOD][token_row(method.token)]);
  }
  if (count > BODY_AHEAD) {
    Item method = listed_item(program, keys[BODY_AHEAD]);
    il_body_prefetch(method.module, method.token);
  }
}

static void fetch_row(const Marker *marker, Item item) {
  const Module *module = item.module;
  uint32_t table = token_table(item.token), row = token_row(item.token);
  prefetch(&marker->modules[module->index].bits[table][row]);
  module_prefetch_row(module, item.token);
  if (module->owners[table]) prefetch(&module->owners[table][row]);
}

static void fetch_for_claim(const Marker *marker, Claim next) {
  Item item = listed_item(marker->program, next);
  const uint32_t *waiting = marker->modules[item.module->index].waiting[token_table(item.token)];
  fetch_row(marker, item);
  if (waiting) prefetch(&waiting[token_row(item.token)]);
  if (token_table(item.token) != TABLE_METHOD) return;
  if (claim_bits(next) & KEPT) prefetch(&item.module->associations[token_row(item.token)]);
  if (claim_bits(next) & BODY && marker->folder->modules[item.module->index].methods) fetch_state(marker->folder, item);
}

static void fetch_behind_claim(const Marker *marker, Claim next) {
  Item item = listed_item(marker->program, next);
  const ModuleMarks *marks = &marker->modules[item.module->index];
  const uint32_t *waiting = marks->waiting[token_table(item.token)];
  if (waiting && waiting[token_row(item.token)]) prefetch(&marker->rules.items[waiting[token_row(item.token)] - 1]);
  if (!(claim_bits(next) & KEPT)) return;
  uint32_t blob = module_prefetch_blob(item.module, item.token);
  prefetch(&marks->marked_signatures[blob / 64]);
  if (marked_bits(marker, item) & HAS_ATTRIBUTES) module_prefetch_rows_of(item.module, ATTRIBUTE_PARENT, item.token);
  if (token_table(item.token) != TABLE_METHOD) return;
  uint32_t parameter = module_cell(item.module, METHOD_PARAMS, item.token);
  prefetch(&marks->bits[TABLE_PARAM][parameter]);
  module_prefetch_row(item.module, token_make(TABLE_PARAM, parameter));
  module_prefetch_rows_of(item.module, ATTRIBUTE_PARENT, token_make(TABLE_PARAM, parameter));
}

void lookahead_uses(const Marker *marker, const Use *uses, size_t count) {
  if (count <= CLAIM_AHEAD) return;
  Item item = claim_item(marker, uses[CLAIM_AHEAD].claimed);
  const _Atomic(uint16_t) *bits = item.module && module_has(item.module, item.token)
                                      ? marker->modules[item.module->index].bits[token_table(item.token)]
                                      : NULL;
  if (bits) prefetch(&bits[token_row(item.token)]);
}

void lookahead_claims(const Marker *marker, const Claim *claims, size_t count) {
  if (count > CLAIM_AHEAD) fetch_for_claim(marker, claims[CLAIM_AHEAD]);
  if (count > CLAIM_BLOB_AHEAD) fetch_behind_claim(marker, claims[CLAIM_BLOB_AHEAD]);
}

void lookahead_tasks(const Marker *marker, const Claim *tasks, size_t count) {
  if (count > TASK_AHEAD) {
    Item item = listed_item(marker->program, tasks[TASK_AHEAD]);
    fetch_row(marker, item);
    reflection_prefetch(marker->reflection, item);
    if (claim_bits(tasks[TASK_AHEAD]) == EXAMINE_BODY) {
      fetch_state(marker->folder, item);
      prefetch(&marker->folder->modules[item.module->index].plan->bodies[token_row(item.token)]);
    }
  }
  if (count > TASK_BLOB_AHEAD) {
    Item item = listed_item(marker->program, tasks[TASK_BLOB_AHEAD]);
    module_prefetch_blob(item.module, item.token);
    if (claim_bits(tasks[TASK_BLOB_AHEAD]) == EXAMINE_BODY) il_body_prefetch(item.module, item.token);
  }
}

void lookahead_operands(const Marker *marker, const IlFlowgraph *sketch) {
  Module *module = sketch->method.module;
  const ModuleMarks *marks = &marker->modules[module->index];
  for (uint32_t i = 0; i < sketch->token_count; i++) {
    Token token = (Token)sketch->instructions[i].operand;
    if (!module_has(module, token)) continue;
    prefetch(&marks->bits[token_table(token)][token_row(token)]);
    reflection_prefetch(marker->reflection, (Item){module, token});
    if (token_table(token) >= TABLE_MEMBERREF) module_prefetch_row(module, token);
  }
}
