// Sorting numbers in linear time. Passes sort their work by token, so that they read each table from front to back.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Stable, by the bits of `mask` alone.
void sort_numbers(uint64_t *numbers, size_t count, uint64_t mask);
