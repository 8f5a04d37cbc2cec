#include "base/map.h"

#include "base/memory.h"
#include "base/prefetch.h"

static uint32_t home_of(const Map *map, uint64_t key) {
  return (uint32_t)hash_mix(key ^ key >> 29) & (map->capacity - 1);
}

static MapSlot *probe(const Map *map, uint64_t key) {
  uint32_t mask = map->capacity - 1, at = home_of(map, key);
  while (map->slots[at].key && map->slots[at].key != key) at = (at + 1) & mask;
  return &map->slots[at];
}

void map_reserve(Map *map, size_t count) {
  Map old = *map;
  while (count > map->capacity - map->capacity / 4) map->capacity = map->capacity ? map->capacity * 2 : 16;
  if (map->capacity == old.capacity) return;
  map->slots = NEW(MapSlot, map->capacity);
  for (uint32_t i = 0; i < old.capacity; i++)
    if (old.slots[i].key) *probe(map, old.slots[i].key) = old.slots[i];
  free(old.slots);
}

void map_prefetch(const Map *map, uint64_t key) {
  if (map->capacity) prefetch(&map->slots[home_of(map, key)]);
}

uint64_t map_get(const Map *map, uint64_t key) { return map->count ? probe(map, key)->value : 0; }

uint64_t *map_at(Map *map, uint64_t key) {
  if (map->count >= map->capacity - map->capacity / 4) map_reserve(map, (size_t)map->count + 1);
  MapSlot *slot = probe(map, key);
  map->count += !slot->key;
  slot->key = key;
  return &slot->value;
}

void map_free(Map *map) {
  free(map->slots);
  *map = (Map){0};
}
