// The tables by which the runtime finds bodies and types, and the ReadyToRun header that lists all sections.
// Hashes are of names, so they hold through a renumbering, and each entry keeps its old one.
#include "carry/carrier.h"

#include "carry/encoding.h"

static void encode_fixups(const Carrier *carrier, Span fixups, Buffer *out) {
  NibbleWriter list = {.out = out};
  const ImportTable *table = NULL;
  uint32_t previous = 0;
  for (uint32_t i = fixups.first; i < fixups.end; i++) {
    uint32_t cell = carrier->fixups.items[i];
    const ImportTable *own = cell_table(carrier, cell);
    if (own != table) {
      if (table) encode_nibbles(&list, 0);
      encode_nibbles(&list, (uint32_t)(own - (table ? table : carrier->tables)));
      table = own;
      previous = own->new_first;
    }
    encode_nibbles(&list, carrier->cells[cell].new_number - previous);
    previous = carrier->cells[cell].new_number;
  }
  encode_nibbles(&list, 0);
  encode_nibbles(&list, 0);
}

static void encode_entry_point(const Carrier *carrier, const CarriedBody *body, Buffer *out) {
  bool has_fixups = body->fixups.end > body->fixups.first;
  encode_varint(out, has_fixups ? body->new_function << 2 | 1 : body->new_function << 1);
  if (has_fixups) encode_fixups(carrier, body->fixups, out);
}

static void write_entry_points(const Carrier *carrier, Buffer *out) {
  TableBuilder table = {0};
  FOR_EACH (body, carrier->bodies) {
    if (body->signature.size) continue;
    encode_entry_point(carrier, body, &table.bytes);
    builder_add(&table, token_row(signatures_find_row(carrier, r2r_own_method(carrier->image, body->index))) - 1);
  }
  builder_write_sparse_array(&table, out);
}

static void write_instances(const Carrier *carrier, Buffer *out) {
  const R2rImage *image = carrier->image;
  TableBuilder table = {0};
  Map kept = {0}; // by where the old entry is
  for (uint32_t i = 0; i < carrier->bodies.count; i++)
    if (carrier->bodies.items[i].signature.size)
      *map_at(&kept, image->bodies.items[carrier->bodies.items[i].index].method) = i + 1;
  HashWalk walk = hash_walk(image->instances);
  for (Cursor entry; kept.count && hash_next(&walk, &entry);) {
    uint64_t offset = (uint64_t)(entry.at - image->instances.data), number = offset ? map_get(&kept, offset) : 0;
    if (!number) continue;
    *map_at(&kept, offset) = 0;
    const CarriedBody *body = &carrier->bodies.items[number - 1];
    buffer_append(&table.bytes, carrier_signature(carrier, body->signature));
    encode_entry_point(carrier, body, &table.bytes);
    builder_add(&table, hash_key(&walk));
  }
  if (table.entries.count) builder_write_hash_table(&table, walk.bucket_bits, out);
  map_free(&kept);
}

// Without this table the runtime would hash every type's name when it loads the assembly.
static void write_types(const Carrier *carrier, Buffer *out) {
  TableBuilder table = {0};
  HashWalk walk = hash_walk(r2r_section(&carrier->image->pe, R2R_SECTION_TYPES));
  for (Cursor entry; hash_next(&walk, &entry);) {
    uint32_t value = cursor_varint(&entry), is_forwarder = value & 1;
    Token type = token_make(is_forwarder ? TABLE_EXPORTEDTYPE : TABLE_TYPEDEF, value >> 1 & TOKEN_MAX_ROW);
    Token found = signatures_find_row(carrier, type);
    if (!found) continue;
    encode_varint(&table.bytes, token_row(found) << 1 | is_forwarder);
    builder_add(&table, hash_key(&walk));
  }
  size_t start = out->size;
  builder_write_hash_table(&table, walk.bucket_bits, out);
  if (walk.items.failed || !walk.section.size) out->size = start;
}

// Without them a stack trace would give each method's first line.
static void write_debug_info(const Carrier *carrier, Buffer *out) {
  if (!carrier->renumbering.has_lines) return;
  TableBuilder table = {0};
  FOR_EACH (body, carrier->bodies) {
    Bytes info = r2r_debug_info(carrier->image, body->index);
    if (!info.data || table.bytes.size > carrier->allowance) continue;
    encode_varint(&table.bytes, 0); // it is shared with no other
    buffer_append(&table.bytes, info);
    builder_add(&table, body->new_function);
  }
  builder_write_sparse_array(&table, out);
}

static void write_manifest(const Carrier *carrier, Buffer *out) {
  buffer_append(out, r2r_section(&carrier->image->pe, R2R_SECTION_MANIFEST));
}

static PeRange write_clauses(const Carrier *carrier) {
  Destination text = carrier->text;
  Buffer rows = {0};
  buffer_align(text.image, 4);
  FOR_EACH (body, carrier->bodies) {
    if (!body->clauses.size) continue;
    buffer_u32(&rows, body->new_code);
    buffer_u32(&rows, destination_rva(text));
    uint8_t *copy = memcpy(buffer_extend(text.image, body->clauses.size), body->clauses.data, body->clauses.size);
    for (uint8_t *clause = copy; clause < copy + body->clauses.size; clause += CLAUSE_SIZE)
      if (clause_caught_type(clause))
        store_u32(clause + CLAUSE_TOKEN_AT, signatures_find_row(carrier, clause_caught_type(clause)));
  }
  if (!rows.size) return (PeRange){0};
  buffer_u32(&rows, UINT32_MAX);
  buffer_u32(&rows, destination_rva(text));
  PeRange range = {destination_rva(text), (uint32_t)rows.size};
  buffer_append(text.image, buffer_view(&rows));
  buffer_free(&rows);
  return range;
}

static PeRange add_section(const Carrier *carrier, void (*write)(const Carrier *, Buffer *)) {
  buffer_align(carrier->text.image, 4);
  uint32_t rva = destination_rva(carrier->text);
  write(carrier, carrier->text.image);
  return (PeRange){rva, destination_rva(carrier->text) - rva};
}

PeRange tables_write(Carrier *carrier, PeRange imports, PeRange functions) {
  enum { FIRST = R2R_SECTION_IMPORTS, IS_PARTIAL = 0x4 };
  PeRange sections[R2R_SECTION_MANIFEST - FIRST + 1] = {imports, functions};
  sections[R2R_SECTION_THUNKS - FIRST] = (PeRange){carrier->new_thunks, carrier->thunks.size};
  sections[R2R_SECTION_ENTRY_POINTS - FIRST] = add_section(carrier, write_entry_points);
  sections[R2R_SECTION_INSTANCES - FIRST] = add_section(carrier, write_instances);
  sections[R2R_SECTION_TYPES - FIRST] = add_section(carrier, write_types);
  sections[R2R_SECTION_MANIFEST - FIRST] = add_section(carrier, write_manifest);
  sections[R2R_SECTION_EXCEPTIONS - FIRST] = write_clauses(carrier);
  sections[R2R_SECTION_DEBUG_INFO - FIRST] = add_section(carrier, write_debug_info);
  Buffer *out = carrier->text.image;
  buffer_align(out, 8);
  uint32_t rva = destination_rva(carrier->text), count = 0;
  for (size_t i = 0; i < COUNT_OF(sections); i++) count += sections[i].size != 0;
  buffer_u32(out, R2R_MAGIC);
  buffer_u16(out, carrier->image->header.major);
  buffer_u16(out, carrier->image->header.minor);
  buffer_u32(out, carrier->image->header.flags | IS_PARTIAL);
  buffer_u32(out, count);
  for (uint32_t i = 0; i < COUNT_OF(sections); i++) {
    if (!sections[i].size) continue;
    buffer_u32(out, FIRST + i);
    buffer_u32(out, sections[i].rva);
    buffer_u32(out, sections[i].size);
  }
  return (PeRange){rva, destination_rva(carrier->text) - rva};
}
