// An error is a value: the file, the place in it, and the cause. The first one set is kept, since later failures
// follow from it. It starts zeroed and owns its text until error_clear.
#pragma once

#include "base/bytes.h"

#include <stdbool.h>
#include <stddef.h>

#define NO_OFFSET ((size_t)-1)

typedef struct {
  char *message;     // "FILE: offset 0x1A: CAUSE"; null while nothing has failed
  const char *cause; // the end of `message`
  size_t offset;
} Error;

// Always false, so that a parser can `return error_at(...)`. `file` may be null.
#define error_at(...) (error_set(__VA_ARGS__), false)

void error_set(Error *error, const char *file, size_t offset, const char *format, ...) LIKE_PRINTF(4, 5);
// Moves `from` into `to` unless that already failed.
void error_move(Error *to, Error *from);
void error_clear(Error *error);

static inline bool error_failed(const Error *error) { return error->message != NULL; }
