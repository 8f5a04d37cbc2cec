// The read-only data that code names: that of fields, which moves with the IL, and on x64 each body's own constants and
// jump tables. Those lie apart from the code, a block for each body, in the bodies' order and with no recorded size.
#include "carry/carrier.h"

const MovedData *constants_field_at(const Carrier *carrier, uint32_t rva) {
  const MovedData *first = carrier->renumbering.fields, *field = first;
  if (!carrier->renumbering.field_count || rva < first->old_rva) return NULL;
  for (uint32_t count = carrier->renumbering.field_count; count > 1; count -= count / 2)
    if (field[count / 2].old_rva <= rva) field += count / 2;
  // Fields with equal contents share an address, and any of them that stays will do.
  const MovedData *found = NULL;
  for (uint32_t i = (uint32_t)(field - first) + 1; i-- && first[i].old_rva == field->old_rva;)
    if ((rva == field->old_rva || rva - field->old_rva < first[i].size) && (!found || first[i].new_rva))
      found = &first[i];
  return found;
}

// All code lies between the first function and the thunks, or the last function.
static bool is_code(const Carrier *carrier, uint32_t rva) {
  const R2rImage *image = carrier->image;
  PeRange first = r2r_function(image, 0), last = r2r_function(image, image->function_count - 1);
  return range_has((PeRange){first.rva, last.rva + last.size - first.rva}, rva) || range_has(carrier->thunks, rva);
}

bool constants_have(const Carrier *carrier, uint32_t rva) {
  const PeImage *pe = &carrier->image->pe;
  if (cell_at(carrier, rva & ~(uint32_t)(CELL_SIZE - 1)) != NO_CELL || is_code(carrier, rva)) return false;
  PeSection section = pe_section_at(pe, rva);
  return section.data.data && !(section.flags & PE_SECTION_WRITABLE) && !constants_field_at(carrier, rva);
}

// 0 for a body that has none.
static uint32_t lowest_constant(const Carrier *carrier, uint32_t index, References *scratch) {
  CodeBody body = r2r_body(carrier->image, index);
  MachineCode code = source_code(carrier, (PeRange){(uint32_t)body.address, body.size});
  uint32_t lowest = 0;
  scratch->count = 0;
  x64_find_references(&code, 1, scratch);
  if (!code.is_read) return 0;
  FOR_EACH (reference, *scratch)
    if ((!lowest || reference->target < lowest) && constants_have(carrier, reference->target))
      lowest = reference->target;
  return lowest;
}

// An instruction that reads a constant tells how far it goes. One that takes an address, as of a jump table, does not.
bool constants_bound(const Carrier *carrier, CarriedBody *body, uint32_t lowest, const Reference *highest) {
  uint32_t room = source_room(carrier, lowest), last = highest->target - lowest;
  body->constants = (PeRange){lowest, highest->width && last + highest->width < room ? last + highest->width : room};
  body->open_constant = highest->width ? 0 : highest->target;
  return last < room;
}

// The constants of the next body that has any, or 0. Only the bodies that went must be decoded for that.
static uint32_t next_block(const Carrier *carrier, const CarriedBody *body, References *scratch) {
  const CarriedBody *kept = body + 1, *end = carrier->bodies.items + carrier->bodies.count;
  uint32_t next = 0;
  for (uint32_t index = body->index + 1; !next && index < carrier->image->bodies.count; index++)
    next = kept < end && kept->index == index ? kept++->constants.rva : lowest_constant(carrier, index, scratch);
  return next;
}

bool constants_measure(Carrier *carrier) {
  References scratch = {0};
  FOR_EACH (body, carrier->bodies) {
    uint32_t end = body->open_constant ? next_block(carrier, body, &scratch) : 0;
    if (end > body->open_constant && range_has(body->constants, end)) body->constants.size = end - body->constants.rva;
    carrier_spend(carrier, body->constants.size);
  }
  VECTOR_FREE(scratch);
  return carrier->allowance;
}
