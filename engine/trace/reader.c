#include "trace/reading.h"

TraceReader *trace_open(const char *path, Error *error) {
  TraceReader *reader = NEW(TraceReader, 1);
  if (window_open(&reader->window, path, error) && trace_read_header(reader, error)) {
    reader->first_block = reader->window.offset;
    if (!reader->header.has_blocks || trace_choose_process(reader, error)) return reader;
  }
  trace_close(reader);
  return NULL;
}

TraceReader *trace_open_again(const TraceReader *reader) {
  TraceReader *other = NEW(TraceReader, 1);
  const Window *window = &reader->window;
  other->window = (Window){.path = window->path, .file = window->file, .is_borrowed = true, .size = window->size};
  other->header = reader->header;
  other->window.offset = other->first_block = reader->first_block;
  return other;
}

static void forget_stacks(TraceReader *reader) {
  reader->stack_bytes.size = reader->stack_ends.count = 0;
  map_free(&reader->stack_by_id);
  reader->forget_stacks = false;
}

void trace_rewind(TraceReader *reader) {
  arena_free(&reader->arena);
  VECTOR_FREE(reader->types);
  VECTOR_FREE(reader->type_by_id);
  buffer_free(&reader->stack_bytes);
  VECTOR_FREE(reader->stack_ends);
  map_free(&reader->stack_by_id);
  map_free(&reader->thread_by_index);
  map_free(&reader->sequence_by_thread);
  *reader = (TraceReader){.window = reader->window, .header = reader->header, .first_block = reader->first_block};
  reader->window.offset = reader->first_block;
}

void trace_close(TraceReader *reader) {
  if (!reader) return;
  trace_rewind(reader);
  window_close(&reader->window);
  free(reader);
}

void trace_note_sequence(TraceReader *reader, uint64_t thread, uint32_t sequence, bool written) {
  if (!reader->sequence || thread != reader->sequence_thread) {
    reader->sequence = map_at(&reader->sequence_by_thread, trace_key(thread));
    reader->sequence_thread = thread;
  }
  // Numbers wrap, and start again from 1 when a new thread takes an old one's id.
  int32_t skipped = (int32_t)(sequence - written - (uint32_t)*reader->sequence);
  if (skipped > 0) reader->lost_events += (uint32_t)skipped;
  if (written || skipped > 0) *reader->sequence = sequence;
}

static bool finish(TraceReader *reader) {
  reader->ended = true;
  return false;
}

static bool bad_row(TraceReader *reader, size_t offset, const char *cause, Error *error) {
  if (!reader->cut) error_set(error, reader->window.path, offset, "the trace is damaged: %s", cause);
  return finish(reader);
}

// Puts the thread's own id in the place of its index, which may change.
static bool is_of_chosen_process(const TraceReader *reader, uint64_t *index) {
  TraceThread thread = trace_thread(reader, *index);
  uint32_t chosen = reader->header.process;
  *index = thread.id;
  return thread.process == chosen || thread.process == TRACE_ANY_PROCESS || chosen == TRACE_ANY_PROCESS;
}

bool trace_next(TraceReader *reader, TraceKinds kinds, TraceEvent *event, Error *error) {
  static const TraceEventType sequence_point = {.provider = "", .kind = TRACE_SEQUENCE_POINT};
  const TraceRow *row = &reader->block.row;
  reader->keeps_stacks = kinds & TRACE_KIND(TRACE_SAMPLE);
  while (!reader->ended) {
    if (!cursor_left(&reader->block.rows)) {
      if (reader->forget_stacks) forget_stacks(reader);
      if (!(reader->header.has_blocks ? trace_read_blocks : trace_read_objects)(reader, error)) return finish(reader);
      if (!reader->forget_stacks || !(kinds & TRACE_KIND(TRACE_SEQUENCE_POINT))) continue;
      *event = (TraceEvent){.type = &sequence_point, .offset = reader->window.offset};
      return true;
    }
    size_t offset = trace_block_offset(&reader->block);
    if (!trace_block_row(&reader->block)) return bad_row(reader, offset, "an event runs past its block", error);
    uint32_t number = row->type < reader->type_by_id.count ? reader->type_by_id.items[row->type] : 0;
    if (number <= reader->forgotten_types) return bad_row(reader, offset, "an event's type was never defined", error);
    TraceEventType *type = &reader->types.items[number - 1];
    trace_note_sequence(reader, row->capture_thread, row->sequence, true);
    uint64_t thread = row->thread;
    if (reader->header.has_blocks && !is_of_chosen_process(reader, &thread)) continue;
    type->count++;
    if (!(kinds & TRACE_KIND(type->kind))) continue;
    uint32_t stack = row->stack ? (uint32_t)map_get(&reader->stack_by_id, row->stack) : 0;
    *event = (TraceEvent){type, row->time, thread, stack, row->payload, offset};
    return true;
  }
  return false;
}

bool trace_malformed(const TraceReader *reader, const TraceEvent *event, Error *error) {
  return error_at(error, reader->window.path, event->offset, "the trace is damaged: event %u of %s is malformed",
                  event->type->id, event->type->provider);
}

const char *trace_path(const TraceReader *reader) { return reader->window.path; }
size_t trace_size(const TraceReader *reader) { return reader->window.size; }
const TraceHeader *trace_header(const TraceReader *reader) { return &reader->header; }
bool trace_was_cut(const TraceReader *reader) { return reader->cut; }
uint64_t trace_lost_events(const TraceReader *reader) { return reader->lost_events; }

const TraceEventType *trace_event_type(const TraceReader *reader, uint32_t index) {
  return index < reader->types.count ? &reader->types.items[index] : NULL;
}

Bytes trace_stack(const TraceReader *reader, uint32_t stack) {
  if (!stack || stack > reader->stack_ends.count) return (Bytes){0};
  uint32_t start = stack > 1 ? reader->stack_ends.items[stack - 2] : 0;
  return bytes_slice(buffer_view(&reader->stack_bytes), start, reader->stack_ends.items[stack - 1] - start);
}
