#include "size/retained.h"

#include "mark/dominators.h"
#include "metadata/resolve.h"
#include "size/weights.h"

// Each is a search of its own for dominators, with the facts put into other groups.
typedef enum { BY_TYPE, BY_METHOD, BY_ASSEMBLY, BY_PACKAGE, GROUPING_COUNT } Grouping;

typedef struct {
  const RetainedInput *input;
  const ImplicationGraph *graph;
  Derivation derivation, likely_derivation; // the second only for `weights.likely`
  Weights weights;
  uint32_t *packages;                    // by file
  VECTOR(Item) subjects[GROUPING_COUNT]; // by group - 1
  uint64_t *bytes[GROUPING_COUNT];       // by group
} Measurement;

static Item subject_of(const Node *node, Grouping grouping) {
  Item item = node->item;
  if (!item.module || grouping == BY_METHOD) return node->is_body ? item : (Item){0};
  if (grouping == BY_ASSEMBLY) return (Item){item.module, token_make(TABLE_MODULE, 1)};
  switch (token_table(item.token)) {
  case TABLE_TYPEDEF: return item;
  case TABLE_FIELD:
  case TABLE_METHOD:
  case TABLE_PROPERTY:
  case TABLE_EVENT: return item_owner(item);
  default: return (Item){0};
  }
}

static void measure_grouping(void *context, uint32_t grouping, Worker *worker) {
  (void)worker;
  Measurement *measurement = context;
  const ImplicationGraph *graph = measurement->graph;
  uint32_t *groups = NEW(uint32_t, graph->nodes.count);
  Map numbers = {0};
  for (uint32_t i = 0; i < graph->nodes.count; i++) {
    const Node *node = &graph->nodes.items[i];
    if (grouping == BY_PACKAGE) {
      groups[i] = node->item.module ? measurement->packages[node->item.module->index] : 0;
      continue;
    }
    Item subject = subject_of(node, grouping);
    if (!subject.module || !subject.token) continue;
    uint64_t *number = map_at(&numbers, item_key(subject));
    if (!*number) VECTOR_PUSH(measurement->subjects[grouping], subject);
    groups[i] = (uint32_t)(*number = *number ? *number : numbers.count);
  }
  uint32_t count = grouping == BY_PACKAGE ? measurement->input->package_count : numbers.count;
  map_free(&numbers);
  measurement->bytes[grouping] = dominated_weights(&measurement->derivation, groups, count, measurement->weights.plain);
  if (measurement->weights.likely) {
    uint64_t *more = dominated_weights(&measurement->likely_derivation, groups, count, measurement->weights.likely);
    for (uint32_t group = 1; group <= count; group++) measurement->bytes[grouping][group] += more[group];
    free(more);
  }
  free(groups);
}

static int largest_first(const void *left, const void *right) {
  const RetainedItem *a = left, *b = right;
  return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(item_key(a->item), item_key(b->item));
}

void retained_measure(Retained *retained, const Marker *marker, const RetainedInput *input) {
  Plan *plan = marker_plan(marker);
  ImplicationGraph graph;
  implication_graph_build(&graph, marker, input->conditions.items, input->conditions.count);
  Measurement measurement = {input, &graph, .weights = weights_of_output(&graph, plan, input),
                             .packages = NEW(uint32_t, plan->file_count)};
  FOR_EACH (assembly, input->assemblies) measurement.packages[assembly->module->index] = assembly->package;
  derivation_build(&measurement.derivation, &graph);
  implication_graph_drop_unlikely(&graph);
  if (measurement.weights.likely) derivation_build(&measurement.likely_derivation, &graph);
  VECTOR_FREE(graph.arcs);
  map_free(&graph.numbers);
  pool_run(plan->program->pool, GROUPING_COUNT, 1, measure_grouping, &measurement);
  *retained = (Retained){.packages = measurement.bytes[BY_PACKAGE]};
  for (Grouping grouping = 0; grouping < BY_PACKAGE; grouping++) {
    const uint64_t *bytes = measurement.bytes[grouping];
    FOR_EACH (subject, measurement.subjects[grouping])
      if (*++bytes) VECTOR_PUSH(retained->items, (RetainedItem){*subject, *bytes});
    VECTOR_FREE(measurement.subjects[grouping]);
    free(measurement.bytes[grouping]);
  }
  VECTOR_SORT(retained->items, largest_first);
  derivation_free(&measurement.derivation);
  derivation_free(&measurement.likely_derivation);
  implication_graph_free(&graph);
  free(measurement.weights.plain);
  free(measurement.weights.likely);
  free(measurement.packages);
}

void retained_free(Retained *retained) {
  VECTOR_FREE(retained->items);
  free(retained->packages);
  retained->packages = NULL;
}
