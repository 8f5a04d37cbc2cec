// The calls that the script decides one by one, and its answers.
#include "fold/pass.h"

#include "analysis/declared_type.h"
#include "metadata/resolve.h"
#include "metadata/tasks.h"

static int compare_constants(const Constant *a, const Constant *b) {
  if (a->kind != b->kind || constant_equal(a, b)) return COMPARE(a->kind, b->kind);
  if (a->kind != CONSTANT_STRING) return COMPARE(a->integer, b->integer);
  return a->text.size != b->text.size ? COMPARE(a->text.size, b->text.size)
                                      : memcmp(a->text.data, b->text.data, a->text.size);
}

int questions_compare(const Question *left, const Question *right) {
  if (!item_equal(left->caller, right->caller)) return COMPARE(item_key(left->caller), item_key(right->caller));
  int order = left->offset != right->offset ? COMPARE(left->offset, right->offset)
                                            : COMPARE(left->is_removal, right->is_removal);
  for (uint32_t i = 0; !order && i < left->argument_count; i++)
    order = compare_constants(&left->arguments[i], &right->arguments[i]);
  return order;
}

static Question *stored_question(const FoldPass *pass, uint64_t key) {
  uint64_t index = map_get(&pass->question_indexes, key);
  return index ? pass->questions.items[index - 1] : NULL;
}

uint64_t questions_key(const FoldPass *pass, const Question *question) {
  uint64_t key = hash_mix(item_key(question->caller)) + 2 * (uint64_t)question->offset;
  for (const Constant *argument = question->arguments; argument < question->arguments + question->argument_count;
       argument++) {
    bool is_number = argument->kind && argument->kind < CONSTANT_NULL;
    key = argument->kind == CONSTANT_STRING
              ? hash_bytes(argument->text, key)
              : hash_mix(key + argument->kind) + (is_number ? (uint64_t)argument->integer : 0);
  }
  for (key |= 1; stored_question(pass, key) && questions_compare(stored_question(pass, key), question);) key += 2;
  return key;
}

static Question question_at(const CallSite *site, Cause cause) {
  uint32_t skipped =
      site->count && !(module_cell(site->callee.module, METHOD_FLAGS, site->callee.token) & MEMBER_STATIC);
  return (Question){.method = site->callee,
                    .caller = site->caller,
                    .offset = site->call->offset,
                    .reference = (Token)site->call->operand,
                    .cause = cause,
                    .argument_count = site->count - skipped,
                    .arguments = site->operands + skipped,
                    .obstacle = "the rule gave no value for these arguments"};
}

// Null until the script has answered.
static const Question *put(Inference *inference, Question question) {
  const Question *asked = stored_question(inference->pass, questions_key(inference->pass, &question));
  inference->is_blocked |= !asked;
  if (asked || !inference->records) return asked;
  Arena *arena = &inference->findings->arena;
  Bytes arguments = {(const uint8_t *)question.arguments, question.argument_count * sizeof(Constant)};
  question.arguments = memcpy(ARENA_UNSET(arena, Constant, question.argument_count), arguments.data, arguments.size);
  question.type = arena_copy(arena, question.type);
  VECTOR_PUSH(inference->findings->questions, memcpy(ARENA_UNSET(arena, Question, 1), &question, sizeof question));
  return NULL;
}

static bool gives_task(const CallSite *site) {
  return task_is(site->callee.module, signature_result(signature_of(site->callee.module, site->callee.token)));
}

static Fact fact_of(Inference *inference, const CallSite *site, const Question *asked, Cause cause) {
  Fact fact = {.value.cause = cause, .is_ruled = true};
  if (!asked) return fact;
  if (!asked->goes && !asked->answer.kind) {
    fact.obstacle = asked->obstacle;
    return fact;
  }
  inference->rests_on_rule = true;
  fact.value = asked->answer;
  fact.value.cause = cause;
  fact.is_pure = fact.must_change = fact.discards = true;
  fact.is_removal = asked->goes;
  fact.statement = asked->statement.end ? &asked->statement : NULL;
  fact.gives_task = gives_task(site);
  return fact;
}

Fact questions_ask_removal(Inference *inference, const CallSite *site) {
  Question question = question_at(site, (Cause)map_get(&inference->pass->removals, item_key(site->callee)));
  question.is_removal = true;
  return fact_of(inference, site, put(inference, question), question.cause);
}

Fact questions_ask_value(Inference *inference, const CallSite *site, Cause cause) {
  Module *module = site->caller.module;
  Question question = question_at(site, cause);
  Buffer type = {0};
  declared_type_of_call(module, question.reference, 0, &type);
  question.type = gives_task(site) ? task_result_type(module, buffer_view(&type)) : buffer_view(&type);
  Element element = resolve_element(module, question.type);
  question.obstacle = constant_default(element).kind ? question.obstacle : "no constant has the type of its result";
  Fact fact = fact_of(inference, site, constant_default(element).kind ? put(inference, question) : &question, cause);
  fact.element = (uint8_t)element;
  buffer_free(&type);
  return fact;
}

bool fold_answer(FoldPass *pass, Question *question, Constant answer) {
  question->answer = constant_stored_as(answer, resolve_element(question->caller.module, question->type));
  if (question->answer.kind == CONSTANT_STRING) question->answer.text = arena_copy(&pass->arena, answer.text);
  return question->answer.kind || !answer.kind;
}

void fold_decline(FoldPass *pass, Question *question, const char *reason) {
  question->obstacle = reason ? (const char *)arena_copy(&pass->arena, bytes_of_text(reason)).data : NULL;
}

// 0 for a method whose calls need no change.
static Cause cause_for_calls(const FoldPass *pass, Item method) {
  if (!method.module || token_table(method.token) != TABLE_METHOD) return 0;
  const KnownMethod *known = fold_known_method(pass, method);
  if (known && (known->kind == KNOWN_ASK || !pass->modules[method.module->index].is_rewritten)) return known->cause;
  return (Cause)map_get(&pass->removals, item_key(method));
}

static bool names_ruled_method(const FoldPass *pass, Module *module) {
  FOR_EACH_ROW (reference, module_rows(module, TABLE_MEMBERREF))
    if (cause_for_calls(pass, resolve_member(module, reference))) return true;
  return pass->modules[module->index].has_rules;
}

static void find_ruled_calls(FoldPass *pass, Item method) {
  Module *module = method.module;
  ArenaMark mark = arena_mark(&pass->arena);
  IlBody body;
  IlInstruction call;
  Error ignored = {0};
  bool is_read = il_body_read(module, method.token, &pass->arena, &body, &ignored);
  for (uint32_t at = 0; is_read && at < body.code.size && (at = il_decode(body.code, at, &call)) != 0;) {
    if ((call.opcode != OP_CALL && call.opcode != OP_CALLVIRT) ||
        !il_token_fits(module, call.opcode, (Token)call.operand))
      continue;
    Cause cause = cause_for_calls(pass, resolve_member(module, (Token)call.operand));
    if (cause) VECTOR_PUSH(pass->ruled_calls, (FoldNote){NOTE_CALL_LEFT, method, call.offset, .cause = cause});
  }
  error_clear(&ignored);
  arena_release(&pass->arena, mark);
}

const FoldNote *fold_ruled_calls(FoldPass *pass, Module *module, uint32_t *count) {
  pass->ruled_calls.count = 0;
  FOR_EACH_ROW (method, names_ruled_method(pass, module) ? module_rows(module, TABLE_METHOD) : (Rows){0})
    if (il_has_body(module, method)) find_ruled_calls(pass, (Item){module, method});
  *count = pass->ruled_calls.count;
  return pass->ruled_calls.items;
}
