// Rows, heap entries and bodies are sized as they are in the input, and scaled down if the written file is smaller.
// Native code with its tables, and symbols, are spread over the bodies by their sizes. The rest goes with the assembly.
#include "size/weights.h"

#include "il/body.h"
#include "il/decode.h"
#include "metadata/resolve.h"
#include "native/r2r.h"
#include "size/ledger.h"

// What an assembly with nothing in it takes, and a method's header and exception regions (ECMA-335 II.25.4).
enum { EMPTY_FILE_SIZE = 2048, TINY_CODE_LIMIT = 64, FAT_HEADER_SIZE = 14, REGION_SIZE = 14, LOCALS_ROW_SIZE = 4 };
// The unwind data, GC info and import cells that the smallest compiled method has.
enum { NATIVE_BODY_OVERHEAD = 32 };
// A method's symbols take at most about this much more than its IL. Whatever else a PDB holds stays with the assembly.
enum { SYMBOLS_OVERHEAD = 24 };

typedef enum { SHARED_STRING = 1, SHARED_BLOB, SHARED_LITERAL, SHARED_LOCALS, SHARED_KINDS } SharedKind;

typedef struct {
  uint32_t node, bytes;
} Charge;

typedef VECTOR(float) NodeBytes;

typedef struct {
  ImplicationGraph *graph;
  NodeBytes plain, likely;
  const ModulePlan *plan;
  Map shared;             // nodes, by place and SharedKind
  VECTOR(Charge) charges; // not yet scaled
  Arena scratch;
} Scales;

static void charge(Scales *scales, uint32_t node, size_t bytes) {
  if (node != NODE_ROOT) VECTOR_PUSH(scales->charges, (Charge){node, (uint32_t)bytes});
}

// It stays while any of its users does.
static void share(Scales *scales, uint32_t user, SharedKind kind, uint64_t place, size_t bytes) {
  uint64_t *node = map_at(&scales->shared, place * SHARED_KINDS + kind);
  if (!*node) charge(scales, (uint32_t)(*node = implication_add_node(scales->graph)), bytes);
  VECTOR_PUSH(scales->graph->arcs, (Arc){user, (uint32_t)*node});
}

static void add_weight(NodeBytes *weights, uint32_t node, double bytes) {
  while (weights->count <= node) VECTOR_PUSH(*weights, 0);
  weights->items[node] += (float)bytes;
}

static uint64_t charged_bytes(const Scales *scales) {
  uint64_t sum = 0;
  FOR_EACH (each, scales->charges) sum += each->bytes;
  return sum;
}

// Gives what it spread, which is nothing when there are no charges.
static uint64_t spread(Scales *scales, uint64_t bytes, NodeBytes *weights) {
  uint64_t charged = charged_bytes(scales);
  FOR_EACH (each, scales->charges)
    if (charged) add_weight(weights, each->node, (double)each->bytes * (double)bytes / (double)charged);
  scales->charges.count = 0;
  return charged ? bytes : 0;
}

static uint64_t spread_up_to(Scales *scales, uint64_t room) {
  uint64_t charged = charged_bytes(scales);
  return spread(scales, room < charged ? room : charged, &scales->plain);
}

// Rows that marking does not know, such as parameters, stay with the row that they describe.
static uint32_t node_of_row(const Scales *scales, Token row) {
  Module *module = scales->plan->module;
  switch (token_table(row)) {
  case TABLE_PARAM: return node_of_row(scales, module_owner(module, row));
  case TABLE_SEMANTICS: return node_of_row(scales, module_token(module, SEMANTICS_METHOD, row));
  case TABLE_ATTRIBUTE:
  case TABLE_INTERFACEIMPL:
  case TABLE_METHODIMPL: return implication_node_of_row(scales->graph, (Item){module, row});
  default: break;
  }
  Column key = token_table(row) < TABLE_DOCUMENT ? schema_key(token_table(row)) : COLUMN_COUNT;
  return key == COLUMN_COUNT ? implication_node_of_row(scales->graph, (Item){module, row})
                             : node_of_row(scales, module_token(module, key, row));
}

static void charge_row(Scales *scales, Token row, ColumnRange columns) {
  const ModulePlan *plan = scales->plan;
  uint32_t node = plan_is_removed(plan, row) ? NODE_ROOT : node_of_row(scales, row);
  if (node == NODE_ROOT) return;
  charge(scales, node, plan->module->columns[columns.first].stride);
  if (token_table(row) == TABLE_FIELDRVA)
    charge(scales, node, field_data_size(plan->module, module_token(plan->module, FIELDRVA_FIELD, row)));
  for (Column column = columns.first; column < columns.end; column++) {
    CellKind kind = column_schemas[column].kind;
    bool is_blob = kind == CELL_BLOB || kind == CELL_SIGNATURE || kind == CELL_TYPE;
    uint32_t offset = is_blob || kind == CELL_STRING ? plan_cell(plan, column, row) : 0;
    if (offset && is_blob) share(scales, node, SHARED_BLOB, offset, plan_blob(plan, offset).size + 1);
    if (offset && !is_blob) share(scales, node, SHARED_STRING, offset, strlen(plan_string(plan, offset)) + 1);
  }
}

static void charge_body(Scales *scales, uint32_t node, const IlBody *body) {
  bool is_tiny = body->code.size < TINY_CODE_LIMIT && !body->locals.data && !body->region_count;
  charge(scales, node, body->code.size + (is_tiny ? 1 : FAT_HEADER_SIZE) + (size_t)body->region_count * REGION_SIZE);
  if (body->locals.data)
    share(scales, node, SHARED_LOCALS, hash_bytes(body->locals, 0) >> 8, body->locals.size + LOCALS_ROW_SIZE);
  Opcode opcode;
  for (uint32_t offset = 0; offset < body->code.size && (offset = il_skip(body->code, offset, &opcode)) != 0;)
    if (opcode == OP_LDSTR) {
      Token literal = load_u32(body->code.data + offset - sizeof literal);
      share(scales, node, SHARED_LITERAL, literal, plan_user_string(scales->plan, literal).size + 2);
    }
}

static void charge_symbols(Scales *scales, uint32_t node, const IlBody *body) {
  charge(scales, node, body->code.size + SYMBOLS_OVERHEAD);
}

static void charge_bodies(Scales *scales, void (*charge_one)(Scales *scales, uint32_t node, const IlBody *body)) {
  Module *module = scales->plan->module;
  FOR_EACH_ROW (method, module_rows(module, TABLE_METHOD)) {
    uint32_t node = implication_node_of_body(scales->graph, (Item){module, method});
    ArenaMark mark = arena_mark(&scales->scratch);
    IlBody body;
    Error ignored = {0}; // marking has read each of these bodies
    if (node != NODE_ROOT && il_planned_body(scales->plan, method, &scales->scratch, &body, &ignored))
      charge_one(scales, node, &body);
    error_clear(&ignored);
    arena_release(&scales->scratch, mark);
  }
}

static void charge_managed(Scales *scales) {
  Module *module = scales->plan->module;
  for (Table table = 0; table < TABLE_COUNT; table++) {
    ColumnRange columns = module->row_counts[table] ? schema_columns(table) : (ColumnRange){0};
    FOR_EACH_ROW (row, module_rows(module, table)) charge_row(scales, row, columns);
  }
  charge_bodies(scales, charge_body);
  map_free(&scales->shared);
}

static void charge_native(Scales *scales) {
  Module *module = scales->plan->module;
  Error ignored = {0}; // its code was carried, so it opens
  R2rImage *image = r2r_open(module, &ignored);
  error_clear(&ignored);
  for (uint32_t i = 0; image && i < image->bodies.count; i++) {
    Token method = r2r_own_method(image, i);
    if (method && !(plan_tags(scales->plan, method) & ROW_IS_UNLIKELY))
      charge(scales, implication_node_of_body(scales->graph, (Item){module, method}),
             r2r_body(image, i).size + NATIVE_BODY_OVERHEAD);
  }
  r2r_close(image);
}

// What ships with the assembly, however little of its code does.
static uint64_t fixed_size(const ModulePlan *plan) {
  const Module *module = plan->module;
  uint64_t bytes = (uint64_t)EMPTY_FILE_SIZE + module->image.directories[PE_RESOURCES].size;
  FOR_EACH_ROW (row, module_rows(module, TABLE_RESOURCE))
    if (!plan_is_removed(plan, row)) bytes += module_resource(module, row).size;
  return bytes;
}

static void weigh_assembly(Scales *scales, const WrittenAssembly *assembly) {
  uint64_t left = assembly->bytes, fixed = fixed_size(scales->plan);
  if (assembly->native_bytes && assembly->native_bytes < left) {
    charge_native(scales);
    bool depends_on_likelihood = scales->graph->unlikely_start < scales->graph->unlikely_end;
    left -= spread(scales, assembly->native_bytes, depends_on_likelihood ? &scales->likely : &scales->plain);
  }
  charge_managed(scales);
  left -= spread_up_to(scales, left > fixed ? left - fixed : 0);
  if (assembly->is_rewritten) charge_bodies(scales, charge_symbols);
  left -= spread_up_to(scales, left > fixed ? left - fixed : 0);
  add_weight(&scales->plain,
             implication_node_of_row(scales->graph, (Item){assembly->module, token_make(TABLE_MODULE, 1)}),
             (double)left);
}

static void weigh_files(Scales *scales, const RetainedInput *input) {
  FOR_EACH (file, input->files)
    share(scales, implication_node_of_row(scales->graph, file->row), SHARED_BLOB, file->file, file->bytes);
  spread_up_to(scales, UINT64_MAX);
  map_free(&scales->shared);
}

Weights weights_of_output(ImplicationGraph *graph, Plan *plan, const RetainedInput *input) {
  Scales scales = {.graph = graph};
  FOR_EACH (assembly, input->assemblies) {
    scales.plan = plan_of(plan, assembly->module);
    weigh_assembly(&scales, assembly);
  }
  weigh_files(&scales, input);
  add_weight(&scales.plain, graph->nodes.count, 0);
  if (scales.likely.count) add_weight(&scales.likely, graph->nodes.count, 0);
  VECTOR_FREE(scales.charges);
  arena_free(&scales.scratch);
  return (Weights){scales.plain.items, scales.likely.items};
}
