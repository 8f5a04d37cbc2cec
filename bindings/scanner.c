// method:scan(). Sites and possibilities are plain tables, all made before the first is given.
#include "bindings/core.h"

#include "analysis/declared_type.h"
#include "analysis/scanner.h"
#include "bindings/body.h"
#include "bindings/signature.h"
#include "bindings/value.h"
#include "metadata/resolve.h"

#define SCAN_CLASS "pgolua.scan"

enum { BODY = 2 }; // on the stack

// It owns the scan's memory, so that a Lua error half-way leaks nothing.
typedef struct {
  Owner owner;
  ProgramHandle *program;
  const IlFlowgraph *graph;
  Arena arena;
  Scanner scanner;
  Buffer type;
} ScanHandle;

static void release(Owner *owner) {
  ScanHandle *handle = (ScanHandle *)owner;
  scanner_free(&handle->scanner);
  buffer_free(&handle->type);
  arena_free(&handle->arena);
}

static void set_flag(lua_State *L, const char *key, bool flag) {
  if (!flag) return;
  set_boolean(L, key, true);
}

static void set_member(lua_State *L, const ScanHandle *handle, const char *key, Item reference) {
  item_push(L, handle->program, resolve_member(reference.module, reference.token));
  set_field(L, key);
}

static void push_possibilities(lua_State *L, ScanHandle *handle, Value value);

static void set_elements(lua_State *L, ScanHandle *handle, const Possibility *array) {
  Values *values = &handle->scanner.values;
  int64_t length = values_length(values, array->alone);
  if (length >= 0) set_integer(L, "length", length);
  lua_newtable(L);
  for (int64_t i = 0; i < length && i < ARRAY_ELEMENT_LIMIT; i++) {
    push_possibilities(L, handle, values_element(values, array->alone, i));
    list_append(L);
  }
  set_field(L, "elements");
}

static void set_variable(lua_State *L, const ScanHandle *handle, int64_t variable) {
  Item method = handle->graph->method;
  Cursor signature = cursor_over(signature_of(method.module, method.token));
  MethodHeader header = signature_method_header(&signature);
  int64_t arguments = header.parameter_count + signature_implies_this(header.convention);
  set_text(L, "kind", variable < arguments ? "argument" : "local");
  set_integer(L, "slot", variable < arguments ? variable : variable - arguments);
}

static void set_constant(lua_State *L, ProgramHandle *program, const Possibility *it) {
  double real;
  memcpy(&real, &it->number, sizeof real);
  switch (it->kind) {
  case POSSIBLY_NULL: value_push_null(L); break;
  case POSSIBLY_INTEGER: push_integer(L, it->number); break;
  case POSSIBLY_REAL: lua_pushnumber(L, real); break;
  default: program_push_utf16(L, program, it->contents);
  }
  set_field(L, "value");
}

static void set_declared_type(lua_State *L, ScanHandle *handle, const Possibility *it) {
  handle->type.size = 0;
  declared_type_write(handle->graph->method, it, &handle->type);
  if (!handle->type.size) return;
  signature_push(L, (ItemHandle){handle->program, handle->graph->method}, buffer_view(&handle->type));
  set_field(L, "type");
}

static void push_possibility(lua_State *L, ScanHandle *handle, const Possibility *it) {
  static const char *const kinds[] = {
      [POSSIBLY_UNKNOWN] = "unknown",  [POSSIBLY_NULL] = "null",
      [POSSIBLY_INTEGER] = "integer",  [POSSIBLY_REAL] = "real",
      [POSSIBLY_STRING] = "string",    [POSSIBLY_TYPE] = "type",
      [POSSIBLY_METHOD] = "method",    [POSSIBLY_GENERIC_PARAMETER] = "generic_parameter",
      [POSSIBLY_ARRAY] = "array",      [POSSIBLY_PARAMETER] = "parameter",
      [POSSIBLY_FIELD] = "field",      [POSSIBLY_RESULT] = "result",
      [POSSIBLY_VARIABLE] = "local",   [POSSIBLY_BOXED] = "unknown",
      [POSSIBLY_ASSEMBLY] = "unknown",
  };
  lua_newtable(L);
  set_text(L, "kind", it->kind == POSSIBLY_PARAMETER && !it->number ? "this" : kinds[it->kind]);
  set_flag(L, "is_handle", it->is_handle);
  set_flag(L, "is_nullable", it->is_nullable);
  set_flag(L, "is_address", it->is_address);
  if (it->kind == POSSIBLY_PARAMETER && it->number) set_integer(L, "index", it->number);
  if (it->kind == POSSIBLY_RESULT) set_integer(L, "offset", it->number);
  set_declared_type(L, handle, it);
  switch (it->kind) {
  case POSSIBLY_UNKNOWN:
  case POSSIBLY_ASSEMBLY:
  case POSSIBLY_BOXED: break;
  case POSSIBLY_TYPE:
    item_push(L, handle->program, it->item);
    set_field(L, "item");
    break;
  case POSSIBLY_GENERIC_PARAMETER:
    set_text(L, "name", module_text(it->item.module, GENERICPARAM_NAME, it->item.token));
    break;
  case POSSIBLY_ARRAY: set_elements(L, handle, it); break;
  case POSSIBLY_VARIABLE: set_variable(L, handle, it->number); break;
  case POSSIBLY_METHOD:
  case POSSIBLY_PARAMETER:
  case POSSIBLY_FIELD:
  case POSSIBLY_RESULT: set_member(L, handle, "item", it->item); break;
  default: set_constant(L, handle->program, it);
  }
}

static void push_possibilities(lua_State *L, ScanHandle *handle, Value value) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_newtable(L);
  FOR_EACH_POSSIBILITY (it, &handle->scanner.values, value) {
    push_possibility(L, handle, it);
    list_append(L);
  }
}

static void push_site(lua_State *L, ScanHandle *handle, const Site *site) {
  static const char *const kinds[] = {[SITE_CALL] = "call", [SITE_STORE] = "store", [SITE_RETURN] = "return"};
  lua_newtable(L);
  set_text(L, "kind", kinds[site->kind]);
  set_integer(L, "offset", site->instruction->offset);
  instruction_push(L, BODY, site->instruction - handle->graph->instructions);
  set_field(L, "instruction");
  if (site->kind == SITE_CALL)
    set_member(L, handle, "target", (Item){handle->graph->method.module, (Token)site->instruction->operand});
  if (site->kind == SITE_STORE) {
    if (site->place->kind == POSSIBLY_FIELD) set_member(L, handle, "target", site->place->item);
    push_possibility(L, handle, site->place);
    set_field(L, "place");
  }
  lua_createtable(L, (int)site->count, 0);
  for (uint32_t i = 0; i < site->count; i++) {
    push_possibilities(L, handle, site->operands[i]);
    list_append(L);
  }
  set_field(L, "operands");
}

static int scan(lua_State *L) {
  ProgramHandle *program = item_check(L, 1, TABLE_METHOD)->program;
  lua_Integer only = luaL_optinteger(L, 2, -1);
  lua_settop(L, 1);
  const BodyHandle *body = body_push(L, 1);
  if (!body) {
    lua_newtable(L);
    return push_iterator(L);
  }
  ScanHandle *handle = owner_new(L, SCAN_CLASS, sizeof *handle, 0, release);
  handle->program = program;
  handle->graph = &body->graph;
  handle->scanner = scanner_new(&handle->arena);
  handle->scanner.keeps_spellings = true;
  Scan found = scanner_run(&handle->scanner, handle->graph, &handle->arena);
  if (found.failure) {
    il_error(program_error(program), body->graph.method, &body->graph.body, found.failure_offset, found.failure);
    return program_raise(L, program);
  }
  lua_createtable(L, (int)found.count, 0);
  for (uint32_t i = 0; i < found.count; i++) {
    if (only >= 0 && found.sites[i]->instruction->offset != only) continue;
    push_site(L, handle, found.sites[i]);
    list_append(L);
  }
  owner_close(L, &handle->owner);
  return push_iterator(L);
}

void bind_scanner(lua_State *L) {
  static const luaL_Reg methods[] = {{"scan", scan}, {NULL, NULL}};
  owner_define(L, SCAN_CLASS);
  class_extend(L, "pgolua.method", NULL, methods);
}
