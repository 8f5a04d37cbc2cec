// A MetadataBlock's rows, each of which defines a type of event. The runtime gives its events neither names nor
// fields, so they are known by provider and number (dotnet/runtime, ClrEtwAll.man).
#include "trace/events.h"
#include "trace/reading.h"

#define RUNTIME "Microsoft-Windows-DotNETRuntime"
#define RUNDOWN RUNTIME "Rundown"

static const struct {
  const char *provider;
  uint32_t id;
  TraceKind kind;
} known_types[] = {
    {RUNTIME, 15, TRACE_TYPES},          {RUNTIME, 72, TRACE_METHOD_DETAILS},
    {RUNTIME, 141, TRACE_NAMELESS_BODY}, {RUNTIME, 143, TRACE_BODY},
    {RUNTIME, 145, TRACE_JIT_START},     {RUNTIME, 152, TRACE_MODULE},
    {RUNTIME, 159, TRACE_ENTRY_POINT},   {RUNTIME, 187, TRACE_RUNTIME},
    {RUNTIME, 190, TRACE_IL_MAP},        {RUNTIME, 297, TRACE_NAMELESS_COUNTS},
    {RUNTIME, 298, TRACE_COUNTS},        {RUNTIME "Private", 189, TRACE_RICH_MAP},
    {RUNDOWN, 141, TRACE_NAMELESS_BODY}, {RUNDOWN, 142, TRACE_NAMELESS_BODY},
    {RUNDOWN, 143, TRACE_BODY},          {RUNDOWN, 144, TRACE_BODY},
    {RUNDOWN, 149, TRACE_IL_MAP},        {RUNDOWN, 150, TRACE_IL_MAP},
    {RUNDOWN, 153, TRACE_MODULE},        {RUNDOWN, 154, TRACE_MODULE},
    {RUNDOWN, 187, TRACE_RUNTIME},       {"Microsoft-DotNETCore-SampleProfiler", 0, TRACE_SAMPLE},
};

static TraceKind kind_of(const TraceEventType *type) {
  for (size_t i = 0; i < COUNT_OF(known_types); i++)
    if (known_types[i].id == type->id && strcmp(known_types[i].provider, type->provider) == 0)
      return known_types[i].kind;
  return TRACE_OTHER;
}

TraceOutcome trace_define_type(TraceReader *reader, Bytes payload) {
  Cursor cursor = cursor_over(payload);
  uint32_t id = cursor_u32(&cursor);
  Bytes provider = trace_text(&cursor);
  TraceEventType type = {.id = cursor_u32(&cursor)};
  trace_text(&cursor); // the event's name
  cursor_u64(&cursor); // its keywords
  type.version = cursor_u32(&cursor);
  if (cursor.failed) return TRACE_DAMAGED;
  if (id >= TRACE_EVENT_TYPE_LIMIT || reader->types.count == TRACE_EVENT_TYPE_LIMIT) return TRACE_PAST_LIMIT;
  type.provider = trace_text_copy(&reader->arena, provider);
  type.kind = kind_of(&type);
  type.is_rundown = strcmp(type.provider, RUNDOWN) == 0;
  VECTOR_PUSH(reader->types, type);
  while (reader->type_by_id.count <= id) VECTOR_PUSH(reader->type_by_id, 0);
  reader->type_by_id.items[id] = reader->types.count;
  return TRACE_TAKEN;
}
