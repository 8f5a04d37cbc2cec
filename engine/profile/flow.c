// A block is an arc from its start to its end, so that counts of blocks and of edges are solved alike. The runtime
// counts only the edges that a spanning tree leaves over, and an edge from each way out back to the way in.
#include "profile/flow.h"

enum { NO_EDGE = -1, EXIT_EDGE = -2 };
// What a block can lead to.
enum { REACHES_EXIT = 1, REACHES_UNCOUNTED_THROW = 2 };

// Its arcs: those of FlowCounts, then for each block a way out, then for each a way in.
typedef struct {
  const IlFlowgraph *graph;
  Arena *arena;
  const uint32_t *edge_starts;
  uint32_t size, caller, nowhere; // the last two are nodes
  int64_t *counted;               // by arc, up to the ways in
  uint8_t *fates;                 // by block
  bool *is_cut_short;             // by block: an exception that was caught may have left it
} Model;

static uint32_t start_of(uint32_t block) { return 2 * block; }
static uint32_t end_of(uint32_t block) { return 2 * block + 1; }
static Opcode last_opcode(const IlFlowgraph *graph, uint32_t block) { return il_block_last(graph, block)->opcode; }

static bool is_count(const Probe *probe, uint32_t family) {
  return probe_family(probe) == family && probe->count == 1 && !probe_has_handles(probe);
}

// By default the runtime lists a method's only edge counter, and never adds to it.
bool entry_counts_by(const ProfileEntry *entry, uint32_t family) {
  uint32_t count = 0;
  FOR_EACH (probe, entry->probes)
    if (is_count(probe, family) && (family == PROBE_BLOCK || probe->values[0] || count++)) return true;
  return false;
}

bool entry_has_counts(const ProfileEntry *entry) {
  return entry_counts_by(entry, PROBE_BLOCK) || entry_counts_by(entry, PROBE_EDGE);
}

uint32_t *flow_edge_starts(const IlFlowgraph *graph, Arena *arena) {
  uint32_t *starts = ARENA_UNSET(arena, uint32_t, graph->block_count + 1);
  starts[0] = graph->block_count;
  for (uint32_t i = 0; i < graph->block_count; i++) starts[i + 1] = starts[i] + graph->blocks[i].successor_count;
  return starts;
}

// The block that starts at an offset, or block_count.
static uint32_t block_from(const IlFlowgraph *graph, int32_t offset) {
  uint32_t block = il_flowgraph_block_at(graph, (uint32_t)offset);
  return block < graph->block_count && graph->blocks[block].offset == (uint32_t)offset ? block : graph->block_count;
}

// The position among the successors of `*block`, or EXIT_EDGE or NO_EDGE. The JIT ends no block at a jump to the
// next instruction, so the edge may be that of a later block, which `*block` then becomes.
static int64_t find_edge(const IlFlowgraph *graph, const Probe *probe, uint32_t *block) {
  for (*block = block_from(graph, probe->il_offset); *block < graph->block_count; ++*block) {
    const IlBlock *source = &graph->blocks[*block];
    if (!source->successor_count) return EXIT_EDGE;
    for (uint32_t i = 0; i < source->successor_count; i++)
      if (graph->blocks[source->successors[i]].offset == (uint32_t)probe->other) return i;
    // For the handler of a filter, a `leave` counts as an edge back to its start.
    if (last_opcode(graph, *block) == OP_LEAVE && probe->other <= probe->il_offset) return 0;
    if (source->successor_count > 1 || source->successors[0] != *block + 1) break;
  }
  return NO_EDGE;
}

static bool starts_instruction(const IlFlowgraph *graph, uint32_t offset) {
  uint32_t first = 0;
  for (uint32_t left = graph->instruction_count; left > 1; left -= left / 2)
    first += graph->instructions[first + left / 2].offset <= offset ? left / 2 : 0;
  return graph->instructions[first].offset == offset;
}

// A negative offset names a block of the JIT's own making.
bool flow_fits(const ProfileEntry *entry, const IlFlowgraph *graph) {
  if (entry->il_size && entry->il_size != graph->body.code.size) return false;
  FOR_EACH (probe, entry->probes) {
    uint32_t block;
    if (probe->il_offset < 0) continue;
    if (is_count(probe, PROBE_BLOCK) && !starts_instruction(graph, (uint32_t)probe->il_offset)) return false;
    if (is_count(probe, PROBE_EDGE) && probe->other >= 0 && find_edge(graph, probe, &block) == NO_EDGE) return false;
  }
  return true;
}

static void place_probes(const Model *model, const ProfileEntry *entry, uint32_t family) {
  const IlFlowgraph *graph = model->graph;
  for (uint32_t i = 0; i < model->size + graph->block_count; i++) model->counted[i] = COUNT_UNKNOWN;
  FOR_EACH (probe, entry->probes) {
    if (!is_count(probe, family) || probe->values[0] < 0) continue;
    uint32_t block = block_from(graph, probe->il_offset);
    if (block == graph->block_count) continue;
    bool has_one_way = graph->blocks[block].successor_count == 1;
    int64_t edge = family == PROBE_BLOCK || (probe->other < 0 && has_one_way) ? 0 : find_edge(graph, probe, &block);
    if (edge == NO_EDGE) continue;
    uint32_t arc = family == PROBE_BLOCK ? block
                   : edge == EXIT_EDGE   ? model->size + block
                                         : model->edge_starts[block] + (uint32_t)edge;
    if (model->counted[arc] == COUNT_UNKNOWN) model->counted[arc] = probe->values[0];
  }
}

// By default the runtime does not count the edges from a `throw`.
static void find_fates(const Model *model) {
  const IlFlowgraph *graph = model->graph;
  uint32_t *stack = ARENA_UNSET(model->arena, uint32_t, 2 * (size_t)graph->block_count), depth = 0;
  for (uint32_t block = 0; block < graph->block_count; block++) {
    if (graph->blocks[block].successor_count) continue;
    bool throws = last_opcode(graph, block) == OP_THROW || last_opcode(graph, block) == OP_RETHROW;
    bool is_counted = model->counted[model->size + block] != COUNT_UNKNOWN;
    model->fates[stack[depth++] = block] = throws && !is_counted ? REACHES_UNCOUNTED_THROW : REACHES_EXIT;
  }
  while (depth) {
    uint32_t block = stack[--depth];
    for (uint32_t i = 0; i < graph->blocks[block].predecessor_count; i++) {
      uint32_t before = graph->blocks[block].predecessors[i];
      if (model->fates[block] & ~model->fates[before]) model->fates[stack[depth++] = before] |= model->fates[block];
    }
  }
}

static bool is_doomed(const Model *model, uint32_t block) { return model->fates[block] == REACHES_UNCOUNTED_THROW; }

// An edge towards an uncounted throw is a way out. If it has no count either, the rest is solved without it.
static void link_edges(const Model *model, uint32_t block, Arc *arcs) {
  const IlBlock *source = &model->graph->blocks[block];
  uint32_t outside = model->is_cut_short[block] || is_doomed(model, block) ? model->nowhere : model->caller;
  for (uint32_t i = 0; i < source->successor_count; i++) {
    Arc *arc = &arcs[model->edge_starts[block] + i];
    bool leaves = is_doomed(model, source->successors[i]);
    if (leaves && arc->count == COUNT_UNKNOWN) continue;
    arc->from = end_of(block);
    arc->to = leaves ? outside : start_of(source->successors[i]);
  }
  if (source->successor_count) return;
  Opcode opcode = last_opcode(model->graph, block);
  arcs[model->size + block].from = end_of(block);
  arcs[model->size + block].to = opcode == OP_ENDFINALLY || opcode == OP_ENDFILTER ? model->nowhere
                                 : opcode == OP_RET                                ? model->caller
                                                                                   : outside;
}

static const Arc *solve_model(const Model *model, uint32_t family) {
  const IlFlowgraph *graph = model->graph;
  uint32_t blocks = graph->block_count, ways_in = model->size + blocks;
  Network network = {ARENA_UNSET(model->arena, Arc, ways_in + blocks), ways_in + blocks,
                     ARENA_NEW(model->arena, uint8_t, model->nowhere + 1), model->nowhere + 1};
  Arc *arcs = network.arcs;
  for (uint32_t i = 0; i < network.arc_count; i++)
    arcs[i] = (Arc){model->nowhere, model->nowhere, i < ways_in ? model->counted[i] : COUNT_UNKNOWN};
  for (uint32_t block = 0; block < blocks; block++) {
    arcs[block] = (Arc){start_of(block), end_of(block), arcs[block].count};
    link_edges(model, block, arcs);
    if (is_doomed(model, block)) continue;
    network.kinds[start_of(block)] = NODE_EXACT;
    network.kinds[end_of(block)] = model->is_cut_short[block] ? NODE_OPEN : NODE_BALANCED;
  }
  // A counted block may have been left by an exception, so only edges tell that what went in came out.
  network.kinds[model->caller] = family == PROBE_EDGE ? NODE_BALANCED : NODE_OPEN;
  for (uint32_t i = 0; i < graph->body.region_count; i++) {
    const IlRegion *region = &graph->body.regions[i];
    uint32_t handler = graph->block_starting[region->handler_start];
    uint32_t filter = region->kind == REGION_FILTER ? graph->block_starting[region->filter_start] : handler;
    if (handler < blocks) arcs[ways_in + handler].to = start_of(handler);
    if (filter < blocks) arcs[ways_in + filter].to = start_of(filter);
  }
  arcs[ways_in] = (Arc){model->caller, start_of(0), COUNT_UNKNOWN};
  network_solve(&network, model->arena);
  return arcs;
}

static bool mark_caught(const Model *model, const Arc *arcs) {
  const IlFlowgraph *graph = model->graph;
  int32_t *depths = ARENA_NEW(model->arena, int32_t, graph->block_count + 1), depth = 0;
  for (uint32_t i = 0; i < graph->body.region_count; i++) {
    const IlRegion *region = &graph->body.regions[i];
    uint32_t handler = graph->block_starting[region->handler_start];
    if (region->kind > REGION_FILTER || handler == graph->block_count || arcs[handler].count <= 0) continue;
    depths[graph->block_starting[region->try_start]]++;
    depths[graph->block_starting[region->try_end]]--;
  }
  bool any = false;
  for (uint32_t block = 0; block < graph->block_count; block++)
    any |= model->is_cut_short[block] = (depth += depths[block]) > 0;
  return any;
}

// A method that ran and never came out seems, by its edges, never to have been entered.
static bool never_came_out(const Model *model, const Arc *arcs) {
  uint32_t ways_in = model->size + model->graph->block_count;
  for (uint32_t i = 0; arcs[ways_in].count == 0 && i < ways_in; i++)
    if (model->counted[i] > 0) return true;
  return false;
}

static FlowCounts solve_family(const ProfileEntry *entry, uint32_t family, const IlFlowgraph *graph, Arena *arena) {
  uint32_t blocks = graph->block_count;
  Model model = {graph, arena, flow_edge_starts(graph, arena), .caller = 2 * blocks, .nowhere = 2 * blocks + 1};
  model.size = model.edge_starts[blocks];
  model.counted = ARENA_UNSET(arena, int64_t, model.size + blocks);
  model.fates = ARENA_NEW(arena, uint8_t, blocks);
  model.is_cut_short = ARENA_NEW(arena, bool, blocks);
  place_probes(&model, entry, family);
  if (family == PROBE_EDGE) find_fates(&model);
  const Arc *arcs = solve_model(&model, family);
  if (mark_caught(&model, arcs)) arcs = solve_model(&model, family);
  int64_t least = family == PROBE_EDGE && never_came_out(&model, arcs);
  for (uint32_t i = 0; i < model.size; i++)
    if (arcs[i].count >= least) model.counted[i] = arcs[i].count;
  return (FlowCounts){model.size, model.counted};
}

FlowCounts flow_solve(const ProfileEntry *entry, const IlFlowgraph *graph, Arena *arena) {
  bool has_edges = entry_counts_by(entry, PROBE_EDGE);
  FlowCounts flow = solve_family(entry, has_edges ? PROBE_EDGE : PROBE_BLOCK, graph, arena);
  if (has_edges && entry_counts_by(entry, PROBE_BLOCK)) flow_add(&flow, solve_family(entry, PROBE_BLOCK, graph, arena));
  return flow;
}

void flow_add(FlowCounts *sum, FlowCounts other) {
  for (uint32_t i = 0; i < sum->size; i++) {
    bool is_known = sum->counts[i] != COUNT_UNKNOWN && other.counts[i] != COUNT_UNKNOWN;
    sum->counts[i] = is_known ? count_add(sum->counts[i], other.counts[i]) : COUNT_UNKNOWN;
  }
}
