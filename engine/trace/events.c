#include "trace/events.h"

#include "os/text.h"

enum { PDB_ID_SIZE = 16, CHUNK_LAST = 31 };

Bytes trace_text(Cursor *cursor) {
  const uint64_t ones = 0x0001000100010001, high_bits = ones << 15;
  size_t size = 0, left = cursor_left(cursor);
  // Names are most of a trace's bytes, so four characters at a time are tested for a zero.
  uint64_t zeros = 0;
  for (; !zeros && size + sizeof ones <= left; size += sizeof ones) {
    uint64_t four = load_u64(cursor->at + size);
    zeros = (four - ones) & ~four & high_bits;
  }
  if (zeros) size = size - sizeof ones + (size_t)__builtin_ctzll(zeros) / 16 * 2;
  while (!zeros && size + 1 < left && load_u16(cursor->at + size)) size += 2;
  Bytes text = cursor_bytes(cursor, size);
  cursor_skip(cursor, 2);
  return text;
}

const char *trace_text_copy(Arena *arena, Bytes utf16) {
  Buffer utf8 = {0};
  const char *copy = !utf16.size ? "" : "?";
  if (utf16.size && text_to_utf8(utf16, &utf8)) copy = (const char *)arena_copy(arena, buffer_view(&utf8)).data;
  buffer_free(&utf8);
  return copy;
}

// Several runtimes could once share a process, so most events say which one speaks.
static void skip_runtime_instance(Cursor *cursor) { cursor_u16(cursor); }

static Bytes read_ids(Cursor *cursor, uint32_t count) { return cursor_bytes(cursor, count * sizeof(uint64_t)); }

bool trace_decode_runtime(const TraceEvent *event, RuntimeEvent *runtime) {
  enum { SKU_AND_LIBRARY_VERSION_SIZE = 10 };
  Cursor cursor = cursor_over(event->payload);
  skip_runtime_instance(&cursor);
  cursor_skip(&cursor, SKU_AND_LIBRARY_VERSION_SIZE);
  runtime->major = cursor_u16(&cursor);
  runtime->minor = cursor_u16(&cursor);
  runtime->build = cursor_u16(&cursor);
  return !cursor.failed;
}

bool trace_decode_module(const TraceEvent *event, ModuleEvent *module) {
  Cursor cursor = cursor_over(event->payload);
  *module = (ModuleEvent){.module = cursor_u64(&cursor)};
  cursor_u64(&cursor); // the assembly
  module->flags = cursor_u32(&cursor);
  cursor_u32(&cursor); // reserved
  module->path = trace_text(&cursor);
  trace_text(&cursor); // the native image's path
  if (cursor_left(&cursor) > sizeof(uint16_t)) {
    skip_runtime_instance(&cursor);
    module->pdb_id = cursor_bytes(&cursor, PDB_ID_SIZE);
  }
  return !cursor.failed;
}

static void read_names(Cursor *cursor, MethodEvent *method) {
  method->type_name = trace_text(cursor);
  method->name = trace_text(cursor);
  method->signature = trace_text(cursor);
}

static void read_jit_start(Cursor *cursor, MethodEvent *method) {
  method->module = cursor_u64(cursor);
  method->token = cursor_u32(cursor);
  method->il_size = cursor_u32(cursor);
  read_names(cursor, method);
}

static void read_body(Cursor *cursor, const TraceEventType *type, MethodEvent *method) {
  method->module = cursor_u64(cursor);
  method->address = cursor_u64(cursor);
  method->size = cursor_u32(cursor);
  method->token = cursor_u32(cursor);
  method->flags = cursor_u32(cursor);
  if (type->kind == TRACE_BODY) read_names(cursor, method);
  if (cursor_left(cursor) <= sizeof(uint16_t)) return;
  skip_runtime_instance(cursor);
  method->code_version = cursor_u64(cursor);
}

static void read_entry_point(Cursor *cursor, MethodEvent *method) {
  read_names(cursor, method);
  method->address = cursor_u64(cursor);
}

static void read_details(Cursor *cursor, MethodEvent *method) {
  method->type = cursor_u64(cursor);
  method->token = cursor_u32(cursor);
  uint32_t count = cursor_u32(cursor);
  cursor_u64(cursor); // the module that holds the instantiation, which need not be the one that defines the method
  method->arguments = read_ids(cursor, count);
}

bool trace_decode_method(const TraceEvent *event, MethodEvent *method) {
  Cursor cursor = cursor_over(event->payload);
  *method = (MethodEvent){.method = cursor_u64(&cursor)};
  switch (event->type->kind) {
  case TRACE_JIT_START: read_jit_start(&cursor, method); break;
  case TRACE_ENTRY_POINT: read_entry_point(&cursor, method); break;
  case TRACE_METHOD_DETAILS: read_details(&cursor, method); break;
  default: read_body(&cursor, event->type, method);
  }
  return !cursor.failed;
}

uint32_t trace_decode_types(const TraceEvent *event, Cursor *types) {
  *types = cursor_over(event->payload);
  uint32_t count = cursor_u32(types);
  skip_runtime_instance(types);
  return count;
}

bool trace_decode_type(Cursor *types, TypeEvent *type) {
  type->type = cursor_u64(types);
  type->module = cursor_u64(types);
  type->token = cursor_u32(types);
  type->flags = cursor_u32(types);
  type->element = cursor_u8(types);
  type->name = trace_text(types);
  type->arguments = read_ids(types, cursor_u32(types));
  return !types->failed;
}

bool trace_decode_chunk(const TraceEvent *event, ChunkEvent *chunk) {
  Cursor cursor = cursor_over(event->payload);
  *chunk = (ChunkEvent){0};
  skip_runtime_instance(&cursor);
  if (event->type->kind == TRACE_RICH_MAP) {
    chunk->method = cursor_u64(&cursor);
    chunk->code_version = cursor_u64(&cursor);
    cursor_u64(&cursor); // the version of the IL
  }
  uint32_t index = cursor_u32(&cursor), size = cursor_u32(&cursor);
  if (event->type->kind != TRACE_RICH_MAP) chunk->method = cursor_u64(&cursor);
  if (event->type->kind == TRACE_COUNTS) {
    MethodEvent repeated;
    cursor_skip(&cursor, sizeof repeated.module + sizeof repeated.token);
    read_names(&cursor, &repeated);
  }
  chunk->index = index & ~(1U << CHUNK_LAST);
  chunk->is_last = index >> CHUNK_LAST;
  chunk->data = cursor_bytes(&cursor, size);
  return !cursor.failed;
}

bool trace_decode_il_map(const TraceEvent *event, IlMapEvent *map) {
  Cursor cursor = cursor_over(event->payload);
  map->method = cursor_u64(&cursor);
  map->code_version = cursor_u64(&cursor);
  map->extent = cursor_u8(&cursor);
  map->count = cursor_u16(&cursor);
  map->il_offsets = cursor_bytes(&cursor, map->count * sizeof(uint32_t));
  map->native_offsets = cursor_bytes(&cursor, map->count * sizeof(uint32_t));
  return !cursor.failed;
}

bool trace_decode_sample(const TraceEvent *event, SampleEvent *sample) {
  enum { IN_MANAGED_CODE = 2 };
  Cursor cursor = cursor_over(event->payload);
  uint64_t count = event->type->is_cpu_sample ? trace_number(&cursor) : 1;
  *sample = (SampleEvent){(uint32_t)count, event->type->is_cpu_sample || cursor_u32(&cursor) == IN_MANAGED_CODE};
  return !cursor.failed && count <= UINT32_MAX;
}

bool trace_decode_symbol(const TraceEvent *event, SymbolEvent *symbol) {
  Cursor cursor = cursor_over(event->payload);
  trace_number(&cursor);                                        // its id
  if (event->type->kind == TRACE_SYMBOL) trace_number(&cursor); // that of its mapping
  symbol->start = trace_number(&cursor);
  symbol->end = trace_number(&cursor);
  if (event->type->kind == TRACE_MAPPING) trace_number(&cursor); // the offset in the file
  symbol->name = trace_part(&cursor);
  return !cursor.failed;
}
