#include "identity/identity.h"

#include "base/prefetch.h"

#include <stdio.h>

#define FOREIGN_CLASS "?class"
#define FOREIGN_VALUE_TYPE "?valuetype"

static uint32_t hash_of(IdKind kind, uint32_t number, Bytes payload) {
  return (uint32_t)hash_bytes(payload, (uint64_t)kind << 32 | number);
}

void id_prefetch(const Identities *ids, IdKind kind, uint32_t number, Bytes payload) {
  if (ids->slots) prefetch(&ids->slots[hash_of(kind, number, payload) & (ids->slot_count - 1)]);
}

static inline Id find(const Identities *ids, uint32_t hash, IdKind kind, uint32_t number, Bytes payload) {
  if (!ids->slots) return 0;
  for (uint32_t at = hash;; at++) {
    IdSlot slot = ids->slots[at & (ids->slot_count - 1)];
    if (!slot.id) return 0;
    if (slot.hash != hash) continue;
    const Identity *other = id_get(ids, slot.id);
    Bytes stored = {(const uint8_t *)other->parts, kind == ID_TEXT ? number : other->count * sizeof(Id)};
    if (other->kind == kind && other->number == number && bytes_equal(stored, payload)) return slot.id;
  }
}

static void place(Identities *ids, IdSlot slot) {
  uint32_t at = slot.hash, mask = ids->slot_count - 1;
  while (ids->slots[at & mask].id) at++;
  ids->slots[at & mask] = slot;
}

static bool has_room(const Identities *ids, size_t count) { return count <= ids->slot_count - ids->slot_count / 4; }

void identities_reserve(Identities *ids, size_t count) {
  IdSlot *old = ids->slots;
  uint32_t old_count = ids->slot_count;
  while (!has_room(ids, count)) ids->slot_count = ids->slot_count ? ids->slot_count * 2 : 16;
  if (ids->slot_count == old_count) return;
  ids->slots = NEW(IdSlot, ids->slot_count);
  for (uint32_t i = 0; i < old_count; i++)
    if (old[i].id) place(ids, old[i]);
  free(old);
  ids->all.capacity = ids->slot_count - ids->slot_count / 4;
  ids->all.items = memory_resize(ids->all.items, ids->all.capacity, sizeof(Identity *));
}

static inline Id add(Identities *ids, uint32_t hash, const Identity *head, Bytes payload) {
  Identity *identity = arena_take(&ids->arena, sizeof *identity + payload.size + (head->kind == ID_TEXT));
  *identity = *head;
  if (payload.size) memcpy(identity->parts, payload.data, payload.size);
  if (head->kind == ID_TEXT) ((uint8_t *)identity->parts)[payload.size] = 0;
  if (ids->all.count == ids->all.capacity) identities_reserve(ids, (size_t)ids->all.count + 1);
  ids->all.items[ids->all.count++] = identity;
  place(ids, (IdSlot){hash, ids->all.count});
  return ids->all.count;
}

Id id_find_text(const Identities *ids, Bytes text) {
  return find(ids, hash_of(ID_TEXT, (uint32_t)text.size, text), ID_TEXT, (uint32_t)text.size, text);
}

Id id_find(const Identities *ids, IdKind kind, uint32_t number, const Id *parts, uint32_t count) {
  Bytes payload = {(const uint8_t *)parts, count * sizeof(Id)};
  return find(ids, hash_of(kind, number, payload), kind, number, payload);
}

Id id_past_limit(Identities *ids) {
  ids->met_limit = true;
  return 0;
}

Id id_text(Identities *ids, Bytes text) {
  if (text.size > IDENTITY_SIZE_LIMIT) return id_past_limit(ids);
  uint32_t hash = hash_of(ID_TEXT, (uint32_t)text.size, text);
  Id found = find(ids, hash, ID_TEXT, (uint32_t)text.size, text);
  if (found) return found;
  Identity head = {.kind = ID_TEXT, .number = (uint32_t)text.size, .size = text.size / 16 + 1};
  head.has_foreign = bytes_are(text, FOREIGN_CLASS) || bytes_are(text, FOREIGN_VALUE_TYPE);
  return add(ids, hash, &head, text);
}

static Element element_of(const Identities *ids, const Id *named) {
  if (id_is(ids, named[PART_SCOPE], ID_NAMED) || !bytes_are(id_bytes(ids, named[PART_SPACE]), "System")) return 0;
  const char *name = id_string(ids, named[PART_TYPE_NAME]);
  for (Element element = ELEMENT_VOID; element <= ELEMENT_OBJECT; element++)
    if (element_type_name(element) && strcmp(name, element_type_name(element)) == 0) return element;
  return 0;
}

Id id_make(Identities *ids, IdKind kind, uint32_t number, const Id *parts, uint32_t count) {
  Bytes payload = {(const uint8_t *)parts, count * sizeof(Id)};
  uint32_t hash = hash_of(kind, number, payload);
  Id found = find(ids, hash, kind, number, payload);
  if (found) return found;
  Identity head = {.kind = kind, .number = number, .count = count, .size = 1};
  for (uint32_t i = 0; i < count; i++) {
    if (!parts[i]) return 0;
    const Identity *part = id_get(ids, parts[i]);
    if (part->depth >= head.depth) head.depth = part->depth + 1;
    head.size += part->size;
    head.has_foreign |= part->has_foreign;
    if (head.size > IDENTITY_SIZE_LIMIT || head.depth > IDENTITY_DEPTH_LIMIT) return id_past_limit(ids);
  }
  if (kind == ID_NAMED) head.element = element_of(ids, parts);
  return add(ids, hash, &head, payload);
}

Id id_canon(Identities *ids) { return id_make(ids, ID_CANON, 0, NULL, 0); }

Id id_named(Identities *ids, Id scope, Bytes space, Bytes name) {
  if (bytes_are(name, "__Canon") && bytes_are(space, "System")) return id_canon(ids);
  if (!id_is(ids, scope, ID_TEXT) && !id_is(ids, scope, ID_NAMED) && !id_is(ids, scope, ID_ROW)) return 0;
  Id parts[] = {scope, id_text(ids, space), 0};
  parts[PART_TYPE_NAME] = id_text(ids, name);
  return id_make(ids, ID_NAMED, 0, parts, COUNT_OF(parts));
}

Id id_primitive(Identities *ids, Element element) {
  if (element >= COUNT_OF(ids->primitives)) return 0;
  if (!ids->primitives[element] && element_type_name(element))
    ids->primitives[element] = id_make(ids, ID_PRIMITIVE, element, NULL, 0);
  return ids->primitives[element];
}

Id id_as_argument(Identities *ids, Id type) {
  return type && id_get(ids, type)->element ? id_primitive(ids, id_get(ids, type)->element) : type;
}

Id id_wrapped(Identities *ids, Element element, Id type) {
  return id_make(ids, ID_WRAPPED, element, &(Id){id_as_argument(ids, type)}, 1);
}

Id id_array(Identities *ids, Id type, uint32_t rank) {
  enum { RANK_LIMIT = 32 };
  return rank && rank <= RANK_LIMIT ? id_make(ids, ID_ARRAY, rank, &(Id){id_as_argument(ids, type)}, 1) : 0;
}

static Id make_generic(Identities *ids, IdKind kind, const Id *head, uint32_t head_count, const Id *arguments,
                       uint32_t count) {
  Id few[16];
  Id *parts = head_count + count <= COUNT_OF(few) ? few : NEW(Id, head_count + count);
  memcpy(parts, head, head_count * sizeof(Id));
  for (uint32_t i = 0; i < count; i++) parts[head_count + i] = id_as_argument(ids, arguments[i]);
  Id made = id_make(ids, kind, 0, parts, head_count + count);
  if (parts != few) free(parts);
  return made;
}

Id id_instance(Identities *ids, Id definition, const Id *arguments, uint32_t count) {
  if (!count) return definition;
  if (!id_is(ids, definition, ID_NAMED) && !id_is(ids, definition, ID_ROW)) return 0;
  return make_generic(ids, ID_INSTANCE, &definition, 1, arguments, count);
}

Id id_method(Identities *ids, Id owner, Id name, Id signature, const Id *arguments, uint32_t count) {
  return make_generic(ids, ID_METHOD, (Id[]){owner, name, signature}, PART_ARGUMENTS, arguments, count);
}

Id id_foreign(Identities *ids, Token token, bool is_value_type) {
  char name[sizeof "0x00000000"];
  (void)snprintf(name, sizeof name, "0x%08X", token);
  Id scope = id_text(ids, bytes_of_text(is_value_type ? FOREIGN_VALUE_TYPE : FOREIGN_CLASS));
  return id_named(ids, scope, bytes_of_text(""), bytes_of_text(name));
}

Token id_foreign_token(const Identities *ids, Id type) {
  if (!id_is(ids, type, ID_NAMED) || !id_get(ids, type)->has_foreign) return 0;
  return (Token)strtoull(id_string(ids, id_part(ids, type, PART_TYPE_NAME)), NULL, 16);
}

Id id_label(Identities *ids, Bytes name) { return id_make(ids, ID_LABEL, 0, &(Id){id_text(ids, name)}, 1); }

void identities_free(Identities *ids) {
  arena_free(&ids->arena);
  VECTOR_FREE(ids->all);
  free(ids->slots);
  ids->slots = NULL;
  ids->slot_count = 0;
}

Id id_assembly(const Identities *ids, Id id) {
  for (;; id = id_part(ids, id, 0)) {
    switch (id_get(ids, id)->kind) {
    case ID_TEXT: return id;
    case ID_NAMED:
    case ID_WRAPPED:
    case ID_ARRAY:
    case ID_INSTANCE:
    case ID_METHOD: continue;
    default: return 0;
    }
  }
}

bool id_is_instantiated(const Identities *ids, Id method) {
  const Identity *identity = id_get(ids, method);
  return identity->kind == ID_METHOD &&
         (identity->count > PART_ARGUMENTS || id_is(ids, identity->parts[PART_OWNER], ID_INSTANCE));
}

int id_compare(const Identities *ids, Id left, Id right) {
  if (left == right) return 0;
  const Identity *a = id_get(ids, left), *b = id_get(ids, right);
  if (a->kind != b->kind) return COMPARE(a->kind, b->kind);
  if (a->kind == ID_TEXT) {
    int order = memcmp(a->parts, b->parts, a->number < b->number ? a->number : b->number);
    return order ? order : COMPARE(a->number, b->number);
  }
  if (a->number != b->number) return COMPARE(a->number, b->number);
  for (uint32_t i = 0; i < a->count && i < b->count; i++)
    if (a->parts[i] != b->parts[i]) return id_compare(ids, a->parts[i], b->parts[i]);
  return COMPARE(a->count, b->count);
}

void id_serialize(Buffer *out, const Identities *ids, Id id) {
  const Identity *identity = id_get(ids, id);
  buffer_u8(out, identity->kind);
  buffer_u32(out, identity->number);
  buffer_compressed(out, identity->count);
  if (identity->kind == ID_TEXT) buffer_append(out, id_bytes(ids, id));
  for (uint32_t i = 0; i < identity->count; i++) id_serialize(out, ids, identity->parts[i]);
}
