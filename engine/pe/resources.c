// The layout is the PE format's ".rsrc section": three levels of directories, then data entries that hold RVAs.
#include "pe/resources.h"

#include "base/cursor.h"

enum { DIRECTORY_SIZE = 16, DIRECTORY_COUNTS = 12, ENTRY_SIZE = 8 };
#define INDIRECT 0x80000000U // a key that is a name, or a target that is a directory

typedef struct {
  const PeImage *image;
  Bytes tree;
  size_t entries_left, data_left; // directories may share children, which must not multiply the work
  Win32Resource current;
  Win32Resources *resources;
} TreeReader;

static bool read_leaf(TreeReader *reader, uint32_t offset) {
  Cursor leaf = cursor_over(bytes_from(reader->tree, offset));
  uint32_t rva = cursor_u32(&leaf), size = cursor_u32(&leaf);
  reader->current.code_page = cursor_u32(&leaf);
  reader->current.data = pe_bytes(reader->image, (PeRange){rva, size});
  if (leaf.failed || reader->current.data.size != size || size > reader->data_left) return false;
  reader->data_left -= size;
  VECTOR_PUSH(*reader->resources, reader->current);
  return true;
}

static bool read_directory(TreeReader *reader, uint32_t offset, int level) {
  Cursor directory = cursor_over(bytes_from(reader->tree, offset));
  cursor_skip(&directory, DIRECTORY_COUNTS);
  uint32_t count = cursor_u16(&directory);
  count += cursor_u16(&directory);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t key = cursor_u32(&directory), target = cursor_u32(&directory);
    Cursor name = cursor_over(bytes_from(reader->tree, key & ~INDIRECT));
    reader->current.keys[level] = (Win32Key){.id = key};
    if (key & INDIRECT) reader->current.keys[level] = (Win32Key){.name = cursor_bytes(&name, 2UL * cursor_u16(&name))};
    bool leaf = level == WIN32_LANGUAGE;
    if (directory.failed || name.failed || reader->entries_left-- == 0 || leaf != !(target & INDIRECT)) return false;
    if (!(leaf ? read_leaf(reader, target) : read_directory(reader, target & ~INDIRECT, level + 1))) return false;
  }
  return !directory.failed;
}

bool win32_resources_read(const PeImage *image, Win32Resources *resources, Error *error) {
  PeRange range = image->directories[PE_RESOURCES];
  if (!range.rva || !range.size) return true;
  TreeReader reader = {.image = image, .tree = pe_bytes_from(image, range.rva), .resources = resources};
  reader.entries_left = reader.tree.size / ENTRY_SIZE;
  reader.data_left = 2 * image->file.size;
  return read_directory(&reader, 0, WIN32_TYPE) ||
         error_at(error, image->path, pe_offset_of(image, reader.tree.data), "the Win32 resource tree is malformed");
}

// Names come before numbers.
static int compare_key(const Win32Key *left, const Win32Key *right) {
  if (!left->name.data || !right->name.data)
    return left->name.data ? -1 : right->name.data ? 1 : COMPARE(left->id, right->id);
  for (size_t at = 0; at < left->name.size && at < right->name.size; at += 2) {
    int order = COMPARE(load_u16(left->name.data + at), load_u16(right->name.data + at));
    if (order) return order;
  }
  return COMPARE(left->name.size, right->name.size);
}

static int compare_keys(const Win32Key *left, const Win32Key *right) {
  int order = 0;
  for (int level = 0; level < WIN32_LEVELS && !order; level++) order = compare_key(&left[level], &right[level]);
  return order;
}

Bytes win32_resources_find(const Win32Resources *resources, const Win32Key *keys) {
  FOR_EACH (resource, *resources)
    if (compare_keys(resource->keys, keys) == 0) return resource->data;
  return (Bytes){0};
}

void win32_resources_set(Win32Resources *resources, const Win32Resource *resource) {
  Win32Resources old = *resources;
  *resources = (Win32Resources){0};
  bool pending = resource->data.data;
  FOR_EACH (other, old) {
    int order = compare_keys(other->keys, resource->keys);
    if (pending && order >= 0) VECTOR_PUSH(*resources, *resource);
    pending &= order < 0;
    if (order) VECTOR_PUSH(*resources, *other);
  }
  if (pending) VECTOR_PUSH(*resources, *resource);
  VECTOR_FREE(old);
}

// Where the run of resources that share the key of `first` ends.
static uint32_t group_end(const Win32Resource *all, uint32_t first, uint32_t end, int level) {
  const Win32Key *key = &all[first].keys[level];
  uint32_t next = first + 1;
  while (level < WIN32_LANGUAGE && next < end && all[next].keys[level].id == key->id &&
         bytes_equal(all[next].keys[level].name, key->name))
    next++;
  return next;
}

static uint32_t write_key(const Win32Key *key, Buffer *section) {
  if (!key->name.data) return key->id;
  uint32_t offset = (uint32_t)section->size;
  buffer_u16(section, (uint32_t)key->name.size / 2);
  buffer_append(section, key->name);
  buffer_align(section, 4);
  return offset | INDIRECT;
}

// Data entries are written with their places in `leaves`, and get their RVAs once the tree is complete.
static uint32_t write_directory(const Win32Resource *all, uint32_t first, uint32_t end, int level, Buffer *section,
                                uint32_t *leaves) {
  uint32_t start = (uint32_t)section->size, named = 0, count = 0;
  for (uint32_t i = first; i < end; i = group_end(all, i, end, level), count++) named += !!all[i].keys[level].name.data;
  buffer_zeros(section, DIRECTORY_COUNTS);
  buffer_u16(section, named);
  buffer_u16(section, count - named);
  buffer_zeros(section, (size_t)count * ENTRY_SIZE);
  for (uint32_t i = first, entry = start + DIRECTORY_SIZE; i < end; entry += ENTRY_SIZE) {
    uint32_t key = write_key(&all[i].keys[level], section), next = group_end(all, i, end, level), target;
    if (level < WIN32_LANGUAGE) {
      target = write_directory(all, i, next, level + 1, section, leaves) | INDIRECT;
    } else {
      target = leaves[i] = (uint32_t)section->size;
      buffer_u32(section, 0);
      buffer_u32(section, (uint32_t)all[i].data.size);
      buffer_u64(section, all[i].code_page);
    }
    store_u32(section->data + entry, key);
    store_u32(section->data + entry + 4, target);
    i = next;
  }
  return start;
}

void win32_resources_write(const Win32Resources *resources, uint32_t rva, Buffer *section) {
  uint32_t *leaves = NEW(uint32_t, resources->count);
  write_directory(resources->items, 0, resources->count, WIN32_TYPE, section, leaves);
  for (uint32_t i = 0; i < resources->count; i++) {
    buffer_align(section, 4);
    store_u32(section->data + leaves[i], rva + (uint32_t)section->size);
    buffer_append(section, resources->items[i].data);
  }
  free(leaves);
}
