#include "native/nativeformat.h"

enum { LOW_CHILD = 1, HIGH_CHILD = 2 };

static Cursor cursor_at(Bytes bytes, size_t offset) {
  Cursor cursor = cursor_over(bytes);
  cursor_skip(&cursor, offset);
  return cursor;
}

Cursor cursor_behind(Bytes section, const uint8_t *from, uint32_t distance) {
  return cursor_at(section, (size_t)(from - section.data) - distance);
}

// From a table of offsets that are 1 << width bytes each.
static uint32_t read_offset(Bytes table, uint32_t width, size_t index, bool *failed) {
  Cursor cursor = cursor_at(table, index << width);
  uint32_t offset = width == 0 ? cursor_u8(&cursor) : width == 1 ? cursor_u16(&cursor) : cursor_u32(&cursor);
  *failed |= cursor.failed || width > 2;
  return offset;
}

SparseArray sparse_open(Bytes section) {
  if (!section.size) return (SparseArray){0};
  Cursor cursor = cursor_over(section);
  uint32_t header = cursor_varint(&cursor);
  SparseArray array = {cursor_rest(&cursor), header >> 2, header & 3, cursor.failed};
  if (array.count / SPARSE_BLOCK > array.body.size) return (SparseArray){.failed = true};
  return array;
}

static Cursor block_root(SparseArray *array, uint32_t index) {
  return cursor_at(array->body, read_offset(array->body, array->width, index / SPARSE_BLOCK, &array->failed));
}

bool sparse_find(SparseArray *array, uint32_t index, Cursor *element) {
  if (index >= array->count) return false;
  *element = block_root(array, index);
  bool found = true;
  for (uint32_t bit = SPARSE_BLOCK / 2; bit; bit /= 2) {
    Cursor start = *element;
    uint32_t node = cursor_varint(element);
    if (!(node & (index & bit ? HIGH_CHILD : LOW_CHILD))) {
      found = node == index % SPARSE_BLOCK << 2;
      break;
    }
    if (index & bit) {
      cursor_skip(&start, node >> 2);
      *element = start;
    }
  }
  array->failed |= element->failed;
  return found && !array->failed;
}

// A level of the tree at a time: `nodes[i]` is the subtree whose first element is the ith.
void sparse_block(SparseArray *array, uint32_t index, const uint8_t *elements[SPARSE_BLOCK]) {
  Cursor root = block_root(array, index);
  const uint8_t *nodes[SPARSE_BLOCK] = {root.at};
  bool failed = root.failed;
  memset(elements, 0, SPARSE_BLOCK * sizeof *elements);
  for (uint32_t count = SPARSE_BLOCK; count > 1; count /= 2) {
    for (uint32_t first = 0; first < SPARSE_BLOCK; first += count) {
      if (!nodes[first]) continue;
      Cursor low = {nodes[first], root.end, false}, high = low;
      uint32_t node = cursor_varint(&low);
      cursor_skip(&high, node & HIGH_CHILD ? node >> 2 : 0);
      failed |= low.failed | high.failed;
      if (!(node & (LOW_CHILD | HIGH_CHILD)) && (node >> 2) - first < count) elements[node >> 2] = low.at;
      nodes[first] = node & LOW_CHILD ? low.at : NULL;
      nodes[first + count / 2] = node & HIGH_CHILD ? high.at : NULL;
    }
  }
  for (uint32_t i = 0; i < SPARSE_BLOCK; i++) elements[i] = nodes[i] ? nodes[i] : elements[i];
  array->failed |= failed;
}

HashWalk hash_walk(Bytes section) {
  HashWalk walk = {.section = section};
  if (!section.size) return walk;
  Bytes body = bytes_from(section, 1);
  uint32_t width = section.data[0] & 3, bucket_bits = section.data[0] >> 2;
  bool failed = bucket_bits > 31;
  uint32_t start = read_offset(body, width, 0, &failed);
  uint32_t end = failed ? 0 : read_offset(body, width, (size_t)1 << bucket_bits, &failed);
  walk.bucket_bits = failed ? 0 : bucket_bits;
  walk.items = cursor_over(bytes_slice(body, start, end - start));
  if (failed || !walk.items.at) cursor_fail(&walk.items);
  return walk;
}

bool hash_next(HashWalk *walk, Cursor *entry) {
  if (!cursor_left(&walk->items)) return false;
  walk->item = walk->items.at;
  cursor_u8(&walk->items); // part of the hash
  const uint8_t *from = walk->items.at;
  uint32_t value = cursor_varint(&walk->items);
  if (walk->items.failed) return false;
  // The distance is signed, with seven bits to a byte.
  int spare = walk->items.at - from > 4 ? 0 : 32 - 7 * (int)(walk->items.at - from);
  *entry = cursor_at(walk->section, (size_t)(from - walk->section.data + ((int32_t)(value << spare) >> spare)));
  return !entry->failed || cursor_fail(&walk->items);
}

uint32_t hash_key(HashWalk *walk) {
  Bytes body = bytes_from(walk->section, 1);
  bool failed = false;
  while ((walk->bucket + 1) >> walk->bucket_bits == 0 &&
         read_offset(body, walk->section.data[0] & 3, walk->bucket + 1, &failed) <= (size_t)(walk->item - body.data))
    walk->bucket++;
  return walk->bucket << 8 | *walk->item;
}
