#include "il/census.h"

#include "il/flowgraph.h"

enum { METHODS_PER_SHARE = 512 };

typedef struct {
  Module *module;
  uint32_t module_index, first_row;
  IlCensus counts;
  Error error;
} Share;

static void count_share(void *context, uint32_t index, Worker *worker) {
  Share *share = (Share *)context + index;
  Module *module = share->module;
  IlCensus counts = {0};
  for (uint32_t row = share->first_row; row < share->first_row + METHODS_PER_SHARE; row++) {
    if (!il_has_body(module, row)) continue;
    ArenaMark mark = arena_mark(&worker->scratch);
    IlFlowgraph graph;
    Item method = {module, token_make(TABLE_METHOD, row)};
    counts.bodies++;
    if (il_flowgraph_read(method, &worker->scratch, &graph, &share->error)) {
      counts.il_bytes += graph.body.code.size;
      counts.instructions += graph.instruction_count;
      counts.regions += graph.body.region_count;
      counts.blocks += graph.block_count;
    } else if (il_body_decodes(method, &worker->scratch)) {
      counts.invalid_bodies++;
      error_clear(&share->error);
    } else {
      return;
    }
    arena_release(&worker->scratch, mark);
  }
  share->counts = counts;
}

bool il_census(Pool *pool, Module *const *modules, uint32_t count, IlCensus *censuses, Error *error) {
  VECTOR(Share) shares = {0};
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t *rows = modules[i]->row_counts;
    censuses[i] = (IlCensus){.types = rows[TABLE_TYPEDEF], .methods = rows[TABLE_METHOD]};
    for (uint32_t row = 1; row <= rows[TABLE_METHOD]; row += METHODS_PER_SHARE)
      VECTOR_PUSH(shares, (Share){.module = modules[i], .module_index = i, .first_row = row});
  }
  pool_run(pool, shares.count, 1, count_share, shares.items);
  FOR_EACH (share, shares) {
    IlCensus *total = &censuses[share->module_index];
    total->bodies += share->counts.bodies;
    total->invalid_bodies += share->counts.invalid_bodies;
    total->il_bytes += share->counts.il_bytes;
    total->instructions += share->counts.instructions;
    total->regions += share->counts.regions;
    total->blocks += share->counts.blocks;
    error_move(error, &share->error);
  }
  VECTOR_FREE(shares);
  return !error_failed(error);
}
