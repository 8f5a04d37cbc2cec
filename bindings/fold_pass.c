#include "bindings/fold_pass.h"

#include "analysis/declared_type.h"
#include "analysis/effects.h"
#include "bindings/core.h"
#include "bindings/signature.h"
#include "bindings/value.h"
#include "metadata/names.h"
#include "metadata/resolve.h"
#include "metadata/tasks.h"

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
  Bytes type = signature_result(signature_of(member.module, member.token));
  Bytes result = token_table(member.token) == TABLE_METHOD ? task_result_type(member.module, type) : (Bytes){0};
  return value_check(L, index, handle->program, resolve_element(member.module, result.data ? result : type));
}

Cause check_cause(lua_State *L, int index) {
  lua_Integer cause = luaL_checkinteger(L, index);
  luaL_argcheck(L, cause > 0 && cause <= INT32_MAX, index, "a cause is a positive number");
  return (Cause)cause;
}

// fold_pass:substitute(member, how, value, cause) gives true, or nil and the reason.
static int substitute(lua_State *L) {
  static const char *const for_methods[] = {[SUBSTITUTE_VALUE] = "value",
                                            [SUBSTITUTE_DEFAULT] = "default",
                                            [SUBSTITUTE_THROW] = "throw",
                                            [SUBSTITUTE_ASK] = "ask",
                                            [SUBSTITUTE_TAG] = "tag",
                                            [SUBSTITUTE_REMOVE] = "remove",
                                            NULL};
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

// fold_pass:declare(method, {on_first, formatting, gives_first, traps, checks})
static int declare(lua_State *L) {
  FoldPassHandle *handle = fold_pass_check(L, 1);
  Item method = item_check_in(L, 2, TABLE_METHOD, handle->program);
  fold_declare(handle->fold_pass, method,
               (get_boolean(L, 3, "on_first") ? DECLARED_ON_FIRST : 0) |
                   (get_boolean(L, 3, "formatting") ? DECLARED_FORMATTING : 0) |
                   (get_boolean(L, 3, "gives_first") ? DECLARED_GIVES_FIRST : 0) |
                   (get_boolean(L, 3, "traps") ? DECLARED_MISHAP : 0) |
                   (get_boolean(L, 3, "checks") ? DECLARED_CHECK : 0));
  return 0;
}

static int report_edit(lua_State *L) {
  FoldPassHandle *handle = fold_pass_check(L, 1);
  Item method = item_check_in(L, 2, TABLE_METHOD, handle->program);
  luaL_argcheck(L, module_edited_body(method.module, method.token).body, 2, "no edit has been applied to the method");
  fold_report_edit(handle->fold_pass, method, check_cause(L, 3));
  return 0;
}

static void push_arguments(lua_State *L, ProgramHandle *program, const Question *question) {
  Module *module = question->caller.module;
  lua_createtable(L, (int)question->argument_count, 0);
  for (uint32_t i = 0; i < question->argument_count; i++) {
    if (!question->arguments[i].kind) continue;
    Buffer *type = program_text(program);
    declared_type_of_call(module, question->reference, i + 1, type);
    value_push(L, program, &question->arguments[i], resolve_element(module, buffer_view(type)));
    lua_rawseti(L, -2, i + 1);
  }
}

// Those of the method's type, and then its own.
static void push_type_arguments(lua_State *L, ItemHandle caller, Token reference) {
  Module *module = caller.item.module;
  const Token owners[] = {member_parent(module, reference), reference};
  lua_newtable(L);
  for (size_t owner = 0; owner < COUNT_OF(owners); owner++) {
    Instantiation given = instantiation_of(module, owners[owner], NULL);
    for (uint32_t i = 0; i < given.count && instantiation_argument(&given, i).bytes.data; i++) {
      signature_push(L, caller, instantiation_argument(&given, i).bytes);
      list_append(L);
    }
  }
}

static void push_question(lua_State *L, ProgramHandle *program, const Question *question) {
  ItemHandle caller = {.program = program, .item = question->caller};
  lua_createtable(L, 0, 9);
  item_push(L, program, question->method);
  set_field(L, "method");
  item_push(L, program, question->caller);
  set_field(L, "caller");
  set_integer(L, "offset", question->offset);
  set_integer(L, "cause", question->cause);
  set_boolean(L, "is_removal", question->is_removal);
  set_integer(L, "count", question->argument_count);
  push_arguments(L, program, question);
  set_field(L, "arguments");
  push_type_arguments(L, caller, question->reference);
  set_field(L, "type_arguments");
  if (question->is_removal) return;
  signature_push(L, caller, question->type);
  set_field(L, "type");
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

static Question *check_question(lua_State *L, FoldPassHandle *handle) {
  lua_Integer number = luaL_checkinteger(L, 2);
  Requests requests =
      handle->started && handle->status == PASS_WAITING ? fold_requests(handle->fold_pass) : (Requests){0};
  if (number >= 1 && number <= requests.question_count) return requests.questions[number - 1];
  luaL_argerror(L, 2, "no such question is waiting");
  abort();
}

static int answer(lua_State *L) {
  FoldPassHandle *handle = fold_pass_check(L, 1);
  Question *question = check_question(L, handle);
  luaL_argcheck(L, !question->is_removal, 2, "the question is whether a call goes");
  Constant value = value_check(L, 3, handle->program, resolve_element(question->caller.module, question->type));
  return push_boolean(L, fold_answer(handle->fold_pass, question, value));
}

static uint32_t get_offset(lua_State *L, const char *key) {
  get_field(L, 3, key);
  uint32_t offset = (uint32_t)lua_tointeger(L, -1);
  lua_pop(L, 1);
  return offset;
}

// fold_pass:remove_call(number, [{start, finish, has_hidden_part, loses_effects}])
static int remove_call(lua_State *L) {
  Statement statement = {0};
  if (!lua_isnoneornil(L, 3))
    statement = (Statement){get_offset(L, "start"), get_offset(L, "finish"), get_boolean(L, 3, "has_hidden_part"),
                            get_boolean(L, 3, "loses_effects")};
  Question *question = check_question(L, fold_pass_check(L, 1));
  luaL_argcheck(L, question->is_removal, 2, "the question is what a call gives");
  question->goes = true;
  if (statement.start <= question->offset && question->offset < statement.end) question->statement = statement;
  return 0;
}

static int decline(lua_State *L) {
  FoldPassHandle *handle = fold_pass_check(L, 1);
  fold_decline(handle->fold_pass, check_question(L, handle), lua_isnoneornil(L, 3) ? NULL : check_text(L, 3));
  return 0;
}

static FoldPassHandle *check_done(lua_State *L) {
  FoldPassHandle *handle = fold_pass_check(L, 1);
  if (handle->status != PASS_DONE) luaL_error(L, "the pass is not done yet");
  return handle;
}

static int empty_orphans(lua_State *L) {
  FoldPassHandle *handle = check_done(L);
  fold_empty_orphans(handle->fold_pass, item_check_in(L, 2, TABLE_METHOD, handle->program));
  return 0;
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

static void push_effect(lua_State *L, ProgramHandle *program, const FoldNote *note) {
  Buffer *text = program_text(program);
  buffer_format(text, "%s", opcode_text(note->effect.opcode));
  if (opcode_has_token(note->effect.opcode)) {
    buffer_u8(text, ' ');
    names_token(text, note->method, (Token)note->effect.operand);
  }
  program_push_text(L, program);
}

static int push_notes(lua_State *L, ProgramHandle *program, const FoldNote *all, uint32_t count) {
  static const char *const kinds[] = {
      [NOTE_CALL_LEFT] = "call_left", [NOTE_EFFECT_KEPT] = "effect_kept", [NOTE_METHOD_KEPT] = "method_kept"};
  lua_createtable(L, (int)count, 0);
  for (uint32_t i = 0; i < count; i++) {
    lua_createtable(L, 0, 5);
    set_text(L, "kind", kinds[all[i].kind]);
    item_push(L, program, all[i].method);
    set_field(L, "method");
    if (all[i].kind == NOTE_EFFECT_KEPT)
      push_effect(L, program, &all[i]);
    else
      push_text(L, all[i].reason);
    set_field(L, "reason");
    set_integer(L, "offset", all[i].offset);
    set_integer(L, "cause", all[i].cause);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static int notes(lua_State *L) {
  FoldPassHandle *handle = check_done(L);
  uint32_t count;
  const FoldNote *all = fold_notes(handle->fold_pass, &count);
  return push_notes(L, handle->program, all, count);
}

static int ruled_calls(lua_State *L) {
  FoldPassHandle *handle = fold_pass_check(L, 1);
  uint32_t count;
  const FoldNote *all =
      fold_ruled_calls(handle->fold_pass, item_check_in(L, 2, TABLE_MODULE, handle->program).module, &count);
  return push_notes(L, handle->program, all, count);
}

void bind_fold_pass(lua_State *L) {
  static const luaL_Reg of_plan[] = {{"fold_pass", new_fold_pass}, {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"substitute", substitute},
      {"fold", fold},
      {"answer", answer},
      {"changes", changes},
      {"notes", notes},
      {"report_edit", report_edit},
      {"declare", declare},
      {"empty_orphans", empty_orphans},
      {"remove_call", remove_call},
      {"decline", decline},
      {"ruled_calls", ruled_calls},
      {NULL, NULL},
  };
  class_extend(L, PLAN_CLASS, NULL, of_plan);
  owner_define(L, FOLD_PASS_CLASS);
  class_extend(L, FOLD_PASS_CLASS, NULL, methods);
}
