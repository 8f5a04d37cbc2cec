#include "bindings/fold_pass.h"

#include "bindings/core.h"
#include "bindings/value.h"
#include "metadata/resolve.h"

FoldPassHandle *fold_pass_check(lua_State *L, int index) {
  FoldPassHandle *handle = owner_check(L, index, FOLD_PASS_CLASS);
  if (handle->status == PASS_FAILED) luaL_error(L, "attempt to use a fold pass that has failed");
  return handle;
}

static void release(Owner *owner) {
  FoldPassHandle *handle = (FoldPassHandle *)owner;
  if (handle->fold_pass) fold_pass_free(handle->fold_pass);
}

static int new_fold_pass(lua_State *L) {
  PlanHandle *plan = plan_check(L, 1);
  FoldOptions options = {.infer = get_boolean(L, 2, "infer"),
                         .inline_constants = get_boolean(L, 2, "inline_constants")};
  if (plan->owner.children) return luaL_error(L, "the plan already has a fold pass");
  FoldPassHandle *handle = owner_new(L, FOLD_PASS_CLASS, sizeof *handle, 1, release);
  handle->program = plan->program;
  handle->plan = plan->plan;
  handle->plan->is_final = false;
  plan_forget_carry(plan);
  handle->status = PASS_WAITING;
  handle->fold_pass = fold_pass_new(plan->plan, options);
  return 1;
}

static Constant check_result(lua_State *L, int index, FoldPassHandle *handle, Item member) {
  Element element = resolve_element(member.module, signature_result(signature_of(member.module, member.token)));
  return value_check(L, index, handle->program, element);
}

Cause check_cause(lua_State *L, int index) {
  lua_Integer cause = luaL_checkinteger(L, index);
  luaL_argcheck(L, cause > 0 && cause <= INT32_MAX, index, "a cause is a positive number");
  return (Cause)cause;
}

// fold_pass:substitute(member, how, value, cause) gives true, or nil and the reason.
static int substitute(lua_State *L) {
  static const char *const for_methods[] = {
      [SUBSTITUTE_VALUE] = "value", [SUBSTITUTE_DEFAULT] = "default", [SUBSTITUTE_THROW] = "throw",
      [SUBSTITUTE_ASK] = "ask",     [SUBSTITUTE_TAG] = "tag",         NULL};
  static const char *const for_fields[] = {
      [FIELD_ASSUMED] = "assumed", [FIELD_INITIALIZED] = "initialized", [FIELD_HELD] = "held", NULL};
  FoldPassHandle *handle = fold_pass_check(L, 1);
  bool is_field = token_table(item_check(L, 2, TABLE_NONE)->item.token) == TABLE_FIELD;
  Item member = item_check_in(L, 2, is_field ? TABLE_FIELD : TABLE_METHOD, handle->program);
  int how = luaL_checkoption(L, 3, NULL, is_field ? for_fields : for_methods);
  Cause cause = check_cause(L, 5);
  if (handle->status == PASS_DONE) return luaL_error(L, "the pass is over, and takes no more substitutions");
  Constant value = check_result(L, 4, handle, member);
  Error *error = program_error(handle->program);
  bool taken = is_field ? fold_substitute_field(handle->fold_pass, member, how, value, cause, error)
                        : fold_substitute_method(handle->fold_pass, member, how, value, cause, error);
  return taken ? push_boolean(L, true) : push_text(L, NULL) + push_text(L, error->cause);
}

static int report_edit(lua_State *L) {
  FoldPassHandle *handle = fold_pass_check(L, 1);
  Item method = item_check_in(L, 2, TABLE_METHOD, handle->program);
  luaL_argcheck(L, module_edited_body(method.module, method.token).body, 2, "no edit has been applied to the method");
  fold_report_edit(handle->fold_pass, method, check_cause(L, 3));
  return 0;
}

static void push_question(lua_State *L, ProgramHandle *program, const Question *question) {
  Module *module = question->method.module;
  lua_createtable(L, 0, 4);
  item_push(L, program, question->method);
  set_field(L, "method");
  set_integer(L, "cause", question->cause);
  set_integer(L, "count", question->argument_count);
  Cursor signature = cursor_over(signature_of(module, question->method.token));
  signature_method_header(&signature);
  signature_type(&signature);
  lua_createtable(L, (int)question->argument_count, 0);
  for (uint32_t i = 0; i < question->argument_count; i++) {
    value_push(L, program, &question->arguments[i], resolve_element(module, signature_type(&signature)));
    lua_rawseti(L, -2, i + 1);
  }
  set_field(L, "arguments");
}

int fold_pass_push_status(lua_State *L, FoldPassHandle *handle, PassStatus status) {
  handle->status = status;
  handle->started = true;
  if (status == PASS_FAILED) return program_raise(L, handle->program);
  handle->plan->is_final = status == PASS_DONE;
  if (status == PASS_DONE) return push_text(L, NULL);
  Requests requests = fold_requests(handle->fold_pass);
  lua_createtable(L, 0, 2);
  lua_createtable(L, (int)requests.module_count, 0);
  for (uint32_t i = 0; i < requests.module_count; i++) {
    module_push(L, handle->program, requests.modules[i]);
    list_append(L);
  }
  set_field(L, "modules");
  lua_createtable(L, (int)requests.question_count, 0);
  for (uint32_t i = 0; i < requests.question_count; i++) {
    push_question(L, handle->program, requests.questions[i]);
    list_append(L);
  }
  set_field(L, "questions");
  return 1;
}

static int fold(lua_State *L) {
  FoldPassHandle *handle = fold_pass_check(L, 1);
  if (handle->owner.children) return luaL_error(L, "the fold pass is its marker's to run");
  if (handle->status == PASS_DONE) return push_text(L, NULL);
  return fold_pass_push_status(L, handle, fold_program(handle->fold_pass, program_error(handle->program)));
}

static int answer(lua_State *L) {
  FoldPassHandle *handle = fold_pass_check(L, 1);
  lua_Integer number = luaL_checkinteger(L, 2);
  Requests requests =
      handle->started && handle->status == PASS_WAITING ? fold_requests(handle->fold_pass) : (Requests){0};
  if (number < 1 || number > requests.question_count) return luaL_argerror(L, 2, "no such question is waiting");
  Question *question = requests.questions[number - 1];
  return push_boolean(L, fold_answer(handle->fold_pass, question, check_result(L, 3, handle, question->method)));
}

static FoldPassHandle *check_done(lua_State *L) {
  FoldPassHandle *handle = fold_pass_check(L, 1);
  if (handle->status != PASS_DONE) luaL_error(L, "the pass is not done yet");
  return handle;
}

static int changes(lua_State *L) {
  FoldPassHandle *handle = check_done(L);
  uint32_t count;
  const FoldChange *all = fold_changes(handle->fold_pass, &count);
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    lua_createtable(L, 0, 8);
    item_push(L, handle->program, all[i].method);
    set_field(L, "method");
    set_boolean(L, "replaced", all[i].replaced);
    set_integer(L, "cause", all[i].cause);
    set_integer(L, "branches", all[i].branches);
    set_integer(L, "blocks", all[i].blocks);
    set_integer(L, "calls", all[i].calls);
    set_integer(L, "old_size", all[i].old_size);
    set_integer(L, "new_size", all[i].new_size);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static int notes(lua_State *L) {
  FoldPassHandle *handle = check_done(L);
  uint32_t count;
  const FoldNote *all = fold_notes(handle->fold_pass, &count);
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    lua_createtable(L, 0, 5);
    set_text(L, "kind", all[i].kind == NOTE_CALL_LEFT ? "call_left" : "method_kept");
    item_push(L, handle->program, all[i].method);
    set_field(L, "method");
    set_text(L, "reason", all[i].reason);
    set_integer(L, "offset", all[i].offset);
    set_integer(L, "cause", all[i].cause);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

void bind_fold_pass(lua_State *L) {
  static const luaL_Reg of_plan[] = {{"fold_pass", new_fold_pass}, {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"substitute", substitute},   {"fold", fold}, {"answer", answer}, {"changes", changes}, {"notes", notes},
      {"report_edit", report_edit}, {NULL, NULL},
  };
  class_extend(L, PLAN_CLASS, NULL, of_plan);
  owner_define(L, FOLD_PASS_CLASS);
  class_extend(L, FOLD_PASS_CLASS, NULL, methods);
}
