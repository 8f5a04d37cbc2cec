// Removes what folding leaves useless: jumps to the next instruction, stores that nothing loads any more, and values
// that are computed only to be popped. Each of the three can make work for the others.
#include "fold/draft.h"

#include "metadata/resolve.h"

enum { ROUND_LIMIT = 16 };
#define NO_PRODUCER UINT32_MAX

static void become_pops(Step *step) {
  step->op = (IlOp){.opcode = OP_POP, .operand = step->pops};
  step->pushes = 0;
  step->is_pure = false;
  step->is_deleted = step->pops == 0;
}

static void find_targets(Draft *draft) {
  for (uint32_t block = 0; block < draft->graph->block_count; block++) draft->blocks[block].is_target = false;
  for (const Step *step = draft->steps; step < draft->steps + draft->step_count; step++) {
    if (step->is_deleted) continue;
    if (opcode_has_target(step->op.opcode)) draft->blocks[step->op.operand].is_target = true;
    for (uint32_t i = 0; step->op.opcode == OP_SWITCH && i < step->op.operand; i++)
      draft->blocks[step->op.targets[i]].is_target = true;
  }
}

// These pairs are opposites for floats too.
static Opcode opposite(Opcode opcode) {
  switch (opcode) {
  case OP_BRTRUE: return OP_BRFALSE;
  case OP_BRFALSE: return OP_BRTRUE;
  case OP_BEQ: return OP_BNE_UN;
  case OP_BNE_UN: return OP_BEQ;
  default: return OP_NOP;
  }
}

// The `br` that is all of block `next`, when only falling out of `block` reaches it.
static Step *lone_jump(const Draft *draft, uint32_t block, uint32_t next) {
  Step *jump = next < draft->graph->block_count ? draft_last_step(draft, next) : NULL;
  if (!jump || jump->op.opcode != OP_BR) return NULL;
  for (uint32_t between = block + 1; between <= next; between++)
    if (draft->blocks[between].is_target || draft->blocks[between].opens_region) return NULL;
  for (const Step *step = draft->steps + draft->blocks[next].first; step < jump; step++)
    if (!step->is_deleted) return NULL;
  return jump;
}

static bool drop_short_jumps(Draft *draft) {
  bool changed = false;
  uint32_t next = draft->graph->block_count, after_next = next; // the following blocks that have steps
  for (uint32_t block = next; block--;) {
    Step *last = draft_last_step(draft, block), *jump;
    if (last && last->op.opcode != OP_LEAVE && opcode_has_target(last->op.opcode) && last->op.operand > block) {
      if (last->op.operand <= next) {
        become_pops(last);
        changed = true;
      } else if (last->op.operand <= after_next && opposite(last->op.opcode) &&
                 (jump = lone_jump(draft, block, next))) {
        last->op = (IlOp){.opcode = opposite(last->op.opcode), .operand = jump->op.operand};
        jump->is_deleted = changed = true;
        next = after_next;
      }
    }
    if (!draft_last_step(draft, block)) continue;
    after_next = next;
    next = block;
  }
  return changed;
}

// A local that holds an object keeps it alive in a Debug build, and a pinned one keeps it in place.
static bool only_holds_data(const Draft *draft, uint32_t slot) {
  Bytes type = draft->local_types[slot];
  Element element = type.data[0] == ELEMENT_PINNED ? ELEMENT_PINNED : resolve_element(draft->plan->module, type);
  return element_size(element) || element == ELEMENT_STRING;
}

static bool reads_local(Opcode opcode) { return opcode == OP_LDLOC || opcode == OP_LDLOCA; }

static bool drop_dead_stores(Draft *draft, const bool *was_read, bool *is_read) {
  bool changed = false;
  memset(is_read, 0, draft->local_count);
  for (const Step *step = draft->steps; step < draft->steps + draft->step_count; step++)
    if (!step->is_deleted && reads_local(step->op.opcode)) is_read[step->op.operand] = true;
  for (Step *step = draft->steps; step < draft->steps + draft->step_count; step++) {
    uint32_t slot = (uint32_t)step->op.operand;
    if (step->is_deleted || step->op.opcode != OP_STLOC || is_read[slot] || !was_read[slot] ||
        !only_holds_data(draft, slot))
      continue;
    become_pops(step);
    changed = true;
  }
  return changed;
}

typedef struct {
  uint32_t *stack, depth;         // the step that pushed each value, as far down as this run of steps knows
  uint32_t *inputs, *first_input; // the same for what each step popped
  uint32_t input_count;
  uint32_t *work;
} Tracker;

// Both values that `dup` leaves count as its own: dropping either one is dropping the `dup`.
static bool cancel_pops(Draft *draft, Tracker *tracker, uint32_t index) {
  bool changed = false;
  uint32_t waiting = 0;
  for (tracker->work[waiting++] = index; waiting;) {
    uint32_t current = tracker->work[--waiting];
    Step *pop = &draft->steps[current];
    for (uint32_t i = tracker->first_input[current], end = i + pop->pops; i < end; i++) {
      uint32_t source = tracker->inputs[i];
      Step *producer = source == NO_PRODUCER ? NULL : &draft->steps[source];
      if (!producer || producer->is_deleted || (!producer->is_pure && producer->op.opcode != OP_DUP)) continue;
      if (producer->op.opcode == OP_DUP) producer->pops = 0;
      become_pops(producer);
      tracker->work[waiting++] = source;
      pop->op.operand--;
      changed = true;
    }
    pop->pops = (uint32_t)pop->op.operand;
    pop->is_deleted = pop->pops == 0;
  }
  return changed;
}

static bool drop_unused_values(Draft *draft, Tracker *tracker) {
  bool changed = false;
  tracker->depth = tracker->input_count = 0;
  for (const DraftBlock *block = draft->blocks; block < draft->blocks + draft->graph->block_count; block++) {
    if (block->is_target || block->opens_region) tracker->depth = 0;
    for (uint32_t index = block->first; index < block->end; index++) {
      const Step *step = &draft->steps[index];
      if (step->is_deleted) continue;
      tracker->first_input[index] = tracker->input_count;
      for (uint32_t i = 0; i < step->pops; i++)
        tracker->inputs[tracker->input_count++] = tracker->depth ? tracker->stack[--tracker->depth] : NO_PRODUCER;
      for (uint32_t i = 0; i < step->pushes; i++) tracker->stack[tracker->depth++] = index;
      if (opcode_infos[step->op.opcode].flow >= FLOW_BRANCH) tracker->depth = 0;
      if (step->op.opcode == OP_POP) changed |= cancel_pops(draft, tracker, index);
    }
  }
  return changed;
}

// A `leave` back to a loop's head must still leave its try. If the head is now empty and that try comes next, the
// target would be inside the try and its finally would not run; compilers keep a `nop` there for the same reason.
static void keep_leave_targets_outside(Draft *draft) {
  for (uint32_t block = 0; block < draft->graph->block_count; block++) {
    const Step *leave = draft_last_step(draft, block);
    if (!leave || leave->op.opcode != OP_LEAVE) continue;
    uint32_t target = (uint32_t)leave->op.operand;
    for (uint32_t next = target; next < block && !draft_last_step(draft, next);) {
      if (!draft->blocks[++next].opens_try) continue;
      Step *kept = &draft->steps[draft->blocks[target].first];
      *kept = (Step){.op.opcode = OP_NOP, .origin = kept->origin};
      break;
    }
  }
}

void draft_tidy(Draft *draft) {
  Arena *arena = draft->arena;
  bool *was_read = ARENA_NEW(arena, bool, draft->local_count), *is_read = ARENA_NEW(arena, bool, draft->local_count);
  for (uint32_t i = 0; i < draft->graph->instruction_count; i++)
    if (reads_local(draft->graph->instructions[i].opcode)) was_read[draft->graph->instructions[i].operand] = true;
  size_t pops = 0;
  for (uint32_t i = 0; i < draft->step_count; i++) pops += draft->steps[i].pops;
  Tracker tracker = {.stack = ARENA_UNSET(arena, uint32_t, 2 * (size_t)draft->step_count),
                     .inputs = ARENA_UNSET(arena, uint32_t, pops),
                     .first_input = ARENA_UNSET(arena, uint32_t, draft->step_count),
                     .work = ARENA_UNSET(arena, uint32_t, draft->step_count)};
  find_targets(draft);
  for (uint32_t round = 0, changed = true; changed && round < ROUND_LIMIT; round++) {
    changed = drop_short_jumps(draft);
    changed |= drop_dead_stores(draft, was_read, is_read);
    find_targets(draft);
    changed |= drop_unused_values(draft, &tracker);
  }
  keep_leave_targets_outside(draft);
}
