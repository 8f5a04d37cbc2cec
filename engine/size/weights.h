// Spreads the bytes of a trim's output over the facts that they depend on. Private to this folder.
#pragma once

#include "size/retained.h"

// Bytes by node. The caller frees both arrays.
typedef struct {
  float *plain;
  float *likely; // native code, which stays only while its method is likely to run; null if that makes no difference
} Weights;

// Adds a node to the graph for whatever several rows share.
Weights weights_of_output(ImplicationGraph *graph, Plan *plan, const RetainedInput *input);
