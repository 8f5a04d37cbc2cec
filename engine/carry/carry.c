// The steps of a carry, in their order.
#include "carry/carrier.h"

Carry *carry_new(Plan *plan) {
  Carry *carry = NEW(Carry, 1);
  carry->plan = plan;
  obstacles_find(carry);
  buffer_text(&carry->obstacle);
  return carry;
}

void carry_free(Carry *carry) {
  if (!carry) return;
  for (uint32_t i = 0; carry->ranks && i < carry->plan->file_count; i++) VECTOR_FREE(carry->ranks[i]);
  free(carry->ranks);
  VECTOR_FREE(carry->non_versionable);
  buffer_free(&carry->obstacle);
  free(carry);
}

bool carry_moves_fields(const ModulePlan *plan) {
  bool removes = plan->removed[TABLE_FIELD] || plan->removed[TABLE_TYPEDEF];
  return (removes && !plan->keeps_layouts) || plan->added[TABLE_FIELD].count || plan->added[TABLE_TYPEDEF].count;
}

const char *carry_plan_obstacle(const Carry *carry, const ModulePlan *plan) {
  const char *obstacle = carry_obstacle(plan->module);
  if (obstacle) return obstacle;
  if (carry->obstacle.size) return (const char *)carry->obstacle.data;
  return carry_moves_fields(plan) ? "its fields have moved" : NULL;
}

static const char *read_image(Carrier *carrier) {
  Error ignored = {0};
  carrier->image = r2r_open(carrier->module, &ignored);
  error_clear(&ignored);
  if (!carrier->image) return "its tables are malformed";
  const char *obstacle = source_read(carrier);
  return obstacle ? obstacle : changes_read(carrier);
}

Carrier *carrier_open(const Carry *carry, const ModulePlan *plan, Renumbering renumbering, CarryReport *report) {
  Carrier *carrier = NEW(Carrier, 1);
  *carrier = (Carrier){.carry = carry, .plan = plan, .module = plan->module, .renumbering = renumbering};
  *report = (CarryReport){.obstacle = read_image(carrier)};
  if (!report->obstacle) bodies_choose(carrier, report);
  if (carrier->bodies.count && cells_number(carrier)) return carrier;
  if (carrier->bodies.count) *report = (CarryReport){.obstacle = "its strings would pass the limit of 16 MiB"};
  carrier_close(carrier);
  return NULL;
}

NativeDirectories carrier_write_code(Carrier *carrier, Destination text) {
  carrier->text = text;
  PeRange functions = code_write(carrier);
  resumption_link_cells(carrier);
  return (NativeDirectories){tables_write(carrier, cells_write_tables(carrier), functions), functions};
}

void carrier_write_cells(Carrier *carrier, Destination data) {
  cells_write(carrier, data);
  resumption_write_points(carrier, data);
  code_link(carrier);
}

void carrier_write_relocations(Carrier *carrier, Buffer *out) {
  const uint32_t *at = carrier->relocations.items;
  for (uint32_t i = 0; i < carrier->relocations.count;) {
    size_t start = out->size;
    uint32_t page = at[i] / PE_PAGE_SIZE;
    buffer_u64(out, (uint64_t)page * PE_PAGE_SIZE);
    for (; i < carrier->relocations.count && at[i] / PE_PAGE_SIZE == page; i++)
      buffer_u16(out, PE_RELOCATION_64 * PE_PAGE_SIZE + at[i] % PE_PAGE_SIZE);
    buffer_align(out, 4);
    store_u32(out->data + start + sizeof(uint32_t), (uint32_t)(out->size - start));
  }
}

void carrier_close(Carrier *carrier) {
  if (!carrier) return;
  r2r_close(carrier->image);
  arena_free(&carrier->arena);
  VECTOR_FREE(carrier->thunk_references);
  map_free(&carrier->stubs);
  VECTOR_FREE(carrier->structures);
  VECTOR_FREE(carrier->bodies);
  VECTOR_FREE(carrier->fixups);
  VECTOR_FREE(carrier->relocations);
  buffer_free(&carrier->signatures);
  free(carrier);
}
