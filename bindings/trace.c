// The handle of a .nettrace file. It is a child of the program in which its modules are opened.
#include "bindings/core.h"

#include "bindings/item.h"
#include "bindings/native.h"
#include "bindings/profile.h"
#include "native/jit.h"
#include "profile/from_trace.h"
#include "profile/from_trace_names.h"
#include "trace/definitions.h"
#include "trace/stacks.h"

#define TRACE_CLASS "pgolua.trace"

typedef struct {
  Owner owner;
  ProgramHandle *program;
  char *path;
  TraceReader *reader;
  TraceCatalog *catalog;
  SampledStacks sampled;
} TraceHandle;

static TraceHandle *trace_check(lua_State *L) { return owner_check(L, 1, TRACE_CLASS); }

static void release(Owner *owner) {
  TraceHandle *trace = (TraceHandle *)owner;
  trace_close(trace->reader);
  trace_catalog_release(trace->catalog);
  VECTOR_FREE(trace->sampled.stacks);
  VECTOR_FREE(trace->sampled.addresses);
  free(trace->path);
}

static int open_trace(lua_State *L) {
  ProgramHandle *program = program_check(L, 1);
  const char *path = check_text(L, 2);
  TraceHandle *trace = owner_new(L, TRACE_CLASS, sizeof *trace, 1, release);
  Error *error = program_error(program);
  trace->program = program;
  trace->path = memory_copy_text(path);
  trace->reader = trace_open(trace->path, error);
  trace->catalog = trace->reader ? trace_catalog_read(trace->reader, program->program->pool, error) : NULL;
  if (trace->catalog) return 1;
  owner_close(L, &trace->owner);
  return program_raise(L, program);
}

static int modules(lua_State *L) {
  TraceHandle *trace = trace_check(L);
  lua_newtable(L);
  for (uint32_t i = 0; i < trace->catalog->modules.count; i++) {
    TraceModule module = trace->catalog->modules.items[i];
    lua_createtable(L, 0, 3);
    set_text(L, "path", module.path);
    set_boolean(L, "dynamic", module.is_dynamic);
    set_boolean(L, "reused", module.reused);
    list_append(L);
  }
  return 1;
}

static int use(lua_State *L) {
  TraceHandle *trace = trace_check(L);
  lua_Integer number = luaL_checkinteger(L, 2);
  luaL_argcheck(L, number >= 1 && number <= trace->catalog->modules.count, 2, "the trace has no such module");
  TraceModule *traced = &trace->catalog->modules.items[number - 1];
  trace_use_module(traced, item_check_in(L, 3, TABLE_MODULE, trace->program).module);
  return push_boolean(L, !traced->differs);
}

static int event_counts(lua_State *L) {
  TraceHandle *trace = trace_check(L);
  lua_newtable(L);
  for (uint32_t i = 0; i < trace->catalog->event_types.count; i++) {
    TraceEventType type = trace->catalog->event_types.items[i];
    lua_createtable(L, 0, 4);
    set_text(L, "provider", type.provider);
    set_integer(L, "id", type.id);
    set_integer(L, "version", type.version);
    set_integer(L, "count", (lua_Integer)type.count);
    list_append(L);
  }
  return 1;
}

static int push_tally(lua_State *L, const TraceTally *tally) {
  lua_createtable(L, 0, 9);
  set_integer(L, "methods", tally->methods);
  set_integer(L, "labelled", tally->labelled);
  set_integer(L, "generalized", tally->generalized);
  set_integer(L, "nameless", tally->nameless);
  set_integer(L, "dynamic", tally->dynamic);
  set_integer(L, "counted", tally->counted);
  set_integer(L, "samples", (lua_Integer)tally->samples);
  set_integer(L, "idle_samples", (lua_Integer)tally->idle_samples);
  set_integer(L, "unknown_samples", (lua_Integer)tally->unknown_samples);
  return 1;
}

static int to_profile(lua_State *L) {
  TraceHandle *trace = trace_check(L);
  ProfileHandle *made = profile_push_new(L);
  made->format = "trace";
  TraceTally tally = {0};
  if (!profile_from_trace(made->profile, trace->reader, trace->catalog, trace->program->program->pool, &tally,
                          program_error(trace->program)))
    return program_raise(L, trace->program);
  return 1 + push_tally(L, &tally);
}

static int entries(lua_State *L) {
  const TraceCatalog *catalog = trace_check(L)->catalog;
  Profile *profile = profile_check(L, 2)->profile;
  // All are named before any is pushed, so that a Lua error leaks nothing.
  Id *ids = lua_newuserdatauv(L, catalog->bodies.count * sizeof *ids, 0);
  TraceNames names = {.catalog = catalog, .profile = profile};
  for (uint32_t i = 0; i < catalog->bodies.count; i++)
    ids[i] = trace_name_method(&names, &catalog->methods.items[catalog->bodies.items[i].method]);
  trace_names_free(&names);
  lua_newtable(L);
  for (uint32_t i = 0; i < catalog->bodies.count; i++) {
    entry_push(L, 2, ids[i] ? profile_find(profile, ids[i]) : NULL);
    lua_rawseti(L, -2, (lua_Integer)catalog->bodies.items[i].address);
  }
  return 1;
}

static int to_code(lua_State *L) {
  TraceHandle *trace = trace_check(L);
  lua_getiuservalue(L, 1, 1);
  CodeHandle *code = code_new(L, -1, "jit");
  uint32_t replaced;
  code->code = jit_read(trace->reader, trace->catalog, &replaced, program_error(trace->program));
  if (code->code) return 1 + push_integer(L, replaced);
  owner_close(L, &code->owner);
  return program_raise(L, trace->program);
}

static int stacks(lua_State *L) {
  TraceHandle *trace = trace_check(L);
  SampledStacks *sampled = &trace->sampled;
  sampled->stacks.count = sampled->addresses.count = 0;
  if (!trace_read_stacks(trace->reader, trace->catalog, sampled, program_error(trace->program)))
    return program_raise(L, trace->program);
  lua_newtable(L);
  for (uint32_t i = 0; i < sampled->stacks.count; i++) {
    SampledStack stack = sampled->stacks.items[i];
    lua_createtable(L, (int)stack.count, 1);
    set_integer(L, "samples", (lua_Integer)stack.samples);
    trace_check(L); // a finalizer may have closed it
    for (uint32_t depth = 0; depth < stack.count && stack.first + depth < sampled->addresses.count; depth++) {
      push_integer(L, (lua_Integer)sampled->addresses.items[stack.first + depth]);
      lua_rawseti(L, -2, depth + 1);
    }
    list_append(L);
  }
  return push_iterator(L);
}

static int get_runtime(lua_State *L) {
  RuntimeEvent runtime = trace_check(L)->catalog->runtime;
  return runtime.major ? push_integer(L, runtime.major) : push_text(L, NULL);
}

static int get_program(lua_State *L) {
  program_push(L, trace_check(L)->program);
  return 1;
}

static int get_path(lua_State *L) { return push_text(L, trace_check(L)->path); }
static int get_process(lua_State *L) { return push_integer(L, trace_header(trace_check(L)->reader)->process); }
static int get_other_processes(lua_State *L) {
  return push_integer(L, trace_header(trace_check(L)->reader)->other_processes);
}
static int get_started(lua_State *L) {
  return push_integer(L, (lua_Integer)trace_header(trace_check(L)->reader)->start_time);
}
static int get_cut(lua_State *L) { return push_boolean(L, trace_check(L)->catalog->was_cut); }
static int get_lost(lua_State *L) { return push_integer(L, (lua_Integer)trace_check(L)->catalog->lost_events); }

static int describe(lua_State *L) {
  TraceHandle *trace = luaL_checkudata(L, 1, TRACE_CLASS);
  if (trace->owner.closed) return push_text(L, "trace (closed)");
  lua_pushfstring(L, "trace %s", trace->path);
  return 1;
}

void bind_trace(lua_State *L) {
  static const luaL_Reg getters[] = {
      {"path", get_path}, {"process", get_process},  {"started", get_started}, {"runtime", get_runtime},
      {"cut", get_cut},   {"lost_events", get_lost}, {"program", get_program}, {"other_processes", get_other_processes},
      {NULL, NULL},
  };
  static const luaL_Reg methods[] = {
      {"modules", modules},
      {"use", use},
      {"event_counts", event_counts},
      {"profile", to_profile},
      {"entries", entries},
      {"code", to_code},
      {"stacks", stacks},
      {"__tostring", describe},
      {NULL, NULL},
  };
  owner_define(L, TRACE_CLASS);
  class_extend(L, TRACE_CLASS, getters, methods);
  lua_pushcfunction(L, open_trace);
  set_field(L, "trace");
}
