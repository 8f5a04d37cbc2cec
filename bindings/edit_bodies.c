// The methods of a tables handle that read, check and set method bodies, and the instruction set as a Lua table.
#include "bindings/edit.h"

#include "il/check.h"
#include "metadata/signature.h"

enum { INSTRUCTION_LIMIT = 1 << 24, REGION_LIMIT = 1 << 14 };

// Pushes the list, and gives its length.
static uint32_t get_list(lua_State *L, int table, const char *key, uint32_t most) {
  if (get_field(L, table, key) != LUA_TTABLE || lua_rawlen(L, -1) > most)
    luaL_error(L, "'%s' must be a list of at most %I", key, (lua_Integer)most);
  return (uint32_t)lua_rawlen(L, -1);
}

static Opcode get_opcode(lua_State *L, int table) {
  uint32_t code = get_bounded(L, table, "code", OPCODE_COUNT - 1);
  if (!opcode_text(code) || opcode_infos[code].general != code)
    luaL_error(L, "'code' is no instruction's general form");
  return code;
}

// From the table on top of the stack. The table at `keeper` keeps the targets' memory alive.
static IlOp check_op(lua_State *L, uint32_t count, int keeper) {
  IlOp op = {.opcode = get_opcode(L, -1)};
  if (op.opcode == OP_SWITCH) {
    op.operand = get_list(L, -1, "operand", INSTRUCTION_LIMIT);
    uint32_t *targets = lua_newuserdatauv(L, (size_t)op.operand * sizeof *targets, 0);
    lua_rawsetp(L, keeper, targets);
    for (uint32_t i = 0; i < op.operand; lua_pop(L, 1), i++) {
      lua_rawgeti(L, -1, i + 1);
      targets[i] = (lua_Unsigned)lua_tointeger(L, -1) < count ? (uint32_t)lua_tointeger(L, -1) : count;
    }
    op.targets = targets;
  } else {
    get_field(L, -1, "operand");
    op.operand = opcode_has_target(op.opcode) ? get_bounded(L, -2, "operand", count) : lua_tointeger(L, -1);
  }
  lua_pop(L, 1);
  return op;
}

static IlRegion check_region(lua_State *L) {
  static const char *const kinds[] = {"catch", "filter", "finally", "fault", NULL};
  get_field(L, -1, "kind");
  int kind = luaL_checkoption(L, -1, NULL, kinds);
  lua_pop(L, 1);
  return (IlRegion){kind > REGION_FINALLY ? REGION_FAULT : (RegionKind)kind,
                    get_bounded(L, -1, "try_start", UINT32_MAX),
                    get_bounded(L, -1, "try_end", UINT32_MAX),
                    get_bounded(L, -1, "handler_start", UINT32_MAX),
                    get_bounded(L, -1, "handler_end", UINT32_MAX),
                    get_bounded(L, -1, "filter_start", UINT32_MAX),
                    get_bounded(L, -1, "catch_type", UINT32_MAX)};
}

// Leaves on the stack what keeps the result alive.
static IlSource check_source(lua_State *L, int index) {
  lua_newtable(L);
  int keeper = lua_gettop(L);
  IlSource source = {.count = get_list(L, index, "instructions", INSTRUCTION_LIMIT)};
  IlOp *ops = lua_newuserdatauv(L, source.count * sizeof *ops, 0);
  size_t entries = source.count;
  for (uint32_t i = 0; i < source.count; lua_pop(L, 1), i++) {
    lua_rawgeti(L, -2, i + 1);
    ops[i] = check_op(L, source.count, keeper);
    entries += ops[i].opcode == OP_SWITCH ? (size_t)ops[i].operand : 0;
    if (entries > INSTRUCTION_LIMIT) luaL_error(L, "the body is larger than the limit of 64 MiB");
  }
  source.region_count = get_list(L, index, "regions", REGION_LIMIT);
  IlRegion *regions = lua_newuserdatauv(L, source.region_count * sizeof *regions, 0);
  for (uint32_t i = 0; i < source.region_count; lua_pop(L, 1), i++) {
    lua_rawgeti(L, -2, i + 1);
    regions[i] = check_region(L);
  }
  source.ops = ops;
  source.regions = regions;
  source.init_locals = get_boolean(L, index, "init_locals");
  source.locals = get_bytes(L, index, "locals");
  if (source.locals.data &&
      (source.locals.data[0] != SIGNATURE_LOCALS || !signature_translate(source.locals, false, NULL, NULL, NULL)))
    luaL_error(L, "'locals' is malformed");
  return source;
}

static int set_body(lua_State *L) {
  TablesHandle *handle = tables_check(L, 1);
  Token method = tables_check_token(L, 2, handle->plan, TABLE_METHOD);
  IlSource source = check_source(L, 3);
  ArenaMark mark = arena_mark(&handle->program->scratch);
  IlVerdict verdict = il_assemble(handle->plan, method, &source, &handle->program->scratch);
  arena_release(&handle->program->scratch, mark);
  if (!verdict.cause) return push_text(L, NULL);
  lua_createtable(L, 0, 3);
  set_text(L, "cause", verdict.cause);
  set_integer(L, verdict.in_region ? "region" : "instruction", verdict.index + 1);
  set_integer(L, "depth", verdict.depth);
  return 1;
}

static int read_body(lua_State *L) {
  TablesHandle *handle = tables_check(L, 1);
  Token method = tables_check_token(L, 2, handle->plan, TABLE_METHOD);
  if (!il_has_planned_body(handle->plan, method)) return push_text(L, NULL);
  ProgramHandle *program = handle->program;
  ArenaMark mark = arena_mark(&program->scratch);
  IlBody body;
  bool is_read = il_planned_body(handle->plan, method, &program->scratch, &body, program_error(program));
  program->tokens.count = 0;
  for (uint32_t i = 0; is_read && i < body.region_count; i++) VECTOR_PUSH(program->tokens, body.regions[i].catch_type);
  arena_release(&program->scratch, mark);
  if (!is_read) return program_raise(L, program);
  lua_newtable(L);
  for (uint32_t i = 0; i < program->tokens.count; i++) {
    push_integer(L, program->tokens.items[i]);
    list_append(L);
  }
  return 1 + push_bytes(L, body.locals);
}

static int add_string(lua_State *L) {
  ModulePlan *plan = tables_check(L, 1)->plan;
  Bytes utf16;
  utf16.data = (const uint8_t *)luaL_checklstring(L, 2, &utf16.size);
  luaL_argcheck(L, utf16.size % 2 == 0, 2, "not UTF-16");
  Token token = plan_add_user_string(plan, utf16);
  return token ? push_integer(L, token) : luaL_error(L, "the module's strings pass the limit of 16 MiB");
}

static void push_use(lua_State *L, IlUse use) {
  lua_createtable(L, 0, 6);
  set_integer(L, "user", use.user);
  set_integer(L, "target", use.target);
  if (!use.operand) return;
  set_integer(L, "operand", use.operand);
  set_integer(L, "offset", use.offset);
  set_text(L, "opcode", opcode_text(use.opcode));
  set_text(L, "previous", opcode_text(use.previous));
}

static int find_uses(lua_State *L) {
  TablesHandle *handle = tables_check(L, 1);
  luaL_checktype(L, 2, LUA_TTABLE);
  uint32_t count = (uint32_t)lua_rawlen(L, 2);
  Token *targets = lua_newuserdatauv(L, count * sizeof *targets, 0);
  for (uint32_t i = 0; i < count; lua_pop(L, 1), i++) {
    lua_rawgeti(L, 2, i + 1);
    targets[i] = tables_check_token(L, -1, handle->plan, TABLE_NONE);
  }
  handle->uses.count = 0;
  if (!il_uses_find(handle->plan, targets, count, &handle->uses, program_error(handle->program)))
    return program_raise(L, handle->program);
  lua_newtable(L);
  for (uint32_t i = 0; i < handle->uses.count; i++) {
    push_use(L, handle->uses.items[i]);
    list_append(L);
  }
  return 1;
}

static int replace_use(lua_State *L) {
  TablesHandle *handle = tables_check(L, 1);
  IlUse use = {.user = tables_check_token(L, 2, handle->plan, TABLE_METHOD),
               .operand = get_bounded(L, 3, "operand", UINT32_MAX),
               .offset = get_bounded(L, 3, "offset", IL_BODY_LIMIT),
               .opcode = get_opcode(L, 3)};
  ArenaMark mark = arena_mark(&handle->program->scratch);
  bool is_replaced = il_use_replace(handle->plan, use, &handle->program->scratch, program_error(handle->program));
  arena_release(&handle->program->scratch, mark);
  return is_replaced ? 0 : program_raise(L, handle->program);
}

static int list_opcodes(lua_State *L) {
  static const char *const operands[] = {
      [OPERAND_NONE] = "none",      [OPERAND_I1] = "int",        [OPERAND_U1] = "byte",
      [OPERAND_SLOT8] = "slot",     [OPERAND_SLOT16] = "slot",   [OPERAND_TARGET8] = "label",
      [OPERAND_TARGET32] = "label", [OPERAND_I8] = "long",       [OPERAND_R8] = "double",
      [OPERAND_I4] = "int",         [OPERAND_R4] = "float",      [OPERAND_SWITCH] = "labels",
      [OPERAND_STRING] = "string",  [OPERAND_METHOD] = "method", [OPERAND_FIELD] = "field",
      [OPERAND_TYPE] = "type",      [OPERAND_TOKEN] = "token",   [OPERAND_SIGNATURE] = "signature",
  };
  lua_newtable(L);
  for (uint32_t code = 0; code < OPCODE_COUNT; code++) {
    if (!opcode_text(code)) continue;
    lua_createtable(L, 0, 3);
    set_integer(L, "code", opcode_infos[code].general);
    set_integer(L, "implied", opcode_infos[code].implied);
    set_text(L, "operand", operands[opcode_infos[code].operand]);
    set_field(L, opcode_text(code));
  }
  return 1;
}

void bind_edit_bodies(lua_State *L) {
  static const luaL_Reg methods[] = {{"body", read_body}, {"set_body", set_body},       {"add_string", add_string},
                                     {"uses", find_uses}, {"replace_use", replace_use}, {NULL, NULL}};
  class_extend(L, TABLES_CLASS, NULL, methods);
  lua_pushcfunction(L, list_opcodes);
  set_field(L, "opcodes");
}
