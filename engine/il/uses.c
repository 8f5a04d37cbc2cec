#include "il/uses.h"

#include "il/check.h"
#include "metadata/signature.h"

#define REACHES_NOTHING UINT32_MAX

typedef struct {
  const ModulePlan *plan;
  Map reached; // by token: the target that it leads to
  Token found; // by the signature being walked
  uint32_t depth;
  IlUses *uses;
} Search;

static bool is_reference(uint32_t table) {
  return table == TABLE_TYPEREF || table == TABLE_MEMBERREF || table == TABLE_TYPESPEC || table == TABLE_METHODSPEC ||
         table == TABLE_STANDALONESIG;
}

static Token target_of_row(Search *search, Token row);

static Token target_of(Search *search, Token token) {
  if (!token) return 0;
  Token target = (Token)map_get(&search->reached, token);
  if (target || !is_reference(token_table(token)) || search->depth >= TYPE_NESTING_LIMIT)
    return target == REACHES_NOTHING ? 0 : target;
  *map_at(&search->reached, token) = REACHES_NOTHING;
  search->depth++;
  target = target_of_row(search, token);
  search->depth--;
  if (target) *map_at(&search->reached, token) = target;
  return target;
}

static Token visit_token(void *context, Token token) {
  Search *search = context;
  Token found = search->found;
  search->found = found ? found : target_of(search, token);
  return token;
}

static Token target_of_signature(Search *search, Bytes signature, bool is_type) {
  search->found = 0;
  signature_translate(signature, is_type, visit_token, search, NULL);
  return search->found;
}

static Token target_of_row(Search *search, Token row) {
  ColumnRange columns = schema_columns(token_table(row));
  Token target = 0;
  for (Column column = columns.first; !target && column < columns.end; column++) {
    CellKind kind = column_schemas[column].kind;
    uint32_t cell = plan_cell(search->plan, column, row);
    if (kind == CELL_SIGNATURE || kind == CELL_TYPE)
      target = target_of_signature(search, plan_blob(search->plan, cell), kind == CELL_TYPE);
    else if ((kind == CELL_INDEX || kind == CELL_CODED) && !column_schemas[column].is_key)
      target = target_of(search, cell);
  }
  return target;
}

static void note(Search *search, IlUse use) {
  if (use.target) VECTOR_PUSH(*search->uses, use);
}

static bool search_body(Search *search, Token method, Arena *arena, Error *error) {
  IlBody body;
  if (!il_planned_body(search->plan, method, arena, &body, error)) return false;
  note(search, (IlUse){.user = method, .target = target_of_signature(search, body.locals, false)});
  for (uint32_t i = 0; i < body.region_count; i++)
    note(search, (IlUse){.user = method, .target = target_of(search, body.regions[i].catch_type)});
  Opcode opcode, previous = OP_NOP;
  for (uint32_t offset = 0, next; offset < body.code.size; offset = next, previous = opcode) {
    next = il_skip(body.code, offset, &opcode);
    if (!next)
      return il_error(error, (Item){search->plan->module, method}, &body, offset, "no valid instruction is here");
    Token operand = opcode_has_token(opcode) ? load_u32(body.code.data + next - sizeof(Token)) : 0;
    note(search, (IlUse){method, target_of(search, operand), operand, offset, opcode, previous});
  }
  return true;
}

bool il_uses_find(const ModulePlan *plan, const Token *targets, uint32_t count, IlUses *uses, Error *error) {
  Search search = {.plan = plan, .uses = uses};
  Arena arena = {0};
  for (uint32_t i = 0; i < count; i++) *map_at(&search.reached, targets[i]) = targets[i];
  for (uint32_t table = TABLE_TYPEDEF; table < TABLE_DOCUMENT; table++) {
    uint32_t rows = is_reference(table) ? 0 : plan_row_count(plan, table);
    for (uint32_t row = 1; row <= rows && !error_failed(error); row++) {
      Token user = token_make(table, row);
      if (plan_is_removed(plan, user)) continue;
      note(&search, (IlUse){.user = user, .target = target_of_row(&search, user)});
      ArenaMark mark = arena_mark(&arena);
      if (table == TABLE_METHOD && il_has_planned_body(plan, user)) search_body(&search, user, &arena, error);
      arena_release(&arena, mark);
    }
  }
  arena_free(&arena);
  map_free(&search.reached);
  return !error_failed(error);
}

// Every offset and local stays where it is.
static void map_to_itself(IlBody *body, Arena *arena) {
  IlOffset *offsets = ARENA_UNSET(arena, IlOffset, body->code.size + 1);
  Opcode opcode;
  for (uint32_t offset = 0;;) {
    offsets[body->offset_count++] = (IlOffset){offset, offset, offset};
    offset = offset < body->code.size ? il_skip(body->code, offset, &opcode) : 0;
    if (!offset) break;
  }
  body->slot_count = il_local_count(body);
  uint32_t *slots = ARENA_UNSET(arena, uint32_t, body->slot_count + 1);
  for (uint32_t i = 0; i < body->slot_count; i++) slots[i] = i;
  body->offsets = offsets;
  body->slots = slots;
}

bool il_use_replace(ModulePlan *plan, IlUse use, Arena *arena, Error *error) {
  IlBody body;
  if (!il_planned_body(plan, use.user, arena, &body, error)) return false;
  Opcode old = OP_NOP;
  uint32_t start = 0, end = 0;
  while (end <= use.offset && end < body.code.size && (end = il_skip(body.code, start = end, &old)) != 0) continue;
  if (!end || start != use.offset || !opcode_has_token(old) || !opcode_has_token(use.opcode) ||
      (old ^ use.opcode) & OPCODE_TWO_BYTES || !il_planned_token_fits(plan, use.opcode, use.operand))
    return il_error(error, (Item){plan->module, use.user}, &body, use.offset, "the new instruction does not fit here");
  if (!plan_body(plan, use.user)) {
    map_to_itself(&body, arena);
    il_body_install(plan, use.user, &body);
  }
  uint8_t *operand = (uint8_t *)plan_body(plan, use.user)->code.data + end - sizeof(Token); // the plan's own copy
  operand[-1] = (uint8_t)use.opcode;
  store_u32(operand, use.operand);
  return true;
}
