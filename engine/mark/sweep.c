// Writes the marks into the plan: what is not kept is removed, and what can never run is cut down.
#include "mark/marker.h"

#include "base/bitset.h"
#include "fold/stub.h"

enum { METHODS_PER_GRAIN = 8 };

typedef struct {
  Marker *marker;
  Error *errors; // by file
} Sweep;

static bool is_gone(void *context, Module *module, Token token) {
  Item type = token_table(token) == TABLE_TYPESPEC ? (Item){0} : resolve_type(module, token);
  return type.module && !(marked_bits(context, type) & KEPT);
}

static void rewrite_checks(void *context, uint32_t index, Worker *worker) {
  Marker *marker = context;
  fold_rewrite(marker->fold_pass, row_mark_item(marker, marker->type_checks.items[index]), worker);
}

// Folding again, from the method's own body, keeps one map of offsets. It can only take references away.
static void drop_type_checks(Marker *marker) {
  RowMark *checks = marker->type_checks.items;
  uint32_t count = 0;
  for (uint32_t i = 0; i < marker->type_checks.count; i += 2)
    if (!(marked_bits(marker, row_mark_item(marker, checks[i + 1])) & KEPT) &&
        (!count || checks[count - 1] != checks[i]))
      checks[count++] = checks[i];
  marker->fold_pass->never_instantiated = is_gone;
  pool_run(marker->program->pool, count, METHODS_PER_GRAIN, rewrite_checks, marker);
  marker->fold_pass->never_instantiated = NULL;
}

// A row that holds only a name goes. Reflection makes up an unnamed parameter for it.
static void drop_parameter_names(const ModuleMarks *marks, ModulePlan *plan, Token method) {
  FOR_EACH_ROW (parameter, module_members(plan->module, METHOD_PARAMS, method)) {
    bool has_attribute = false;
    if (marks->bits[TABLE_PARAM][token_row(parameter)] & HAS_ATTRIBUTES)
      FOR_EACH_ROW (attribute, module_rows_of(plan->module, ATTRIBUTE_PARENT, parameter))
        has_attribute |= marks->bits[TABLE_ATTRIBUTE][token_row(attribute)] & KEPT;
    if (has_attribute || module_cell(plan->module, PARAM_FLAGS, parameter))
      plan_set_cell(plan, PARAM_NAME, parameter, 0);
    else
      plan_remove(plan, parameter);
  }
}

static bool sweep_methods(const Marker *marker, const ModuleMarks *marks, ModulePlan *plan, Arena *arena,
                          Error *error) {
  bool keeps_names = marker->options.keep_parameter_names || marks->is_library;
  FOR_EACH_ROW (method, module_rows(plan->module, TABLE_METHOD)) {
    uint32_t bits = marks->bits[TABLE_METHOD][token_row(method)];
    if (!(bits & KEPT)) continue;
    if (!keeps_names && !(bits & VISIBLE)) drop_parameter_names(marks, plan, method);
    if (!(bits & BODY) && il_has_body(plan->module, method) && !stub_throw(plan, method, arena))
      return error_at(error, plan->module->path, NO_OFFSET, "the module has no way to name NotSupportedException");
  }
  return true;
}

static void strip_security(ModulePlan *plan) {
  FOR_EACH_ROW (row, module_rows(plan->module, TABLE_SECURITY)) {
    Token parent = module_token(plan->module, SECURITY_PARENT, row);
    plan_remove(plan, row);
    if (token_table(parent) == TABLE_TYPEDEF)
      plan_set_cell(plan, TYPEDEF_FLAGS, parent, plan_cell(plan, TYPEDEF_FLAGS, parent) & ~(uint32_t)TYPE_HAS_SECURITY);
    if (token_table(parent) == TABLE_METHOD)
      plan_set_cell(plan, METHOD_FLAGS, parent, plan_cell(plan, METHOD_FLAGS, parent) & ~(uint32_t)METHOD_HAS_SECURITY);
  }
}

static void tag_for_native_code(const Marker *marker, const ModuleMarks *marks, ModulePlan *plan) {
  FOR_EACH_ROW (type, module_rows(plan->module, TABLE_TYPEDEF)) {
    if (!(row_bits(marks, type) & KEPT)) continue;
    Token constructor = types_default_constructor((Item){plan->module, type}).token;
    if (!(row_bits(marks, type) & IMPLEMENTS)) plan_tag(plan, type, ROW_IS_NO_ARGUMENT);
    if (constructor && !(row_bits(marks, constructor) & KEPT)) plan_tag(plan, type, ROW_LOST_CONSTRUCTOR);
  }
  FOR_EACH_ROW (method, module_rows(plan->module, TABLE_METHOD))
    if (marker->reaches.has_noted_likely && row_bits(marks, method) & KEPT &&
        !(marks->likely && bitset_has(marks->likely, token_row(method))))
      plan_tag(plan, method, ROW_IS_UNLIKELY);
}

static void sweep_module(void *context, uint32_t index, Worker *worker) {
  static const Table swept[] = {TABLE_TYPEDEF,       TABLE_FIELD,      TABLE_METHOD,    TABLE_PROPERTY,    TABLE_EVENT,
                                TABLE_INTERFACEIMPL, TABLE_METHODIMPL, TABLE_ATTRIBUTE, TABLE_EXPORTEDTYPE};
  const Sweep *sweep = context;
  Marker *marker = sweep->marker;
  Module *module = program_module_if_open(marker->program, index);
  if (!module || !module->ships || !marker_is_kept(marker, (Item){module, token_make(TABLE_MODULE, 1)})) return;
  const ModuleMarks *marks = &marker->modules[index];
  ModulePlan *plan = plan_of(marker->plan, module);
  plan->is_used = true;
  if (marks->action != ACTION_LINK) return;
  plan->changed = plan->drops_unused_assembly_refs = true;
  plan->keeps_layouts = marks->layouts != LAYOUTS_FREE;
  if (plan->keeps_layouts) {
    placeholders_make(marks, plan);
    tag_for_native_code(marker, marks, plan);
  }
  for (size_t i = 0; i < COUNT_OF(swept); i++)
    FOR_EACH_ROW (row, module_rows(module, swept[i]))
      if (!(marks->bits[swept[i]][token_row(row)] & KEPT) && row != token_make(TABLE_TYPEDEF, 1) &&
          !(plan_tags(plan, row) & ROW_IS_PLACEHOLDER))
        plan_remove(plan, row);
  if (marker->options.strip_security) strip_security(plan);
  if (sweep_methods(marker, marks, plan, &worker->scratch, &sweep->errors[index]))
    retarget_module(marker, marks, plan, &worker->scratch);
}

bool sweep_program(Marker *marker, Error *error) {
  drop_type_checks(marker);
  Sweep sweep = {marker, NEW(Error, marker->plan->file_count)};
  pool_run(marker->program->pool, marker->plan->file_count, 1, sweep_module, &sweep);
  for (uint32_t i = 0; i < marker->plan->file_count; i++) error_move(error, &sweep.errors[i]);
  free(sweep.errors);
  marker->plan->is_swept = true;
  return !error_failed(error);
}
