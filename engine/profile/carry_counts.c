// Moves an entry's counts into a folded body. They all become block counts: the JIT takes edge counts only for the very
// edges that it would have chosen itself, and those change with the graph.
#include "profile/carry.h"

#include "profile/flow.h"

// Each costs a pass over the method. With more, no count is kept.
enum { DETOUR_LIMIT = 256 };

typedef struct {
  const IlFlowgraph *old, *new_graph;
  const IlOffset *offsets; // by old instruction
  Arena *arena;
  bool by_edges;
  uint32_t *origins; // by new offset: the old instruction that stands there, plus one
} Move;

// A deleted instruction has the offset of the next that stays, so of those with one offset the last is there.
static void find_origins(Move *move) {
  size_t size = move->new_graph->body.code.size;
  move->origins = ARENA_NEW(move->arena, uint32_t, size);
  for (uint32_t i = 0; i < move->old->instruction_count; i++)
    if (move->offsets[i].new_offset < size) move->origins[move->offsets[i].new_offset] = i + 1;
}

// OPCODE_COUNT stands for an instruction that is gone.
static Opcode new_opcode(const Move *move, uint32_t instruction) {
  uint32_t offset = move->offsets[instruction].new_offset;
  IlInstruction now;
  bool stays = offset < move->new_graph->body.code.size && move->origins[offset] == instruction + 1 &&
               il_decode(move->new_graph->body.code, offset, &now);
  return stays ? now.opcode : OPCODE_COUNT;
}

static bool is_kept(const Move *move, uint32_t block) {
  return move->offsets[move->old->blocks[block].first].new_offset != IL_GONE;
}

// Whether the new body must have the edge, since its target stays and nothing else leads there.
static bool is_only_way(const Move *move, uint32_t from, uint32_t to) {
  const IlBlock *target = &move->old->blocks[to];
  for (uint32_t i = 0; i < target->predecessor_count; i++)
    if (target->predecessors[i] != from && is_kept(move, target->predecessors[i])) return false;
  return to != 0;
}

// The new offset to which a block whose branch is gone now leads, or IL_GONE if that cannot be told. What is left of
// the branch is pops, and perhaps a jump; but a branch just before may have taken over the jump of an emptied block.
static uint32_t find_landing(const Move *move, const IlBlock *source) {
  const IlFlowgraph *graph = move->new_graph;
  uint32_t offset = move->offsets[source->end - 1].new_offset;
  if (offset >= graph->body.code.size) return IL_GONE;
  bool is_emptied = offset == move->offsets[source->first].new_offset && move->origins[offset] != source->end;
  if (is_emptied && offset && graph->blocks[il_flowgraph_block_at(graph, offset - 1)].successor_count > 1)
    return IL_GONE;
  while (offset < graph->body.code.size && (!move->origins[offset] || move->origins[offset] == source->end)) {
    IlInstruction left = {0};
    offset = il_decode(graph->body.code, offset, &left);
    if (left.opcode == OP_BR) return (uint32_t)left.operand;
  }
  return offset;
}

// No count is no sign of life in a `throw`, which counts of edges leave out, nor in a block that counts of blocks
// leave out: the JIT found that one dead too.
static bool may_have_run(const Move *move, uint32_t block, int64_t count) {
  if (count != COUNT_UNKNOWN) return count != 0;
  return move->by_edges && il_block_last(move->old, block)->opcode != OP_THROW;
}

// Whether the recorded run may have left a block by an edge that folding took away.
static bool took_detour(const Move *move, uint32_t block, FlowCounts flow, uint32_t first_edge) {
  const IlBlock *source = &move->old->blocks[block];
  if (source->successor_count < 2 || !is_kept(move, block)) return false;
  Opcode last = new_opcode(move, source->end - 1);
  bool still_forks = last != OPCODE_COUNT && opcode_infos[last].flow == FLOW_BRANCH;
  uint32_t kept = 0, landing = still_forks ? IL_GONE : find_landing(move, source);
  for (uint32_t i = 0; i < source->successor_count; i++) kept += is_kept(move, source->successors[i]);
  for (uint32_t i = 0; i < source->successor_count; i++) {
    uint32_t target = source->successors[i];
    bool stays = is_kept(move, target) &&
                 (still_forks || kept == 1 || move->offsets[move->old->blocks[target].first].new_offset == landing ||
                  is_only_way(move, block, target));
    int64_t count = flow.counts[first_edge + i];
    if (!stays && (count == COUNT_UNKNOWN ? may_have_run(move, target, flow.counts[target]) : count != 0)) return true;
  }
  return false;
}

// The first block at which all ways from a fork meet again, if they only lead forward and none returns; else 0.
static uint32_t find_meeting(const IlFlowgraph *graph, uint32_t fork) {
  for (uint32_t block = fork, farthest = fork + 1; block < graph->block_count; block++) {
    if (block == farthest) return block;
    const IlBlock *source = &graph->blocks[block];
    if (il_block_last(graph, block)->opcode == OP_RET) break;
    for (uint32_t i = 0; i < source->successor_count; i++) {
      if (source->successors[i] <= fork) return 0;
      if (source->successors[i] > farthest) farthest = source->successors[i];
    }
  }
  return 0;
}

static void doubt_reachable(const IlFlowgraph *graph, uint32_t fork, bool *in_doubt, Arena *arena) {
  ArenaMark mark = arena_mark(arena);
  bool *seen = ARENA_NEW(arena, bool, graph->block_count);
  uint32_t *stack = ARENA_UNSET(arena, uint32_t, graph->block_count + 1), depth = 0;
  for (stack[depth++] = fork; depth;) {
    const IlBlock *source = &graph->blocks[stack[--depth]];
    for (uint32_t i = 0; i < source->successor_count; i++) {
      uint32_t target = source->successors[i];
      if (!seen[target]) stack[depth++] = target;
      seen[target] = in_doubt[target] = true;
    }
  }
  arena_release(arena, mark);
  for (uint32_t i = 0; i < graph->body.region_count; i++) { // no edge leads to a handler
    const IlRegion *region = &graph->body.regions[i];
    uint32_t first =
        graph->block_starting[region->kind == REGION_FILTER ? region->filter_start : region->handler_start];
    for (uint32_t block = first; block < graph->block_starting[region->handler_end]; block++) in_doubt[block] = true;
  }
}

// The runs that took a detour will now go another way, which no one counted.
static bool *find_doubts(const Move *move, FlowCounts flow) {
  const IlFlowgraph *old = move->old;
  const uint32_t *edge_starts = flow_edge_starts(old, move->arena);
  bool *in_doubt = ARENA_NEW(move->arena, bool, old->block_count);
  for (uint32_t block = 0, detours = 0; block < old->block_count; block++) {
    if (!took_detour(move, block, flow, edge_starts[block])) continue;
    if (++detours > DETOUR_LIMIT) return memset(in_doubt, true, old->block_count);
    uint32_t meeting = find_meeting(old, block);
    if (!meeting) doubt_reachable(old, block, in_doubt, move->arena);
    for (uint32_t between = block + 1; between < meeting; between++) in_doubt[between] = true;
  }
  return in_doubt;
}

static void add_block_counts(const Move *move, Profile *profile, ProfileEntry *entry, FlowCounts flow) {
  const bool *in_doubt = find_doubts(move, flow);
  for (uint32_t i = 0; i < move->new_graph->block_count; i++) {
    uint32_t offset = move->new_graph->blocks[i].offset, origin = move->origins[offset];
    if (!origin && i) continue;
    uint32_t block = origin ? il_flowgraph_block_at(move->old, move->old->instructions[origin - 1].offset) : 0;
    // What folding put first, or left first, runs as often as the method is entered.
    if (!i && !move->new_graph->blocks[0].predecessor_count) {
      if (!move->old->blocks[0].predecessor_count)
        block = 0;
      else if (!origin)
        continue;
    }
    if (!in_doubt[block] && flow.counts[block] != COUNT_UNKNOWN)
      *profile_add_probe(profile, entry, PROBE_BLOCK | PROBE_INT64, (int32_t)offset, 0, 1) = flow.counts[block];
  }
}

// False for a histogram whose instruction is gone, and for a count.
static bool move_probe(const Move *move, Probe *probe) {
  uint32_t family = probe_family(probe);
  if (family == PROBE_VERSION || family == PROBE_RUNS) return true;
  if (family == PROBE_BLOCK || family == PROBE_EDGE) return false;
  IlOffset site = il_offset_find(&move->new_graph->body, (uint32_t)probe->il_offset);
  if (site.old_offset != (uint32_t)probe->il_offset || site.new_offset >= move->new_graph->body.code.size) return false;
  uint32_t instruction = move->origins[site.new_offset] - 1;
  probe->il_offset = (int32_t)site.new_offset;
  return move->offsets[instruction].old_offset == site.old_offset &&
         new_opcode(move, instruction) == move->old->instructions[instruction].opcode;
}

static bool keeps_every_offset(const Move *move) {
  for (uint32_t i = 0; i < move->old->instruction_count; i++)
    if (move->offsets[i].new_offset != move->offsets[i].old_offset ||
        new_opcode(move, i) != move->old->instructions[i].opcode)
      return false;
  return move->old->body.code.size == move->new_graph->body.code.size;
}

void entry_move_counts(Profile *profile, ProfileEntry *entry, const IlFlowgraph *old, const IlFlowgraph *new_graph,
                       Arena *arena) {
  Move move = {old, new_graph, new_graph->body.offsets, arena, entry_counts_by(entry, PROBE_EDGE), NULL};
  find_origins(&move);
  if (keeps_every_offset(&move)) return;
  bool has_counts = entry_has_counts(entry);
  FlowCounts flow = flow_solve(entry, old, arena);
  uint32_t count = entry->probes.count;
  Probe *probes = memcpy(ARENA_UNSET(arena, Probe, count), entry->probes.items, count * sizeof *probes);
  entry->probes.count = 0;
  if (has_counts) add_block_counts(&move, profile, entry, flow);
  for (Probe *probe = probes; probe < probes + count; probe++)
    if (move_probe(&move, probe)) VECTOR_PUSH(entry->probes, *probe);
}
