// The methods of a marker that watch items, and say what became of them.
#include "bindings/core.h"

#include "bindings/marker.h"
#include "bindings/signature.h"
#include "metadata/resolve.h"

static int watch_uses(lua_State *L) {
  MarkerHandle *handle = marker_check_running(L, 1);
  Item item = item_check_in(L, 2, TABLE_NONE, handle->program);
  uint32_t table = token_table(item.token);
  luaL_argexpected(L, table == TABLE_METHOD || table == TABLE_TYPEDEF, 2, "method or type");
  marker_watch_uses(handle->marker, item);
  return 0;
}

static int watch_type(lua_State *L) {
  MarkerHandle *handle = marker_check_running(L, 1);
  marker_watch_type(handle->marker, item_check_in(L, 2, TABLE_TYPEDEF, handle->program), lua_toboolean(L, 3));
  return 0;
}

static void set_item(lua_State *L, ProgramHandle *program, const char *key, Item item) {
  item_push(L, program, item);
  set_field(L, key);
}

static void set_user(lua_State *L, MarkerHandle *handle, Item member) {
  Arena *scratch = &handle->program->scratch;
  ArenaMark mark = arena_mark(scratch);
  Item user = reflection_user_method(marker_reflection(handle->marker), member, scratch);
  arena_release(scratch, mark);
  set_item(L, handle->program, "user", user);
}

static void set_arguments(lua_State *L, ItemHandle caller, const char *key, Instantiation generics) {
  Cursor cursor = cursor_over(generics.arguments);
  signature_push_list(L, caller, &cursor, generics.count);
  set_field(L, key);
}

static void push_use(lua_State *L, MarkerHandle *handle, const void *event) {
  ProgramHandle *program = handle->program;
  UseEvent use = *(const UseEvent *)event;
  ItemHandle caller = {program, use.caller};
  Module *module = use.caller.module;
  Instantiation of_type = {0}, of_method = {0};
  if (token_table(use.target.token) == TABLE_METHOD) {
    of_type = instantiation_of(module, member_parent(module, use.reference), NULL);
    of_method = instantiation_of(module, use.reference, NULL);
  } else if (use.instance.data) {
    Cursor cursor = cursor_over(use.instance);
    signature_peek(&cursor);
    cursor_u8(&cursor);
    signature_type(&cursor);
    of_type.count = cursor_compressed(&cursor);
    of_type.arguments = cursor_rest(&cursor);
  }
  lua_createtable(L, 0, 6);
  set_item(L, program, "caller", use.caller);
  set_user(L, handle, use.caller);
  set_item(L, program, "target", use.target);
  if (use.offset != NO_IL_OFFSET) set_integer(L, "offset", use.offset);
  set_boolean(L, "is_call", use.is_call);
  set_arguments(L, caller, "class_arguments", of_type);
  set_arguments(L, caller, "method_arguments", of_method);
}

static void push_type(lua_State *L, MarkerHandle *handle, const void *event) {
  ProgramHandle *program = handle->program;
  const TypeEvent *type = event;
  lua_createtable(L, 0, 2);
  set_item(L, program, "type", type->type);
  set_boolean(L, "is_instantiated", type->is_instantiated);
}

static void push_open_demand(lua_State *L, MarkerHandle *handle, const void *event) {
  ProgramHandle *program = handle->program;
  const OpenDemand *demand = event;
  lua_createtable(L, 0, 3);
  set_item(L, program, "holder", demand->holder);
  set_integer(L, "members", demand->members);
  set_integer(L, "cause", demand->cause);
}

static void push_site(lua_State *L, MarkerHandle *handle, const void *event) {
  const UnprovedSite *site = event;
  ProgramHandle *program = handle->program;
  lua_createtable(L, 0, 8);
  set_integer(L, "code", site->code);
  set_item(L, program, "module", (Item){site->origin.module, token_make(TABLE_MODULE, 1)});
  set_item(L, program, "origin", site->origin);
  set_user(L, handle, site->origin);
  if (site->offset != NO_IL_OFFSET) set_integer(L, "offset", site->offset);
  set_integer(L, "members", site->wanted.members);
  set_text(L, "name", site->wanted.name);
  set_item(L, program, "callee", site->wanted.callee);
}

typedef struct {
  const char *key;
  void (*push)(lua_State *L, MarkerHandle *handle, const void *event);
  Bytes events;
  size_t size;
} EventList;

#define EVENT_LIST(key, push, vector)                                                                                  \
  { key, push, {(const uint8_t *)(vector).items, (vector).count * sizeof *(vector).items}, sizeof *(vector).items }

static int events(lua_State *L) {
  MarkerHandle *handle = owner_check(L, 1, MARKER_CLASS);
  const MarkEvents *all = marker_events(handle->marker);
  if (!all) return push_text(L, NULL);
  EventList lists[] = {EVENT_LIST("uses", push_use, all->uses), EVENT_LIST("types", push_type, all->types),
                       EVENT_LIST("open_demands", push_open_demand, all->open_demands),
                       EVENT_LIST("sites", push_site, all->sites)};
  // Making a table may run a finalizer that resumes the pass, which would overwrite the engine's lists.
  Arena *scratch = &handle->program->scratch;
  ArenaMark mark = arena_mark(scratch);
  for (size_t i = 0; i < COUNT_OF(lists); i++) lists[i].events = arena_copy(scratch, lists[i].events);
  lua_newtable(L);
  for (const EventList *list = lists; list < lists + COUNT_OF(lists); list++) {
    lua_newtable(L);
    for (size_t at = 0; at < list->events.size; at += list->size) {
      owner_check(L, 1, MARKER_CLASS);
      list->push(L, handle, list->events.data + at);
      list_append(L);
    }
    set_field(L, list->key);
  }
  arena_release(scratch, mark);
  return 1;
}

void bind_marker_watches(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"watch_uses", watch_uses}, {"watch_type", watch_type}, {"events", events}, {NULL, NULL}};
  class_extend(L, MARKER_CLASS, NULL, methods);
}
