// What falls with each group of nodes in a graph of implications: the weight of all that can't be derived without it.
// A derivation owns its memory until derivation_free.
#pragma once

#include "mark/implications.h"

// Each node's neighbours are `nodes[starts[node]]` up to the next node's start.
typedef struct {
  uint32_t *starts, *nodes;
} Neighbours;

// Its neighbours go by their places in `order`, so that a pass in that order reads memory from front to back.
typedef struct {
  U32Vector order;                  // the nodes that hold, each after enough of its premises
  Neighbours conclusions, premises; // only joints list the latter
} Derivation;

void derivation_build(Derivation *derivation, const ImplicationGraph *graph);
void derivation_free(Derivation *derivation);

// `groups` and `weights` are by node. Groups are numbered from 1 up to `group_count`, and 0 is none. Gives the weight
// that each group dominates, its own included, by its number; the caller frees that. Any thread may call it.
uint64_t *dominated_weights(const Derivation *derivation, const uint32_t *groups, uint32_t group_count,
                            const float *weights);
