#include "trace/window.h"

#include "os/file.h"

// Enough for the headers that follow a block. What is read ahead of the next large block is read again.
enum { READ_AHEAD = 4 << 10 };

bool window_open(Window *window, const char *path, Error *error) {
  struct stat status;
  *window = (Window){.path = path, .file = file_open_regular(path, &status, error)};
  if (window->file < 0) return false;
  window->size = (size_t)status.st_size;
  return true;
}

void window_close(Window *window) {
  if (window->file >= 0 && !window->is_borrowed) file_close(window->file);
  window->file = -1;
  buffer_free(&window->held);
}

static void refill(Window *window, size_t size, Error *error) {
  Buffer *held = &window->held;
  held->size = 0;
  window->held_from = window->offset;
  buffer_reserve(held, size);
  while (held->size < size) {
    int64_t got = system_read_at(window->file, held->data + held->size, size - held->size, window->offset + held->size);
    if (got < 0) file_refused(error, window->path, "read");
    if (got <= 0) return;
    held->size += (size_t)got;
  }
}

Bytes window_take(Window *window, size_t size, Error *error) {
  if (size > window->size - window->offset) size = window->size - window->offset;
  Bytes taken = bytes_slice(buffer_view(&window->held), window->offset - window->held_from, size);
  if (!taken.data) {
    refill(window, size + READ_AHEAD, error);
    taken = (Bytes){window->held.data, size < window->held.size ? size : window->held.size};
  }
  window->offset += taken.size;
  return taken;
}
