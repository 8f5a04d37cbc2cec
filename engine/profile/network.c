#include "profile/network.h"

typedef struct {
  int64_t surplus; // known flow in, less known flow out
  uint32_t unknown_in, unknown_out;
  uint32_t first, end; // in `incident`
} Node;

typedef struct {
  Network *network;
  Node *nodes;
  uint32_t *incident;
  uint32_t *waiting[NODE_EXACT + 1], waiting_count[NODE_EXACT + 1]; // by kind
} Solver;

static int64_t add_clamped(int64_t left, int64_t right) {
  int64_t sum;
  if (__builtin_add_overflow(left, right, &sum) || sum == COUNT_UNKNOWN) return right > 0 ? INT64_MAX : -INT64_MAX;
  return sum;
}

static void wake(Solver *solver, uint32_t node) {
  uint8_t kind = solver->network->kinds[node];
  if (kind != NODE_OPEN) solver->waiting[kind][solver->waiting_count[kind]++] = node;
}

static void settle(Solver *solver, Arc *arc, int64_t count) {
  Node *from = &solver->nodes[arc->from], *to = &solver->nodes[arc->to];
  arc->count = count;
  from->surplus = add_clamped(from->surplus, -count);
  from->unknown_out--;
  to->surplus = add_clamped(to->surplus, count);
  to->unknown_in--;
  wake(solver, arc->from);
  wake(solver, arc->to);
}

static void visit(Solver *solver, const Node *node) {
  if ((node->unknown_in != 0) == (node->unknown_out != 0)) return;
  if (node->unknown_in + node->unknown_out > 1 && node->surplus) return;
  int64_t count = node->unknown_out ? node->surplus : -node->surplus;
  for (uint32_t i = node->first; i < node->end; i++) {
    Arc *arc = &solver->network->arcs[solver->incident[i]];
    if (arc->count == COUNT_UNKNOWN) settle(solver, arc, count);
  }
}

static void index_arcs(Solver *solver) {
  const Network *network = solver->network;
  Node *nodes = solver->nodes;
  for (const Arc *arc = network->arcs; arc < network->arcs + network->arc_count; arc++) {
    nodes[arc->from].unknown_out++;
    nodes[arc->to].unknown_in++;
  }
  for (uint32_t node = 0, used = 0; node < network->node_count; node++) {
    nodes[node].first = nodes[node].end = used;
    used += nodes[node].unknown_in + nodes[node].unknown_out;
  }
  for (uint32_t i = 0; i < network->arc_count; i++) {
    solver->incident[nodes[network->arcs[i].from].end++] = i;
    solver->incident[nodes[network->arcs[i].to].end++] = i;
  }
}

void network_solve(Network *network, Arena *arena) {
  size_t arc_ends = 2 * (size_t)network->arc_count;
  Solver solver = {.network = network,
                   .nodes = ARENA_NEW(arena, Node, network->node_count),
                   .incident = ARENA_UNSET(arena, uint32_t, arc_ends)};
  for (uint32_t kind = NODE_BALANCED; kind <= NODE_EXACT; kind++)
    solver.waiting[kind] = ARENA_UNSET(arena, uint32_t, arc_ends + network->node_count);
  index_arcs(&solver);
  for (uint32_t node = 0; node < network->node_count; node++) wake(&solver, node);
  for (Arc *arc = network->arcs; arc < network->arcs + network->arc_count; arc++)
    if (arc->count != COUNT_UNKNOWN) settle(&solver, arc, arc->count);
  for (;;) {
    NodeKind kind = solver.waiting_count[NODE_EXACT] ? NODE_EXACT : NODE_BALANCED;
    if (!solver.waiting_count[kind]) return;
    visit(&solver, &solver.nodes[solver.waiting[kind][--solver.waiting_count[kind]]]);
  }
}
