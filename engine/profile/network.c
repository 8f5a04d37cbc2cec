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

static void propagate(Solver *solver) {
  for (;;) {
    NodeKind kind = solver->waiting_count[NODE_EXACT] ? NODE_EXACT : NODE_BALANCED;
    if (!solver->waiting_count[kind]) return;
    visit(solver, &solver->nodes[solver->waiting[kind][--solver->waiting_count[kind]]]);
  }
}

// A cycle would balance with any count, but none goes round one that nothing enters.
static void settle_unreached(Solver *solver, Arena *arena) {
  Network *network = solver->network;
  bool *is_reached = ARENA_NEW(arena, bool, network->node_count);
  uint32_t *stack = ARENA_UNSET(arena, uint32_t, network->node_count), depth = 0;
  for (uint32_t node = 0; node < network->node_count; node++)
    if (network->kinds[node] == NODE_OPEN || solver->nodes[node].surplus) is_reached[stack[depth++] = node] = true;
  while (depth) {
    uint32_t node = stack[--depth];
    for (uint32_t i = solver->nodes[node].first; i < solver->nodes[node].end; i++) {
      const Arc *arc = &network->arcs[solver->incident[i]];
      if (arc->from == node && arc->count && !is_reached[arc->to]) is_reached[stack[depth++] = arc->to] = true;
    }
  }
  for (Arc *arc = network->arcs; arc < network->arcs + network->arc_count; arc++)
    if (arc->count == COUNT_UNKNOWN && !is_reached[arc->from]) settle(solver, arc, 0);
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
  propagate(&solver);
  settle_unreached(&solver, arena);
  propagate(&solver);
}
