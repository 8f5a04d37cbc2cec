#include "profile/from_trace.h"

#include "profile/from_trace_parts.h"

#define MEASUREMENTS (TRACE_KIND(TRACE_SAMPLE) | TRACE_KIND(TRACE_COUNTS) | TRACE_KIND(TRACE_NAMELESS_COUNTS))

static int compare_first_times(const void *left, const void *right) {
  const TraceMethod *a = *(const TraceMethod *const *)left, *b = *(const TraceMethod *const *)right;
  return a->first_time != b->first_time ? COMPARE(a->first_time, b->first_time) : COMPARE(a, b);
}

static bool is_generic(Item method) {
  Token owner = module_owner(method.module, method.token);
  return rows_count(module_rows_of(method.module, GENERICPARAM_OWNER, method.token)) ||
         rows_count(module_rows_of(method.module, GENERICPARAM_OWNER, owner));
}

static void add_method(TraceNames *names, const TraceMethod *method, TraceTally *tally) {
  Profile *profile = names->profile;
  Id id = trace_name_method(names, method);
  if (!id) {
    ++*(trace_method_is_dynamic(names->catalog, method) ? &tally->dynamic : &tally->nameless);
    return;
  }
  bool is_label = id_is(&profile->ids, id, ID_LABEL);
  tally->generalized += !is_label && !id_is_instantiated(&profile->ids, id) &&
                        is_generic(trace_method_definition(names->catalog, method));
  if (profile_find(profile, id)) return;
  tally->labelled += is_label;
  tally->methods++;
  ProfileEntry *entry = profile_add(profile, id);
  entry->order = method->first_time == TRACE_NEVER ? 0 : tally->methods;
  entry->unresolved = is_label;
}

static void add_methods(TraceNames *names, TraceTally *tally) {
  VECTOR(const TraceMethod *) ran = {0};
  FOR_EACH (method, names->catalog->methods)
    if (method->has_code) VECTOR_PUSH(ran, method);
  VECTOR_SORT(ran, compare_first_times);
  FOR_EACH (method, ran) add_method(names, *method, tally);
  VECTOR_FREE(ran);
  names->profile->dropped += tally->nameless;
}

static void add_measurements(TraceNames *names, TraceReader *reader, TraceTally *tally, Error *error) {
  const TraceKinds kinds = MEASUREMENTS | TRACE_KIND(TRACE_SEQUENCE_POINT);
  TraceCounts counts = {.names = names, .tally = tally};
  TraceSamples samples = {.names = names, .tally = tally};
  trace_rewind(reader);
  for (TraceEvent event; !error_failed(error) && trace_next(reader, kinds, &event, error);) {
    TraceKind kind = event.type->kind;
    if (kind == TRACE_SEQUENCE_POINT)
      trace_samples_flush(&samples, reader);
    else if (!(kind == TRACE_SAMPLE ? trace_count_sample(&samples.by_stack, &event)
                                    : trace_counts_add(&counts, &event)))
      trace_malformed(reader, &event, error);
  }
  trace_samples_flush(&samples, reader);
  trace_samples_finish(&samples);
  trace_counts_free(&counts);
}

bool profile_from_trace(Profile *profile, TraceReader *reader, const TraceCatalog *catalog, TraceTally *tally,
                        Error *error) {
  TraceNames names = {.catalog = catalog, .profile = profile};
  add_methods(&names, tally);
  if (catalog->kinds & MEASUREMENTS) add_measurements(&names, reader, tally, error);
  trace_names_free(&names);
  return !error_failed(error);
}
