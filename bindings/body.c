#include "bindings/body.h"

#include "bindings/core.h"
#include "bindings/signature.h"

#define BODY_CLASS "pgolua.body"

enum { BODY_METHOD = 1, BODY_PARTS = 2 }; // user values
enum { ALIGNMENT = 8 };

// With no memory at `base`, this only adds up the size.
typedef struct {
  uint8_t *base;
  size_t size;
} Packer;

static void *pack(Packer *packer, const void *items, size_t count, size_t item_size) {
  uint8_t *copy = packer->base ? packer->base + packer->size : NULL;
  if (copy && count) memcpy(copy, items, count * item_size);
  packer->size += align_up(count * item_size, ALIGNMENT);
  return copy;
}

static IlFlowgraph pack_graph(Packer *packer, const IlFlowgraph *graph) {
  IlFlowgraph copy = *graph;
  copy.body.regions = pack(packer, graph->body.regions, graph->body.region_count, sizeof(IlRegion));
  copy.instructions = pack(packer, graph->instructions, graph->instruction_count, sizeof(IlInstruction));
  copy.block_starting = pack(packer, graph->block_starting, graph->body.code.size + 1, sizeof(uint32_t));
  IlBlock *blocks = pack(packer, graph->blocks, graph->block_count, sizeof(IlBlock));
  for (uint32_t i = 0; i < graph->block_count; i++) {
    IlBlock block = graph->blocks[i];
    block.successors = pack(packer, block.successors, block.successor_count, sizeof(uint32_t));
    block.predecessors = pack(packer, block.predecessors, block.predecessor_count, sizeof(uint32_t));
    if (blocks) blocks[i] = block;
  }
  copy.blocks = blocks;
  return copy;
}

static BodyHandle *push_new_body(lua_State *L, ItemHandle method) {
  Arena *scratch = &method.program->scratch;
  ArenaMark mark = arena_mark(scratch);
  IlFlowgraph graph;
  if (!il_flowgraph_read(method.item, scratch, &graph, program_error(method.program))) {
    arena_release(scratch, mark);
    program_raise(L, method.program);
    return NULL;
  }
  Packer measure = {NULL, sizeof(BodyHandle)};
  pack_graph(&measure, &graph);
  BodyHandle *body = class_new(L, BODY_CLASS, measure.size, 2);
  *body = (BodyHandle){method, pack_graph(&(Packer){(uint8_t *)body, sizeof *body}, &graph)};
  arena_release(scratch, mark);
  return body;
}

BodyHandle *body_push(lua_State *L, int method) {
  ItemHandle *handle = item_check(L, method, TABLE_METHOD);
  if (lua_getiuservalue(L, method, ITEM_BODY) != LUA_TNIL || !il_has_body(handle->item.module, handle->item.token))
    return lua_touserdata(L, -1);
  lua_pop(L, 1);
  BodyHandle *body = push_new_body(L, *handle);
  lua_pushvalue(L, method);
  lua_setiuservalue(L, -2, BODY_METHOD);
  lua_newtable(L);
  lua_setiuservalue(L, -2, BODY_PARTS);
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, method, ITEM_BODY);
  return body;
}

BodyHandle *body_check(lua_State *L, int index) {
  BodyHandle *body = luaL_checkudata(L, index, BODY_CLASS);
  if (body->method.program->owner.closed) luaL_error(L, "attempt to use a closed program");
  return body;
}

static int part_push(lua_State *L, int body, const char *name, uint32_t index, lua_Integer key) {
  lua_getiuservalue(L, body, BODY_PARTS);
  if (lua_rawgeti(L, -1, key) == LUA_TNIL) {
    lua_pop(L, 1);
    PartHandle *part = class_new(L, name, sizeof *part, 1);
    *part = (PartHandle){lua_touserdata(L, body), index};
    lua_pushvalue(L, body);
    lua_setiuservalue(L, -2, 1);
    lua_pushvalue(L, -1);
    lua_rawseti(L, -3, key);
  }
  lua_remove(L, -2);
  return 1;
}

int block_push(lua_State *L, int body, uint32_t index) {
  return part_push(L, body, BLOCK_CLASS, index, -(lua_Integer)index);
}

int instruction_push(lua_State *L, int body, uint32_t index) {
  return part_push(L, body, INSTRUCTION_CLASS, index, (lua_Integer)index + 1);
}

int instruction_push_range(lua_State *L, int body, uint32_t first, uint32_t end) {
  lua_createtable(L, (int)(end - first), 0);
  for (uint32_t i = first; i < end; i++) {
    instruction_push(L, body, i);
    lua_rawseti(L, -2, i - first + 1);
  }
  return push_iterator(L);
}

PartHandle *part_check(lua_State *L, const char *name) {
  PartHandle *part = luaL_checkudata(L, 1, name);
  lua_settop(L, 1);
  lua_getiuservalue(L, 1, 1);
  body_check(L, 2);
  return part;
}

static const PartHandle *test_part(lua_State *L, int index) {
  const PartHandle *part = luaL_testudata(L, index, BLOCK_CLASS);
  return part ? part : luaL_testudata(L, index, INSTRUCTION_CLASS);
}

static int get_part_method(lua_State *L) {
  part_check(L, luaL_testudata(L, 1, BLOCK_CLASS) ? BLOCK_CLASS : INSTRUCTION_CLASS);
  lua_getiuservalue(L, 2, BODY_METHOD);
  return 1;
}

static int parts_equal(lua_State *L) { return push_boolean(L, test_part(L, 1) && test_part(L, 1) == test_part(L, 2)); }

void part_define(lua_State *L, const char *name, const luaL_Reg *getters, const luaL_Reg *methods) {
  static const luaL_Reg shared_getters[] = {{"method", get_part_method}, {NULL, NULL}};
  static const luaL_Reg shared_methods[] = {{"__eq", parts_equal}, {NULL, NULL}};
  class_extend(L, name, shared_getters, shared_methods);
  class_extend(L, name, getters, methods);
}

int body_blocks(lua_State *L) {
  uint32_t count = body_check(L, 1)->graph.block_count;
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    block_push(L, 1, i);
    lua_rawseti(L, -2, i + 1);
  }
  return push_iterator(L);
}

int body_instructions(lua_State *L) {
  return instruction_push_range(L, 1, 0, body_check(L, 1)->graph.instruction_count);
}

int body_block_at(lua_State *L) {
  const IlFlowgraph *graph = &body_check(L, 1)->graph;
  lua_Integer offset = luaL_checkinteger(L, 2);
  if ((lua_Unsigned)offset >= graph->body.code.size) return push_text(L, NULL);
  return block_push(L, 1, il_flowgraph_block_at(graph, (uint32_t)offset));
}

static int get_size(lua_State *L) { return push_integer(L, (lua_Integer)body_check(L, 1)->graph.body.code.size); }
static int get_max_stack(lua_State *L) { return push_integer(L, body_check(L, 1)->graph.body.max_stack); }
static int get_init_locals(lua_State *L) { return push_boolean(L, body_check(L, 1)->graph.body.init_locals); }

static int get_locals(lua_State *L) {
  BodyHandle *body = body_check(L, 1);
  Cursor cursor = cursor_over(body->graph.body.locals);
  cursor_u8(&cursor);
  return signature_push_list(L, body->method, &cursor, cursor_compressed(&cursor));
}

static int get_regions(lua_State *L) {
  static const char *const kinds[] = {
      [REGION_CATCH] = "catch", [REGION_FILTER] = "filter", [REGION_FINALLY] = "finally", [REGION_FAULT] = "fault"};
  BodyHandle *body = body_check(L, 1);
  lua_newtable(L);
  for (uint32_t i = 0; i < body->graph.body.region_count; i++) {
    const IlRegion *region = &body->graph.body.regions[i];
    lua_createtable(L, 0, 6);
    set_text(L, "kind", kinds[region->kind]);
    set_integer(L, "try_start", region->try_start);
    set_integer(L, "try_end", region->try_end);
    set_integer(L, "handler_start", region->handler_start);
    set_integer(L, "handler_end", region->handler_end);
    if (region->kind == REGION_FILTER) set_integer(L, "filter_start", region->filter_start);
    signature_push_token(L, body->method, region->kind == REGION_CATCH ? region->catch_type : 0);
    set_field(L, "catch_type");
    list_append(L);
  }
  return 1;
}

static int describe(lua_State *L) {
  const BodyHandle *body = luaL_checkudata(L, 1, BODY_CLASS);
  if (body->method.program->owner.closed) return push_text(L, "body (closed)");
  get_size(L);
  lua_pushfstring(L, "body (%I bytes)", lua_tointeger(L, -1));
  return 1;
}

void bind_body(lua_State *L) {
  static const luaL_Reg getters[] = {
      {"size", get_size},     {"max_stack", get_max_stack}, {"init_locals", get_init_locals},
      {"locals", get_locals}, {"regions", get_regions},     {NULL, NULL},
  };
  static const luaL_Reg methods[] = {{"blocks", body_blocks},
                                     {"instructions", body_instructions},
                                     {"block_at", body_block_at},
                                     {"__tostring", describe},
                                     {NULL, NULL}};
  class_extend(L, BODY_CLASS, getters, methods);
}
