// Records what each mark followed from, and makes a graph of that.
#include "mark/implications.h"

#include "mark/marker.h"

void imply(Marker *marker, MarkFact conclusion) {
  if (marker->options.records_implications && conclusion && conclusion != marker->premise)
    VECTOR_PUSH(marker->implications, (Implication){marker->premise, conclusion});
}

// Where other bits keep the row, each of them implies that once, and not each of their premises.
void imply_bits(Marker *marker, Item item, uint32_t bits) {
  uint32_t keeping = bits & IMPLIES_KEPT & ~(uint32_t)KEPT;
  for (uint32_t left = keeping ? bits & ~(uint32_t)KEPT : bits; left; left &= left - 1)
    imply(marker, row_mark(item, left & -left));
  for (uint32_t fresh = keeping & ~marked_bits(marker, item); fresh; fresh &= fresh - 1)
    VECTOR_PUSH(marker->implications, (Implication){row_mark(item, fresh & -fresh), row_mark(item, KEPT)});
}

uint32_t add_joint(Marker *marker, const MarkFact *needs, size_t count) {
  if (!marker->options.records_implications) return 0;
  MarkFact joint = fact_of(FACT_JOINT, ++marker->joint_count);
  imply(marker, joint);
  for (const MarkFact *need = needs; need < needs + count; need++)
    if (*need && *need != marker->premise) VECTOR_PUSH(marker->implications, (Implication){*need, joint});
  return marker->joint_count;
}

void add_premise(Marker *marker, MarkFact need) {
  if (!marker->options.records_implications) return;
  uint64_t *joint = map_at(&marker->joints_of_two, hash_mix(hash_mix(marker->premise) + need) | 1);
  if (!*joint) *joint = add_joint(marker, &need, 1);
  marker->premise = fact_of(FACT_JOINT, (uint32_t)*joint);
}

static bool is_cause(MarkFact fact) { return fact >> 32 == 0; }
static bool is_of_row(MarkFact fact) { return !is_cause(fact) && row_mark_key(fact) >> 32 != FACT_FILE; }

uint32_t implication_add_node(ImplicationGraph *graph) {
  VECTOR_PUSH(graph->nodes, (Node){0});
  return graph->nodes.count - 1;
}

static uint32_t node_of(ImplicationGraph *graph, const Marker *marker, MarkFact fact) {
  if (!fact) return NODE_ROOT;
  if (fact >> 32 == fact_of(FACT_JOINT, 0) >> 32) return (uint32_t)fact;
  Item item = is_of_row(fact) ? row_mark_item(marker, fact) : (Item){0};
  if (is_of_row(fact) && !(item.module && item.module->ships)) return NODE_ROOT;
  if (token_table(item.token) == TABLE_ASSEMBLY)
    return node_of(graph, marker, row_mark(item_in_module(item, token_make(TABLE_MODULE, 1)), KEPT));
  uint64_t *number = map_at(&graph->numbers, fact);
  if (*number) return (uint32_t)*number;
  uint32_t node = implication_add_node(graph), bits = item.module ? row_mark_bits(fact) : 0;
  *number = node;
  graph->nodes.items[node] =
      (Node){item, .is_body = token_table(item.token) == TABLE_METHOD && (bits == BODY || bits == IS_UNSTUBBED)};
  // A condition on several bits holds with any one of them.
  for (uint32_t left = bits & (bits - 1) ? bits : 0; left; left &= left - 1) {
    Arc arc = {node_of(graph, marker, row_mark(item, left & -left)), node};
    VECTOR_PUSH(graph->arcs, arc);
  }
  return node;
}

static MarkFact use_of(const Marker *marker, Item item) {
  bool runs = item.module && token_table(item.token) == TABLE_METHOD && marked_bits(marker, item) & BODY;
  return marked_bits(marker, item) & KEPT ? row_mark(item, runs ? BODY : KEPT) : 0;
}

static void add_causes(ImplicationGraph *graph, const Marker *marker, const CauseCondition *conditions,
                       uint32_t count) {
  Map conditional = {0};
  for (const CauseCondition *condition = conditions; condition < conditions + count; condition++) {
    Arc arc = {node_of(graph, marker, use_of(marker, condition->item)), node_of(graph, marker, condition->cause)};
    VECTOR_PUSH(graph->arcs, arc);
    if (condition->cause) *map_at(&conditional, condition->cause) = true;
  }
  for (const MapSlot *slot = graph->numbers.slots; slot < graph->numbers.slots + graph->numbers.capacity; slot++)
    if (slot->key && is_cause(slot->key) && !map_get(&conditional, slot->key))
      VECTOR_PUSH(graph->arcs, (Arc){NODE_ROOT, (uint32_t)slot->value});
  map_free(&conditional);
}

// The joints have the first numbers, so that they need no lookup.
void implication_graph_build(ImplicationGraph *graph, const Marker *marker, const CauseCondition *conditions,
                             uint32_t count) {
  *graph = (ImplicationGraph){0};
  for (uint32_t i = 0; i <= marker->joint_count; i++) VECTOR_PUSH(graph->nodes, (Node){.is_joint = i != NODE_ROOT});
  MarkFact premise = 0;
  Arc arc = {NODE_ROOT, NODE_ROOT};
  FOR_EACH (implication, marker->implications) {
    if (implication->premise != premise) arc.premise = node_of(graph, marker, premise = implication->premise);
    arc.conclusion = node_of(graph, marker, implication->conclusion);
    VECTOR_PUSH(graph->arcs, arc);
    if (implication + 1 == marker->implications.items + marker->likely_implications)
      graph->unlikely_start = graph->arcs.count;
  }
  if (graph->unlikely_start) graph->unlikely_end = graph->arcs.count;
  add_causes(graph, marker, conditions, count);
}

void implication_graph_drop_unlikely(ImplicationGraph *graph) {
  uint32_t kept = graph->unlikely_start;
  for (uint32_t i = graph->unlikely_end; i < graph->arcs.count; i++) graph->arcs.items[kept++] = graph->arcs.items[i];
  graph->arcs.count = kept;
  graph->unlikely_end = graph->unlikely_start;
}

void implication_graph_free(ImplicationGraph *graph) {
  VECTOR_FREE(graph->nodes);
  VECTOR_FREE(graph->arcs);
  map_free(&graph->numbers);
}

uint32_t implication_node_of_row(const ImplicationGraph *graph, Item row) {
  return (uint32_t)map_get(&graph->numbers, row_mark(row, KEPT));
}

uint32_t implication_node_of_body(const ImplicationGraph *graph, Item method) {
  return (uint32_t)map_get(&graph->numbers, row_mark(method, BODY));
}
