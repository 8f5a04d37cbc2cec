// It follows the code in the order written. That is enough: until some branch is decided all paths run, so a value is
// constant only if it is so along every path from above. Where no such path is known, anything may be constant.
// A path is sure when it runs however the branches are decided. One such path to an unknown result settles that.
#include "analysis/screen.h"

#include "analysis/strings.h"

enum { ALL_FINDINGS = SCREEN_RESULT | SCREEN_BRANCH | SCREEN_FACT, JUMP_LIMIT = 16 };
// The first word has the arguments, and the others the locals.
enum { VARIABLE_WORDS = 4 };

typedef struct {
  Prospects words[VARIABLE_WORDS];
} Variables;

// What may be constant along a branch forward.
typedef struct {
  uint32_t target;
  bool is_sure;
  Prospects stack;
  Variables variables;
} Jump;

// What some returns have in common.
typedef struct {
  Prospects value;
  IlInstruction literal; // the last that was returned
} Returns;

typedef struct {
  Prospects stack; // the top value first
  Jump *jumps;     // those not yet arrived, the nearest last
  uint32_t jump_count, next_target;
  Variables now, ever; // on the path that falls through to here, and on any
  Variables is_set, read_unset, is_addressed;
  uint32_t findings;
  bool is_sure;
  Returns all_returns, sure_returns;
} Screen;

static Prospects first_of(uint32_t count) {
  return count < PROSPECT_LIMIT ? (UINT64_C(1) << 2 * count) - 1 : UINT64_MAX;
}

static Prospects take(Screen *screen, uint32_t count) {
  Prospects taken = screen->stack & first_of(count);
  screen->stack = count < PROSPECT_LIMIT ? ~(~screen->stack >> 2 * count) : UINT64_MAX;
  return taken;
}

static void push(Screen *screen, Prospects value) { screen->stack = screen->stack << 2 | value; }

// For at most three values.
static bool may_all_be_constant(Prospects values, uint32_t count) {
  enum { LOW_BITS = 0x15 };
  return ((values | values >> 1) & LOW_BITS) == (first_of(count) & LOW_BITS);
}

static void use_variable(Screen *screen, const IlInstruction *instruction) {
  uint32_t slot = (uint32_t)instruction->operand, is_local = instruction->opcode >= OP_LDLOC;
  bool is_tracked = slot < (is_local ? (VARIABLE_WORDS - 1) * PROSPECT_LIMIT : PROSPECT_LIMIT);
  uint32_t word = is_tracked ? is_local + slot / PROSPECT_LIMIT : 0, shift = slot % PROSPECT_LIMIT * 2;
  Prospects place = is_tracked ? (Prospects)MAY_BE_ANY << shift : 0, *now = &screen->now.words[word];
  if (instruction->opcode == OP_STLOC || instruction->opcode == OP_STARG) {
    *now = (*now & ~place) | (take(screen, 1) << shift & place);
    screen->ever.words[word] |= *now;
    screen->is_set.words[word] |= place;
  } else if (instruction->opcode == OP_LDLOCA || instruction->opcode == OP_LDARGA) {
    screen->is_addressed.words[word] |= place;
    push(screen, 0);
  } else {
    screen->read_unset.words[word] |= place & ~screen->is_set.words[word];
    push(screen, is_tracked ? (*now & ~screen->is_addressed.words[word] & place) >> shift : MAY_BE_ANY);
  }
}

static void add_return(Returns *returns, Prospects value, IlInstruction previous) {
  // Numbers that differ only above the lowest byte may still be one once returned.
  if (previous.opcode == OP_LDC_I4 && !(previous.operand &= UINT8_MAX) && value) value |= MAY_BE_ZERO;
  returns->value &= value;
  if (previous.opcode != OP_LDC_I4 && previous.opcode != OP_LDSTR && previous.opcode != OP_LDNULL) return;
  if (returns->literal.opcode &&
      (returns->literal.opcode != previous.opcode || returns->literal.operand != previous.operand))
    returns->value = 0;
  returns->literal = previous;
}

static void note_return(Screen *screen, IlInstruction previous) {
  Prospects value = take(screen, 1);
  screen->findings |= value ? SCREEN_RESULT : 0;
  add_return(&screen->all_returns, value, previous);
  if (screen->is_sure) add_return(&screen->sure_returns, value, previous);
}

// The stack has the last argument first.
static Prospects in_call_order(Prospects operands, uint32_t count) {
  Prospects arguments = 0;
  for (uint32_t index = count; operands && index--; operands >>= 2)
    arguments |= index < PROSPECT_LIMIT ? (operands & MAY_BE_ANY) << 2 * index : 0;
  return arguments;
}

static bool ask(Screen *screen, Item method, const IlInstruction *instruction, Oracle *oracle) {
  StackEffect effect = {opcode_infos[instruction->opcode].pops, opcode_infos[instruction->opcode].pushes};
  bool is_call = effect.pops == VARIES;
  if (is_call ? !il_call_effect(method.module, instruction, &effect)
              : !il_token_fits(method.module, instruction->opcode, (Token)instruction->operand))
    return false;
  Prospects operands = take(screen, effect.pops);
  Prospects result = 0;
  if (instruction->opcode != OP_NEWOBJ && instruction->opcode != OP_CALLI) {
    result = oracle->may_know(oracle, method, instruction, in_call_order(operands, effect.pops));
    if (is_call && operands && effect.pops <= 2 && may_all_be_constant(operands, effect.pops) &&
        strings_owns(method.module, (Token)instruction->operand))
      result = MAY_BE_ANY;
  }
  screen->findings |= result ? SCREEN_FACT : 0;
  if (effect.pushes) push(screen, result);
  return true;
}

static void step(Screen *screen, const IlInstruction *instruction) {
  Opcode opcode = instruction->opcode;
  const OpcodeInfo *info = &opcode_infos[opcode];
  Prospects operands = take(screen, info->pops);
  bool all = may_all_be_constant(operands, info->pops);
  if (opcode == OP_ENDFILTER) screen->findings |= all ? SCREEN_BRANCH : 0;
  Prospects result = all && info->pops && info->operand == OPERAND_NONE ? MAY_BE_ANY : 0;
  if ((opcode >= OP_LDNULL && opcode <= OP_LDC_R8) || opcode == OP_LDSTR)
    result = instruction->operand ? MAY_BE_NONZERO : MAY_BE_ZERO;
  if (opcode == OP_DUP) result = operands;
  if (opcode == OP_AND) result |= (operands | operands >> 2) & MAY_BE_ZERO;
  for (uint32_t i = 0; i < info->pushes; i++) push(screen, result);
}

static void depart(Screen *screen, const IlInstruction *instruction, bool is_sure) {
  uint32_t at = screen->jump_count, target = (uint32_t)instruction->operand;
  if (at == JUMP_LIMIT || instruction->operand <= instruction->offset || instruction->operand >= UINT32_MAX) return;
  for (; at && screen->jumps[at - 1].target < target; at--) screen->jumps[at] = screen->jumps[at - 1];
  screen->jumps[at] = (Jump){target, is_sure, screen->stack, screen->now};
  screen->next_target = screen->jumps[screen->jump_count++].target;
}

static void branch(Screen *screen, const IlInstruction *instruction) {
  Opcode opcode = instruction->opcode;
  uint32_t count = opcode_infos[opcode].pops;
  Prospects operands = take(screen, count);
  bool may_be_decided = may_all_be_constant(operands, count);
  bool may_always_jump = may_be_decided, may_never_jump = may_be_decided;
  if (opcode == OP_BRTRUE || opcode == OP_BRFALSE) {
    may_always_jump = operands & (opcode == OP_BRTRUE ? MAY_BE_NONZERO : MAY_BE_ZERO);
    may_never_jump = operands & (opcode == OP_BRTRUE ? MAY_BE_ZERO : MAY_BE_NONZERO);
  }
  screen->findings |= may_be_decided ? SCREEN_BRANCH : 0;
  if (opcode != OP_SWITCH) depart(screen, instruction, screen->is_sure && !may_never_jump);
  screen->is_sure &= !may_always_jump;
}

// Gives whether what fell through to here still counts.
static bool arrive(Screen *screen, uint32_t offset) {
  bool was_sure = screen->is_sure;
  while (screen->next_target <= offset && screen->jump_count) {
    const Jump *jump = &screen->jumps[--screen->jump_count];
    screen->next_target = screen->jump_count ? jump[-1].target : UINT32_MAX;
    bool all_paths_run = !(screen->findings & SCREEN_BRANCH);
    if (!all_paths_run && jump->is_sure < screen->is_sure) continue;
    Prospects overruled = !all_paths_run && jump->is_sure > screen->is_sure ? UINT64_MAX : 0;
    screen->stack = (screen->stack | overruled) & jump->stack;
    for (size_t i = 0; i < VARIABLE_WORDS; i++)
      screen->now.words[i] = (screen->now.words[i] | overruled) & jump->variables.words[i];
    screen->is_sure |= jump->is_sure;
  }
  return screen->is_sure == was_sure || !(screen->findings & SCREEN_BRANCH);
}

static uint32_t conclude(const Screen *screen) {
  // A constant stored after a load in the text may still come before it, by a branch backward.
  for (size_t i = 1; i < VARIABLE_WORDS; i++)
    if (screen->ever.words[i] & screen->read_unset.words[i] & ~screen->is_addressed.words[i]) return ALL_FINDINGS;
  const Returns *returns = screen->findings & SCREEN_BRANCH ? &screen->sure_returns : &screen->all_returns;
  return returns->value ? screen->findings : screen->findings & ~(uint32_t)SCREEN_RESULT;
}

uint32_t screen_body(Item method, const IlBody *body, Prospects arguments, Oracle *oracle) {
  Jump jumps[JUMP_LIMIT];
  Screen screen = {.jumps = jumps,
                   .next_target = UINT32_MAX,
                   .now = {{arguments}},
                   .ever = {{arguments}},
                   .is_sure = true,
                   .all_returns.value = MAY_BE_ANY,
                   .sure_returns.value = MAY_BE_ANY};
  IlInstruction instruction = {0}, previous;
  for (uint32_t offset = 0; offset < body->code.size;) {
    previous = instruction;
    if (screen.next_target <= offset && !arrive(&screen, offset)) previous.opcode = OP_NOP;
    offset = il_decode(body->code, offset, &instruction);
    if (!offset) return ALL_FINDINGS;
    switch (instruction.opcode) {
    case OP_LDARG:
    case OP_LDARGA:
    case OP_LDLOCA:
    case OP_STARG:
    case OP_LDLOC:
    case OP_STLOC: use_variable(&screen, &instruction); continue;
    case OP_CALL:
    case OP_CALLVIRT:
    case OP_CALLI:
    case OP_NEWOBJ:
    case OP_LDSFLD:
    case OP_STSFLD:
    case OP_SIZEOF:
      if (!ask(&screen, method, &instruction, oracle)) return ALL_FINDINGS;
      continue;
    case OP_RET: note_return(&screen, previous); break;
    case OP_BR:
    case OP_LEAVE: depart(&screen, &instruction, screen.is_sure); break;
    default:
      if (opcode_infos[instruction.opcode].flow == FLOW_BRANCH)
        branch(&screen, &instruction);
      else
        step(&screen, &instruction);
    }
    if (opcode_falls_through(instruction.opcode)) continue;
    screen.is_sure = false;
    screen.stack = UINT64_MAX;
    screen.now = screen.ever;
  }
  return conclude(&screen);
}
