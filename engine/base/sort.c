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
