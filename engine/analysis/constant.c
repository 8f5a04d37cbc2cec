// The arithmetic of ECMA-335 III.3, on constants.
#include "analysis/constant.h"

#include <math.h>

#define UNKNOWN ((Constant){0})

static bool is_integer(const Constant *value) { return value->kind == CONSTANT_I4 || value->kind == CONSTANT_I8; }
static bool is_reference(const Constant *value) {
  return value->kind == CONSTANT_NULL || value->kind == CONSTANT_STRING;
}

static uint64_t unsigned_of(const Constant *value) {
  return value->kind == CONSTANT_I4 ? (uint32_t)value->integer : (uint64_t)value->integer;
}

static Constant integer_like(const Constant *model, uint64_t bits) {
  return model->kind == CONSTANT_I4 ? constant_i4((int64_t)bits)
                                    : (Constant){.kind = CONSTANT_I8, .integer = (int64_t)bits};
}

static Constant real_of(double real) { return (Constant){.kind = CONSTANT_REAL, .real = real}; }

static Constant caused(Constant value, Cause cause) {
  if (value.kind) value.cause = cause;
  return value;
}

bool constant_equal(const Constant *left, const Constant *right) {
  if (left->kind != right->kind) return false;
  if (left->kind == CONSTANT_STRING) return bytes_equal(left->text, right->text);
  return left->kind == CONSTANT_UNKNOWN || left->kind == CONSTANT_NULL || left->integer == right->integer;
}

static Constant narrowed(int64_t integer, Element element) {
  switch (element) {
  case ELEMENT_BOOLEAN:
  case ELEMENT_U1: return constant_i4((uint8_t)integer);
  case ELEMENT_I1: return constant_i4((int8_t)integer);
  case ELEMENT_CHAR:
  case ELEMENT_U2: return constant_i4((uint16_t)integer);
  case ELEMENT_I2: return constant_i4((int16_t)integer);
  case ELEMENT_I4:
  case ELEMENT_U4: return constant_i4(integer);
  default: return UNKNOWN;
  }
}

Constant constant_stored_as(Constant value, Element element) {
  switch (value.kind) {
  case CONSTANT_I4: return caused(narrowed(value.integer, element), value.cause);
  case CONSTANT_I8: return element == ELEMENT_I8 || element == ELEMENT_U8 ? value : UNKNOWN;
  case CONSTANT_REAL:
    if (element == ELEMENT_R4) value.real = (float)value.real;
    return element == ELEMENT_R4 || element == ELEMENT_R8 ? value : UNKNOWN;
  case CONSTANT_TAG: return element == ELEMENT_VALUETYPE ? value : UNKNOWN;
  case CONSTANT_NULL:
  case CONSTANT_STRING: return constant_default(element).kind == CONSTANT_NULL ? value : UNKNOWN;
  default: return UNKNOWN;
  }
}

Constant constant_default(Element element) {
  switch (element) {
  case ELEMENT_I8:
  case ELEMENT_U8: return (Constant){.kind = CONSTANT_I8};
  case ELEMENT_R4:
  case ELEMENT_R8: return real_of(0);
  case ELEMENT_STRING:
  case ELEMENT_CLASS:
  case ELEMENT_OBJECT:
  case ELEMENT_ARRAY:
  case ELEMENT_SZARRAY: return (Constant){.kind = CONSTANT_NULL};
  default: return narrowed(0, element);
  }
}

typedef struct {
  Element target;
  bool checked, from_unsigned;
} Conversion;

static Conversion conversion_of(Opcode opcode) {
  static const Element from_unsigned[] = {ELEMENT_I1, ELEMENT_I2, ELEMENT_I4, ELEMENT_I8,
                                          ELEMENT_U1, ELEMENT_U2, ELEMENT_U4, ELEMENT_U8};
  if (opcode >= OP_CONV_OVF_I1_UN && opcode <= OP_CONV_OVF_U8_UN)
    return (Conversion){from_unsigned[opcode - OP_CONV_OVF_I1_UN], true, true};
  if (opcode >= OP_CONV_OVF_I1 && opcode <= OP_CONV_OVF_U8)
    return (Conversion){ELEMENT_I1 + (opcode - OP_CONV_OVF_I1), true, false};
  switch (opcode) {
  case OP_CONV_I1: return (Conversion){.target = ELEMENT_I1};
  case OP_CONV_U1: return (Conversion){.target = ELEMENT_U1};
  case OP_CONV_I2: return (Conversion){.target = ELEMENT_I2};
  case OP_CONV_U2: return (Conversion){.target = ELEMENT_U2};
  case OP_CONV_I4: return (Conversion){.target = ELEMENT_I4};
  case OP_CONV_U4: return (Conversion){.target = ELEMENT_U4};
  case OP_CONV_I8: return (Conversion){.target = ELEMENT_I8};
  case OP_CONV_U8: return (Conversion){.target = ELEMENT_U8, .from_unsigned = true};
  default: return (Conversion){.target = ELEMENT_END};
  }
}

static bool fits(int64_t integer, bool is_unsigned, Element target) {
  bool to_unsigned = (target - ELEMENT_I1) % 2;
  uint32_t bits = 8 * element_size(target) - !to_unsigned;
  if (integer < 0 && !is_unsigned) return !to_unsigned && (bits == 63 || integer >= -(INT64_C(1) << bits));
  return bits == 64 || (uint64_t)integer < UINT64_C(1) << bits;
}

// A float that is out of range converts differently from one runtime to the next, so it counts as checked.
static Constant to_integer(const Constant *value, Conversion conversion) {
  int64_t integer = conversion.from_unsigned ? (int64_t)unsigned_of(value) : value->integer;
  if (value->kind == CONSTANT_REAL) {
    if (!(fabs(value->real) < 0x1p62)) return UNKNOWN;
    integer = (int64_t)value->real;
    conversion = (Conversion){conversion.target, true, false};
  }
  if (conversion.checked && !fits(integer, conversion.from_unsigned, conversion.target)) return UNKNOWN;
  return element_size(conversion.target) == 8 ? (Constant){.kind = CONSTANT_I8, .integer = integer}
                                              : narrowed(integer, conversion.target);
}

// Integers that a float32 holds exactly convert the same everywhere, in one step or in two.
static Constant to_real(Opcode opcode, const Constant *value) {
  if (value->kind == CONSTANT_REAL)
    return opcode == OP_CONV_R_UN ? UNKNOWN : real_of(opcode == OP_CONV_R4 ? (float)value->real : value->real);
  int64_t exact = INT64_C(1) << (opcode == OP_CONV_R8 ? 53 : 24);
  if (value->integer > exact || value->integer < (opcode == OP_CONV_R_UN ? 0 : -exact)) return UNKNOWN;
  return real_of((double)value->integer);
}

Constant constant_unary(Opcode opcode, const Constant *value) {
  if (!is_integer(value) && value->kind != CONSTANT_REAL) return UNKNOWN;
  Conversion conversion = conversion_of(opcode);
  Constant result = UNKNOWN;
  if (conversion.target)
    result = to_integer(value, conversion);
  else if (opcode == OP_CONV_R4 || opcode == OP_CONV_R8 || opcode == OP_CONV_R_UN)
    result = to_real(opcode, value);
  else if (opcode == OP_NEG)
    result = is_integer(value) ? integer_like(value, -(uint64_t)value->integer) : real_of(-value->real);
  else if (opcode == OP_NOT && is_integer(value))
    result = integer_like(value, ~(uint64_t)value->integer);
  return caused(result, value->cause);
}

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

// 0 when it is not known. Two strings may or may not be one object.
static int order_of(const Constant *left, const Constant *right, bool is_unsigned) {
  if (is_reference(left) && is_reference(right)) {
    if (left->kind == CONSTANT_NULL) return right->kind == CONSTANT_NULL ? EQUAL : is_unsigned ? LESS : LESS | GREATER;
    return right->kind == CONSTANT_STRING ? 0 : is_unsigned ? GREATER : LESS | GREATER;
  }
  if (left->kind != right->kind || !left->kind) return 0;
  if (left->kind == CONSTANT_REAL)
    return left->real < right->real    ? LESS
           : left->real > right->real  ? GREATER
           : left->real == right->real ? EQUAL
                                       : UNORDERED;
  if (left->integer == right->integer) return EQUAL;
  return (is_unsigned ? unsigned_of(left) < unsigned_of(right) : left->integer < right->integer) ? LESS : GREATER;
}

// The orders for which a comparison holds. Those that accept UNORDERED compare integers without sign.
static int accepted_orders(Opcode opcode) {
  switch (opcode) {
  case OP_CEQ:
  case OP_BEQ: return EQUAL;
  case OP_BNE_UN: return LESS | GREATER | UNORDERED;
  case OP_CGT:
  case OP_BGT: return GREATER;
  case OP_CGT_UN:
  case OP_BGT_UN: return GREATER | UNORDERED;
  case OP_CLT:
  case OP_BLT: return LESS;
  case OP_CLT_UN:
  case OP_BLT_UN: return LESS | UNORDERED;
  case OP_BGE: return GREATER | EQUAL;
  case OP_BGE_UN: return GREATER | EQUAL | UNORDERED;
  case OP_BLE: return LESS | EQUAL;
  case OP_BLE_UN: return LESS | EQUAL | UNORDERED;
  default: return 0;
  }
}

static int compare(Opcode opcode, const Constant *left, const Constant *right) {
  int accepted = accepted_orders(opcode), possible = order_of(left, right, accepted & UNORDERED);
  if (!possible) return -1;
  return (possible & accepted) == possible ? 1 : possible & accepted ? -1 : 0;
}

int constant_branches(Opcode opcode, const Constant *operands) {
  if (opcode != OP_BRTRUE && opcode != OP_BRFALSE) return compare(opcode, &operands[0], &operands[1]);
  if (!is_integer(operands) && !is_reference(operands)) return -1;
  bool truth = is_integer(operands) ? operands->integer != 0 : operands->kind == CONSTANT_STRING;
  return truth == (opcode == OP_BRTRUE);
}

static Constant shifted(Opcode opcode, const Constant *value, const Constant *amount) {
  if (amount->kind != CONSTANT_I4 || amount->integer < 0 || amount->integer >= (value->kind == CONSTANT_I4 ? 32 : 64))
    return UNKNOWN;
  if (opcode == OP_SHR) return integer_like(value, (uint64_t)(value->integer >> amount->integer));
  return integer_like(value,
                      opcode == OP_SHL ? unsigned_of(value) << amount->integer : unsigned_of(value) >> amount->integer);
}

static Constant divided(Opcode opcode, const Constant *left, const Constant *right) {
  int64_t lowest = left->kind == CONSTANT_I4 ? INT32_MIN : INT64_MIN;
  if (right->integer == 0) return UNKNOWN;
  if (opcode == OP_DIV_UN) return integer_like(left, unsigned_of(left) / unsigned_of(right));
  if (opcode == OP_REM_UN) return integer_like(left, unsigned_of(left) % unsigned_of(right));
  if (left->integer == lowest && right->integer == -1) return UNKNOWN;
  return integer_like(left,
                      (uint64_t)(opcode == OP_DIV ? left->integer / right->integer : left->integer % right->integer));
}

#define OVERFLOWS(opcode, a, b, result)                                                                                \
  ((opcode) <= OP_ADD_OVF_UN   ? __builtin_add_overflow(a, b, result)                                                  \
   : (opcode) <= OP_MUL_OVF_UN ? __builtin_mul_overflow(a, b, result)                                                  \
                               : __builtin_sub_overflow(a, b, result))

static Constant checked(Opcode opcode, const Constant *left, const Constant *right) {
  bool is_unsigned = (opcode - OP_ADD_OVF) % 2;
  uint64_t bits = 0;
  int64_t integer = 0;
  if (is_unsigned ? OVERFLOWS(opcode, unsigned_of(left), unsigned_of(right), &bits)
                  : OVERFLOWS(opcode, left->integer, right->integer, &integer))
    return UNKNOWN;
  if (left->kind == CONSTANT_I4 && (bits > UINT32_MAX || integer != (int32_t)integer)) return UNKNOWN;
  return integer_like(left, is_unsigned ? bits : (uint64_t)integer);
}

static Constant calculated(Opcode opcode, const Constant *left, const Constant *right) {
  if (!is_integer(left)) return UNKNOWN;
  if (opcode >= OP_SHL && opcode <= OP_SHR_UN) return shifted(opcode, left, right);
  if (left->kind != right->kind) return UNKNOWN;
  if (opcode >= OP_DIV && opcode <= OP_REM_UN) return divided(opcode, left, right);
  if (opcode >= OP_ADD_OVF && opcode <= OP_SUB_OVF_UN) return checked(opcode, left, right);
  uint64_t a = (uint64_t)left->integer, b = (uint64_t)right->integer;
  switch (opcode) {
  case OP_ADD: return integer_like(left, a + b);
  case OP_SUB: return integer_like(left, a - b);
  case OP_MUL: return integer_like(left, a * b);
  case OP_AND: return integer_like(left, a & b);
  case OP_OR: return integer_like(left, a | b);
  case OP_XOR: return integer_like(left, a ^ b);
  default: return UNKNOWN;
  }
}

Constant constant_binary(Opcode opcode, const Constant *left, const Constant *right) {
  Cause cause = left->cause ? left->cause : right->cause;
  if (!accepted_orders(opcode)) return caused(calculated(opcode, left, right), cause);
  int holds = compare(opcode, left, right);
  return holds < 0 ? UNKNOWN : caused(constant_i4(holds), cause);
}
