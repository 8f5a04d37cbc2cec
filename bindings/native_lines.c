// A module's PDB, held open so that any number of places can be looked up in it.
#include "bindings/native.h"

#include "bindings/item.h"
#include "pdb/points.h"

#define LINES_CLASS "pgolua.lines"

typedef struct {
  Owner owner;
  ProgramHandle *program;
  const Module *module;
  Pdb pdb;
} LinesHandle;

static void release(Owner *owner) { pdb_close(&((LinesHandle *)owner)->pdb); }

static int open_lines(lua_State *L) {
  ItemHandle *module = item_check(L, 1, TABLE_MODULE);
  const char *path = lua_isnoneornil(L, 2) ? NULL : check_text(L, 2);
  program_push(L, module->program);
  LinesHandle *handle = owner_new(L, LINES_CLASS, sizeof *handle, lua_gettop(L), release);
  handle->program = module->program;
  handle->module = module->item.module;
  Error *error = program_error(module->program);
  if (pdb_open(handle->module, path, &handle->pdb, error) && handle->pdb.tables) return 1;
  owner_close(L, &handle->owner);
  return push_text(L, NULL) + push_text(L, error->message);
}

static int find(lua_State *L) {
  LinesHandle *handle = owner_check(L, 1, LINES_CLASS);
  ProgramHandle *program = handle->program;
  Item method = item_check_in(L, 2, TABLE_METHOD, program);
  lua_Integer offset = luaL_checkinteger(L, 3);
  luaL_argcheck(L, method.module == handle->module, 2, "the method is another module's");
  luaL_argcheck(L, offset >= 0 && offset <= UINT32_MAX, 3, "no IL offset");
  ArenaMark mark = arena_mark(&program->scratch);
  SequencePoints points;
  bool is_read = points_read(&handle->pdb, method.token, &program->scratch, &points);
  const SequencePoint *found = is_read ? points_find(points, (uint32_t)offset) : NULL;
  SequencePoint point = found ? *found : (SequencePoint){0};
  arena_release(&program->scratch, mark);
  if (!found) return push_text(L, NULL);
  pdb_document_name(&handle->pdb, point.document, program_text(program));
  program_push_text(L, program);
  push_integer(L, point.line);
  push_integer(L, point.column);
  return 3;
}

static int describe(lua_State *L) {
  LinesHandle *handle = luaL_checkudata(L, 1, LINES_CLASS);
  lua_pushfstring(L, "source lines (%s)", handle->owner.closed ? "closed" : handle->module->name);
  return 1;
}

void bind_native_lines(lua_State *L) {
  static const luaL_Reg methods[] = {{"find", find}, {"__tostring", describe}, {NULL, NULL}};
  owner_define(L, LINES_CLASS);
  class_extend(L, LINES_CLASS, NULL, methods);
  lua_pushcfunction(L, open_lines);
  set_field(L, "source_lines");
}
