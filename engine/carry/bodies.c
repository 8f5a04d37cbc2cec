// Decides on each body. It stays only if its method is as it was compiled, and all that it names is still there.
#include "carry/carrier.h"

// An entry point's number says whether a list of cells follows, to be filled before the body runs, or lies behind it.
enum { HAS_FIXUPS = 1, SHARES_FIXUPS = 2 };

static BodyFate add_fixup(Carrier *carrier, uint32_t table, uint32_t index) {
  if (table >= carrier->table_count || index >= carrier->tables[table].count || !carrier_spend(carrier, 1))
    return BODY_UNKNOWN;
  VECTOR_PUSH(carrier->fixups, carrier->tables[table].first + index);
  return cell_judge(carrier, carrier->tables[table].first + index);
}

// A list has a table's number, its first cell, and the steps to further ones. A 0 ends those, and another the tables.
static BodyFate read_fixups(Carrier *carrier, Bytes section, Cursor entry) {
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
      BodyFate fate = add_fixup(carrier, table, index += step);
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
    return sparse_find(&array, listed->method - 1, &entry) ? read_fixups(carrier, array.body, entry) : BODY_UNKNOWN;
  }
  entry = cursor_over(bytes_from(image->instances, listed->method));
  BodyFate fate = signatures_copy_method(carrier, &entry, &body->signature);
  return fate == BODY_NAMES_REMOVED ? BODY_REMOVED
         : fate == BODY_KEPT        ? read_fixups(carrier, image->instances, entry)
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
  for (uint32_t i = body->references.first; i < carrier->references.count; i++) {
    const Reference *reference = &carrier->references.items[i];
    uint32_t target = reference->target, cell = cell_at(carrier, target);
    if (cell != NO_CELL && cell_judge(carrier, cell) != BODY_KEPT) return cell_judge(carrier, cell);
    if (cell != NO_CELL || range_has(body->code, target)) continue;
    const MovedData *field = constants_field_at(carrier, target);
    if (field && !field->new_rva) return BODY_NAMES_REMOVED;
    if (field) continue;
    if (carrier->is_arm64 || !constants_have(carrier, target)) return BODY_UNKNOWN;
    if (target < lowest) lowest = target;
    if (!highest || target > highest->target || (target == highest->target && !reference->width)) highest = reference;
    if (reference->width > body->constant_alignment) body->constant_alignment = reference->width;
  }
  return !highest || constants_measure(carrier, body, lowest, highest) ? BODY_KEPT : BODY_UNKNOWN;
}

// On arm64 a body's constants follow it, so all up to the next body goes with it.
static BodyFate read_code(Carrier *carrier, CarriedBody *body) {
  const R2rImage *image = carrier->image;
  Bytes code = pe_bytes(&image->pe, body->code);
  if (carrier->is_arm64) {
    bool is_last = body->functions.end == image->function_count;
    body->code.size =
        is_last ? source_room(carrier, body->code.rva) : r2r_function(image, body->functions.end).rva - body->code.rva;
  }
  if (!code.data || body->code.size < code.size || !pe_bytes(&image->pe, body->code).data) return BODY_UNKNOWN;
  bool is_read = carrier->is_arm64 ? arm64_find_references(code, body->code.rva, body->code.size, &carrier->references)
                                   : x64_find_references(code, body->code.rva, &carrier->references);
  return is_read ? judge_references(carrier, body) : BODY_UNKNOWN;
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

static BodyFate judge(Carrier *carrier, CarriedBody *body) {
  const R2rImage *image = carrier->image;
  BodyFate fate = judge_method(carrier, body);
  if (fate != BODY_KEPT) return fate;
  CodeBody place = r2r_body(image, body->index);
  bool is_last = body->index + 1 == image->bodies.count;
  body->code = (PeRange){(uint32_t)place.address, place.size};
  body->functions = (Span){image->bodies.items[body->index].function,
                           is_last ? image->function_count : image->bodies.items[body->index + 1].function};
  fate = read_entry_point(carrier, body);
  if (fate == BODY_KEPT) fate = read_clauses(carrier, body);
  if (fate == BODY_KEPT) fate = read_code(carrier, body);
  return fate == BODY_KEPT ? read_unwind_data(carrier, body) : fate;
}

static void keep(Carrier *carrier, CarriedBody body) {
  body.fixups.end = carrier->fixups.count;
  body.references.end = carrier->references.count;
  for (uint32_t i = body.fixups.first; i < body.fixups.end; i++)
    carrier->cells[carrier->fixups.items[i]].is_kept = true;
  for (uint32_t i = body.references.first; i < body.references.end; i++) {
    uint32_t cell = cell_at(carrier, carrier->references.items[i].target);
    if (cell != NO_CELL) carrier->cells[cell].is_kept = true;
  }
  VECTOR_PUSH(carrier->bodies, body);
}

static int by_rank(const void *left, const void *right) {
  const CarriedBody *a = left, *b = right;
  return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->index, b->index);
}

void bodies_choose(Carrier *carrier, CarryReport *report) {
  for (uint32_t index = 0; index < carrier->image->bodies.count; index++) {
    CarriedBody body = {.index = index, .constant_alignment = CODE_ALIGNMENT};
    body.fixups.first = carrier->fixups.count;
    body.references.first = carrier->references.count;
    BodyFate fate = judge(carrier, &body);
    report->bodies[fate]++;
    if (fate == BODY_KEPT) {
      keep(carrier, body);
    } else {
      carrier->fixups.count = body.fixups.first;
      carrier->references.count = body.references.first;
    }
  }
  if (carrier->carry->ranks) VECTOR_SORT(carrier->bodies, by_rank);
}
