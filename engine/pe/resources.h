// Win32 resources, as a flat list in the tree's order. Entries view the image's bytes; the caller frees the list.
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "pe/image.h"

enum { WIN32_TYPE, WIN32_NAME, WIN32_LANGUAGE, WIN32_LEVELS };

typedef struct {
  uint32_t id;
  Bytes name; // UTF-16; null when the key is a number
} Win32Key;

typedef struct {
  Win32Key keys[WIN32_LEVELS];
  uint32_t code_page;
  Bytes data;
} Win32Resource;

typedef VECTOR(Win32Resource) Win32Resources;

bool win32_resources_read(const PeImage *image, Win32Resources *resources, Error *error);
// The data under three keys, or null.
Bytes win32_resources_find(const Win32Resources *resources, const Win32Key *keys);
// Adds a resource in its place in the order, or replaces the one with its keys; with null data, removes that one.
void win32_resources_set(Win32Resources *resources, const Win32Resource *resource);
// Fills an empty buffer with a section that will be loaded at `rva`.
void win32_resources_write(const Win32Resources *resources, uint32_t rva, Buffer *section);
