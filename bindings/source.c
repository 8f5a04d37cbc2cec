// The method of a module that finds where in the source some places of its IL came from.
#include "bindings/core.h"

#include "bindings/item.h"
#include "pdb/points.h"

typedef struct {
  Token method;
  uint32_t offset, line, column, start, finish;
  bool has_hidden_part;
  Bytes file; // null when the symbols do not say
} Place;

static Place check_place(lua_State *L, const ItemHandle *module) {
  get_field(L, -1, "method");
  Item method = item_check_in(L, -1, TABLE_METHOD, module->program);
  if (method.module != module->item.module) luaL_error(L, "attempt to locate a method of another module");
  get_field(L, -2, "offset");
  Place place = {.method = method.token, .offset = (uint32_t)lua_tointeger(L, -1)};
  lua_pop(L, 2);
  return place;
}

static void locate_one(const Pdb *pdb, ProgramHandle *program, Place *place) {
  SequencePoints points;
  if (!points_read(pdb, place->method, &program->scratch, &points)) return;
  const SequencePoint *point = points_find(points, place->offset);
  if (!point) return;
  pdb_document_name(pdb, point->document, program_text(program));
  place->file = arena_copy(&program->scratch, buffer_view(&program->text));
  place->line = point->line;
  place->column = point->column;
  place->start = point->offset;
  for (; point < points.items + points.count && point->offset <= place->offset; point++)
    place->has_hidden_part |= point_is_hidden(point);
  place->finish = point < points.items + points.count ? point->offset : INT32_MAX;
}

static void push_place(lua_State *L, const Place *place) {
  lua_createtable(L, 0, 6);
  if (!place->file.data) return;
  set_bytes(L, "file", place->file);
  set_integer(L, "line", place->line);
  set_integer(L, "column", place->column);
  set_integer(L, "start", place->start);
  set_integer(L, "finish", place->finish);
  set_boolean(L, "has_hidden_part", place->has_hidden_part);
}

// module:locate(places, pdb_path). No Lua error can come while the PDB is open.
static int locate(lua_State *L) {
  ItemHandle *module = item_check(L, 1, TABLE_MODULE);
  luaL_checktype(L, 2, LUA_TTABLE);
  const char *path = lua_isnoneornil(L, 3) ? NULL : check_text(L, 3);
  luaL_argcheck(L, lua_rawlen(L, 2) <= INT32_MAX, 2, "too many places");
  uint32_t count = (uint32_t)lua_rawlen(L, 2);
  Place *places = lua_newuserdatauv(L, count * sizeof *places, 0);
  for (uint32_t i = 0; i < count; i++) {
    lua_rawgeti(L, 2, i + 1);
    places[i] = check_place(L, module);
    lua_pop(L, 1);
  }
  ProgramHandle *program = module->program;
  ArenaMark mark = arena_mark(&program->scratch);
  Pdb pdb = {0};
  if (pdb_open(module->item.module, path, &pdb, program_error(program)) && pdb.tables)
    for (uint32_t i = 0; i < count; i++)
      if (!module_edited_body(module->item.module, places[i].method).is_new) locate_one(&pdb, program, &places[i]);
  pdb_close(&pdb);
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    push_place(L, &places[i]);
    lua_rawseti(L, -2, i + 1);
  }
  arena_release(&program->scratch, mark);
  return 1;
}

void bind_source(lua_State *L) {
  static const luaL_Reg methods[] = {{"locate", locate}, {NULL, NULL}};
  class_extend(L, "pgolua.module", NULL, methods);
}
