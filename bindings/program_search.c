// Finding definitions by their names, in all of a program's modules at once.
#include "bindings/core.h"

#include "bindings/item.h"

// program:search(kind, assembly, type, member, in_references)
static int search(lua_State *L) {
  lua_settop(L, 6);
  program_check(L, 1);
  NameQuery query = {.table = kind_check(L, 2), .ships = !lua_toboolean(L, 6)};
  query.assembly = glob_check(L, 3);
  query.type = glob_check(L, 4);
  query.member = glob_check(L, 5);
  ProgramHandle *handle = program_check(L, 1); // a finalizer may have closed it since
  name_index_search(&handle->names, handle->program, &query, &handle->named);
  lua_createtable(L, (int)handle->named.count, 0);
  for (uint32_t i = 0; i < handle->named.count; i++) {
    item_push(L, handle, program_item(handle->program, handle->named.items[i]));
    list_append(L);
  }
  return 1;
}

void bind_program_search(lua_State *L) {
  static const luaL_Reg methods[] = {{"search", search}, {NULL, NULL}};
  class_extend(L, PROGRAM_CLASS, NULL, methods);
}
