// A growing array of any type. It starts zeroed and owns its items until VECTOR_FREE.
#pragma once

#include "base/memory.h"

#include "base/sort.h"

#include <stdint.h>

#define VECTOR(Type)                                                                                                   \
  struct {                                                                                                             \
    Type *items;                                                                                                       \
    uint32_t count, capacity;                                                                                          \
  }

typedef VECTOR(uint32_t) U32Vector;

static inline void *vector_grow(void *items, uint32_t *capacity, size_t item_size) {
  *capacity = *capacity ? *capacity * 2 : 16;
  return memory_resize(items, *capacity, item_size);
}

// The value must not read from the vector itself, whose items may move first.
#define VECTOR_PUSH(vector, ...)                                                                                       \
  ((void)((vector).count == (vector).capacity &&                                                                       \
          ((vector).items = vector_grow((vector).items, &(vector).capacity, sizeof(__typeof__((vector).items[0]))))),  \
   (void)((vector).items[(vector).count++] = (__VA_ARGS__)))

// Makes room for `more` items, which the caller may then write in place.
#define VECTOR_RESERVE(vector, more)                                                                                   \
  while ((vector).capacity - (vector).count < (more))                                                                  \
  (vector).items = vector_grow((vector).items, &(vector).capacity, sizeof(__typeof__((vector).items[0])))

#define VECTOR_POP(vector) ((vector).items[--(vector).count])
#define VECTOR_FREE(vector) (free((vector).items), (vector).items = NULL, (vector).count = (vector).capacity = 0)

#define VECTOR_SORT(vector, compare)                                                                                   \
  sort_items((vector).items, (vector).count, sizeof(__typeof__((vector).items[0])), compare)

// The loop must not push to the vector.
#define FOR_EACH(item, vector)                                                                                         \
  for (__typeof__((vector).items[0]) *item = (vector).items; item && item < (vector).items + (vector).count; item++)

// -1, 0 or 1, for qsort.
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

static inline int compare_u64(const void *left, const void *right) {
  return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}
