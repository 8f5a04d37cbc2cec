// Spreads the bytes of a trim's output over the facts that they depend on. Private to this folder.
#pragma once

#include "size/retained.h"

// Adds a node to the graph for whatever several rows share. Gives the bytes by node; the caller frees them.
float *weights_of_output(ImplicationGraph *graph, Plan *plan, const RetainedInput *input);
