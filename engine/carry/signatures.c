// Renumbers the signatures of import cells and instantiations (dotnet/runtime, readytorun-format.md, "Fixup Kinds").
// The only other module whose rows they may name is the image's manifest, which stays as it is.
#include "carry/carrier.h"

#include "metadata/resolve.h"
#include "native/r2r_signature.h"

enum { DEPTH_LIMIT = 64, SIZE_LIMIT = 1 << 14 };

// The operands of each kind of fixup:
//   t type   m method   f field   d MethodDef row   r MemberRef row   n number   N count and numbers
//   l type's layout     x another fixup   0 the empty string   o an override
// A string of the image's own is in cells.c, as it is written only once it is known to be needed.
static const char *const operands[] = {
    [0x07] = "tx", [0x08] = "x",   [0x09] = "x",  [0x10] = "t",  [0x11] = "m",  [0x12] = "f",
    [0x13] = "m",  [0x14] = "d",   [0x15] = "r",  [0x16] = "m",  [0x1A] = "n",  [0x1C] = "t",
    [0x1D] = "t",  [0x1E] = "t",   [0x1F] = "t",  [0x20] = "f",  [0x21] = "t",  [0x22] = "t",
    [0x23] = "t",  [0x24] = "t",   [0x25] = "t",  [0x26] = "t",  [0x27] = "f",  [0x28] = "t",
    [0x29] = "m",  [0x2A] = "tl",  [0x2B] = "nf", [0x2C] = "mt", [0x2E] = "m",  [0x2F] = "m",
    [0x30] = "N",  [0x31] = "nnf", [0x32] = "tl", [0x33] = "o",  [0x37] = "tl", [0x1B] = "0",
};

typedef struct {
  Carrier *carrier;
  Cursor *in;
  Buffer *out;
  size_t start;
  BodyFate fate;
  uint32_t open_argument_lists;
  Module *context; // whose tokens these are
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

static bool is_in_manifest(const Copy *copy, const Module *module) { return module != copy->carrier->module; }

// The manifest's index follows those of the assembly's references, of which fewer may be left.
static Module *copy_module(Copy *copy) {
  const Carrier *carrier = copy->carrier;
  uint32_t index = cursor_compressed(copy->in);
  bool is_manifest = index == r2r_manifest_index(carrier->image) && carrier->image->manifest;
  if (index && !is_manifest) give_up(copy, BODY_UNKNOWN);
  buffer_compressed(copy->out, is_manifest ? carrier->renumbering.assembly_reference_count + 1 : 0);
  return is_manifest ? carrier->image->manifest : carrier->module;
}

static Token renumber(Copy *copy, Token token) {
  Token found = signatures_find_row(copy->carrier, token);
  if (!found) give_up(copy, BODY_NAMES_REMOVED);
  return found;
}

static void require(Copy *copy, BodyFate fate) {
  if (fate != BODY_KEPT) give_up(copy, fate);
}

static Item copy_type(Copy *copy, uint32_t depth);

// Gives the TypeRef at the head of a member's parent, having judged the type arguments, if there are any.
static Token judge_parent(Copy *copy, Token member) {
  Token parent = module_token(copy->context, MEMBERREF_PARENT, member);
  if (token_table(parent) != TABLE_TYPESPEC) return parent;
  Cursor type = cursor_over(module_blob(copy->context, TYPESPEC_SIGNATURE, parent));
  Buffer unused = {0};
  Copy inner = {copy->carrier, &type, &unused, .context = copy->context};
  Item head = copy_type(&inner, 0);
  if (!carrier_spend(copy->carrier, unused.size) || type.failed) give_up(copy, inner.fate ? inner.fate : BODY_UNKNOWN);
  buffer_free(&unused);
  return head.module == copy->context ? head.token : 0;
}

static void judge_manifest_member(Copy *copy, Token member) {
  if (token_table(member) != TABLE_MEMBERREF || !module_has(copy->context, member))
    give_up(copy, BODY_UNKNOWN);
  else
    require(copy, manifest_judge_member(copy->carrier, judge_parent(copy, member),
                                        module_member_name(copy->context, member)));
}

// The compiler takes it that a callee which only throws never returns, and does not record that it did.
static Item copy_member(Copy *copy, Table table) {
  uint32_t row = cursor_compressed(copy->in);
  Token member = token_make(table, row <= TOKEN_MAX_ROW ? row : 0);
  if (is_in_manifest(copy, copy->context)) {
    judge_manifest_member(copy, member);
    buffer_compressed(copy->out, token_row(member));
    return (Item){copy->context, member};
  }
  Token found = renumber(copy, member);
  const Carry *carry = copy->carrier->carry;
  if (found && carry->has_rules && changes_is_ruled(carry->plan, resolve_member(copy->carrier->module, member)))
    give_up(copy, BODY_INLINES_CHANGED);
  buffer_compressed(copy->out, token_row(found));
  return (Item){copy->context, member};
}

// A method of the manifest is not found, and so may ask anything of its arguments.
static Item resolve(const Copy *copy, Item item) {
  bool is_method = token_table(item.token) == TABLE_METHOD || token_table(item.token) == TABLE_MEMBERREF;
  if (is_in_manifest(copy, item.module))
    return item.module && !is_method ? manifest_find_type(copy->carrier, item.token) : (Item){0};
  return is_method ? resolve_member(item.module, item.token) : resolve_type(item.module, item.token);
}

static uint32_t tags_of_type(const Copy *copy, Item named) {
  Item type = resolve(copy, named);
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

// The runtime loads an instantiation on entry to a body, though only a dead branch or the compiler's guess may name it.
// That fails if a constraint no longer holds. So it must have all that marking gives one in kept IL: the interfaces of
// every type within its arguments, since variance looks inside them, and the constructors that new() asks for.
static void copy_arguments(Copy *copy, Item generic, uint32_t depth) {
  copy->open_argument_lists++;
  for (uint32_t count = copy_number(copy), i = 0; i < count && !copy->in->failed; i++) {
    Item argument = copy_type(copy, depth + 1);
    if (argument.module && !copy->in->failed && tags_of_type(copy, argument) & ROW_LOST_CONSTRUCTOR &&
        needs_constructor(resolve(copy, generic), i))
      give_up(copy, BODY_NAMES_REMOVED);
  }
  copy->open_argument_lists--;
}

static Item copy_named_type(Copy *copy, Module *home) {
  Item named = {home, signature_token(copy->in)};
  if (is_in_manifest(copy, home)) require(copy, manifest_judge_type(copy->carrier, named.token));
  Token found = is_in_manifest(copy, home) ? named.token : renumber(copy, named.token);
  if (copy->in->failed) return (Item){0};
  signature_write_token(copy->out, found);
  if (copy->open_argument_lists && tags_of_type(copy, named) & ROW_IS_NO_ARGUMENT) give_up(copy, BODY_NAMES_REMOVED);
  return named;
}

// Its module is `home`, and that of its arguments is the signature's own again.
static Item copy_class(Copy *copy, uint32_t element, Module *home, uint32_t depth) {
  bool is_instance = element == ELEMENT_GENERICINST;
  if (is_instance) element = copy_number(copy);
  if (element != ELEMENT_CLASS && element != ELEMENT_VALUETYPE) give_up(copy, BODY_UNKNOWN);
  Item named = copy_named_type(copy, home);
  if (is_instance) copy_arguments(copy, named, depth);
  return named;
}

// Gives the old token of a class, a value type or a generic instance; else nothing.
static Item copy_type(Copy *copy, uint32_t depth) {
  uint32_t element = copy_number(copy);
  switch (depth < DEPTH_LIMIT ? element : ELEMENT_END) {
  case ELEMENT_CLASS:
  case ELEMENT_VALUETYPE:
  case ELEMENT_GENERICINST: return copy_class(copy, element, copy->context, depth);
  case ELEMENT_MODULE: {
    Module *home = copy_module(copy);
    return copy_class(copy, copy_number(copy), home, depth);
  }
  case ELEMENT_VAR:
  case ELEMENT_MVAR: copy_number(copy); break;
  case ELEMENT_PTR:
  case ELEMENT_BYREF:
  case ELEMENT_SZARRAY: copy_type(copy, depth + 1); break;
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
  return (Item){0};
}

static void copy_method(Copy *copy) {
  enum {
    KNOWN =
        IS_UNBOXING | IS_INSTANTIATING | HAS_ARGUMENTS | IS_MEMBERREF | HAS_CONSTRAINT | HAS_OWNER | IS_ASYNC_VARIANT
  };
  uint32_t flags = copy_number(copy);
  if (flags & ~(uint32_t)KNOWN) give_up(copy, BODY_UNKNOWN);
  if (flags & HAS_OWNER) copy_type(copy, 0);
  Item method = copy_member(copy, flags & IS_MEMBERREF ? TABLE_MEMBERREF : TABLE_METHOD);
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

// The virtual method, the type that it is called on, and what that resolved to, if anything.
static void copy_override(Copy *copy) {
  uint32_t is_overridden = copy_number(copy);
  if (is_overridden > 1) give_up(copy, BODY_UNKNOWN);
  copy_method(copy);
  copy_type(copy, 0);
  if (is_overridden) copy_method(copy);
}

// Code that inlined from another assembly has that loaded, by asking for its first type, <Module>, which always stays.
static bool copy_activation(Copy *copy) {
  enum { TYPE_OF_MODULE = FIXUP_HAS_MODULE | 0x10 };
  static const uint8_t first_type[] = {ELEMENT_CLASS, 1 << 2};
  const Carrier *carrier = copy->carrier;
  Cursor ahead = *copy->in;
  uint32_t index = cursor_u8(&ahead) == TYPE_OF_MODULE ? cursor_compressed(&ahead) : 0;
  Bytes type = cursor_bytes(&ahead, sizeof first_type);
  if (!index || index >= r2r_manifest_index(carrier->image) ||
      !bytes_equal(type, (Bytes){first_type, sizeof first_type}))
    return false;
  *copy->in = ahead;
  Module *other = r2r_module(carrier->image, index);
  if (other && plan_deletes(carrier->carry->plan, other)) give_up(copy, BODY_NAMES_REMOVED);
  buffer_u8(copy->out, TYPE_OF_MODULE);
  buffer_compressed(copy->out, token_row(renumber(copy, token_make(TABLE_ASSEMBLYREF, index))));
  buffer_append(copy->out, type);
  return true;
}

static void copy_fixup(Copy *copy, bool is_nested) {
  enum { CHECK_OVERRIDE = 0x33, VERIFY_OVERRIDE = 0x34 };
  if (!is_nested && copy_activation(copy)) return;
  uint8_t kind = cursor_u8(copy->in);
  // The second ends the process where the first only refuses the body, as it may once an unused interface is gone.
  if (kind == VERIFY_OVERRIDE) kind = CHECK_OVERRIDE;
  buffer_u8(copy->out, kind);
  if (kind & FIXUP_HAS_MODULE && !is_nested) {
    copy->context = copy_module(copy);
    kind &= ~FIXUP_HAS_MODULE;
  }
  const char *operand = kind < COUNT_OF(operands) ? operands[kind] : NULL;
  if (!operand || (is_nested && strchr(operand, 'x'))) give_up(copy, BODY_UNKNOWN);
  for (; operand && *operand && !copy->in->failed; operand++) {
    switch (*operand) {
    case 't': copy_type(copy, 0); break;
    case 'm': copy_method(copy); break;
    case 'f': copy_field(copy); break;
    case 'd': copy_member(copy, TABLE_METHOD); break;
    case 'r': copy_member(copy, TABLE_MEMBERREF); break;
    case 'n': copy_number(copy); break;
    case '0': require(copy, copy_number(copy) ? BODY_UNKNOWN : BODY_KEPT); break;
    case 'o': copy_override(copy); break;
    case 'N': copy_numbers(copy); break;
    case 'l': copy_layout(copy); break;
    default: copy_fixup(copy, true);
    }
  }
}

static Copy start(Carrier *carrier, Cursor *cursor) {
  if (!carrier->allowance) cursor_fail(cursor);
  return (Copy){carrier, cursor, &carrier->signatures, carrier->signatures.size, BODY_KEPT, 0, carrier->module};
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
