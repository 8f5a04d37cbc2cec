// The lengths of x64 instructions, and their RIP-relative operands (Intel's manual, volume 2, appendix A).
#include "carry/references.h"

#include <pthread.h>

enum { LONGEST_INSTRUCTION = 15, SHORTEST_RELATIVE = 6, VECTOR_WIDTH = 16 };
enum { REX_WIDE = 0x8, OPERAND_SIZE_PREFIX = 0x66, ESCAPE = 0x0F, LEA = 0x8D };
enum { REGISTER = 3, HAS_INDEX = 4, NO_BASE = 5 }; // in ModRM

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
  uint32_t mode = *at >> 6, base = *at++ & 7;
  if (mode == REGISTER) return at;
  if (mode == 0 && base == NO_BASE) instruction->displacement_at = (uint32_t)(at - start);
  if (base == HAS_INDEX) base = *at++ & 7;
  return at + (mode == 1 ? 1 : mode == 2 || base == NO_BASE ? 4 : 0);
}

// It may read LOOKAHEAD bytes. The size is 0 for an unknown instruction.
static Instruction decode(const uint8_t *start) {
  Instruction instruction = {.width = VECTOR_WIDTH};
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

// ---- The decoding above is mostly mispredicted branches, and would take half the time of a carry. So the usual
// instructions, with no prefix but REX, are looked up in a table of its answers, by their opcode and the byte after it.

// An entry is the size from the opcode on, with these flags; or 0 for an unusual instruction.
enum { SIZE = 0xF, IS_RELATIVE = 0x10, IS_NEAR_BRANCH = 0x20, IS_SHORT_BRANCH = 0x40 };

static uint8_t entries[2][1 << 16]; // without an escape, and with one
static pthread_once_t entries_once = PTHREAD_ONCE_INIT;

static void fill_opcode(bool is_escaped, uint8_t opcode) {
  enum { MODE_AND_BASE = 0xC7 };
  char shape = (is_escaped ? escaped : one_byte)[opcode];
  if (strchr("preVx", shape)) return;
  bool has_operand = strchr("mBZtT", shape);
  uint8_t code[LOOKAHEAD] = {ESCAPE, opcode};
  for (uint32_t next = 0; next <= UINT8_MAX; next++) {
    if (has_operand && (next & MODE_AND_BASE) == HAS_INDEX) continue; // a third byte decides the size
    code[2] = (uint8_t)next;
    Instruction instruction = decode(code + !is_escaped);
    uint32_t flags = shape == 'J' ? IS_NEAR_BRANCH : shape == 'j' ? IS_SHORT_BRANCH : 0;
    entries[is_escaped][next << 8 | opcode] =
        (uint8_t)((instruction.size - is_escaped) | (instruction.displacement_at ? IS_RELATIVE : flags));
  }
}

static void fill_entries(void) {
  for (uint32_t i = 0; i < 2 << 8; i++) fill_opcode(i >> 8, (uint8_t)i);
}

typedef struct {
  uint32_t entry, opcode_at;
} Lookup;

static inline Lookup look_up(const uint8_t *start) {
  enum { REX = 0x40, WIDE_MOVE = 0xB848, WIDE_MOVE_BITS = 0xF8F8 };
  uint32_t word = load_u32(start), has_rex = (word & 0xF0) == REX;
  if ((word & WIDE_MOVE_BITS) == WIDE_MOVE) return (Lookup){0};
  word >>= 8 * has_rex;
  uint32_t is_escaped = (word & 0xFF) == ESCAPE;
  return (Lookup){entries[is_escaped][word >> 8 * is_escaped & 0xFFFF], has_rex + is_escaped};
}

static inline Instruction decode_quickly(const uint8_t *start) {
  Lookup found = look_up(start);
  if (!found.entry) return decode(start);
  const uint8_t *opcode = start + found.opcode_at;
  int32_t near = (int32_t)load_u32(opcode + 1), by_byte = (opcode[1] ^ 0x80) - 0x80;
  return (Instruction){
      .size = found.opcode_at + (found.entry & SIZE),
      .displacement_at = (found.opcode_at + 2) * !!(found.entry & IS_RELATIVE),
      .branch = near * !!(found.entry & IS_NEAR_BRANCH) + by_byte * !!(found.entry & IS_SHORT_BRANCH),
      .width = (uint8_t)(VECTOR_WIDTH * (*opcode != LEA)),
  };
}

// ---- A first pass only steps over instructions, and notes where those are that branch, are RIP-relative or are
// unusual. Each step must wait for the one before, so two lanes go through different bodies side by side.

#define NO_MORE_NOTES UINT32_MAX

typedef struct {
  const MachineCode *next, *end;
  uint32_t *notes; // each body has room for one at every byte, and for NO_MORE_NOTES
} Queue;

typedef struct {
  const uint8_t *code;
  size_t offset, size;
  uint32_t *note;
} Lane;

// Ends the lane's body, whose last instruction may have run past the end. False when no other is waiting.
static inline bool take_next(Lane *lane, Queue *queue) {
  if (lane->note) *lane->note = lane->offset == lane->size ? NO_MORE_NOTES : (uint32_t)lane->size;
  if (queue->next == queue->end) return false;
  Bytes code = queue->next++->bytes;
  *lane = (Lane){code.data, 0, code.size, queue->notes};
  queue->notes += code.size + 1;
  return true;
}

static inline bool advance(Lane *lane, Queue *queue) {
  if (lane->offset >= lane->size) return take_next(lane, queue);
  Lookup found = look_up(lane->code + lane->offset);
  *lane->note = (uint32_t)lane->offset;
  if (found.entry) {
    lane->note += found.entry > SIZE;
    lane->offset += found.opcode_at + (found.entry & SIZE);
  } else {
    uint32_t size = decode(lane->code + lane->offset).size;
    lane->note++;
    lane->offset += size ? size : lane->size + 1;
  }
  return true;
}

static bool read_notes(const MachineCode *code, const uint32_t *note, References *references) {
  uint32_t size = (uint32_t)code->bytes.size;
  VECTOR_RESERVE(*references, size / SHORTEST_RELATIVE + 2);
  Reference *reference = references->items + references->count;
  for (; *note < size; note++) {
    const uint8_t *start = code->bytes.data + *note;
    Instruction instruction = decode_quickly(start);
    uint32_t next = *note + instruction.size, distance = next + load_u32(start + instruction.displacement_at);
    if (next + (uint32_t)instruction.branch > size) return false;
    *reference = (Reference){.offset = *note + instruction.displacement_at,
                             .target = code->rva + distance,
                             .width = instruction.width,
                             .to_end = (uint8_t)(instruction.size - instruction.displacement_at)};
    reference += (instruction.displacement_at != 0) & (distance >= size);
  }
  references->count = (uint32_t)(reference - references->items);
  return *note == NO_MORE_NOTES;
}

void x64_find_references(MachineCode *codes, uint32_t count, References *references) {
  pthread_once(&entries_once, fill_entries);
  size_t room = 0;
  for (uint32_t i = 0; i < count; i++) room += codes[i].bytes.size + 1;
  uint32_t *notes = memory_resize(NULL, room, sizeof *notes);
  Queue queue = {codes, codes + count, notes};
  Lane first = {0}, second = {0};
  for (bool is_busy = true; is_busy;) {
    is_busy = advance(&first, &queue);
    is_busy |= advance(&second, &queue);
  }
  const uint32_t *own = notes;
  for (MachineCode *code = codes; code < codes + count; own += code++->bytes.size + 1) {
    code->references.first = references->count;
    code->is_read = read_notes(code, own, references);
    code->references.end = references->count;
  }
  free(notes);
}
