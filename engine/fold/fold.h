// Folding: substitutions go in, constants spread to a fixed point, and methods lose their dead blocks in the plan.
// A fold pass owns its tables and reports; the plan must outlive it. Only the thread that made it may call it.
#pragma once

#include "analysis/propagation.h"

typedef struct FoldPass FoldPass;

typedef struct {
  bool infer;            // take constants from method bodies, not only from rules
  bool inline_constants; // replace every call whose result is known, so that sweeping can drop the callee
} FoldOptions;

FoldPass *fold_pass_new(Plan *plan, FoldOptions options);
void fold_pass_free(FoldPass *pass);

// ---- Substitutions. The first one given for a member stands, and later ones are ignored. A module takes them until
// a pass resumes after asking for its rules. The engine copies values. On failure the error's cause says why the
// member can't take the rule, and nothing has changed.

typedef enum {
  SUBSTITUTE_VALUE,   // returns `value`, or a completed task of it
  SUBSTITUTE_DEFAULT, // returns zero, null, `default`, a completed task or nothing; a constructor calls its base's
  SUBSTITUTE_THROW,   // throws NotSupportedException
  SUBSTITUTE_ASK,     // keeps its body; each call site becomes a question
  SUBSTITUTE_TAG,     // keeps its body; questions get `value`, a number, in place of the struct that it returns
  SUBSTITUTE_REMOVE,  // each call site becomes the question whether it goes; it may have one of the others too
} MethodSubstitution;

typedef enum {
  FIELD_ASSUMED,     // branches assume the value; the field keeps its own
  FIELD_INITIALIZED, // and the static constructor gives it the value
  FIELD_HELD,        // and so does every other store
} FieldSubstitution;

// In a module that is not rewritten, the body stays and only callers fold.
bool fold_substitute_method(FoldPass *pass, Item method, MethodSubstitution kind, Constant value, Cause cause,
                            Error *error);
bool fold_substitute_field(FoldPass *pass, Item field, FieldSubstitution kind, Constant value, Cause cause,
                           Error *error);

// Says what calls of a method do, with effects.h's flags, for when only a removed call needs their result.
void fold_declare(FoldPass *pass, Item method, uint32_t flags);

// ---- Running. A pass runs until it is done or needs the script. Call it again after serving the requests.

typedef enum { PASS_FAILED, PASS_WAITING, PASS_DONE } PassStatus;

// What a function rule says of a call with these arguments (`this` not among them; some may be unknown).
typedef struct {
  Item method, caller;
  uint32_t offset;
  Token reference; // the call's operand
  Cause cause;
  bool is_removal;
  Bytes type; // of the answer, in the caller's terms; for a task, of its result
  uint32_t argument_count;
  const Constant *arguments;

  Constant answer;
  bool goes;
  Statement statement;  // it has no end if it is unknown
  const char *obstacle; // why the call stays; null if the rule is not meant for it
} Question;

// Both lists are sorted, and last until the pass is called again. Each module and question is listed once only.
typedef struct {
  uint32_t module_count, question_count;
  Module *const *modules; // shipping modules just reached: give their substitutions now
  Question *const *questions;
} Requests;

// Folds every method of every shipping module.
PassStatus fold_program(FoldPass *pass, Error *error);
Requests fold_requests(FoldPass *pass);
// False when the value does not suit the method's return type.
bool fold_answer(FoldPass *pass, Question *question, Constant answer);
// `reason` may be null. The engine copies it.
void fold_decline(FoldPass *pass, Question *question, const char *reason);

// Once the pass is done: empties the generated methods that a method's type no longer leads to.
void fold_empty_orphans(FoldPass *pass, Item changed);

// ---- Reports, sorted by method.

// One for each method and each cause that changed it. The sizes are in the method's first entry, and zero after it.
typedef struct {
  Item method;
  Cause cause;
  bool replaced; // the whole body, by a substitution
  uint32_t branches, blocks, calls;
  uint32_t old_size, new_size;
} FoldChange;

typedef enum {
  NOTE_CALL_LEFT,   // a call that a rule was meant for, and that stays; `cause` is the rule
  NOTE_EFFECT_KEPT, // a call that went, and left `effect` behind
  NOTE_METHOD_KEPT, // a method that was not folded; `reason` says why
} FoldNoteKind;

typedef struct {
  FoldNoteKind kind;
  Item method;
  uint32_t offset;
  Cause cause;
  const char *reason;
  IlInstruction effect;
} FoldNote;

// A note for each call in a module that follows its rule only if the call itself changes. They last until the next use.
const FoldNote *fold_ruled_calls(FoldPass *pass, Module *module, uint32_t *count);

// Has the reports name a cause for a method whose body was edited before the pass.
void fold_report_edit(FoldPass *pass, Item method, Cause cause);
const FoldChange *fold_changes(FoldPass *pass, uint32_t *count);
const FoldNote *fold_notes(FoldPass *pass, uint32_t *count);
