// What reflection needs kept, and what can't be proved about it. It reads bodies through a plan, and answers with
// needs and warnings; marking decides what to do with them. A Reflection owns its caches, and the plan outlives it.
// The reflection_examine functions may run on any threads at once, and their findings depend on nothing but their
// arguments and the added attributes.
#pragma once

#include "il/flowgraph.h"
#include "metadata/attribute.h"

typedef struct Reflection Reflection;

typedef enum {
  NEED_VISIBLE,            // a type, field, method, property or event that reflection can reach
  NEED_ROW,                // kept, and no more: a type, an InterfaceImpl, an ExportedType, or an assembly's Module row
  NEED_STATIC_CONSTRUCTOR, // of a type
  NEED_HIERARCHY,          // GetType() was called on a value of this type: see reflection_examine_hierarchy
  NEED_EXTERNAL_TYPE_MAP,  // the type is the group of a TypeMapping.GetOrCreateExternalTypeMapping call
  NEED_PROXY_TYPE_MAP,     // the same, for GetOrCreateProxyTypeMapping
} NeedKind;

typedef struct {
  NeedKind kind;
  Item item;
} Need;

#define NO_IL_OFFSET UINT32_MAX

typedef struct {
  uint16_t code;       // 2026 for IL2026
  Item origin;         // a method, field, property, event, type or Assembly row
  uint32_t offset;     // in the method's own body, before folding, or NO_IL_OFFSET
  const char *message; // without the origin's name; it lives in the findings' arena
} TrimWarning;

// What a site needs, as far as that is known.
typedef struct {
  uint32_t members; // as DynamicallyAccessedMemberTypes
  const char *name; // of the one member that is looked up; else null
  Item callee;      // a member that requires unreferenced code
} Wanted;

// What a cautious analysis gives in a warning's place.
typedef struct {
  uint16_t code;
  Item origin;
  uint32_t offset;
  Wanted wanted;
} UnprovedSite;

typedef VECTOR(UnprovedSite) UnprovedSites;

// The caller owns these, one for each thread. Suppressed warnings are never added.
typedef struct {
  VECTOR(Need) needs;
  VECTOR(TrimWarning) warnings;
  UnprovedSites sites;
  Arena arena;
} ReflectionFindings;

// A cautious analysis has none of ILLink's blind spots, and believes neither a suppression nor
// [RequiresUnreferencedCode], except in the modules that it is told to trust.
Reflection *reflection_new(Plan *plan, bool is_cautious);
void reflection_trust(Reflection *reflection, const Module *module);
bool reflection_trusts(const Reflection *reflection, const Module *module);
void reflection_free(Reflection *reflection);

// An attribute that the analysis sees and no file holds, from link-attribute XML. The engine copies it. `parameter`
// is -1 for the target itself, 0 for a method's return value, and else counts from 1. Call it between passes.
void reflection_add_attribute(Reflection *reflection, Item target, int32_t parameter, const char *space,
                              const char *name, const AttributeArguments *arguments);

// A kept method's body, as the plan has it; a sketch will do. Most bodies touch nothing of interest, and cost one look
// at each token.
void reflection_examine_body(Reflection *reflection, const IlFlowgraph *graph, Arena *scratch,
                             ReflectionFindings *findings);
// A kept type, field, method, property, event, InterfaceImpl or Assembly row, apart from any body: its
// [DynamicDependency]s, generic arguments that flow into annotated parameters, annotations that do not match its
// base's, and the like.
void reflection_examine_member(Reflection *reflection, Item member, Arena *scratch, ReflectionFindings *findings);
// A kept method and one that it overrides or implements: their annotations must agree.
void reflection_examine_override(Reflection *reflection, Item method, Item base, Arena *scratch,
                                 ReflectionFindings *findings);
// A kept CustomAttribute row: arguments that flow into annotated places, and constructors that require unreferenced
// code.
void reflection_examine_attribute(Reflection *reflection, Item attribute, Arena *scratch, ReflectionFindings *findings);
// A kept type that is, derives from or implements a type of some NEED_HIERARCHY: the [DynamicallyAccessedMembers]
// on it, its bases and its interfaces now apply to it.
void reflection_examine_hierarchy(Reflection *reflection, Item type, Arena *scratch, ReflectionFindings *findings);

// What a [DynamicallyAccessedMembers] of those kinds needs of a type. It gives no warnings.
void reflection_find_members(Reflection *reflection, Item type, uint32_t members, Arena *scratch,
                             ReflectionFindings *findings);
// The one kind that covers a member or a nested type. A public parameterless constructor has both of its bits.
uint32_t reflection_kind_of(const Module *module, Token member);
// All that the annotations and `new()` constraints of a type's or member's parameters, or of a field, ask for.
uint32_t reflection_members_asked(Reflection *reflection, Item item);
// Where an instruction of a planned body was before folding, or NO_IL_OFFSET.
uint32_t reflection_original_offset(const IlBody *body, uint32_t offset);

// Whether a type, or any of its bases and interfaces, has [DynamicallyAccessedMembers].
bool reflection_annotates_hierarchy(Reflection *reflection, Item type);

// Adds a warning found elsewhere, unless `origin` suppresses it.
void reflection_warn(Reflection *reflection, ReflectionFindings *findings, uint16_t code, Item origin,
                     const char *format, ...) LIKE_PRINTF(5, 6);
// The user's method that a lambda, a local function or a state machine was written in; unknown for any other member.
Item reflection_user_method(Reflection *reflection, Item member, Arena *scratch);
// A member as ILLink's warnings print it: `Ns.Type.Method(Int32)`.
void reflection_display_name(Item member, Buffer *name);
