// Sorts that are stable, and so give the same order on every system.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int Comparison(const void *left, const void *right);
typedef int ComparisonIn(const void *left, const void *right, void *context);

void sort_items(void *items, size_t count, size_t size, Comparison *compare);
void sort_items_in(void *items, size_t count, size_t size, ComparisonIn *compare, void *context);
// By the bits of `mask` alone, in linear time. Passes sort their work by token, to read each table from front to back.
void sort_numbers(uint64_t *numbers, size_t count, uint64_t mask);
