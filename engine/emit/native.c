// Tells carry/ where the managed parts of the new file are.
#include "emit/emitter.h"

#include "native/perfmap.h"

static Token find_row(void *context, Token token) { return layout_find(&((Emitter *)context)->layout, token); }

static uint32_t add_string(void *context, Bytes text) {
  Emitter *emitter = context;
  return blob_heap_add_user_string(&emitter->streams.user_strings, text, &emitter->scratch);
}

// A reference that has a row by now is used by kept code, so what it names is kept too.
bool native_choose(Emitter *emitter, bool has_lines, CarryReport *report) {
  Renumbering renumbering = {emitter, find_row, add_string, .has_lines = has_lines};
  renumbering.assembly_reference_count = emitter->layout.old_rows[TABLE_ASSEMBLYREF].count;
  renumbering.fields = data_moves(emitter, &renumbering.field_count);
  emitter->carrier = carrier_open(emitter->carry, emitter->plan, renumbering, report);
  return emitter->carrier;
}

void native_sign_perf_map(Emitter *emitter, size_t mvid) {
  uint8_t *file = emitter->image.data;
  if (emitter->perf_map_signature)
    perfmap_sign((Bytes){file + mvid, GUID_SIZE}, r2r_target(&emitter->module->image),
                 file + emitter->perf_map_signature);
}
