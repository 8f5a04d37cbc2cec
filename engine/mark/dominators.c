// The dominators of a node are those common to all its premises, and its own group. A joint has those of any of its
// premises: an override goes both with the last call of its slot, and with the last instance of its type. So a node may
// have several nearest dominators, and a plain dominator tree would credit only one of them.
//
// The tree is therefore one of sets. A set is a list of groups, the latest to be derived first, and equal tails are
// shared. Without joints that is the dominator tree itself, found as Cooper, Harvey and Kennedy do ("A Simple, Fast
// Dominance Algorithm"): by intersecting, in the order of derivation, until nothing changes.
#include "mark/dominators.h"

#include <math.h>

enum { EMPTY = 0, LONGEST_UNION = 4096 };
#define UNKNOWN UINT32_MAX
#define JOINT (UINT32_MAX - 1) // in place of the incoming set of such a node

// `jump` leads further down the same list, so that a search takes logarithmic time (Myers, "An applicative
// random-access stack").
typedef struct {
  uint32_t rank, tail, jump, length;
} Set;

typedef struct {
  const Derivation *derivation;
  VECTOR(Set) sets;
  Map known;                     // by rank and tail
  U32Vector pending;             // the ranks that are to go in front of some tail
  uint32_t *ranks;               // by node: its group's place in the order of derivation, or 0
  uint32_t *incoming, *outgoing; // by node: its dominators without its own group, and with it
  bool *is_stale;
} Solver;

static Neighbours neighbours_of(const ImplicationGraph *graph, bool into_joints) {
  Neighbours all = {NEW(uint32_t, (size_t)graph->nodes.count + 2), NULL};
  FOR_EACH (arc, graph->arcs)
    if (!into_joints || graph->nodes.items[arc->conclusion].is_joint)
      all.starts[(into_joints ? arc->conclusion : arc->premise) + 2]++;
  for (uint32_t node = 0; node < graph->nodes.count; node++) all.starts[node + 2] += all.starts[node + 1];
  all.nodes = NEW(uint32_t, (size_t)all.starts[graph->nodes.count + 1] + 1);
  FOR_EACH (arc, graph->arcs)
    if (!into_joints)
      all.nodes[all.starts[arc->premise + 1]++] = arc->conclusion;
    else if (graph->nodes.items[arc->conclusion].is_joint)
      all.nodes[all.starts[arc->conclusion + 1]++] = arc->premise;
  return all;
}

static void neighbours_free(Neighbours *neighbours) {
  free(neighbours->starts);
  free(neighbours->nodes);
}

static U32Vector derive(const ImplicationGraph *graph, const Neighbours *next, const Neighbours *premises) {
  U32Vector order = {0};
  uint32_t *awaited = NEW(uint32_t, graph->nodes.count);
  for (uint32_t node = 1; node < graph->nodes.count; node++)
    awaited[node] = graph->nodes.items[node].is_joint ? premises->starts[node + 1] - premises->starts[node] : 1;
  VECTOR_PUSH(order, NODE_ROOT);
  for (uint32_t at = 0; at < order.count; at++)
    for (uint32_t i = next->starts[order.items[at]], end = next->starts[order.items[at] + 1]; i < end; i++)
      if (awaited[next->nodes[i]] && !--awaited[next->nodes[i]]) VECTOR_PUSH(order, next->nodes[i]);
  free(awaited);
  return order;
}

// Leaves out repeats, the root, and the nodes that do not hold. Frees the old lists.
static Neighbours renumber(Neighbours old, const U32Vector *order, const uint32_t *places) {
  uint32_t *starts = NEW(uint32_t, (size_t)order->count + 1), *listed_by = NEW(uint32_t, order->count);
  U32Vector nodes = {0};
  for (uint32_t at = 0; at < order->count; starts[++at] = nodes.count)
    for (uint32_t i = old.starts[order->items[at]]; i < old.starts[order->items[at] + 1]; i++) {
      uint32_t place = places[old.nodes[i]];
      if (place && listed_by[place] != at + 1) VECTOR_PUSH(nodes, place);
      listed_by[place] = at + 1;
    }
  free(listed_by);
  neighbours_free(&old);
  return (Neighbours){starts, nodes.items};
}

void derivation_build(Derivation *derivation, const ImplicationGraph *graph) {
  Neighbours next = neighbours_of(graph, false), premises = neighbours_of(graph, true);
  U32Vector order = derive(graph, &next, &premises);
  uint32_t *places = NEW(uint32_t, graph->nodes.count);
  for (uint32_t at = 0; at < order.count; at++) places[order.items[at]] = at;
  *derivation = (Derivation){order, renumber(next, &order, places), renumber(premises, &order, places)};
  free(places);
}

void derivation_free(Derivation *derivation) {
  neighbours_free(&derivation->conclusions);
  neighbours_free(&derivation->premises);
  VECTOR_FREE(derivation->order);
}

// The rank must be above all of the tail's.
static uint32_t prepend(Solver *solver, uint32_t rank, uint32_t tail) {
  uint64_t *known = map_at(&solver->known, (uint64_t)rank << 32 | tail);
  if (!*known) {
    const Set *sets = solver->sets.items, *near = &sets[tail], *far = &sets[near->jump];
    bool is_even = near->length - far->length == far->length - sets[far->jump].length;
    Set set = {rank, tail, is_even ? far->jump : tail, near->length + 1};
    *known = solver->sets.count;
    VECTOR_PUSH(solver->sets, set);
  }
  return (uint32_t)*known;
}

static uint32_t prepend_pending(Solver *solver, uint32_t tail) {
  while (solver->pending.count) tail = prepend(solver, VECTOR_POP(solver->pending), tail);
  return tail;
}

static uint32_t drop_above(const Set *sets, uint32_t set, uint32_t rank) {
  while (sets[set].rank > rank) set = sets[sets[set].jump].rank > rank ? sets[set].jump : sets[set].tail;
  return set;
}

// Leaves the common ranks pending, and gives the common tail.
static uint32_t find_common(Solver *solver, uint32_t left, uint32_t right) {
  const Set *sets = solver->sets.items;
  while (left != right && left != EMPTY && right != EMPTY) {
    if (sets[left].rank == sets[right].rank) {
      VECTOR_PUSH(solver->pending, sets[left].rank);
      left = sets[left].tail;
      right = sets[right].tail;
    }
    left = drop_above(sets, left, sets[right].rank);
    right = drop_above(sets, right, sets[left].rank);
  }
  return left == right ? left : EMPTY;
}

// Most often one of the two holds the other, and nothing needs to be built.
static uint32_t count_common(Solver *solver, uint32_t left, uint32_t right, uint32_t *tail) {
  *tail = find_common(solver, left, right);
  return solver->pending.count + solver->sets.items[*tail].length;
}

static uint32_t intersect(Solver *solver, uint32_t left, uint32_t right) {
  if (left == UNKNOWN) return right;
  uint32_t tail;
  if (count_common(solver, left, right, &tail) != solver->sets.items[left].length) return prepend_pending(solver, tail);
  solver->pending.count = 0;
  return left;
}

// Past a length that only made-up programs reach, it leaves out the shorter set, and so credits too little.
static uint32_t unite(Solver *solver, uint32_t left, uint32_t right) {
  const Set *sets = solver->sets.items;
  uint32_t longer = sets[left].length < sets[right].length ? right : left, tail;
  uint32_t common = count_common(solver, left, right, &tail);
  solver->pending.count = 0;
  if (common == sets[left].length || common == sets[right].length) return longer;
  while (left != right && left != EMPTY && right != EMPTY && solver->pending.count < LONGEST_UNION) {
    uint32_t rank = sets[left].rank > sets[right].rank ? sets[left].rank : sets[right].rank;
    VECTOR_PUSH(solver->pending, rank);
    if (sets[left].rank == rank) left = sets[left].tail;
    if (sets[right].rank == rank) right = sets[right].tail;
  }
  if (solver->pending.count < LONGEST_UNION) return prepend_pending(solver, left == EMPTY ? right : left);
  solver->pending.count = 0;
  return longer;
}

static uint32_t insert(Solver *solver, uint32_t rank, uint32_t set) {
  const Set *sets = solver->sets.items;
  if (!rank || sets[drop_above(sets, set, rank)].rank == rank) return set;
  if (sets[set].length - sets[drop_above(sets, set, rank)].length > LONGEST_UNION) return set;
  for (; sets[set].rank > rank; set = sets[set].tail) VECTOR_PUSH(solver->pending, sets[set].rank);
  return prepend_pending(solver, prepend(solver, rank, set));
}

static void update(Solver *solver, uint32_t node) {
  const Neighbours *premises = &solver->derivation->premises, *next = &solver->derivation->conclusions;
  uint32_t *incoming = solver->incoming;
  uint32_t set = incoming[node] == JOINT ? EMPTY : insert(solver, solver->ranks[node], incoming[node]);
  for (uint32_t i = premises->starts[node]; i < premises->starts[node + 1]; i++)
    set = unite(solver, set, solver->outgoing[premises->nodes[i]]);
  if (set == solver->outgoing[node]) return;
  solver->outgoing[node] = set;
  for (uint32_t i = next->starts[node]; i < next->starts[node + 1]; i++) {
    uint32_t conclusion = next->nodes[i], before = incoming[conclusion];
    if (before == EMPTY || before == set) continue;
    if (before != JOINT) incoming[conclusion] = intersect(solver, before, set);
    if (before == JOINT || incoming[conclusion] != before) solver->is_stale[conclusion] = true;
  }
}

static void solve(Solver *solver) {
  uint32_t count = solver->derivation->order.count;
  const uint32_t *starts = solver->derivation->premises.starts;
  for (uint32_t node = 0; node < count; node++) {
    solver->incoming[node] = starts[node] < starts[node + 1] ? JOINT : UNKNOWN;
    solver->outgoing[node] = UNKNOWN;
  }
  solver->incoming[NODE_ROOT] = EMPTY;
  solver->is_stale[NODE_ROOT] = true;
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (uint32_t node = 0; node < count; node++) {
      if (!solver->is_stale[node]) continue;
      solver->is_stale[node] = false;
      update(solver, node);
      has_changed = true;
    }
  }
}

// Gives each group's rank.
static uint32_t *rank_groups(Solver *solver, const uint32_t *groups, uint32_t group_count) {
  const U32Vector *order = &solver->derivation->order;
  uint32_t *ranks = NEW(uint32_t, (size_t)group_count + 1), last = 0;
  for (uint32_t at = 0; at < order->count; at++) {
    uint32_t group = groups[order->items[at]];
    if (group && !ranks[group]) ranks[group] = ++last;
    solver->ranks[at] = ranks[group];
  }
  return ranks;
}

// A set comes after its tail, so one pass from the end sums the tree.
static double *weigh_ranks(const Solver *solver, uint32_t rank_count, const float *weights) {
  const U32Vector *order = &solver->derivation->order;
  double *by_set = NEW(double, solver->sets.count), *by_rank = NEW(double, (size_t)rank_count + 1);
  for (uint32_t at = 0; at < order->count; at++) by_set[solver->outgoing[at]] += weights[order->items[at]];
  for (uint32_t set = solver->sets.count; --set != EMPTY;) {
    by_set[solver->sets.items[set].tail] += by_set[set];
    by_rank[solver->sets.items[set].rank] += by_set[set];
  }
  free(by_set);
  return by_rank;
}

uint64_t *dominated_weights(const Derivation *derivation, const uint32_t *groups, uint32_t group_count,
                            const float *weights) {
  uint32_t count = derivation->order.count;
  Solver solver = {derivation, .ranks = NEW(uint32_t, count), .incoming = NEW(uint32_t, count),
                   .outgoing = NEW(uint32_t, count), .is_stale = NEW(bool, count)};
  VECTOR_PUSH(solver.sets, (Set){0});
  uint32_t *ranks = rank_groups(&solver, groups, group_count);
  solve(&solver);
  double *by_rank = weigh_ranks(&solver, group_count, weights);
  uint64_t *by_group = NEW(uint64_t, (size_t)group_count + 1);
  for (uint32_t group = 1; group <= group_count; group++) by_group[group] = (uint64_t)llround(by_rank[ranks[group]]);
  void *arrays[] = {by_rank, ranks, solver.ranks, solver.incoming, solver.outgoing, solver.is_stale};
  for (size_t i = 0; i < COUNT_OF(arrays); i++) free(arrays[i]);
  VECTOR_FREE(solver.sets);
  VECTOR_FREE(solver.pending);
  map_free(&solver.known);
  return by_group;
}
