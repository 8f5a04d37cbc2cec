// What calls, uses, overrides or derives from an item, across a program. Each index is made for the first question
// that needs it.
#include "bindings/core.h"

#include "bindings/item.h"
#include "graph/uses.h"
#include "il/opcode.h"

void program_forget_graph(ProgramHandle *program) {
  links_free(&program->uses);
  hierarchy_free(&program->hierarchy);
}

// A finalizer may ask another question, or close the program, while answers are pushed. So Lua owns a copy of them.
static void *push_copy(lua_State *L, size_t count, size_t size) { return lua_newuserdatauv(L, count * size, 0); }

static Item item_of(lua_State *L, uint64_t key) {
  return program_item(item_check(L, 1, TABLE_NONE)->program->program, key);
}

typedef bool LinkTest(const GraphLink *link);

static bool is_any(const GraphLink *link) { return link != NULL; }
static bool is_call(const GraphLink *link) { return token_table((Token)link->to) == TABLE_METHOD; }
static bool is_read(const GraphLink *link) { return link->opcode != OP_STFLD && link->opcode != OP_STSFLD; }

// Through a field's address, code may do either.
static bool is_write(const GraphLink *link) {
  return !is_read(link) || link->opcode == OP_LDFLDA || link->opcode == OP_LDSFLDA;
}

// An iterator over the items at one end of some links: each once, with the offsets of its links.
static int push_ends(lua_State *L, LinkRun run, LinkTest *test, bool wants_sources) {
  ProgramHandle *program = item_check(L, 1, TABLE_NONE)->program;
  int items = lua_gettop(L) + 1, offsets = items + 1;
  lua_newtable(L);
  lua_newtable(L);
  FOR_EACH (link, run) {
    if (!test(link)) continue;
    item_push(L, program, item_of(L, wants_sources ? link->from : link->to));
    lua_pushvalue(L, -1);
    if (lua_rawget(L, offsets) == LUA_TNIL) {
      lua_pop(L, 1);
      lua_pushvalue(L, -1);
      lua_rawseti(L, items, (lua_Integer)lua_rawlen(L, items) + 1);
      lua_newtable(L);
      lua_pushvalue(L, -2);
      lua_pushvalue(L, -2);
      lua_rawset(L, offsets);
    }
    push_integer(L, link->offset);
    list_append(L);
    lua_pop(L, 2);
  }
  return push_iterator_with_details(L);
}

static LinkRun find_users(lua_State *L, Table table) {
  ItemHandle *handle = item_check(L, 1, table);
  ProgramHandle *program = handle->program;
  if (program->uses.file_count != program->program->files.count) {
    links_free(&program->uses);
    if (!uses_index(&program->uses, program->program, program_error(program))) program_raise(L, program);
  }
  return links_of(&program->uses, handle->item);
}

static LinkRun find_uses(lua_State *L, Table table) {
  ItemHandle *handle = item_check(L, 1, table);
  ProgramHandle *program = handle->program;
  program->links.count = 0;
  if (!uses_in_method(handle->item, &program->scratch, &program->links, program_error(program)))
    program_raise(L, program);
  return (LinkRun){program->links.items, program->links.count};
}

static LinkRun push_found(lua_State *L, LinkRun (*find)(lua_State *, Table), Table table) {
  uint32_t room = find(L, table).count;
  GraphLink *copy = push_copy(L, room, sizeof *copy);
  LinkRun run = find(L, table);
  run.count = run.count < room ? run.count : room;
  return (LinkRun){run.count ? memcpy(copy, run.items, run.count * sizeof *copy) : copy, run.count};
}

static int callers(lua_State *L) { return push_ends(L, push_found(L, find_users, TABLE_METHOD), is_any, true); }
static int callees(lua_State *L) { return push_ends(L, push_found(L, find_uses, TABLE_METHOD), is_call, false); }
static int readers(lua_State *L) { return push_ends(L, push_found(L, find_users, TABLE_FIELD), is_read, true); }
static int writers(lua_State *L) { return push_ends(L, push_found(L, find_users, TABLE_FIELD), is_write, true); }

typedef bool RelativeTest(Item start, Item relative);

static bool is_interface(Item type) { return module_cell(type.module, TYPEDEF_FLAGS, type.token) & TYPE_INTERFACE; }
static bool is_related(Item start, Item relative) { return start.module && relative.module; }
static bool is_same_kind(Item start, Item relative) { return is_interface(start) == is_interface(relative); }
static bool is_implementer(Item start, Item relative) { return is_interface(start) && !is_interface(relative); }

static int push_relatives(lua_State *L, Table table, bool goes_up, RelativeTest *test) {
  lua_settop(L, 1);
  lua_newtable(L);
  ItemHandle *handle = item_check(L, 1, table);
  ProgramHandle *program = handle->program;
  if (program->hierarchy.parents.file_count != program->program->files.count) {
    hierarchy_free(&program->hierarchy);
    hierarchy_build(&program->hierarchy, program->program);
  }
  program->relatives.count = 0;
  hierarchy_walk(&program->hierarchy, handle->item, goes_up, &program->relatives);
  // Numbers first, since storing those runs no finalizer.
  FOR_EACH (key, program->relatives) {
    Item relative = program_item(program->program, *key);
    if (!(goes_up || relative.module->ships) || !test(handle->item, relative)) continue;
    push_integer(L, (lua_Integer)*key);
    list_append(L);
  }
  for (lua_Integer i = 1; lua_rawgeti(L, 2, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
    item_push(L, program, item_of(L, (uint64_t)lua_tointeger(L, -1)));
    lua_rawseti(L, 2, i);
  }
  lua_settop(L, 2);
  return push_iterator(L);
}

static int overrides(lua_State *L) { return push_relatives(L, TABLE_METHOD, false, is_related); }
static int base_methods(lua_State *L) { return push_relatives(L, TABLE_METHOD, true, is_related); }
static int derived_types(lua_State *L) { return push_relatives(L, TABLE_TYPEDEF, false, is_same_kind); }
static int implementers(lua_State *L) { return push_relatives(L, TABLE_TYPEDEF, false, is_implementer); }

void bind_graph(lua_State *L) {
  static const luaL_Reg of_methods[] = {{"callers", callers},
                                        {"callees", callees},
                                        {"overrides", overrides},
                                        {"base_methods", base_methods},
                                        {NULL, NULL}};
  static const luaL_Reg of_fields[] = {{"readers", readers}, {"writers", writers}, {NULL, NULL}};
  static const luaL_Reg of_types[] = {{"derived_types", derived_types}, {"implementers", implementers}, {NULL, NULL}};
  class_extend(L, "pgolua.method", NULL, of_methods);
  class_extend(L, "pgolua.field", NULL, of_fields);
  class_extend(L, "pgolua.type", NULL, of_types);
}
