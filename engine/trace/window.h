// A file, read from front to back through a window, so that a long file costs no more memory than a
// short one. It owns its descriptor and its buffer until window_close.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
  const char *path;
  int file;         // negative when it is not open
  bool is_borrowed; // the descriptor is another window's
  size_t size, offset;
  Buffer held;
  size_t held_from;
} Window;

// The path must outlive the window.
bool window_open(Window *window, const char *path, Error *error);
void window_close(Window *window);
// The next `size` bytes, or fewer at the end or after an error. They are valid until the next call.
Bytes window_take(Window *window, size_t size, Error *error);
