// Removes all that only built the operands of the calls that a rule took out. Each round finds what the last one left
// without a use: values that are only discarded, writes that nothing reads, and branches whose ways have become one.
#include "fold/prune.h"

#include "fold/liveness.h"
#include "metadata/resolve.h"

// A round takes time in step with the body, so a huge one gets fewer.
enum { WORK_LIMIT = 1 << 24, FEWEST_ROUNDS = 64, EMPTY_BLOCK_LIMIT = 64 };

typedef struct {
  Draft *draft;
  const Effects *effects;
  Arena *arena;
  Webs webs;
  uint8_t *known_effects; // by step: its Effect + 1, once it was asked for
  uint8_t *allowed_risks; // by step: an exception may be lost only with the statement of a removed call
  bool *was_dead;         // by step: a write that nothing read even before, and so built no operand
} Pruner;

static const IlInstruction *instruction_of(const Pruner *pruner, uint32_t index) {
  return &pruner->draft->graph->instructions[pruner->draft->steps[index].origin];
}

static Effect effect_of(Pruner *pruner, uint32_t index) {
  const Step *step = &pruner->draft->steps[index];
  Opcode opcode = step->op.opcode;
  if (step->is_pure || opcode == OP_POP || opcode == OP_DUP || opcode == OP_NOP || opcode == OP_SWITCH ||
      opcode_has_target(opcode))
    return EFFECT_NONE;
  uint8_t *known = &pruner->known_effects[index];
  if (*known) return (Effect)(*known - 1);
  Conduct conduct = effects_of(pruner->effects, pruner->draft->graph, instruction_of(pruner, index), pruner->arena);
  Effect effect = conduct.risk > pruner->allowed_risks[index] ? EFFECT_UNKNOWN : conduct.effect;
  *known = (uint8_t)(effect + 1);
  return effect;
}

static void discard_operands(Draft *draft, uint32_t index) {
  Step *step = &draft->steps[index];
  for (uint32_t i = index; i && opcode_infos[draft->steps[i - 1].op.opcode].flow == FLOW_PREFIX; i--)
    draft->steps[i - 1].is_deleted = true;
  *step = (Step){{OP_POP, step->pops, NULL}, step->origin, step->pops, .is_deleted = !step->pops, .discards = true};
}

static bool is_unwanted(const Web *web) { return web->is_discarded && !web->is_used; }

// If either result of a `dup` goes, the other is its operand. So only one of them can go in a round.
static bool drop_values(Pruner *pruner) {
  Draft *draft = pruner->draft;
  const Webs *webs = &pruner->webs;
  bool changed = false;
  FOR_EACH_LIVE_STEP(index, draft)
  if (draft->steps[index].op.opcode == OP_DUP && is_unwanted(web_made(webs, index, 1)))
    web_made(webs, index, 0)->is_used = true;
  FOR_EACH_LIVE_STEP(index, draft) {
    Step *step = &draft->steps[index];
    if (step->op.opcode == OP_POP) {
      for (uint32_t i = 0; i < step->pops; i++) step->op.operand -= is_unwanted(web_taken(webs, index, i));
      step->pops = (uint32_t)step->op.operand;
      step->is_deleted = !step->pops;
    }
    if (!step->pushes ||
        !(is_unwanted(web_made(webs, index, 0)) || is_unwanted(web_made(webs, index, step->pushes - 1U))))
      continue;
    changed = true;
    if (step->op.opcode == OP_DUP) {
      step->is_deleted = true;
    } else if (effect_of(pruner, index) == EFFECT_NONE) {
      discard_operands(draft, index);
    } else {
      step->pushes = 0;
      step->drops_result = true;
    }
  }
  return changed;
}

static bool only_writes_to(Pruner *pruner, const Web *web) {
  uint32_t taker = web_only_taker(web);
  return taker != NO_STEP && !pruner->draft->steps[taker].pushes && web_taken(&pruner->webs, taker, 0) == web &&
         effect_of(pruner, taker) == EFFECT_ON_FIRST;
}

// Whether a value is a new object that nothing else refers to. An initializer fills one in through copies.
static bool is_only_reference(Pruner *pruner, const Web *web) {
  const Webs *webs = &pruner->webs;
  for (uint32_t maker, steps = 0; (maker = web_only_maker(web)) != NO_STEP && steps < pruner->draft->step_count;
       steps++) {
    Opcode opcode = pruner->draft->steps[maker].op.opcode;
    if (opcode == OP_NEWARR || opcode == OP_NEWOBJ) return effect_of(pruner, maker) == EFFECT_NONE;
    bool passes_on =
        opcode == OP_DUP
            ? web == web_made(webs, maker, 0) && only_writes_to(pruner, web_made(webs, maker, 1))
            : effects_gives_first(pruner->effects, pruner->draft->plan->module, instruction_of(pruner, maker));
    if (!passes_on || !pruner->draft->steps[maker].pops) return false;
    web = web_taken(webs, maker, 0);
  }
  return false;
}

// By local: whether it holds only new objects, which are only written to.
static const bool *find_unread_objects(Pruner *pruner) {
  const Draft *draft = pruner->draft;
  bool *is_unread = memset(ARENA_UNSET(pruner->arena, bool, draft->local_count), true, draft->local_count);
  FOR_EACH_LIVE_STEP(index, draft) {
    const IlOp *op = &draft->steps[index].op;
    if (op->opcode < OP_LDLOC || op->opcode > OP_STLOC || !is_unread[op->operand]) continue;
    is_unread[op->operand] = op->opcode == OP_STLOC
                                 ? is_only_reference(pruner, web_taken(&pruner->webs, index, 0))
                                 : op->opcode == OP_LDLOC && only_writes_to(pruner, web_made(&pruner->webs, index, 0));
  }
  return is_unread;
}

// The compiler keeps each lambda's delegate in a static field, which the next use fills if this one does not.
static bool only_fills_cache(const Pruner *pruner, uint32_t index) {
  const Draft *draft = pruner->draft;
  if (draft->steps[index].op.opcode != OP_STSFLD) return false;
  Item field = resolve_member(draft->plan->module, (Token)draft->steps[index].op.operand);
  uint32_t maker = web_only_maker(web_taken(&pruner->webs, index, 0));
  if (!field.module || maker == NO_STEP || draft->steps[maker].op.opcode != OP_NEWOBJ) return false;
  const char *name = module_member_name(field.module, field.token);
  return strncmp(name, "<>9__", strlen("<>9__")) == 0 ||
         (name[0] == '<' && strstr(name, ">__") &&
          strncmp(module_type_name(field.module, module_owner(field.module, field.token)).name, "<>O", strlen("<>O")) ==
              0);
}

static bool writes_unread_object(Pruner *pruner, uint32_t index, const bool *unread_locals) {
  const Web *first = web_taken(&pruner->webs, index, 0);
  uint32_t maker = web_only_maker(first);
  const IlOp *source = maker == NO_STEP ? NULL : &pruner->draft->steps[maker].op;
  return source && (source->opcode == OP_LDLOC ? unread_locals[source->operand] : is_only_reference(pruner, first));
}

// All are found before any goes, as the webs describe the draft as it was.
static bool drop_writes(Pruner *pruner) {
  Draft *draft = pruner->draft;
  const uint32_t *dead_writes = liveness_dead_writes(&pruner->webs, pruner->effects, pruner->arena);
  const bool *unread_locals = find_unread_objects(pruner);
  uint32_t *doomed = ARENA_UNSET(pruner->arena, uint32_t, draft->step_count), count = 0;
  FOR_EACH_LIVE_STEP(index, draft) {
    const Step *step = &draft->steps[index];
    if (step->pushes || !step->pops || step->op.opcode == OP_POP || pruner->was_dead[index]) continue;
    bool is_unread = dead_writes[index] != NO_LOCAL || writes_unread_object(pruner, index, unread_locals);
    if (step->op.opcode == OP_STLOC
            ? dead_writes[index] != NO_LOCAL
            : only_fills_cache(pruner, index) || (is_unread && effect_of(pruner, index) == EFFECT_ON_FIRST))
      doomed[count++] = index;
  }
  for (uint32_t i = 0; i < count; i++) discard_operands(draft, doomed[i]);
  return count;
}

// Where a block leads once those that do nothing are passed over.
static uint32_t first_that_acts(const Draft *draft, uint32_t block) {
  for (uint32_t hops = 0;
       hops < EMPTY_BLOCK_LIMIT && block < draft->graph->block_count && !draft->blocks[block].opens_region; hops++) {
    uint32_t next = draft_next_kept(draft, block);
    for (const Step *step = draft->steps + draft->blocks[block].first; step < draft->steps + draft->blocks[block].end;
         step++) {
      if (step->is_deleted || step->op.opcode == OP_NOP) continue;
      if (step->op.opcode != OP_BR) return block;
      next = (uint32_t)step->op.operand;
    }
    block = next;
  }
  return block;
}

typedef struct {
  const Draft *draft;
  uint32_t end;
  bool all_meet;
} Ways;

static void compare_way(void *context, uint32_t block) {
  Ways *ways = context;
  ways->all_meet &= first_that_acts(ways->draft, block) == ways->end;
}

static bool drop_branches(Draft *draft) {
  bool changed = false;
  for (uint32_t block = draft->graph->block_count; block--;) {
    const Step *last = draft_last_step(draft, block);
    if (!last || opcode_infos[last->op.opcode].flow != FLOW_BRANCH) continue;
    Ways ways = {draft, first_that_acts(draft, draft_next_kept(draft, block)), true};
    draft_successors(draft, block, compare_way, &ways);
    if (ways.all_meet) discard_operands(draft, (uint32_t)(last - draft->steps));
    changed |= ways.all_meet;
  }
  return changed;
}

// Only blocks that do nothing can have been cut off.
static void drop_unreached(Draft *draft, const Webs *webs) {
  for (uint32_t index = 0; index < draft->graph->block_count; index++) {
    DraftBlock *block = &draft->blocks[index];
    if (!block->is_kept || block->is_stub || webs->is_reached[index]) continue;
    for (; block->end > block->first; block->end--) draft->steps[block->end - 1].is_deleted = true;
    block->is_kept = false;
  }
}

// A write that only a dead block read may go too.
static void note_dead_writes(Pruner *pruner) {
  const Draft *draft = pruner->draft;
  const IlFlowgraph *graph = draft->graph;
  const uint32_t *dead_writes = liveness_dead_writes(&pruner->webs, pruner->effects, pruner->arena);
  bool *was_read = ARENA_NEW(pruner->arena, bool, draft->local_count);
  for (uint32_t block = 0; block < graph->block_count; block++)
    for (uint32_t i = graph->blocks[block].first; !draft->blocks[block].is_kept && i < graph->blocks[block].end; i++)
      if (graph->instructions[i].opcode == OP_LDLOC || graph->instructions[i].opcode == OP_LDLOCA)
        was_read[graph->instructions[i].operand] = true;
  FOR_EACH_LIVE_STEP(index, draft)
  pruner->was_dead[index] =
      draft->steps[index].op.opcode == OP_STLOC && dead_writes[index] != NO_LOCAL && !was_read[dead_writes[index]];
}

static void drop_effects(Draft *draft, StepRange statement) {
  for (uint32_t index = statement.first; index < statement.call; index++) {
    Step *step = &draft->steps[index];
    if (step->is_deleted || opcode_infos[step->op.opcode].flow != FLOW_NEXT || step->op.opcode == OP_DUP) continue;
    if (step->pushes)
      step->is_pure = true;
    else if (step->op.opcode != OP_NOP)
      discard_operands(draft, index);
  }
}

// A store in a local may only serve another effect, which then says more.
static void find_kept_effect(Pruner *pruner, StepRange operands, RemovedCall *call) {
  for (uint32_t index = operands.first; index < operands.call && (!call->effect || call->effect->opcode == OP_STLOC);
       index++) {
    const Step *step = &pruner->draft->steps[index];
    if (!step->is_deleted && effect_of(pruner, index) != EFFECT_NONE) call->effect = instruction_of(pruner, index);
  }
}

// Gives whether its statement is to lose its effects. With no symbols, a check may be an earlier statement's.
static bool survey_call(Pruner *pruner, const RemovedCall *call, StepRange *operands, StepRange *statement) {
  const Draft *draft = pruner->draft;
  const Statement *shown = draft->facts->facts[call->origin]->statement;
  *operands = statements_find_operands(&pruner->webs, call->step);
  bool is_known = statements_find(&pruner->webs, call, *operands, statement);
  if (is_known) operands->first = statements_first_step(draft, call->step, shown->start);
  for (uint32_t index = operands->first; index < call->step; index++) {
    Risk risk = is_known && index >= statement->first ? RISK_CHECK : RISK_MISHAP;
    if (risk > pruner->allowed_risks[index]) pruner->allowed_risks[index] = (uint8_t)risk;
  }
  return is_known && shown->loses_effects && !statements_declares_local(&pruner->webs, *statement);
}

void draft_prune(Draft *draft, const Effects *effects) {
  Arena *arena = draft->arena;
  Pruner pruner = {draft,
                   effects,
                   arena,
                   .known_effects = ARENA_NEW(arena, uint8_t, draft->step_count),
                   .allowed_risks = ARENA_NEW(arena, uint8_t, draft->step_count),
                   .was_dead = ARENA_NEW(arena, bool, draft->step_count)};
  StepRange *operands = ARENA_UNSET(arena, StepRange, draft->removed_count);
  ArenaMark mark = arena_mark(arena);
  pruner.webs = webs_trace(draft, arena);
  note_dead_writes(&pruner);
  bool *loses_effects = ARENA_NEW(arena, bool, draft->removed_count);
  StepRange *statements = ARENA_UNSET(arena, StepRange, draft->removed_count);
  for (uint32_t i = 0; i < draft->removed_count; i++)
    loses_effects[i] = survey_call(&pruner, &draft->removed[i], &operands[i], &statements[i]);
  for (uint32_t i = 0; i < draft->removed_count; i++)
    if (loses_effects[i]) drop_effects(draft, statements[i]);
  for (uint32_t rounds = FEWEST_ROUNDS + WORK_LIMIT / (draft->step_count + 1), changed = true; changed; rounds--) {
    arena_release(arena, mark);
    pruner.webs = webs_trace(draft, arena);
    drop_unreached(draft, &pruner.webs);
    changed = rounds && (drop_values(&pruner) || drop_branches(draft) || drop_writes(&pruner));
  }
  for (uint32_t i = 0; i < draft->removed_count; i++) find_kept_effect(&pruner, operands[i], &draft->removed[i]);
}
