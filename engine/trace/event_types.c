// A MetadataBlock's rows, each of which defines a type of event. The runtime gives its events neither names nor
// fields, so they are known by provider and number (dotnet/runtime, ClrEtwAll.man).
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

// A recorder's own events have no fixed numbers.
static const struct {
  const char *provider, *name;
  TraceKind kind;
} named_types[] = {
    {"Universal.Events", "cpu", TRACE_SAMPLE},
    {"Universal.System", "ProcessMapping", TRACE_MAPPING},
    {"Universal.System", "ProcessSymbol", TRACE_SYMBOL},
};

static TraceKind kind_of(const TraceEventType *type, Bytes name) {
  for (size_t i = 0; i < COUNT_OF(named_types); i++)
    if (bytes_are(name, named_types[i].name) && strcmp(named_types[i].provider, type->provider) == 0)
      return named_types[i].kind;
  for (size_t i = 0; i < COUNT_OF(known_types); i++)
    if (known_types[i].id == type->id && strcmp(known_types[i].provider, type->provider) == 0)
      return known_types[i].kind;
  return TRACE_OTHER;
}

static TraceOutcome add_type(TraceReader *reader, uint64_t id, TraceEventType type, Bytes name) {
  if (id >= TRACE_EVENT_TYPE_LIMIT || reader->types.count == TRACE_EVENT_TYPE_LIMIT) return TRACE_PAST_LIMIT;
  type.kind = kind_of(&type, name);
  type.is_cpu_sample = type.kind == TRACE_SAMPLE && strcmp(type.provider, "Universal.Events") == 0;
  type.is_rundown = strcmp(type.provider, RUNDOWN) == 0;
  VECTOR_PUSH(reader->types, type);
  while (reader->type_by_id.count <= id) VECTOR_PUSH(reader->type_by_id, 0);
  reader->type_by_id.items[id] = reader->types.count;
  return TRACE_TAKEN;
}

TraceOutcome trace_define_type(TraceReader *reader, Bytes payload) {
  Cursor cursor = cursor_over(payload);
  uint32_t id = cursor_u32(&cursor);
  TraceEventType type = {.provider = trace_text_copy(&reader->arena, trace_text(&cursor))};
  type.id = cursor_u32(&cursor);
  trace_text(&cursor); // the event's name
  cursor_u64(&cursor); // its keywords
  type.version = cursor_u32(&cursor);
  return cursor.failed ? TRACE_DAMAGED : add_type(reader, id, type, (Bytes){0});
}

// An entry of a later kind has no known size, and ends the search.
static uint32_t version_among(Cursor entries) {
  enum { OPCODE = 1, KEYWORDS = 3, TEMPLATE, DESCRIPTION, PROPERTY, PROVIDER_GUID, LEVEL, VERSION, GUID_BYTES = 16 };
  while (true) {
    switch (cursor_u8(&entries)) {
    case OPCODE:
    case LEVEL: cursor_u8(&entries); break;
    case KEYWORDS: cursor_u64(&entries); break;
    case PROPERTY: trace_string(&entries); // fall through
    case TEMPLATE:
    case DESCRIPTION: trace_string(&entries); break;
    case PROVIDER_GUID: cursor_skip(&entries, GUID_BYTES); break;
    case VERSION: return cursor_u8(&entries);
    default: return 0;
    }
  }
}

TraceOutcome trace_define_listed_type(TraceReader *reader, Bytes row) {
  Cursor cursor = cursor_over(row);
  uint64_t id = trace_number(&cursor);
  Bytes provider = trace_string(&cursor);
  TraceEventType type = {.id = (uint32_t)trace_number(&cursor)};
  Bytes name = trace_string(&cursor);
  for (uint32_t fields = cursor_u16(&cursor); fields && !cursor.failed; fields--) trace_part(&cursor);
  type.version = version_among(cursor_over(trace_part(&cursor)));
  if (cursor.failed) return TRACE_DAMAGED;
  type.provider = (const char *)arena_copy(&reader->arena, provider).data;
  return add_type(reader, id, type, name);
}
