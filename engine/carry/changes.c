// Which methods no longer do what was compiled, by their own IL or by that of what was inlined into them.
#include "carry/carrier.h"

#include "il/decode.h"
#include "metadata/attribute.h"
#include "metadata/resolve.h"

enum { IS_JUDGED = 0x1, IS_CHANGED = 0x2, INLINES_CHANGED = 0x4, IS_NON_VERSIONABLE = 0x8, IS_FOLLOWED = 0x10 };
enum { INLINE_DEPTH_LIMIT = 32 };

bool changes_is_ruled(const Plan *plan, Item member) {
  if (!member.module) return false;
  const ModulePlan *own = plan->modules[member.module->index];
  bool is_edited = token_table(member.token) == TABLE_METHOD && module_edited_body(member.module, member.token).body;
  return is_edited || (own && plan_tags(own, member.token) & ROW_IS_RULED);
}

// A walk over the fields and methods that a method's IL names, as the file has it.
typedef struct {
  Module *module;
  Bytes code;
  uint32_t offset;
  Opcode opcode;
} Operands;

static Operands operands_of(Item method, Arena *arena) {
  IlBody body = {0};
  Error ignored = {0};
  bool is_read =
      il_has_body(method.module, method.token) && il_stored_body(method.module, method.token, arena, &body, &ignored);
  error_clear(&ignored);
  return (Operands){.module = method.module, .code = is_read ? body.code : (Bytes){0}};
}

static bool next_instruction(Operands *walk) {
  return walk->offset < walk->code.size && (walk->offset = il_skip(walk->code, walk->offset, &walk->opcode)) != 0;
}

static bool next_operand(Operands *walk, Item *member) {
  while (next_instruction(walk)) {
    uint32_t kind = opcode_infos[walk->opcode].operand;
    if (kind != OPERAND_METHOD && kind != OPERAND_FIELD) continue;
    *member = resolve_member(walk->module, load_u32(walk->code.data + walk->offset - sizeof(Token)));
    if (member->module) return true;
  }
  return false;
}

Item changes_ruled_operand(const Plan *plan, Item method, Arena *arena) {
  Operands walk = operands_of(method, arena);
  for (Item member; next_operand(&walk, &member);)
    if (changes_is_ruled(plan, member)) return member;
  return (Item){0};
}

bool changes_rest_on_rule(const Plan *plan, Item method) {
  const IlBody *planned = plan_body(plan->modules[method.module->index], method.token);
  return changes_is_ruled(plan, method) || (planned && planned->rests_on_rule);
}

// Folding by the program's own constants keeps a method's meaning. An inlined copy of a method that was removed or cut
// down either never runs, or is of a call that was deleted for being pure, and so does no harm.
// A field that a rule gives a value may have gained a static constructor, which the old code would not run.
static bool is_changed(Carrier *carrier, Token token) {
  uint8_t *state = &carrier->method_states[token_row(token)];
  if (*state & IS_JUDGED) return *state & IS_CHANGED;
  const Plan *plan = carrier->carry->plan;
  Item method = {carrier->module, token};
  bool changed = changes_rest_on_rule(plan, method) ||
                 (carrier->plan->has_ruled_fields && changes_ruled_operand(plan, method, &carrier->arena).module);
  *state |= IS_JUDGED | (changed ? IS_CHANGED : 0);
  return changed;
}

static bool can_be_overridden(Item method, Opcode opcode) {
  uint32_t flags = module_cell(method.module, METHOD_FLAGS, method.token);
  return flags & METHOD_VIRTUAL && !(flags & METHOD_FINAL) && (opcode == OP_CALLVIRT || flags & MEMBER_STATIC);
}

// The compiler inlines no method that only throws.
static bool may_be_inlined(Item method, Arena *arena) {
  if (module_cell(method.module, METHOD_IMPL_FLAGS, method.token) & IMPL_NO_INLINING) return false;
  Operands walk = operands_of(method, arena);
  while (next_instruction(&walk))
    if (walk.opcode == OP_RET) return true;
  return false;
}

// The table of inlining leaves out [NonVersionable] methods, so any that one can reach may have been inlined into it.
static bool reaches_change(Carrier *carrier, Token method, uint32_t depth) {
  uint8_t *state = &carrier->method_states[token_row(method)];
  if (*state & IS_FOLLOWED) return *state & INLINES_CHANGED;
  // Until it is known, a cycle that leads back here must take the worst.
  uint8_t before = *state;
  *state |= IS_FOLLOWED | INLINES_CHANGED;
  Operands walk = operands_of((Item){carrier->module, method}, &carrier->arena);
  for (Item callee; next_operand(&walk, &callee);) {
    if (token_table(callee.token) != TABLE_METHOD) continue;
    if (can_be_overridden(callee, walk.opcode) || depth == INLINE_DEPTH_LIMIT) return true;
    if (callee.module != carrier->module || callee.token == method || !may_be_inlined(callee, &carrier->arena))
      continue;
    if (is_changed(carrier, callee.token) || reaches_change(carrier, callee.token, depth + 1)) return true;
  }
  *state = (uint8_t)((*state & ~INLINES_CHANGED) | (before & INLINES_CHANGED));
  return *state & INLINES_CHANGED;
}

// A field that a rule gives a value nearly always has a reader, and finding it means reading every body.
static bool may_have_changed_method(Carrier *carrier) {
  if (carrier->plan->has_ruled_fields) return true;
  FOR_EACH_ROW (method, module_rows(carrier->module, TABLE_METHOD))
    if (is_changed(carrier, method)) return true;
  return false;
}

const char *changes_read(Carrier *carrier) {
  R2rImage *image = carrier->image;
  Module *module = carrier->module;
  carrier->method_states = ARENA_NEW(&carrier->arena, uint8_t, module->row_counts[TABLE_METHOD] + 1);
  if (!carrier->carry->has_rules) return NULL;
  if (!r2r_section_range(image->header, R2R_SECTION_INLINING).rva)
    return "it does not say what was inlined, and a rule has changed something";
  Error error = {0};
  bool is_read = r2r_read_inlining(image, &error);
  error_clear(&error);
  FOR_EACH (pair, image->inlined) {
    is_read &= pair->inlinee.module == module && pair->inliner.module == module;
    if (is_read && is_changed(carrier, pair->inlinee.token))
      carrier->method_states[token_row(pair->inliner.token)] |= INLINES_CHANGED;
  }
  VECTOR_FREE(image->inlined);
  // They can hold only their own module's methods, so where none of those has changed there is nothing to look for.
  bool may_hold_change = carrier->carry->non_versionable.count && may_have_changed_method(carrier);
  FOR_EACH (key, carrier->carry->non_versionable)
    if (may_hold_change && program_item(module->program, *key).module == module)
      carrier->method_states[token_row((Token)*key)] |= IS_NON_VERSIONABLE;
  return is_read ? NULL : "its table of inlining is not understood";
}

BodyFate changes_judge(Carrier *carrier, Token method) {
  // The code's map gives offsets in the old IL, and a PDB has lines for those of the new.
  const IlBody *planned = plan_body(carrier->plan, method);
  if (is_changed(carrier, method) || (planned && (carrier->renumbering.has_lines || !planned->offsets)))
    return BODY_CHANGED;
  uint8_t state = carrier->method_states[token_row(method)];
  bool inlines = state & IS_NON_VERSIONABLE ? reaches_change(carrier, method, 0) : state & INLINES_CHANGED;
  return inlines ? BODY_INLINES_CHANGED : BODY_KEPT;
}
