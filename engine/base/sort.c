#include "base/sort.h"

#include "base/memory.h"

#include <stdbool.h>
#include <string.h>

enum { INSERTION_LIMIT = 48, MANY = 2048, NARROW_DIGIT = 0xFF, WIDE_DIGIT = 0x7FF };

static void sort_by_insertion(uint64_t *numbers, size_t count, uint64_t mask) {
  for (size_t i = 1; i < count; i++) {
    uint64_t number = numbers[i];
    size_t at = i;
    for (; at && (numbers[at - 1] & mask) > (number & mask); at--) numbers[at] = numbers[at - 1];
    numbers[at] = number;
  }
}

static void sort_by_digit(const uint64_t *from, uint64_t *to, size_t count, int shift, uint64_t digit_mask) {
  size_t starts[WIDE_DIGIT + 2];
  memset(starts, 0, (digit_mask + 2) * sizeof *starts);
  for (size_t i = 0; i < count; i++) starts[(from[i] >> shift & digit_mask) + 1]++;
  for (size_t digit = 0; digit < digit_mask; digit++) starts[digit + 1] += starts[digit];
  for (size_t i = 0; i < count; i++) to[starts[from[i] >> shift & digit_mask]++] = from[i];
}

// A radix sort, over only those bits in which the numbers differ.
void sort_numbers(uint64_t *numbers, size_t count, uint64_t mask) {
  if (count <= INSERTION_LIMIT) {
    sort_by_insertion(numbers, count, mask);
    return;
  }
  uint64_t varying = 0;
  bool is_sorted = true;
  for (size_t i = 1; i < count; i++) {
    varying |= (numbers[i] ^ numbers[0]) & mask;
    is_sorted &= (numbers[i - 1] & mask) <= (numbers[i] & mask);
  }
  if (is_sorted) return;
  uint64_t *spare = memory_resize(NULL, count, sizeof *spare), *from = numbers;
  uint64_t digit = count < MANY ? NARROW_DIGIT : WIDE_DIGIT;
  while (varying) {
    int shift = __builtin_ctzll(varying);
    uint64_t *to = from == numbers ? spare : numbers;
    sort_by_digit(from, to, count, shift, varying >> shift & digit);
    varying &= ~(digit << shift);
    from = to;
  }
  if (from != numbers) memcpy(numbers, from, count * sizeof *numbers);
  free(spare);
}

typedef struct {
  size_t size;
  Comparison *compare;
  ComparisonIn *compare_in;
  void *context;
  char *spare;
} Merger;

static bool are_in_order(const Merger *merger, const void *left, const void *right) {
  return (merger->compare ? merger->compare(left, right) : merger->compare_in(left, right, merger->context)) <= 0;
}

// Most items are a word or two long, and a call of memcpy would cost more than their copy.
static inline void copy_item(char *to, const char *from, size_t size) {
  if (size == sizeof(uint32_t))
    memcpy(to, from, sizeof(uint32_t));
  else if (size == sizeof(uint64_t))
    memcpy(to, from, sizeof(uint64_t));
  else if (size == 2 * sizeof(uint64_t))
    memcpy(to, from, 2 * sizeof(uint64_t));
  else
    memcpy(to, from, size);
}

static void merge_sort(const Merger *merger, char *items, size_t count) {
  size_t size = merger->size, half = count / 2;
  char *right = items + half * size, *end = items + count * size;
  if (half > 1) merge_sort(merger, items, half);
  if (count - half > 1) merge_sort(merger, right, count - half);
  if (are_in_order(merger, right - size, right)) return;
  char *left = memcpy(merger->spare, items, half * size), *left_end = left + half * size;
  for (; left < left_end && right < end; items += size) {
    char **next = are_in_order(merger, left, right) ? &left : &right;
    copy_item(items, *next, size);
    *next += size;
  }
  memcpy(items, left, (size_t)(left_end - left));
}

static void sort_with(Merger merger, void *items, size_t count) {
  if (count < 2) return;
  merger.spare = memory_resize(NULL, count / 2, merger.size);
  merge_sort(&merger, items, count);
  free(merger.spare);
}

void sort_items(void *items, size_t count, size_t size, Comparison *compare) {
  sort_with((Merger){.size = size, .compare = compare}, items, count);
}

void sort_items_in(void *items, size_t count, size_t size, ComparisonIn *compare, void *context) {
  sort_with((Merger){.size = size, .compare_in = compare, .context = context}, items, count);
}
