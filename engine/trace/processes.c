// A trace of version 6 may hold every process of a machine. Addresses and the runtime's ids mean something only within
// one, so one is read.
#include "trace/reading.h"
#include "trace/symbols.h"

typedef struct {
  uint32_t id;
  uint64_t events;
  bool is_dotnet;
} Process;

static bool shows_dotnet(const TraceEvent *event) {
  SymbolEvent symbol;
  if (event->type->kind == TRACE_SYMBOL) return trace_decode_symbol(event, &symbol) && trace_is_managed(symbol.name);
  return event->type->kind != TRACE_MAPPING && !event->type->is_cpu_sample;
}

static bool is_better(const Process *one, const Process *other) {
  return one->is_dotnet != other->is_dotnet ? one->is_dotnet : one->events > other->events;
}

bool trace_choose_process(TraceReader *reader, Error *error) {
  VECTOR(Process) processes = {0};
  Map numbers = {0};
  uint32_t stated = reader->header.process, dotnet_count = 0;
  reader->header.process = TRACE_ANY_PROCESS;
  const TraceKinds kinds = ~(TRACE_KIND(TRACE_OTHER) | TRACE_KIND(TRACE_SEQUENCE_POINT));
  for (TraceEvent event; trace_next(reader, kinds, &event, error);) {
    uint32_t id = trace_thread(reader, reader->block.row.thread).process;
    if (id == TRACE_ANY_PROCESS) continue;
    uint64_t *number = map_at(&numbers, trace_key(id));
    if (!processes.items || !*number) {
      VECTOR_PUSH(processes, (Process){.id = id});
      *number = processes.count;
    }
    Process *process = &processes.items[*number - 1];
    process->events++;
    process->is_dotnet = process->is_dotnet || shows_dotnet(&event);
  }
  Process best = {.id = stated};
  FOR_EACH (process, processes) {
    dotnet_count += process->is_dotnet;
    if (is_better(process, &best)) best = *process;
  }
  reader->header.process = best.id;
  reader->header.other_processes = dotnet_count - best.is_dotnet;
  VECTOR_FREE(processes);
  map_free(&numbers);
  trace_rewind(reader);
  return !error_failed(error);
}
