// Looks the same random addresses up in an image's packed maps and, with bsearch, in an array of all their entries.
// usage: mcmap_lookup IMAGE. Prints the nanoseconds of a lookup in each, and the bytes of the array's entries.
#include "native/r2r.h"

#include <stdio.h>
#include <time.h>

enum { LOOKUPS = 1000000, ROUNDS = 7 };

typedef struct {
  uint32_t start, end, body;
  int32_t il_offset;
} Unpacked;

typedef VECTOR(Unpacked) UnpackedArray;

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int compare_address(const void *key, const void *item) {
  uint32_t address = *(const uint32_t *)key;
  const Unpacked *entry = item;
  return address < entry->start ? -1 : address >= entry->end;
}

// Entries that no lookup can find are left out, which makes the array shorter.
static bool unpack(CodeMap *code, UnpackedArray *array, Error *error) {
  for (uint32_t i = 0; i < code->source.body_count; i++) {
    const uint32_t *words = codemap_words(code, i, error);
    if (!words) return false;
    McMap map = mcmap_view(words, 0);
    uint32_t start = (uint32_t)code->source.body(code->source.state, i).address;
    McEntry entry, next;
    for (uint32_t at = 0; mcmap_next(map.entries, &at, &entry);) {
      uint32_t peek = at, end = mcmap_next(map.entries, &peek, &next) ? next.offset : map.code_size;
      if (end > entry.offset) VECTOR_PUSH(*array, (Unpacked){start + entry.offset, start + end, i, entry.il_offset});
    }
  }
  return array->count > 0;
}

static uint64_t search_packed(CodeMap *code, const uint32_t *addresses, Error *error) {
  uint64_t sum = 0;
  CodePlace place;
  for (uint32_t i = 0; i < LOOKUPS; i++)
    if (codemap_find(code, addresses[i], &place, error)) sum += place.body ^ (uint32_t)place.entry.il_offset;
  return sum;
}

static uint64_t search_array(const UnpackedArray *array, const uint32_t *addresses) {
  uint64_t sum = 0;
  for (uint32_t i = 0; i < LOOKUPS; i++) {
    const Unpacked *found = bsearch(&addresses[i], array->items, array->count, sizeof *found, compare_address);
    if (found) sum += found->body ^ (uint32_t)found->il_offset;
  }
  return sum;
}

int main(int count, char **words) {
  Error error = {0};
  Module *module = count == 2 ? module_open(words[1], NULL, &error) : NULL;
  R2rImage *image = module ? r2r_open(module, &error) : NULL;
  CodeMap *code = image ? codemap_new(r2r_source(image)) : NULL;
  UnpackedArray array = {0};
  if (!code || !unpack(code, &array, &error)) return fprintf(stderr, "%s\n", error.message), 1;

  uint32_t *addresses = NEW(uint32_t, LOOKUPS);
  for (uint32_t i = 0; i < LOOKUPS; i++) {
    const Unpacked *entry = &array.items[hash_mix(hash_mix(i + 1)) % array.count];
    addresses[i] = entry->start + i % (entry->end - entry->start);
  }
  double packed = 1e9, plain = 1e9;
  for (int round = 0; round < ROUNDS; round++) {
    double start = seconds();
    uint64_t ours = search_packed(code, addresses, &error);
    double middle = seconds();
    if (search_array(&array, addresses) != ours) return fputs("the two searches disagree\n", stderr), 1;
    double end = seconds();
    if (middle - start < packed) packed = middle - start;
    if (end - middle < plain) plain = end - middle;
  }
  printf("%.1f %.1f %zu\n", packed * 1e9 / LOOKUPS, plain * 1e9 / LOOKUPS, sizeof(Unpacked));
  return 0;
}
