// The arm64 instructions that hold an address relative to themselves (Arm's manual, "A64 instruction set encoding").
#include "carry/references.h"

enum { INSTRUCTION_SIZE = 4, WORD_SIZE = 8, PAGE_BITS = 12, IN_PAGE = (1 << PAGE_BITS) - 1, REGISTER = 0x1F };
enum { ADR_LOW_AT = 29, ADR_HIGH_AT = 5, ADR_HIGH_BITS = 19, ADD_BASE_AT = 5, ADD_IMMEDIATE_AT = 10 };

// Sign-extended, and wrapped as addresses are.
static uint32_t signed_field(uint32_t instruction, uint32_t at, uint32_t bits) {
  uint32_t sign = UINT32_C(1) << (bits - 1);
  return ((instruction >> at & (2 * sign - 1)) ^ sign) - sign;
}

static uint32_t adr_distance(uint32_t instruction) {
  return signed_field(instruction, ADR_HIGH_AT, ADR_HIGH_BITS) << 2 | (instruction >> ADR_LOW_AT & 3);
}

bool arm64_is_page_address(uint32_t instruction) { return (instruction & 0x9F000000) == 0x90000000; }

// An `ldr` of 64 bits, whose offset counts such words.
static bool is_load(uint32_t instruction) { return (instruction & 0xFFC00000) == 0xF9400000; }

// A load must overwrite the page's address, which could else be used again with another offset.
static bool completes(uint32_t instruction, uint32_t page_address) {
  bool is_add = (instruction & 0xFFC00000) == 0x91000000;
  bool is_word_in_page = is_load(instruction) && (instruction >> ADD_IMMEDIATE_AT & IN_PAGE) <= IN_PAGE / WORD_SIZE;
  return (is_add || (is_word_in_page && (instruction & REGISTER) == (page_address & REGISTER))) &&
         (instruction >> ADD_BASE_AT & REGISTER) == (page_address & REGISTER);
}

// 0 for an instruction that names no address.
static uint32_t near_distance(uint32_t instruction) {
  bool is_adr = (instruction & 0x9F000000) == 0x10000000, is_jump = (instruction & 0x7C000000) == 0x14000000;
  bool is_literal = (instruction & 0x3B000000) == 0x18000000, tests_bit = (instruction & 0x7E000000) == 0x36000000;
  bool is_conditional = (instruction & 0xFF000000) == 0x54000000 || (instruction & 0x7E000000) == 0x34000000;
  if (is_adr) return adr_distance(instruction);
  if (is_jump) return signed_field(instruction, 0, 26) * INSTRUCTION_SIZE;
  if (tests_bit) return signed_field(instruction, 5, 14) * INSTRUCTION_SIZE;
  return is_literal || is_conditional ? signed_field(instruction, 5, 19) * INSTRUCTION_SIZE : 0;
}

static bool find_references(const MachineCode *machine_code, References *references) {
  Bytes code = machine_code->bytes;
  for (uint32_t offset = 0; offset + INSTRUCTION_SIZE <= code.size; offset += INSTRUCTION_SIZE) {
    if (offset >= machine_code->data.first && offset < machine_code->data.end) continue;
    uint32_t instruction = load_u32(code.data + offset);
    if (offset + near_distance(instruction) >= machine_code->extent) return false;
    if (!arm64_is_page_address(instruction)) continue;
    uint32_t next = offset + 2 * INSTRUCTION_SIZE <= code.size ? load_u32(code.data + offset + INSTRUCTION_SIZE) : 0;
    if (!completes(next, instruction)) return false;
    uint32_t page = ((machine_code->rva + offset) >> PAGE_BITS) + adr_distance(instruction);
    uint32_t in_page = (next >> ADD_IMMEDIATE_AT & IN_PAGE) * (is_load(next) ? WORD_SIZE : 1);
    VECTOR_PUSH(
        *references,
        (Reference){.offset = offset, .target = page << PAGE_BITS | in_page, .width = is_load(next) ? WORD_SIZE : 0});
  }
  return true;
}

void arm64_set_target(uint8_t *at, uint32_t rva, uint32_t target) {
  const uint32_t low = UINT32_C(3) << ADR_LOW_AT, high = ((UINT32_C(1) << ADR_HIGH_BITS) - 1) << ADR_HIGH_AT;
  uint32_t pages = (target >> PAGE_BITS) - (rva >> PAGE_BITS);
  store_u32(at, (load_u32(at) & ~(low | high)) | (pages << ADR_LOW_AT & low) | (pages >> 2 << ADR_HIGH_AT & high));
  at += INSTRUCTION_SIZE;
  uint32_t in_page = (target & IN_PAGE) / (is_load(load_u32(at)) ? WORD_SIZE : 1);
  store_u32(at, (load_u32(at) & ~((uint32_t)IN_PAGE << ADD_IMMEDIATE_AT)) | in_page << ADD_IMMEDIATE_AT);
}

void arm64_find_references(MachineCode *codes, uint32_t count, References *references) {
  for (MachineCode *code = codes; code < codes + count; code++) {
    code->references.first = references->count;
    code->is_read = find_references(code, references);
    code->references.end = references->count;
  }
}
