// What a profile knows types and methods by: names alone, with no module behind them, so that profiles from any source
// compare and merge. Equal things have one id in a table, which owns them all. It starts zeroed; id 0 means none.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"
#include "metadata/signature.h"

typedef uint32_t Id;

// Bounds on one identity with all that is inside it. They bound every walk over one.
enum { IDENTITY_DEPTH_LIMIT = 200, IDENTITY_SIZE_LIMIT = 1 << 16 };

// clang-format off
typedef enum {   // number                           parts
  ID_TEXT = 1,   //
  ID_NAMED,      //                                  assembly's simple name or enclosing type, namespace, name
  ID_CANON,      // System.__Canon, which stands for any reference type in shared code
  ID_PRIMITIVE,  // Element
  ID_WRAPPED,    // ELEMENT_SZARRAY, _PTR or _BYREF  type
  ID_ARRAY,      // rank                             type
  ID_INSTANCE,   //                                  definition, arguments...
  ID_VAR,        // position
  ID_MVAR,       // position
  ID_MODIFIED,   // ELEMENT_CMOD_REQD or _OPT        modifier, type
  ID_FUNCTION,   //                                  signature
  ID_SIGNATURE,  // convention | generic count << 8  result, parameters...
  ID_METHOD,     //                                  owner, name, signature, type arguments...
  ID_LABEL,      // a method as someone typed it     text
  ID_ROW,        // token, of a module not at hand   MVID
  ID_SLOT,       // vtable slot
} IdKind;
// clang-format on

// An ID_METHOD's signature is that of its definition. IBC data may give an ID_ROW or ID_SLOT for its name, and then
// the signature is the empty text.
enum { PART_SCOPE, PART_SPACE, PART_TYPE_NAME };
enum { PART_OWNER, PART_NAME, PART_SIGNATURE, PART_ARGUMENTS };

typedef struct {
  uint8_t kind, depth;
  uint8_t element;        // of an ID_NAMED that is a primitive too
  bool is_value_type : 1; // of an ID_NAMED or ID_ROW; no part of the identity, since not every source says
  bool has_foreign : 1;   // see id_foreign
  uint32_t number, count, size;
  Id parts[]; // an ID_TEXT has `number` bytes and a NUL here
} Identity;

typedef struct {
  uint32_t hash;
  Id id;
} IdSlot;

typedef struct {
  Arena arena;
  VECTOR(Identity *) all;
  IdSlot *slots; // a hash table of its own, half the size of a Map
  uint32_t slot_count;
  Id primitives[ELEMENT_OBJECT + 1];
  bool met_limit; // something was refused for its size or depth, which a reader's message should then say
} Identities;

// Each maker gives 0 if a part is 0 or the result would pass a limit, so callers check only the last.
Id id_make(Identities *ids, IdKind kind, uint32_t number, const Id *parts, uint32_t count);
Id id_text(Identities *ids, Bytes text);
// Always 0: for a reader that finds such a thing before it gets to a maker.
Id id_past_limit(Identities *ids);
// `scope` is an assembly's name or the enclosing type. Gives the ID_CANON for System.__Canon of any assembly.
Id id_named(Identities *ids, Id scope, Bytes space, Bytes name);
Id id_canon(Identities *ids);
Id id_primitive(Identities *ids, Element element);
// A named type that has an element of its own, such as System.Int32, as that primitive; any other type as it is.
// The makers below do this to their arguments; only a method's owner stays named.
Id id_as_argument(Identities *ids, Id type);
Id id_wrapped(Identities *ids, Element element, Id type);
Id id_array(Identities *ids, Id type, uint32_t rank);
// With no arguments, the definition itself.
Id id_instance(Identities *ids, Id definition, const Id *arguments, uint32_t count);
Id id_method(Identities *ids, Id owner, Id name, Id signature, const Id *arguments, uint32_t count);
// A type known only as a token of some build of the module that defines the method in whose signature it stands, as in
// IBC's external methods. It is an ID_NAMED of a made-up assembly, so that it survives in MIBC.
Id id_foreign(Identities *ids, Token token, bool is_value_type);
// That token, or 0 for any other identity.
Token id_foreign_token(const Identities *ids, Id type);
Id id_label(Identities *ids, Bytes name);
// 0 when the table does not hold it. These add nothing.
Id id_find_text(const Identities *ids, Bytes text);
Id id_find(const Identities *ids, IdKind kind, uint32_t number, const Id *parts, uint32_t count);
// A hint that one is soon to be made. The payload is its parts, or its text.
void id_prefetch(const Identities *ids, IdKind kind, uint32_t number, Bytes payload);
// Makes room for that many in all, in place of growing step by step.
void identities_reserve(Identities *ids, size_t count);
void identities_free(Identities *ids);

// The id must not be 0. The pointer lasts as long as the table.
static inline Identity *id_get(const Identities *ids, Id id) { return ids->all.items[id - 1]; }
static inline bool id_is(const Identities *ids, Id id, IdKind kind) { return id && id_get(ids, id)->kind == kind; }
static inline Id id_part(const Identities *ids, Id id, uint32_t index) { return id_get(ids, id)->parts[index]; }

// Of an ID_TEXT; a NUL follows it.
static inline Bytes id_bytes(const Identities *ids, Id text) {
  return (Bytes){(const uint8_t *)id_get(ids, text)->parts, id_get(ids, text)->number};
}

static inline const char *id_string(const Identities *ids, Id text) { return (const char *)id_get(ids, text)->parts; }

// The name of the assembly that defines a type, an array's elements or a method; 0 where there is none.
Id id_assembly(const Identities *ids, Id id);
// Whether a method, or its owner, has type arguments.
bool id_is_instantiated(const Identities *ids, Id method);
// A total order that does not depend on the table's history.
int id_compare(const Identities *ids, Id left, Id right);
// The same for sort_items_in, on items that start with an Id.
static inline int id_compare_items(const void *left, const void *right, void *ids) {
  return id_compare(ids, *(const Id *)left, *(const Id *)right);
}
// Bytes that are equal, between any two tables, exactly when the identities are.
void id_serialize(Buffer *out, const Identities *ids, Id id);
// A type or method in the style of metadata/names.h, without its assembly. An instantiation keeps its definition's
// parameters: System.Collections.Generic.List<System.__Canon>::Add(!0)
void id_print(Buffer *out, const Identities *ids, Id id);
