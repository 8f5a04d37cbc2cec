// Why marking kept what it did, as a graph. A node is a fact, such as "this type has instances", and an edge an
// implication. A joint holds once all the nodes that lead to it do, and any other node once one of them does.
// The graph owns its memory until implication_graph_free, and its marker must outlive it.
#pragma once

#include "mark/mark.h"

enum { NODE_ROOT = 0 }; // holds from the start, and stands for any fact that marking never met

typedef struct {
  uint32_t premise, conclusion;
} Arc;

typedef struct {
  Item item; // the row that the fact is about, if any
  bool is_joint;
  bool is_body; // the fact is that a method has its own body
} Node;

typedef struct {
  VECTOR(Node) nodes;
  VECTOR(Arc) arcs;
  Map numbers; // by fact
  // The arcs in this range come from reflection on the runtime's own types. A method that only they keep is unlikely to
  // run, and so loses its native code.
  uint32_t unlikely_start, unlikely_end;
} ImplicationGraph;

// The roots of a cause are needed only while some such item is in use: a method's body, or any other item's row.
// An unknown item, or one that does not ship, is always in use.
typedef struct {
  Cause cause;
  Item item;
} CauseCondition;

// For a marker that is done, and had `records_implications`.
void implication_graph_build(ImplicationGraph *graph, const Marker *marker, const CauseCondition *conditions,
                             uint32_t count);
void implication_graph_drop_unlikely(ImplicationGraph *graph);
void implication_graph_free(ImplicationGraph *graph);

uint32_t implication_node_of_row(const ImplicationGraph *graph, Item row);
uint32_t implication_node_of_body(const ImplicationGraph *graph, Item method);
// A node of the caller's own, to which it can add arcs.
uint32_t implication_add_node(ImplicationGraph *graph);
