// A profile's counts on a program's flow graphs. Attaching solves them all, and keeps a copy beside the program.
#include "bindings/profile.h"

#include "bindings/body.h"
#include "profile/flow.h"
#include "profile/locate.h"

// The registry's weak table from a program to its attachment: the counts of each method, by item_key.
#define ATTACHMENTS "pgolua.attachments"

// A userdata. After the counts come the edges' starts, for each block.
typedef struct {
  uint32_t size;
  int64_t counts[];
} Attached;

typedef struct {
  Item method;
  ProfileEntry *entry;
} Located;

static uint32_t *edge_starts_of(Attached *attached) { return (uint32_t *)(attached->counts + attached->size); }

// Pushes the list that it gives: the entries with counts that have a body in the program, and at the end a zeroed one.
static const Located *locate_counted(lua_State *L, int program_index) {
  uint32_t capacity = profile_check(L, 1)->profile->entry_count, count = 0;
  Located *list = lua_newuserdatauv(L, (capacity + 1) * sizeof *list, 0);
  Locator locator = {.profile = profile_check(L, 1)->profile, .program = program_check(L, program_index)->program};
  FOR_EACH_ENTRY (entry, locator.profile) {
    Item method = count < capacity && entry_has_counts(entry) ? locate_method(&locator, entry->method) : (Item){0};
    if (method.module && il_has_body(method.module, method.token)) list[count++] = (Located){method, entry};
  }
  list[count] = (Located){0};
  locator_free(&locator);
  return list;
}

// Adds to the table on top of the stack.
static void attach_flow(lua_State *L, const IlFlowgraph *graph, FlowCounts flow, Arena *arena) {
  lua_Integer key = (lua_Integer)item_key(graph->method);
  if (lua_rawgeti(L, -1, key) != LUA_TNIL)
    flow_add(&flow, (FlowCounts){flow.size, ((Attached *)lua_touserdata(L, -1))->counts});
  lua_pop(L, 1);
  size_t counts = flow.size * sizeof *flow.counts, starts = graph->block_count * sizeof(uint32_t);
  Attached *attached = lua_newuserdatauv(L, sizeof *attached + counts + starts, 0);
  attached->size = flow.size;
  memcpy(attached->counts, flow.counts, counts);
  memcpy(edge_starts_of(attached), flow_edge_starts(graph, arena), starts);
  lua_rawseti(L, -2, key);
}

// Calls `visit` with each entry that has counts and a readable body. The stack is then as `visit` left it.
static void visit_counted(lua_State *L, void (*visit)(lua_State *, ProfileEntry *, const IlFlowgraph *, Arena *)) {
  lua_settop(L, 2);
  const Located *list = locate_counted(L, 2);
  lua_newtable(L);
  for (; list->entry; list++) {
    profile_check(L, 1);
    ProgramHandle *program = program_check(L, 2);
    ArenaMark mark = arena_mark(&program->scratch);
    IlFlowgraph graph;
    if (il_flowgraph_read(list->method, &program->scratch, &graph, program_error(program)) && !list->entry->removed)
      visit(L, list->entry, &graph, &program->scratch);
    arena_release(&program->scratch, mark);
  }
}

static void attach_entry(lua_State *L, ProfileEntry *entry, const IlFlowgraph *graph, Arena *arena) {
  if (flow_fits(entry, graph)) attach_flow(L, graph, flow_solve(entry, graph, arena), arena);
}

static void list_misfit(lua_State *L, ProfileEntry *entry, const IlFlowgraph *graph, Arena *arena) {
  (void)arena;
  if (flow_fits(entry, graph)) return;
  entry_push(L, 1, entry);
  list_append(L);
}

static int attach(lua_State *L) {
  visit_counted(L, attach_entry);
  lua_getfield(L, LUA_REGISTRYINDEX, ATTACHMENTS);
  lua_pushvalue(L, 2);
  lua_pushvalue(L, -3);
  lua_rawset(L, -3);
  return 0;
}

static int misfits(lua_State *L) {
  visit_counted(L, list_misfit);
  return 1;
}

// Null when the block's method has no counts. It stays on the stack.
static Attached *attached_to(lua_State *L, const PartHandle *block) {
  lua_getfield(L, LUA_REGISTRYINDEX, ATTACHMENTS);
  program_push(L, block->body->method.program);
  if (lua_rawget(L, -2) == LUA_TNIL) return NULL;
  lua_rawgeti(L, -1, (lua_Integer)item_key(block->body->method.item));
  return lua_touserdata(L, -1);
}

static int get_count(lua_State *L) {
  const PartHandle *block = part_check(L, BLOCK_CLASS);
  const Attached *attached = attached_to(L, block);
  int64_t count = attached ? attached->counts[block->index] : COUNT_UNKNOWN;
  return count == COUNT_UNKNOWN ? push_text(L, NULL) : push_integer(L, count);
}

static int get_weights(lua_State *L) {
  const PartHandle *part = part_check(L, BLOCK_CLASS);
  const IlBlock *block = &part->body->graph.blocks[part->index];
  Attached *attached = attached_to(L, part);
  lua_newtable(L);
  for (uint32_t i = 0; attached && i < block->successor_count; i++) {
    int64_t count = attached->counts[edge_starts_of(attached)[part->index] + i];
    if (count == COUNT_UNKNOWN) continue;
    block_push(L, 2, block->successors[i]);
    push_integer(L, count);
    lua_rawset(L, -3);
  }
  return 1;
}

void bind_profile_flow(lua_State *L) {
  static const luaL_Reg of_profile[] = {{"attach", attach}, {"misfits", misfits}, {NULL, NULL}};
  static const luaL_Reg of_block[] = {{"count", get_count}, {"weights", get_weights}, {NULL, NULL}};
  class_extend(L, PROFILE_CLASS, NULL, of_profile);
  class_extend(L, BLOCK_CLASS, of_block, NULL);
  lua_newtable(L);
  set_weak(L, "k");
  lua_setfield(L, LUA_REGISTRYINDEX, ATTACHMENTS);
}
