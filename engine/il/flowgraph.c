#include "il/flowgraph.h"

// What is known of each offset while blocks are being found.
enum { STARTS_INSTRUCTION = 1, STARTS_BLOCK = 2 };

typedef struct {
  IlFlowgraph *graph;
  Arena *arena;
  Error *error;
  uint8_t *marks;
  uint32_t leader_count;
  size_t target_count;
} Builder;

static bool invalid(const Builder *builder, uint32_t offset, const char *cause) {
  return il_error(builder->error, builder->graph->method, &builder->graph->body, offset, cause);
}

static void mark_leader(Builder *builder, size_t offset) {
  builder->leader_count += !(builder->marks[offset] & STARTS_BLOCK);
  builder->marks[offset] |= STARTS_BLOCK;
}

static uint32_t target_count(const IlInstruction *instruction) {
  return instruction->opcode == OP_SWITCH ? (uint32_t)instruction->operand : opcode_has_target(instruction->opcode);
}

static int64_t target_of(Bytes code, const IlInstruction *instruction, uint32_t index) {
  return instruction->opcode == OP_SWITCH ? il_switch_target(code, instruction, index) : instruction->operand;
}

static bool mark_targets(Builder *builder, const IlInstruction *instruction) {
  Bytes code = builder->graph->body.code;
  for (uint32_t i = 0, count = target_count(instruction); i < count; i++, builder->target_count++) {
    int64_t target = target_of(code, instruction, i);
    if (target < 0 || target >= (int64_t)code.size)
      return invalid(builder, instruction->offset, "a branch leaves the body");
    mark_leader(builder, (size_t)target);
  }
  return true;
}

static bool check_tokens(const Builder *builder) {
  const IlFlowgraph *graph = builder->graph;
  for (uint32_t i = 0; graph->body.stored_size && i < graph->token_count; i++) {
    const IlInstruction *instruction = &graph->instructions[graph->token_users[i]];
    if (!il_token_fits(graph->method.module, instruction->opcode, (Token)instruction->operand))
      return invalid(builder, instruction->offset, "the operand's token names nothing of the right kind");
  }
  return true;
}

// The instructions that need a second look are listed without a branch, which would be mispredicted half the time.
static bool decode_all(Builder *builder) {
  IlFlowgraph *graph = builder->graph;
  Bytes code = graph->body.code;
  IlInstruction *instructions = ARENA_UNSET(builder->arena, IlInstruction, code.size);
  uint32_t *token_users = ARENA_UNSET(builder->arena, uint32_t, code.size / sizeof(Token) + 1);
  uint32_t *enders = ARENA_UNSET(builder->arena, uint32_t, code.size + 1), count = 0, tokens = 0, ends = 0;
  uint8_t *marks = builder->marks;
  for (uint32_t offset = 0, next; offset < code.size; offset = next, count++) {
    next = il_decode(code, offset, &instructions[count]);
    if (!next) return invalid(builder, offset, "no valid instruction is here");
    Opcode written = instructions[count].written;
    marks[offset] |= STARTS_INSTRUCTION;
    token_users[tokens] = enders[ends] = count;
    tokens += opcode_has_token(written);
    ends += opcode_infos[written].flow >= FLOW_BRANCH;
  }
  graph->instructions = instructions;
  graph->instruction_count = count;
  graph->token_users = token_users;
  graph->token_count = tokens;
  for (uint32_t i = 0; i < ends; i++) {
    if (enders[i] + 1 < count) mark_leader(builder, instructions[enders[i] + 1].offset);
    if (!mark_targets(builder, &instructions[enders[i]])) return false;
  }
  return check_tokens(builder);
}

static void mark_regions(Builder *builder) {
  const IlBody *body = &builder->graph->body;
  for (const IlRegion *region = body->regions; region && region < body->regions + body->region_count; region++) {
    uint32_t bounds[] = {region->try_start, region->try_end, region->handler_start, region->handler_end,
                         region->filter_start};
    for (size_t i = 0; i < COUNT_OF(bounds); i++) mark_leader(builder, bounds[i]);
  }
}

static bool split_blocks(Builder *builder, IlBlock *blocks) {
  IlFlowgraph *graph = builder->graph;
  uint32_t size = (uint32_t)graph->body.code.size, count = 0;
  uint32_t *starting = ARENA_UNSET(builder->arena, uint32_t, size + 1);
  for (uint32_t i = 0; i < graph->instruction_count; i++) {
    uint32_t offset = graph->instructions[i].offset;
    if (!(builder->marks[offset] & STARTS_BLOCK)) continue;
    starting[offset] = count;
    blocks[count++] = (IlBlock){.offset = offset, .first = i};
  }
  starting[size] = count;
  for (uint32_t offset = 0; count != graph->block_count && offset < size; offset++)
    if (builder->marks[offset] == STARTS_BLOCK)
      return invalid(builder, offset, "a branch or region bound points inside an instruction");
  for (uint32_t i = 0; i < count; i++) {
    blocks[i].end = i + 1 < count ? blocks[i + 1].first : graph->instruction_count;
    blocks[i].size = (i + 1 < count ? blocks[i + 1].offset : size) - blocks[i].offset;
  }
  graph->block_starting = starting;
  return true;
}

static void link_blocks(const Builder *builder, IlBlock *blocks) {
  const IlFlowgraph *graph = builder->graph;
  uint32_t count = graph->block_count;
  uint32_t *edges = ARENA_UNSET(builder->arena, uint32_t, 2 * (builder->target_count + count));
  uint32_t *seen = ARENA_NEW(builder->arena, uint32_t, count);
  for (uint32_t from = 0; from < count; from++) {
    const IlInstruction *last = il_block_last(graph, from);
    uint32_t follows = opcode_falls_through(last->opcode) && from + 1 < count, total = follows + target_count(last);
    blocks[from].successors = edges;
    for (uint32_t i = 0; i < total; i++) {
      uint32_t to = i < follows ? from + 1 : graph->block_starting[target_of(graph->body.code, last, i - follows)];
      if (seen[to] == from + 1) continue;
      seen[to] = from + 1;
      blocks[to].predecessor_count++;
      *edges++ = to;
    }
    blocks[from].successor_count = (uint32_t)(edges - blocks[from].successors);
  }
  for (uint32_t to = 0, used = 0; to < count; used += blocks[to++].predecessor_count) {
    blocks[to].predecessors = edges + used;
    seen[to] = used;
  }
  for (uint32_t from = 0; from < count; from++)
    for (uint32_t i = 0; i < blocks[from].successor_count; i++) edges[seen[blocks[from].successors[i]]++] = from;
}

bool il_flowgraph_build(Item method, const IlBody *body, Arena *arena, IlFlowgraph *graph, Error *error) {
  *graph = (IlFlowgraph){.method = method, .body = *body};
  Builder builder = {
      .graph = graph, .arena = arena, .error = error, .marks = ARENA_NEW(arena, uint8_t, body->code.size + 1)};
  mark_leader(&builder, 0);
  mark_leader(&builder, body->code.size);
  if (!decode_all(&builder)) return false;
  mark_regions(&builder);
  graph->block_count = builder.leader_count - 1; // the body's end starts none
  IlBlock *blocks = ARENA_UNSET(arena, IlBlock, graph->block_count);
  graph->blocks = blocks;
  if (!split_blocks(&builder, blocks)) return false;
  link_blocks(&builder, blocks);
  return true;
}

bool il_flowgraph_sketch(Item method, const IlBody *body, Arena *arena, IlFlowgraph *sketch, Error *error) {
  Bytes code = body->code;
  uint32_t *users = ARENA_UNSET(arena, uint32_t, code.size / sizeof(Token) + 1), count = 0;
  IlInstruction *instructions = ARENA_UNSET(arena, IlInstruction, code.size / sizeof(Token) + 1);
  *sketch = (IlFlowgraph){.method = method, .body = *body, .instructions = instructions, .token_users = users};
  Builder builder = {.graph = sketch, .error = error};
  for (uint32_t offset = 0, next; offset < code.size; offset = next) {
    Opcode opcode;
    next = il_skip(code, offset, &opcode);
    if (!next) return invalid(&builder, offset, "no valid instruction is here");
    users[count] = offset;
    count += opcode_has_token(opcode);
  }
  for (uint32_t i = 0; i < count; i++) {
    const uint8_t *at = code.data + users[i];
    uint16_t opcode = *at == OPCODE_ESCAPE ? OPCODE_TWO_BYTES | *++at : *at;
    instructions[i] = (IlInstruction){users[i], opcode, opcode, load_u32(at + 1)};
    users[i] = i;
  }
  sketch->instruction_count = sketch->token_count = count;
  return check_tokens(&builder);
}

bool il_flowgraph_read(Item method, Arena *arena, IlFlowgraph *graph, Error *error) {
  IlBody body;
  return il_body_read(method.module, method.token, arena, &body, error) &&
         il_flowgraph_build(method, &body, arena, graph, error);
}

bool il_body_decodes(Item method, Arena *arena) {
  IlBody body;
  IlFlowgraph sketch;
  Error ignored = {0};
  bool decodes = il_body_read(method.module, method.token, arena, &body, &ignored) &&
                 il_flowgraph_sketch(method, &body, arena, &sketch, &ignored);
  error_clear(&ignored);
  return decodes;
}

uint32_t il_flowgraph_block_at(const IlFlowgraph *graph, uint32_t offset) {
  if (offset >= graph->body.code.size) return graph->block_count;
  uint32_t first = 0;
  for (uint32_t left = graph->block_count; left > 1; left -= left / 2)
    first += graph->blocks[first + left / 2].offset <= offset ? left / 2 : 0;
  return first;
}
