// What the files behind reflection.h share. A Reflection owns what it knows of each module; a ReflectionContext is one
// question put to it, and lives on the caller's stack.
#pragma once

#include "analysis/generated.h"
#include "analysis/scanner.h"
#include "reflection/annotations.h"
#include "reflection/reflection.h"

// The values of the locals that a user's method shares with its lambdas and state machines.
typedef struct {
  pthread_mutex_t lock;
  Arena arena;
  Scanner scanner;
} SharedLocals;

enum { HARMLESS_CACHE_SIZE = 128 };

typedef struct {
  Annotations annotations;
  _Atomic(Token) harmless_constructors[HARMLESS_CACHE_SIZE]; // of attributes
  _Atomic(uint16_t) *interests[TABLE_COUNT]; // by MemberRef, TypeSpec and MethodSpec row; 0 until it is worked out
  pthread_mutex_t lock;                      // for the rest
  Map generated_by_type, locals_by_method;   // indexes + 1
  VECTOR(GeneratedCode *) generated;
  VECTOR(SharedLocals *) locals;
} ModuleCache;

typedef struct {
  _Atomic(ModuleCache *) cache;
  pthread_mutex_t lock;
  VECTOR(Note) added;
  bool is_trusted;
} ReflectedModule;

struct Reflection {
  Plan *plan;
  bool is_cautious;
  // As ILLink does since .NET 11: of generic arguments only where they can lead to running code.
  bool warns_of_uses_only;
  ReflectedModule *modules;
  Arena arena;
};

typedef struct {
  Reflection *reflection;
  ReflectionFindings *findings; // null while only values are wanted
  Arena *scratch;
  Item origin;
  uint32_t offset;
  bool is_silent;
  bool needs_caller;      // generated code that none of the user's leads to never runs, and draws no warning
  bool applies_hierarchy; // members are kept for the annotation of the type `origin`
  Wanted wanted;          // by a site that is noticed
} ReflectionContext;

// Whether the origin's suppressions and [RequiresUnreferencedCode] are to be ignored, and its values followed exactly.
static inline bool context_is_cautious(const ReflectionContext *context) {
  return !reflection_trusts(context->reflection, context->origin.module);
}

static inline ReflectionContext context_wanting(const ReflectionContext *context, uint32_t members) {
  ReflectionContext wanting = *context;
  wanting.wanted.members = members;
  return wanting;
}

// ---- reflection.c

ModuleCache *module_cache_read(Reflection *reflection, Module *module);

static inline ModuleCache *module_cache(Reflection *reflection, Module *module) {
  ModuleCache *cache = atomic_load_explicit(&reflection->modules[module->index].cache, memory_order_acquire);
  return cache ? cache : module_cache_read(reflection, module);
}

static inline uint32_t traits_of_item(Reflection *reflection, Item item) {
  return item.module ? annotations_traits(&module_cache(reflection, item.module)->annotations, item.token) : 0;
}

static inline uint32_t slot_of_item(Reflection *reflection, Item item, uint32_t slot) {
  return item.module ? annotations_slot(&module_cache(reflection, item.module)->annotations, item.token, slot) : 0;
}

static inline const Note *notes_of_item(Reflection *reflection, Item item) {
  return annotations_notes(&module_cache(reflection, item.module)->annotations, item.token);
}

static inline void context_need(const ReflectionContext *context, NeedKind kind, Item item) {
  if (context->findings && item.module && item.token) VECTOR_PUSH(context->findings->needs, (Need){kind, item});
}

// For the user's type around an item.
const GeneratedCode *context_generated_code(const ReflectionContext *context, Item item);

// ---- warnings.c

// The message's arguments are worked out only when the warning is given. Nothing is, in code that itself requires
// unreferenced code.
#define CONTEXT_WARN(context, code, ...)                                                                               \
  (context_notice(context, code) ? context_add_warning(context, code, __VA_ARGS__) : (void)0)

// Whether a warning is due. A cautious analysis records a site instead, and gives false.
bool context_notice(const ReflectionContext *context, uint16_t code);
void context_add_warning(const ReflectionContext *context, uint16_t code, const char *format, ...) LIKE_PRINTF(3, 4);
// The [RequiresUnreferencedCode] that covers a member's own code, and the one that its users must heed. May be null.
const Note *requirement_around(const ReflectionContext *context, Item member);
const Note *requirement_for_users(const ReflectionContext *context, Item member);
void context_warn_of_requirement(const ReflectionContext *context, Item member, const Note *requirement);
// A method or field is reached in a way that hides its operands: a delegate, a handle, or reflection.
void context_warn_of_access(const ReflectionContext *context, Item member, bool is_named_by_code);

// ---- names.c. Texts live in the context's scratch arena.

const char *context_name(const ReflectionContext *context, Item item);
const char *context_place_name(const ReflectionContext *context, const Possibility *place);
const char *context_members_name(const ReflectionContext *context, uint32_t members);
// Null for a string that is not well formed.
const char *context_text(const ReflectionContext *context, const Possibility *string);

// ---- members.c

// System.Reflection.BindingFlags
enum {
  BIND_DECLARED_ONLY = 0x2,
  BIND_INSTANCE = 0x4,
  BIND_STATIC = 0x8,
  BIND_PUBLIC = 0x10,
  BIND_NON_PUBLIC = 0x20,
  BIND_UNDERSTOOD = 0x13F7E, // those, and the flags that do not widen what a name matches
};

typedef enum { SORT_CONSTRUCTOR, SORT_METHOD, SORT_FIELD, SORT_TYPE, SORT_PROPERTY, SORT_EVENT, SORT_COUNT } MemberSort;

typedef struct {
  MemberSort sort;
  uint32_t binding; // of two opposite flags, neither means both
  const char *name; // null for any
  bool counts_parameters;
  int64_t parameter_count;
  bool in_every_base; // a base's private members, constructors and nested types too
} MemberQuery;

typedef VECTOR(Item) ItemVector;

void members_find(Item type, MemberQuery query, ItemVector *found);
// What an annotation must promise for a query with those flags.
uint32_t members_for_binding(MemberSort sort, uint32_t binding);
// The part of an annotation that holds for a type's base too.
uint32_t members_inherited(uint32_t members);
uint32_t members_missing(uint32_t wanted, uint32_t promised);
// Something other than the code at hand calls the type's parameterless constructor.
void context_warn_of_construction(const ReflectionContext *context, Item type);
void context_keep(const ReflectionContext *context, Item member);
void context_keep_matching(const ReflectionContext *context, Item type, MemberQuery query);
void context_keep_members(const ReflectionContext *context, Item type, uint32_t members, bool declared_only);

// ---- flow.c

// Whether it is a parameter, field, result or generic parameter, of which only an annotation says more.
bool possibility_is_place(const Possibility *possibility);
uint32_t context_promised(const ReflectionContext *context, const Possibility *place);
uint32_t context_hierarchy_members(const ReflectionContext *context, Item type);
// A value flows into a place that asks for members.
void context_require(const ReflectionContext *context, const Possibility *value, const Possibility *place,
                     uint32_t members);
void context_require_all(const ReflectionContext *context, const Values *values, Value value, const Possibility *place,
                         uint32_t members);
void context_require_named(const ReflectionContext *context, Bytes type_name, uint32_t members);
// Keeps the types and forwarders that a name passes through. Without an assembly it is looked up in `scope`, then in
// the core library; a null `scope` allows neither.
Item context_keep_named_type(const ReflectionContext *context, Bytes name, Module *scope);
// The same for a `typeof` in an attribute, keeping nothing.
Item context_find_named_type(const ReflectionContext *context, Bytes name);
void context_keep_forwarders(const ReflectionContext *context, Module *scope, Item type);
bool generic_parameter_is_enum(Item parameter);

// ---- generics.c

// Beside a definition's traits: the token holds generic arguments for annotated parameters.
enum { INTEREST_INSTANTIATES = 0x100, INTEREST_KNOWN = 0x8000 };

uint32_t interest_work_out(Reflection *reflection, Module *module, Token token);

static inline uint32_t interest_in(Reflection *reflection, const ModuleCache *cache, Token token) {
  Module *module = cache->annotations.module;
  if (token_table(token) <= TABLE_METHOD) return annotations_traits(&cache->annotations, token);
  if (!module_has(module, token) || !cache->interests[token_table(token)]) return 0;
  uint32_t known = atomic_load_explicit(&cache->interests[token_table(token)][token_row(token)], memory_order_relaxed);
  return (known ? known : interest_work_out(reflection, module, token)) & ~(uint32_t)INTEREST_KNOWN;
}

// Generic arguments flow into their parameters. `user` is the type or member that spells them.
void context_instantiate_token(const ReflectionContext *context, Item user, Token token);
void context_instantiate_signature(const ReflectionContext *context, Item user, Bytes signature);

// For a place where generic arguments are only mentioned.
static inline ReflectionContext context_for_mention(const ReflectionContext *context) {
  ReflectionContext mention = *context;
  mention.is_silent |= context->reflection->warns_of_uses_only && !context_is_cautious(context);
  return mention;
}

// ---- calls.c, lookups.c and creation.c

typedef struct {
  const ReflectionContext *context;
  Values *values;
  Item caller, method; // definitions
  Token reference;     // the method, as the caller spells it
  Shape shape;
  Value self;             // VALUE_NONE for a static method
  const Value *arguments; // one for each parameter
  uint32_t argument_count;
  Value result; // what the call gives when nothing more is known
} Call;

// Gives the call's value, and with findings, what it needs.
Value context_call(const ReflectionContext *context, Values *values, Item caller, const Site *site, Value result);
Value call_result_with(const Call *call, uint32_t members);
// `sequence` counts from 1, and is 0 for `this`.
void call_require(const Call *call, const Possibility *value, uint32_t sequence, uint32_t members);
// False unless the argument is one known number.
bool call_integer(const Call *call, uint32_t index, int64_t *number);

Value call_get_by_name(const Call *call);
Value call_get_all(const Call *call);
Value call_get_constructor(const Call *call);
Value call_get_interfaces(const Call *call, bool gives_array);
Value call_expression_member(const Call *call);
Value call_expression_accessor(const Call *call);
Value call_expression_call(const Call *call);

Value call_get_type(const Call *call);
Value call_get_type_in_assembly(const Call *call);
Value call_make_generic_type(const Call *call);
Value call_make_generic_method(const Call *call);
void call_check_instantiation(const Call *call, Item generic, Value arguments);
Value call_create_by_type(const Call *call);
Value call_create_by_name(const Call *call);
Value call_expression_new(const Call *call);
Value call_run_class_constructor(const Call *call);

// ---- dependencies.c and interop.c

void context_follow_dependency(const ReflectionContext *context, const Note *note);
void context_follow_old_dependency(const ReflectionContext *context, const Note *note);
// Whether a P/Invoke method passes something as a COM interface.
bool pinvoke_uses_com(Item method);
// Native code sets the fields of what the origin passes, and the runtime constructs what it returns.
void context_warn_of_marshalling(const ReflectionContext *context);
