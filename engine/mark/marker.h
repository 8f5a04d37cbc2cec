// The marker's state, shared by the files that each mark for one kind of reason. Private to this folder.
//
// Every row has a few bits, which only ever get set. A newly set bit is queued, and then has its consequences. What
// depends on several bits is a conditional mark, which waits on the first of them that is still clear.
#pragma once

#include "fold/pass.h"
#include "mark/mark.h"
#include "metadata/resolve.h"
#include "metadata/type_name.h"

enum {
  KEPT = 0x1,
  VISIBLE = 0x2, // to reflection
  // Types
  INSTANTIATED = 0x4,
  VARIANT = 0x8,     // may be cast to, or dispatched on, without an instance: a generic argument, an array's element
  IMPLEMENTS = 0x10, // its interface rows follow their interfaces
  LAID_OUT = 0x20,
  ALL_FIELDS = 0x40,
  ALL_METHODS = 0x80,
  ALL_NESTED = 0x100,
  HIERARCHY = 0x200,
  // Methods
  BODY = 0x4,
  // These do not keep their row.
  TYPE_CHECKED = 0x400,
  EXTERNAL_MAP_GROUP = 0x800,
  PROXY_MAP_GROUP = 0x1000,
  CONSIDERED = 0x2000, // an attribute whose parent is kept
  HAS_ATTRIBUTES = 0x4000,
  HAS_GENERICS = 0x8000,
  IMPLIES_KEPT = TYPE_CHECKED - 1,
};

// Some bits of a row: the bits, above the item's key. As a condition, any one of them will do. Zero always holds.
typedef uint64_t RowMark;

enum { ROW_MARK_FILE_LIMIT = 0xFFFE };

static inline RowMark row_mark(Item item, uint32_t bits) {
  return item.module ? (uint64_t)bits << 48 | item_key(item) : 0;
}
#define ROW_MARK_KEY_BITS ((UINT64_C(1) << 48) - 1)

static inline uint32_t row_mark_bits(RowMark marked) { return (uint32_t)(marked >> 48); }
static inline uint64_t row_mark_key(RowMark marked) { return marked & ROW_MARK_KEY_BITS; }

// What a row's signature was last seen to hold. The first two stay true once they are, so any worker may note them.
enum { STACK_NO_CLASSES = 1, STACK_NO_INTERFACES = 2, STACK_SUSPECT = 4 };

// What a mark can follow from: a RowMark, a cause, or a number of one of these kinds, in a file that no program has.
typedef uint64_t MarkFact;
typedef enum { FACT_JOINT, FACT_REACHED_KIND, FACT_REACHED_NAME } FactKind;

enum { FACT_FILE = ROW_MARK_FILE_LIMIT + 1 };
// No mark sets these two bits, so in a fact they can stand for something else.
enum {
  IS_HELD = HAS_ATTRIBUTES,     // reflection can get hold of a type
  IS_DEMANDED = HAS_GENERICS,   // a rule asks for some of a type's members
  IS_WHOLE = HAS_ATTRIBUTES,    // a module is kept whole
  IS_UNSTUBBED = HAS_ATTRIBUTES // no rule has replaced a method's body
};

static inline MarkFact fact_of(FactKind kind, uint32_t number) {
  return (uint64_t)kind << 48 | (uint64_t)FACT_FILE << 32 | number;
}

typedef struct {
  MarkFact premise, conclusion;
} Implication;

typedef struct ConditionalMark ConditionalMark;
typedef void ConditionalAction(Marker *marker, const ConditionalMark *conditional);

struct ConditionalMark {
  RowMark needs[3]; // `reason` is worded for the first
  RowMark then;
  const char *reason;
  ConditionalAction *action; // in place of `then`, which is then the action's own
  uint32_t next;
  uint32_t joint; // the fact that its needs hold, and whatever made it wait for them
};

// Which offsets in a module some native code may hold. Each includes those before it.
typedef enum { LAYOUTS_FREE, LAYOUTS_OF_TYPES, LAYOUTS_OF_POOL } Layouts;

typedef struct {
  Module *module;
  Action action;
  Layouts layouts;
  bool carries_code;
  uint32_t optimizations;
  bool is_whole, is_library;
  bool was_linked; // before marker_keep_module_whole
  uint32_t row_total;
  atomic_bool has_bits;
  _Atomic(uint16_t) *bits[TABLE_COUNT]; // by row. Only the marker's thread sets any
  uint32_t *waiting[TABLE_COUNT];       // by row: the first conditional mark's index + 1
  _Atomic(uint8_t) *stack_notes;        // by row_place
  uint64_t *marked_signatures;          // bits by blob offset
  Map attribute_fates;                  // by type
  Map plain_attributes;                 // by constructor and blob: those whose arguments name nothing
  U32Vector renamed_attributes;         // those that name a type through a facade
  uint32_t *searched;                   // by method: how many watches its body has been searched for
  UseEvents uses;                       // found by the last search
  uint64_t *held;    // by row_place: a type that reflection can get hold of, or a row that has led to its types
  uint64_t *likely;  // by method: those that were kept before reflection reached into the runtime
  uint32_t *reached; // by type: the reaches that it last had its members kept for
} ModuleMarks;

// One of the interfaces that a type has, directly or through others.
typedef struct {
  Item type, interface;
  Token row; // the type's own InterfaceImpl row that leads to it
  const Instantiation *generics;
  uint32_t first, end; // all of the type's entries
} Implemented;

typedef struct {
  const Module *definer;
  const char *space, *name;
  const AttributeValue *arguments;
  uint32_t argument_count;
} AttributeRemoval;

typedef enum { EXAMINE_BODY, EXAMINE_DEFERRED, EXAMINE_MEMBER, EXAMINE_ATTRIBUTE, EXAMINE_HIERARCHY } TaskKind;

typedef struct {
  RowMark marked;
  const char *reason;
} Use;

// A body whose stack is yet to be examined. Its rows end at `end` in the worker's list.
typedef struct {
  Item method;
  uint32_t end;
} DeferredBody;

typedef struct {
  VECTOR(Use) uses;
  VECTOR(DeferredBody) deferred;
  U32Vector stack_rows;
  VECTOR(RowMark) views; // the classes that Unsafe.As gives
  RowMark open_view;     // a method in which it takes or gives a generic parameter
  ReflectionFindings findings;
  char apart[CACHE_LINE];
} WorkerOutput;

// A type's having instances is a step of its own, with this bit in its key.
#define AS_INSTANTIATED (UINT64_C(1) << 63)

// `from` is an item's key, or for a root its cause.
typedef struct {
  uint64_t from, to;
  const char *reason;
} Edge;

typedef VECTOR(RowMark) RowMarks;

// An end of some edges.
typedef struct {
  uint64_t key;
  const char *reason;
  uint32_t first_exit; // an edge's index + 1
  uint32_t before;
  Cause cause;
  uint32_t first_use, use_count;
  bool is_reached, is_step;
} Place;

// By an edge's index + 1: the place that it leads to, and the next edge from the same place.
typedef struct {
  uint32_t target, next;
} Exit;

typedef struct {
  Map numbers; // of the places, by key
  VECTOR(Place) places;
  Exit *exits;
  VECTOR(uint64_t) uses; // the keys of each place's referrers
  VECTOR(ForeignUse) foreign;
  bool has_uses;
} Chains;

// Where a worker left the marks that one task found.
typedef struct {
  uint32_t worker, first, end;
} TaskResult;

// Its tasks are numbered first, then its overrides.
typedef struct {
  RowMarks tasks, overrides;
  TaskResult *results;
  char apart[CACHE_LINE];
  uint32_t results_left;
} Wave;

typedef struct {
  TypeName name;
  Role role;
  uint32_t next; // index + 1 of another whose name has the same hash
} NamedRole;

typedef struct {
  Map numbers;             // by item: its place in the order of watching, from 1
  VECTOR(TypeEvent) types; // those still to happen
  bool has_generic_types;
} Watches;

typedef struct {
  uint32_t members, options;
  Cause cause;
  Item type;
  uint64_t from; // as an Edge's; the type's own key when it inherits the demand
  MarkFact premise;
} Demand;

enum { DEMAND_OPTION_SETS = (DEMAND_DERIVED | DEMAND_RECURSIVE) + 1 };

typedef struct {
  uint32_t members[DEMAND_OPTION_SETS];
  Cause causes[DEMAND_OPTION_SETS];
  uint32_t first_child; // index + 1
  bool is_indexed;
} DemandedType;

typedef struct {
  Item type;
  uint32_t next;
} ChildLink;

typedef struct {
  VECTOR(Demand) queue;
  Map indexes; // by type: index + 1
  VECTOR(DemandedType) types;
  VECTOR(ChildLink) children;
  uint32_t indexed; // how many of the kept types are known to their parents
  bool has_derived;
} Demands;

typedef struct {
  uint32_t members;
  Cause causes[32], first_cause; // the former by bit of `members`
  Map named;                     // by the hash of a name: the cause above the kinds
  uint32_t generation;           // grows with each of those
  bool holds_every_type, has_changed;
  bool enters_runtime, has_noted_likely;
} Reaches;

struct Marker {
  FoldPass *fold_pass;
  Plan *plan;
  Program *program;
  Reflection *reflection;
  MarkOptions options;
  ModuleMarks *modules;  // by file
  WorkerOutput *outputs; // by worker
  VECTOR(AttributeRemoval) removals;
  Item expression_type, primitives[ELEMENT_OBJECT + 1];
  bool defers, started, needs_throw_stub, has_dynamic_casts, is_admitted, swept;
  VECTOR(NamedRole) roles;
  Map role_indexes; // by the hash of a name: index + 1
  uint64_t role_initials[ROLE_COUNT];
  Wave wave;              // the last one
  char apart[CACHE_LINE]; // workers read what is above, while the marker's thread writes what is below
  RowMarks queue, stalled;
  RowMarks batch; // being followed, in order
  uint32_t followed;
  int64_t allowance; // how many marks to follow before the next wave
  RowMarks bodies;   // methods whose bodies are kept, and not yet given to the fold pass
  VECTOR(ConditionalMark) conditionals;
  uint32_t spent_conditional;            // index + 1 of the first that has fired, and whose place is free
  RowMarks tasks;                        // for the next wave: a TaskKind in place of the bits
  RowMarks overrides;                    // for it too: pairs of a method and its base
  RowMarks admitted, admitted_overrides; // the next wave's, fixed before any are followed beside it
  VECTOR(Implemented) implemented;
  RowMarks type_checks; // pairs: a method, and the type of an `isinst` in it that may come to nothing
  VECTOR(Unresolved) unresolved;
  Map noted_unresolved;
  VECTOR(uint64_t) native_imports;
  VECTOR(Edge) edges;
  Chains chains;
  VECTOR(Implication) implications;
  uint32_t likely_implications; // how many there were when reaches entered the runtime's types, or 0
  uint32_t joint_count;
  Map joints_of_two;   // by the hash of their premises
  RowMarks kept_types; // in the order in which they were followed
  Watches watches;
  Demands demands;
  Reaches reaches;
  MarkEvents events;
  bool owes_events, is_at_rest;
  RowMark pure_view;       // a class that Unsafe.As gives and nothing constructs
  bool initializes_arrays; // kept code calls Array.Initialize
  uint64_t current;        // whose consequences are being marked
  MarkFact premise;        // the same, as the very fact that they follow from
  const char *wording;     // in place of the reasons of those marks
  Arena arena, scratch;
};

// What only the loop needs goes as soon as it ends: writing can use the room.
void marker_free_work(Marker *marker);

// ---- row_marks.c

void marks_init(ModuleMarks *marks, Module *module);

static inline ModuleMarks *marks_of(Marker *marker, Module *module) {
  ModuleMarks *marks = &marker->modules[module->index];
  if (!marks->module) marks_init(marks, module);
  return marks;
}

// All but what a sweep and the reports read; and, after that, the rest.
void marks_free_work(ModuleMarks *marks);
void marks_free(ModuleMarks *marks);

// Where a row comes among all of its module's.
static inline uint32_t row_place(const ModuleMarks *marks, Token row) {
  return (uint32_t)(marks->bits[token_table(row)] - marks->bits[0]) + token_row(row);
}

static inline uint32_t row_bits(const ModuleMarks *marks, Token row) {
  return atomic_load_explicit(&marks->bits[token_table(row)][token_row(row)], memory_order_relaxed);
}

// All is true of what is unknown or does not ship. A worker may miss the latest bits, so it should use them only to
// leave out marks that would add nothing.
static inline uint32_t marked_bits(const Marker *marker, Item item) {
  if (!item.module || !item.module->ships) return IMPLIES_KEPT | TYPE_CHECKED | EXTERNAL_MAP_GROUP | PROXY_MAP_GROUP;
  const ModuleMarks *marks = &marker->modules[item.module->index];
  return marks->has_bits && module_has(item.module, item.token) ? row_bits(marks, item.token) : 0;
}

// Nothing happens for an unknown item, or a token that names no row of the module's own.
void mark(Marker *marker, Item item, uint32_t bits, const char *reason);
// The same on a worker, to be marked when the wave is over.
void gather(const Marker *marker, WorkerOutput *output, Item item, uint32_t bits, const char *reason);
void mark_row(Marker *marker, RowMark marked, const char *reason);
void mark_when(Marker *marker, ConditionalMark conditional);
void conditionals_wake(Marker *marker, Item item);
void add_task(Marker *marker, TaskKind kind, Item item);
void add_override_task(Marker *marker, Item method, Item base);

static inline Item row_mark_item(const Marker *marker, RowMark marked) {
  return program_item(marker->program, row_mark_key(marked));
}
static inline Item item_in_module(Item item, Token token) { return (Item){item.module, token}; }
static inline Item module_row(Module *module) { return (Item){module, token_make(TABLE_MODULE, 1)}; }
static inline bool is_interface(Item type) {
  return module_cell(type.module, TYPEDEF_FLAGS, type.token) & TYPE_INTERFACE;
}
static inline bool is_linked(const Marker *marker, const Module *module) {
  return module && module->ships && marker->modules[module->index].action == ACTION_LINK;
}
static inline bool optimizes(const Marker *marker, const Module *module, uint32_t optimization) {
  return is_linked(marker, module) && marker->modules[module->index].optimizations & optimization;
}

// What is marked from now on follows from a cause, or from an item's key and the given bit of it.
static inline void mark_from(Marker *marker, uint64_t key, uint32_t bit) {
  marker->current = key;
  marker->premise = key >> 32 ? (uint64_t)bit << 48 | key : key;
}

// ---- implications.c. These record nothing without `records_implications`.

// It follows from the marker's premise.
void imply(Marker *marker, MarkFact conclusion);
void imply_bits(Marker *marker, Item item, uint32_t bits);
// The number of a new joint of the premise and some needs.
uint32_t add_joint(Marker *marker, const MarkFact *needs, size_t count);
// Makes the premise such a joint.
void add_premise(Marker *marker, MarkFact need);

void chains_free(Chains *chains);

// ---- roles.c

bool role_is(const Marker *marker, TypeName name, Role role);
// Whether a row has an attribute with that role.
bool role_is_on(const Marker *marker, Item parent, Role role);

// ---- What waits until marking is at rest.

void demands_follow(Marker *marker);
void reaches_follow(Marker *marker);
// A module names a type in text, as an attribute or Type.GetType does, and so with no TypeRef.
void reaches_note_name(Marker *marker, const Module *user, Item type);
// Lets the reaches into the runtime, once all else is at rest. False if they already were.
bool reaches_enter_runtime(Marker *marker);
void reaches_collect_sites(Marker *marker);
void views_follow(Marker *marker);
void watches_collect(Marker *marker);

// ---- The consequences of newly set bits, one file for each kind of row or of reason.

void roots_start(Marker *marker);
void roots_follow_module(Marker *marker, Module *module);
void roots_follow_dynamic_casts(Marker *marker);
void types_follow(Marker *marker, Item type, uint32_t bits);
void types_mark_static_constructor(Marker *marker, Item type);
void types_mark_instance_fields(Marker *marker, Item type, const char *reason);
void types_mark_serialization_methods(Marker *marker, Item type);
// Unknown when the type has none, or is itself unknown.
Item types_default_constructor(Item type);
void members_follow_field(Marker *marker, Item field, uint32_t bits);
void members_follow_method(Marker *marker, Item method, uint32_t bits);
void members_follow_association(Marker *marker, Item association, uint32_t bits);
void members_mark_generic_parameters(Marker *marker, Item owner);

void references_follow(Marker *marker, Item reference, uint32_t bits);
// Keeps the forwarder, if it is one, that a TypeRef or ExportedType meets first.
void references_mark_forwarder(Marker *marker, Item type);
void references_mark_column(Marker *marker, Item row, Column signature, const char *reason);
// The types in a member's signature, or only in its result, keep their interfaces.
void references_mark_reflected(Marker *marker, Item member, bool only_result, const char *reason);
// Marks the types of a name, and gives whether the text must change for a facade to go. If it can't change, the
// facades' forwarders are kept instead.
bool references_mark_name(Marker *marker, Module *context, Bytes text, bool can_change, uint32_t bits,
                          const char *reason);
// The assembly that a linked module should name for a type, where it names `scope` today: past the facades that may go.
Module *references_bypass_facades(Marker *marker, Module *scope, TypeName name);

// A signature that is in no row of the module, as a folded body's locals are not. Any thread may call it.
void references_gather_signature(Marker *marker, Module *module, Bytes signature, WorkerOutput *output);
void bodies_gather(Marker *marker, Item method, Worker *worker, WorkerOutput *output);
void bodies_gather_deferred(Marker *marker, Item method, Worker *worker, WorkerOutput *output);
void stack_gather_interfaces(const Marker *marker, const IlFlowgraph *graph, WorkerOutput *output);
void stack_defer(const Marker *marker, const IlFlowgraph *sketch, WorkerOutput *output);
// Adds a task for each deferred body that may still matter. Call it when there is no other work.
void stack_run_deferred(Marker *marker);
void bodies_follow_type_check(Marker *marker, Item method, Item type);

// A class's virtual method of that name and signature, or else its nearest base's. `wanted.generics` and `generics`
// (the type's own) are in the same terms. Sets `*is_unknown` when a base does not resolve.
Item dispatch_find(Item type, const Instantiation *generics, const char *name, Signature wanted, bool *is_unknown);
void dispatch_index_type(Marker *marker, Item type);
// Once both are kept: the method overrides or implements the slot.
void dispatch_follow_override(Marker *marker, Item method, Item slot);
void dispatch_follow_explicit(Marker *marker, Item row);
// Whether an interface holds the methods of objects that implement another one dynamically.
bool interfaces_is_dynamic(Item type);
void interfaces_index_type(Marker *marker, Item type);
void interfaces_follow_row(Marker *marker, Item row);

void attributes_consider(Marker *marker, Item parent);
// False when it must wait for the rules of the module that defines it.
bool attributes_decide(Marker *marker, Item attribute);
void attributes_follow(Marker *marker, Item attribute);
// Code that looks for a removed attribute behaves differently. This runs on the workers.
void attributes_warn_of_removed(Marker *marker, const IlFlowgraph *sketch, ReflectionFindings *findings);
void attributes_mark_security(Marker *marker, Item parent);
// An accessor of a type's own property, or 0.
Token named_accessor(Item type, const char *property, uint32_t semantics);
Item named_debugger_target(Marker *marker, Item attribute, const AttributeArguments *arguments);
void named_follow_attribute(Marker *marker, Item attribute, const AttributeArguments *arguments);
void named_mark_unsafe_accessor(Marker *marker, Item method);
void interop_mark_signature(Marker *marker, Item method);
void interop_mark_layout_class(Marker *marker, Item type);
void interop_mark_marshaler(Marker *marker, Item parent);
// For a signature that native code may be called through, or may call.
void interop_mark_indirect(Marker *marker, Module *module, Bytes signature);
void typemaps_index_module(Marker *marker, Module *module);
void resources_index_module(Marker *marker, Module *module);
// For a module that is newly kept, or newly copied.
void placeholders_follow_module(Marker *marker, Module *module);
void placeholders_follow_type(Marker *marker, Item type);
void arrays_follow_call(Marker *marker, Item method);
void arrays_follow_element(Marker *marker, Item type);
// `instance` is a MethodSpec that the body uses. This runs on the workers.
void views_gather(const Marker *marker, const IlFlowgraph *sketch, Token instance, Arena *scratch,
                  WorkerOutput *output);

bool sweep_program(Marker *marker, Error *error);
// Tags the unused fields and types that must stay, and strips them.
void placeholders_make(const ModuleMarks *marks, ModulePlan *plan);
void retarget_module(Marker *marker, const ModuleMarks *marks, ModulePlan *plan, Arena *scratch);
