// Making a marker, giving it actions and roots, and running it.
#include "bindings/marker.h"

#include "bindings/core.h"

static const char *const actions[] = {
    [ACTION_LINK] = "link", [ACTION_COPY] = "copy", [ACTION_COPY_USED] = "copyused", NULL};

static MarkerHandle *check_marker(lua_State *L, int index) {
  MarkerHandle *handle = owner_check(L, index, MARKER_CLASS);
  if (handle->fold_pass->status == PASS_FAILED) luaL_error(L, "attempt to use a marker whose pass has failed");
  return handle;
}

MarkerHandle *marker_check_running(lua_State *L, int index) {
  MarkerHandle *handle = check_marker(L, index);
  if (handle->fold_pass->status == PASS_DONE) luaL_error(L, "the pass is over, and takes nothing more");
  return handle;
}

MarkerHandle *marker_check_done(lua_State *L, int index) {
  MarkerHandle *handle = check_marker(L, index);
  if (handle->fold_pass->status != PASS_DONE) luaL_error(L, "the pass is not done yet");
  return handle;
}

// The fold pass holds the marker's state, and is of no use without it.
static void release(Owner *owner) {
  MarkerHandle *handle = (MarkerHandle *)owner;
  if (handle->marker) marker_free(handle->marker);
  handle->fold_pass->owner.closed = true;
}

static uint32_t check_optimizations(lua_State *L, int disabled) {
  static const struct {
    const char *name;
    uint32_t bit;
  } all[] = {
      {"unreachable_bodies", OPTIMIZE_UNREACHABLE_BODIES}, {"unused_interfaces", OPTIMIZE_UNUSED_INTERFACES},
      {"unused_type_checks", OPTIMIZE_UNUSED_TYPE_CHECKS}, {"override_removal", OPTIMIZE_OVERRIDE_REMOVAL},
      {"before_field_init", OPTIMIZE_BEFORE_FIELD_INIT},   {"constants", OPTIMIZE_CONSTANTS},
  };
  uint32_t optimizations = OPTIMIZE_ALL;
  for (size_t i = 0; i < COUNT_OF(all) && !lua_isnoneornil(L, disabled); i++)
    if (get_boolean(L, disabled, all[i].name)) optimizations &= ~all[i].bit;
  return optimizations;
}

static int new_marker(lua_State *L) {
  lua_settop(L, 2);
  FoldPassHandle *fold_pass = fold_pass_check(L, 1);
  get_field(L, 2, "disabled");
  MarkOptions options = {
      .optimizations = check_optimizations(L, 3),
      .strip_security = get_boolean(L, 2, "strip_security"),
      .keep_parameter_names = get_boolean(L, 2, "keep_parameter_names"),
      .keep_dependency_attributes = get_boolean(L, 2, "keep_dependency_attributes"),
      .used_attributes_only = get_boolean(L, 2, "used_attributes_only"),
      .keep_operators = get_boolean(L, 2, "keep_operators"),
      .is_cautious = get_boolean(L, 2, "is_cautious"),
      .notes_unlikely = get_boolean(L, 2, "notes_unlikely"),
      .records_reasons = get_boolean(L, 2, "records_reasons"),
      .records_implications = get_boolean(L, 2, "records_implications"),
  };
  options.records_reasons |= options.records_implications;
  if (fold_pass->owner.children || fold_pass->started)
    return luaL_error(L, "the fold pass already has a marker, or has started");
  MarkerHandle *handle = owner_new(L, MARKER_CLASS, sizeof *handle, 1, release);
  handle->program = fold_pass->program;
  handle->fold_pass = fold_pass;
  handle->records_reasons = options.records_reasons;
  handle->records_implications = options.records_implications;
  handle->marker = marker_new(fold_pass->fold_pass, options);
  return 1;
}

static Module *check_shipping(lua_State *L, int index, const MarkerHandle *handle) {
  Module *module = item_check_in(L, index, TABLE_MODULE, handle->program).module;
  luaL_argcheck(L, module->ships, index, "the module does not ship");
  return module;
}

static int set_module(lua_State *L) {
  MarkerHandle *handle = marker_check_running(L, 1);
  Module *module = check_shipping(L, 2, handle);
  marker_set_module(handle->marker, module, luaL_checkoption(L, 3, NULL, actions), check_optimizations(L, 4));
  return 0;
}

static int keep_layouts(lua_State *L) {
  MarkerHandle *handle = marker_check_running(L, 1);
  marker_keep_layouts(handle->marker, check_shipping(L, 2, handle));
  return 0;
}

static int action(lua_State *L) {
  MarkerHandle *handle = check_marker(L, 1);
  const Module *module = item_check_in(L, 2, TABLE_MODULE, handle->program).module;
  return push_text(L, module->ships ? actions[marker_action(handle->marker, module)] : "skip");
}

static int root(lua_State *L) {
  static const char *const modes[] = {[ROOT_ENTRY_POINT] = "entrypoint",
                                      [ROOT_VISIBLE] = "visible",
                                      [ROOT_LIBRARY] = "library",
                                      [ROOT_ALL] = "all",
                                      NULL};
  MarkerHandle *handle = marker_check_running(L, 1);
  Module *module = check_shipping(L, 2, handle);
  RootMode mode = luaL_checkoption(L, 3, NULL, modes);
  return push_boolean(L, marker_root_module(handle->marker, module, mode, check_cause(L, 4)));
}

static Item check_condition(lua_State *L, int index, const MarkerHandle *handle) {
  if (lua_isnoneornil(L, index)) return (Item){0};
  Item when = item_check_in(L, index, TABLE_NONE, handle->program);
  bool suits = token_table(when.token) == TABLE_TYPEDEF || token_table(when.token) == TABLE_MODULE;
  luaL_argexpected(L, suits, index, "module or type");
  return when;
}

// marker:keep(item, members, when, cause)
static int keep(lua_State *L) {
  static const char *const names[] = {"nothing", "fields", "methods", "all", "nested", NULL};
  static const uint32_t members[] = {0, KEEP_FIELDS, KEEP_METHODS, KEEP_FIELDS | KEEP_METHODS,
                                     KEEP_FIELDS | KEEP_METHODS | KEEP_NESTED};
  MarkerHandle *handle = marker_check_running(L, 1);
  Item item = item_check_in(L, 2, TABLE_NONE, handle->program);
  uint32_t chosen = members[luaL_checkoption(L, 3, "nothing", names)];
  luaL_argcheck(L, !chosen || token_table(item.token) == TABLE_TYPEDEF, 3, "only a type has members");
  Item when = check_condition(L, 4, handle);
  marker_keep(handle->marker, item, chosen, when, check_cause(L, 5));
  return 0;
}

// marker:keep_members(type, members, {derived, recursive}, cause)
static int keep_members(lua_State *L) {
  MarkerHandle *handle = marker_check_running(L, 1);
  Item type = item_check_in(L, 2, TABLE_TYPEDEF, handle->program);
  uint32_t members = (uint32_t)luaL_checkinteger(L, 3);
  uint32_t options =
      (get_boolean(L, 4, "derived") ? DEMAND_DERIVED : 0) | (get_boolean(L, 4, "recursive") ? DEMAND_RECURSIVE : 0);
  marker_keep_members(handle->marker, type, members, options, check_cause(L, 5));
  return 0;
}

// marker:reach_members(members, name, cause)
static int reach_members(lua_State *L) {
  MarkerHandle *handle = marker_check_running(L, 1);
  uint32_t members = (uint32_t)luaL_checkinteger(L, 2);
  marker_reach_members(handle->marker, members, lua_isnoneornil(L, 3) ? NULL : check_text(L, 3), check_cause(L, 4));
  return 0;
}

static int reach_kept_types(lua_State *L) {
  marker_reach_kept_types(marker_check_running(L, 1)->marker);
  return 0;
}

static int keep_module_whole(lua_State *L) {
  MarkerHandle *handle = marker_check_running(L, 1);
  Module *module = check_shipping(L, 2, handle);
  marker_keep_module_whole(handle->marker, module, check_cause(L, 3));
  return 0;
}

static int trust(lua_State *L) {
  MarkerHandle *handle = marker_check_running(L, 1);
  reflection_trust(marker_reflection(handle->marker), check_shipping(L, 2, handle));
  return 0;
}

// marker:set_role(namespace, name, role)
static int set_role(lua_State *L) {
  static const char *const roles[] = {
      [ROLE_ESSENTIAL] = "essential",
      [ROLE_SECURITY] = "security",
      [ROLE_DEPENDENCY] = "dependency",
      [ROLE_STATE_MACHINE] = "state_machine",
      [ROLE_TYPE_MAP] = "type_map",
      [ROLE_SERIALIZATION_CALLBACK] = "serialization_callback",
      [ROLE_DISPLAY_STRING] = "display_string",
      [ROLE_TYPE_PROXY] = "type_proxy",
      [ROLE_NAMES_METHOD] = "names_method",
      [ROLE_NAMES_DATA_MEMBER] = "names_data_member",
      [ROLE_NAMES_TYPE] = "names_type",
      [ROLE_MADE_BY_RUNTIME] = "made_by_runtime",
      [ROLE_EVENT_SOURCE] = "event_source",
      [ROLE_EVENT_NAMES] = "event_names",
      NULL,
  };
  MarkerHandle *handle = marker_check_running(L, 1);
  TypeName name = {check_text(L, 2), check_text(L, 3)};
  marker_set_role(handle->marker, name, luaL_checkoption(L, 4, NULL, roles));
  return 0;
}

// marker:keep_forwarder(module, token, when, cause)
static int keep_forwarder(lua_State *L) {
  MarkerHandle *handle = marker_check_running(L, 1);
  Module *module = item_check_in(L, 2, TABLE_MODULE, handle->program).module;
  lua_Integer token = luaL_checkinteger(L, 3);
  luaL_argcheck(L, token >> 24 == TABLE_EXPORTEDTYPE && module_has(module, (Token)token), 3, "not a forwarder's token");
  Item when = check_condition(L, 4, handle);
  marker_keep(handle->marker, (Item){module, (Token)token}, 0, when, check_cause(L, 5));
  return 0;
}

static int mark(lua_State *L) {
  MarkerHandle *handle = check_marker(L, 1);
  if (handle->fold_pass->status == PASS_DONE) return push_text(L, NULL);
  return fold_pass_push_status(L, handle->fold_pass, mark_program(handle->marker, program_error(handle->program)));
}

void bind_marker(lua_State *L) {
  static const luaL_Reg of_fold_pass[] = {{"marker", new_marker}, {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"set_module", set_module},
      {"keep_layouts", keep_layouts},
      {"action", action},
      {"root", root},
      {"keep", keep},
      {"keep_forwarder", keep_forwarder},
      {"mark", mark},
      {"keep_members", keep_members},
      {"set_role", set_role},
      {"reach_members", reach_members},
      {"reach_kept_types", reach_kept_types},
      {"keep_module_whole", keep_module_whole},
      {"trust", trust},
      {NULL, NULL},
  };
  class_extend(L, FOLD_PASS_CLASS, NULL, of_fold_pass);
  owner_define(L, MARKER_CLASS);
  class_extend(L, MARKER_CLASS, NULL, methods);
}
