// A body's instructions and basic blocks, in the caller's arena. Edges are those of ordinary control flow: a handler
// has no predecessor, and `leave` leads straight to its target.
#pragma once

#include "il/decode.h"

typedef struct {
  uint32_t offset, size;
  uint32_t first, end; // instruction indexes
  uint32_t successor_count, predecessor_count;
  const uint32_t *successors, *predecessors; // block indexes, each once; the block that follows comes first
} IlBlock;

typedef struct {
  Item method;
  IlBody body;
  const IlInstruction *instructions;
  uint32_t instruction_count;
  const uint32_t *token_users; // the indexes of the instructions whose operand is a token
  uint32_t token_count;
  const IlBlock *blocks;
  uint32_t block_count;
  const uint32_t *block_starting; // by offset, where a block starts: its index. At the body's end: block_count
} IlFlowgraph;

// Checks every opcode, branch target and region bound, and the tokens of a body that came from the file.
bool il_flowgraph_build(Item method, const IlBody *body, Arena *arena, IlFlowgraph *graph, Error *error);
// The same, for a method's own body, which it must have.
bool il_flowgraph_read(Item method, Arena *arena, IlFlowgraph *graph, Error *error);
// A sketch has no blocks, and of the instructions only those whose operand is a token. It costs a fifth as much.
bool il_flowgraph_sketch(Item method, const IlBody *body, Arena *arena, IlFlowgraph *sketch, Error *error);
// Whether a method's own body holds only known instructions and valid tokens. If it does and still has no graph, its
// control flow is invalid, which some tools emit; if it does not, the file is damaged.
bool il_body_decodes(Item method, Arena *arena);
// The index of the block that holds an offset, or block_count.
uint32_t il_flowgraph_block_at(const IlFlowgraph *graph, uint32_t offset);

static inline const IlInstruction *il_block_last(const IlFlowgraph *graph, uint32_t block) {
  return &graph->instructions[graph->blocks[block].end - 1];
}
