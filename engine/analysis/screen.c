// It follows the code in the order written. That is enough: until some branch is decided all paths run, so a value is
// constant only if it is so along every path from above. Where no such path is known, anything may be constant.
#include "analysis/screen.h"

#include "analysis/strings.h"

enum { ALL_FINDINGS = SCREEN_RESULT | SCREEN_BRANCH | SCREEN_FACT, TRACKED = 64, JUMP_LIMIT = 16 };

// A bit for each argument, or each local.
typedef struct {
  uint64_t now, ever; // may hold a constant: on the path that falls through to here, and on any
  uint64_t is_set, read_unset, is_addressed;
} Variables;

// What may be constant along a branch forward.
typedef struct {
  uint32_t target;
  uint64_t stack, variables[2];
} Jump;

typedef struct {
  uint64_t stack; // a bit for each value that may be constant, the top one lowest
  Jump *jumps;    // those not yet arrived, the nearest last
  uint32_t jump_count, next_target;
  Variables variables[2];
  uint32_t findings;
  bool some_return_varies;
  IlInstruction returned; // the last literal that was
} Screen;

static uint64_t take(Screen *screen, uint32_t count) {
  uint64_t taken = count < TRACKED ? screen->stack & ((UINT64_C(1) << count) - 1) : UINT64_MAX;
  screen->stack = count < TRACKED ? ~(~screen->stack >> count) : UINT64_MAX;
  return taken;
}

static void push(Screen *screen, bool maybe) { screen->stack = screen->stack << 1 | maybe; }

static void use_variable(Screen *screen, const IlInstruction *instruction) {
  Variables *variables = &screen->variables[instruction->opcode >= OP_LDLOC];
  uint64_t bit = instruction->operand < TRACKED ? UINT64_C(1) << instruction->operand : 0;
  if (instruction->opcode == OP_STLOC || instruction->opcode == OP_STARG) {
    variables->now = (variables->now & ~bit) | (take(screen, 1) ? bit : 0);
    variables->ever |= variables->now;
    variables->is_set |= bit;
  } else if (instruction->opcode == OP_LDLOCA || instruction->opcode == OP_LDARGA) {
    variables->is_addressed |= bit;
    push(screen, false);
  } else {
    variables->read_unset |= bit & ~variables->is_set;
    push(screen, !bit || variables->now & ~variables->is_addressed & bit);
  }
}

static void note_return(Screen *screen, IlInstruction previous) {
  bool maybe = take(screen, 1);
  screen->findings |= maybe ? SCREEN_RESULT : 0;
  screen->some_return_varies |= !maybe;
  if (previous.opcode != OP_LDC_I4 && previous.opcode != OP_LDSTR && previous.opcode != OP_LDNULL) return;
  // Numbers that differ only above the lowest byte may still be one once returned.
  if (previous.opcode == OP_LDC_I4) previous.operand &= UINT8_MAX;
  screen->some_return_varies |= screen->returned.opcode && (screen->returned.opcode != previous.opcode ||
                                                            screen->returned.operand != previous.operand);
  screen->returned = previous;
}

// The stack has the last argument lowest, and a callee wants the first there.
static uint64_t in_call_order(uint64_t operands, uint32_t count) {
  uint64_t arguments = 0;
  for (uint32_t i = 0; operands && i < count && i < TRACKED; i++, operands >>= 1)
    arguments |= count - 1 - i < TRACKED ? (operands & 1) << (count - 1 - i) : 0;
  return arguments;
}

static bool ask(Screen *screen, Item method, const IlInstruction *instruction, Oracle *oracle) {
  StackEffect effect = {opcode_infos[instruction->opcode].pops, opcode_infos[instruction->opcode].pushes};
  bool is_call = effect.pops == VARIES;
  if (is_call ? !il_call_effect(method.module, instruction, &effect)
              : !il_token_fits(method.module, instruction->opcode, (Token)instruction->operand))
    return false;
  uint64_t operands = take(screen, effect.pops);
  bool maybe = instruction->opcode != OP_NEWOBJ && instruction->opcode != OP_CALLI &&
               (oracle->may_know(oracle, method, instruction, in_call_order(operands, effect.pops)) ||
                (is_call && operands && effect.pops <= 2 && operands == (1U << effect.pops) - 1 &&
                 strings_owns(method.module, (Token)instruction->operand)));
  screen->findings |= maybe ? SCREEN_FACT : 0;
  if (effect.pushes) push(screen, maybe);
  return true;
}

static void step(Screen *screen, Opcode opcode) {
  const OpcodeInfo *info = &opcode_infos[opcode];
  uint64_t operands = take(screen, info->pops);
  bool all = operands == (1U << info->pops) - 1;
  if (info->flow == FLOW_BRANCH || opcode == OP_ENDFILTER) screen->findings |= all ? SCREEN_BRANCH : 0;
  bool is_literal = (opcode >= OP_LDNULL && opcode <= OP_LDC_R8) || opcode == OP_LDSTR;
  bool maybe = is_literal || opcode == OP_DUP ? all
               : opcode == OP_AND             ? operands != 0
                                              : all && info->pops && info->operand == OPERAND_NONE;
  for (uint32_t i = 0; i < info->pushes; i++) push(screen, maybe);
}

static void depart(Screen *screen, uint32_t target) {
  uint32_t at = screen->jump_count;
  if (at == JUMP_LIMIT) return;
  for (; at && screen->jumps[at - 1].target < target; at--) screen->jumps[at] = screen->jumps[at - 1];
  screen->jumps[at] = (Jump){target, screen->stack, {screen->variables[0].now, screen->variables[1].now}};
  screen->next_target = screen->jumps[screen->jump_count++].target;
}

static void arrive(Screen *screen, uint32_t offset) {
  while (screen->next_target <= offset && screen->jump_count) {
    const Jump *jump = &screen->jumps[--screen->jump_count];
    screen->stack &= jump->stack;
    for (size_t i = 0; i < COUNT_OF(screen->variables); i++) screen->variables[i].now &= jump->variables[i];
    screen->next_target = screen->jump_count ? jump[-1].target : UINT32_MAX;
  }
}

uint32_t screen_body(Item method, const IlBody *body, uint64_t constant_arguments, Oracle *oracle) {
  Jump jumps[JUMP_LIMIT];
  Screen screen = {.jumps = jumps,
                   .next_target = UINT32_MAX,
                   .variables = {{constant_arguments, constant_arguments, UINT64_MAX, 0, 0}}};
  IlInstruction instruction = {0}, previous;

  for (uint32_t offset = 0; offset < body->code.size;) {
    arrive(&screen, offset);
    previous = instruction;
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
    default:
      step(&screen, instruction.opcode);
      // Not `leave`, which runs finally blocks that may store anything.
      if (instruction.opcode >= OP_BR && instruction.opcode < OP_SWITCH && instruction.operand >= offset &&
          instruction.operand < UINT32_MAX)
        depart(&screen, (uint32_t)instruction.operand);
    }
    if (opcode_falls_through(instruction.opcode)) continue;
    screen.stack = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(screen.variables); i++) screen.variables[i].now = screen.variables[i].ever;
  }
  // A constant stored after a load in the text may still come before it, by a branch backward.
  if (screen.variables[1].ever & screen.variables[1].read_unset & ~screen.variables[1].is_addressed)
    return ALL_FINDINGS;
  return screen.some_return_varies && !(screen.findings & SCREEN_BRANCH) ? screen.findings & ~(uint32_t)SCREEN_RESULT
                                                                         : screen.findings;
}
