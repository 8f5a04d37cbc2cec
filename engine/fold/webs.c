#include "fold/webs.h"

typedef struct {
  Webs *webs;
  Arena *arena;
  uint32_t **entries; // by block: the stack that first arrived
  uint32_t *entry_depths;
  uint32_t *waiting, waiting_count;
  uint32_t *stack, depth;
} Tracer;

void draft_successors(const Draft *draft, uint32_t block, void (*visit)(void *context, uint32_t block), void *context) {
  const Step *last = draft_last_step(draft, block);
  if (last && opcode_has_target(last->op.opcode)) visit(context, (uint32_t)last->op.operand);
  for (uint32_t i = 0; last && last->op.opcode == OP_SWITCH && i < last->op.operand; i++)
    visit(context, last->op.targets[i]);
  if (!last || opcode_falls_through(last->op.opcode)) visit(context, draft_next_kept(draft, block));
}

static void arrive(void *context, uint32_t block) {
  Tracer *tracer = context;
  Webs *webs = tracer->webs;
  if (block == webs->draft->graph->block_count) return;
  if (webs->is_reached[block]) {
    for (uint32_t i = 0; i < tracer->depth && i < tracer->entry_depths[block]; i++)
      web_root(webs, tracer->stack[i])->parent = web_root(webs, tracer->entries[block][i])->parent;
    return;
  }
  webs->is_reached[block] = true;
  tracer->entries[block] = ARENA_UNSET(tracer->arena, uint32_t, tracer->depth);
  memcpy(tracer->entries[block], tracer->stack, tracer->depth * sizeof *tracer->stack);
  tracer->entry_depths[block] = tracer->depth;
  tracer->waiting[tracer->waiting_count++] = block;
}

static void run_block(Tracer *tracer, uint32_t block, uint32_t unknown) {
  Webs *webs = tracer->webs;
  const Draft *draft = webs->draft;
  tracer->depth = tracer->entry_depths[block];
  memcpy(tracer->stack, tracer->entries[block], tracer->depth * sizeof *tracer->stack);
  for (uint32_t index = draft->blocks[block].first; index < draft->blocks[block].end; index++) {
    const Step *step = &draft->steps[index];
    if (step->is_deleted) continue;
    for (uint32_t i = step->pops; i--;)
      webs->inputs[webs->first_input[index] + i] = tracer->depth ? tracer->stack[--tracer->depth] : unknown;
    for (uint32_t i = 0; i < step->pushes; i++) tracer->stack[tracer->depth++] = 2 * index + i;
    if (step->op.opcode == OP_LEAVE) tracer->depth = 0;
  }
  draft_successors(draft, block, arrive, tracer);
}

static void count_uses(const Webs *webs) {
  const Draft *draft = webs->draft;
  FOR_EACH_LIVE_STEP(index, draft) {
    const Step *step = &draft->steps[index];
    for (uint32_t i = 0; i < step->pushes; i++) {
      Web *web = web_made(webs, index, i);
      if (!web->maker_count++) web->first_maker = index;
    }
    for (uint32_t i = 0; i < step->pops; i++) {
      Web *web = web_taken(webs, index, i);
      web->taker_count++;
      web->last_taker = index;
      web->is_used |= step->op.opcode != OP_POP;
      web->is_discarded |= step->discards;
    }
  }
}

Webs webs_trace(const Draft *draft, Arena *arena) {
  const IlFlowgraph *graph = draft->graph;
  uint32_t unknown = 2 * draft->step_count, input_count = 0;
  Webs webs = {.draft = draft,
               .webs = ARENA_UNSET(arena, Web, unknown + 1),
               .first_input = ARENA_UNSET(arena, uint32_t, draft->step_count),
               .is_reached = ARENA_NEW(arena, bool, graph->block_count)};
  for (uint32_t i = 0; i <= unknown; i++) webs.webs[i] = (Web){.parent = i, .first_maker = NO_STEP};
  for (uint32_t i = 0; i < draft->step_count; input_count += draft->steps[i++].pops) webs.first_input[i] = input_count;
  webs.inputs = ARENA_UNSET(arena, uint32_t, input_count);
  for (uint32_t i = 0; i < input_count; i++) webs.inputs[i] = unknown;
  Tracer tracer = {&webs,
                   arena,
                   ARENA_NEW(arena, uint32_t *, graph->block_count),
                   ARENA_NEW(arena, uint32_t, graph->block_count),
                   .waiting = ARENA_UNSET(arena, uint32_t, graph->block_count),
                   .stack = ARENA_UNSET(arena, uint32_t, unknown + 1)};
  arrive(&tracer, 0);
  tracer.stack[0] = unknown;
  for (const IlRegion *region = graph->body.regions; region < graph->body.regions + graph->body.region_count;
       region++) {
    if (!draft_keeps_region(draft, region)) continue;
    tracer.depth = 0;
    arrive(&tracer, graph->block_starting[region->try_start]);
    tracer.depth = region->kind < REGION_FINALLY;
    arrive(&tracer, graph->block_starting[region->handler_start]);
    if (region->kind == REGION_FILTER) arrive(&tracer, graph->block_starting[region->filter_start]);
  }
  while (tracer.waiting_count) run_block(&tracer, tracer.waiting[--tracer.waiting_count], unknown);
  count_uses(&webs);
  // No step makes an exception, so none can be taken back to be rid of it.
  Web *exceptions = web_root(&webs, unknown);
  exceptions->is_used = true;
  exceptions->maker_count += 2;
  return webs;
}
