// The fold pass's state, and the steps that marking drives one wave of methods at a time. Private to this folder.
//
// Results are found in rounds. In each, workers analyse methods against what earlier rounds settled, and the calling
// thread then records what they learned. Knowledge only grows, so the end does not depend on order or on threads.
#pragma once

#include "analysis/effects.h"
#include "analysis/propagation.h"
#include "base/prefetch.h"
#include "fold/fold.h"
#include "il/encode.h"

// After the first, these follow the order of MethodSubstitution.
typedef enum { KNOWN_INFERRED, KNOWN_VALUE, KNOWN_DEFAULT, KNOWN_THROW, KNOWN_ASK, KNOWN_TAG } KnownKind;

// What calls of a method give.
typedef struct {
  KnownKind kind;
  Constant value;
  Cause cause;
  bool is_pure;       // its body is, whatever its type's constructor does
  bool rests_on_rule; // it was inferred from something that a rule gave another meaning
  bool gives_task;    // a completed one, of `value`
} KnownMethod;

static inline bool fold_replaces_body(const KnownMethod *known) {
  return known->kind >= KNOWN_VALUE && known->kind <= KNOWN_THROW;
}

typedef struct {
  Token field;
  FieldSubstitution kind;
  Constant value;
  IlOp store[2]; // what a static constructor runs to give it the value
} KnownField;

enum {
  METHOD_WANTED = 0x01,
  METHOD_QUEUED = 0x02,
  METHOD_CHANGES = 0x04,
  METHOD_LARGE = 0x08,
  METHOD_SENSITIVE = 0x10, // constant arguments may make it constant
  METHOD_SETTLED = 0x20,   // it waits on no other, so what is known of it now is all there will be
  METHOD_REMOVED = 0x40,   // its calls may be
};

typedef struct {
  uint32_t known;        // index + 1 in the fold pass's `known`
  uint32_t first_waiter; // index + 1 in the fold pass's `waiters`
  uint8_t flags;
  _Atomic(uint8_t) traits; // infer.c's, worked out by whichever worker first calls the method
} MethodState;

typedef struct {
  ModulePlan *plan;
  bool is_requested, is_ready;
  bool is_rewritten; // its bodies may change
  bool lends_constants, has_initializer, has_rules;
  MethodState *methods; // by row
  VECTOR(KnownField) fields;
  Map field_indexes; // by token: index + 1
} ModuleFold;

// A method to analyse again when another's result becomes known.
typedef struct {
  uint64_t method;
  uint32_t next;
  bool passes_constants;
} Waiter;

typedef struct {
  uint64_t method, callee; // the callee's key may have PASSES_CONSTANTS set
} Dependency;

#define PASSES_CONSTANTS (UINT64_C(1) << 63)

// What one worker gathered.
typedef struct {
  VECTOR(Dependency) dependencies;
  VECTOR(Module *) modules;
  VECTOR(Question *) questions;
  VECTOR(FoldChange) changes;
  VECTOR(FoldNote) notes;
  Arena arena;
  Error error;
  uint64_t error_method;
  char apart[CACHE_LINE]; // keeps workers off each other's cache lines
} Findings;

typedef VECTOR(uint64_t) MethodQueue;

// Lets a sweep turn `isinst` of a class that is never instantiated into null.
typedef bool NeverInstantiated(void *context, Module *module, Token type);

struct FoldPass {
  Plan *plan;
  FoldOptions options;
  ModuleFold *modules; // by file
  VECTOR(KnownMethod) known;
  VECTOR(Waiter) waiters;
  MethodQueue queue, large, blocked;
  VECTOR(Module *) requested_modules;
  VECTOR(Question *) requested_questions;
  VECTOR(Question *) questions;
  Map question_indexes; // by questions_key: index + 1
  Map removals;         // by method: the cause
  VECTOR(FoldNote) ruled_calls;
  Map emptied_types;
  Effects effects;
  Findings *findings; // by worker
  Arena arena;
  // The calling thread runs this beside each round, until `should_pause` or it has done all, which it reports with
  // true. With null it runs to its end, as it does before settling waits. It may read what is known and require
  // modules, and no more. How far it gets varies, so its requests alone do not make that settling wait.
  bool (*alongside)(void *context, const atomic_bool *should_pause);
  NeverInstantiated *never_instantiated;
  void *hook_context; // for both
  bool is_waiting, rewrote_all;
};

// A module's state, made on first use by the calling thread.
ModuleFold *fold_module(FoldPass *pass, Module *module);
const KnownMethod *fold_known_method(const FoldPass *pass, Item method);
const KnownField *fold_known_field(const FoldPass *pass, Item field);

// False while the script has still to give the module's rules; it is then among the requests.
bool fold_require(FoldPass *pass, Module *module);
void fold_want(FoldPass *pass, Item method);
// Analyses until all that the wanted methods depend on is settled.
PassStatus fold_settle(FoldPass *pass, Error *error);
// Gives a settled method its folded body, if that differs. Workers may call it, each for different methods.
void fold_rewrite(FoldPass *pass, Item method, Worker *worker);
// Whether a settled method's body is its own, and was understood.
bool fold_can_rewrite(FoldPass *pass, Item method, Worker *worker);
// The error of the first method, in the program's order, that a worker could not read.
bool fold_collect_errors(FoldPass *pass, Error *error);
void fold_note_error(FoldPass *pass, Item method, Worker *worker, Error *error);

// substitute.c: gives a ready module's substituted methods and fields their new bodies.
bool substitutions_apply(FoldPass *pass, ModuleFold *state, Error *error);
// The stores that a static constructor starts with.
uint32_t substitutions_prologue(const ModuleFold *state, Token method, Arena *arena, IlOp **ops);

// infer.c
typedef struct {
  Oracle oracle;
  FoldPass *pass;
  Findings *findings;
  Arena *arena;
  Item root;
  bool records;       // notes dependencies and requests
  bool is_blocked;    // it needs something from the script
  bool saw_rule;      // screening met a call or a field that a rule speaks of
  bool rests_on_rule; // it was told of such a member, or of a result that rests on one
  bool is_estimate;   // a sensitive callee is taken at its word, not run
  uint32_t depth, budget;
} Inference;

Inference inference_start(FoldPass *pass, Item method, Worker *worker, bool records);
// Whether a method's body may stand for its calls.
bool infer_is_candidate(const FoldPass *pass, Item method);
// What screening a small candidate finds if all its arguments are constant; NOT_SCREENED for any other method.
#define NOT_SCREENED UINT32_MAX
uint32_t infer_screen_with_constants(Inference *inference, const IlBody *body);

// questions.c. One call, with the operands that it has in this run.
typedef struct {
  Item caller, callee;
  const IlInstruction *call;
  const Constant *operands;
  uint32_t count;
} CallSite;

// Each gives a fact that must change the call, or else one that may say why it stays.
Fact questions_ask_removal(Inference *inference, const CallSite *site);
Fact questions_ask_value(Inference *inference, const CallSite *site, Cause cause);
// The map's key for a question: the one that holds it, or else a free one.
uint64_t questions_key(const FoldPass *pass, const Question *question);
int questions_compare(const Question *left, const Question *right);
