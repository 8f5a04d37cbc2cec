// Renumbers the signatures of import cells and instantiations (dotnet/runtime, readytorun-format.md, "Fixup Kinds").
// None may name another module: an image that has such references is not carried.
#include "carry/carrier.h"

#include "metadata/resolve.h"
#include "native/r2r_signature.h"

enum { DEPTH_LIMIT = 64, SIZE_LIMIT = 1 << 14 };

// The operands of each kind of fixup:
//   t type   m method   f field   d MethodDef row   r MemberRef row   n number   N count and numbers
//   l type's layout     x another fixup
// A string's is in cells.c, as it is written only once it is known to be needed.
static const char *const operands[] = {
    [0x07] = "tx", [0x08] = "x", [0x09] = "x", [0x10] = "t",   [0x11] = "m",  [0x12] = "f",  [0x13] = "m",
    [0x14] = "d",  [0x15] = "r", [0x16] = "m", [0x1A] = "n",   [0x1C] = "t",  [0x1D] = "t",  [0x1E] = "t",
    [0x1F] = "t",  [0x20] = "f", [0x21] = "t", [0x22] = "t",   [0x23] = "t",  [0x24] = "t",  [0x25] = "t",
    [0x26] = "t",  [0x27] = "f", [0x28] = "t", [0x29] = "m",   [0x2A] = "tl", [0x2B] = "nf", [0x2C] = "mt",
    [0x2E] = "m",  [0x2F] = "m", [0x30] = "N", [0x31] = "nnf", [0x32] = "tl",
};

typedef struct {
  Carrier *carrier;
  Cursor *in;
  Buffer *out;
  size_t start;
  BodyFate fate;
  uint32_t open_argument_lists;
} Copy;

static void give_up(Copy *copy, BodyFate fate) {
  if (copy->fate == BODY_KEPT) copy->fate = copy->in->failed ? BODY_UNKNOWN : fate;
  cursor_fail(copy->in);
}

// It keeps its length, on which the meaning of a signed one depends.
static uint32_t copy_number(Copy *copy) {
  const uint8_t *at = copy->in->at;
  uint32_t number = cursor_compressed(copy->in);
  while (!copy->in->failed && at < copy->in->at) buffer_u8(copy->out, *at++);
  if (copy->out->size - copy->start > SIZE_LIMIT) give_up(copy, BODY_UNKNOWN);
  return number;
}

static void copy_numbers(Copy *copy) {
  for (uint32_t count = copy_number(copy); count && !copy->in->failed; count--) copy_number(copy);
}

Token signatures_find_row(const Carrier *carrier, Token token) {
  if (!module_has(carrier->module, token) || plan_tags(carrier->plan, token) & ROW_IS_PLACEHOLDER) return 0;
  return carrier->renumbering.find_row(carrier->renumbering.context, token);
}

static Token renumber(Copy *copy, Token token) {
  Token found = signatures_find_row(copy->carrier, token);
  if (!found) give_up(copy, BODY_NAMES_REMOVED);
  return found;
}

// The compiler takes it that a callee which only throws never returns, and does not record that it did.
static Token copy_member(Copy *copy, Table table) {
  uint32_t row = cursor_compressed(copy->in);
  Token member = token_make(table, row <= TOKEN_MAX_ROW ? row : 0), found = renumber(copy, member);
  const Carry *carry = copy->carrier->carry;
  if (found && carry->has_rules && changes_is_ruled(carry->plan, resolve_member(copy->carrier->module, member)))
    give_up(copy, BODY_INLINES_CHANGED);
  buffer_compressed(copy->out, token_row(found));
  return member;
}

static Token copy_type(Copy *copy, uint32_t depth);

static uint32_t tags_of_type(const Copy *copy, Token token) {
  Item type = resolve_type(copy->carrier->module, token);
  const ModulePlan *plan = type.module ? copy->carrier->carry->plan->modules[type.module->index] : NULL;
  return plan ? plan_tags(plan, type.token) : 0;
}

static bool needs_constructor(Item generic, uint32_t position) {
  if (!generic.module) return true;
  FOR_EACH_ROW (parameter, module_rows_of(generic.module, GENERICPARAM_OWNER, generic.token))
    if (module_cell(generic.module, GENERICPARAM_NUMBER, parameter) == position)
      return module_cell(generic.module, GENERICPARAM_FLAGS, parameter) & GENERIC_DEFAULT_CONSTRUCTOR;
  return true;
}

static Item resolve_generic(Module *module, Token token) {
  bool is_method = token_table(token) == TABLE_METHOD || token_table(token) == TABLE_MEMBERREF;
  return is_method ? resolve_member(module, token) : resolve_type(module, token);
}

// The runtime loads an instantiation on entry to a body, though only a dead branch or the compiler's guess may name it.
// That fails if a constraint no longer holds. So it must have all that marking gives one in kept IL: the interfaces of
// every type within its arguments, since variance looks inside them, and the constructors that new() asks for.
static void copy_arguments(Copy *copy, Token generic, uint32_t depth) {
  copy->open_argument_lists++;
  for (uint32_t count = copy_number(copy), i = 0; i < count && !copy->in->failed; i++) {
    Token argument = copy_type(copy, depth + 1);
    if (argument && !copy->in->failed && tags_of_type(copy, argument) & ROW_LOST_CONSTRUCTOR &&
        needs_constructor(resolve_generic(copy->carrier->module, generic), i))
      give_up(copy, BODY_NAMES_REMOVED);
  }
  copy->open_argument_lists--;
}

// Gives the old token of a class, a value type or a generic instance; else 0.
static Token copy_type(Copy *copy, uint32_t depth) {
  uint32_t element = copy_number(copy);
  Token named = 0;
  switch (depth < DEPTH_LIMIT ? element : ELEMENT_END) {
  case ELEMENT_CLASS:
  case ELEMENT_VALUETYPE: {
    named = signature_token(copy->in);
    Token found = renumber(copy, named);
    if (found) signature_write_token(copy->out, found);
    if (found && copy->open_argument_lists && tags_of_type(copy, named) & ROW_IS_NO_ARGUMENT)
      give_up(copy, BODY_NAMES_REMOVED);
    break;
  }
  case ELEMENT_VAR:
  case ELEMENT_MVAR: copy_number(copy); break;
  case ELEMENT_PTR:
  case ELEMENT_BYREF:
  case ELEMENT_SZARRAY: copy_type(copy, depth + 1); break;
  case ELEMENT_GENERICINST: copy_arguments(copy, named = copy_type(copy, depth + 1), depth); break;
  case ELEMENT_ARRAY:
    copy_type(copy, depth + 1);
    if (!copy_number(copy)) break; // its rank
    copy_numbers(copy);            // sizes
    copy_numbers(copy);            // lower bounds
    break;
  case ELEMENT_FNPTR:
    if (copy_number(copy) & SIGNATURE_GENERIC) give_up(copy, BODY_UNKNOWN);
    for (uint32_t count = copy_number(copy) + 1; count && !copy->in->failed; count--) copy_type(copy, depth + 1);
    break;
  case ELEMENT_CANON: break;
  default:
    if (element > ELEMENT_OBJECT || depth >= DEPTH_LIMIT || !element_type_name(element)) give_up(copy, BODY_UNKNOWN);
  }
  return named;
}

static void copy_method(Copy *copy) {
  enum { KNOWN = IS_UNBOXING | IS_INSTANTIATING | HAS_ARGUMENTS | IS_MEMBERREF | HAS_CONSTRAINT | HAS_OWNER };
  uint32_t flags = copy_number(copy);
  if (flags & ~(uint32_t)KNOWN) give_up(copy, BODY_UNKNOWN);
  if (flags & HAS_OWNER) copy_type(copy, 0);
  Token method = copy_member(copy, flags & IS_MEMBERREF ? TABLE_MEMBERREF : TABLE_METHOD);
  if (flags & HAS_ARGUMENTS) copy_arguments(copy, method, 0);
  if (flags & HAS_CONSTRAINT) copy_type(copy, 0);
}

static void copy_field(Copy *copy) {
  uint32_t flags = copy_number(copy);
  if (flags & ~(uint32_t)(IS_MEMBERREF | HAS_OWNER)) give_up(copy, BODY_UNKNOWN);
  if (flags & HAS_OWNER) copy_type(copy, 0);
  copy_member(copy, flags & IS_MEMBERREF ? TABLE_MEMBERREF : TABLE_FIELD);
}

static void copy_layout(Copy *copy) {
  enum { IS_FLOATS = 0x1, HAS_ALIGNMENT = 0x2, IS_WORD_ALIGNED = 0x4, HAS_GC_MAP = 0x8, IS_GC_MAP_EMPTY = 0x10 };
  uint32_t flags = copy_number(copy), size = copy_number(copy);
  if (flags >= 2 * IS_GC_MAP_EMPTY || size / 64 > SIZE_LIMIT) give_up(copy, BODY_UNKNOWN);
  if (flags & IS_FLOATS) copy_number(copy);
  if ((flags & (HAS_ALIGNMENT | IS_WORD_ALIGNED)) == HAS_ALIGNMENT) copy_number(copy);
  if ((flags & (HAS_GC_MAP | IS_GC_MAP_EMPTY)) == HAS_GC_MAP)
    buffer_append(copy->out, cursor_bytes(copy->in, (size / CELL_SIZE + 7) / 8));
}

static void copy_fixup(Copy *copy, bool is_nested) {
  uint8_t kind = cursor_u8(copy->in);
  const char *operand = kind < COUNT_OF(operands) ? operands[kind] : NULL;
  buffer_u8(copy->out, kind);
  if (!operand || (is_nested && strchr(operand, 'x'))) give_up(copy, BODY_UNKNOWN);
  for (; operand && *operand && !copy->in->failed; operand++) {
    switch (*operand) {
    case 't': copy_type(copy, 0); break;
    case 'm': copy_method(copy); break;
    case 'f': copy_field(copy); break;
    case 'd': copy_member(copy, TABLE_METHOD); break;
    case 'r': copy_member(copy, TABLE_MEMBERREF); break;
    case 'n': copy_number(copy); break;
    case 'N': copy_numbers(copy); break;
    case 'l': copy_layout(copy); break;
    default: copy_fixup(copy, true);
    }
  }
}

static Copy start(Carrier *carrier, Cursor *cursor) {
  if (!carrier->allowance) cursor_fail(cursor);
  return (Copy){carrier, cursor, &carrier->signatures, carrier->signatures.size, BODY_KEPT, 0};
}

static BodyFate finish(Copy *copy, NewSignature *signature) {
  if (!carrier_spend(copy->carrier, copy->out->size - copy->start) || copy->in->failed) {
    give_up(copy, BODY_UNKNOWN);
    copy->out->size = copy->start;
  }
  *signature = (NewSignature){(uint32_t)copy->start, (uint32_t)(copy->out->size - copy->start)};
  return copy->fate;
}

BodyFate signatures_copy_fixup(Carrier *carrier, Cursor *cursor, NewSignature *signature) {
  Copy copy = start(carrier, cursor);
  copy_fixup(&copy, false);
  return finish(&copy, signature);
}

BodyFate signatures_copy_method(Carrier *carrier, Cursor *cursor, NewSignature *signature) {
  Copy copy = start(carrier, cursor);
  copy_method(&copy);
  return finish(&copy, signature);
}
