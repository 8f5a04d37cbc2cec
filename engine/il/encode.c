#include "il/encode.h"

static Opcode slot_form(int64_t slot, Opcode first_implied, Opcode one_byte, Opcode general) {
  if (slot < 4 && first_implied != OP_NOP) return (Opcode)(first_implied + slot);
  return slot <= UINT8_MAX ? one_byte : general;
}

// Branches start short, and grow when the offsets show that they must.
static Opcode shortest_form(const IlOp *op) {
  switch (op->opcode) {
  case OP_LDARG: return slot_form(op->operand, OP_LDARG_0, OP_LDARG_S, OP_LDARG);
  case OP_LDLOC: return slot_form(op->operand, OP_LDLOC_0, OP_LDLOC_S, OP_LDLOC);
  case OP_STLOC: return slot_form(op->operand, OP_STLOC_0, OP_STLOC_S, OP_STLOC);
  case OP_LDARGA: return slot_form(op->operand, OP_NOP, OP_LDARGA_S, OP_LDARGA);
  case OP_STARG: return slot_form(op->operand, OP_NOP, OP_STARG_S, OP_STARG);
  case OP_LDLOCA: return slot_form(op->operand, OP_NOP, OP_LDLOCA_S, OP_LDLOCA);
  case OP_LDC_I4:
    if (op->operand >= -1 && op->operand <= 8) return (Opcode)(OP_LDC_I4_0 + op->operand);
    return op->operand >= INT8_MIN && op->operand <= INT8_MAX ? OP_LDC_I4_S : OP_LDC_I4;
  case OP_LEAVE: return OP_LEAVE_S;
  default: return opcode_has_target(op->opcode) ? op->opcode - (OP_BR - OP_BR_S) : op->opcode;
  }
}

static void measure(const IlOp *ops, const uint16_t *forms, uint32_t count, uint32_t *offsets) {
  offsets[0] = 0;
  for (uint32_t i = 0; i < count; i++)
    offsets[i + 1] = offsets[i] + (forms[i] >= OPCODE_TWO_BYTES ? 2 : 1) + opcode_infos[forms[i]].operand_size +
                     (forms[i] == OP_SWITCH ? 4 * (uint32_t)ops[i].operand : 0);
}

// Growing one branch can push another out of range. Real code settles in two or three rounds; a chain built to need
// many is cut short by giving up short forms near the limit, which keeps the time linear.
static void settle_branches(const IlOp *ops, uint16_t *forms, uint32_t count, uint32_t *offsets) {
  enum { EXACT_ROUNDS = 64 };
  for (uint32_t round = 0, grown = 1; grown; round++) {
    int64_t reach = round < EXACT_ROUNDS ? INT8_MAX : INT8_MAX / 3;
    measure(ops, forms, count, offsets);
    grown = 0;
    for (uint32_t i = 0; i < count; i++) {
      if (opcode_infos[forms[i]].operand != OPERAND_TARGET8) continue;
      int64_t distance = (int64_t)offsets[ops[i].operand] - offsets[i + 1];
      if (distance >= -reach - 1 && distance <= reach) continue;
      forms[i] = ops[i].opcode;
      grown += round <= EXACT_ROUNDS;
    }
  }
  measure(ops, forms, count, offsets);
}

Bytes il_encode(const IlOp *ops, uint32_t count, uint32_t *offsets, Arena *arena) {
  uint16_t *forms = ARENA_UNSET(arena, uint16_t, count);
  for (uint32_t i = 0; i < count; i++) forms[i] = shortest_form(&ops[i]);
  settle_branches(ops, forms, count, offsets);
  uint8_t *code = arena_take(arena, offsets[count]);
  for (uint32_t i = 0; i < count; i++) {
    uint8_t *at = code + offsets[i];
    if (forms[i] >= OPCODE_TWO_BYTES) *at++ = OPCODE_ESCAPE;
    *at++ = (uint8_t)forms[i];
    int64_t operand = opcode_has_target(forms[i]) ? (int64_t)offsets[ops[i].operand] - offsets[i + 1] : ops[i].operand;
    memcpy(at, &operand, opcode_infos[forms[i]].operand_size);
    for (uint32_t entry = 0; forms[i] == OP_SWITCH && entry < operand; entry++)
      store_u32(at += 4, offsets[ops[i].targets[entry]] - offsets[i + 1]);
  }
  return (Bytes){code, offsets[count]};
}
