// It follows the code in the order written. That is enough: until some branch is decided all paths run, so a value is
// constant only if it is so along every path from above. Where no such path is known, anything may be constant.
// A path is sure when it runs however the branches are decided. One such path to an unknown result settles that.
#include "analysis/screen.h"

#include "analysis/strings.h"

enum { ALL_FINDINGS = SCREEN_RESULT | SCREEN_BRANCH | SCREEN_FACT, JUMP_LIMIT = 16 };
#define NO_PREVIOUS UINT32_MAX
// The first word has the arguments, and the others the locals.
enum { VARIABLE_WORDS = 4 };

typedef struct {
  MaybeConstantMask words[VARIABLE_WORDS];
} Variables;

// What may be constant along a branch forward.
typedef struct {
  uint32_t target;
  bool is_sure;
  MaybeConstantMask stack;
  Variables variables;
} Jump;

// What some returns have in common.
typedef struct {
  MaybeConstantMask value;
  IlInstruction literal; // the last that was returned
} Returns;

typedef struct {
  MaybeConstantMask stack; // the top value first
  Jump *jumps;             // those not yet arrived, the nearest last
  uint32_t jump_count, next_target;
  Variables now, ever; // on the path that falls through to here, and on any
  Variables lost;      // has at some time held no constant
  Variables is_set, read_unset, is_addressed;
  uint32_t findings;
  bool is_sure;
  Returns all_returns, sure_returns;
} Screen;

typedef enum {
  ROLE_OTHER,
  ROLE_LOAD,
  ROLE_STORE,
  ROLE_ADDRESS,
  ROLE_LITERAL,
  ROLE_DUP,
  ROLE_QUESTION,
  ROLE_BRANCH,
  ROLE_JUMP,
  ROLE_RETURN
} Role;

#define ROLE_OF(op, flow)                                                                                              \
  ((op) == OP_LDARG || (op) == OP_LDLOC                                              ? ROLE_LOAD                       \
   : (op) == OP_STARG || (op) == OP_STLOC                                            ? ROLE_STORE                      \
   : (op) == OP_LDARGA || (op) == OP_LDLOCA                                          ? ROLE_ADDRESS                    \
   : ((op) >= OP_LDNULL && (op) <= OP_LDC_R8) || (op) == OP_LDSTR                    ? ROLE_LITERAL                    \
   : (op) == OP_DUP                                                                  ? ROLE_DUP                        \
   : (op) == OP_CALL || (op) == OP_CALLVIRT || (op) == OP_CALLI || (op) == OP_NEWOBJ ? ROLE_QUESTION                   \
   : (op) == OP_LDSFLD || (op) == OP_STSFLD || (op) == OP_SIZEOF                     ? ROLE_QUESTION                   \
   : (flow) == FLOW_BRANCH                                                           ? ROLE_BRANCH                     \
   : (flow) == FLOW_JUMP                                                             ? ROLE_JUMP                       \
   : (op) == OP_RET                                                                  ? ROLE_RETURN                     \
                                                                                     : ROLE_OTHER)

static const uint8_t roles[OPCODE_COUNT] = {
#define OPCODE(id, text, code, operand, pops, pushes, flow, general, implied)                                          \
  [code] = ROLE_OF(OP_##general, FLOW_##flow),
#include "il/opcodes.def"
};

static MaybeConstantMask first_of(uint32_t count) {
  return count < MAYBE_CONSTANT_LIMIT ? (UINT64_C(1) << 2 * count) - 1 : UINT64_MAX;
}

static MaybeConstantMask take(Screen *screen, uint32_t count) {
  MaybeConstantMask taken = screen->stack & first_of(count);
  screen->stack = count < MAYBE_CONSTANT_LIMIT ? ~(~screen->stack >> 2 * count) : UINT64_MAX;
  return taken;
}

static void push(Screen *screen, MaybeConstantMask value) { screen->stack = screen->stack << 2 | value; }

// For at most three values.
static bool may_all_be_constant(MaybeConstantMask values, uint32_t count) {
  enum { LOW_BITS = 0x15 };
  return ((values | values >> 1) & LOW_BITS) == (first_of(count) & LOW_BITS);
}

// Where a variable's two bits are. The mask is empty for one that is not tracked.
typedef struct {
  uint32_t word, shift;
  MaybeConstantMask mask;
} Place;

static inline Place place_of(Bytes code, uint32_t next, const OpcodeInfo *info) {
  uint32_t slot = info->operand_size == 2 ? load_u16(code.data + next - 2)
                                          : (code.data[next - 1] & (uint32_t)info->mask) + (uint32_t)info->implied;
  uint32_t is_local = info->general >= OP_LDLOC, shift = slot % MAYBE_CONSTANT_LIMIT * 2;
  if (slot >= (is_local * (VARIABLE_WORDS - 2) + 1) * MAYBE_CONSTANT_LIMIT) return (Place){0};
  return (Place){is_local + slot / MAYBE_CONSTANT_LIMIT, shift, (MaybeConstantMask)MAY_BE_ANY << shift};
}

static void load(Screen *screen, Place place) {
  MaybeConstantMask visible = screen->now.words[place.word] & ~screen->is_addressed.words[place.word];
  screen->read_unset.words[place.word] |= place.mask & ~screen->is_set.words[place.word];
  push(screen, place.mask ? (visible & place.mask) >> place.shift : MAY_BE_ANY);
}

static void store(Screen *screen, Place place) {
  MaybeConstantMask *now = &screen->now.words[place.word];
  *now = (*now & ~place.mask) | (take(screen, 1) << place.shift & place.mask);
  screen->ever.words[place.word] |= *now;
  screen->lost.words[place.word] |= *now & place.mask ? 0 : place.mask;
  screen->is_set.words[place.word] |= place.mask;
}

static void take_address(Screen *screen, Place place) {
  screen->is_addressed.words[place.word] |= place.mask;
  push(screen, 0);
}

static inline IlInstruction decoded(Bytes code, uint32_t offset) {
  IlInstruction instruction = {0};
  if (offset < code.size) il_decode(code, offset, &instruction);
  return instruction;
}

static void add_return(Returns *returns, MaybeConstantMask value, IlInstruction previous) {
  // Numbers that differ only above the lowest byte may still be one once returned.
  if (previous.opcode == OP_LDC_I4 && !(previous.operand &= UINT8_MAX) && value) value |= MAY_BE_ZERO;
  returns->value &= value;
  if (previous.opcode != OP_LDC_I4 && previous.opcode != OP_LDSTR && previous.opcode != OP_LDNULL) return;
  if (returns->literal.opcode &&
      (returns->literal.opcode != previous.opcode || returns->literal.operand != previous.operand))
    returns->value = 0;
  returns->literal = previous;
}

static void note_return(Screen *screen, Bytes code, uint32_t previous_offset) {
  MaybeConstantMask value = take(screen, 1);
  IlInstruction previous = decoded(code, value ? previous_offset : NO_PREVIOUS);
  screen->findings |= value ? SCREEN_RESULT : 0;
  add_return(&screen->all_returns, value, previous);
  if (screen->is_sure) add_return(&screen->sure_returns, value, previous);
}

// The stack has the last argument first.
static MaybeConstantMask in_call_order(MaybeConstantMask operands, uint32_t count) {
  MaybeConstantMask arguments = 0;
  for (uint32_t index = count; operands && index--; operands >>= 2)
    arguments |= index < MAYBE_CONSTANT_LIMIT ? (operands & MAY_BE_ANY) << 2 * index : 0;
  return arguments;
}

static bool ask(Screen *screen, Item method, const IlInstruction *instruction, Oracle *oracle) {
  StackEffect effect = {opcode_infos[instruction->opcode].pops, opcode_infos[instruction->opcode].pushes};
  bool is_call = effect.pops == VARIES;
  if (is_call ? !il_call_effect(method.module, instruction, &effect)
              : !il_token_fits(method.module, instruction->opcode, (Token)instruction->operand))
    return false;
  MaybeConstantMask operands = take(screen, effect.pops);
  MaybeConstantMask result = 0;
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

static void step(Screen *screen, const OpcodeInfo *info) {
  MaybeConstantMask operands = take(screen, info->pops), result = 0;
  if (operands && may_all_be_constant(operands, info->pops)) {
    if (info->general == OP_ENDFILTER) screen->findings |= SCREEN_BRANCH;
    if (info->operand == OPERAND_NONE) result = MAY_BE_ANY;
  }
  if (info->general == OP_AND) result |= (operands | operands >> 2) & MAY_BE_ZERO;
  screen->stack = screen->stack << 2 * info->pushes | (result & first_of(info->pushes));
}

static void depart(Screen *screen, IlInstruction jump, bool is_sure) {
  uint32_t at = screen->jump_count, target = (uint32_t)jump.operand;
  if (at == JUMP_LIMIT || jump.operand <= jump.offset || jump.operand >= UINT32_MAX) return;
  for (; at && screen->jumps[at - 1].target < target; at--) screen->jumps[at] = screen->jumps[at - 1];
  screen->jumps[at] = (Jump){target, is_sure, screen->stack, screen->now};
  screen->next_target = screen->jumps[screen->jump_count++].target;
}

static void branch(Screen *screen, IlInstruction instruction) {
  Opcode opcode = instruction.opcode;
  uint32_t count = opcode_infos[opcode].pops;
  MaybeConstantMask operands = take(screen, count);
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
    MaybeConstantMask overruled = !all_paths_run && jump->is_sure > screen->is_sure ? UINT64_MAX : 0;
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

static bool starts_handler(const IlBody *body, uint32_t offset) {
  enum { SEARCHED_REGIONS = 16 };
  for (uint32_t i = 0; i < body->region_count && i < SEARCHED_REGIONS; i++)
    if (body->regions[i].handler_start == offset) return true;
  return false;
}

// A handler sees all the values that a variable had in its try.
static void end_path(Screen *screen, bool before_handler) {
  screen->is_sure = false;
  screen->stack = UINT64_MAX;
  screen->now = screen->ever;
  for (size_t i = 0; before_handler && i < VARIABLE_WORDS; i++) screen->now.words[i] &= ~screen->lost.words[i];
}

// Most instructions are never decoded, since their operands do not matter.
uint32_t screen_body(Item method, const IlBody *body, MaybeConstantMask arguments, Oracle *oracle) {
  Jump jumps[JUMP_LIMIT];
  Screen screen = {.jumps = jumps,
                   .next_target = UINT32_MAX,
                   .now = {{arguments}},
                   .ever = {{arguments}},
                   .is_sure = true,
                   .all_returns.value = MAY_BE_ANY,
                   .sure_returns.value = MAY_BE_ANY};
  Bytes code = body->code;
  for (uint32_t offset = 0, previous = NO_PREVIOUS, next; offset < code.size; previous = offset, offset = next) {
    if (screen.next_target <= offset && !arrive(&screen, offset)) previous = NO_PREVIOUS;
    Opcode written;
    if (!(next = il_skip(code, offset, &written))) return ALL_FINDINGS;
    const OpcodeInfo *info = &opcode_infos[written];
    switch (roles[written]) {
    case ROLE_LOAD: load(&screen, place_of(code, next, info)); continue;
    case ROLE_STORE: store(&screen, place_of(code, next, info)); continue;
    case ROLE_ADDRESS: take_address(&screen, place_of(code, next, info)); continue;
    case ROLE_LITERAL: push(&screen, decoded(code, offset).operand ? MAY_BE_NONZERO : MAY_BE_ZERO); continue;
    case ROLE_DUP: push(&screen, screen.stack & MAY_BE_ANY); continue;
    case ROLE_QUESTION:
      if (!ask(&screen, method, &(IlInstruction){offset, written, written, load_u32(code.data + next - sizeof(Token))},
               oracle))
        return ALL_FINDINGS;
      continue;
    case ROLE_BRANCH: branch(&screen, decoded(code, offset)); continue;
    case ROLE_JUMP: depart(&screen, decoded(code, offset), screen.is_sure); break;
    case ROLE_RETURN: note_return(&screen, code, previous); break;
    default:
      step(&screen, info);
      if (opcode_falls_through(written)) continue;
    }
    end_path(&screen, !(screen.findings & SCREEN_BRANCH) && starts_handler(body, next));
  }
  return conclude(&screen);
}
