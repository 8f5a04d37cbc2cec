// Decides on each body. It stays only if its method is as it was compiled, and all that it names is still there.
#include "carry/carrier.h"

#include "native/r2r_signature.h"

// An entry point's number says whether a list of cells follows, to be filled before the body runs, or lies behind it.
enum { HAS_FIXUPS = 1, SHARES_FIXUPS = 2 };
enum { BODIES_PER_BATCH = 128 };

static BodyFate add_fixup(Carrier *carrier, CarriedBody *body, uint32_t table, uint32_t index) {
  if (table >= carrier->table_count || index >= carrier->tables[table].count || !carrier_spend(carrier, 1))
    return BODY_UNKNOWN;
  uint32_t cell = carrier->tables[table].first + index;
  VECTOR_PUSH(carrier->fixups, cell);
  Cursor signature = body->stub ? cell_old_signature(carrier, cell) : (Cursor){0};
  if (cursor_u8(&signature) != FIXUP_RESUMPTION) return cell_judge(carrier, cell);
  return resumption_take_cell(carrier, body, cell, signature) ? BODY_KEPT : BODY_UNKNOWN;
}

// A list has a table's number, its first cell, and the steps to further ones. A 0 ends those, and another the tables.
static BodyFate read_fixups(Carrier *carrier, CarriedBody *body, Bytes section, Cursor entry) {
  uint32_t value = cursor_varint(&entry);
  if (!(value & HAS_FIXUPS)) return BODY_KEPT;
  const uint8_t *from = entry.at;
  Nibbles list = {value & SHARES_FIXUPS ? cursor_behind(section, from, cursor_varint(&entry)) : entry, 0};
  uint32_t table = 0, step = nibbles_next(&list), previous = NO_CELL;
  do {
    table += step;
    uint32_t index = 0;
    step = nibbles_next(&list);
    do {
      BodyFate fate = add_fixup(carrier, body, table, index += step);
      if (fate != BODY_KEPT) return fate;
      uint32_t cell = carrier->fixups.items[carrier->fixups.count - 1];
      if (previous != NO_CELL && cell <= previous) return BODY_UNKNOWN;
      previous = cell;
    } while ((step = nibbles_next(&list)) != 0);
  } while ((step = nibbles_next(&list)) != 0);
  return list.cursor.failed || entry.failed ? BODY_UNKNOWN : BODY_KEPT;
}

static BodyFate read_entry_point(Carrier *carrier, CarriedBody *body) {
  const R2rImage *image = carrier->image;
  const R2rBody *listed = &image->bodies.items[body->index];
  Cursor entry;
  if (listed->component != R2R_INSTANCE) {
    SparseArray array = carrier->entry_points;
    return sparse_find(&array, listed->method - 1, &entry) ? read_fixups(carrier, body, array.body, entry)
                                                           : BODY_UNKNOWN;
  }
  entry = cursor_over(bytes_from(image->instances, listed->method));
  BodyFate fate = signatures_copy_method(carrier, &entry, &body->signature);
  return fate == BODY_NAMES_REMOVED ? BODY_REMOVED
         : fate == BODY_KEPT        ? read_fixups(carrier, body, image->instances, entry)
                                    : fate;
}

static BodyFate read_clauses(Carrier *carrier, CarriedBody *body) {
  if (!source_clauses(carrier, body->code.rva, &body->clauses) || !carrier_spend(carrier, body->clauses.size))
    return BODY_UNKNOWN;
  for (size_t at = 0; at < body->clauses.size; at += CLAUSE_SIZE) {
    Token caught = clause_caught_type(body->clauses.data + at);
    if (caught && !signatures_find_row(carrier, caught)) return BODY_NAMES_REMOVED;
  }
  return BODY_KEPT;
}

static BodyFate judge_references(Carrier *carrier, CarriedBody *body) {
  const Reference *highest = NULL;
  uint32_t lowest = UINT32_MAX;
  for (Reference *reference = body->references; reference < body->references + body->reference_count; reference++) {
    bool is_cell = cell_identify(carrier, reference);
    uint32_t target = reference->target;
    if (is_cell && cell_judge(carrier, target) != BODY_KEPT) return cell_judge(carrier, target);
    if (is_cell || range_has(body->code, target)) continue;
    if (resumption_has_point(carrier, target)) {
      if (!resumption_take_point(carrier, body, target)) return BODY_UNKNOWN;
      continue;
    }
    const MovedData *field = constants_field_at(carrier, target);
    if (field && !field->new_rva) return BODY_NAMES_REMOVED;
    // An arm64 load names its address in whole words.
    if (field && carrier->is_arm64 && reference->width && (field->new_rva - field->old_rva) % reference->width)
      return BODY_UNKNOWN;
    if (field) continue;
    if (carrier->is_arm64 || !constants_have(carrier, target)) return BODY_UNKNOWN;
    if (target < lowest) lowest = target;
    if (!highest || target > highest->target || (target == highest->target && !reference->width)) highest = reference;
    if (reference->width > body->constant_alignment) body->constant_alignment = reference->width;
  }
  return !highest || constants_bound(carrier, body, lowest, highest) ? BODY_KEPT : BODY_UNKNOWN;
}

// On x64 the bytes between a body and its stub are decoded with them.
static bool is_padding(Bytes code, Span span) {
  enum { NOP = 0x90 };
  while (span.first < span.end && code.data[span.first] == NOP) span.first++;
  return span.first >= span.end;
}

// On arm64 a body's constants follow it, so all up to the next body goes with it.
static BodyFate find_code(const Carrier *carrier, CarriedBody *body, MachineCode *code) {
  const R2rImage *image = carrier->image;
  *code = source_code(carrier, body->code);
  Span gap = {r2r_body(image, body->index).size, body->stub ? body->stub - body->code.rva : 0};
  if (!carrier->is_arm64) return code->bytes.data && is_padding(code->bytes, gap) ? BODY_KEPT : BODY_UNKNOWN;
  code->data = gap;
  bool is_last = body->functions.end == image->function_count;
  code->extent = body->code.size =
      is_last ? source_room(carrier, body->code.rva) : r2r_function(image, body->functions.end).rva - body->code.rva;
  return code->bytes.data && code->extent >= code->bytes.size && pe_bytes(&image->pe, body->code).data ? BODY_KEPT
                                                                                                       : BODY_UNKNOWN;
}

static BodyFate read_unwind_data(const Carrier *carrier, const CarriedBody *body) {
  uint32_t thunk_at;
  for (uint32_t function = body->functions.first; function < body->functions.end; function++)
    if (!source_unwind(carrier, function, &thunk_at).data) return BODY_UNKNOWN;
  return BODY_KEPT;
}

static BodyFate judge_method(Carrier *carrier, CarriedBody *body) {
  Token method = r2r_own_method(carrier->image, body->index);
  if (!method) return BODY_UNKNOWN;
  if (!signatures_find_row(carrier, method)) return BODY_REMOVED;
  if (carrier->carry->ranks) {
    const U32Vector *ranks = &carrier->carry->ranks[carrier->module->index];
    body->rank = body->index < ranks->count ? ranks->items[body->index] : 0;
    if (!body->rank) return BODY_UNPROFILED;
  } else if (plan_tags(carrier->plan, method) & ROW_IS_UNLIKELY) {
    return BODY_UNLIKELY;
  }
  return changes_judge(carrier, method);
}

static BodyFate judge_tables(Carrier *carrier, CarriedBody *body, MachineCode *code) {
  const R2rImage *image = carrier->image;
  BodyFate fate = judge_method(carrier, body);
  if (fate != BODY_KEPT) return fate;
  uint32_t last = body->index + (body->stub != 0);
  CodeBody place = r2r_body(image, body->index), end = r2r_body(image, last);
  bool is_last = last + 1 == image->bodies.count;
  body->code = (PeRange){(uint32_t)place.address, (uint32_t)(end.address + end.size - place.address)};
  body->functions = (Span){image->bodies.items[body->index].function,
                           is_last ? image->function_count : image->bodies.items[last + 1].function};
  body->fixups.first = carrier->fixups.count;
  fate = read_entry_point(carrier, body);
  if (fate == BODY_KEPT && body->stub && body->stub_cell == NO_CELL) fate = BODY_UNKNOWN;
  if (fate == BODY_KEPT) fate = read_clauses(carrier, body);
  if (fate == BODY_KEPT) fate = read_unwind_data(carrier, body);
  if (fate == BODY_KEPT) fate = find_code(carrier, body, code);
  if (fate != BODY_KEPT) carrier->fixups.count = body->fixups.first;
  body->fixups.end = carrier->fixups.count;
  return fate;
}

static void keep(Carrier *carrier, CarriedBody *body) {
  for (uint32_t i = body->fixups.first; i < body->fixups.end; i++)
    carrier->cells[carrier->fixups.items[i]].is_kept = true;
  for (uint32_t i = 0; i < body->reference_count; i++)
    if (body->references[i].is_cell) carrier->cells[body->references[i].target].is_kept = true;
  Reference *copy = ARENA_UNSET(&carrier->arena, Reference, body->reference_count);
  body->references = memcpy(copy, body->references, body->reference_count * sizeof *copy);
  VECTOR_PUSH(carrier->bodies, *body);
}

// Gives the first body that it did not come to.
static uint32_t choose_batch(Carrier *carrier, uint32_t index, References *references, CarryReport *report) {
  CarriedBody bodies[BODIES_PER_BATCH];
  MachineCode codes[BODIES_PER_BATCH];
  uint32_t count = 0;
  for (; count < BODIES_PER_BATCH && index < carrier->image->bodies.count; index++) {
    CarriedBody *body = &bodies[count];
    *body = (CarriedBody){.index = index, .constant_alignment = CODE_ALIGNMENT, .stub_cell = NO_CELL};
    if (r2r_is_resumption(carrier->image, index + 1)) body->stub = (uint32_t)r2r_body(carrier->image, ++index).address;
    BodyFate fate =
        r2r_is_resumption(carrier->image, body->index) ? BODY_UNKNOWN : judge_tables(carrier, body, &codes[count]);
    if (fate == BODY_KEPT)
      count++;
    else
      report->bodies[fate] += body->stub ? 2 : 1;
  }
  references->count = 0;
  (carrier->is_arm64 ? arm64_find_references : x64_find_references)(codes, count, references);
  for (uint32_t i = 0; i < count; i++) {
    bodies[i].references = references->items + codes[i].references.first;
    bodies[i].reference_count = codes[i].references.end - codes[i].references.first;
    BodyFate fate = codes[i].is_read ? judge_references(carrier, &bodies[i]) : BODY_UNKNOWN;
    report->bodies[fate] += bodies[i].stub ? 2 : 1;
    if (fate == BODY_KEPT) keep(carrier, &bodies[i]);
  }
  return index;
}

static int by_rank(const void *left, const void *right) {
  const CarriedBody *a = left, *b = right;
  return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->index, b->index);
}

void bodies_choose(Carrier *carrier, CarryReport *report) {
  References references = {0};
  VECTOR_RESERVE(references, BODIES_PER_BATCH);
  for (uint32_t index = 0; index < carrier->image->bodies.count;)
    index = choose_batch(carrier, index, &references, report);
  VECTOR_FREE(references);
  if (!constants_measure(carrier)) {
    *report = (CarryReport){.obstacle = "its parts overlap, as they do in no sound image"};
    carrier->bodies.count = 0;
  }
  if (carrier->carry->ranks) VECTOR_SORT(carrier->bodies, by_rank);
}
