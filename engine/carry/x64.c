// The lengths of x64 instructions, and their RIP-relative operands (Intel's manual, volume 2, appendix A).
#include "carry/references.h"

enum { LONGEST_INSTRUCTION = 15, LOOKAHEAD = 32, REX_WIDE = 0x8, OPERAND_SIZE_PREFIX = 0x66, LEA = 0x8D };

// What follows an opcode:
//   .  nothing       b  a byte         z  a word of the operand's size, at most 32 bits     v  one of any size
//   m  ModRM         B  ModRM, byte    Z  ModRM, z       t, T  ModRM, and b or z for `test`
//   j  8-bit branch  J  32-bit branch  w  16 bits        x  nothing that the compiler writes
// And what is no opcode:
//   p  prefix        r  REX            e  escape         V  VEX or EVEX
static const char one_byte[] = "mmmmbzxxmmmmbzxe"
                               "mmmmbzxxmmmmbzxx"
                               "mmmmbzpxmmmmbzpx"
                               "mmmmbzpxmmmmbzpx"
                               "rrrrrrrrrrrrrrrr"
                               "................"
                               "xxVmpppxzZbBxxxx"
                               "jjjjjjjjjjjjjjjj"
                               "BZxBmmmmmmmmxmxm"
                               "..........xxxx.."
                               "xxxx....bz......"
                               "bbbbbbbbvvvvvvvv"
                               "BBw.VVBZx.xx.xxx"
                               "mmmmxxxxxxxxxxxx"
                               "xxxxxxxxJJxjxxxx"
                               "pxppxxtTxxxxxxmm";
static const char escaped[] = "xxxxxxxxxxx.xmxx"
                              "mmmmmmmmmxxxxxxm"
                              "xxxxxxxxmmmmmmmm"
                              "xxxxxxxxexexxxxx"
                              "mmmmmmmmmmmmmmmm"
                              "mmmmmmmmmmmmmmmm"
                              "mmmmmmmmmmmmmmmm"
                              "BBBBmmm.mmmmmmmm"
                              "JJJJJJJJJJJJJJJJ"
                              "mmmmmmmmmmmmmmmm"
                              "xx.mBmxxxxxmBmmm"
                              "mmxmxxmmmxBmmmmm"
                              "mmBmBBBm........"
                              "mmmmmmmmmmmmmmmm"
                              "mmmmmmmmmmmmmmmm"
                              "mmmmmmmmmmmmmmmx";

typedef struct {
  uint32_t size;
  uint32_t displacement_at; // 0 unless it is RIP-relative
  int32_t branch;
  uint8_t width;
} Instruction;

enum { MAP_0F = 1, MAP_0F38, MAP_0F3A };

static char shape_in_map(uint32_t map, uint8_t opcode) {
  return map == MAP_0F ? escaped[opcode] : map == MAP_0F38 ? 'm' : map == MAP_0F3A ? 'B' : 'x';
}

// `*at` is after the first byte, and is left after the opcode.
static char read_escaped(const uint8_t **at) {
  uint8_t second = *(*at)++;
  if (escaped[second] != 'e') return escaped[second];
  return shape_in_map(second == 0x38 ? MAP_0F38 : MAP_0F3A, *(*at)++);
}

static char read_vector(uint8_t first, const uint8_t **at) {
  enum { EVEX = 0x62, SHORT_VEX = 0xC5 };
  uint32_t map = first == SHORT_VEX ? MAP_0F : **at & (first == EVEX ? 0x7 : 0x1F);
  *at += first == SHORT_VEX ? 1 : first == EVEX ? 3 : 2;
  char shape = shape_in_map(map, *(*at)++);
  return shape == 'm' || shape == 'B' || shape == '.' ? shape : 'x';
}

static const uint8_t *skip_operand(const uint8_t *start, const uint8_t *at, Instruction *instruction) {
  enum { REGISTER = 3, HAS_INDEX = 4, NO_BASE = 5 };
  uint32_t mode = *at >> 6, base = *at++ & 7;
  if (mode == REGISTER) return at;
  if (mode == 0 && base == NO_BASE) instruction->displacement_at = (uint32_t)(at - start);
  if (base == HAS_INDEX) base = *at++ & 7;
  return at + (mode == 1 ? 1 : mode == 2 || base == NO_BASE ? 4 : 0);
}

// It may read LOOKAHEAD bytes. The size is 0 for an unknown instruction.
static inline Instruction decode(const uint8_t *start) {
  Instruction instruction = {.width = 16};
  const uint8_t *at = start;
  uint32_t word = 4, rex = 0;
  for (; one_byte[*at] == 'p' && at < start + LONGEST_INSTRUCTION; at++)
    if (*at == OPERAND_SIZE_PREFIX) word = 2;
  if (one_byte[*at] == 'r') rex = *at++;
  if (rex & REX_WIDE) word = 4;
  uint8_t opcode = *at++;
  char shape = one_byte[opcode];
  if (opcode == LEA) instruction.width = 0;
  if (shape == 'V') instruction.width = 64;
  shape = shape == 'e' ? read_escaped(&at) : shape == 'V' ? read_vector(opcode, &at) : shape;
  bool is_test = (*at & 0x30) == 0;
  switch (shape) {
  case '.': break;
  case 'b': at += 1; break;
  case 'w': at += 2; break;
  case 'z': at += word; break;
  case 'v': at += rex & REX_WIDE ? 8 : word; break;
  case 'm': at = skip_operand(start, at, &instruction); break;
  case 'B': at = skip_operand(start, at, &instruction) + 1; break;
  case 'Z': at = skip_operand(start, at, &instruction) + word; break;
  case 't': at = skip_operand(start, at, &instruction) + is_test; break;
  case 'T': at = skip_operand(start, at, &instruction) + (is_test ? word : 0); break;
  case 'j': instruction.branch = (*at++ ^ 0x80) - 0x80; break;
  case 'J':
    instruction.branch = (int32_t)load_u32(at);
    at += 4;
    break;
  default: return instruction;
  }
  instruction.size = (uint32_t)(at - start);
  return instruction;
}

bool x64_find_references(Bytes code, uint32_t rva, References *references) {
  uint8_t tail[2 * LOOKAHEAD] = {0};
  size_t tail_start = code.size > LOOKAHEAD ? code.size - LOOKAHEAD : 0;
  memcpy(tail, code.data + tail_start, code.size - tail_start);
  for (uint32_t offset = 0; offset < code.size;) {
    const uint8_t *start = offset < tail_start ? code.data + offset : tail + (offset - tail_start);
    Instruction instruction = decode(start);
    uint32_t next = offset + instruction.size;
    if (!instruction.size || next > code.size || next + (uint32_t)instruction.branch > code.size) return false;
    uint32_t distance = instruction.displacement_at ? next + load_u32(start + instruction.displacement_at) : 0;
    if (distance >= code.size)
      VECTOR_PUSH(*references, (Reference){offset + instruction.displacement_at, rva + distance, instruction.width});
    offset = next;
  }
  return true;
}
