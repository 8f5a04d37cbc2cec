// Heap allocation that never returns null. Sizes read from a file are checked against the bytes that remain before
// they get here, so a failure means that the machine is out of memory: the one case in which the engine stops the
// process. Outputs are staged, so nothing is lost by that.
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NEW(Type, count) ((Type *)memory_zeroed((count), sizeof(Type)))

void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *memory_copy_text(const char *text) __attribute__((returns_nonnull));
