// How .NET 11 resumes an async variant that has suspended. A stub calls it again; that lies right behind it, and the
// two are carried as one. A cell in its list of fixups gives the stub's address, for the runtime to register. And for
// each `await` it has a resume point: the absolute addresses of the stub and of a place in its own code.
#include "carry/carrier.h"

#include "native/r2r_signature.h"

enum { ADDRESS_SIZE = 8, POINT_SIZE = 2 * ADDRESS_SIZE };

void resumption_list_stubs(Carrier *carrier) {
  const R2rImage *image = carrier->image;
  for (uint32_t i = 0; i < image->bodies.count; i++)
    if (r2r_is_resumption(image, i)) *map_at(&carrier->stubs, r2r_body(image, i).address) = true;
}

// As an RVA; 0 for what is none.
static uint32_t address_at(const Carrier *carrier, uint32_t rva) {
  const PeImage *pe = &carrier->image->pe;
  Bytes word = pe_bytes(pe, (PeRange){rva, ADDRESS_SIZE});
  uint64_t address = word.data ? load_u64(word.data) - pe->base : 0;
  return address <= UINT32_MAX ? (uint32_t)address : 0;
}

static bool starts_point(const Carrier *carrier, uint32_t rva) {
  uint32_t address = address_at(carrier, rva);
  return address && map_get(&carrier->stubs, address);
}

bool resumption_has_point(const Carrier *carrier, uint32_t rva) {
  return carrier->stubs.count && (starts_point(carrier, rva) || starts_point(carrier, rva - ADDRESS_SIZE));
}

bool resumption_take_cell(Carrier *carrier, CarriedBody *body, uint32_t cell, Cursor signature) {
  const ImportTable *table = cell_table(carrier, cell);
  bool is_lazy = load_u64(table->values.data + (size_t)(cell - table->first) * CELL_SIZE);
  if (is_lazy || body->stub_cell != NO_CELL || cursor_u32(&signature) != body->stub) return false;
  body->stub_cell = cell;
  Cell *state = &carrier->cells[cell];
  *state = (Cell){{(uint32_t)carrier->signatures.size, 1 + sizeof(uint32_t)}, .fate = BODY_UNKNOWN, .is_judged = true};
  buffer_u8(&carrier->signatures, FIXUP_RESUMPTION);
  buffer_u32(&carrier->signatures, 0);
  return true;
}

// The list has no recorded size, but each point in it starts with the same stub.
static bool find_points(Carrier *carrier, CarriedBody *body, uint32_t rva) {
  while (address_at(carrier, rva - POINT_SIZE) == body->stub) rva -= POINT_SIZE;
  body->resume_points.rva = rva;
  for (; address_at(carrier, rva) == body->stub; rva += POINT_SIZE)
    if (!range_has(body->code, address_at(carrier, rva + ADDRESS_SIZE))) return false;
  body->resume_points.size = rva - body->resume_points.rva;
  return carrier_spend(carrier, body->resume_points.size);
}

bool resumption_take_point(Carrier *carrier, CarriedBody *body, uint32_t rva) {
  if (!body->stub || (!body->resume_points.size && !find_points(carrier, body, rva))) return false;
  return range_has(body->resume_points, rva) && (rva - body->resume_points.rva) % POINT_SIZE == 0;
}

static uint32_t moved(const CarriedBody *body, uint32_t rva) { return rva - body->code.rva + body->new_code; }

void resumption_link_cells(Carrier *carrier) {
  FOR_EACH (body, carrier->bodies)
    if (body->stub)
      store_u32(carrier->signatures.data + carrier->cells[body->stub_cell].signature.offset + 1,
                moved(body, body->stub));
}

void resumption_write_points(Carrier *carrier, Destination data) {
  FOR_EACH (body, carrier->bodies) {
    body->new_resume_points = destination_rva(data);
    for (uint32_t at = 0; at < body->resume_points.size; at += ADDRESS_SIZE) {
      VECTOR_PUSH(carrier->relocations, destination_rva(data));
      buffer_u64(data.image, data.base + moved(body, address_at(carrier, body->resume_points.rva + at)));
    }
  }
}
