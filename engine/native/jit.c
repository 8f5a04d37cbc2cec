#include "native/jit.h"

#include "native/jit_map.h"
#include "profile/from_trace_names.h"
#include "trace/chunks.h"

#include <inttypes.h>

typedef struct {
  const TraceBody *traced;
  JitMaps maps;
  bool had_il_map;
} JitBody;

typedef struct {
  TraceCatalog *catalog;
  Arena arena;
  TraceNames names;
  const char *path;
  uint32_t pointer_size;
  VECTOR(JitBody) bodies;
} Jit;

static const char *tier_name(uint32_t flags) {
  static const char *const names[] = {
      [TRACE_TIER_MINIMAL] = "minopts", [TRACE_TIER_OPTIMIZED] = "optimized",
      [TRACE_TIER_0] = "tier0",         [TRACE_TIER_0_INSTRUMENTED] = "tier0-instrumented",
      [TRACE_TIER_1] = "tier1",         [TRACE_TIER_1_INSTRUMENTED] = "tier1-instrumented",
      [TRACE_TIER_OSR] = "tier1-osr",
  };
  if (flags & TRACE_BODY_IS_SYMBOL) return NULL;
  return flags & TRACE_BODY_JITTED ? names[trace_tier(flags)] : "readytorun";
}

static CodeBody describe_body(void *state, uint32_t index) {
  const TraceBody *body = ((Jit *)state)->bodies.items[index].traced;
  return (CodeBody){
      .address = body->address, .size = body->size, .method = body->method + 1, .tier = tier_name(body->flags)};
}

static bool fill_map(void *state, uint32_t index, McBuilder *builder, Error *error) {
  Jit *jit = state;
  const JitBody *body = &jit->bodies.items[index];
  return jit_map_fill(builder, &body->maps, jit->catalog, jit->pointer_size) ||
         error_at(error, jit->path, NO_OFFSET, "the code at 0x%" PRIX64 ": its inline tree is malformed",
                  body->traced->address);
}

static CodeMethod describe_method(void *state, uint32_t number, Buffer *name) {
  Jit *jit = state;
  const TraceMethod *method = number == JIT_UNKNOWN_METHOD ? NULL : &jit->catalog->methods.items[number - 1];
  Id id = trace_name_method(&jit->names, method);
  if (id)
    profile_print_method(name, jit->names.profile, id);
  else if (!method || !trace_method_label(name, method))
    buffer_u8(name, '?');
  if (!method || trace_method_is_dynamic(jit->catalog, method)) return (CodeMethod){0};
  const TraceModule *home = trace_module_of(jit->catalog, method);
  Item definition = trace_exact_definition(jit->catalog, method);
  return (CodeMethod){definition, method->token, home && home->opened ? home->opened->name : NULL};
}

static Id intern_into(void *state, uint32_t number, Profile *profile) {
  Jit *jit = state;
  TraceNames names = {.profile = profile, .catalog = jit->catalog};
  Id id = trace_name_method(&names, number == JIT_UNKNOWN_METHOD ? NULL : &jit->catalog->methods.items[number - 1]);
  trace_names_free(&names);
  return id;
}

static void free_jit(void *state) {
  Jit *jit = state;
  trace_names_free(&jit->names);
  profile_free(jit->names.profile);
  trace_catalog_release(jit->catalog);
  arena_free(&jit->arena);
  VECTOR_FREE(jit->bodies);
  free(jit);
}

static int compare_versions(const TraceBody *a, const TraceBody *b) {
  if (a->method_id != b->method_id) return COMPARE(a->method_id, b->method_id);
  return a->code_version != b->code_version ? COMPARE(a->code_version, b->code_version) : COMPARE(a->time, b->time);
}

static int by_version(const void *left, const void *right) {
  return compare_versions(((const JitBody *)left)->traced, ((const JitBody *)right)->traced);
}

// The catalog has them by address.
static int by_address(const void *left, const void *right) {
  return COMPARE(((const JitBody *)left)->traced, ((const JitBody *)right)->traced);
}

// A map follows the load of its body, but in rundown goes before it. Ids are used again, so the latest load counts.
static JitBody *body_for(Jit *jit, const TraceEvent *event, uint64_t method, uint64_t code_version) {
  TraceBody wanted = {.method_id = method, .code_version = code_version};
  wanted.time = event->type->is_rundown ? UINT64_MAX : event->time;
  uint32_t low = 0, high = jit->bodies.count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (compare_versions(jit->bodies.items[middle].traced, &wanted) <= 0)
      low = middle + 1;
    else
      high = middle;
  }
  JitBody *body = low ? &jit->bodies.items[low - 1] : NULL;
  return body && body->traced->method_id == method && body->traced->code_version == code_version ? body : NULL;
}

static bool add_il_map(Jit *jit, const TraceEvent *event) {
  IlMapEvent map;
  if (!trace_decode_il_map(event, &map)) return false;
  JitBody *body = body_for(jit, event, map.method, map.code_version);
  if (!body || body->had_il_map || map.extent) return true;
  body->had_il_map = true;
  // The entries are in order of IL, so a map that was cut short has gaps anywhere in the code.
  if (!map.count || map.count >= TRACE_IL_MAP_LIMIT) return true;
  body->maps.il_offsets = arena_copy(&jit->arena, map.il_offsets);
  body->maps.native_offsets = arena_copy(&jit->arena, map.native_offsets);
  return true;
}

static bool add_rich_map(Jit *jit, TraceChunks *chunks, const TraceEvent *event) {
  ChunkEvent chunk;
  if (!trace_decode_chunk(event, &chunk)) return false;
  Bytes data = trace_chunks_add(chunks, event->thread, &chunk);
  JitBody *body = data.data ? body_for(jit, event, chunk.method, chunk.code_version) : NULL;
  if (body && !body->maps.rich.data) body->maps.rich = arena_copy(&jit->arena, data);
  return true;
}

static bool read_maps(Jit *jit, TraceReader *reader, Error *error) {
  const TraceKinds kinds = TRACE_KIND(TRACE_IL_MAP) | TRACE_KIND(TRACE_RICH_MAP);
  TraceChunks chunks = {0};
  VECTOR_SORT(jit->bodies, by_version);
  trace_rewind(reader);
  for (TraceEvent event; !error_failed(error) && trace_next(reader, kinds, &event, error);)
    if (!(event.type->kind == TRACE_IL_MAP ? add_il_map(jit, &event) : add_rich_map(jit, &chunks, &event)))
      trace_malformed(reader, &event, error);
  VECTOR_SORT(jit->bodies, by_address);
  trace_chunks_free(&chunks);
  return !error_failed(error);
}

// Gives how many were dropped.
static uint32_t drop_overwritten(Jit *jit) {
  uint32_t kept = 0, count = jit->bodies.count;
  FOR_EACH (body, jit->bodies) {
    const TraceBody *last = kept ? jit->bodies.items[kept - 1].traced : NULL;
    bool overlaps = last && body->traced->address - last->address < last->size;
    if (overlaps && last->time > body->traced->time) continue;
    kept -= overlaps;
    jit->bodies.items[kept++] = *body;
  }
  jit->bodies.count = kept;
  return count - kept;
}

CodeMap *jit_read(TraceReader *reader, TraceCatalog *catalog, uint32_t *replaced, Error *error) {
  Jit *jit = NEW(Jit, 1);
  jit->catalog = trace_catalog_hold(catalog);
  jit->names = (TraceNames){.catalog = jit->catalog, .profile = profile_new()};
  jit->path = (const char *)arena_copy(&jit->arena, bytes_of_text(trace_path(reader))).data;
  jit->pointer_size = trace_header(reader)->pointer_size;
  FOR_EACH (body, jit->catalog->bodies) VECTOR_PUSH(jit->bodies, (JitBody){.traced = body});
  if (!read_maps(jit, reader, error)) {
    free_jit(jit);
    return NULL;
  }
  *replaced = drop_overwritten(jit);
  return codemap_new(
      (CodeSource){jit, jit->path, jit->bodies.count, describe_body, fill_map, describe_method, intern_into, free_jit});
}
