// Mark and sweep: from roots, find what a program uses, folding each method as it is reached, and remove the rest in
// the plan. A marker owns its tables and reports; its fold pass must outlive it. Only one thread may call it.
#pragma once

#include "fold/fold.h"
#include "metadata/lookup.h"
#include "reflection/reflection.h"

typedef struct Marker Marker;

// What may be done to a linked module beyond removing unused members.
enum {
  OPTIMIZE_UNREACHABLE_BODIES = 0x01, // an instance method of a type that is never instantiated becomes a throw
  OPTIMIZE_UNUSED_INTERFACES = 0x02,
  OPTIMIZE_UNUSED_TYPE_CHECKS = 0x04, // `isinst` of a class that is never instantiated becomes null
  OPTIMIZE_OVERRIDE_REMOVAL = 0x08,
  OPTIMIZE_BEFORE_FIELD_INIT = 0x10, // a beforefieldinit type's constructor is kept only with a static field
  OPTIMIZE_CONSTANTS = 0x20,         // take constants from its bodies, if the fold pass infers at all
  OPTIMIZE_ALL = 0x3F,
};

typedef struct {
  uint32_t optimizations; // for modules that marker_set_module is not called on
  bool strip_security;
  bool keep_parameter_names; // else only where reflection can see the method
  bool keep_dependency_attributes;
  bool used_attributes_only;
  bool keep_operators;       // user-defined ones, once expression trees are used
  bool is_cautious;          // reflection gives sites and not warnings, and sees all that its objects lead to
  bool records_reasons;      // for chains and referrers
  bool records_implications; // for implications.h; it needs `records_reasons`
  bool notes_unlikely;       // tags the methods that stay only for reflection on the runtime's types
} MarkOptions;

// The fold pass should have been made with `inline_constants`.
Marker *marker_new(FoldPass *fold_pass, MarkOptions options);
void marker_free(Marker *marker);
Plan *marker_plan(const Marker *marker);
// For link attributes.
Reflection *marker_reflection(Marker *marker);

// What marking makes of a type, which is an attribute's unless noted. Give the roles before the pass starts.
typedef enum {
  ROLE_ESSENTIAL,              // the runtime reads it by name, with no code that mentions its type
  ROLE_SECURITY,               // it goes with `strip_security`
  ROLE_DEPENDENCY,             // it goes once it has been obeyed
  ROLE_STATE_MACHINE,          // it goes with the body of its method
  ROLE_TYPE_MAP,               // it stays only when its map is asked for
  ROLE_SERIALIZATION_CALLBACK, // in a library, a method that has it stays with its type
  ROLE_DISPLAY_STRING,         // its text names members in braces
  ROLE_TYPE_PROXY,             // it names a type that stays whole
  ROLE_NAMES_METHOD,           // it names a method of the type that it is on
  ROLE_NAMES_DATA_MEMBER,      // on a method, it names a field or property of the method's type
  ROLE_NAMES_TYPE,             // it names a type as text
  ROLE_MADE_BY_RUNTIME,        // a type of the core library that has instances without a constructor's running
  ROLE_EVENT_SOURCE,           // a base class, whose descendants in a library keep their ROLE_EVENT_NAMES classes
  ROLE_EVENT_NAMES,            // such a nested class
  ROLE_COUNT
} Role;

void marker_set_role(Marker *marker, TypeName name, Role role);

// A file that does not ship is only resolved against, which is ILLink's `skip`.
typedef enum {
  ACTION_LINK,      // trimmed and rewritten, or deleted when nothing uses it. The default for a shipping file
  ACTION_COPY,      // its bytes ship, so once it is used all of it is. Root it to have it ship in any case
  ACTION_COPY_USED, // the same, but that a facade is bypassed and deleted where a linked module can do without it
} Action;

// Call it before the module's substitutions are given. A module that can't be rewritten is always copied.
void marker_set_module(Marker *marker, Module *module, Action action, uint32_t optimizations);
// Has the sweep leave placeholders in a module and in all that it refers to, so that its native code can be carried.
// Call it with the one above. An image that is copied needs no such call.
void marker_keep_layouts(Marker *marker, Module *module);
Action marker_action(const Marker *marker, const Module *module);

// ---- Roots. They may be given at any time before the pass is done. `cause` is the script's, for chains.

typedef enum {
  ROOT_ENTRY_POINT,
  ROOT_VISIBLE, // public and protected members; internal ones too, given InternalsVisibleTo
  ROOT_LIBRARY, // visible, and whatever unknown callers may need: interfaces, overrides, serialization members
  ROOT_ALL,
} RootMode;

// False for ROOT_ENTRY_POINT on a module that has none.
bool marker_root_module(Marker *marker, Module *module, RootMode mode, Cause cause);

enum {
  KEEP_FIELDS = 0x1,  // of a type
  KEEP_METHODS = 0x2, // of a type. With KEEP_FIELDS it counts as instantiated, and keeps its interfaces
  KEEP_NESTED = 0x4,  // the types inside it, in the same way
};

// Keeps a type, field, method, property or event (with its accessors), ExportedType or Module row, as reflection may
// use it. With `when`, a type or a Module row, it does so only once that is kept; a null module there means at once.
void marker_keep(Marker *marker, Item item, uint32_t members, Item when, Cause cause);

enum {
  DEMAND_DERIVED = 0x1,   // of the kept types that derive from it or implement it, too
  DEMAND_RECURSIVE = 0x2, // of the types in those members' signatures, too
};

// Keeps a type with the members that a [DynamicallyAccessedMembers] of those kinds would.
void marker_keep_members(Marker *marker, Item type, uint32_t members, uint32_t options, Cause cause);

// ---- Reaches, for a cautious marker.

// Keeps those kinds of member, or only those of one name, on every type that the program can get hold of.
void marker_reach_members(Marker *marker, uint32_t members, const char *name, Cause cause);
// The program can get hold of any type of its own that is kept, as through a stack trace.
void marker_reach_kept_types(Marker *marker);
// From now on a linked module is kept whole, with all that its own bytes refer to. It is still folded.
void marker_keep_module_whole(Marker *marker, Module *module, Cause cause);

// Uses of an attribute are left out of linked modules. `definer` is the module that defines it, or null for any.
// With arguments, only those uses go whose own start with them: numbers compare by `integer`, the rest by `text`.
void marker_remove_attribute(Marker *marker, const Module *definer, const char *space, const char *name,
                             const AttributeValue *arguments, uint32_t argument_count);

// ---- Watching. Whenever marking comes to rest with news for the script, or after a new watch, the pass waits.

// Each use of a method, or each instance of a generic type, in the kept bodies is told once. It need not ship.
void marker_watch_uses(Marker *marker, Item item);
void marker_watch_type(Marker *marker, Item type, bool is_instantiated);

typedef struct {
  Item caller, target;
  uint32_t offset; // before folding, or NO_IL_OFFSET
  Token reference; // the instruction's operand
  Bytes instance;  // of a generic type; null where only its definition is named
  bool is_call;    // and not a delegate or a handle
} UseEvent;

typedef struct {
  Item type;
  bool is_instantiated;
} TypeEvent;

// A demand for derived types met a place that may hold any type at all.
typedef struct {
  Item holder; // a member or a type; unknown when the script itself named `object`
  uint32_t members;
  Cause cause;
} OpenDemand;

typedef VECTOR(UseEvent) UseEvents;

typedef struct {
  UseEvents uses;
  VECTOR(TypeEvent) types;
  VECTOR(OpenDemand) open_demands;
  UnprovedSites sites; // sorted
} MarkEvents;

// Null unless the pass is waiting at rest. They last until it is called again.
const MarkEvents *marker_events(const Marker *marker);

// ---- Running. It waits as fold_program does, with the fold pass's requests; a module is requested before anything in
// it is marked. When it is done the plan is swept: a linked module is `changed`, and the plan deletes an unused one.
PassStatus mark_program(Marker *marker, Error *error);

// ---- Reports, once it is done.

// For a Module row: whether the file ships.
bool marker_is_kept(const Marker *marker, Item item);
// Sorted by origin, offset and code, each once.
const TrimWarning *marker_warnings(Marker *marker, uint32_t *count);

// A type or member that kept code refers to and that does not resolve: one for each module and missing assembly, and
// one for each that is missing from an assembly which is there.
typedef struct {
  Item user, reference;
  const char *assembly;
  bool assembly_is_missing;
} Unresolved;

const Unresolved *marker_unresolved(Marker *marker, uint32_t *count);
// The ModuleRef rows of kept P/Invoke methods, as item keys, sorted.
const uint64_t *marker_native_imports(Marker *marker, uint32_t *count);

// ---- What keeps each item. These need `records_reasons`, and their results last as long as the marker.

// A step of a shortest chain from a root. Chains that start alike share their steps, which are numbered from 1.
typedef struct {
  Item item;
  const char *reason; // how the step before keeps it, as in "calls" or "is overridden by"
  uint32_t before;    // 0 at a root
  Cause cause;        // of the root
} ChainStep;

// The end of an item's chain, or 0 for one that is not kept.
uint32_t marker_last_step(Marker *marker, Item item);
// Its item is unknown when no step has that number.
ChainStep marker_step(Marker *marker, uint32_t number);
// The items that keep an item, as sorted keys. For a type or an assembly: those outside it that use any of it.
const uint64_t *marker_referrers(Marker *marker, Item item, uint32_t *count);

// A type or a member that another assembly's kept code names.
typedef struct {
  Module *user;
  Item item;
} ForeignUse;

const ForeignUse *marker_foreign_uses(Marker *marker, uint32_t *count);
