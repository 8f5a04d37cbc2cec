#include "emit/heaps.h"

#include "base/bitset.h"
#include "base/cursor.h"
#include "base/memory.h"

uint32_t blob_heap_add(BlobHeap *heap, Bytes blob) {
  if (!blob.size) return 0;
  if (!heap->bytes.size) buffer_u8(&heap->bytes, 0);
  for (uint64_t key = hash_bytes(blob, 0) | 1;; key += 2) {
    uint64_t *offset = map_at(&heap->offsets, key);
    if (!*offset) {
      *offset = heap->bytes.size;
      buffer_blob(&heap->bytes, blob);
      return (uint32_t)*offset;
    }
    Cursor known = cursor_over(bytes_from(buffer_view(&heap->bytes), *offset));
    if (bytes_equal(cursor_blob(&known), blob)) return (uint32_t)*offset;
  }
}

// ECMA-335 II.24.2.4: the last byte says whether any character needs more than 8-bit handling.
uint32_t blob_heap_add_user_string(BlobHeap *heap, Bytes utf16, Buffer *scratch) {
  bool special = false;
  for (size_t i = 0; i + 1 < utf16.size && !special; i += 2) {
    uint16_t unit = load_u16(utf16.data + i);
    special =
        unit >= 0x7F || unit == '\'' || unit == '-' || (unit >= 0x01 && unit <= 0x08) || (unit >= 0x0E && unit <= 0x1F);
  }
  scratch->size = 0;
  buffer_append(scratch, utf16);
  buffer_u8(scratch, special);
  return blob_heap_add(heap, buffer_view(scratch));
}

void blob_heap_free(BlobHeap *heap) {
  buffer_free(&heap->bytes);
  map_free(&heap->offsets);
}

void string_heap_init(StringHeap *heap, Bytes old, Bytes added) {
  *heap = (StringHeap){.old = old, .added = added, .used = NEW(uint64_t, BITSET_WORDS(old.size + added.size))};
}

void string_heap_use(StringHeap *heap, uint32_t old_offset) { bitset_add(heap->used, old_offset); }

// Compilers store a string right after those that end with it, so looking at the last one written finds the sharing
// that removing a longer string would otherwise lose.
static uint32_t append_string(Buffer *bytes, Bytes with_nul) {
  if (with_nul.size == 1) return 0;
  if (!bytes_equal(bytes_from(buffer_view(bytes), bytes->size - with_nul.size), with_nul))
    buffer_append(bytes, with_nul);
  return (uint32_t)(bytes->size - with_nul.size);
}

void string_heap_build(StringHeap *heap) {
  size_t size = heap->old.size + heap->added.size, words = BITSET_WORDS(size), count = 0;
  heap->ranks = NEW(uint32_t, words);
  for (size_t word = 0; word < words; count += (size_t)__builtin_popcountll(heap->used[word++]))
    heap->ranks[word] = (uint32_t)count;
  uint32_t *next = heap->new_offsets = NEW(uint32_t, count);
  buffer_u8(&heap->bytes, 0);
  for (size_t start = bitset_next(heap->used, 0, size), at; start < size; start = at) {
    const uint8_t *text = start < heap->old.size ? heap->old.data + start : heap->added.data + (start - heap->old.size);
    size_t length = strlen((const char *)text);
    uint32_t offset = append_string(&heap->bytes, (Bytes){text, length + 1});
    for (at = start; at <= start + length; at = bitset_next(heap->used, at + 1, size))
      *next++ = at == start + length ? 0 : offset + (uint32_t)(at - start);
  }
}

uint32_t string_heap_offset(const StringHeap *heap, uint32_t old_offset) {
  uint64_t before = heap->used[old_offset / 64] & ((UINT64_C(1) << old_offset % 64) - 1);
  return heap->new_offsets[heap->ranks[old_offset / 64] + (uint32_t)__builtin_popcountll(before)];
}

void string_heap_free(StringHeap *heap) {
  free(heap->used);
  free(heap->ranks);
  free(heap->new_offsets);
  buffer_free(&heap->bytes);
}
