#include "profile/from_trace.h"

#include "base/prefetch.h"
#include "profile/from_trace_origins.h"
#include "profile/from_trace_parts.h"

typedef struct {
  uint64_t first_time;
  const TraceMethod *method;
} Ran;

typedef struct {
  TraceNames names;
  TraceTally *tally;
  Id *ids;                // by index in the catalog, of the methods that resolve
  char apart[CACHE_LINE]; // the rest is filled on other cores
  TraceOrigins origins;
  VECTOR(Ran) ran; // in the order of time
  SampleBatch samples;
} Conversion;

// What naming a method reads is asked for in two steps, the second of which needs the first.
static void prefetch_ahead(const Conversion *conversion, uint32_t index) {
  enum { SOONER = 3, LATER = 6 };
  const ResolvedMethod *resolved = conversion->origins.resolved.items + index;
  if (conversion->origins.resolved.count - index <= LATER) return;
  Item later = resolved[LATER].definition, sooner = resolved[SOONER].definition;
  prefetch(resolved[LATER].method);
  prefetch(module_text(later.module, METHOD_NAME, later.token));
  prefetch(later.module->blobs.data + module_cell(later.module, METHOD_SIGNATURE, later.token));
  Bytes name = bytes_of_text(module_text(sooner.module, METHOD_NAME, sooner.token));
  id_prefetch(&conversion->names.profile->ids, ID_TEXT, (uint32_t)name.size, name);
  map_prefetch(&conversion->names.catalog->types.by_id, resolved[SOONER].method->type);
}

// In the order of their rows, which spares most waits on memory.
static void name_resolved(void *context, const atomic_bool *should_pause) {
  (void)should_pause;
  enum { IDS_PER_METHOD = 3 }; // itself, its name, and a share of the signatures and types
  Conversion *conversion = context;
  TraceNames *names = &conversion->names;
  Identities *ids = &names->profile->ids;
  uint32_t count = conversion->origins.resolved.count;
  identities_reserve(ids, ids->all.count + (size_t)IDS_PER_METHOD * count);
  conversion->ids = NEW(Id, names->catalog->methods.count);
  names->leaves_names = true;
  for (uint32_t i = 0; i < count; i++) {
    prefetch_ahead(conversion, i);
    ResolvedMethod resolved = conversion->origins.resolved.items[i];
    Id id = trace_name_resolved(names, resolved.method, resolved.definition);
    conversion->ids[resolved.method - names->catalog->methods.items] = id;
    conversion->tally->generalized +=
        id && !id_is_instantiated(ids, id) && trace_definition_is_generic(resolved.definition);
  }
  names->leaves_names = false;
}

static void add_method(Conversion *conversion, Ran ran) {
  TraceNames *names = &conversion->names;
  TraceTally *tally = conversion->tally;
  Id id = conversion->ids[ran.method - names->catalog->methods.items];
  bool is_label = !id;
  if (is_label) id = trace_name_method(names, ran.method);
  if (!id) {
    ++*(trace_method_is_dynamic(names->catalog, ran.method) ? &tally->dynamic : &tally->nameless);
    return;
  }
  if (profile_find(names->profile, id)) return;
  tally->labelled += is_label;
  tally->methods++;
  ProfileEntry *entry = profile_add(names->profile, id);
  entry->order = ran.first_time == TRACE_NEVER ? 0 : tally->methods;
  entry->unresolved = is_label;
}

static int compare_first_times(const void *left, const void *right) {
  return COMPARE(((const Ran *)left)->first_time, ((const Ran *)right)->first_time);
}

static void work_beside(void *context, uint32_t item, Worker *worker) {
  (void)worker;
  Conversion *conversion = context;
  if (item) {
    trace_origins_print(&conversion->origins, item - 1);
    return;
  }
  // Copies, as other cores read what lies beside them.
  SampleBatch samples = conversion->samples;
  __typeof__(conversion->ran) ran = {0};
  trace_samples_read(&samples);
  FOR_EACH (method, samples.catalog->methods)
    if (method->has_code) VECTOR_PUSH(ran, (Ran){method->first_time, method});
  VECTOR_SORT(ran, compare_first_times);
  conversion->samples = samples;
  conversion->ran = ran;
}

bool profile_from_trace(Profile *profile, TraceReader *reader, const TraceCatalog *catalog, Pool *pool,
                        TraceTally *tally, Error *error) {
  Conversion conversion = {.names = {.catalog = catalog, .profile = profile},
                           .tally = tally,
                           .samples = {.reader = reader, .catalog = catalog}};
  trace_origins_list(&conversion.origins, catalog);
  trace_rewind(reader);
  pool_run_beside(pool, 1 + conversion.origins.part_count, 1, work_beside, &conversion, name_resolved);
  if (!conversion.ids) name_resolved(&conversion, NULL);
  trace_origins_finish(&conversion.origins, &conversion.names);
  FOR_EACH (ran, conversion.ran) add_method(&conversion, *ran);
  profile->dropped += tally->nameless;
  trace_samples_add(&conversion.names, &conversion.samples, tally, error);
  trace_counts_add(&conversion.names, reader, tally, error);
  trace_names_free(&conversion.names);
  VECTOR_FREE(conversion.ran);
  free(conversion.ids);
  return !error_failed(error);
}
