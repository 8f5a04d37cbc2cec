// Copies the bodies that stay, with their thunks, constants and unwind data, and points them at the new addresses.
#include "carry/carrier.h"

// It keeps its address modulo the alignment, as aligned loads need. Gives the new one.
static uint32_t copy_aligned(const Carrier *carrier, PeRange range, uint32_t alignment) {
  Destination text = carrier->text;
  buffer_zeros(text.image, (range.rva - destination_rva(text)) % alignment);
  uint32_t rva = destination_rva(text);
  buffer_append(text.image, pe_bytes(&carrier->image->pe, range));
  return rva;
}

static uint32_t moved_thunk(const Carrier *carrier, uint32_t rva) {
  return rva - carrier->thunks.rva + carrier->new_thunks;
}

// Functions with equal unwind data share it. `copied` has the new address for each old one.
static uint32_t copy_unwind_data(const Carrier *carrier, uint32_t function, Map *copied) {
  uint64_t *rva = map_at(copied, (uint64_t)r2r_unwind_rva(carrier->image, function) + 1);
  if (*rva) return (uint32_t)*rva;
  uint32_t thunk_at;
  Bytes data = source_unwind(carrier, function, &thunk_at);
  buffer_align(carrier->text.image, 4);
  *rva = destination_rva(carrier->text);
  buffer_append(carrier->text.image, data);
  store_u32(destination_at(carrier->text, (uint32_t)*rva + thunk_at),
            moved_thunk(carrier, load_u32(data.data + thunk_at)));
  return (uint32_t)*rva;
}

static PeRange write_functions(Carrier *carrier) {
  const R2rImage *image = carrier->image;
  Buffer rows = {0};
  Map copied = {0};
  map_reserve(&copied, carrier->bodies.count);
  FOR_EACH (body, carrier->bodies) {
    body->new_function = (uint32_t)(rows.size / image->function_size);
    for (uint32_t function = body->functions.first; function < body->functions.end; function++) {
      PeRange old = r2r_function(image, function);
      uint32_t start = old.rva - body->code.rva + body->new_code;
      buffer_u32(&rows, start);
      if (!carrier->is_arm64) buffer_u32(&rows, start + old.size);
      buffer_u32(&rows, copy_unwind_data(carrier, function, &copied));
    }
  }
  buffer_align(carrier->text.image, 4);
  PeRange functions = {destination_rva(carrier->text), (uint32_t)rows.size};
  buffer_append(carrier->text.image, buffer_view(&rows));
  buffer_u32(carrier->text.image, UINT32_MAX); // the runtime's search may read one row past the end
  buffer_free(&rows);
  map_free(&copied);
  return functions;
}

// The order is crossgen2's, where it bounds what has no recorded size, so that the image can be carried again.
PeRange code_write(Carrier *carrier) {
  FOR_EACH (body, carrier->bodies)
    if (body->constants.size) body->new_constants = copy_aligned(carrier, body->constants, body->constant_alignment);
  FOR_EACH (body, carrier->bodies) body->new_code = copy_aligned(carrier, body->code, CODE_ALIGNMENT);
  carrier->new_thunks = copy_aligned(carrier, carrier->thunks, CODE_ALIGNMENT);
  FOR_EACH (reference, carrier->thunk_references)
    if (carrier->has_absolute_thunks) VECTOR_PUSH(carrier->relocations, carrier->new_thunks + reference->offset);
  return write_functions(carrier);
}

static uint32_t new_target(const Carrier *carrier, const CarriedBody *body, const Reference *reference) {
  uint32_t target = reference->target;
  if (reference->is_cell) return cell_new_rva(carrier, target);
  if (range_has(body->code, target)) return target - body->code.rva + body->new_code;
  if (range_has(body->resume_points, target)) return target - body->resume_points.rva + body->new_resume_points;
  const MovedData *field = constants_field_at(carrier, target);
  return field ? target - field->old_rva + field->new_rva : target - body->constants.rva + body->new_constants;
}

static void link_reference(const Carrier *carrier, const CarriedBody *body, const Reference *reference) {
  uint32_t rva = body->new_code + reference->offset, target = new_target(carrier, body, reference);
  uint8_t *at = destination_at(carrier->text, rva);
  if (carrier->is_arm64)
    arm64_set_target(at, rva, target);
  else
    store_u32(at, target - (rva + reference->to_end));
}

void code_link(Carrier *carrier) {
  FOR_EACH (body, carrier->bodies)
    for (uint32_t i = 0; i < body->reference_count; i++) link_reference(carrier, body, &body->references[i]);
  const CarriedBody thunks = {.code = carrier->thunks, .new_code = carrier->new_thunks};
  FOR_EACH (reference, carrier->thunk_references) {
    if (carrier->has_absolute_thunks)
      store_u64(destination_at(carrier->text, carrier->new_thunks + reference->offset),
                carrier->text.base + new_target(carrier, &thunks, reference));
    else
      link_reference(carrier, &thunks, reference);
  }
}
