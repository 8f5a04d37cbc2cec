#include "fold/liveness.h"

#include "base/bitset.h"
#include "metadata/attribute.h"
#include "metadata/resolve.h"

// Past this many words of bits, every local counts as read.
enum { WORD_LIMIT = 1 << 20 };

// An address is used where it is taken off the stack, which may be long after the `ldloca`.
typedef struct {
  uint32_t target;     // the local that the first operand is in
  uint32_t first_read; // a `ldloca` whose local this step reads
  uint32_t next_read;  // of a `ldloca`: another for the same step
  bool replaces;       // it gives all of `target` a new value
} Access;

typedef struct {
  const Webs *webs;
  const Draft *draft;
  const Effects *effects;
  Access *accesses; // by step
  size_t words;
  uint64_t *entries;      // by block
  uint64_t *always;       // those whose address got away, and those that a handler reads
  uint64_t *after_leaves; // what may follow a `finally`
  uint64_t *live;
} Liveness;

static bool is_byref_like(Module *module, Bytes type) {
  Item definition =
      resolve_element(module, type) == ELEMENT_VALUETYPE ? resolve_signature_type(module, type) : (Item){0};
  return definition.module &&
         attribute_find(definition.module, definition.token, "System.Runtime.CompilerServices", "IsByRefLikeAttribute");
}

static bool may_hold_address(Module *module, Bytes type) {
  Element element = resolve_element(module, type);
  if (element == ELEMENT_VALUETYPE) return !resolve_signature_type(module, type).module || is_byref_like(module, type);
  return element == ELEMENT_BYREF || element == ELEMENT_PTR || element == ELEMENT_I || element == ELEMENT_U ||
         element == ELEMENT_TYPEDBYREF;
}

// A callee can put an address only in its result, or in a ref struct; and the address of a ref struct not even there.
static bool call_keeps_address(const Liveness *liveness, const Step *call, uint32_t local, bool is_first) {
  Module *module = liveness->draft->plan->module;
  Cursor signature = cursor_over(signature_of(module, (Token)call->op.operand));
  MethodHeader header = signature_method_header(&signature);
  if (may_hold_address(module, signature_type(&signature))) return true;
  if (is_byref_like(module, liveness->draft->local_types[local])) return false;
  bool has_other_places = !is_first;
  for (uint32_t i = 0; i < header.parameter_count; i++) {
    Cursor parameter = cursor_over(signature_type(&signature));
    has_other_places |= signature_peek(&parameter) == ELEMENT_BYREF && (i || signature_implies_this(header.convention));
  }
  return has_other_places;
}

static bool loads_through(Opcode opcode) {
  return opcode == OP_LDFLD || opcode == OP_LDOBJ || (opcode >= OP_LDIND_I1 && opcode <= OP_LDIND_REF);
}

static bool stores_through(Opcode opcode) {
  return opcode == OP_STFLD || opcode == OP_STOBJ || opcode == OP_INITOBJ ||
         (opcode >= OP_STIND_REF && opcode <= OP_STIND_R8);
}

// False when the address may outlive the step that takes it.
static bool follow_address(Liveness *liveness, uint32_t source) {
  const Draft *draft = liveness->draft;
  uint32_t local = (uint32_t)draft->steps[source].op.operand;
  for (uint32_t maker = source, steps = 0; steps < draft->step_count; steps++) {
    if (!draft->steps[maker].pushes) return true;
    const Web *web = web_made(liveness->webs, maker, 0);
    uint32_t taker = web_only_taker(web);
    if (!web->is_used) return true;
    if (taker == NO_STEP) return false;
    const Step *step = &draft->steps[taker];
    Opcode opcode = step->op.opcode;
    bool is_first = web_taken(liveness->webs, taker, 0) == web, is_call = opcode == OP_CALL || opcode == OP_CALLVIRT;
    if (is_first &&
        effects_gives_first(liveness->effects, draft->plan->module, &draft->graph->instructions[step->origin])) {
      maker = taker;
      continue;
    }
    if (is_call ? call_keeps_address(liveness, step, local, is_first)
                : !is_first || !(loads_through(opcode) || stores_through(opcode)))
      return false;
    Access *access = &liveness->accesses[taker];
    bool constructs = is_call && strcmp(module_member_name(draft->plan->module, (Token)step->op.operand), ".ctor") == 0;
    if (is_first) access->target = local;
    if (is_first) access->replaces = maker == source && (opcode == OP_INITOBJ || constructs);
    if (is_first && (access->replaces || stores_through(opcode))) return true;
    liveness->accesses[source].next_read = access->first_read;
    access->first_read = source;
    return true;
  }
  return false;
}

static void find_accesses(Liveness *liveness) {
  const Draft *draft = liveness->draft;
  for (uint32_t i = 0; i < draft->step_count; i++) liveness->accesses[i] = (Access){NO_LOCAL, NO_STEP, NO_STEP, false};
  for (uint32_t local = 0; local < draft->local_count; local++)
    if (draft->local_types[local].data[0] == ELEMENT_PINNED) bitset_add(liveness->always, local);
  FOR_EACH_LIVE_STEP(index, draft) {
    const IlOp *op = &draft->steps[index].op;
    if (op->opcode == OP_STLOC) liveness->accesses[index] = (Access){(uint32_t)op->operand, NO_STEP, NO_STEP, true};
    if (op->opcode == OP_LDLOCA && !follow_address(liveness, index)) bitset_add(liveness->always, (size_t)op->operand);
  }
}

static bool add_all(const Liveness *liveness, uint64_t *to, const uint64_t *from) {
  bool grew = false;
  for (size_t i = 0; i < liveness->words; i++) {
    grew |= from[i] & ~to[i];
    to[i] |= from[i];
  }
  return grew;
}

static uint64_t *entry_of(const Liveness *liveness, uint32_t block) {
  return liveness->entries + block * liveness->words;
}

static void take_in(void *context, uint32_t block) {
  Liveness *liveness = context;
  if (block < liveness->draft->graph->block_count) add_all(liveness, liveness->live, entry_of(liveness, block));
}

// Backward. Gives whether anything is live that was not known to be.
static bool run_block(Liveness *liveness, uint32_t block, uint32_t *dead_writes) {
  const Draft *draft = liveness->draft;
  const Step *last = draft_last_step(draft, block);
  uint64_t *live = memset(liveness->live, 0, liveness->words * sizeof *live);
  draft_successors(draft, block, take_in, liveness);
  bool grew = last && last->op.opcode == OP_LEAVE && add_all(liveness, liveness->after_leaves, live);
  if (last && last->op.opcode == OP_ENDFINALLY) add_all(liveness, live, liveness->after_leaves);
  for (uint32_t index = draft->blocks[block].end; index-- > draft->blocks[block].first;) {
    const Access *access = &liveness->accesses[index];
    if (draft->steps[index].is_deleted) continue;
    bool is_dead = access->target != NO_LOCAL && !bitset_has(live, access->target) &&
                   !bitset_has(liveness->always, access->target);
    dead_writes[index] = is_dead ? access->target : NO_LOCAL;
    if (access->replaces) bitset_remove(live, access->target);
    if (draft->steps[index].op.opcode == OP_LDLOC) bitset_add(live, (size_t)draft->steps[index].op.operand);
    for (uint32_t read = access->first_read; read != NO_STEP; read = liveness->accesses[read].next_read)
      bitset_add(live, (size_t)draft->steps[read].op.operand);
  }
  return add_all(liveness, entry_of(liveness, block), live) | grew;
}

// Any instruction may throw, so what a handler reads is live throughout.
static bool add_handlers(const Liveness *liveness) {
  const IlFlowgraph *graph = liveness->draft->graph;
  bool grew = false;
  for (const IlRegion *region = graph->body.regions; region < graph->body.regions + graph->body.region_count;
       region++) {
    grew |= add_all(liveness, liveness->always, entry_of(liveness, graph->block_starting[region->handler_start]));
    if (region->kind == REGION_FILTER)
      grew |= add_all(liveness, liveness->always, entry_of(liveness, graph->block_starting[region->filter_start]));
  }
  return grew;
}

uint32_t *liveness_dead_writes(const Webs *webs, const Effects *effects, Arena *arena) {
  const Draft *draft = webs->draft;
  uint32_t blocks = draft->graph->block_count, *dead_writes = ARENA_UNSET(arena, uint32_t, draft->step_count);
  size_t words = BITSET_WORDS(draft->local_count);
  for (uint32_t i = 0; i < draft->step_count; i++) dead_writes[i] = NO_LOCAL;
  if (words * blocks > WORD_LIMIT) return dead_writes;
  Liveness liveness = {webs,
                       draft,
                       effects,
                       ARENA_UNSET(arena, Access, draft->step_count),
                       words,
                       .entries = ARENA_NEW(arena, uint64_t, words * blocks),
                       .always = ARENA_NEW(arena, uint64_t, words),
                       .after_leaves = ARENA_NEW(arena, uint64_t, words),
                       .live = ARENA_NEW(arena, uint64_t, words)};
  find_accesses(&liveness);
  for (bool grew = true; grew;) {
    grew = false;
    for (uint32_t block = blocks; block--;)
      if (webs->is_reached[block]) grew |= run_block(&liveness, block, dead_writes);
    grew |= add_handlers(&liveness);
  }
  return dead_writes;
}
