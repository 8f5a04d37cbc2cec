#include "carry/encoding.h"

#include "base/sort.h"
#include "native/nativeformat.h"

enum { BITS_PER_BYTE = 7, LONGEST_PACKED = 4, HASH_BYTE = 8, ENTRIES_PER_BUCKET = 8 };

static uint32_t varint_size(uint64_t value) {
  uint32_t size = 1;
  while (size <= LONGEST_PACKED && value >> BITS_PER_BYTE * size) size++;
  return size;
}

// Any size that the value fits in will do.
static void encode_sized(Buffer *out, uint32_t value, uint32_t size) {
  uint64_t bits = (uint64_t)value << (size > LONGEST_PACKED ? 8 : size) | ((UINT64_C(1) << (size - 1)) - 1);
  memcpy(buffer_extend(out, size), &bits, size);
}

void encode_varint(Buffer *out, uint32_t value) { encode_sized(out, value, varint_size(value)); }

void encode_nibbles(NibbleWriter *writer, uint32_t value) {
  uint32_t groups = 1;
  while ((uint64_t)value >> 3 * groups) groups++;
  for (; groups--; writer->has_spare = !writer->has_spare) {
    uint32_t nibble = (value >> 3 * groups & 7) | (groups ? 8 : 0);
    if (writer->has_spare)
      writer->out->data[writer->out->size - 1] |= (uint8_t)(nibble << 4);
    else
      buffer_u8(writer->out, nibble);
  }
}

void builder_add(TableBuilder *builder, uint32_t key) {
  TableEntry last = builder->entries.count ? builder->entries.items[builder->entries.count - 1] : (TableEntry){0};
  uint32_t offset = last.offset + last.size;
  VECTOR_PUSH(builder->entries, (TableEntry){key, offset, (uint32_t)builder->bytes.size - offset});
}

static void sort_by_key(TableBuilder *builder) {
  uint32_t count = builder->entries.count;
  uint64_t *order = NEW(uint64_t, count);
  TableEntry *sorted = NEW(TableEntry, count);
  for (uint32_t i = 0; i < count; i++) order[i] = (uint64_t)builder->entries.items[i].key << 32 | i;
  sort_numbers(order, count, ~(uint64_t)UINT32_MAX);
  for (uint32_t i = 0; i < count; i++) sorted[i] = builder->entries.items[(uint32_t)order[i]];
  free(builder->entries.items);
  builder->entries.items = sorted;
  free(order);
}

static void append_entry(const TableBuilder *builder, const TableEntry *entry, Buffer *out) {
  buffer_append(out, bytes_slice(buffer_view(&builder->bytes), entry->offset, entry->size));
}

static void builder_free(TableBuilder *builder) {
  VECTOR_FREE(builder->entries);
  buffer_free(&builder->bytes);
}

// Offsets are 1 << width bytes each, and count from the start of their own list, behind which `rest` bytes follow.
static uint32_t offset_width(size_t count, size_t rest) {
  return count + rest <= UINT8_MAX ? 0 : 2 * count + rest <= UINT16_MAX ? 1 : 2;
}

static void encode_offset(Buffer *out, size_t offset, uint32_t width) {
  memcpy(buffer_extend(out, (size_t)1 << width), &offset, (size_t)1 << width);
}

// The tree over one or more entries of a block, which differ only in `bit` and below.
static void write_tree(const TableBuilder *builder, const TableEntry *first, uint32_t count, uint32_t bit,
                       Buffer *out) {
  enum { LOW_CHILD = 1, HIGH_CHILD = 2 };
  if (count == 1) {
    if (bit) encode_varint(out, first->key % SPARSE_BLOCK << 2);
    append_entry(builder, first, out);
    return;
  }
  uint32_t low_count = 0;
  while (low_count < count && !(first[low_count].key & bit)) low_count++;
  size_t start = out->size;
  if (low_count) write_tree(builder, first, low_count, bit / 2, out);
  // The node goes before its low child, and says how far from its own start the high one is.
  size_t low_size = out->size - start;
  uint32_t size = low_count < count ? varint_size((low_size + LONGEST_PACKED + 1) << 2 | 3) : 1;
  uint32_t node = (low_count ? LOW_CHILD : 0) | (low_count < count ? HIGH_CHILD | (uint32_t)(size + low_size) << 2 : 0);
  buffer_extend(out, size);
  memmove(out->data + start + size, out->data + start, low_size);
  out->size = start;
  encode_sized(out, node, size);
  out->size += low_size;
  if (low_count < count) write_tree(builder, first + low_count, count - low_count, bit / 2, out);
}

void builder_write_sparse_array(TableBuilder *builder, Buffer *out) {
  sort_by_key(builder);
  const TableEntry *entry = builder->entries.items, *end = entry + builder->entries.count;
  uint32_t length = entry < end ? end[-1].key + 1 : 0, blocks = (length + SPARSE_BLOCK - 1) / SPARSE_BLOCK;
  uint32_t *starts = NEW(uint32_t, blocks);
  Buffer trees = {0};
  encode_varint(&trees, SPARSE_BLOCK << 2); // the tree of every empty block: a leaf that no index matches
  while (entry < end) {
    uint32_t count = 1, block = entry->key / SPARSE_BLOCK;
    while (entry + count < end && entry[count].key / SPARSE_BLOCK == block) count++;
    starts[block] = (uint32_t)trees.size;
    write_tree(builder, entry, count, SPARSE_BLOCK / 2, &trees);
    entry += count;
  }
  uint32_t width = offset_width(blocks, trees.size);
  encode_varint(out, length << 2 | width);
  for (uint32_t i = 0; i < blocks; i++) encode_offset(out, ((size_t)blocks << width) + starts[i], width);
  buffer_append(out, buffer_view(&trees));
  buffer_free(&trees);
  free(starts);
  builder_free(builder);
}

// The entries follow the buckets. Their distances, which are signed, all take one size, so that each is known at once.
void builder_write_hash_table(TableBuilder *builder, uint32_t bucket_bits, Buffer *out) {
  size_t count = builder->entries.count;
  while (bucket_bits && count >> (bucket_bits - 1) < ENTRIES_PER_BUCKET) bucket_bits--;
  size_t buckets = (size_t)1 << bucket_bits;
  FOR_EACH (entry, builder->entries) entry->key &= (uint32_t)(buckets << HASH_BYTE) - 1;
  sort_by_key(builder);
  uint32_t distance_size = varint_size(2 * (count * (LONGEST_PACKED + 2) + builder->bytes.size));
  size_t item_size = 1 + distance_size;
  uint32_t width = offset_width(buckets + 1, count * item_size);
  buffer_u8(out, bucket_bits << 2 | width);
  for (size_t bucket = 0, i = 0; bucket <= buckets; bucket++) {
    while (i < count && builder->entries.items[i].key >> HASH_BYTE < bucket) i++;
    encode_offset(out, ((buckets + 1) << width) + i * item_size, width);
  }
  size_t entries_start = out->size + count * item_size;
  FOR_EACH (entry, builder->entries) {
    buffer_u8(out, entry->key & UINT8_MAX);
    encode_sized(out, (uint32_t)(entries_start + entry->offset - out->size), distance_size);
  }
  buffer_append(out, buffer_view(&builder->bytes));
  builder_free(builder);
}
