// The payloads of the runtime's events (dotnet/runtime, ClrEtwAll.man). A decoder is false for a payload that is too
// short; later versions only append fields, and a recorder may not know the version. What it gives views the payload,
// and text there is UTF-16.
#pragma once

#include "base/arena.h"
#include "trace/reader.h"

// Text up to a NUL, which is consumed and not included.
Bytes trace_text(Cursor *cursor);
// As UTF-8; "?" for text that is not well formed.
const char *trace_text_copy(Arena *arena, Bytes utf16);

// Seven bits to a byte, the lowest first.
static inline uint64_t trace_number(Cursor *cursor) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    uint8_t byte = cursor_u8(cursor);
    value |= (uint64_t)(byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
  return cursor_fail(cursor);
}

// Bytes that follow their count: a number, or 16 bits.
static inline Bytes trace_string(Cursor *cursor) { return cursor_bytes(cursor, trace_number(cursor)); }
static inline Bytes trace_part(Cursor *cursor) { return cursor_bytes(cursor, cursor_u16(cursor)); }

static inline uint64_t trace_pointer(Cursor *cursor, uint32_t pointer_size) {
  return pointer_size == sizeof(uint64_t) ? cursor_u64(cursor) : cursor_u32(cursor);
}

typedef struct {
  uint16_t major, minor, build;
} RuntimeEvent;

enum { TRACE_MODULE_DYNAMIC = 0x4 };

typedef struct {
  uint64_t module;
  uint32_t flags;
  Bytes path, pdb_id; // the id is null in old versions of the event
} ModuleEvent;

// The tier is three bits of a body's flags.
typedef enum {
  TRACE_TIER_UNKNOWN,
  TRACE_TIER_MINIMAL,
  TRACE_TIER_OPTIMIZED,
  TRACE_TIER_0,
  TRACE_TIER_1,
  TRACE_TIER_OSR,
  TRACE_TIER_0_INSTRUMENTED,
  TRACE_TIER_1_INSTRUMENTED,
} TraceTier;

enum { TRACE_BODY_DYNAMIC = 0x1, TRACE_BODY_JITTED = 0x8, TRACE_BODY_HELPER = 0x10 };
enum { TRACE_BODY_IS_SYMBOL = 1 << 27 }; // our own: only a symbol tells of it

static inline TraceTier trace_tier(uint32_t flags) { return (TraceTier)(flags >> 7 & 7); }

// What TRACE_JIT_START, a body, TRACE_ENTRY_POINT or TRACE_METHOD_DETAILS says of a method. The rest is zero.
typedef struct {
  uint64_t method, module, type;
  uint32_t token, il_size;
  Bytes type_name, name, signature;
  Bytes arguments; // 64-bit ids of types
  uint64_t address, code_version;
  uint32_t size, flags;
} MethodEvent;

typedef struct {
  uint64_t type, module;
  uint32_t token, flags;
  uint8_t element;
  Bytes name;
  Bytes arguments; // 64-bit ids of types; of an array or a pointer, what it holds
} TypeEvent;

static inline uint32_t trace_array_rank(uint32_t flags) { return flags >> 8 & 0x3F; }

// A piece of a method's counts or rich map; see chunks.h.
typedef struct {
  uint64_t method, code_version;
  uint32_t index;
  bool is_last;
  Bytes data;
} ChunkEvent;

enum { TRACE_IL_MAP_LIMIT = 7000 }; // the runtime leaves out the entries past this many

typedef struct {
  uint64_t method, code_version;
  uint8_t extent; // 0 for the hot part of the code
  uint32_t count;
  Bytes il_offsets, native_offsets; // 32 bits each; an IL offset is -1 for none, -2 in a prolog, -3 in an epilog
} IlMapEvent;

typedef struct {
  uint32_t count;
  bool is_busy; // the thread was not waiting, nor in native code of which the stack shows nothing
} SampleEvent;

// A mapped file, or a piece of code (microsoft/perfview, UniversalProviders.md). This text is UTF-8.
typedef struct {
  uint64_t start, end;
  Bytes name;
} SymbolEvent;

bool trace_decode_runtime(const TraceEvent *event, RuntimeEvent *runtime);
bool trace_decode_module(const TraceEvent *event, ModuleEvent *module);
bool trace_decode_method(const TraceEvent *event, MethodEvent *method);
// TRACE_TYPES holds a list. This gives its length, and leaves the cursor for trace_decode_type.
uint32_t trace_decode_types(const TraceEvent *event, Cursor *types);
bool trace_decode_type(Cursor *types, TypeEvent *type);
bool trace_decode_chunk(const TraceEvent *event, ChunkEvent *chunk);
bool trace_decode_il_map(const TraceEvent *event, IlMapEvent *map);
bool trace_decode_sample(const TraceEvent *event, SampleEvent *sample);
// Of TRACE_SYMBOL or TRACE_MAPPING.
bool trace_decode_symbol(const TraceEvent *event, SymbolEvent *symbol);
