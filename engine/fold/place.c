// Lays a draft's blocks out as a body, with its regions, locals and the map from old offsets to new.
//
// Blocks keep their order, with one exception. By ECMA-335 III.1.7.5 a block that starts with values on the stack must
// be reached from above. One that has lost all such edges moves down, to just after a block that leads to it.
#include "fold/draft.h"

#define UNPLACED UINT32_MAX

typedef struct {
  const Draft *draft;
  IlOp *ops;
  uint32_t op_count;
  uint32_t *labels;     // by block: its first op
  uint32_t *boundaries; // by block: the op before which it stood, moved or not
  uint32_t *step_ops;   // by step: its first op
  uint32_t *following;  // by block: the next one that is kept
  bool *is_entered, *is_waiting;
  uint32_t *ready, ready_count;
  uint32_t falls_into; // the block that the last op runs on to, or UNPLACED
} Placer;

static void note_edge(Placer *placer, uint32_t block) {
  placer->is_entered[block] = true;
  if (placer->is_waiting[block]) placer->ready[placer->ready_count++] = block;
  placer->is_waiting[block] = false;
}

static void end_fall(Placer *placer, uint32_t next) {
  if (placer->falls_into != UNPLACED && placer->falls_into != next)
    placer->ops[placer->op_count++] = (IlOp){.opcode = OP_BR, .operand = placer->falls_into};
  placer->falls_into = UNPLACED;
}

static void place_block(Placer *placer, uint32_t block) {
  const Draft *draft = placer->draft;
  end_fall(placer, block);
  placer->labels[block] = placer->op_count;
  for (uint32_t i = draft->blocks[block].first; i < draft->blocks[block].end; i++) {
    const Step *step = &draft->steps[i];
    placer->step_ops[i] = placer->op_count;
    if (step->is_deleted) continue;
    for (int64_t copies = step->op.opcode == OP_POP ? step->op.operand : 1; copies; copies--)
      placer->ops[placer->op_count++] = step->op;
    if (step->drops_result) placer->ops[placer->op_count++] = (IlOp){.opcode = OP_POP};
    if (opcode_has_target(step->op.opcode)) note_edge(placer, (uint32_t)step->op.operand);
    for (uint32_t entry = 0; step->op.opcode == OP_SWITCH && entry < step->op.operand; entry++)
      note_edge(placer, step->op.targets[entry]);
  }
  const Step *last = draft_last_step(draft, block);
  if (!last || opcode_falls_through(last->op.opcode)) note_edge(placer, placer->falls_into = placer->following[block]);
}

static void place_blocks(Placer *placer) {
  const Draft *draft = placer->draft;
  uint32_t count = draft->graph->block_count;
  for (uint32_t block = count, next = count; block--; next = draft->blocks[block].is_kept ? block : next)
    placer->following[block] = next;
  for (uint32_t block = 0; block < count; block++) {
    const DraftBlock *state = &draft->blocks[block];
    placer->is_waiting[block] =
        state->is_kept && draft->facts->flow->depths[block] && !state->opens_region && !placer->is_entered[block];
    if (state->is_kept && !placer->is_waiting[block]) end_fall(placer, block);
    placer->boundaries[block] = placer->op_count;
    if (state->is_kept && !placer->is_waiting[block]) place_block(placer, block);
    if (!placer->ready_count) continue;
    while (placer->ready_count) place_block(placer, placer->ready[--placer->ready_count]);
    end_fall(placer, placer->following[block]);
  }
  placer->boundaries[count] = placer->op_count;
}

static bool names_local(Opcode opcode) { return opcode >= OP_LDLOC && opcode <= OP_STLOC; }

static void renumber_locals(const Placer *placer, IlBody *body) {
  const Draft *draft = placer->draft;
  uint32_t *slots = ARENA_NEW(draft->arena, uint32_t, draft->local_count), count = 0;
  for (const IlOp *op = placer->ops; op < placer->ops + placer->op_count; op++)
    if (names_local(op->opcode)) slots[op->operand] = true;
  for (uint32_t slot = 0; slot < draft->local_count; slot++) slots[slot] = slots[slot] ? count++ : IL_GONE;
  for (IlOp *op = placer->ops; op < placer->ops + placer->op_count; op++)
    if (names_local(op->opcode)) op->operand = slots[op->operand];
  Buffer signature = {0};
  buffer_u8(&signature, SIGNATURE_LOCALS);
  buffer_compressed(&signature, count);
  for (uint32_t slot = 0; slot < draft->local_count; slot++)
    if (slots[slot] != IL_GONE) buffer_append(&signature, draft->local_types[slot]);
  body->locals = count ? arena_copy(draft->arena, buffer_view(&signature)) : (Bytes){0};
  body->slots = slots;
  body->slot_count = draft->local_count;
  buffer_free(&signature);
}

static void aim_branches(const Placer *placer) {
  for (IlOp *op = placer->ops; op < placer->ops + placer->op_count; op++) {
    if (opcode_has_target(op->opcode)) op->operand = placer->labels[op->operand];
    if (op->opcode != OP_SWITCH) continue;
    uint32_t *targets = ARENA_UNSET(placer->draft->arena, uint32_t, op->operand);
    for (uint32_t entry = 0; entry < op->operand; entry++) targets[entry] = placer->labels[op->targets[entry]];
    op->targets = targets;
  }
}

static void move_regions(const Placer *placer, const uint32_t *offsets, IlBody *body) {
  const IlFlowgraph *graph = placer->draft->graph;
  IlRegion *regions = ARENA_UNSET(placer->draft->arena, IlRegion, graph->body.region_count);
  body->regions = regions;
  for (uint32_t i = 0; i < graph->body.region_count; i++) {
    if (!draft_keeps_region(placer->draft, &graph->body.regions[i])) continue;
    IlRegion *region = &regions[body->region_count++];
    *region = graph->body.regions[i];
    uint32_t *bounds[] = {&region->try_start, &region->try_end, &region->handler_start, &region->handler_end,
                          &region->filter_start};
    for (size_t bound = 0; bound < COUNT_OF(bounds) - (region->kind != REGION_FILTER); bound++)
      *bounds[bound] = offsets[placer->boundaries[graph->block_starting[*bounds[bound]]]];
  }
}

static void map_offsets(const Placer *placer, const uint32_t *offsets, IlBody *body) {
  const Draft *draft = placer->draft;
  const IlFlowgraph *graph = draft->graph;
  IlOffset *map = ARENA_UNSET(draft->arena, IlOffset, graph->instruction_count + 1);
  for (uint32_t block = 0; block < graph->block_count; block++) {
    const DraftBlock *state = &draft->blocks[block];
    uint32_t boundary = offsets[placer->boundaries[block]];
    for (uint32_t i = graph->blocks[block].first; i < graph->blocks[block].end; i++)
      map[i] = (IlOffset){graph->instructions[i].offset, IL_GONE, boundary};
    for (uint32_t i = state->end; !state->is_stub && i-- > state->first;) {
      IlOffset *entry = &map[draft->steps[i].origin];
      entry->new_offset = offsets[placer->step_ops[i]];
      if (placer->labels[block] == placer->boundaries[block]) entry->boundary = entry->new_offset;
    }
  }
  map[0].boundary = 0; // a prologue belongs to the outermost scope
  map[graph->instruction_count] = (IlOffset){(uint32_t)graph->body.code.size, IL_GONE, (uint32_t)body->code.size};
  body->offsets = map;
  body->offset_count = graph->instruction_count + 1;
}

IlBody draft_encode(const Draft *draft, const IlOp *prologue, uint32_t prologue_count) {
  Arena *arena = draft->arena;
  uint32_t blocks = draft->graph->block_count + 1;
  size_t capacity = prologue_count + 2 * (size_t)blocks;
  for (uint32_t i = 0; i < draft->step_count; i++)
    capacity += 1 + (draft->steps[i].op.opcode == OP_POP ? draft->steps[i].pops : draft->steps[i].drops_result);
  Placer placer = {.draft = draft,
                   .ops = ARENA_UNSET(arena, IlOp, capacity),
                   .labels = ARENA_NEW(arena, uint32_t, blocks),
                   .boundaries = ARENA_NEW(arena, uint32_t, blocks),
                   .step_ops = ARENA_NEW(arena, uint32_t, draft->step_count),
                   .following = ARENA_NEW(arena, uint32_t, blocks),
                   .is_entered = ARENA_NEW(arena, bool, blocks),
                   .is_waiting = ARENA_NEW(arena, bool, blocks),
                   .ready = ARENA_NEW(arena, uint32_t, blocks),
                   .falls_into = UNPLACED};
  for (; placer.op_count < prologue_count; placer.op_count++) placer.ops[placer.op_count] = prologue[placer.op_count];
  place_blocks(&placer);
  const IlBody *old = &draft->graph->body;
  IlBody body = {.max_stack = old->max_stack ? old->max_stack : 1, .init_locals = old->init_locals};
  renumber_locals(&placer, &body);
  aim_branches(&placer);
  uint32_t *offsets = ARENA_UNSET(arena, uint32_t, placer.op_count + 1);
  body.code = il_encode(placer.ops, placer.op_count, offsets, arena);
  move_regions(&placer, offsets, &body);
  map_offsets(&placer, offsets, &body);
  return body;
}
